"""One team's processes, as the virtual clock drives them. Times are nanoseconds on their clock."""

import os
import signal
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from zappy.base.settings import cores
from zappy.programs.game_clock.computing import ComputingBudget
from zappy.programs.game_clock.page import Kind, Page, Slot
from zappy.programs.game_clock.threads import ProcessTree, Thread
from zappy.programs.supervised import Supervised
from zappy.server.clocks.virtual_team import IdleSince

#: As in library/library.h.
_WAKE_SIGNAL_BELOW_LAST = 4
_SHORTEST_ALARM_INTERVAL = 250_000
#: A woken thread may sleep for a moment on its way out of its call. After so many seconds it is
#: waiting for a mutex instead, which can take game time.
_LONGEST_WAKING = 0.002
_MOST_VAIN_SIGNALS = 3

_TIMERS = (Kind.TIMER, Kind.ALARM)
_NOT_DEADLINES = (Kind.COMPUTING, Kind.WAKING)


class _Wait(NamedTuple):
    deadline: int
    #: Of its thread. With the deadline, it gives the order in which waits end.
    rank: int
    slot: int
    kind: int
    amount: int
    thread: Thread


class ClockedTeam:
    """Implements `TeamProcesses` of the virtual clock, for processes that have the library."""

    def __init__(self, page: Page, supervised: Supervised) -> None:
        self.obstacle: str | None = None
        self.connecting_process: int | None = None
        self.has_paid = False
        self._page = page
        self._tree = ProcessTree(supervised.pid)
        self._supervised = supervised
        self._budget = ComputingBudget(cores())
        self._now = 0
        self._waits: list[_Wait] = []
        self._generation = 0
        #: The slots whose computing is on the account already.
        self._charged: set[int] = set()
        #: The processes that have had news since their polling or computing threads last ran.
        self._stirred: set[int] = set()
        self._writers: set[int] = set()
        self._roused_pollers: set[int] = set()
        self._last_timers: list[_Wait] = []
        self._vain_signals = 0
        self._waking_since: dict[int, float] = {}

    @property
    def doubts(self) -> list[str]:
        forked = ["runs threads or processes side by side"] * self._tree.has_forked
        return list(dict.fromkeys([*forked, *self._page.doubts]))

    @property
    def generation(self) -> int:
        return self._tree.generation

    @property
    def is_starting(self) -> bool:
        return self._supervised.starting > 0

    def set_time(self, now: int) -> None:
        if now != self._now:
            self._now = now
            self._page.set_time(now)

    def is_at_rest(self) -> bool:
        # A thread that waits for room to print looks as if it rests.
        if not self._tree.is_at_rest() or self._supervised.output.catch_up():
            return False
        self._read_waits()
        return not self._is_waking()

    def inspect(self) -> None:
        self._page.read()
        too_large = "runs more threads than the game's clock can follow" * self._tree.is_too_large
        why = self._page.obstacle or too_large or self._tree.why_out_of_reach()
        self.obstacle = self.obstacle or why

    def told(self, process: int) -> None:
        self._stirred.add(process)

    def wrote(self, process: int | None, idle_since: IdleSince) -> None:
        if process is not None:
            self._writers.add(process)
        # A process with no connection of its own may have brought the line about.
        for each in self._computing():
            if each == process or each not in self._writers:
                self._budget.wrote(each, self._now, idle_since(each))

    def next_deadline(self, idle_since: IdleSince) -> int | None:
        computing = self._computing()
        self._budget.keep_only(set(computing))
        self._stirred.clear()
        slices = (self._budget.next_slice_at(p, self._now, idle_since(p)) for p in computing)
        timers = (wait.deadline for wait in self._waits if wait.kind not in _NOT_DEADLINES)
        return min((*timers, *slices), default=None)

    def wake_some(self, idle_since: IdleSince) -> bool:
        """At most one thread of a process is woken for its timer, so that threads do not race."""
        now, roused = self._now, self._roused_pollers
        due = sorted(
            wait
            for wait in self._waits
            if (wait.deadline <= now and wait.kind not in _NOT_DEADLINES)
            or (wait.kind == Kind.POLLING and wait.slot in roused)
        )
        if timers := _first_of_each_process(wait for wait in due if wait.kind in _TIMERS):
            self._end_timers(timers)
        elif pollers := _first_of_each_process(w for w in due if w.kind == Kind.POLLING):
            for wait in pollers:
                roused.discard(wait.slot)
                self._wake(wait)
        elif due:
            self.connecting_process = due[0].thread.process
            self._wake(due[0])
        else:
            roused.clear()
            return self._give_slices(idle_since)
        return True

    def close(self) -> None:
        self._tree.close()
        self._page.close()

    def _read_waits(self) -> None:
        threads, self._waits = self._tree.threads, []
        for slot, (number, kind, deadline, amount) in enumerate(self._page.read()):
            if (thread := threads.get(number)) is None:
                if number:
                    self._page.set_slot(slot, Slot(0, Kind.NOT_WAITING, 0, 0))
                    self._charged.discard(slot)
            elif Kind.NOT_WAITING < kind <= Kind.WAKING:
                self._waits.append(_Wait(deadline, thread.rank, slot, kind, amount, thread))
        self.obstacle = self.obstacle or self._page.obstacle

    def _is_waking(self) -> bool:
        waking = [wait.slot for wait in self._waits if wait.kind == Kind.WAKING]
        if not (waking or self._waking_since):
            return False
        now = time.monotonic()
        self._waking_since = {slot: self._waking_since.get(slot, now) for slot in waking}
        return any(now - since < _LONGEST_WAKING for since in self._waking_since.values())

    def _end_timers(self, timers: list[_Wait]) -> None:
        self._vain_signals = self._vain_signals + 1 if timers == self._last_timers else 0
        self._last_timers = timers
        if self._vain_signals >= _MOST_VAIN_SIGNALS:
            self.obstacle = "blocks the signal by which the game's clock ends its waits"
        for wait in timers:
            if wait.kind == Kind.ALARM:
                self._ring(wait)
            else:
                self._wake(wait)
        processes = {wait.thread.process for wait in timers}
        self._stirred |= processes
        self._roused_pollers |= {
            wait.slot
            for wait in self._waits
            if wait.kind == Kind.POLLING and wait.thread.process in processes
        }

    def _ring(self, alarm: _Wait) -> None:
        kind = Kind.ALARM if alarm.amount > 0 else Kind.NOT_WAITING
        interval = min(max(alarm.amount, _SHORTEST_ALARM_INTERVAL), 2**62)
        slot = Slot(alarm.thread.inner_number, kind, self._now + interval, alarm.amount)
        self._page.set_slot(alarm.slot, slot)
        with suppress(ProcessLookupError):
            os.kill(alarm.thread.process, signal.SIGALRM)

    def _wake(self, wait: _Wait) -> None:
        self._waking_since.pop(wait.slot, None)
        wait.thread.send(signal.SIGRTMAX - _WAKE_SIGNAL_BELOW_LAST)

    def _computing(self) -> dict[int, list[_Wait]]:
        """Return each process's threads that pay, having put what they used on its account."""
        waits = [wait for wait in self._waits if wait.kind == Kind.COMPUTING]
        by_process: dict[int, list[_Wait]] = {}
        for wait in waits:
            by_process.setdefault(wait.thread.process, []).append(wait)
        for process, own in by_process.items():
            # Its threads compute side by side, so the longest decides.
            used = max(0, *(0 if wait.slot in self._charged else wait.amount for wait in own))
            self._budget.charge(process, used, self._now, len(waits))
            self._charged.update(wait.slot for wait in own)
            self.has_paid = True
        return by_process

    def _give_slices(self, idle_since: IdleSince) -> bool:
        has_woken = False
        for process, waits in self._computing().items():
            moment = (process, self._now, idle_since(process))
            if process in self._stirred or self._budget.next_slice_at(*moment) <= self._now:
                size = self._budget.grant(*moment)
                self._stirred.discard(process)
                for wait in waits:
                    slot = Slot(wait.thread.inner_number, Kind.COMPUTING, wait.deadline, size)
                    self._page.set_slot(wait.slot, slot)
                    self._charged.discard(wait.slot)
                    self._wake(wait)
                has_woken = True
        return has_woken


def _first_of_each_process(waits: Iterable[_Wait]) -> list[_Wait]:
    firsts: dict[int, _Wait] = {}
    for wait in waits:
        firsts.setdefault(wait.thread.process, wait)
    return list(firsts.values())
