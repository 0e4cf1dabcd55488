"""One team's processes, as the virtual clock drives them. Times are nanoseconds on their clock."""

import os
import signal
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from zappy.base.settings import cores
from zappy.programs.game_clock.computing import ComputingBudget
from zappy.programs.game_clock.page import (
    TERMINAL_SHIFT,
    TOO_MANY_THREADS,
    WANTS_A_TERMINAL,
    ClockPage,
    Slot,
    WaitKind,
)
from zappy.programs.game_clock.threads import ProcessTree, Thread
from zappy.programs.supervision.supervised import Supervised
from zappy.server.clocks.virtual_team import Caller, IdleSince

#: As in library/library.h.
_WAKE_SIGNAL_BELOW_LAST = 4
_SHORTEST_ALARM_INTERVAL = 250_000
_BETWEEN_CHECKS_OF_LIMITS = 5_000_000_000
#: A woken thread may sleep for a moment on its way out of its call. After so many seconds it is
#: waiting for a mutex instead, which can take game time.
_LONGEST_WAKING = 0.002

_TIMERS = (WaitKind.TIMER, WaitKind.ALARM)


class _Wait(NamedTuple):
    deadline: int
    #: Of its thread. With the deadline, it gives the order in which waits end.
    rank: int
    slot: int
    kind: int
    amount: int
    signals: int
    thread: Thread

    @property
    def caller(self) -> Caller:
        return Caller(self.thread.process, self.thread.number)

    def due_at(self, idle_since: IdleSince) -> int:
        is_urgent = self.kind == WaitKind.POLLING and idle_since(self.caller) is not None
        return min(self.amount, self.deadline) if is_urgent else self.deadline


