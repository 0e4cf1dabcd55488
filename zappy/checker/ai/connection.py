"""An AI's connection in a staged game: keeps a log, and decides where each packet ends."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from twisted.internet.interfaces import IReactorTime

from zappy.checker.verdicts import Direction, Exchange, shown
from zappy.game.view import PlayerView
from zappy.net.timer import Timer
from zappy.server.ai import AIFactory, AIProtocol
from zappy.tour.delivery import SPLIT_SECONDS
from zappy.wire.dialects import REST

_MOST_PACKETS = 20_000
_IMPATIENT_SECONDS = 0.05
_LATE_GREETING_SECONDS, _AFTER_GREETING_SECONDS = 0.2, 0.1
_REST_LINE = re.compile(re.escape(REST) + rb"\d+\n")


class Packing(Enum):
    """How the lines for an AI are put in packets."""

    AS_THEY_COME = auto()
    #: Each is cut in the middle, and again before its newline.
    IN_PIECES = auto()
    #: They are kept back until the player's last command is answered.
    TOGETHER = auto()
    #: None is sent for now.
    WITHHELD = auto()


class Handshake(Enum):
    """How the greeting, the slot count and the map's size are put in packets."""

    #: The last two come together.
    USUAL = auto()
    APART = auto()
    #: The greeting is late, and comes with the others if the AI has not waited for it.
    ALL_TOGETHER = auto()


class Packet(NamedTuple):
    time: float
    direction: Direction
    data: bytes


class Turn(NamedTuple):
    """The first write of a player after it was sent something."""

    time: float
    #: How many earlier commands were still unanswered. A ritual that holds it counts as one.
    unanswered: int
    #: The seconds since it was last sent something.
    delay: float = 0

    @property
    def is_ahead(self) -> bool:
        return self.unanswered > 0


@dataclass(eq=False)
class ConnectionLog:
    """What happened on one connection. Times are seconds on the AI's clock."""

    #: None until it has joined.
    player: PlayerView | None = None
    packets: deque[Packet] = field(default_factory=lambda: deque(maxlen=_MOST_PACKETS))
    #: Those since it joined.
    turns: list[Turn] = field(default_factory=list)
    joined_at: float = 0
    wrote_at: float = 0
    #: When the AI closed it while its player lived, and when the player died.
    left_at: float | None = None
    died_at: float | None = None
    #: When it first sent a command to a full queue.
    overflowed_at: float | None = None
    #: For how long its player has had nothing to do: by now, or when it died.
    idle_seconds: float = 0
    has_set_food_down: bool = False
    commands: int = 0
    #: How many commands it had under way each time that its replies were withheld.
    depths: list[int] = field(default_factory=list)
    #: When the script did something to it, and when its own team sent it a line that is no reply.
    disturbed_at: list[float] = field(default_factory=list)
    addressed_at: list[float] = field(default_factory=list)
    #: When it wrote again after a long wait for a reply, though nothing had come.
    impatient_at: list[float] = field(default_factory=list)
    #: When each ritual began and ended that its own team had called, and that it was in.
    own_rituals: list[tuple[float, float]] = field(default_factory=list)

    @property
    def name(self) -> str:
        return "client" if self.player is None else f"player #{self.player.id}"

    @property
    def has_played(self) -> bool:
        return bool(self.turns)

    @property
    def is_alive(self) -> bool:
        return self.player is not None and self.left_at is None and self.died_at is None

    def lines_sent(self) -> list[bytes]:
        sent = (each.data for each in self.packets if each.direction is Direction.SENT)
        return b"".join(sent).split(b"\n")[:-1]

    def add(self, time: float, direction: Direction, data: bytes) -> None:
        # What is written at one instant is read together.
        if self.packets and self.packets[-1][:2] == (time, direction):
            data = self.packets.pop().data + data
        self.packets.append(Packet(time, direction, data))

    def around(
        self, time: float, before: int, after: int = 0, marks_early: bool = False
    ) -> tuple[Exchange, ...]:
        """Return so many packets up to that time, and so many after it.

        With `marks_early`, commands that came before the last one's reply are pointed out.
        """
        packets = list(self.packets)
        count = sum(each.time <= time for each in packets)
        chosen = packets[max(0, count - before) : count + after]
        early = {each.time for each in self.turns if each.is_ahead and marks_early}

        def text(packet: Packet) -> str:
            is_early = packet.direction is Direction.SENT and packet.time in early
            return _text(packet.direction, packet.data) + "   (too soon)" * is_early

        return tuple(Exchange(each.time, self.name, each.direction, text(each)) for each in chosen)


def _text(direction: Direction, data: bytes) -> str:
    """Several lines in one packet show their newlines, and a part of a line ends in dots."""
    if direction is Direction.EVENT or (data.endswith(b"\n") and data != b"\n"):
        return shown(data.removesuffix(b"\n"))
    return shown(data) + "…" * (data != b"\n")


