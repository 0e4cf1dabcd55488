"""The base of every line protocol that a server here speaks."""

from functools import partial

from twisted.internet import error
from twisted.internet.protocol import Protocol, connectionDone
from twisted.python.failure import Failure

from zappy.net.connections.channel import Channel
from zappy.net.connections.pool import Pool
from zappy.net.timer import Timer


def why_unreachable(failure: Failure) -> str:
    """Say why a client's endpoint could not connect."""
    causes: dict[type, str] = {
        error.DNSLookupError: "that host name was not found",
        error.ConnectionRefusedError: "nothing listens on that port",
        error.TimeoutError: "it does not answer",
        error.ConnectingCancelledError: "it does not answer",
    }
    return causes.get(type(failure.value)) or failure.getErrorMessage().rstrip(".")


def tls_failure(reason: Failure) -> str | None:
    """Return what went wrong, if it was TLS that ended a connection."""
    # By its module, since a server without TLS would start more slowly for the imports.
    if not type(reason.value).__module__.startswith(("OpenSSL.SSL", "service_identity")):
        return None
    match getattr(reason.value, "args", ()):
        case ([(_library, _function, why), *_],):
            return f"TLS failed: {why}"
    return f"TLS failed: {reason.value}"


class LineProtocol(Protocol):
    """Twisted's calls go to a `Channel`, which calls the methods below within its limits."""

    #: What the connection is, for logs: "player #3 of red".
    role = "a client"
    #: The share of its pool that it counts against.
    share: str | None = None
    channel: Channel

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._handshake = Timer(pool.reactor)
        #: What a suspended handshake has left.
        self._seconds_left: float | None = None

    def connectionMade(self) -> None:
        self.channel = Channel(self.transport, self._pool, self, self.share)
        if self.channel.is_open:
            self.channel.guard(self.opened)

    def dataReceived(self, data: bytes) -> None:
        self.channel.feed(data)

    def connectionLost(self, reason: Failure = connectionDone) -> None:
        self.end_handshake()
        self.channel.lost(tls_failure(reason))

    def begin_handshake(self, awaited: str) -> None:
        """Drop the client unless `end_handshake` comes in time. `awaited` is what it must do."""
        seconds = self._pool.limits.handshake_timeout
        why = f"it did not {awaited} within {seconds} s"
        self._time_out = partial(self.channel.drop, why, "handshake_timeout")
        self._handshake.start(seconds, self._time_out)

    def suspend_handshake(self) -> None:
        """Stop the handshake's time: the client has spoken, and waits for the server's answer."""
        if self._handshake.pending:
            self._seconds_left = self._handshake.seconds_left
            self._handshake.cancel()

    def resume_handshake(self) -> None:
        if self._seconds_left is not None:
            self._handshake.start(self._seconds_left, self._time_out)

    def end_handshake(self) -> None:
        self._handshake.cancel()
        self._seconds_left = None

    def hand_over(self, successor: "LineProtocol") -> None:
        """Give the connection, from its next line on, to another protocol."""
        self.end_handshake()
        successor.transport = self.transport
        successor.channel = self.channel
        self.channel.receiver = successor

    def opened(self) -> None:
        """The connection was admitted."""

    def line_received(self, line: bytes) -> None:
        """One line, without its `\\n` or `\\r\\n`."""

    def batch_ended(self) -> None:
        """No more lines come in this reactor turn."""

    def closed(self, why: str) -> None:
        """The connection is gone."""
