"""The key by which operators know the server."""

from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from twisted.conch.ssh.keys import Key

from zappy.base.errors import UserError
from zappy.base.files import write_new_file

HOST_KEY_NAME = "ssh_host_ed25519_key"


def load_host_key(state_dir: Path) -> Key:
    """Read the key, after making it if there is none."""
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
