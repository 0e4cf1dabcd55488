"""The deadlines of a game.

They run in order of time, then of scheduling. Commands and the world's own deadlines (meals,
refills) are kept in two heaps, because a clock must wake exactly for the first and may leave
the second to its heartbeat; `run_until` merges them, so a meal and a move never swap places.

Deadlines set equally far ahead fall due in the order of their setting. They wait in a queue, and
only the first of each queue stands in a heap, which so stays tiny however many play.

A broadcast, a push or a look costs more the more players it concerns, so a crowd that all do so at
one tick costs the square of its size. Those commands report their work, and a run breaks off when
it has done a slice's worth, so that the caller can send and forget the events so far.
"""

from collections import deque
from collections.abc import Callable
from heapq import heappop, heappush, heapreplace
from typing import Any, TypeVar

T = TypeVar("T")

#: The work in a slice. One listener's hearing one broadcast counts 1, and takes about 0.3 µs.
SLICE_WORK = 400_000

#: [time, sequence, callback, argument, delay]. A list, because heapq compares lists
#: at C speed and cancelling clears the callback in place.
Deadline = list[Any]


def cancel(deadline: Deadline) -> int:
    """Call a deadline off, and return the time at which it was due."""
    deadline[2] = deadline[3] = None
    time: int = deadline[0]
    return time


class _Heap(list[Deadline]):
    def __init__(self) -> None:
        #: For each delay that has a deadline in the heap, those that follow it.
        self.queues: dict[int, deque[Deadline]] = {}

    def begin_queue(self, deadline: Deadline) -> None:
        self.queues[deadline[4]] = deque()
        heappush(self, deadline)

    def drop_first(self) -> None:
        if queue := self.queues[self[0][4]]:
            heapreplace(self, queue.popleft())
        else:
            del self.queues[heappop(self)[4]]

    def earliest(self) -> int | None:
        while self and self[0][2] is None:
            self.drop_first()
        return self[0][0] if self else None


class Agenda:
    """The game's clock and scheduler: it runs each planned callback at its tick."""

    def __init__(self) -> None:
        self.now = 0
        self._commands, self._world = _Heap(), _Heap()
        self._sequence = 0
        self._closed = False
        self._work = 0
        #: The last tick that the present run may reach.
        self._until = 0

    def plan(
        self, ticks: int, callback: Callable[[T], int | None], argument: T, for_world: bool = False
    ) -> Deadline:
        """Have `callback(argument)` run `ticks` from now: for a command, or else for the world.

        If it returns a number of ticks, the same deadline is set again that far ahead.
        """
        heap = self._world if for_world else self._commands
        self._sequence += 1
        deadline = [self.now + ticks, self._sequence, callback, argument, ticks]
        if (queue := heap.queues.get(ticks)) is not None:
            queue.append(deadline)
        else:
            heap.begin_queue(deadline)
        return deadline

    def next_command(self) -> int | None:
        return self._commands.earliest()

    def next_deadline(self) -> int | None:
        times = (self._commands.earliest(), self._world.earliest())
        return min((time for time in times if time is not None), default=None)

    def count_work(self, work: int) -> None:
        self._work += work
        if self._work > SLICE_WORK:
            self._until = -1

    def run_until(self, time: int) -> bool:
        """Return False if the run broke off after a slice of work, with deadlines still due."""
        commands, world = self._commands, self._world
        self._work, self._until = 0, time
        while commands or world:
            heap = commands if commands and not (world and world[0] < commands[0]) else world
            deadline, queues = heap[0], heap.queues
            when, _, callback, argument, delay = deadline
            if when > self._until:
                if when <= time:
                    return False
                break
            # For speed, this spells out the usual cases of `drop_first` and of `plan`.
            if queue := queues[delay]:
                heapreplace(heap, queue.popleft())
            else:
                heap.drop_first()
            if callback is not None:
                self.now = when
                if delay := callback(argument):
                    deadline[0] = when + delay
                    deadline[1] = self._sequence = self._sequence + 1
                    deadline[4] = delay
                    if delay in queues:
                        queues[delay].append(deadline)
                    else:
                        heap.begin_queue(deadline)
        if time > self.now and not self._closed:
            self.now = time
        return True

    def close(self) -> None:
        """Drop every deadline and stop time."""
        self._closed = True
        self._commands.clear()
        self._world.clear()
