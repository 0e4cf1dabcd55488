"""Tells from Linux's /proc whether all the threads of a team are at rest, and in what."""

import ctypes
import errno
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count

from zappy.programs.game_clock.page import PAGE_NAME

#: Running or ready to, waiting for a disk, and stopped by a debugger.
_AT_WORK = b"RDt"
_ENDED = b"ZX"
_INNER_NUMBER = re.compile(rb"^NSpid:.*\s(\d+)$", re.MULTILINE)
_MAPPING = re.compile(rb"^(\w+)-(\w+) ..x.(?: \S+){3} +(.*)$", re.MULTILINE)
#: The files whose system calls the library has seen first: the C library's and a sanitizer's.
_C_LIBRARY = re.compile(rb".*/(libc|libpthread|librt|lib[altm]san|ld)[.-][^/]*")
#: A process that has worked for so many nanoseconds has long since loaded its libraries.
_SURELY_LOADED = 500_000_000
#: The library makes each thread wait much sooner than this, even while a program loads.
_LONGEST_WITHOUT_REST = 10_000_000_000

_libc = ctypes.CDLL(None)


@dataclass(slots=True)
class Thread:
    process: int
    number: int
    #: Its number as it sees it, which differs in a sandbox.
    inner_number: int
    #: Threads are ranked by age, which is the same in each game from a seed.
    rank: int
    stat_file: int

    def send(self, signal: int) -> None:
        _libc.tgkill(self.process, self.number, signal)


def _read(path: str) -> bytes:
    """Return nothing for a thread that has just ended, or that we may not look at."""
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (a Path takes longer)
            return file.readall()
    except (FileNotFoundError, ProcessLookupError, PermissionError):
        return b""


def _state(thread: Thread) -> int:
    try:
        # The name before the state may hold anything, but is at most 15 bytes long.
        start = os.pread(thread.stat_file, 40, 0)
        return start[start.rindex(b")") + 2]
    except (OSError, ValueError):
        return _ENDED[0]


def _processor_time(process: int) -> int:
    try:
        # This is the number that clock_getcpuclockid(3) gives.
        return time.clock_gettime_ns(~process << 3 | 2)
    except OSError:
        return -1


