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

KEY_TYPES = (
    "ssh-ed25519",
    "ecdsa-sha2-nistp256",
    "ecdsa-sha2-nistp384",
    "ecdsa-sha2-nistp521",
    "ssh-rsa",
)
MIN_RSA_BITS = 2048

# Every key's base64 starts with the zero bytes of a length.
_KEY = re.compile(r"(?:^|\s)((?:ssh|ecdsa|sk)-\S+)\s+(AAAA\S*)")
_PRIVATE = re.compile(r"-+ ?BEGIN .*PRIVATE KEY|PuTTY-User-Key-File")


def fingerprint(blob: bytes) -> str:
    """Return a key's hash as `ssh-keygen -l` prints it."""
    return "SHA256:" + base64.b64encode(hashlib.sha256(blob).digest()).decode().rstrip("=")


class _Unusable(Exception):
    """A line that lets nobody in."""


class _Mistake(_Unusable):
    """An unusable line that is reason enough not to start."""


class AuthorizedKeys:
    """Reads the file anew for each login, so that a key can be added or withdrawn at any time.

    A mistake in it stops the start. Later a bad line is skipped, so that it locks nobody else out.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._reported: list[str] = []
        keys, problems = self._read()
        if mistakes := [each for each in problems if isinstance(each, _Mistake)]:
            raise UserError(str(mistakes[0]))
        if not keys:
            hint = problems[0] if problems else f"add a .pub file's line to {path}"
            raise UserError(f"no usable authorized key: {hint}")
        self._report(problems)

    def current(self) -> dict[bytes, Key]:
        """Return the keys that the file lists now, by their form on the wire."""
        keys, problems = self._read()
        self._report(problems)
        return keys

    def _report(self, problems: list[_Unusable]) -> None:
        # Anyone can make us read the file, so each problem is logged only once.
        for problem in map(str, problems):
            if problem not in self._reported:
                log.warn("{problem}", problem=printable(problem))
        self._reported = list(map(str, problems))

    def _read(self) -> tuple[dict[bytes, Key], list[_Unusable]]:
        try:
            text = read_text(self._path)
        except UserError as error:
            return {}, [_Mistake(error)]
        keys, problems = {}, []
        # Files that were joined have a byte order mark each.
        for number, line in enumerate(map(str.strip, text.replace("\ufeff", "").split("\n")), 1):
            if line and not line.startswith("#"):
                try:
                    key = _parse(line)
                    keys[key.blob()] = key
                except _Unusable as error:
                    problems.append(type(error)(f"{self._path}, line {number}: {error}"))
        return keys, problems


def _parse(line: str) -> Key:
    if _PRIVATE.match(line):
        raise _Mistake("this is a private key; give its public half, the .pub file")
    match = _KEY.search(line)
    if match is None:
        raise _Unusable("this is not an OpenSSH public key")
    if match.start() > 0:
        raise _Mistake("options are not supported; start the line with the key's type")
    kind, encoded = match.groups()
    if kind not in KEY_TYPES:
        raise _Unusable(f"{kind} keys are not supported; use ed25519, ECDSA or RSA")
    try:
        key = Key(load_ssh_public_key(f"{kind} {encoded}".encode()))
    except (ValueError, UnsupportedAlgorithm):
        raise _Unusable("this key is damaged") from None
    if kind == "ssh-rsa" and key.size() < MIN_RSA_BITS:
        raise _Unusable(f"an RSA key needs at least {MIN_RSA_BITS} bits")
    return key
