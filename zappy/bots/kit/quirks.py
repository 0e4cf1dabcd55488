"""What a team has learnt about its server's faults, and what it has told its user of them."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field

from zappy.base.errors import UserError
from zappy.base.text import quote
from zappy.game.verbs import Verb

#: Seconds beyond a reply's due time, after which the user is told what the kit waits for.
LONG_SILENCE = 5.0

_CHECK = "`zappy check` tests a server, and tells more."


class ServerError(UserError):
    """The server turned the client away, or does not speak Zappy."""


def print_warning(kind: str, text: str) -> None:
    print(f"warning: {text}", file=sys.stderr, flush=True)


@dataclass
class Remedies:
    """How the kit changes what it sends, for a server that has lost or refused commands."""

    #: An Inventory follows each of these, and its reply shows that the command is over.
    fenced: set[Verb] = field(default_factory=lambda: {Verb.INCANTATION})
    #: Whether each line goes out in a write of its own, for a server that reads one at a time.
    lines_apart: bool = False
    #: Whether any reply has gone missing. The kit is then quicker to ask after a late one.
    loses_replies: bool = False


class Quirks:
    """A server's known faults. A team shares one, so that each is met and reported only once."""

    def __init__(self, tell: Callable[[str, str], None] = print_warning) -> None:
        """`tell` gets the kind and the text of each first report."""
        self.remedies = Remedies()
        #: The commands that the server has been seen to answer.
        self.answered: set[Verb] = set()
        #: Whether it has answered every line of a write that had several.
        self.takes_batches = False
        self.tell = tell
        self._reported: set[str] = set()
        self._seconds = 0.0
        self._units = 0

    @property
    def unit_seconds(self) -> float:
        """How long a unit has taken on average; 0 until a reply has shown it."""
        return self._seconds / self._units if self._units else 0

    def note_speed(self, seconds: float, units: int) -> None:
        self._seconds += seconds
        self._units += units

    def report(self, kind: str, text: str) -> None:
        if kind not in self._reported:
            self._reported.add(kind)
            self.tell(kind, text)

    def note_fault(self, kind: str, what: str) -> None:
        self.report(kind, f"{what}. {_CHECK}")

    def note_spelling(self, line: bytes, meant: bytes) -> None:
        self.note_fault("spelling", f"the server wrote {quote(line)}, taken as {quote(meant)}")

    def note_silence(self, what: str) -> None:
        self.report("silence", f"{what}. If the game is not paused or slow, {_CHECK}")
