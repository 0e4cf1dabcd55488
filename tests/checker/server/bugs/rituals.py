"""Bugs in the first two rituals."""

from unittest import mock

from tests.checker.server.bugs.planting import (
    answering,
    bug,
    instead_of,
    lasting,
    omitting,
    playing,
    writing,
)
from zappy.game.commands import Verb
from zappy.game.engine import effects, rituals
from zappy.game.engine.queues import CommandQueues
from zappy.game.rules import elevation

_FROM_A_GUEST = rb"(?!Incantation)"

writing("old_level_is_told", "rituals.first", "`Current level: 1`", rb"level: 2", b"level: 1")
writing(
    "ritual_starts_in_silence",
    "rituals.announced",
    "does not say",
    rb"^Elevation.*\n",
    b"",
    verdict="note",
)
answering(
    "only_the_caller_learns_its_level",
    "rituals.guest-rises",
    "for the guest",
    _FROM_A_GUEST,
    rb"^Current level: 3\n",
    b"",
)
answering(
    "only_the_caller_learns_of_the_start",
    "rituals.guest-told",
    "guest is not told",
    _FROM_A_GUEST,
    rb"^Elevation.*\n",
    b"",
    verdict="note",
)
omitting("caller_is_not_frozen", "rituals.freezes", "the new level first", CommandQueues, "_freeze")
playing(
    "ritual_is_quick", "rituals.duration", "after 100", durations=lasting(Verb.INCANTATION, 100)
)
playing(
    "stones_are_not_counted",
    "rituals.needs-stones",
    "no linemate lies",
    ritual_shortfall=lambda level, players, *_: elevation.shortfall(level, players, (9,) * 7),
)
playing(
    "stones_must_be_exact",
    "rituals.spare-stones",
    "/ `ko`",
    ritual_shortfall=lambda level, players, stock, others: elevation.mismatch(
        level, min(players, elevation.REQUIREMENTS[level].players), stock
    ),
)
playing(
    "players_are_not_counted",
    "rituals.needs-players",
    "the player is alone",
    ritual_shortfall=lambda level, players, stock, others: elevation.shortfall(level, 6, stock),
)


writing("new_level_gets_an_ok", "rituals.answered-once", "`ok`", rb"level: 2\n", rb"\g<0>ok\n")
writing("ritual_is_refused_twice", "rituals.refused-once", "and then `ko`", rb"^ko\n", b"ko\nko\n")
playing(
    "players_must_be_exact",
    "rituals.spare-players",
    "/ `ko`",
    ritual_shortfall=lambda level, players, stock, others: "crowd" * (players > 1),
)


@bug("rituals.checked-at-end", "the linemate is gone")
def ritual_is_checked_once(bench):
    bench.patch(mock.patch.object(rituals.Rituals, "_check", lambda *_: ""))


@bug("rituals.spends-stones", "linemate left")
def stones_are_kept(bench):
    bench.patch(mock.patch.object(rituals.Rituals, "_spend", lambda *_: None))


@instead_of(rituals.Rituals, "_candidates", "rituals.together", "`Current level: 3` / `ko`")
def only_teammates_take_part(usual, *arguments):
    players = usual(*arguments)
    return [each for each in players if each.team == players[0].team]


@instead_of(effects, "_in_view", "rituals.wider-view", "9 tiles / 4")
def view_never_grows(usual, x, y, facing, level, *size):
    return usual(x, y, facing, 1, *size)


@instead_of(effects, "_in_view", "rituals.second-row", "which was tile")
def second_row_is_mirrored(usual, *arguments):
    tiles = usual(*arguments)
    return tiles[:4] + tiles[:3:-1]
