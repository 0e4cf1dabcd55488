"""Bugs in the first two rituals."""

from unittest import mock

from tests.checker.bugs.planting import bug, playing, writing
from zappy.game.engine import rituals
from zappy.game.rules import elevation

playing(
    "stones_must_be_exact",
    "rituals.spare-stones",
    "==",
    ritual_shortfall=lambda level, players, stock, others: elevation.mismatch(
        level, min(players, elevation.REQUIREMENTS[level].players), stock
    ),
)
playing(
    "players_are_not_counted",
    "rituals.needs-players",
    "not counted",
    ritual_shortfall=lambda level, players, stock, others: elevation.shortfall(level, 6, stock),
)


writing("ritual_is_refused_twice", "rituals.refused-once", "two places", rb"^ko\n", b"ko\nko\n")
playing(
    "players_must_be_exact",
    "rituals.spare-players",
    "==",
    ritual_shortfall=lambda level, players, stock, others: "crowd" * (players > 1),
)


@bug("rituals.checked-at-end", "only at the start")
def ritual_is_checked_once(bench):
    bench.patch(mock.patch.object(rituals.Rituals, "_check", lambda *_: ""))


@bug("rituals.spends-stones", "linemate left")
def stones_are_kept(bench):
    bench.patch(mock.patch.object(rituals.Rituals, "_spend", lambda *_: None))
