"""The file of public keys that may log in."""

import base64
import hashlib
import re
from dataclasses import dataclass, field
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
    """As `ssh-keygen -l` prints it."""
    return "SHA256:" + base64.b64encode(hashlib.sha256(blob).digest()).decode().rstrip("=")


class _Unusable(Exception):
    """A line that lets nobody in."""


class _Mistake(_Unusable):
    """An unusable line that is reason enough not to start."""


@dataclass
class _Reading:
    keys: dict[bytes, Key] = field(default_factory=dict)
    mistakes: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


class AuthorizedKeys:
    """Strict at start-up. Later a bad line is skipped, so that it locks nobody else out."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._reported: list[str] = []
        reading = _read(path)
        if reading.mistakes:
            raise UserError(reading.mistakes[0])
        if not reading.keys:
            hint = reading.skipped[0] if reading.skipped else f"add a .pub file's line to {path}"
            raise UserError(f"no usable authorized key: {hint}")
        self._report(reading)

    def current(self) -> dict[bytes, Key]:
        """The keys that the file lists now, by their form on the wire."""
        reading = _read(self._path)
        self._report(reading)
        return reading.keys

    def _report(self, reading: _Reading) -> None:
        # Anyone can make us read the file, so each problem is logged only once.
        problems = reading.mistakes + reading.skipped
        for problem in problems:
            if problem not in self._reported:
                log.warn("{problem}", problem=printable(problem))
        self._reported = problems


def _read(path: Path) -> _Reading:
    try:
        text = read_text(path)
    except UserError as error:
        return _Reading(mistakes=[str(error)])
    reading = _Reading()
    # Files that were joined have a byte order mark each.
    for number, line in enumerate(text.replace("\ufeff", "").split("\n"), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        try:
            key = _parse(line.strip())
        except _Unusable as error:
            problems = reading.mistakes if isinstance(error, _Mistake) else reading.skipped
            problems.append(f"{path}, line {number}: {error}")
        else:
            reading.keys[key.blob()] = key
    return reading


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
