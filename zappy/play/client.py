"""A person's connection to a server: an ordinary AI client that does as its page says."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, Protocol, cast

from twisted.internet.defer import Deferred
from twisted.internet.interfaces import IReactorTime
from twisted.internet.protocol import Factory, connectionDone
from twisted.protocols.basic import LineOnlyReceiver
from twisted.python.failure import Failure

from zappy.base.errors import UserError
from zappy.bots.kit.handshake import Handshake
from zappy.bots.kit.quirks import ServerError
from zappy.game.commands import Verb
from zappy.game.rules.sets import MEAL_UNITS, QUEUE_LIMIT, RULES, Rules
from zappy.net.connections.protocol import tls_failure, why_unreachable
from zappy.net.timer import Timer
from zappy.play.knowledge import Knowledge, Wire, shown
from zappy.wire.dialects import EPITECH, Dialect

#: So many lines may wait here for room in the server's queue.
MOST_UNSENT = 30

_UNITS_BETWEEN_INVENTORIES = MEAL_UNITS // 2
_LEAST_SECONDS_BETWEEN_INVENTORIES = 1
#: The page says what it waits for once a line is this late.
_PATIENCE_SECONDS = 3
#: The length of a unit is only estimated, so a command may take so many times as long.
_SLOWEST = 1.5
_QUOTED_BYTES = 60


class Host(Protocol):
    """A game of our own, which waits for the person and can tell more than the protocol does."""

    def why_ko(self) -> str | None:
        """Return the reason for the player's next ko."""

    def outcome(self) -> str | None:
        """Return who has won, as a sentence, once somebody has."""

    def notes(self) -> list[str]:
        """Return what has become of the bots."""


class _Connection(LineOnlyReceiver):
    delimiter = b"\n"
    # Our own server can be set to pass on a broadcast of 16 MiB.
    MAX_LENGTH = 17 * 1024 * 1024

    def __init__(self, client: "PersonalClient") -> None:
        self._client = client

    def connectionMade(self) -> None:
        self._client.connected(self.transport)

    def dataReceived(self, data: bytes) -> None:
        _, newline, rest = data.rpartition(b"\n")
        begun = b"" if newline else self._client.unfinished_line
        self._client.unfinished_line = (begun + rest)[:_QUOTED_BYTES]
        super().dataReceived(data)  # type: ignore[no-untyped-call]

    def lineReceived(self, line: bytes) -> None:
        self._client.line_received(line)

    def lineLengthExceeded(self, line: bytes) -> None:
        self._client.leave("the server sent a line without end")

    def connectionLost(self, reason: Failure = connectionDone) -> None:
        self._client.disconnected(self.transport, tls_failure(reason) or "the server hung up")


