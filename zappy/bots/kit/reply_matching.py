"""Pairs a server's lines with a player's commands.

The hard line is `ko`. It refuses a command, but also ends a ritual that a neighbour drew the
player into. Where rituals are announced, the `ko` after an announcement is the ritual's.
Elsewhere a command that can be refused is *fenced*: an Inventory follows it, and all that
comes before that reply is settled when it arrives. An Incantation is always fenced, since
nothing tells its ritual from one that a neighbour began a moment sooner.

A batch is written only when the last has been answered, in one write. That keeps the server's
queue within its limit, and makes a lockstep game repeatable.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from zappy.bots.kit.reply import Reply
from zappy.game.resources import Resource
from zappy.game.rules.sets import QUEUE_LIMIT, Rules
from zappy.game.values import RawBytes
from zappy.game.verbs import Verb
from zappy.wire import ai_replies
from zappy.wire.ai_replies import Elevated, Event, RitualFailed, RitualStarted, UnknownLine
from zappy.wire.dialects import KO, Dialect

FENCE = Verb.INVENTORY
_MAX_UNSENT = 100_000


@dataclass(frozen=True)
class Expectation:
    """How the answer to one kind of command is read."""

    fits: Callable[[bytes], object]
    read: Callable[[bytes], Any]
    refusable: bool = False
    when_refused: Any = None
    #: Makes the result where a faulty server gives none.
    when_unanswered: Callable[[], Any] = lambda: None
    #: Whether the commands after it wait for its answer.
    ends_batch: bool = False
    #: Whether the next command must go in the same batch.
    keeps_next: bool = False


@dataclass(slots=True)
class Request:
    """A command whose answer has not come yet."""

    verb: Verb
    line: bytes
    expected: Expectation
    reply: Reply[Any]
    fenced: bool = False
    refusals: int = 0


class ReplyMatcher:
    """Queues a player's commands and resolves their replies. It trusts the server."""

    def __init__(self, dialect: Dialect, rules: Rules, on_event: Callable[[Event], None]) -> None:
        #: Units that answered commands and rituals have taken.
        self.units = 0
        self._dialect = dialect
        self._reader = ai_replies.reader_for(dialect)
        self._durations = rules.durations
        self._on_event = on_event
        self._unsent: deque[Request] = deque()
        self._in_flight: deque[Request] = deque()
        self._always_fenced = {Verb.INCANTATION}
        self._rituals_announced = False
        self._in_ritual = False

    def ask(
        self, verb: Verb, expected: Expectation, resource: Resource | None = None, text: bytes = b""
    ) -> Reply[Any]:
        if len(self._unsent) >= _MAX_UNSENT:
            raise RuntimeError(f"{_MAX_UNSENT} commands are queued; is an await missing?")
        request = Request(verb, self._dialect.spell(verb, resource, text), expected, Reply())
        self._unsent.append(request)
        return request.reply

    @property
    def idle(self) -> bool:
        return not (self._unsent or self._in_flight)

    def next_batch(self) -> bytes:
        """What to write now; often nothing."""
        if self._in_flight or not self._unsent:
            return b""
        lines: list[bytes] = []
        while self._unsent:
            request = self._unsent[0]
            request.fenced = request.verb in self._always_fenced or (
                request.expected.refusable and not self._rituals_announced
            )
            if len(lines) + 1 + request.fenced + request.expected.keeps_next > QUEUE_LIMIT:
                break
            lines.append(request.line)
            if request.fenced:
                lines.append(self._dialect.verbs[FENCE])
            self._in_flight.append(self._unsent.popleft())
            if request.expected.ends_batch:
                break
        return b"\n".join(lines) + b"\n"

    def line_received(self, line: bytes) -> None:
        if not self._match(line, self._reader.read_notice(line).value):
            self._on_event(UnknownLine(RawBytes(line)))

    def _match(self, line: bytes, notice: ai_replies.Notice | None) -> bool:
        """Act on a line. Return False, having done nothing, if it fits nothing that was asked."""
        head = self._in_flight[0] if self._in_flight else None
        if notice:
            self._notice(notice, head)
        elif line == KO:
            self._ko(head)
        elif head is not None and head.fenced and self._reader.is_inventory(line):
            self._learn_dialect(line)
            self._fence_reached(head)
        elif head is not None and head.expected.fits(line):
            self._learn_dialect(line)
            head.reply._resolve(head.expected.read(line))
            if not head.fenced:
                self._retire()
        else:
            return False
        return True

    def _notice(self, notice: ai_replies.Notice, head: Request | None) -> None:
        if isinstance(notice, RitualStarted):
            self._in_ritual = self._rituals_announced = True
        elif isinstance(notice, Elevated):
            self._end_ritual(notice)
            if head is not None and head.verb is Verb.INCANTATION:
                head.reply._resolve(True)
            return
        self._on_event(notice)

    def _ko(self, head: Request | None) -> None:
        if self._in_ritual or head is None or not (head.fenced or head.expected.refusable):
            self._end_ritual(RitualFailed())
        elif head.fenced:
            head.refusals += 1
        else:
            head.reply._resolve(head.expected.when_refused)
            self._retire()

    def _fence_reached(self, head: Request) -> None:
        own_refusal = not head.reply.done or head.verb is Verb.INCANTATION
        for _ in range(head.refusals - own_refusal):
            self._end_ritual(RitualFailed())
        head.reply._resolve(head.expected.when_refused)
        self.units += self._durations[FENCE]
        self._retire()

    def _end_ritual(self, outcome: Event) -> None:
        # Where rituals are announced, one that was not did not freeze this player.
        if self._in_ritual or not self._rituals_announced:
            self.units += self._durations[Verb.INCANTATION]
        self._in_ritual = False
        self._on_event(outcome)

    def _retire(self) -> None:
        verb = self._in_flight.popleft().verb
        if verb is not Verb.INCANTATION:
            self.units += self._durations.get(verb, 0)

    def _learn_dialect(self, line: bytes) -> None:
        self._rituals_announced = self._rituals_announced or self._reader.announces_rituals(line)
