"""What a program has printed and how its processes have ended, each with its time."""

import re
import signal
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from zappy.base.errors import EXIT_FAILURE
from zappy.checker.verdicts import Fault, ProgramExit
from zappy.programs.supervision.last_words import (
    CRASH_REPORT,
    SIGNAL_CAUSES,
    name_of_error,
    read_crash_report,
)
from zappy.programs.supervision.output import CRASH_LINE, shown
from zappy.programs.supervision.supervised import describe_exit

_KEPT_BYTES, _LAST_LINES = 16 * 1024, 6
_MOST_REPORTS, _OPEN_REPORTS = 500, 20
#: Its output is a terminal, on which Node and Python paint their reports.
_COLOUR = re.compile(rb"\x1b\[[\d;]*[mK]")
#: Programs end themselves and their children with these.
_DELIBERATE = (signal.SIGTERM, signal.SIGKILL, signal.SIGINT, signal.SIGHUP)
#: A shell passes on its command's death by a signal as this plus the signal's number.
_SHELL_OFFSET = 128
_FATAL = (signal.SIGILL, signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGSEGV)


class ProcessExit(NamedTuple):
    time: float
    status: int
    last_words: list[str]

    @property
    def is_crash(self) -> bool:
        return self.status < 0 and -self.status not in _DELIBERATE

    def as_ending(self) -> ProgramExit:
        return ProgramExit(describe_exit(self.status), self.status, self.last_words)


@dataclass
class ProgramLog:
    """Is told what a program prints and when its processes end, and finds the crashes in that."""

    #: Gives the time on the clock that the program lives on.
    now: Callable[[], float]
    exits: list[ProcessExit] = field(default_factory=list)
    #: The start of all that it has printed.
    first: bytes = b""
    #: Set before the checker ends the program, since what that brings about is not its own doing.
    is_closed: bool = False
    _recent: bytes = b""
    #: Each traceback or the like, with what was printed after it.
    _reports: list[tuple[float, bytearray]] = field(default_factory=list)

    def printed(self, data: bytes) -> None:
        *parts, rest = CRASH_LINE.split(_COLOUR.sub(b"", data))
        for text, number in zip(parts[::2], parts[1::2], strict=True):
            self._take(text)
            self.exited(-int(number))
        self._take(rest)

    def _take(self, data: bytes) -> None:
        if self.is_closed:
            return
        # Several threads may be writing their tracebacks into each other's.
        for _, report in self._reports[-_OPEN_REPORTS:]:
            report.extend(data[: max(0, _KEPT_BYTES - len(report))])
        # The start of a report may take two lines.
        earlier = b"\n".join(self._recent.rsplit(b"\n", 2)[-2:])
        for found in CRASH_REPORT.finditer(text := earlier + data):
            if found.end() > len(earlier) and len(self._reports) < _MOST_REPORTS:
                self._reports.append((self.now(), bytearray(text[found.start() :])))
        self.first += data[: _KEPT_BYTES - len(self.first)]
        self._recent = (self._recent + data)[-_KEPT_BYTES:]

    def exited(self, status: int) -> None:
        if status - _SHELL_OFFSET in _FATAL:
            status = _SHELL_OFFSET - status
        if not self.is_closed:
            self.exits.append(ProcessExit(self.now(), status, self.last_words()))

    def last_words(self) -> list[str]:
        return list(filter(None, map(shown, self._recent.splitlines())))[-_LAST_LINES:]

    def exits_between(self, start: float, end: float) -> list[ProcessExit]:
        return [each for each in self.exits if start <= each.time <= end]

    def crash(self, start: float = 0, end: float = float("inf")) -> ProgramExit | None:
        """Return the first death by a signal, or the first traceback, between these times."""
        killed = next((each for each in self.exits_between(start, end) if each.is_crash), None)
        report = next((text for time, text in self._reports if start <= time <= end), None)
        if report is None:
            return killed and killed.as_ending()
        lines, place = read_crash_report(bytes(report))
        if killed is not None:
            return ProgramExit(describe_exit(killed.status), killed.status, lines, place)
        what = f"failed with {name_of_error(lines, place)}"
        return ProgramExit(what, None, lines, place, has_report=True)

    def crash_at_exit(self, start: float = 0) -> ProgramExit | None:
        """Like `crash`, where it has cause to exit.

        A traceback is then no crash if the status, 0 or 84, shows that the error was caught.
        """
        crash = self.crash(start)
        is_handled = bool(self.exits) and all(e.status in (0, EXIT_FAILURE) for e in self.exits)
        return None if is_handled else crash


def fault_of_ending(expected: str, ending: ProgramExit, got: str = "") -> Fault:
    """Return the fault of a program that has crashed, exited or hung in that way."""
    fault = Fault(expected, got or f"it {ending.what}", SIGNAL_CAUSES.get(ending.signal, ""))
    fault.ending = ending
    return fault