class PersonalClient:
    """Joins a team, sends the person's lines, and keeps what the player is told."""

    def __init__(
        self, team: str, dialect: Dialect | None, rules: Rules | None, reactor: IReactorTime
    ) -> None:
        """Without a dialect the greeting decides, and without rules the dialect does."""
        self.team = team
        self.rules = rules
        #: The server's address as the page shows it, and its Twisted endpoint.
        self.address = ""
        self.endpoint: Any = None
        self.host: Host | None = None
        self.wire = Wire()
        self.handshake = Handshake(team, dialect or EPITECH, self._write_name)
        #: Of the latest player, which may be gone.
        self.knowledge: Knowledge | None = None
        #: Why the person has no player, unless one is joining.
        self.why_out: str | None = None
        #: Whether a Look and an Inventory are sent whenever what they told may be out of date.
        self.refreshes = True
        #: Each with whether it waits for the answers to all before it.
        self.unsent: deque[tuple[bytes, bool]] = deque()
        #: As the latest Look has shown it, on a server that does not wait.
        self.seconds_a_unit: float | None = None
        #: The start of what the server has sent since its last newline.
        self.unfinished_line = b""
        self._reactor = reactor
        self._transport: Any = None
        self._on_joined: Callable[[UserError | None], object] = lambda error: None
        self._waiting_since = self._frozen_since = 0.0
        self._is_inventory_due = False
        self._next_inventory = Timer(reactor)
        self._next_probe = Timer(reactor)

    def join(self) -> Deferred[UserError | None]:
        """Connect for a new player. The result says why that failed, if it did."""
        joined: Deferred[UserError | None] = Deferred()
        self._on_joined, self._waiting_since = joined.callback, self._reactor.seconds()
        self.handshake = Handshake(self.team, self.handshake.dialect, self._write_name)
        self.knowledge = self.why_out = None
        self.unfinished_line = b""
        factory = Factory.forProtocol(cast(Any, lambda: _Connection(self)))
        factory.noisy = False
        self.endpoint.connect(factory).addErrback(self._unreachable)
        return joined

    def _unreachable(self, failure: Failure) -> None:
        self.leave(f"cannot reach {self.address}: {why_unreachable(failure)}")

    def leave(self, why: str) -> None:
        transport, self._transport, self.why_out = self._transport, None, why
        self.unsent.clear()
        self._next_inventory.cancel()
        self._next_probe.cancel()
        if transport is not None:
            transport.loseConnection()
        self._settle_join(UserError(why))

    def _settle_join(self, error: UserError | None) -> None:
        on_joined, self._on_joined = self._on_joined, lambda error: None
        on_joined(error)

    def send(self, lines: Sequence[bytes]) -> None:
        """Send the first line at once, and each further one when the one before is answered.

        Many students' servers lose all but the first of the lines that arrive together.
        """
        if self.knowledge and not self.why_out and len(self.unsent) + len(lines) <= MOST_UNSENT:
            self.knowledge.news = None
            self.unsent += [(line, place > 0) for place, line in enumerate(lines)]
            self.proceed()

    def proceed(self) -> None:
        """Send whatever is due."""
        if (knowledge := self.knowledge) is None or self.why_out:
            return
        while self.unsent and len(knowledge.pending) < (1 if self.unsent[0][1] else QUEUE_LIMIT):
            self._write(knowledge, self.unsent.popleft()[0], is_automatic=False)
        if self.refreshes and not (knowledge.pending or knowledge.is_in_ritual):
            self._refresh(knowledge)
        self._next_probe.cancel()
        if self.host is None and (late_at := self._late_at(knowledge)) is not None:
            self._next_probe.start(max(0, late_at - self._reactor.seconds()), self._probe)

    def _refresh(self, knowledge: Knowledge) -> None:
        if knowledge.should_look:
            knowledge.should_look = False
            self._write(knowledge, knowledge.dialect.verbs[Verb.LOOK], is_automatic=True)
        elif (
            self._is_inventory_due or knowledge.units_since_inventory >= _UNITS_BETWEEN_INVENTORIES
        ):
            self._ask_inventory(knowledge)

    def _ask_inventory(self, knowledge: Knowledge) -> None:
        def is_due() -> None:
            self._is_inventory_due = True
            self.proceed()

        self._is_inventory_due, knowledge.units_since_inventory = False, 0
        self._write(knowledge, knowledge.dialect.verbs[Verb.INVENTORY], is_automatic=True)
        # On a server that does not wait, the player gets hungry while its person thinks.
        if self.host is None:
            seconds = _UNITS_BETWEEN_INVENTORIES * (self.seconds_a_unit or 0)
            self._next_inventory.start(max(_LEAST_SECONDS_BETWEEN_INVENTORIES, seconds), is_due)

    def _probe(self) -> None:
        """A reply is late. An Inventory's cannot be mistaken, so it shows if one was left out."""
        if (knowledge := self.knowledge) is None:
            return
        knowledge.is_ritual_overdue = knowledge.is_in_ritual
        is_asked = any(each.command.verb is Verb.INVENTORY for each in knowledge.pending)
        if self.refreshes and not is_asked and len(knowledge.pending) < QUEUE_LIMIT:
            self._ask_inventory(knowledge)

    def _write(self, knowledge: Knowledge, line: bytes, is_automatic: bool) -> None:
        if not knowledge.pending:
            self._waiting_since = self._reactor.seconds()
        knowledge.sent(line, is_automatic)
        self._transport.write(line + b"\n")

    def _write_name(self, line: bytes) -> None:
        self.wire.add(line.removesuffix(b"\n"), is_sent=True).note = "The team to join."
        self._transport.write(line)

    def _late_at(self, knowledge: Knowledge) -> float | None:
        """Return when the line that the server owes will be late, if it owes one."""
        if knowledge.is_in_ritual:
            since, verb = self._frozen_since, Verb.INCANTATION
        elif knowledge.pending:
            since, verb = self._waiting_since, knowledge.pending[0].command.verb
        else:
            return None
        usual = knowledge.rules.durations.get(verb, 0) * (self.seconds_a_unit or 0)
        return since + _PATIENCE_SECONDS + _SLOWEST * usual

    def awaited(self) -> str | None:
        """Return what the server has owed for a long time, if anything."""
        knowledge = self.knowledge
        late_at = self._late_at(knowledge) if knowledge else self._waiting_since + _PATIENCE_SECONDS
        if self.why_out or late_at is None or self._reactor.seconds() < late_at:
            return None
        if self.unfinished_line:
            return f"a newline after {shown(self.unfinished_line)!r}"
        if knowledge is None:
            return self.handshake.owed if self._transport else "a connection"
        if knowledge.is_in_ritual:
            return "the ritual's end"
        if knowledge.may_be_out_of_step:
            return "one more answer"
        return f"the answer to {knowledge.pending[0].line.text[:_QUOTED_BYTES]}"

    # The connection

    def connected(self, transport: Any) -> None:
        self._transport = transport
        transport.setTcpNoDelay(True)

    def line_received(self, line: bytes) -> None:
        if self._transport is None:
            return
        if self.knowledge is None:
            self._shake_hands(line)
        else:
            self._play(self.knowledge, line.removesuffix(b"\r" * self.handshake.lines_end_in_cr))
        self.proceed()

    def _shake_hands(self, line: bytes) -> None:
        handshake, entry = self.handshake, self.wire.add(line, is_sent=False)
        try:
            handshake.line_received(line)
        except ServerError as error:
            self.leave(str(error))
            return
        if handshake.size is not None:
            entry.note = "The map's width and height."
            rules = self.rules or RULES[handshake.dialect.usual_rules]
            why_ko = self.host.why_ko if self.host else lambda: None
            self.knowledge = Knowledge(handshake.dialect, rules, self.wire, why_ko)
            self._is_inventory_due = True
            self._settle_join(None)
        elif handshake.free_slots is not None:
            entry.note = "The team's free slots."

    def _play(self, knowledge: Knowledge, line: bytes) -> None:
        first, was_frozen = next(iter(knowledge.pending), None), knowledge.is_in_ritual
        knowledge.received(line)
        is_answered = first is not next(iter(knowledge.pending), None)
        if knowledge.is_dead:
            self.leave("your player is dead")
        elif is_answered or was_frozen != knowledge.is_in_ritual:
            now = self._reactor.seconds()
            if first and is_answered and first.command.verb is Verb.LOOK and self.host is None:
                units = knowledge.rules.durations[Verb.LOOK]
                self.seconds_a_unit = (now - self._waiting_since) / units
            self._waiting_since = now
            if not was_frozen:
                self._frozen_since = now

    def disconnected(self, transport: Any, why: str) -> None:
        if transport is self._transport:
            self.leave(why if self.knowledge else str(self.handshake.why_not_joined(why)))