class ClockedTeam:
    """Implements `TeamProcesses` of the virtual clock, for processes that have the library."""

    def __init__(self, page: ClockPage, supervised: Supervised) -> None:
        self.obstacle: str | None = None
        self.connecting: Caller | None = None
        #: Whether a thread has computed for longer than is free.
        self.was_charged = False
        self._page = page
        self._tree = ProcessTree(supervised.pid)
        self._supervised = supervised
        self._budget = ComputingBudget(cores())
        self._now = 0
        #: The threads that wait for a deadline, that wait for a slice, and that are waking.
        self._waits: list[_Wait] = []
        self._computing: list[_Wait] = []
        self._waking: list[_Wait] = []
        #: Whether a thread waits for something outside the game: a host's name, or a person.
        self._waits_outside = False
        #: By thread: the last of its debugger's prompts that has been passed on.
        self._prompts: dict[int, int] = {}
        #: The generation of threads whose predecessors' slots have been freed.
        self._freed_generation = 0
        self._check_limits_at = _BETWEEN_CHECKS_OF_LIMITS
        #: The slots whose computing is on the account already.
        self._charged: set[int] = set()
        #: The processes that have had news since their computing threads last ran.
        self._have_news: set[int] = set()
        #: The slots of pollers that must look again, since a timer of their process has ended.
        self._pollers_to_wake: set[int] = set()
        #: The waits that have been ended since the team was last at rest.
        self._signalled: list[_Wait] = []
        self._waking_since: dict[int, float] = {}

    @property
    def variations(self) -> list[str]:
        return self._page.variations(self._tree.has_forked)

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

    def processor_time(self) -> int:
        return self._tree.processor_time()

    def is_at_rest(self) -> bool:
        # A thread that waits for room to print looks as if it rests.
        if not self._tree.is_at_rest() or self._supervised.output.catch_up():
            return False
        self._read_waits(self._tree.threads)
        if self._freed_generation != self._tree.generation:
            self._free_slots_of_ended_threads()
        if self._signalled:
            self._check_that_signals_came()
        self._supervised.output.let_go_of_terminals()
        return not (self._is_waking() or self._waits_outside)

    def start_debugger(self, port: int) -> None:
        """Have Python's debugger start when the socket with this local port is next read."""
        self._page.set_port_to_debug(port)

    def note_waiting_threads(self) -> None:
        self._read_waits(self._tree.sleeping_threads())
        self._signalled.clear()

    def inspect(self) -> None:
        # The supervisor looks by the wall clock, between two of whose ticks a game may be over.
        if self._now >= self._check_limits_at:
            self._check_limits_at = self._now + _BETWEEN_CHECKS_OF_LIMITS
            self._supervised.check_limits()
        self._page.read()
        too_large = TOO_MANY_THREADS if self._tree.is_too_large else None
        why = self._page.obstacle or too_large or self._tree.why_out_of_reach()
        self.obstacle = self.obstacle or why

    def told(self, process: int) -> None:
        self._have_news.add(process)
        self._budget.told(process, self._now)

    def wrote(self, process: int | None, idle_since: IdleSince) -> None:
        if process is not None and self._charge():
            self._budget.wrote(process, self._now, idle_since(Caller(process)))

    def next_deadline(self, idle_since: IdleSince) -> int | None:
        self._have_news.clear()
        computing = self._charge()
        self._budget.keep_only(set(computing))
        slices = (
            self._budget.next_slice_at(process, idle_since(Caller(process)))
            for process in computing
        )
        timers = (wait.due_at(idle_since) for wait in self._waits)
        return min((*timers, *slices), default=None)

    def wake_some(self, idle_since: IdleSince) -> bool:
        """Only one thread of a process is woken at a time, so that its threads do not race."""
        now, to_wake = self._now, self._pollers_to_wake
        due = sorted(
            wait for wait in self._waits if wait.due_at(idle_since) <= now or wait.slot in to_wake
        )
        if timers := _first_of_each_process(wait for wait in due if wait.kind in _TIMERS):
            self._end_timers(timers)
        elif turns := [wait for wait in due if wait.kind == WaitKind.TURN]:
            self.connecting = turns[0].caller
            if turns[0].amount == WANTS_A_TERMINAL:
                self._offer_terminal(turns[0])
            self._wake(turns[0])
        elif pollers := _first_of_each_process(due):
            for wait in pollers:
                self._wake(wait)
        else:
            to_wake.clear()
            return bool(self._computing) and self._give_slices(idle_since)
        return True

    def close(self) -> None:
        self._tree.close()
        self._page.close()

    def _read_waits(self, threads: dict[int, Thread]) -> None:
        self._waits, self._computing, self._waking = [], [], []
        self._waits_outside = False
        for slot, (number, kind, deadline, amount, signals) in enumerate(self._page.read()):
            if not WaitKind.NOT_WAITING < kind <= WaitKind.DEBUGGING or number not in threads:
                continue
            if (thread := threads[number]).process == self._supervised.pid:
                continue
            wait = _Wait(deadline, thread.rank, slot, kind, amount, signals, thread)
            if kind == WaitKind.LOOKING_UP:
                self._waits_outside = True
            elif kind == WaitKind.DEBUGGING:
                self._note_debugger(wait)
            elif kind == WaitKind.WAKING:
                self._waking.append(wait)
            else:
                (self._computing if kind == WaitKind.COMPUTING else self._waits).append(wait)
        pollers = {wait.slot for wait in self._waits if wait.kind == WaitKind.POLLING}
        self._pollers_to_wake &= pollers
        self.obstacle = self.obstacle or self._page.obstacle

    def _offer_terminal(self, wait: _Wait) -> None:
        terminal, files = self._supervised.output.terminal_for_newborn(wait.thread.process)
        if terminal is not None:
            self._page.set_amount(wait.slot, terminal.number << TERMINAL_SHIFT | sum(files))

    def _note_debugger(self, wait: _Wait) -> None:
        output = self._supervised.output
        if (terminal := output.terminal_of(wait.thread.process)) is None:
            return
        self._waits_outside = True
        if self._prompts.get(wait.rank) != wait.amount:
            self._prompts[wait.rank] = wait.amount
            output.on_prompt(terminal)

    def _free_slots_of_ended_threads(self) -> None:
        self._freed_generation = self._tree.generation
        for slot, (number, *_) in enumerate(self._page.read()):
            if number and number not in self._tree.threads:
                self._page.set_slot(slot, Slot(0, WaitKind.NOT_WAITING, 0, 0))
                self._charged.discard(slot)

    def _check_that_signals_came(self) -> None:
        before = {(wait.slot, wait.rank, wait.signals) for wait in self._signalled}
        self._signalled.clear()
        if any((w.slot, w.rank, w.signals) in before for w in (*self._waits, *self._computing)):
            self.obstacle = "blocks the signal by which the game's clock ends its waits"

    def _is_waking(self) -> bool:
        if not (self._waking or self._waking_since):
            return False
        now = time.monotonic()
        self._waking_since = {w.slot: self._waking_since.get(w.slot, now) for w in self._waking}
        return any(now - since < _LONGEST_WAKING for since in self._waking_since.values())

    def _end_timers(self, timers: list[_Wait]) -> None:
        for wait in timers:
            if wait.kind == WaitKind.ALARM:
                self._ring(wait)
            else:
                self._wake(wait)
        processes = {wait.thread.process for wait in timers}
        self._have_news |= processes
        self._pollers_to_wake |= {
            wait.slot
            for wait in self._waits
            if wait.kind == WaitKind.POLLING and wait.thread.process in processes
        }

    def _ring(self, alarm: _Wait) -> None:
        kind = WaitKind.ALARM if alarm.amount > 0 else WaitKind.NOT_WAITING
        interval = min(max(alarm.amount, _SHORTEST_ALARM_INTERVAL), 2**62)
        slot = Slot(alarm.thread.inner_number, kind, self._now + interval, alarm.amount)
        self._page.set_slot(alarm.slot, slot)
        with suppress(ProcessLookupError):
            os.kill(alarm.thread.process, signal.SIGALRM)

    def _wake(self, wait: _Wait) -> None:
        self._waking_since.pop(wait.slot, None)
        self._pollers_to_wake.discard(wait.slot)
        self._signalled.append(wait)
        wait.thread.send(signal.SIGRTMAX - _WAKE_SIGNAL_BELOW_LAST)

    def _charge(self) -> dict[int, list[_Wait]]:
        """Put what the computing threads have used on their accounts. Return them, by process."""
        by_process: dict[int, list[_Wait]] = {}
        for wait in self._computing:
            by_process.setdefault(wait.thread.process, []).append(wait)
        for process, own in by_process.items():
            # Its threads compute side by side, so the longest decides.
            used = max(0, *(0 if wait.slot in self._charged else wait.amount for wait in own))
            self._budget.charge(process, used, self._now, len(self._computing))
            self._charged.update(wait.slot for wait in own)
            self.was_charged = True
        return by_process

    def _give_slices(self, idle_since: IdleSince) -> bool:
        has_woken = False
        for process, waits in self._charge().items():
            idle = idle_since(Caller(process))
            if process in self._have_news or self._budget.next_slice_at(process, idle) <= self._now:
                size = self._budget.grant(process, self._now, idle)
                self._have_news.discard(process)
                for wait in waits:
                    self._page.set_amount(wait.slot, size)
                    self._charged.discard(wait.slot)
                    self._wake(wait)
                has_woken = True
        return has_woken


def _first_of_each_process(waits: Iterable[_Wait]) -> list[_Wait]:
    firsts: dict[int, _Wait] = {}
    for wait in waits:
        firsts.setdefault(wait.thread.process, wait)
    return list(firsts.values())
