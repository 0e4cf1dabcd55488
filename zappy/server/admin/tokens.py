"""The file of operators' tokens. No message here repeats a token."""

from itertools import takewhile
from pathlib import Path

from zappy.base.errors import UserError
from zappy.base.files import read_text

MIN_TOKEN = 16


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
