"""Logging in with a public key (RFC 4252, section 7), and in no other way.

Conch's own service puts a client's text in a log format, accepts SHA-1 signatures, and does not
tell its realm which key was used.
"""

from collections.abc import Callable
from functools import cached_property

from twisted.conch.ssh.common import NS, getNS
from twisted.conch.ssh.keys import Key
from twisted.conch.ssh.service import SSHService
from twisted.conch.ssh.transport import DISCONNECT_NO_MORE_AUTH_METHODS_AVAILABLE

from zappy.base.text import printable
from zappy.net.manhole.authorized import SIGNATURE_ALGORITHMS, AuthorizedKeys, fingerprint
from zappy.net.manhole.transport import Transport

REQUEST, FAILURE, SUCCESS, KEY_ACCEPTABLE = 50, 51, 52, 60

# An agent offers all its keys in turn.
MAX_REQUESTS = 20
MAX_NAME_BYTES = 64


class LoginService(SSHService):
    """Checks a client's key, and hands the connection to `service_for(who)` if it is listed."""

    name = b"ssh-userauth"
    transport: Transport

    def __init__(self, keys: AuthorizedKeys, service_for: Callable[[str], SSHService]) -> None:
        self._authorized = keys
        self._service_for = service_for
        self._requests = 0

    @cached_property
    def _keys(self) -> dict[bytes, Key]:
        return self._authorized.current()

    def packetReceived(self, messageNum: int, packet: bytes) -> None:
        self._requests += 1
        if messageNum != REQUEST or self._requests > MAX_REQUESTS:
            self.transport.sendDisconnect(DISCONNECT_NO_MORE_AUTH_METHODS_AVAILABLE, b"refused")
            return
        user, service, method, rest = getNS(packet, 3)
        self.transport.user = printable(user[:MAX_NAME_BYTES].decode(errors="replace"))
        if method == b"publickey" and service == b"ssh-connection":
            self._try_key(NS(user) + NS(service) + NS(method), rest)
        elif method == b"none":
            self._refuse(self.transport.refusal)
        else:
            self._refuse("only public keys are accepted")

    def _try_key(self, head: bytes, request: bytes) -> None:
        is_signed = request[0]
        algorithm, blob, rest = getNS(request[1:], 2)
        offer = NS(algorithm) + NS(blob)
        key = self._keys.get(blob)
        label = f"key {fingerprint(blob)}"
        if key is None:
            self._refuse(f"{label} is not authorized")
        elif algorithm not in set(key.supportedSignatureAlgorithms()) & set(SIGNATURE_ALGORITHMS):
            self._refuse(f"{label} came with a weak or wrong signature algorithm")
        elif not is_signed:
            self.transport.refusal = f"{label} was offered but never proved"
            self.transport.sendPacket(KEY_ACCEPTABLE, offer)
        elif self._proves(key, algorithm, getNS(rest)[0], head + b"\x01" + offer):
            self._accept(f"{self.transport.user} ({label}) at {self.transport.address}")
        else:
            self._refuse(f"{label} came with a wrong signature")

    def _proves(self, key: Key, algorithm: bytes, signature: bytes, request: bytes) -> bool:
        # The session's identifier makes a signature worthless on any other connection.
        session = self.transport.sessionID
        return (
            session is not None
            and signature.startswith(NS(algorithm))
            and bool(key.verify(signature, NS(session) + bytes([REQUEST]) + request))
        )

    def _accept(self, who: str) -> None:
        if self.transport.admit(who):
            self.transport.sendPacket(SUCCESS, b"")
            self.transport.setService(self._service_for(who))

    def _refuse(self, why: str) -> None:
        self.transport.refusal = why
        self.transport.sendPacket(FAILURE, NS(b"publickey") + b"\x00")
