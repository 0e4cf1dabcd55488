"""Puts a manhole together."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from twisted.conch.ssh.keys import Key
from twisted.conch.ssh.service import SSHService
from twisted.internet.interfaces import IAddress
from twisted.internet.protocol import ServerFactory

from zappy.net.manhole.authorized import AuthorizedKeys
from zappy.net.manhole.hostkey import load_host_key
from zappy.net.manhole.interpreter import Interpreter
from zappy.net.manhole.login import Login
from zappy.net.manhole.quiet import ignore_dsa_warnings
from zappy.net.manhole.session import Sessions
from zappy.net.manhole.transport import Lobby, Transport
from zappy.net.reactor import IReactor


class ManholeFactory(ServerFactory[Transport]):
    """Not conch's `SSHFactory`: importing that installs a reactor, and it logs at each client."""

    noisy = False

    def __init__(
        self,
        reactor: IReactor,
        host_key: Key,
        authorized: AuthorizedKeys,
        sessions_for: Callable[[str], SSHService],
    ) -> None:
        self.publicKeys = {host_key.sshType(): host_key.public()}
        self.privateKeys = {host_key.sshType(): host_key}
        self._reactor = reactor
        self._authorized = authorized
        self._sessions_for = sessions_for
        self._lobby = Lobby()

    def buildProtocol(self, addr: IAddress | None) -> Transport:
        transport = Transport(self._reactor, self._lobby, addr)
        transport.factory = self  # type: ignore[assignment]
        return transport

    def getService(self, transport: Transport, name: bytes) -> Callable[[], SSHService] | None:
        """A client may ask only to log in. Nothing but `Login` starts the sessions."""
        if name != Login.name or transport.who is not None or not transport.isVerified("both"):
            return None
        return lambda: Login(self._authorized, self._sessions_for)


def manhole_factory(
    reactor: IReactor,
    *,
    authorized_keys: Path,
    state_dir: Path,
    names: Callable[[str], Mapping[str, object]],
    banner: str,
    on_code: Callable[[str, str], None],
) -> ServerFactory[Any]:
    """Make the factory to listen with, or raise `UserError` if a key file is unusable.

    Before each top-level statement, `names(who)` is merged into the session's variables and
    `on_code(who, source)` is called. If either raises, the statement does not run.
    """
    ignore_dsa_warnings()
    # A daemon may change its directory later.
    authorized = AuthorizedKeys(authorized_keys.absolute())

    def sessions_for(who: str) -> SSHService:
        return Sessions(banner, lambda: Interpreter(who, names, on_code))

    return ManholeFactory(reactor, load_host_key(state_dir), authorized, sessions_for)
