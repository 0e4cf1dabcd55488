"""A line editor for an ANSI terminal.

Conch's `recvline` edits bytes, drops all but ASCII, and loses its place on a line that wraps.
"""

import enum
import re
import textwrap
import unicodedata
from collections.abc import Callable, Iterator
from itertools import takewhile

from zappy.base.text import CLEAR_SCREEN

MAX_HISTORY = 1000
INDENT = "    "

_KEY = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1bO[@-~]|\x1b[ -~]|.", re.DOTALL)
_UNFINISHED_KEY = re.compile(r"\x1b(\[[0-?]{0,16}|O)?\Z")
_DOTTED_NAME = re.compile(r"[\w.]*")


class Signal(enum.Enum):
    INTERRUPT = enum.auto()
    END = enum.auto()


class Editor:
    """Turns keys into lines, with readline's main keys, a history and completion."""

    def __init__(
        self, draw: Callable[[str], None], completions: Callable[[str], list[str]], columns: int
    ) -> None:
        self._draw = draw
        self._completions = completions
        self._columns = columns
        self._prompt = ""
        # The line, on either side of the cursor.
        self._left = self._right = ""
        self._cursor = (0, 0)
        self._history: list[str] = []
        # The history and the new line, with any edits made while browsing.
        self._drafts = [""]
        self._draft = 0
        self._unfinished_key = self._previous_key = ""

    def begin(self, prompt: str) -> None:
        """Start an empty line. The terminal's cursor must be at the start of a row."""
        self._prompt, self._left, self._right = prompt, "", ""
        self._drafts, self._draft = [*self._history, ""], len(self._history)
        self._cursor = self._advance((0, 0), prompt)
        self._draw(prompt)

    def resize(self, columns: int) -> None:
        if columns != self._columns:
            self._columns = columns
            # Most terminals have wrapped the line anew already.
            self._cursor = self._advance((0, 0), self._prompt + self._left)
            self._set(self._left, self._right)

    def feed(self, text: str) -> Iterator[str | Signal]:
        """Yield each finished line or signal. Call `begin` before taking the next."""
        text = self._unfinished_key + text
        cut = match.start() if (match := _UNFINISHED_KEY.search(text)) else len(text)
        self._unfinished_key = text[cut:]
        for key in _KEY.findall(text[:cut]):
            previous, self._previous_key = self._previous_key, key
            if key == "\r" or (key == "\n" and previous != "\r"):
                yield self._enter()
            elif key == "\x03":
                self._leave_line()
                yield Signal.INTERRUPT
            elif key == "\x04" and not self._left + self._right:
                self._leave_line()
                yield Signal.END
            else:
                self._edit(key)

    def _edit(self, key: str) -> None:
        left, right = self._left, self._right
        # Terminals differ in what they send for the special keys.
        match key:
            case "\x01" | "\x1b[H" | "\x1bOH" | "\x1b[1~" | "\x1b[7~":  # Ctrl-A, Home
                self._set("", left + right)
            case "\x05" | "\x1b[F" | "\x1bOF" | "\x1b[4~" | "\x1b[8~":  # Ctrl-E, End
                self._set(left + right, "")
            case "\x02" | "\x1b[D" | "\x1bOD":  # Ctrl-B, Left
                self._set(left[:-1], left[-1:] + right)
            case "\x06" | "\x1b[C" | "\x1bOC":  # Ctrl-F, Right
                self._set(left + right[:1], right[1:])
            case "\x08" | "\x7f":  # Backspace
                self._set(left[:-1], right)
            case "\x04" | "\x1b[3~":  # Ctrl-D, Delete
                self._set(left, right[1:])
            case "\x0b":  # Ctrl-K
                self._set(left, "")
            case "\x15":  # Ctrl-U
                self._set("", right)
            case "\x17":  # Ctrl-W
                self._set(left[: left.rstrip().rfind(" ") + 1], right)
            case "\x0c":  # Ctrl-L
                self._draw(CLEAR_SCREEN)
                self._cursor = (0, 0)
                self._set(left, right)
            case "\x10" | "\x1b[A" | "\x1bOA":  # Ctrl-P, Up
                self._browse(-1)
            case "\x0e" | "\x1b[B" | "\x1bOB":  # Ctrl-N, Down
                self._browse(1)
            case "\t":
                self._complete()
            case _ if unicodedata.category(key[0]) != "Cc":
                self._insert(key)

    def _enter(self) -> str:
        line = self._left + self._right
        self._leave_line()
        if line.strip() and self._history[-1:] != [line]:
            self._history = [*self._history, line][-MAX_HISTORY:]
        return line

    def _browse(self, step: int) -> None:
        if 0 <= self._draft + step < len(self._drafts):
            self._drafts[self._draft] = self._left + self._right
            self._draft += step
            self._set(self._drafts[self._draft], "")

    def _complete(self) -> None:
        if not self._left.strip():
            self._insert(INDENT)
            return
        # Matched backwards, as a search for the end of a long line would be quadratic.
        dotted = _DOTTED_NAME.findall(self._left[::-1])[0][::-1]
        names = self._completions(dotted) if dotted else []
        columns = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
        common = "".join(letters[0] for letters in columns)
        if more := common[len(dotted.rpartition(".")[2]) :]:
            self._insert(more)
        elif len(names) > 1:
            left, right = self._left, self._right
            self._leave_line()
            rows = textwrap.wrap("  ".join(names), self._columns, break_long_words=False)
            self._draw("".join(f"{row}\r\n" for row in rows))
            self._set(left, right)

    def _insert(self, text: str) -> None:
        if self._right:
            self._set(self._left + text, self._right)
            return
        # Typing at the end needs no redrawing, which keeps a long paste cheap.
        before, self._cursor = self._cursor, self._advance(self._cursor, text)
        self._left += text
        self._draw(text + _wrap_now(self._cursor) if self._cursor != before else text)

    def _leave_line(self) -> None:
        if self._right:
            self._set(self._left + self._right, "")
        self._draw("\r\n")
        self._cursor = (0, 0)

    def _set(self, left: str, right: str) -> None:
        """Replace the line, and draw it again from the prompt on."""
        erase = _move(self._cursor[0], "A") + "\r\x1b[J"
        self._left, self._right = left, right
        self._cursor = row, column = self._advance((0, 0), self._prompt + left)
        end = self._advance(self._cursor, right)
        back = _move(end[0] - row, "A") + "\r" + _move(column, "C") if right else ""
        self._draw(erase + self._prompt + left + right + _wrap_now(end) + back)

    def _advance(self, start: tuple[int, int], text: str) -> tuple[int, int]:
        """Return the row and column that writing the text leads to."""
        row, column = start
        for character in text:
            width = _width(character)
            if column + width > self._columns:
                row, column = row + 1, 0
            column += width
            if column >= self._columns:
                row, column = row + 1, 0
        return row, column


def _width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1


def _move(count: int, direction: str) -> str:
    return f"\x1b[{count}{direction}" if count else ""


def _wrap_now(position: tuple[int, int]) -> str:
    """After filling a row, a terminal stays on it until one more character comes."""
    return " \r" if position[1] == 0 else ""
