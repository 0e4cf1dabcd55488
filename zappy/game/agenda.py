"""The deadlines of a game.

They run in order of time, then of scheduling. Commands and the world's own deadlines (meals,
refills) are kept in two heaps, because a clock must wake exactly for the first and may leave
the second to its heartbeat; `run_until` merges them, so a meal and a move never swap places.

Deadlines set equally far ahead fall due in the order of their setting. They are chained, and
only the first of a chain stands in a heap, which so stays tiny however many play.
"""

from collections.abc import Callable
from heapq import heappop, heappush, heapreplace
from itertools import count
from typing import Any, Protocol, TypeVar

T = TypeVar("T")

#: [time, sequence, callback, argument, next in the chain]. A list, because heapq compares lists
#: at C speed and cancelling clears the callback in place.
Deadline = list[Any]

_KEPT_CHAINS = 64


def cancel(deadline: Deadline) -> int:
    """Return the time that it was due."""
    deadline[2] = deadline[3] = None
    return due(deadline)


def due(deadline: Deadline) -> int:
    time: int = deadline[0]
    return time


class Planner(Protocol):
    def __call__(self, ticks: int, callback: Callable[[T], None], argument: T) -> Deadline: ...


class Agenda:
    def __init__(self) -> None:
        self.now = 0
        self._commands: list[Deadline] = []
        self._world: list[Deadline] = []
        self._sequence = count()
        self._closed = False
        self.for_command = self._planner(self._commands)
        self.for_world = self._planner(self._world)

    def _planner(self, heap: list[Deadline]) -> Planner:
        chain_ends: dict[int, Deadline] = {}

        def plan(ticks: int, callback: Callable[[T], None], argument: T) -> Deadline:
            now = self.now
            deadline = [now + ticks, next(self._sequence), callback, argument, None]
            end = chain_ends.get(ticks)
            # One that is due or cancelled may have left the heap already.
            if end is not None and end[0] > now and end[2] is not None:
                end[4] = deadline
            else:
                heappush(heap, deadline)
                if len(chain_ends) > _KEPT_CHAINS:
                    chain_ends.clear()
            chain_ends[ticks] = deadline
            return deadline

        return plan

    def next_command(self) -> int | None:
        return _earliest(self._commands)

    def next_deadline(self) -> int | None:
        times = (_earliest(self._commands), _earliest(self._world))
        return min((time for time in times if time is not None), default=None)

    def run_until(self, time: int) -> None:
        commands, world = self._commands, self._world
        while commands or world:
            heap = commands if commands and not (world and world[0] < commands[0]) else world
            when, _, callback, argument, following = heap[0]
            if when > time:
                break
            # This is `_drop_first`, spelled out for speed.
            (heapreplace(heap, following) if following else heappop(heap))[4] = None
            if callback is not None:
                self.now = when
                callback(argument)
        if time > self.now and not self._closed:
            self.now = time

    def close(self) -> None:
        """Drop every deadline and stop time."""
        self._closed = True
        self._commands.clear()
        self._world.clear()


def _earliest(heap: list[Deadline]) -> int | None:
    while heap and heap[0][2] is None:
        _drop_first(heap)
    return heap[0][0] if heap else None


def _drop_first(heap: list[Deadline]) -> None:
    following = heap[0][4]
    first = heapreplace(heap, following) if following else heappop(heap)
    # Whoever still holds it must not keep all its successors alive.
    first[4] = None
