"""Runs one session's Python, and keeps its effects away from the server's own streams."""

import ast
import builtins
import io
import itertools
import keyword
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from types import CodeType
from typing import NamedTuple

FILENAME = "<manhole>"

Names = Callable[[], Mapping[str, object]]


class ExitStatus(NamedTuple):
    """How a piece of code ended."""

    code: int = 0
    #: The code asked to end the session.
    exited: bool = False


class _Stream(io.TextIOBase):
    """Shares its list with the other stream, so that their order is kept."""

    encoding = "utf-8"

    def __init__(self, written: list[tuple[bool, str]], is_error: bool) -> None:
        self._written = written
        self._is_error = is_error

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        if text:
            self._written.append((self._is_error, text))
        return len(text)


class Interpreter:
    """Runs an operator's Python, with variables that last as long as the session."""

    def __init__(self, names: Names, on_code: Callable[[str], None]) -> None:
        self._names = names
        self._on_code = on_code
        self._variables: dict[str, object] = {"__name__": "__manhole__"}

    def run(self, source: str, show: Callable[[str, bool], None]) -> ExitStatus:
        """Run statements until one fails, then `show(text, is_error)` what they printed."""
        written: list[tuple[bool, str]] = []
        out, err = _Stream(written, False), _Stream(written, True)
        ending = ExitStatus()
        try:
            with self._streams(out, err):
                statements = _compile(source)
            for text, code in statements:
                self._variables.update(self._names())
                self._on_code(text)
                with self._streams(out, err):
                    exec(code, self._variables)
        except SystemExit as request:
            if request.code is None or isinstance(request.code, int):
                ending = ExitStatus((request.code or 0) % 256, exited=True)
            else:
                err.write("".join(traceback.format_exception_only(request)))
                ending = ExitStatus(1, exited=True)
        except BaseException as error:
            err.write(_describe(error))
            ending = ExitStatus(1)
        for is_error, pieces in itertools.groupby(written, key=lambda piece: piece[0]):
            show("".join(text for _, text in pieces), is_error)
        return ending

    def completions(self, dotted: str) -> list[str]:
        """Return the names that the last part of `a.b.c` may be the start of."""
        *path, start = dotted.split(".")
        try:
            self._variables.update(self._names())
            scope = vars(builtins) | self._variables
            known = [*scope, *keyword.kwlist]
            if path:
                owner = scope[path[0]]
                for name in path[1:]:
                    owner = getattr(owner, name)
                known = dir(owner)
        except Exception:
            return []
        matches = {name for name in known if name.startswith(start) and name.isidentifier()}
        return sorted(name for name in matches if start or not name.startswith("_"))

    @contextmanager
    def _streams(self, out: _Stream, err: _Stream) -> Iterator[None]:
        saved = sys.stdin, sys.stdout, sys.stderr, sys.displayhook
        # With the server's own stdin, `input()` would block the reactor and `exit()` close it.
        sys.stdin, sys.stdout, sys.stderr, sys.displayhook = io.StringIO(), out, err, self._display
        try:
            with warnings.catch_warnings():
                warnings.showwarning = _show_warning
                yield
        finally:
            sys.stdin, sys.stdout, sys.stderr, sys.displayhook = saved

    def _display(self, value: object) -> None:
        # Python's own hook keeps `_` in the builtins, where every session would share it.
        if value is not None:
            print(repr(value))
            self._variables["_"] = value


def _show_warning(message: object, category: type[Warning], *_: object, **__: object) -> None:
    print(f"{category.__name__}: {message}", file=sys.stderr)


def _compile(source: str) -> list[tuple[str, CodeType]]:
    """Return each top-level statement's text and code. After a syntax error, none may run."""
    tree = ast.parse(source, FILENAME)
    # Splitting once keeps a long script linear. Columns count bytes.
    lines = source.encode().splitlines(keepends=True)
    statements = []
    for node in tree.body:
        if decorators := getattr(node, "decorator_list", None):
            first, column = decorators[0].lineno, 0
        else:
            first, column = node.lineno, node.col_offset
        *whole, last = lines[first - 1 : node.end_lineno]
        text = b"".join([*whole, last[: node.end_col_offset]])[column:].decode()
        statements.append((text, compile(ast.Interactive([node]), FILENAME, "single")))
    return statements


def _describe(error: BaseException) -> str:
    """Return the traceback without the frames that parse and run the code."""
    frames = error.__traceback__
    while frames is not None and frames.tb_frame.f_globals.get("__name__") in (__name__, "ast"):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames))
