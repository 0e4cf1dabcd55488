"""The deadlines of a game.

They run in order of time, then of scheduling. Commands and the world's own deadlines (meals,
refills) are kept in two heaps, because a clock must wake exactly for the first and may leave
the second to its heartbeat; `run_until` merges them, so a meal and a move never swap places.
"""

from collections.abc import Callable
from heapq import heappop, heappush
from itertools import count
from typing import Any, TypeVar

T = TypeVar("T")

#: [time, sequence, callback, argument]. A list, because heapq compares lists at C speed and
#: cancelling clears the callback in place.
Deadline = list[Any]


def cancel(deadline: Deadline) -> int:
    """Return the time that it was due."""
    deadline[2] = deadline[3] = None
    return due(deadline)


def due(deadline: Deadline) -> int:
    time: int = deadline[0]
    return time


class Agenda:
    def __init__(self) -> None:
        self.now = 0
        self._commands: list[Deadline] = []
        self._world: list[Deadline] = []
        self._sequence = count()
        self._closed = False

    def for_command(self, ticks: int, callback: Callable[[T], None], argument: T) -> Deadline:
        deadline = [self.now + ticks, next(self._sequence), callback, argument]
        heappush(self._commands, deadline)
        return deadline

    def for_world(self, ticks: int, callback: Callable[[T], None], argument: T) -> Deadline:
        deadline = [self.now + ticks, next(self._sequence), callback, argument]
        heappush(self._world, deadline)
        return deadline

    def next_command(self) -> int | None:
        return _earliest(self._commands)

    def next_deadline(self) -> int | None:
        times = (_earliest(self._commands), _earliest(self._world))
        return min((time for time in times if time is not None), default=None)

    def run_until(self, time: int) -> None:
        commands, world = self._commands, self._world
        while commands or world:
            heap = commands if commands and not (world and world[0] < commands[0]) else world
            if heap[0][0] > time:
                break
            when, _, callback, argument = heappop(heap)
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
        heappop(heap)
    return heap[0][0] if heap else None
