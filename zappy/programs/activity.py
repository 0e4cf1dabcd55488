"""Tells from Linux's /proc whether a team's processes work, sleep or wait, and on what."""

import math
import os
import platform
import struct
import time
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from zappy.server.clocks.pacing import Activity


class Call(Enum):
    """The kinds of system call in which a thread can be asleep."""

    SLEEP = auto()
    #: poll, select or epoll_wait.
    POLL = auto()
    LOCK = auto()
    #: It has no time limit of its own: a read, or a wait for a child.
    INPUT = auto()
    #: It waits for room for its output, which is part of working.
    OUTPUT = auto()
    UNKNOWN = auto()


class Wait(NamedTuple):
    call: Call
    #: Its time limit; infinite if it has none.
    seconds: float


# Each call's number on x86-64 and on 64-bit Arm, its kind, and which argument is its time limit,
# in what form.
_MS, _TIMEVAL, _TIMESPEC = range(3)
_CALLS = {
    "poll": (7, None, Call.POLL, 2, _MS),
    "ppoll": (271, 73, Call.POLL, 2, _TIMESPEC),
    "select": (23, None, Call.POLL, 4, _TIMEVAL),
    "pselect6": (270, 72, Call.POLL, 4, _TIMESPEC),
    "epoll_wait": (232, None, Call.POLL, 3, _MS),
    "epoll_pwait": (281, 22, Call.POLL, 3, _MS),
    "nanosleep": (35, 101, Call.SLEEP, 0, _TIMESPEC),
    "clock_nanosleep": (230, 115, Call.SLEEP, 2, _TIMESPEC),
    "futex": (202, 98, Call.LOCK, 3, _TIMESPEC),
    "read": (0, 63, Call.INPUT, None, None),
    "recvfrom": (45, 207, Call.INPUT, None, None),
    "recvmsg": (47, 212, Call.INPUT, None, None),
    "wait4": (61, 260, Call.INPUT, None, None),
    "waitid": (247, 95, Call.INPUT, None, None),
    "write": (1, 64, Call.OUTPUT, None, None),
    "writev": (20, 66, Call.OUTPUT, None, None),
}
_COLUMN = {"x86_64": 0, "aarch64": 1}.get(platform.machine())
_BY_NUMBER = {} if _COLUMN is None else {row[_COLUMN]: name for name, row in _CALLS.items()}
_UNKNOWN = Wait(Call.UNKNOWN, 0)
_TIME = struct.Struct("qq")
_TIMER_ABSTIME, _FUTEX_OPERATION, _FUTEX_WAIT_BITSET = 1, 0x7F, 9
_LONG_SLEEP = 0.02
#: A limit beyond this was read from memory that held something else.
_LONGEST_REAL_WAIT = 10**8


def can_look() -> bool:
    return Path(f"/proc/self/task/{os.getpid()}/children").exists()


def _read(path: str, size: int = 1 << 16, offset: int = 0) -> bytes:
    """Return nothing for a thread that has just ended, or that we may not look at."""
    try:
        file = os.open(path, os.O_RDONLY)
        try:
            return os.pread(file, size, offset)
        finally:
            os.close(file)
    except (OSError, OverflowError):
        return b""


def _status(thread: str) -> list[bytes]:
    """Return the fields of its `stat` file from the state on, as proc(5) lists them."""
    return _read(f"{thread}/stat", 512).rpartition(b") ")[2].split(b" ", 13)


