"""The file of public keys that may log in."""

import base64
import hashlib
import re
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import load_ssh_public_key
from twisted.conch.ssh.keys import Key
from twisted.logger import Logger

from zappy.base.errors import UserError
from zappy.base.files import read_text
from zappy.base.text import printable

log = Logger("zappy.manhole")

_CURVES = ("ssh-ed25519", "ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384", "ecdsa-sha2-nistp521")
KEY_TYPES = (*_CURVES, "ssh-rsa")
# Without `ssh-rsa`, which signs with SHA-1.
SIGNATURE_ALGORITHMS = (*map(str.encode, _CURVES), b"rsa-sha2-512", b"rsa-sha2-256")
MIN_RSA_BITS = 2048

# Every key's base64 starts with the zero bytes of a length.
_KEY = re.compile(r"(?:^|\s)((?:ssh|ecdsa|sk)-\S+)\s+(AAAA\S*)")
_PRIVATE = re.compile(r"-+ ?BEGIN .*PRIVATE KEY|PuTTY-User-Key-File")


def fingerprint(blob: bytes) -> str:
    """Return a key's hash as `ssh-keygen -l` prints it."""
    return "SHA256:" + base64.b64encode(hashlib.sha256(blob).digest()).decode().rstrip("=")


class AuthorizedKeys:
    """Reads the file anew for each login, so that a key can be added or withdrawn at any time.

    A mistake in it stops the start. Later a bad line is skipped, so that it locks nobody else out.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._reported: list[str] = []
        keys, problems = self._read()
        if mistakes := [each for each in problems if isinstance(each, UserError)]:
            raise mistakes[0]
        if not keys:
            hint = problems[0] if problems else f"add a .pub file's line to {path}"
            raise UserError(f"no usable authorized key: {hint}")
        self._report(problems)

    def current(self) -> dict[bytes, Key]:
        """Return the keys that the file lists now, by their form on the wire."""
        keys, problems = self._read()
        self._report(problems)
        return keys

    def _report(self, problems: list[Exception]) -> None:
        # Anyone can make us read the file, so each problem is logged only once.
        for problem in map(str, problems):
            if problem not in self._reported:
                log.warn("{problem}", problem=printable(problem))
        self._reported = list(map(str, problems))

    def _read(self) -> tuple[dict[bytes, Key], list[Exception]]:
        try:
            text = read_text(self._path)
        except UserError as error:
            return {}, [UserError(error)]
        keys, problems = {}, list[Exception]()
        # Files that were joined have a byte order mark each.
        for number, line in enumerate(map(str.strip, text.replace("\ufeff", "").split("\n")), 1):
            if line and not line.startswith("#"):
                try:
                    key = _parse(line)
                    keys[key.blob()] = key
                except (UserError, ValueError) as error:
                    problems.append(type(error)(f"{self._path}, line {number}: {error}"))
        return keys, problems


def _parse(line: str) -> Key:
    """Read a key. A useless line raises `ValueError`, and one that stops the start `UserError`."""
    if _PRIVATE.match(line):
        raise UserError("this is a private key; give its public half, the .pub file")
    if (match := _KEY.search(line)) is None:
        raise ValueError("this is not an OpenSSH public key")
    if match.start() > 0:
        raise UserError("options are not supported; start the line with the key's type")
    kind, encoded = match.groups()
    if kind not in KEY_TYPES:
        raise ValueError(f"{kind} keys are not supported; use ed25519, ECDSA or RSA")
    try:
        key = Key(load_ssh_public_key(f"{kind} {encoded}".encode()))
    except (ValueError, UnsupportedAlgorithm):
        raise ValueError("this key is damaged") from None
    if kind == "ssh-rsa" and key.size() < MIN_RSA_BITS:
        raise ValueError(f"an RSA key needs at least {MIN_RSA_BITS} bits")
    return key
