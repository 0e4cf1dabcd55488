"""Puts a manhole together, with the key by which operators know the server."""

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from twisted.conch.ssh.keys import Key
from twisted.conch.ssh.service import SSHService
from twisted.internet.interfaces import IAddress, IReactorTime
from twisted.internet.protocol import ServerFactory

from zappy.base.errors import UserError
from zappy.base.files import write_new_file
from zappy.net.manhole.authorized import AuthorizedKeys
from zappy.net.manhole.interpreter import Names
from zappy.net.manhole.login import LoginService
from zappy.net.manhole.session import SessionService
from zappy.net.manhole.transport import Occupancy, Transport

HOST_KEY_NAME = "ssh_host_ed25519_key"


class ManholeFactory(ServerFactory[Transport]):
    """Serves the manhole to each client of a port.

    It is not conch's `SSHFactory`: importing that installs a reactor, and it logs at each client.
    """

    noisy = False

    def __init__(
        self,
        reactor: IReactorTime,
        authorized_keys: Path,
        state_dir: Path,
        names: Names,
        banner: str,
        on_code: Callable[[str, str], None],
    ) -> None:
        """Read the key files, and raise `UserError` if one is unusable.

        Before each top-level statement, `names()` is merged into the session's variables and
        `on_code(who, source)` is called. If either raises, the statement does not run.
        """
        # Conch asks of every key whether it is DSA, and the mere question makes cryptography warn.
        warnings.filterwarnings("ignore", message="DSA is deprecated", module=r"twisted\.conch\.")
        # A daemon may change its directory later.
        self._authorized = AuthorizedKeys(authorized_keys.absolute())
        host_key = _load_host_key(state_dir)
        self.publicKeys = {host_key.sshType(): host_key.public()}
        self.privateKeys = {host_key.sshType(): host_key}
        self._reactor = reactor
        self._service_for = lambda who: SessionService(banner, names, partial(on_code, who))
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


def _load_host_key(state_dir: Path) -> Key:
    """Read the server's key, after making it if there is none."""
    path = state_dir / HOST_KEY_NAME
    try:
        if not path.exists():
            state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            new = Ed25519PrivateKey.generate()
            pem = new.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption())
            write_new_file(path, pem, 0o600)
        data, mode = path.read_bytes(), path.stat().st_mode
    except OSError as error:
        raise UserError(f"cannot keep the SSH host key in {path}: {error.strerror}") from None
    try:
        key = serialization.load_ssh_private_key(data, password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise UserError(
            f"the SSH host key {path} is damaged, or is not an unencrypted ed25519 key; "
            "restore it, or delete it to have a new one made"
        )
    if mode & 0o077:
        raise UserError(f"the SSH host key {path} is open to other users; chmod it to 600")
    return Key(key)
