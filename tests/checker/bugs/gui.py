"""Bugs in what a GUI is told."""

from tests.checker.bugs.planting import reading, writing

reading("sst_zero_is_taken", "gui.sst-zero", "not checked", rb"^sst 0$", b"sst 1")
writing("ko_for_sbp", "gui.bad-parameter", "`ko`", rb"^sbp$", b"ko")
writing("pin_has_six_amounts", "gui.pin", "form", rb"^(pin .*) \d+$", rb"\1")
writing("moves_go_unreported", "gui.moves", "ppo", rb"^ppo .*\n", b"")
writing(
    "pic_has_the_new_level", "gui.ritual-start", "to be reached", rb"^(pic \d+ \d+) 1", rb"\1 2"
)
writing("pic_lists_one_player", "gui.ritual-start", "the players", rb"^(pic [\d ]+#\d+).*", rb"\1")
writing("pie_has_text", "gui.ritual-end", "form", rb"^(pie \d+ \d+) 1", rb"\1 Current level: 2")
writing("no_plv_after_a_ritual", "gui.new-level", "plv", rb"^plv #\d+ 2\n", b"")
