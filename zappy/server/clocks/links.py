"""A bot's connection under the virtual clock, which decides when each byte is read and sent.

To the protocol on it, a `Link` is an ordinary Twisted transport. But the reactor never sees its
socket, since the reactor would read and write whenever the wall clock happened to allow.
"""

import socket
from contextlib import suppress
from typing import Any, NamedTuple

from twisted.internet.address import IPv4Address
from twisted.internet.error import ConnectionDone
from twisted.internet.interfaces import IPushProducer
from twisted.python.failure import Failure

from zappy.net.connections.channel import LINES_PER_TURN

READ_BYTES = 32 * 1024
_MANY_LINES = 3
#: Beyond this many unsent bytes, the protocol keeps its output back and counts it.
_MOST_UNSENT = 64 * 1024

# Times are nanoseconds of game time.
#: Linux acknowledges late on a connection that it expects to answer within this time. Until it
#: does, a client that has not set TCP_NODELAY keeps the rest of a line back.
_DELAYED_ACKNOWLEDGEMENT = 40_000_000
#: Some commands take no time, so a bot that repeats one would stop time for good. A connection is
#: read this often in an instant, and then left alone for what that would take in real time.
_READS_AN_INSTANT, _PAUSE_AFTER_MANY_READS = 16, 10_000_000


class Caller(NamedTuple):
    """A bot's process, and perhaps one of its threads."""

    process: int
    thread: int | None = None


class Link:
    """One accepted socket, which is its protocol's transport."""

    def __init__(self, connection: socket.socket, caller: Caller | None, now: int) -> None:
        """`caller` is who connected, if that is known."""
        connection.setblocking(False)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # Newer congestion controls space packets out by the wall clock.
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, b"reno")
        self.caller = caller
        self.process = caller.process if caller else None
        self.opened_at = now
        #: It is not read before this time.
        self.held_until = 0
        #: True once its protocol has been told that it is gone.
        self.is_lost = False
        #: Whether `deliver` has something to do.
        self.has_output = False
        self.protocol: Any = None
        self.producer: IPushProducer | None = None
        self._socket = connection
        self._peer = self._host = IPv4Address("TCP", *connection.getsockname())
        with suppress(OSError):
            self._peer = IPv4Address("TCP", *connection.getpeername())
        self._unsent = bytearray()
        self._is_closing = self._is_paused = self._awaits_acknowledgement = False
        self._answers_quickly = False
        self._read_at = now
        self._reads_then = 0

    def fileno(self) -> int:
        return self._socket.fileno()

    def deliver(self, now: int) -> bool:
        """Send what has been written, and return whether the client has anything new to see."""
        try:
            sent = self._socket.send(self._unsent) if self._unsent else 0
        except BlockingIOError:
            sent = 0
        except OSError:
            self._unsent.clear()
            self._is_closing, sent = True, 0
        del self._unsent[:sent]
        self.has_output = bool(self._unsent)
        if sent:
            self._answers_quickly = now - self._read_at < _DELAYED_ACKNOWLEDGEMENT
            if self._awaits_acknowledgement:
                self.held_until, self._awaits_acknowledgement = 0, False
            if self.producer is not None and not self._unsent:
                self.producer.resumeProducing()
        if self._is_closing and not self._unsent:
            # Not closed yet: that would reset it if the client writes, and destroy its last lines.
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_WR)
            self._lose()
            return True
        return sent > 0

    def receive(self, now: int) -> bytes | None:
        """Read once, and give that to the protocol. Return it; None if the client has left."""
        try:
            if not (data := self._socket.recv(READ_BYTES)):
                return None
        except BlockingIOError:
            return b""
        except OSError:
            return None
        if data.count(b"\n") >= _MANY_LINES:
            data += self._rest_of_burst(READ_BYTES - len(data))
        self._reads_then = self._reads_then + 1 if now == self._read_at else 1
        self._read_at = now
        self._awaits_acknowledgement = self._answers_quickly and not data.endswith(b"\n")
        if self._reads_then >= _READS_AN_INSTANT:
            self.held_until, self._awaits_acknowledgement = now + _PAUSE_AFTER_MANY_READS, False
        elif self._awaits_acknowledgement and len(data) < READ_BYTES:
            self.held_until, self._answers_quickly = now + _DELAYED_ACKNOWLEDGEMENT, False
        if not self.is_lost:
            self._feed(data)
        return data

    def is_readable_at(self, now: int) -> bool:
        return self.held_until <= now and (self.is_lost or not self._is_paused)

    def close(self) -> None:
        self._socket.close()
        self._lose()

    def _rest_of_burst(self, room: int) -> bytes:
        """The client's kernel keeps a burst's last writes back until the first are acknowledged."""
        with suppress(OSError):
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
            return self._socket.recv(room) if room else b""
        return b""

    def _feed(self, data: bytes) -> None:
        """Never more lines at once than the protocol takes without asking the reactor for time."""
        *lines, rest = data.split(b"\n")
        if len(lines) <= LINES_PER_TURN:
            self.protocol.dataReceived(data)
            return
        for start in range(0, len(lines), LINES_PER_TURN):
            self.protocol.dataReceived(b"\n".join(lines[start : start + LINES_PER_TURN]) + b"\n")
        if rest:
            self.protocol.dataReceived(rest)

    def _lose(self) -> None:
        if not self.is_lost:
            self.is_lost, self.has_output = True, False
            self.protocol.connectionLost(Failure(ConnectionDone()))

    # The transport, as a protocol sees it

    def write(self, data: bytes) -> None:
        self._unsent += data
        self.has_output = not self.is_lost
        if len(self._unsent) > _MOST_UNSENT and self.producer is not None:
            self.producer.pauseProducing()

    def loseConnection(self) -> None:
        self._is_closing, self.has_output = True, not self.is_lost

    def abortConnection(self) -> None:
        self._unsent.clear()
        self.loseConnection()

    def pauseProducing(self) -> None:
        self._is_paused = True

    def resumeProducing(self) -> None:
        self._is_paused = False

    def registerProducer(self, producer: IPushProducer, streaming: bool) -> None:
        self.producer = producer

    def unregisterProducer(self) -> None:
        self.producer = None

    def getPeer(self) -> IPv4Address:
        return self._peer

    def getHost(self) -> IPv4Address:
        return self._host
