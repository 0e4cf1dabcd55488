"""Operators' tokens: their file, and the checking of one. No message here repeats a token."""

import hmac
from hashlib import sha256
from itertools import takewhile
from pathlib import Path

from zappy.base.errors import UserError
from zappy.base.files import read_text

MIN_TOKEN = 16
GUESS_SECONDS = 1


def read_tokens(path: Path) -> dict[bytes, str]:
    """Return who holds each token of a file, whose lines are `TOKEN` or `NAME TOKEN`."""
    tokens = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        words = list(takewhile(lambda word: not word.startswith("#"), line.split()))
        if not words:
            continue
        if len(words) > 2:
            raise UserError(f"{path}, line {number}: write TOKEN or NAME TOKEN")
        if len(words[-1]) < MIN_TOKEN:
            raise UserError(f"{path}, line {number}: a token needs {MIN_TOKEN} characters or more")
        if words[-1].encode() in tokens:
            raise UserError(f"{path}, line {number}: that token stands twice")
        tokens[words[-1].encode()] = f"{words[0]} (token)" if words[1:] else f"token {number}"
    if not tokens:
        raise UserError(f"{path} holds no token; zappy keys DIR makes one")
    return tokens


class TokenChecker:
    """Tells who holds a token. After a wrong guess an address waits its turn, whatever it says.

    Delaying only the refusals would not do: a guesser would take silence for no.
    """

    def __init__(self, path: Path | None) -> None:
        """Read the token file, if there is one. Raises `UserError`."""
        tokens = read_tokens(path) if path else {}
        # Digests have one length, so comparing them tells nothing of a token's.
        self._digests = [(sha256(token).digest(), name) for token, name in tokens.items()]
        self._next_turn: dict[str | None, float] = {}

    def seconds_to_wait(self, host: str | None, now: float) -> float:
        """Return how long it is until that address may try a token."""
        self._next_turn = {each: turn for each, turn in self._next_turn.items() if turn > now}
        return self._next_turn.get(host, now) - now

    def holder(self, token: bytes, host: str | None, now: float) -> str | None:
        """Return who holds the token, or None for a wrong guess."""
        guess = sha256(token).digest()
        if names := [name for digest, name in self._digests if hmac.compare_digest(digest, guess)]:
            return names[0]
        self._next_turn[host] = now + GUESS_SECONDS
        return None