def _wait_of(thread: str) -> Wait | None:
    """Return what a thread is asleep in; None if it is running after all."""
    words = _read(f"{thread}/syscall", 256).split()
    if words == [b"running"]:
        return None
    if len(words) < 7 or (name := _BY_NUMBER.get(int(words[0]))) is None:
        return _UNKNOWN
    _, _, call, place, form = _CALLS[name]
    arguments = [int(word, 16) for word in words[1:7]]
    if place is None:
        return Wait(call, math.inf)
    if form == _MS:
        milliseconds = arguments[place] & 0xFFFFFFFF
        return Wait(call, milliseconds / 1000 if milliseconds < 2**31 else math.inf)
    if not arguments[place]:
        return Wait(call, math.inf)
    if len(stored := _read(f"{thread}/mem", _TIME.size, arguments[place])) < _TIME.size:
        return _UNKNOWN
    # A thread that has moved on meanwhile has other things in that memory.
    if _read(f"{thread}/syscall", 256).split() != words:
        return None
    if _read(f"{thread}/mem", _TIME.size, arguments[place]) != stored:
        return None
    whole, part = _TIME.unpack(stored)
    seconds = whole + part / (1e6 if form == _TIMEVAL else 1e9)
    if (name == "clock_nanosleep" and arguments[1] & _TIMER_ABSTIME) or (
        name == "futex" and arguments[1] & _FUTEX_OPERATION == _FUTEX_WAIT_BITSET
    ):
        # It names a moment, on one of the two clocks.
        seconds = min(seconds - time.monotonic(), seconds - time.time(), key=abs)
    return Wait(call, seconds) if seconds < _LONGEST_REAL_WAIT else _UNKNOWN


class ProcessTree:
    """All that a supervisor has started. The supervisor's own work counts, but not its waits."""

    def __init__(self, supervisor: int) -> None:
        self._supervisor = supervisor
        self._own = f"/proc/{supervisor}/task/{supervisor}"
        self._threads: dict[int, list[str]] = {}
        self._newest_on_system = b""
        self._known: set[int] = set()

    def threads(self) -> dict[int, list[str]]:
        """Return each process's threads, as folders of /proc."""
        # The list is made anew only when some thread has been started, here or elsewhere.
        if (newest := _read("/proc/loadavg").rpartition(b" ")[2]) != self._newest_on_system:
            self._newest_on_system, self._threads = newest, {}
            found = _read(f"{self._own}/children").split()
            while found:
                process = int(found.pop())
                try:
                    names = os.listdir(f"/proc/{process}/task")  # noqa: PTH208 (it is faster)
                except OSError:
                    continue
                self._threads[process] = [f"/proc/{process}/task/{name}" for name in names]
                for thread in self._threads[process]:
                    found += _read(f"{thread}/children").split()
        return self._threads

    def _states(self) -> Iterator[tuple[str, bytes]]:
        for threads in self.threads().values():
            for thread in threads:
                yield thread, _status(thread)[0]

    def waits(self) -> Iterator[Wait]:
        asleep = (thread for thread, state in self._states() if state == b"S")
        return filter(None, map(_wait_of, asleep))

    def activity(self) -> Activity:
        asleep = []
        for thread, state in self._states():
            if state in (b"R", b"D"):
                return Activity.WORKING
            if state == b"S":
                asleep.append(thread)
        if not asleep and _status(self._own)[0] != b"S":
            return Activity.WORKING
        for wait in map(_wait_of, asleep):
            if wait is None or wait.call is Call.OUTPUT:
                return Activity.WORKING
            if wait.seconds < math.inf:
                return Activity.NAPPING
        return Activity.WAITING if _status(self._own)[0] == b"S" else Activity.WORKING

    def sleeps_long(self) -> bool:
        return any(wait.call is Call.SLEEP and wait.seconds > _LONG_SLEEP for wait in self.waits())

    def cpu_seconds(self) -> float:
        statuses = (_status(f"/proc/{process}") for process in self.threads())
        ticks = sum(int(each[11]) + int(each[12]) for each in statuses if len(each) > 12)
        return ticks / os.sysconf("SC_CLK_TCK")

    def has_grown(self) -> bool:
        """Return whether a process has been started since the last call."""
        before, self._known = self._known, set(self.threads())
        return not self._known <= before

    def lacking(self, library: bytes) -> set[int]:
        """Return the living processes that have no library of that name in their memory."""
        found = set()
        for process in self.threads():
            with suppress(OSError):
                maps = Path(f"/proc/{process}/maps").read_bytes()
                if maps and library not in maps:
                    found.add(process)
        return found
