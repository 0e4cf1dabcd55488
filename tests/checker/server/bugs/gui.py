"""Bugs in what a GUI is told."""

from tests.checker.server.bench import Wire
from tests.checker.server.bugs.planting import (
    answering,
    bug,
    crashing,
    instead_of,
    not_reporting,
    reading,
    replacing,
    replying_at_once,
    writing,
)
from zappy.game import events as ev
from zappy.server.gui import GUIProtocol
from zappy.wire.gui_lines import GUILines

# The greeting

reading("graphic_is_an_unknown_team", "gui.accepted", "`ko`", rb"^GRAPHIC$", b"nobody")
answering("greeting_lacks_the_size", "gui.greeting", "`msz 12 10`", b"GRAPHIC", rb"^msz .*\n", b"")
replacing(
    "greeting_lacks_the_players",
    "gui.late-arrival",
    "no `pnw`",
    GUILines,
    "_player_lines",
    lambda *_: b"",
)

# Requests

answering("msz_is_swapped", "gui.msz", "`msz 10 12`", b"msz", rb"^msz (\d+) (\d+)", rb"msz \2 \1")
reading("bct_is_asked_swapped", "gui.bct", "`sbp`", rb"^bct (\d+) (\d+)", rb"bct \2 \1")
answering("mct_lacks_the_last_column", "gui.mct", "none for 10", b"mct", rb"^bct 11 .*\n", b"")
answering("tna_lacks_a_team", "gui.tna", "`tna blue`", b"tna", rb"^tna blue\n", b"")
answering("sgt_gives_milliseconds", "gui.sgt", "`sgt 10`", b"sgt", rb"^sgt 100$", b"sgt 10")
answering(
    "ppo_counts_facings_from_0",
    "gui.ppo",
    "the place in",
    b"ppo",
    rb"^(ppo .*) (\d)$",
    lambda match: b"%b %d" % (match[1], int(match[2]) - 1),
)
answering("plv_counts_from_0", "gui.plv", "level 1", b"plv", rb"^(plv #\d+) 1$", rb"\1 0")
answering(
    "bct_gives_the_totals",
    "gui.same-world",
    "sees there",
    b"bct",
    rb"^(bct \d+ \d+) .*",
    rb"\1 60 36 18 12 12 9 6",
)
writing("ids_have_no_hash", "gui.ids", "expect a `#`", rb"#", b"", verdict="note")
writing("ko_for_suc", "gui.unknown-request", "`ko`", rb"^suc$", b"ko")
replying_at_once("sst_is_only_answered", "gui.sst", "one of 0.4", rb"^sst 50", b"sst 50\n")
reading("sst_zero_is_taken", "gui.sst-zero", "`sgt 1`", rb"^sst 0$", b"sst 1")
writing("ko_for_sbp", "gui.bad-parameter", "`ko`", rb"^sbp$", b"ko")
writing("pin_has_six_amounts", "gui.pin", "`pin #", rb"^(pin .*) \d+$", rb"\1")
crashing("tile_off_the_map_crashes", "gui.bad-parameter", "SIGSEGV", rb"bct 999")

# Events

writing("moves_have_their_own_word", "gui.known-words", "`mov ", rb"^ppo", b"mov", verdict="note")
writing("pnw_has_level_0", "gui.arrival", "level 1", rb"^(pnw .*) 1 (\w+)$", rb"\1 0 \2")
writing(
    "east_and_west_are_swapped",
    "gui.compass",
    "after Right",
    rb"^(ppo .*) ([24])$",
    lambda match: b"%b %d" % (match[1], 6 - int(match[2])),
)
writing(
    "pgt_counts_from_1",
    "gui.objects",
    "`pgt ",
    rb"^(pgt #\d+) (\d)$",
    lambda match: b"%b %d" % (match[1], int(match[2]) + 1),
)
writing("pbc_has_no_speaker", "gui.broadcast", "`pbc hello`", rb"^pbc #\d+", b"pbc")
writing("hatching_goes_unreported", "gui.hatching", "No `ebo`", rb"^ebo .*\n", b"", verdict="note")
not_reporting("inventories_go_unreported", "gui.new-inventory", "a `pin`", ev.InventoryChanged)
not_reporting("tiles_go_unreported", "gui.new-tile", "a `bct`", ev.TileChanged)
not_reporting("eggs_go_unreported", "gui.fork", "`enw ", ev.EggLaid)
not_reporting("pushes_go_unreported", "gui.eject", "`pex ", ev.Ejected)
not_reporting(
    "leaving_goes_unreported", "gui.departure", "`pdi ", ev.Gone, cause=ev.Cause.DISCONNECTED
)
not_reporting("hunger_kills_unreported", "gui.starvation", "`pdi ", ev.Gone, cause=ev.Cause.STARVED)
writing("moves_go_unreported", "gui.moves", "ppo", rb"^ppo .*\n", b"")
writing("pic_has_the_new_level", "gui.ritual-start", "level 1", rb"^(pic \d+ \d+) 1", rb"\1 2")
writing("pic_lists_one_player", "gui.ritual-start", "the players", rb"^(pic [\d ]+#\d+).*", rb"\1")
writing(
    "pie_has_text",
    "gui.ritual-end",
    "Current level: 2",
    rb"^(pie \d+ \d+) 1",
    rb"\1 Current level: 2",
)
writing("no_plv_after_a_ritual", "gui.new-level", "plv", rb"^plv #\d+ 2\n", b"")


@instead_of(GUIProtocol, "began_to_watch", "gui.second-gui", "`pnw ")
def new_gui_replaces_the_old(usual, gui):
    gui.server.gui_feed.channels.clear()
    usual(gui)


writing("failed_ritual_gets_no_pie", "gui.ritual-end", "`pie X Y 0`", rb"^pie .* 0\n", b"")
writing("abandoned_ritual_gets_no_pie", "gui.ritual-abandoned", "a `pie`", rb"^pie .* 0\n", b"")
answering(
    "graphic_gets_a_players_welcome",
    "gui.accepted",
    "a slot count",
    b"GRAPHIC",
    rb"^msz",
    b"1\n12 10\nmsz",
    verdict="note",
)


@bug("gui.prompt", "only once another client had spoken")
def answers_wait_for_the_next_waking(bench):
    class Unflushed(Wire):
        held = b""

        def from_client(self, data):
            for wire in self.host.wires:
                held, wire.held = wire.held, b""
                wire.to_server(held)
            if data == b"msz\n":
                self.held = data
            else:
                self.to_server(data)

    bench.wire = Unflushed


@bug("gui.own-answers", "to all GUIs", verdict="note")
def answers_go_to_all_guis(bench):
    class Sharing(Wire):
        def from_client(self, data):
            for wire in self.host.wires if data.startswith(b"bct") else [self]:
                wire.to_server(data)

    bench.wire = Sharing
