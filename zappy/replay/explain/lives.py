"""What one player did in a game, as far as an explanation needs it. Times are ticks."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from zappy.game import events as ev
from zappy.game.commands import Command, Reason, Verb
from zappy.game.units import TICKS_PER_UNIT
from zappy.game.view import Figure

#: Fewer broadcasts from one spot may only be news.
CALLS_IN_A_ROW = 3
#: A player that starves after so long without a command was not just looking for food.
_SILENCE_BEFORE_STARVING = 300 * TICKS_PER_UNIT
#: One that lives to the end may be waiting for its turn, so its silence must be longer.
_SILENCE_AT_THE_END = 1000 * TICKS_PER_UNIT


@dataclass(slots=True, eq=False)
class Life:
    """A player, from when a client took it until it died, the client left or the game ended."""

    #: The reader's picture keeps this up to date.
    figure: Figure
    born: int
    #: Since when it has had neither a command nor a ritual.
    idle_since: int
    #: When it last sent a command, and when it last got the answer to one.
    last_sent: int
    last_answered: int
    #: When it last took something or set it down.
    handled_at: int
    pending: int = 0
    #: When its queue was last empty, if it is not now.
    busy_since: int = 0
    ritual_since: int | None = None
    ended: int | None = None
    fate: ev.Gone | ev.Abandoned | None = None

    #: How often each command was carried out, and refused.
    done: dict[Verb, int] = field(default_factory=lambda: dict.fromkeys(Verb, 0))
    refused: dict[tuple[Command, Reason], int] = field(default_factory=dict)
    #: Commands beyond the queue: those that got no answer, and those that got ko.
    ignored: int = 0
    overflowed: int = 0
    ritual_ticks: Counter[str] = field(default_factory=Counter)

    food_times: list[int] = field(default_factory=list)
    stone_times: list[int] = field(default_factory=list)
    set_times: list[int] = field(default_factory=list)
    broadcast_times: list[int] = field(default_factory=list)
    #: A *call* is one of several broadcasts in a row from a tile that it does not leave.
    call_times: list[int] = field(default_factory=list)
    broadcasts_from_here: int = 0
    #: When it took a stone from a tile where its team had just set some down.
    took_back_times: list[int] = field(default_factory=list)
    #: Its teammates' steps after its calls: those that led toward it, and the others.
    drew_times: list[int] = field(default_factory=list)
    missed_times: list[int] = field(default_factory=list)
    #: When it was ejected, and by a player of which team.
    pushes: list[tuple[int, str]] = field(default_factory=list)

    @property
    def number(self) -> int:
        return self.figure.id

    @property
    def has_starved(self) -> bool:
        return isinstance(self.fate, ev.Gone) and self.fate.cause is ev.Cause.STARVED

    @property
    def has_hung_up(self) -> bool:
        cause = self.fate.cause if isinstance(self.fate, ev.Gone) else ev.Cause.DISCONNECTED
        return self.fate is not None and cause is ev.Cause.DISCONNECTED

    def is_calling(self, now: int, patience: int) -> bool:
        """Return whether it still stands where it called, and has done so within `patience`."""
        return self.broadcasts_from_here >= CALLS_IN_A_ROW and now - self.call_times[-1] <= patience

    def count_sent(self, verb: Verb) -> int:
        """Return how many such commands of its own were answered, in whichever way."""
        refusals = (n for (command, _), n in self.refused.items() if command.verb is verb)
        return self.done[verb] + sum(refusals)

    def fell_silent(self, game_ended: int) -> bool:
        """Return whether it stopped sending commands for good, though all had been answered."""
        if self.pending or (self.fate and not self.has_starved):
            return False
        if self.has_starved:
            return (self.ended or 0) - self.last_answered >= _SILENCE_BEFORE_STARVING
        silence = 0 if self.ritual_since is not None else game_ended - self.idle_since
        most_of_its_life = max(_SILENCE_BEFORE_STARVING, (game_ended - self.born) // 2)
        return silence >= min(_SILENCE_AT_THE_END, most_of_its_life)

    def leave_ritual(self, outcome: str, time: int) -> None:
        if self.ritual_since is not None:
            self.ritual_ticks[outcome] += time - self.ritual_since
            self.ritual_since, self.idle_since = None, time


def count_between(times: Sequence[int], since: int, until: int) -> int:
    return bisect_left(times, until + 1) - bisect_left(times, since)
