"""Chooses the clock on which a game is played."""

from collections.abc import Sequence
from typing import NamedTuple

from zappy.arena.match.entrant import Bundled, Entrant
from zappy.arena.match.job import AUTO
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
    #: Whether the bots are all ours, and play in the game's own process.
    hosts_the_bots: bool = False


def choose_timing(asked: str, entrants: Sequence[Entrant], unavailable: str | None) -> Timing:
    """`unavailable` says why no bot can be given the game's clock on this computer."""
    if asked != AUTO:
        return Timing(asked)
    # Our own bots neither sleep nor think for long, so lockstep plays the same game, and sooner.
    if all(isinstance(entrant.launch, Bundled) for entrant in entrants):
        return Timing(LOCKSTEP, never_times_out=True, hosts_the_bots=True)
    if unavailable is None:
        return Timing(VIRTUAL)
    # A kit bot says when it waits, so it needs no library for its game to be fast.
    if all(entrant.is_kit for entrant in entrants):
        return Timing(LOCKSTEP, lockstep_because=unavailable)
    return Timing(REAL_TIME, unavailable)
