"""The two ways in which input becomes statements: typed at a prompt, or piped as a script."""

import ast
import codeop
import re
import warnings
from typing import TYPE_CHECKING

from zappy.net.manhole.editor import Editor, Signal
from zappy.net.manhole.interpreter import FILENAME

if TYPE_CHECKING:
    from zappy.net.manhole.session import SessionChannel

# A line like this cannot start a top-level statement.
_CONTINUES = re.compile(r"$|[\s#]|(else|elif|except|finally)\b")
_UNPARSABLE = (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError)


class Prompt:
    """Behaves as Python's own interactive prompt."""

    def __init__(self, channel: "SessionChannel", columns: int) -> None:
        self._channel = channel
        self._lines: list[str] = []
        self.editor = Editor(channel.draw, channel.interpreter.completions, columns)
        self.editor.begin(">>> ")

    def feed(self, text: str) -> None:
        for entry in self.editor.feed(text):
            if entry is Signal.END:
                self._channel.finish(0)
                return
            if entry is Signal.INTERRUPT:
                self._lines.clear()
                self._channel.show("KeyboardInterrupt\n")
            else:
                self._lines.append(entry)
                source = "\n".join(self._lines)
                if not _is_unfinished(source, "single"):
                    self._lines.clear()
                    ending = self._channel.interpreter.run(source, self._show)
                    if ending.exited:
                        self._channel.finish(ending.code)
                        return
            self.editor.begin("... " if self._lines else ">>> ")

    def end_of_input(self) -> None:
        self._channel.draw("\r\n")
        self._channel.finish(0)

    def _show(self, text: str, is_error: bool) -> None:
        # The editor would draw its prompt over an unfinished line.
        self._channel.show(text.removesuffix("\n") + "\n", is_error)


class PipedScript:
    """Runs each statement as soon as it is whole, and stops at the first that fails.

    As in a file, a block ends at the next unindented statement and not at a blank line.
    """

    def __init__(self, channel: "SessionChannel") -> None:
        self._channel = channel
        self._unfinished_line = ""
        self._source = ""
        self._ended = False

    def feed(self, text: str) -> None:
        *lines, self._unfinished_line = (self._unfinished_line + text).split("\n")
        for line in lines:
            starts = not _CONTINUES.match(line)
            if starts and self._source and not _is_unfinished(self._source, "exec"):
                self._run()
            self._source += line.removesuffix("\r") + "\n"
            if starts and _is_simple(self._source):
                self._run()

    def end_of_input(self) -> None:
        self.feed("\n")
        self._run()
        if not self._ended:
            self._channel.finish(0)

    def _run(self) -> None:
        source, self._source = self._source, ""
        if self._ended:
            return
        ending = self._channel.interpreter.run(source, self._channel.show)
        if ending.exited or ending.code:
            self._ended = True
            self._channel.finish(ending.code)


def _is_unfinished(source: str, mode: str) -> bool:
    """Return whether more lines must come. Wrong code is finished: running it shows the error."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return codeop.compile_command(source, FILENAME, mode) is None
    except _UNPARSABLE:
        return False


def _is_simple(source: str) -> bool:
    """Return whether the source is whole, and no later line can add to it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(source).body
    except _UNPARSABLE:
        return False
    return not any(hasattr(each, "body") or isinstance(each, ast.Match) for each in statements)
