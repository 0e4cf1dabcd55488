"""What a check can find, and the evidence that goes with it."""

import shlex
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from msgspec import Struct, structs

from zappy.base.errors import UserError
from zappy.base.text import printable
from zappy.programs.supervision.last_words import Lack

_SHOWN_BYTES = 160


class Verdict(StrEnum):
    PASS = auto()
    FAIL = auto()
    NOTE = auto()
    SKIP = auto()


class Area(StrEnum):
    """What a failure harms. They stand in the order in which failures should be mended."""

    BUILD = auto()
    STABILITY = auto()
    RULES = auto()
    #: What an AI or a GUI sends, and how it reads what it is sent.
    PROTOCOL = auto()
    GUI = auto()
    FLAGS = auto()


class Habit(Enum):
    """A fault that is understood well enough for the other checks to go on past it."""

    #: A line is misspelt, and its meaning is plain.
    MISSPELLING = auto()
    NEEDS_SQUARE_MAPS = auto()
    MIRRORED_ROWS = auto()
    ONE_LINE_A_READ = auto()


class Direction(StrEnum):
    SENT = auto()
    RECEIVED = auto()
    #: Something other than a line, such as a disconnection.
    EVENT = auto()


class Exchange(Struct, frozen=True):
    """One entry of a transcript. Its direction is as the client sees it."""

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
class ProgramExit:
    """How a program crashed, exited or hung. Two are equal if it stopped in the same way."""

    #: Such as "was killed by SIGSEGV".
    what: str
    #: Minus the number of a signal; None if the checker cannot know.
    status: int | None
    output: list[str] = field(compare=False)
    #: Where it crashed, as far as a traceback or a memory checker's report tells.
    place: tuple[str, ...] = ()
    #: Whether it printed a traceback or the like.
    has_report: bool = False

    @property
    def signal(self) -> int | None:
        return -self.status if self.status and self.status < 0 else None

    @property
    def is_telling(self) -> bool:
        """Whether two crashes like this one come of the same bug."""
        return bool(self.place) or self.signal == signal.SIGPIPE


class Fault(Exception):
    """The program broke a rule.

    `blame` is the id of the check that owns the broken rule, where that may not be the running
    check. `at` is the line at which the transcript should end, if not the latest. A fault that
    `is_sure` could not come of the failure of a check that the running one needs. One that
    `is_proven` cannot come of chance or of a busy computer either, so it is not tried again.
    `like` has the ids of checks whose failure would be this same fault, seen elsewhere.
    """

    #: Whether it is no mere sign of a crash that comes with it, or after it.
    stands_beside_crash = False

    def __init__(
        self,
        expected: str,
        got: str | Line,
        cause: str = "",
        *,
        blame: str = "",
        at: Line | None = None,
        is_sure: bool = False,
        is_proven: bool = False,
        like: str = "",
        habit: Habit | None = None,
    ) -> None:
        super().__init__(expected)
        if isinstance(got, Line):
            at = at or got
            got = quoted(got.text)
        self.expected, self.got, self.cause, self.blame = expected, got, cause, blame
        self.is_sure, self.is_proven = is_sure, is_proven
        self.like, self.habit = tuple(like.split()), habit
        #: The server's line that broke the rule, if one did.
        self.reply = at.text if at else None
        self.transcript = at.context if at else ()
        self.ending: ProgramExit | None = None
        self.last_input: Exchange | None = None
        #: What to change, where that is known for certain.
        self.advice = ""
        #: The words that the program was started with.
        self.flags: list[str] = []
        #: The check that met the crash, if it is another that reports it.
        self.seen_in = ""
        #: The checks that have to run too, for the fault to come again.
        self.repeat_with: tuple[str, ...] = ()
        #: The episodes of random play that led to it. It came in the last.
        self.episodes = range(0)
        #: Where it belongs in the ranking, if not where its check does.
        self.area: Area | None = None
        #: Whether its transcript has the lines of all the scene's clients.
        self.has_all_clients = True

    @property
    def symptom(self) -> object:
        """Its kind, and the first word of a wrong line. One bug seldom has two symptoms."""
        word = (self.reply or b"").partition(b" ")[0]
        return self.ending or (type(self), word if word.isalpha() else bool(word))

    @property
    def has_crashed(self) -> bool:
        """Whether the program met a signal or an error, or exited with a bad status."""
        ending = self.ending
        return ending is not None and bool(ending.status or ending.place or ending.has_report)

    def cut_to(self, transcript: tuple[Exchange, ...]) -> None:
        """Give it a transcript of only the lines that matter."""
        self.transcript, self.has_all_clients = transcript, False


