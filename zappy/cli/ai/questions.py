"""Puts the questions of a match that is held to the person who has started it."""

import signal
import sys
from contextlib import redirect_stdout, suppress
from typing import TextIO

from zappy.arena.match.job import Question
from zappy.base.text import printable


def ask(question: Question, output: TextIO) -> str | None:
    """Show a question, and return the line that is typed, or None at the end of the input."""
    is_typed = sys.stdin is not None and sys.stdin.isatty()
    if is_typed:
        with suppress(ImportError):
            import readline  # noqa: F401 (it gives `input` line editing and a history)
    print(
        *(f"{printable(line.expandtabs())}\n" for line in question.lines),
        sep="",
        end="",
        file=output,
    )
    try:
        with redirect_stdout(output):
            line = input(printable(question.prompt))
    except (EOFError, OSError, RuntimeError):
        print(file=output, flush=True)
        if question.needs_an_answer and not is_typed:
            print("The input has ended, so the game is held until Ctrl-C.", file=output, flush=True)
            while True:
                signal.pause()
        return None
    if not is_typed:
        print(printable(line), file=output, flush=True)
    return line
