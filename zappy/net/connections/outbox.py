"""The one ordered output of a connection.

Twisted buffers without limit for a peer that does not read. An outbox gives its transport one
chunk at a time and keeps the rest, so that it knows the backlog. A stream is produced only as
the socket drains, a chunk each reactor turn, and is no part of the backlog.
"""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from twisted.internet import tcp
from twisted.internet.interfaces import IPushProducer, IReactorTime
from zope.interface import implementer

from zappy.net.timer import Timer

CHUNK_BYTES = 32 * 1024


@implementer(IPushProducer)
class Outbox:
    """Queues what a connection sends, and counts how much of it the peer has not taken."""

    def __init__(
        self,
        transport: Any,
        reactor: IReactorTime,
        on_backlog: Callable[[int], None],
        on_drained: Callable[[], None],
        guard: Callable[[Callable[[], None]], None],
    ) -> None:
        """`on_backlog` hears each change of the backlog; `guard` runs the work of a later turn."""
        self.backlog = 0
        #: A socket without TLS, which can be written at once instead of after the next poll.
        self.direct = isinstance(transport, tcp.Connection) and not transport.TLS
        self._socket = transport.getHandle() if self.direct else None
        self._transport = transport
        self._on_backlog = on_backlog
        self._on_drained = on_drained
        self._guard = guard
        self._waiting: deque[bytearray | Iterator[bytes]] = deque()
        self._blocked = False
        self._in_transport = 0
        self._next_turn = Timer(reactor)
        transport.registerProducer(self, True)

    @property
    def empty(self) -> bool:
        return not (self._blocked or self._waiting)

    def send(self, data: bytes) -> None:
        if not (self._blocked or self._waiting) and len(data) <= CHUNK_BYTES:
            if unsent := self._write(data):
                self._in_transport = unsent
                self._count(unsent)
            return
        waiting = self._waiting
        if waiting and isinstance(waiting[-1], bytearray):
            waiting[-1] += data
        else:
            waiting.append(bytearray(data))
        self._count(len(data))
        if not (self._next_turn.pending or self._blocked):
            self._pump()

    def stream(self, pieces: Iterator[bytes]) -> None:
        self._waiting.append(pieces)
        if not (self._next_turn.pending or self._blocked):
            self._pump()

    def discard(self) -> None:
        """Forget what is unsent, and let go of the transport."""
        self._next_turn.cancel()
        self._waiting.clear()
        self._in_transport = 0
        self._count(-self.backlog)
        if self._transport.producer is not None:
            self._transport.unregisterProducer()

    def pauseProducing(self) -> None:
        self._blocked = True

    stopProducing = pauseProducing

    def resumeProducing(self) -> None:
        self._blocked = False
        sent, self._in_transport = self._in_transport, 0
        self._count(-sent)
        if not self._next_turn.pending:
            self._guard(self._pump)

    def _count(self, change: int) -> None:
        if change:
            self.backlog += change
            self._on_backlog(change)

    def _write(self, data: bytes) -> int:
        """Return how many bytes are known to be left waiting in the transport."""
        if self._socket is None:
            self._transport.write(data)
            return 0
        try:
            rest = data[self._socket.send(data) :]
        except OSError:
            # If it was more than a full buffer, Twisted's own attempt will meet it again.
            rest = data
        if not rest:
            return 0
        self._transport.write(rest)
        # This is all that we assume of FileDescriptor beyond its interfaces: a paused producer
        # is resumed when the buffer has emptied.
        self._transport.producerPaused = self._blocked = True
        return len(rest)

    def _pump(self) -> None:
        waiting = self._waiting
        while waiting and not self._blocked:
            head = waiting[0]
            if isinstance(head, bytearray):
                chunk = bytes(head[:CHUNK_BYTES])
                del head[:CHUNK_BYTES]
                if not head:
                    waiting.popleft()
                self._in_transport = self._write(chunk)
                self._count(self._in_transport - len(chunk))
            elif self._write_piece_of(head):
                self._next_turn.start(0, self._guard, self._pump)
                return
        if self.empty:
            self._on_drained()

    def _write_piece_of(self, stream: Iterator[bytes]) -> bool:
        """Return whether the stream may have more."""
        chunk = bytearray()
        for piece in stream:
            chunk += piece
            if len(chunk) >= CHUNK_BYTES:
                break
        else:
            self._waiting.popleft()
        if chunk:
            self._write(bytes(chunk))
        return len(chunk) >= CHUNK_BYTES