@contextmanager
def on_fault(
    expected: str = "", where: str = "", blame: str = "", if_silent: str = "", is_sure: bool = False
) -> Iterator[None]:
    """Add what the check knows to a `Fault` from the steps inside.

    `where` is added to `expected`, and `if_silent` is the cause of a line that never comes.
    """
    try:
        yield
    except Fault as fault:
        fault.cause = fault.cause or if_silent * isinstance(fault, Silence)
        fault.expected = (expected or fault.expected) + where
        fault.blame = blame or fault.blame
        fault.is_sure |= is_sure
        raise


class Silence(Fault):
    """Nothing came where a line was due, and the connection is still open."""


class Flood(Fault):
    """The server wrote without end, and the checker hung up on it."""

    stands_beside_crash = True


class Blocked(Fault):
    """The check cannot be judged, because of what another is there to find. It never fails."""

    def __init__(self, why: str, by: str) -> None:
        super().__init__("", why, blame=by)


class Inconclusive(Exception):
    """The scene could not be staged, or the computer was too busy to judge. Worth another try."""


class Starved(Inconclusive):
    """A player ran out of food before the scene was set. A slower game leaves it more time."""


class NotMet(Inconclusive):
    """Two players searched the whole map, and did not find each other."""


class NotApplicable(Exception):
    """The check cannot be played on this program, or with this way of reaching it."""


class NotAsked(NotApplicable):
    """The program is not asked for what the check tests, by its rules or by its kind."""


class CannotStart(UserError):
    """The program does not get as far as any check could begin, so there is no verdict."""

    def __init__(self, why: str | None, lacking: Lack | None = None) -> None:
        """`lacking` names what it needs and this computer may lack, if that is the cause."""
        super().__init__(why)
        self.lacking = lacking


class Screenshot(NamedTuple):
    """What a GUI showed at the end of a step."""

    should_show: str
    #: In WebP; empty if there was no screen, or nothing on it.
    image: bytes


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
    #: Of a skip: whether the check was tried or due, and reached no verdict.
    is_undecided: bool = False
    area: Area | None = None
    #: A failed check that most likely shows the same fault.
    same_cause_as: str = ""
    #: The check during which the fault was met, if that is another.
    seen_in: str = ""
    #: The checks that have to run too, and the random play, for this failure to come again.
    repeat_with: tuple[str, ...] = ()
    seed: int | None = None
    episodes: int = 0
    expected: str = ""
    got: str = ""
    cause: str = ""
    advice: str = ""
    #: What the program was started with, besides its port.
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
            repeat_with=fault.repeat_with,
            seed=fault.episodes[0] if fault.episodes else None,
            episodes=len(fault.episodes),
            expected=fault.expected,
            got=fault.got,
            cause=fault.cause,
            advice=fault.advice,
            flags=shlex.join(fault.flags),
            transcript=tuple(map(retimed, entries)),
            crash=ending and CrashReport(ending.what, last_input, ending.output),
        )


def shown(data: bytes) -> str:
    """Return a program's bytes as short text that is safe for a terminal."""
    text = printable(data[:_SHOWN_BYTES].decode(errors="backslashreplace"))
    return text if len(data) <= _SHOWN_BYTES else f"{text}… ({len(data):,} bytes)"


def quoted(data: bytes) -> str:
    return f"`{shown(data)}`" if data else "an empty line"