class PackingTransport:
    """Stands between a protocol and its socket, and passes on all else that it is asked."""

    def __init__(self, transport: Any, connection: "StagedConnection") -> None:
        self.transport = transport
        self._connection = connection
        self._held = b""
        self._pieces: deque[bytes] = deque()
        self._timer, self._greeting_timer = Timer(connection.timers), Timer(connection.timers)
        self._has_greeted = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self.transport, name)

    def write(self, data: bytes) -> None:
        connection = self._connection
        player, data, self._held = connection.log.player, self._held + data, b""
        packing = connection.packing() if connection.log.has_played else Packing.AS_THEY_COME
        if packing in (Packing.IN_PIECES, Packing.TOGETHER):
            connection.log.disturbed_at.append(connection.timers.seconds())
        is_greeting, self._has_greeted = not self._has_greeted, True
        self._greeting_timer.cancel()
        is_unanswered = player is not None and player.held > 0 and not player.frozen
        if packing is Packing.WITHHELD or (packing is Packing.TOGETHER and is_unanswered):
            self._held = data
        elif packing is Packing.IN_PIECES and not self._pieces:
            self._pieces.extend(_pieces_of(data))
        elif connection.handshake is Handshake.ALL_TOGETHER and is_greeting:
            self._held = data
            self._greeting_timer.start(_LATE_GREETING_SECONDS, self.flush)
        elif connection.handshake is Handshake.APART and player is None:
            # A player is admitted just after its welcome has been written.
            self._pieces.extend(data.splitlines(keepends=True))
        elif len(self._pieces) > 1:
            # Or a talkative team would hear everything ever later.
            self._pieces[-1] += data
        else:
            self._pieces.append(data)
        if not self._timer.pending:
            self._send_piece()
        if is_greeting and not self._held:
            # Or whether an AI that speaks first reads its greeting alone would be left to chance.
            self._timer.start(_AFTER_GREETING_SECONDS, self._send_piece)

    def loseConnection(self) -> None:
        """End only our side, since a reset could destroy the last lines."""
        self.flush()
        getattr(self.transport, "loseWriteConnection", self.transport.loseConnection)()

    def flush(self) -> None:
        self._timer.cancel()
        self._greeting_timer.cancel()
        rest, self._held = b"".join(self._pieces) + self._held, b""
        self._pieces.clear()
        if rest:
            self._send(rest)

    def _send_piece(self) -> None:
        if self._pieces:
            self._send(self._pieces.popleft())
        if self._pieces:
            self._timer.start(SPLIT_SECONDS, self._send_piece)

    def _send(self, data: bytes) -> None:
        self._connection.delivered(data)
        self.transport.write(data)


def _pieces_of(data: bytes) -> Iterator[bytes]:
    middle = len(data) // 2
    return filter(None, (data[:middle], data[middle:-1], data[-1:]))


class StagedConnection(AIProtocol):
    """Serves an AI as any server of ours does, and writes all that happens into `log`."""

    def __init__(
        self, factory: AIFactory, packing: Callable[[], Packing], handshake: Handshake
    ) -> None:
        super().__init__(factory)
        self.log = ConnectionLog()
        self.timers: IReactorTime = factory.server.clock.timers
        self.packing, self.handshake = packing, handshake
        self.is_sent_away = False
        #: When it was sent something that it has not yet written after.
        self._news_at: float | None = None

    def makeConnection(self, transport: Any) -> None:
        self._packer = PackingTransport(transport, self)
        super().makeConnection(self._packer)  # type: ignore[no-untyped-call]

    def delivered(self, data: bytes) -> None:
        self.log.add(self.timers.seconds(), Direction.RECEIVED, data)
        # With replies kept back until none is due, any player would seem to be in step.
        self._news_at = None if self.packing() is Packing.TOGETHER else self.timers.seconds()

    def dataReceived(self, data: bytes) -> None:
        log, now = self.log, self.timers.seconds()
        if written := _REST_LINE.sub(b"", data):
            log.add(now, Direction.SENT, written)
            pause, log.wrote_at = now - log.wrote_at, now
            if log.player is not None and self._news_at is not None:
                unanswered = max(log.player.held, log.player.waiting)
                log.turns.append(Turn(now, unanswered, now - self._news_at))
            elif log.player is not None and log.player.waiting and pause > _IMPATIENT_SECONDS:
                log.impatient_at.append(now)
            self._news_at = None
        super().dataReceived(data)

    def admitted(self, player: int, team: str) -> None:
        self.log.player = self.server.view.players[player]
        self.log.joined_at = self.timers.seconds()
        super().admitted(player, team)

    def close(self) -> None:
        self.is_sent_away = True
        super().close()

    def release(self) -> None:
        """Send all that has been kept back."""
        self._packer.flush()

    def vanish(self) -> None:
        """Close the socket as a server does when its process ends."""
        self.is_sent_away = True
        self._packer.flush()
        self.log.add(self.timers.seconds(), Direction.EVENT, b"(the server closes the connection)")
        self._packer.transport.loseConnection()

    def closed(self, why: str) -> None:
        if not self.is_sent_away:
            self.log.left_at = self.timers.seconds()
            self.log.add(self.log.left_at, Direction.EVENT, f"({why})".encode())
        super().closed(why)
