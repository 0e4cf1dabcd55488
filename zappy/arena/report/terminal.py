"""What a tournament and a ladder show in the terminal."""

import sys
from collections.abc import Container, Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from zappy.arena.intake.trial import Trial
from zappy.arena.intake.workshop import Admitted
from zappy.arena.ladder.ranking import LadderStanding
from zappy.arena.report.standings import Standing
from zappy.base.text import printable


def say(line: str) -> None:
    print(printable(line), flush=True)


def warn(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


def describe_problem(bot: Admitted) -> str:
    return f"{bot.problem}{f' (see {bot.log})' if bot.log else ''}"


def show_ranking(
    rows: Sequence[Standing | LadderStanding], counts: Sequence[str], broken: Container[str] = ()
) -> None:
    """Print each bot's place and rating, and those of its fields that `counts` names."""
    sign = "+/-" if Console().options.ascii_only else "±"

    def cells(row: Standing | LadderStanding) -> tuple[object, ...]:
        rating = f"{row.rating:.1f} {sign} {row.uncertainty:.1f}" if row.place else ""
        figures = (getattr(row, name) for name in counts)
        return row.place or "", row.bot, "broken" if row.bot in broken else rating, *figures

    columns = (Column(name.title(), justify="right", no_wrap=True) for name in ("rating", *counts))
    table = Table("", Column("Bot", overflow="fold"), *columns, box=box.SIMPLE_HEAD)
    _show(table, map(cells, rows))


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
