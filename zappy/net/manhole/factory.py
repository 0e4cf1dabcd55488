"""Puts a manhole together."""

import warnings
from collections.abc import Callable, Mapping
from pathlib import Path

from twisted.conch.ssh.service import SSHService
from twisted.internet.interfaces import IAddress, IReactorTime
from twisted.internet.protocol import ServerFactory

from zappy.net.manhole.authorized import AuthorizedKeys
from zappy.net.manhole.hostkey import load_host_key
from zappy.net.manhole.interpreter import Interpreter
from zappy.net.manhole.login import LoginService
from zappy.net.manhole.session import SessionService
from zappy.net.manhole.transport import Occupancy, Transport


class ManholeFactory(ServerFactory[Transport]):
    """Serves the manhole to each client of a port.

    It is not conch's `SSHFactory`: importing that installs a reactor, and it logs at each client.
    """

    noisy = False

    def __init__(
        self,
        reactor: IReactorTime,
        *,
        authorized_keys: Path,
        state_dir: Path,
        names: Callable[[str], Mapping[str, object]],
        banner: str,
        on_code: Callable[[str, str], None],
    ) -> None:
        """Read the key files, and raise `UserError` if one is unusable.

        Before each top-level statement, `names(who)` is merged into the session's variables and
        `on_code(who, source)` is called. If either raises, the statement does not run.
        """
        # Conch asks of every key whether it is DSA, and the mere question makes cryptography warn.
        warnings.filterwarnings("ignore", message="DSA is deprecated", module=r"twisted\.conch\.")
        # A daemon may change its directory later.
        self._authorized = AuthorizedKeys(authorized_keys.absolute())
        host_key = load_host_key(state_dir)
        self.publicKeys = {host_key.sshType(): host_key.public()}
        self.privateKeys = {host_key.sshType(): host_key}
        self._reactor = reactor
        self._service_for = lambda who: SessionService(
            banner, lambda: Interpreter(who, names, on_code)
        )
        self._occupancy = Occupancy()

    def buildProtocol(self, addr: IAddress | None) -> Transport:
        transport = Transport(self._reactor, self._occupancy, addr)
        transport.factory = self  # type: ignore[assignment]
        return transport

    def getService(self, transport: Transport, name: bytes) -> Callable[[], SSHService] | None:
        """A client may ask only to log in. Nothing but `LoginService` starts the sessions."""
        may_log_in = transport.who is None and transport.isVerified("both")
        if name != LoginService.name or not may_log_in:
            return None
        return lambda: LoginService(self._authorized, self._service_for)
