"""Checks that a game which is played again is the one that was recorded."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from zappy.game import events as ev
from zappy.game.actions import DeclareWinner, SetPaused
from zappy.game.units import TICKS_PER_UNIT
from zappy.replay.reader import Replay
from zappy.session.session import Observer


def _counts(event: ev.Event) -> bool:
    """A hold, and the way in which a match is cut off, are no part of the play."""
    if isinstance(event, ev.Operate):
        return not isinstance(event.action, SetPaused | DeclareWinner)
    return not (isinstance(event, ev.GameOver) and event.ending is ev.Ending.RULING)


class Likeness(Observer):
    """Compares a game with a replay, event by event, until they part."""

    def __init__(self, replay: Path) -> None:
        self._name = replay.name
        self._ends_at = (recording := Replay(replay)).duration
        self._recorded: Iterator[ev.Event] = filter(_counts, recording.events())
        self._next = next(self._recorded, None)
        self._parted_at: int | None = None

    def events(self, events: Sequence[ev.Event]) -> None:
        for event in filter(_counts, events) if self._parted_at is None else ():
            if event != self._next:
                self._parted_at = min(event.time, (self._next or event).time)
                return
            self._next = next(self._recorded, None)

    def describe(self, now: int) -> str:
        """Say whether the games are the same up to the tick `now`."""
        parted_at = self._parted_at
        if parted_at is None and self._next is not None and self._next.time < now:
            parted_at = self._next.time
        if self._next is None and parted_at is not None and parted_at >= self._ends_at:
            unit = self._ends_at // TICKS_PER_UNIT
            return f"It is the game of {self._name} up to unit {unit}, where that recording ends."
        if parted_at is None:
            unit = now // TICKS_PER_UNIT
            return f"Up to unit {unit} it is the game of {self._name}, event for event."
        unit = parted_at // TICKS_PER_UNIT
        return f"This is not the game of {self._name}: the two part at unit {unit}."
