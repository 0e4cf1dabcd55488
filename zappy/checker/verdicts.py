"""What a check can find, and the evidence that goes with it."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import NamedTuple

from msgspec import Struct, structs

from zappy.base.text import printable

_SHOWN_BYTES = 160


class Verdict(StrEnum):
    PASS = auto()
    FAIL = auto()
    NOTE = auto()
    SKIP = auto()


class Direction(StrEnum):
    SENT = auto()
    RECEIVED = auto()
    #: Something other than a line, such as a disconnection.
    EVENT = auto()


class Exchange(Struct, frozen=True):
    """One entry of a transcript, as a client of the checker saw it."""

    seconds: float
    client: str
    direction: Direction
    text: str


class Line(NamedTuple):
    """A line from the server."""

    #: Without the blanks, carriage returns and NUL bytes at its ends.
    text: bytes
    raw: bytes
    time: float
    #: The end of the transcript when the line was read.
    context: tuple[Exchange, ...] = ()


@dataclass(frozen=True)
class ServerExit:
    """How a server stopped by itself. Two are equal if it stopped in the same way."""

    #: Such as "was killed by SIGSEGV".
    what: str
    #: Minus the number of a signal; None if the checker cannot know.
    status: int | None
    output: list[str] = field(compare=False)

    @property
    def signal(self) -> int | None:
        return -self.status if self.status and self.status < 0 else None


class Fault(Exception):
    """The server broke a rule.

    `blame` is the id of the check that owns the broken rule, where that may not be the running
    check. `at` is the line at which the transcript should end, if not the latest. A fault that
    `is_sure` could not come of the failure of a check that the running one needs.
    """

    def __init__(
        self,
        expected: str,
        got: str | Line,
        cause: str = "",
        *,
        blame: str = "",
        at: Line | None = None,
        is_sure: bool = False,
    ) -> None:
        super().__init__(expected)
        if isinstance(got, Line):
            at = at or got
            got = quoted(got.text)
        self.expected, self.got, self.cause, self.blame = expected, got, cause, blame
        self.is_sure = is_sure
        #: The server's line that broke the rule, if one did.
        self.reply = at.text if at else None
        self.transcript = at.context if at else ()
        self.ending: ServerExit | None = None
        self.last_input: Exchange | None = None
        #: The words that the server was started with.
        self.flags: list[str] = []
        #: The check that met the crash, if it is another that reports it.
        self.seen_in = ""


@contextmanager
def on_fault(
    cause: str = "", usual_cause: str = "", expected: str = "", where: str = "", blame: str = ""
) -> Iterator[None]:
    """Add what the check knows to a `Fault` from the steps inside.

    `usual_cause` gives way to a cause that is known already, and `where` is added to `expected`.
    """
    try:
        yield
    except Fault as fault:
        fault.cause = cause or fault.cause or usual_cause
        fault.expected = (expected or fault.expected) + where
        fault.blame = blame or fault.blame
        raise


class Silence(Fault):
    """Nothing came where a line was due, and the connection is still open."""


class Flood(Fault):
    """The server wrote without end, and the checker hung up on it."""


class Inconclusive(Exception):
    """The scene could not be staged, or the computer was too busy to judge. Worth another try."""


class NotMet(Inconclusive):
    """Two players searched the whole map, and did not find each other."""


class NotApplicable(Exception):
    """The check means nothing for these rules, or for this way of reaching the server."""


class CrashReport(Struct, frozen=True):
    what: str
    last_input: Exchange | None
    output: list[str]


class CheckResult(Struct, kw_only=True, omit_defaults=True):
    """The verdict of one check. `--json` prints these fields."""

    id: str
    group: str
    verdict: Verdict
    rule: str
    #: Of a note or a skip.
    message: str = ""
    blocked_by: str = ""
    #: The check that has to run too, for this failure to come again.
    seen_in: str = ""
    expected: str = ""
    got: str = ""
    cause: str = ""
    #: What the server was started with, besides its port.
    flags: str = ""
    transcript: tuple[Exchange, ...] = ()
    crash: CrashReport | None = None
    attempts: int
    seconds: float

    def failed_with(self, fault: Fault) -> "CheckResult":
        """Return this result as a failure, with the fault's transcript starting at 0 seconds."""
        entries = sorted(fault.transcript, key=lambda entry: entry.seconds)
        start = entries[0].seconds if entries else 0

        def retimed(entry: Exchange) -> Exchange:
            return structs.replace(entry, seconds=round(entry.seconds - start, 3))

        ending, last_input = fault.ending, fault.last_input and retimed(fault.last_input)
        return structs.replace(
            self,
            verdict=Verdict.FAIL,
            message="",
            seen_in=fault.seen_in,
            expected=fault.expected,
            got=fault.got,
            cause=fault.cause,
            flags=shlex.join(fault.flags),
            transcript=tuple(map(retimed, entries)),
            crash=ending and CrashReport(ending.what, last_input, ending.output),
        )


def shown(data: bytes) -> str:
    """Return a server's bytes as short text that is safe for a terminal."""
    text = printable(data[:_SHOWN_BYTES].decode(errors="backslashreplace"))
    return text if len(data) <= _SHOWN_BYTES else f"{text}… ({len(data):,} bytes)"


def quoted(data: bytes) -> str:
    return f"`{shown(data)}`" if data else "an empty line"
