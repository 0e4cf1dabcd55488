"""Other people's text, made safe for a log or a terminal."""

import difflib
import io
import sys
from collections.abc import Iterable

CLEAR_SCREEN = "\x1b[H\x1b[2J"

_QUOTED_BYTES = 80


def printable(text: str) -> str:
    """Escape whatever could move a cursor or start a line."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def escape_what_stdout_cannot_encode() -> None:
    """Have `€` come out as `\\u20ac` on a Latin-1 terminal, as it does on standard error."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def quote(text: bytes) -> str:
    """Show the start of a client's text, with control characters escaped."""
    shown = repr(text[:_QUOTED_BYTES].decode(errors="replace"))
    return shown if len(text) <= _QUOTED_BYTES else f"{shown}..."


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return a `; did you mean …?` to append to an error, or nothing."""
    by_lower_case = {each.lower(): each for each in known}
    close = difflib.get_close_matches(word.lower(), by_lower_case, n=1)
    return f"; did you mean {by_lower_case[close[0]]}?" if close else ""
