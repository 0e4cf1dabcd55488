"""What a tournament and a ladder show in the terminal."""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console, Group
from rich.live import Live
from rich.table import Column, Table
from rich.text import Text

from zappy.arena.intake.trial import Trial
from zappy.arena.intake.workshop import Admitted
from zappy.base.text import printable

_MOST_GAMES_SHOWN = 12
_SECONDS_BETWEEN_LOGGED_LINES = 30


class Status:
    """The total and the running games: kept up to date on a terminal, and now and then in a log."""

    def __init__(self, activity: Callable[[], list[str]]) -> None:
        self.total = ""
        self._activity = activity
        self._began = time.monotonic()
        self._console = Console(stderr=True)

    def counter(self, what: str) -> Callable[[int, int], None]:
        return lambda done, total: setattr(self, "total", f"{what}: {done} of {total}")

    def _lines(self) -> list[str]:
        minutes, seconds = divmod(int(time.monotonic() - self._began), 60)
        games = [f"  {line}" for line in self._activity()]
        if len(games) > _MOST_GAMES_SHOWN:
            games[_MOST_GAMES_SHOWN:] = [f"  and {len(games) - _MOST_GAMES_SHOWN} more"]
        return list(map(printable, [f"{minutes}:{seconds:02}  {self.total}", *games]))

    def _drawn(self) -> Group:
        return Group(*(Text(line, no_wrap=True, overflow="crop") for line in self._lines()))

    @contextmanager
    def shown(self, is_quiet: bool = False) -> Iterator[None]:
        if self._console.is_terminal and not is_quiet:
            with Live(
                console=self._console,
                get_renderable=self._drawn,
                transient=True,
                redirect_stdout=sys.stdout.isatty(),
            ):
                yield
            return
        done = threading.Event()

        def log() -> None:
            while not (is_quiet or done.wait(_SECONDS_BETWEEN_LOGGED_LINES)):
                print(*self._lines(), sep="\n", file=sys.stderr, flush=True)

        threading.Thread(target=log, daemon=True).start()
        try:
            yield
        finally:
            done.set()


def say(line: str) -> None:
    print(printable(line), flush=True)


def warn(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


def describe_problem(bot: Admitted) -> str:
    return f"{bot.problem}{f' (see {bot.log})' if bot.log else ''}"


def show_ranking(figures: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A row has a place, a bot's name, and then the `figures`."""
    columns = (Column(title, justify="right", no_wrap=True) for title in figures)
    _show(Table("", Column("Bot", overflow="fold"), *columns, box=box.SIMPLE_HEAD), rows)


def rating_text(mean: float, uncertainty: float) -> str:
    sign = "+/-" if Console().options.ascii_only else "±"
    return f"{mean:.1f} {sign} {uncertainty:.1f}"


def show_trials(trials: Sequence[Trial]) -> None:
    words = {True: "yes", False: "NO", None: "-"}
    steps = (Column(title, no_wrap=True) for title in ("Builds", "Connects", "Plays"))
    name = Column("Bot", overflow="fold", max_width=24 if sys.stdout.isatty() else None)
    why = Column("Why not", overflow="fold")
    _show(
        Table(name, *steps, why, box=box.SIMPLE_HEAD, collapse_padding=True),
        ((t.name, words[t.builds], words[t.connects], words[t.plays], t.why or "") for t in trials),
    )
    for trial in trials:
        if not trial.plays and trial.last_output:
            say(f"{trial.name}: {trial.log} ends with")
            for line in trial.last_output:
                say(f"  | {line}")
    untried = sum(trial.builds is None for trial in trials)
    unknown = f", and {untried} could not be tried" if untried else ""
    say(f"{sum(bool(trial.plays) for trial in trials)} of {len(trials)} bots play{unknown}.")


def _show(table: Table, rows: Iterable[Sequence[object]]) -> None:
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    # In a file or a pipe, a row stays on one line, where grep finds it.
    console = Console() if sys.stdout.isatty() else Console(width=1000)
    with console.capture() as captured:
        console.print(table)
    print(*(line.rstrip() for line in captured.get().splitlines()), sep="\n")
