"""Chooses the clock on which a game is played, and says how far such a game can be repeated."""

from collections.abc import Sequence
from typing import NamedTuple

from zappy.arena.match.entrant import Bundled, Entrant
from zappy.arena.match.job import AUTO
from zappy.programs.game_clock.page import KNOWS_ITS_PORT
from zappy.server.clocks.settings import LOCKSTEP, REAL_TIME, VIRTUAL


class Timing(NamedTuple):
    #: The server's clock.
    clock: str
    #: Why a game that should have been fast is played in real time.
    real_time_because: str | None = None
    #: Why it is played in lockstep, where thinking is free, though a bot may think for long.
    lockstep_because: str | None = None
    #: Whether lockstep waits for every answer, however busy the computer is.
    never_times_out: bool = False


def choose_timing(asked: str, entrants: Sequence[Entrant], unavailable: str | None) -> Timing:
    """`unavailable` says why no bot can be given the game's clock on this computer."""
    if asked != AUTO:
        return Timing(asked)
    # Our own bots neither sleep nor think for long, so lockstep plays the same game, and sooner.
    if all(isinstance(entrant.launch, Bundled) for entrant in entrants):
        return Timing(LOCKSTEP, never_times_out=True)
    if unavailable is None:
        return Timing(VIRTUAL)
    # A kit bot says when it waits, so it needs no library for its game to be fast.
    if all(entrant.is_kit for entrant in entrants):
        return Timing(LOCKSTEP, lockstep_because=unavailable)
    return Timing(REAL_TIME, unavailable)


def doubts_about(entrant: Entrant, seen: Sequence[str] | None) -> list[str]:
    """Return why a bot may play differently in another game from the same seed.

    `seen` is what the game's clock saw it do, and None if it did not have that clock.
    """
    if isinstance(entrant.launch, Bundled):
        return []
    if seen is None:
        return [f"{entrant.name} may draw chance that the seed does not decide"]
    # The kit reads its port, but does not tell its bot.
    seen = [each for each in seen if not (entrant.is_kit and each == KNOWS_ITS_PORT)]
    return [f"{entrant.name} {', and '.join(seen)}"] if seen else []
