"""Shows on standard error that long work goes on."""

import math
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Self, TypeVar

from zappy.base.text import printable

if TYPE_CHECKING:
    from rich.live import Live

T = TypeVar("T")

_MOST_DETAILS = 12
_SECONDS_BETWEEN_DRAWINGS, _SECONDS_BETWEEN_LOGGED_LINES = 0.25, 30
_SECONDS_BETWEEN_STEPS = 2


class ProgressDisplay(ExitStack):
    """A line with the time so far: redrawn on a terminal, and repeated now and then into a file.

    It shows while it is entered as a context.
    """

    def __init__(
        self, details: Callable[[], list[str]] | None = None, quiet: bool = False, logs: bool = True
    ) -> None:
        """`details` gives lines to go under it, which a thread then keeps up to date.

        Without them there is no thread and no hold on the terminal, so that the caller can fork
        and a debugger can be used. Without `logs` it shows only on a terminal, so that it cannot
        get into JSON that a script reads from both outputs.
        """
        super().__init__()
        self._details = details
        self._quiet, self._logs = quiet, logs and not quiet
        self._text = ""
        self._began = self._shown_at = time.monotonic()
        self._announced_at = -math.inf
        self._live: Live | None = None

    def __enter__(self) -> Self:
        if sys.stderr.isatty() and not self._quiet:
            # Not at the top: the import takes as long as a tenth of a short match.
            from rich.console import Console
            from rich.live import Live

            self._live = Live(
                # What is printed meanwhile may hold a path, which a line break would spoil.
                console=Console(stderr=True, soft_wrap=True),
                transient=True,
                auto_refresh=False,
                redirect_stdout=bool(self._details) and sys.stdout.isatty(),
                redirect_stderr=bool(self._details),
            )
            self.enter_context(self._live).console.show_cursor()
        if self._details:
            done = threading.Event()
            (thread := threading.Thread(target=self._keep_up, args=[done], daemon=True)).start()
            self.callback(thread.join)
            self.callback(done.set)
        return self

    def show(self, text: str) -> None:
        self._text = text
        if not self._details:
            self._draw()

    def announce(self, text: str) -> None:
        """Show a step that is worth a line of its own in a file, unless one has just gone there."""
        self.show(text)
        now = time.monotonic()
        if self._live is None and self._logs and now - self._announced_at > _SECONDS_BETWEEN_STEPS:
            self._announced_at = self._shown_at = now
            print(printable(f"{_minutes(now - self._began)}  {text}"), file=sys.stderr, flush=True)

    @contextmanager
    def out_of_the_way(self) -> Iterator[None]:
        """Leave the terminal to the block, as for a question to the user."""
        if self._live is not None:
            self._live.stop()
        yield
        if self._live is not None:
            self._live.update("")
            self._live.start()
            self._live.console.show_cursor()

    def counter(self, what: str) -> Callable[[int, int], None]:
        """Return a function that shows how many of all are done, and how long the rest may take."""
        began = time.monotonic()

        def count(done: int, total: int) -> None:
            left = done and (time.monotonic() - began) * (total - done) / done
            guess = f", about {_minutes(left)} left" if left >= 1 else ""
            self.show(f"{what}: {done} of {total}{guess}")

        return count

    def counted(self, what: str, items: Iterable[T], total: int) -> Iterator[T]:
        """Yield the items, and show how many have come."""
        (count := self.counter(what))(0, total)
        for done, item in enumerate(items, 1):
            count(done, total)
            yield item

    def _keep_up(self, done: threading.Event) -> None:
        while not done.wait(_SECONDS_BETWEEN_DRAWINGS):
            self._draw()

    def _draw(self) -> None:
        now, details = time.monotonic(), self._details() if self._details else []
        if len(details) > _MOST_DETAILS:
            details = [*details[:_MOST_DETAILS], f"and {len(details) - _MOST_DETAILS} more"]
        lines = [f"{_minutes(now - self._began)}  {self._text}", *(f"  {each}" for each in details)]
        text = "\n".join(map(printable, lines))
        if self._live is not None:
            from rich.text import Text

            # The space sets it apart from what a bot or a debugger prints next.
            self._live.update(Text(f"{text} ", no_wrap=True, overflow="crop"), refresh=True)
        elif now - self._shown_at > _SECONDS_BETWEEN_LOGGED_LINES and self._logs:
            self._shown_at = now
            print(text, file=sys.stderr, flush=True)


def _minutes(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(int(seconds), 60))
