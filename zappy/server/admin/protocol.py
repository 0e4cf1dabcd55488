"""The connection of an operator."""

import json
import socket
import struct
from collections.abc import Iterator
from itertools import chain
from typing import Any

from twisted.cred.error import UnauthorizedLogin
from twisted.internet.defer import CancelledError, Deferred
from twisted.internet.interfaces import IAddress
from twisted.internet.protocol import ServerFactory
from twisted.python.failure import Failure

from zappy.base.text import printable
from zappy.net.connections.limits import Limits
from zappy.net.connections.pool import Pool
from zappy.net.connections.protocol import LineProtocol
from zappy.net.security.audit import audit
from zappy.server.admin import frames
from zappy.server.admin.access import IOperator, Token, VouchedFor, make_portal
from zappy.server.console.answer import Answer, FollowEvents, Tail
from zappy.server.console.commands import Console, parse
from zappy.server.console.syntax import CommandError, split_words
from zappy.server.host import GameHost

# Apart from the game's, so that an operator gets in when the game is full.
_LIMITS = Limits(max_connections=64, max_per_address=16, handshake_timeout=10)


class AdminProtocol(LineProtocol):
    """One operator's connection: it logs in, and then each line is a console command."""

    role = "an operator"

    def __init__(self, factory: "AdminFactory") -> None:
        super().__init__(factory.pool)
        self._server = factory.server
        self._portal = factory.portal
        self._who: str | None = None
        self._login: Deferred[Any] | None = None
        self._tail = Tail(factory.server)

    def opened(self) -> None:
        self.channel.send(frames.GREETING + b"\n")
        self.begin_handshake("log in")
        if self.channel.host is None:
            self._log_in(VouchedFor(_local_user(self.transport)))

    def line_received(self, line: bytes) -> None:
        word, _, secret = line.strip().partition(b" ")
        if self._tail.is_running:
            self._tail.stop()
            self._succeed()
            if not word:
                return
        if word.lower().removeprefix(b"/") == frames.LOGIN and self._who is not None:
            self._succeed()
        elif self._who is not None:
            self._run(self._who, line.decode(errors="surrogateescape"))
        elif word != frames.LOGIN:
            self._turn_away("it did not begin with login")
        elif secret:
            self._log_in(Token(secret.strip(), self.channel.host))
        elif name := _certified_name(self.transport):
            self._log_in(VouchedFor(f"{name} (certificate)"))
        else:
            self._turn_away("it showed neither a token nor a certificate")

    def closed(self, why: str) -> None:
        self._tail.stop()
        if self._login is not None:
            self._login.cancel()
        if self._who is None:
            audit(f"a stranger at {self.channel.peer}", why, "got no access")

    def _log_in(self, credentials: Token | VouchedFor) -> None:
        self.channel.hold()
        self._login = self._portal.login(credentials, None, IOperator)
        self._login.addCallbacks(lambda answer: self._admit(answer[1]), self._refuse)

    def _refuse(self, failure: Failure) -> None:
        if failure.trap(UnauthorizedLogin, CancelledError) is UnauthorizedLogin:
            self._turn_away("its token is wrong")

    def _admit(self, name: str) -> None:
        self._who = f"{name} at {self.channel.peer}"
        audit(self._who, "admin protocol", "logged in")
        self.end_handshake()
        if self.channel.host is not None:
            self._succeed()
        self.channel.release()

    def _turn_away(self, why: str) -> None:
        self._fail(f"login refused: {why}")
        self.channel.close(why=why)

    def _run(self, who: str, line: str) -> None:
        try:
            words = split_words(line)
            as_json = words[-1:] == [frames.AS_JSON]
            words = words[: -1 if as_json else None]
            # Only a known command is logged: anything else might be a pasted token.
            if words and parse(words):
                audit(who, " ".join(words))
            answer = Console(self._server).execute(words)
        except CommandError as error:
            self._fail(str(error))
            return
        if isinstance(answer, FollowEvents):
            self._tail.start(lambda event: self.channel.send(b"".join(_framed(event, as_json))))
        else:
            self.channel.stream(chain(_framed(answer, as_json), [frames.SUCCESS + b"\n"]))

    def _succeed(self) -> None:
        self.channel.send(frames.SUCCESS + b"\n")

    def _fail(self, why: str) -> None:
        self.channel.send(frames.FAILURE + printable(why).encode() + b"\n")


class AdminFactory(ServerFactory[AdminProtocol]):
    """Admits the holders of `admin_token_file`'s tokens, and whoever its listener vouches for:
    the owner of a verified TLS certificate, or any client of a UNIX socket."""

    noisy = False

    def __init__(self, server: GameHost) -> None:
        self.server = server
        self.portal = make_portal(server.settings.admin_token_file, server.reactor)
        self.pool = Pool(server.reactor, _LIMITS)
        server.other_pools.append(self.pool)

    def buildProtocol(self, addr: IAddress | None) -> AdminProtocol:
        return AdminProtocol(self)


def _framed(answer: Answer, as_json: bool) -> Iterator[bytes]:
    for line in [json.dumps(answer.as_value())] if as_json else answer.lines:
        yield frames.OUTPUT + printable(line).encode() + b"\n"


def _certified_name(transport: Any) -> str | None:
    """Return the name in a certificate that the client showed and the TLS handshake verified."""
    if not hasattr(transport, "getPeerCertificate"):
        return None
    from zappy.net.security.tls import peer_name

    return peer_name(transport)


def _local_user(transport: Any) -> str:
    if not hasattr(socket, "SO_PEERCRED"):
        return "a local user"
    form = struct.Struct("3I")
    peer = transport.getHandle().getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, form.size)
    process, user, _ = form.unpack(peer)
    return f"uid {user} (pid {process})"
