"""Shows on standard error that long work goes on."""

import shutil
import sys
import time
from typing import TYPE_CHECKING

from zappy.base.text import printable

if TYPE_CHECKING:
    from rich.progress import Progress

_SECONDS_BETWEEN_LOGGED_LINES = 30


def progress_bar() -> "Progress":
    """Return a bar that shows only on a terminal."""
    # Not at the top: the import takes as long as a tenth of a short match.
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    console = Console(stderr=True)
    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    # No thread refreshes it, since worker processes are forked while it shows.
    return Progress(
        *columns,
        console=console,
        transient=True,
        auto_refresh=False,
        disable=not console.is_terminal,
    )


class ProgressLine:
    """One line that is rewritten on a terminal, and repeated now and then into a file."""

    def __init__(self, quiet_in_files: bool = False) -> None:
        self._quiet_in_files = quiet_in_files
        self._logged_at = time.monotonic()

    def show(self, text: str) -> None:
        if sys.stderr.isatty():
            text = printable(text)[: shutil.get_terminal_size().columns - 1]
            print(f"\r{text}\x1b[K", end="", file=sys.stderr, flush=True)
        elif time.monotonic() - self._logged_at > _SECONDS_BETWEEN_LOGGED_LINES:
            self._logged_at = time.monotonic()
            if text and not self._quiet_in_files:
                print(printable(text), file=sys.stderr, flush=True)

    def close(self) -> None:
        self.show("")