class ProcessTree:
    """A supervisor and all that it has started."""

    def __init__(self, supervisor: int) -> None:
        #: By their inner numbers.
        self.threads: dict[int, Thread] = {}
        #: Counts up whenever a thread has begun or ended.
        self.generation = 0
        #: Whether a process has had another for its child, other than the supervisor.
        self.has_forked = False
        #: Whether there were more threads than we may open files.
        self.is_too_large = False
        self._supervisor = supervisor
        self._processes: list[int] = []
        self._ranks = count()
        self._last_at_work: Thread | None = None
        self._load_file = os.open("/proc/loadavg", os.O_RDONLY)
        self._newest_at_rest = b""
        #: The processes and their processor times, when a thread was last known to be waiting.
        self._times_at_rest: tuple[list[int], list[int]] = ([], [])
        #: For each process, the addresses at which it is known to wait in the C library.
        self._harmless_addresses: dict[int, set[bytes]] = {}

    def is_at_rest(self) -> bool:
        """Return whether no thread can go on until something comes from outside."""
        if self._last_at_work is not None and _state(self._last_at_work) in _AT_WORK:
            return False
        # A thread may wake one that has been looked at, and then rest before its own turn. Its
        # processor time gives that away.
        before = list(map(_processor_time, self._processes))
        has_ended = False
        for thread in self.threads.values():
            if (state := _state(thread)) in _AT_WORK:
                self._last_at_work = thread
                return False
            has_ended |= state in _ENDED
        self._last_at_work = None
        newest = self._newest_on_system()
        if (has_ended or newest != self._newest_at_rest) and self._find_threads():
            return False
        if before != list(map(_processor_time, self._processes)):
            return False
        # Only now: a list that was made while threads ran may lack one that was half born.
        self._newest_at_rest, self._times_at_rest = newest, (self._processes, before)
        return True

    def sleeping_threads(self) -> dict[int, Thread]:
        """Return those of `threads` that are at rest just now, whatever the others do."""
        self._look_for_new_threads()
        self._times_at_rest = (self._processes, list(map(_processor_time, self._processes)))
        return {n: thread for n, thread in self.threads.items() if _state(thread) not in _AT_WORK}

    def processor_time(self) -> int:
        """Return the nanoseconds for which the team's living processes have computed."""
        return sum(max(0, _processor_time(each)) for each in self._processes)

    def why_out_of_reach(self) -> str | None:
        """Return what a process does that the library cannot see, if one is caught at it."""
        self._look_for_new_threads()
        for thread in self.threads.values():
            if thread.process != self._supervisor and (why := self._inspect(thread)):
                name = _read(f"/proc/{thread.process}/comm").decode(errors="replace").strip()
                return f"runs {name!r}, which {why}"
        return None

    def close(self) -> None:
        for thread in self.threads.values():
            os.close(thread.stat_file)
        os.close(self._load_file)

    def _inspect(self, thread: Thread) -> str | None:
        if thread.number == thread.process and self._cannot_be_stopped(thread.process):
            return "computes in a thread that the game's clock cannot interrupt"
        folder = f"/proc/{thread.process}/task/{thread.number}"
        # Its last word is the address of the call in which the thread waits, or else "running".
        address = _read(f"{folder}/syscall").rpartition(b" ")[2].strip()
        harmless = self._harmless_addresses.setdefault(thread.process, set())
        if address in harmless:
            return None
        is_asleep = _state(thread) == ord("S")
        if not (mappings := _read(f"{folder}/maps")):
            return None
        if PAGE_NAME.encode() not in mappings:
            # One that is at work may still be loading, or may have finished since the look above.
            has_loaded = is_asleep or _processor_time(thread.process) > _SURELY_LOADED
            if not has_loaded or _read(f"{folder}/maps") != mappings:
                return None
            if b"/libc" in mappings:
                return "was started without the team's environment variables"
            return "is linked statically, or not with the GNU C library"
        if not address.startswith(b"0x") or not is_asleep:
            return None
        for start, end, path in _MAPPING.findall(mappings):
            if int(start, 16) <= int(address, 16) < int(end, 16) and not _C_LIBRARY.fullmatch(path):
                return "makes its system calls without the C library, as Go does"
        harmless.add(address)
        return None

    def _cannot_be_stopped(self, process: int) -> bool:
        at_rest = dict(zip(*self._times_at_rest, strict=True)).get(process, 0)
        return _processor_time(process) - at_rest > _LONGEST_WITHOUT_REST

    def _newest_on_system(self) -> bytes:
        """Return the number of the newest thread. While it stays, the team has no new one."""
        return os.pread(self._load_file, 128, 0).rpartition(b" ")[2]

    def _look_for_new_threads(self) -> None:
        if self._newest_on_system() != self._newest_at_rest:
            self._find_threads()

    def _find_threads(self) -> bool:
        """Bring the list of threads up to date, and return whether it has changed."""
        known = {thread.number: thread for thread in self.threads.values()}
        threads, has_changed = [], False
        for number, process in sorted(self._walk()):
            thread = known.pop(number, None)
            is_new = thread is None
            if (thread := thread or self._open(process, number)) is None:
                continue
            if _state(thread) in _ENDED:
                os.close(thread.stat_file)
                has_changed |= not is_new
            else:
                threads.append(thread)
                has_changed |= is_new
        for thread in known.values():
            os.close(thread.stat_file)
        if not (has_changed or known):
            return False
        self.generation += 1
        self.threads = {thread.inner_number: thread for thread in threads}
        self._processes = list(dict.fromkeys(thread.process for thread in threads))
        self._last_at_work = None
        for ended in self._harmless_addresses.keys() - set(self._processes):
            del self._harmless_addresses[ended]
        return True

    def _walk(self) -> Iterator[tuple[int, int]]:
        """Yield the number of each thread, with that of its process."""
        to_visit, seen = [self._supervisor], {self._supervisor}
        while to_visit:
            process = to_visit.pop()
            with self._unless_it_has_ended():
                for name in os.listdir(f"/proc/{process}/task"):  # noqa: PTH208 (it is faster)
                    yield int(name), process
                    children = _read(f"/proc/{process}/task/{name}/children").split()
                    self.has_forked |= bool(children) and process != self._supervisor
                    to_visit += (new := set(map(int, children)) - seen)
                    seen |= new

    def _open(self, process: int, number: int) -> Thread | None:
        folder = f"/proc/{process}/task/{number}"
        with self._unless_it_has_ended():
            if inner := _INNER_NUMBER.search(_read(f"{folder}/status")):
                stat_file = os.open(f"{folder}/stat", os.O_RDONLY)
                return Thread(process, number, int(inner[1]), next(self._ranks), stat_file)
        return None

    @contextmanager
    def _unless_it_has_ended(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.is_too_large |= error.errno == errno.EMFILE
