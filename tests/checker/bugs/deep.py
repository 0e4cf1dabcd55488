"""Bugs that only a whole game shows."""

from unittest import mock

from tests.checker.bugs.planting import bug, playing, writing
from zappy.game.engine import rituals
from zappy.game.rules import elevation

writing("victory_goes_unreported", "deep.victory", "no `seg`", rb"^seg .*\n", b"")
writing("victory_is_repeated", "deep.victory", "one `seg`", rb"^seg .*\n", rb"\g<0>\g<0>")
writing(
    "far_rows_are_shifted",
    "deep.views",
    "on tile",
    rb"^(\[ player(?:[a-z ]*,){9})([a-z ]*),(.*) \]$",
    rb"\1\3,\2 ]",
)
playing(
    "fourth_ritual_asks_too_much",
    "deep.ritual-needs",
    "level 4",
    ritual_shortfall=lambda level, *tile: "no" if level == 4 else elevation.shortfall(level, *tile),
)


@bug("deep.ritual-costs", "level 5")
def fifth_ritual_costs_too_little(bench):
    cheap = elevation.Requirement(4, (0, 1, 2, 1, 1, 0, 0))
    bench.patch(mock.patch.object(rituals, "REQUIREMENTS", {**elevation.REQUIREMENTS, 5: cheap}))
