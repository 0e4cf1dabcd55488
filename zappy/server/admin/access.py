"""Who may operate the server, decided through twisted.cred."""

import hmac
from collections.abc import Callable
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any

from twisted.cred.checkers import ICredentialsChecker
from twisted.cred.credentials import ICredentials
from twisted.cred.error import UnauthorizedLogin
from twisted.cred.portal import IRealm, Portal
from twisted.internet.defer import Deferred, fail, succeed
from twisted.internet.interfaces import IReactorTime
from twisted.internet.task import deferLater
from zope.interface import Attribute, Interface, implementer

from zappy.server.admin.tokens import read_tokens

GUESS_SECONDS = 1


class IOperator(Interface):
    """Somebody who may give commands. The avatar is just its name, for the audit log."""


class IToken(ICredentials):
    secret = Attribute("What the client sent.")
    host = Attribute("Where it came from.")


class IVouchedFor(ICredentials):
    name = Attribute("Who the TLS handshake, or the mode of a UNIX socket, has shown it to be.")


@implementer(IToken)
@dataclass
class Token:
    secret: bytes = field(repr=False)
    host: str | None


@implementer(IVouchedFor)
@dataclass
class VouchedFor:
    name: str


@implementer(ICredentialsChecker)
class _VouchChecker:
    credentialInterfaces = (IVouchedFor,)

    def requestAvatarId(self, credentials: Any) -> Deferred[Any]:
        return succeed(credentials.name.encode())


@implementer(ICredentialsChecker)
class _TokenChecker:
    """After a wrong guess an address waits its turn, whatever it says next.

    Delaying only the refusals would not do: a guesser would take silence for no.
    """

    credentialInterfaces = (IToken,)

    def __init__(self, tokens: dict[bytes, str], reactor: IReactorTime) -> None:
        # Digests have one length, so comparing them tells nothing of a token's.
        self._digests = [(sha256(token).digest(), name) for token, name in tokens.items()]
        self._reactor = reactor
        self._next_turn: dict[str | None, float] = {}

    def requestAvatarId(self, credentials: Any) -> Deferred[Any]:
        now = self._reactor.seconds()
        self._next_turn = {host: turn for host, turn in self._next_turn.items() if turn > now}
        if turn := self._next_turn.get(credentials.host):
            return deferLater(self._reactor, turn - now, self.requestAvatarId, credentials)
        guess = sha256(credentials.secret).digest()
        names = [name for digest, name in self._digests if hmac.compare_digest(digest, guess)]
        if names:
            return succeed(names[0].encode())
        self._next_turn[credentials.host] = now + GUESS_SECONDS
        return fail(UnauthorizedLogin())


@implementer(IRealm)
class _Realm:
    def requestAvatar(
        self, avatarId: Any, mind: object, *interfaces: Any
    ) -> tuple[Any, str, Callable[[], None]]:
        return IOperator, avatarId.decode(), lambda: None


def make_portal(token_file: Path | None, reactor: IReactorTime) -> Portal:
    """Return what decides each login. A bad token file raises `UserError`."""
    tokens = read_tokens(token_file) if token_file else {}
    return Portal(_Realm(), [_VouchChecker(), _TokenChecker(tokens, reactor)])
