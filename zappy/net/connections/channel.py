"""A bounded connection: no peer can cost much memory or much of a reactor turn."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import TYPE_CHECKING, Any

from twisted.internet import tcp
from twisted.logger import Logger

from zappy.net.connections.outbox import Outbox
from zappy.net.connections.pool import Pool
from zappy.net.ports.listeners import describe_address
from zappy.net.timer import Timer

if TYPE_CHECKING:
    from zappy.net.connections.protocol import LineProtocol

LINES_PER_TURN = 32
LINGER_SECONDS = 5
CLOSED_BY_CLIENT = "the client closed the connection"

_log = Logger("zappy.net")


class _State(Enum):
    OPEN = auto()
    #: The last output is on its way, and input is thrown away.
    CLOSING = auto()
    #: Nothing more is sent; only `lost` is still to come.
    ENDED = auto()


_OPEN = _State.OPEN


class Channel:
    """Splits one connection's input into lines for its receiver, and sends its output in order.

    An exception in the receiver closes this connection alone.
    """

    def __init__(
        self, transport: Any, pool: Pool, receiver: LineProtocol, share: str | None = None
    ) -> None:
        self.share = share
        self.receiver = receiver
        self.peer = describe_address(transport.getPeer())
        #: None on a UNIX socket.
        self.host: str | None = getattr(transport.getPeer(), "host", None)
        #: A shortcut for a receiver that never holds or streams: it gets a few whole lines at once.
        self.take_lines: Callable[[list[bytes]], None] | None = None
        self._transport = transport
        self._pool = pool
        self._state = _OPEN
        self._why = CLOSED_BY_CLIENT
        self._partial = bytearray()
        #: Whole lines that wait their turn, the next one last.
        self._lines: list[bytes] = []
        self._held = False
        self._awaiting_drain = False
        self._delivering = False
        self._reading = True
        self._next_turn = Timer(pool.reactor)
        self._linger = Timer(pool.reactor)
        self._outbox = Outbox(transport, pool.reactor, self._count, self._drained, self.guard)
        # TLS wraps the socket's transport.
        socket = getattr(transport, "transport", transport)
        if isinstance(socket, tcp.Server) and self.host is not None:
            socket.setTcpNoDelay(True)
            socket.setTcpKeepAlive(True)
        pool.admit(self)

    @property
    def is_open(self) -> bool:
        return self._state is _OPEN

    @property
    def backlog(self) -> int:
        return self._outbox.backlog

    @property
    def unfinished_line(self) -> bytes:
        """What has come since the last newline."""
        return bytes(self._partial)

    # Output

    def send(self, data: bytes) -> None:
        if self._state is _OPEN:
            self._outbox.send(data)

    def stream(self, pieces: Iterator[bytes]) -> None:
        """Send long output as the socket drains. Further lines wait until it has gone."""
        if self._state is _OPEN:
            self._awaiting_drain = True
            self._outbox.stream(pieces)

    def _count(self, change: int) -> None:
        self._pool.count_backlog(change)
        most = self._pool.limits.max_client_output
        if change > 0 and self._outbox.backlog > most:
            self.drop(f"it left more than {most} bytes unread", "max_client_output")

    def _drained(self) -> None:
        if self._state is _State.CLOSING:
            self._hang_up()
        elif self._awaiting_drain and not self._next_turn.pending and self._state is _OPEN:
            # One stream a turn, however fast the peer reads.
            self._next_turn.start(0, self.guard, self._take_turn)

    # Input

    def feed(self, data: bytes) -> None:
        if self._state is not _OPEN or not data:
            return
        most = self._pool.limits.max_line
        lines = data.split(b"\n")
        rest = lines.pop()
        if (
            self.take_lines is not None
            and not (rest or self._partial or self._lines or self._held)
            and len(lines) <= LINES_PER_TURN
            and len(data) <= most
            and b"\r" not in data
        ):
            try:
                self.take_lines(lines)
            except Exception:
                self._met_a_bug()
            return
        may_be_long = len(self._partial) + len(data) > most
        if lines and self._partial:
            lines[0] = bytes(self._partial) + lines[0]
            self._partial.clear()
        self._partial += rest
        if may_be_long and any(
            len(line) - line.endswith(b"\r") > most for line in (bytes(self._partial), *lines)
        ):
            self.drop(f"it sent a line of more than {most} bytes", "max_line")
            return
        self._lines[:0] = reversed(lines)
        if self._next_turn.pending:
            self._read(False)
        else:
            self.guard(self._deliver)

    def hold(self) -> None:
        """Keep further lines back until `release`."""
        self._held = True

    def release(self) -> None:
        self._held = False
        if not (self._delivering or self._next_turn.pending):
            self.guard(self._deliver)

    def _take_turn(self) -> None:
        self._awaiting_drain &= not self._outbox.empty
        self._deliver()

    def _deliver(self) -> None:
        lines = self._lines
        budget = LINES_PER_TURN
        self._delivering = True
        while lines and budget and not (self._held or self._awaiting_drain):
            budget -= 1
            self.receiver.line_received(lines.pop().removesuffix(b"\r"))
        self._delivering = False
        self.receiver.batch_ended()
        if self._state is not _OPEN:
            return
        self._read(not lines)
        if lines and not (self._next_turn.pending or self._held or self._awaiting_drain):
            self._next_turn.start(0, self.guard, self._take_turn)

    def _read(self, wanted: bool) -> None:
        if wanted and not self._reading:
            self._transport.resumeProducing()
        elif self._reading and not wanted:
            self._transport.pauseProducing()
        self._reading = wanted

    def guard(self, work: Callable[[], None]) -> None:
        try:
            work()
        except Exception:
            self._met_a_bug()

    def _met_a_bug(self) -> None:
        _log.failure("A bug while serving {peer}", peer=self.peer)
        self.drop("the server met a bug while serving it", "bug")

    # The end

    def close(
        self, seconds: float = LINGER_SECONDS, why: str = "the server closed the connection"
    ) -> None:
        """Close once the client has had its last lines, or after `seconds` in any case."""
        if self._state is _OPEN:
            self._state = _State.CLOSING
            self._why = why
            self._stop_input()
            self._read(True)
            self._linger.start(seconds, self._stop_lingering)
            if self._outbox.empty:
                self._hang_up()
        elif seconds < self._linger.seconds_left:
            self._linger.start(seconds, self._stop_lingering)

    def _hang_up(self) -> None:
        self._end()
        if self._outbox.direct:
            # Closing a socket with unread input resets it, which can destroy the last
            # lines. So end only our side, and read on until the client ends its own.
            self._transport.loseWriteConnection()
        else:
            self._transport.loseConnection()

    def _stop_lingering(self) -> None:
        if self._state is _State.ENDED and self._outbox.direct:
            self._transport.loseConnection()
        else:
            self._abort()

    def drop(self, why: str, cause: str) -> None:
        """Cut the connection at once, and log why. `cause` is one word: a setting, as a rule."""
        if self._state is not _State.ENDED:
            why = f"{why} ({cause})"
            self._pool.note_drop(self.share, why, cause)
            role = self.receiver.role
            _log.warn("Dropped {role} at {peer}: {why}", role=role, peer=self.peer, why=why)
            self._why = why
            self._abort()

    def _abort(self) -> None:
        self._end()
        self._transport.abortConnection()

    def _end(self) -> None:
        self._state = _State.ENDED
        self._stop_input()
        self._outbox.discard()

    def _stop_input(self) -> None:
        self._lines.clear()
        self._partial.clear()
        self._next_turn.cancel()

    def lost(self, error: str | None = None) -> None:
        """Tell the receiver that the connection is gone. `error` says what broke, if anything."""
        if error is not None and self._state is _OPEN:
            self._why = error
        self._end()
        self._linger.cancel()
        self.guard(lambda: self.receiver.closed(self._why))
        self._pool.release(self)
