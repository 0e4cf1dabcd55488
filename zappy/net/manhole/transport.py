"""One SSH connection: its algorithms, its limits before the login, and its audit lines."""

from collections import Counter
from typing import Any

from twisted import logger
from twisted.conch.ssh.transport import DISCONNECT_TOO_MANY_CONNECTIONS, SSHServerTransport
from twisted.internet.interfaces import IReactorTime, ITCPTransport
from twisted.python.failure import Failure

from zappy.base.text import printable
from zappy.net.manhole.authorized import SIGNATURE_ALGORITHMS
from zappy.net.ports.listeners import describe_address
from zappy.net.security.audit import audit_log
from zappy.net.timer import Timer

_WARNINGS = logger.LogLevelFilterPredicate(logger.LogLevel.warn)
#: The `_log` of our conch subclasses. Conch narrates each packet, under the subclass's name.
problems_only = logger.Logger(
    observer=logger.FilteringLogObserver(logger.globalLogPublisher, [_WARNINGS])
)

# Long enough to accept a new host key and type a passphrase.
LOGIN_TIMEOUT = 30
MAX_STRANGERS = 16
MAX_OPERATORS = 8
# A login takes a few kilobytes, and conch queues its answers without limit.
MAX_LOGIN_BYTES = 64 * 1024


class Occupancy:
    """Counts the clients apart until they log in, so they cannot use up the operators' places."""

    def __init__(self) -> None:
        self._strangers: list[Transport] = []
        self._operators: list[Transport] = []

    def enter(self, newcomer: "Transport") -> None:
        """When full, drop the oldest of the busiest host: idlers must not keep newcomers out."""
        self._strangers.append(newcomer)
        if len(self._strangers) > MAX_STRANGERS:
            crowds = Counter(each.host for each in self._strangers)
            oldest = max(self._strangers, key=lambda each: crowds[each.host])
            oldest.drop("too many clients were logging in")

    def promote(self, transport: "Transport") -> bool:
        if len(self._operators) >= MAX_OPERATORS:
            return False
        self._strangers.remove(transport)
        self._operators.append(transport)
        return True

    def leave(self, transport: "Transport") -> None:
        for group in (self._strangers, self._operators):
            if transport in group:
                group.remove(transport)


class Transport(SSHServerTransport):
    """Conch's SSH transport with only strong algorithms, and with limits until the login."""

    transport: Any
    _log = problems_only

    # Class attributes, because conch declares them so.
    ourVersionString = b"SSH-2.0-Twisted"
    supportedPublicKeys = [b"ssh-ed25519"]  # noqa: RUF012
    supportedCiphers = [b"aes256-ctr", b"aes192-ctr", b"aes128-ctr"]  # noqa: RUF012
    supportedMACs = [b"hmac-sha2-512", b"hmac-sha2-256"]  # noqa: RUF012
    # Conch would inflate a stranger's packets without limit.
    supportedCompressions = [b"none"]  # noqa: RUF012
    supportedKeyExchanges = [  # noqa: RUF012
        name
        for name in SSHServerTransport.supportedKeyExchanges
        if not name.startswith(b"diffie-hellman")
    ]

    def __init__(self, reactor: IReactorTime, occupancy: Occupancy, address: object) -> None:
        self.host: str | None = getattr(address, "host", None)
        self.address = describe_address(address)
        #: Set by a successful login, and by nothing else.
        self.who: str | None = None
        #: The name that the client last tried, and why that was not enough.
        self.user: str | None = None
        self.refusal = "no key was offered"
        self._timer = Timer(reactor)
        self._occupancy = occupancy
        self._received = 0
        self._ending = False

    def connectionMade(self) -> None:
        if ITCPTransport.providedBy(self.transport) and self.host is not None:
            self.transport.setTcpNoDelay(True)
            # An operator whose computer vanished must not hold a place for ever.
            self.transport.setTcpKeepAlive(True)
        # Conch's own timer starts only after the key exchange.
        self._timer.start(LOGIN_TIMEOUT, self.drop, f"it did not log in within {LOGIN_TIMEOUT} s")
        super().connectionMade()  # type: ignore[no-untyped-call]
        self._occupancy.enter(self)

    def dataReceived(self, data: bytes) -> None:
        if self._ending:
            return
        self._received += len(data)
        if self.who is None and self._received > MAX_LOGIN_BYTES:
            self.drop("it sent too much")
            return
        try:
            super().dataReceived(data)  # type: ignore[no-untyped-call]
        except Exception:
            # Conch raises on malformed packets; a stranger must not fill the log with tracebacks.
            if self.who is not None:
                raise
            self.drop("it sent a malformed packet")

    def dispatchMessage(self, messageNum: int, payload: bytes) -> None:
        # Conch goes on with the packets that it has read, even after it has hung up.
        if not self._ending:
            super().dispatchMessage(messageNum, payload)  # type: ignore[no-untyped-call]

    def connectionLost(self, reason: Failure | None = None) -> None:
        self._occupancy.leave(self)
        self._timer.cancel()
        if self.service is not None:
            self.service.serviceStopped()
        if self.who is not None:
            audit_log.info("{who} logged out of the manhole", who=self.who)
        elif self.user is not None:
            # Only now is it a refusal: ssh tries each key that it has until one fits.
            message = "Refused a manhole login as {user} at {address}: {why}"
            why = printable(self.refusal)
            audit_log.warn(message, user=self.user, address=self.address, why=why)

    def admit(self, who: str) -> bool:
        """Give a place to a client that has proved its key, or hang up if there is none."""
        if not self._occupancy.promote(self):
            self.refusal = f"{MAX_OPERATORS} operators are logged in already"
            self.sendDisconnect(DISCONNECT_TOO_MANY_CONNECTIONS, self.refusal.encode())
            return False
        self._timer.cancel()
        self.who = who
        audit_log.info("{who} logged in to the manhole", who=who)
        return True

    def drop(self, why: str) -> None:
        self.refusal = why
        self._ending = True
        self._occupancy.leave(self)
        self.transport.abortConnection()

    def sendDisconnect(self, reason: int, desc: bytes) -> None:
        self._ending = True
        super().sendDisconnect(reason, desc)  # type: ignore[no-untyped-call]

    def sendExtInfo(self, extensions: list[tuple[bytes, bytes]]) -> None:
        # Conch would name only the host key's algorithm, and ssh would then offer no RSA key.
        extensions = [(b"server-sig-algs", b",".join(SIGNATURE_ALGORITHMS))]
        super().sendExtInfo(extensions)  # type: ignore[no-untyped-call]

    def receiveError(self, reasonCode: int, description: bytes) -> None:
        """Conch logs this as an error, but it is how ssh says goodbye."""
        self._ending = True

    def receiveUnimplemented(self, seqnum: int) -> None:
        """Conch logs a warning, which any stranger could repeat."""
