"""Other people's text, made safe for a log or a terminal."""

import difflib
from collections.abc import Iterable

CLEAR_SCREEN = "\x1b[H\x1b[2J"


def printable(text: str) -> str:
    """Escape whatever could move a cursor or start a line."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def suggestion(word: str, known: Iterable[str]) -> str:
    """A `; did you mean …?` to append to an error, or nothing."""
    by_lower_case = {each.lower(): each for each in known}
    close = difflib.get_close_matches(word.lower(), by_lower_case, n=1)
    return f"; did you mean {by_lower_case[close[0]]}?" if close else ""
