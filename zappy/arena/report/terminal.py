"""What a tournament and a ladder show in the terminal."""

import sys
from collections.abc import Container, Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from zappy.arena.intake.admitted import Admitted, lack_behind_a_forfeit
from zappy.arena.intake.trial import Trial
from zappy.arena.ladder.ranking import LadderStanding
from zappy.arena.match.job import MatchResult
from zappy.arena.report.names import short_names
from zappy.arena.report.standings import Standing
from zappy.base.text import printable
from zappy.replay.result import describe_mistake


def say(line: str) -> None:
    print(printable(line), flush=True)


def warn(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


def describe_problem(bot: Admitted) -> str:
    log = f" (see {bot.log})" if bot.failed_build else ""
    return f"{bot.problem}{log}{f'; {bot.remedy}' if bot.remedy else ''}"


def show_lacks(bots: Iterable[Admitted], games: Iterable[MatchResult]) -> None:
    """Name each bot whose forfeits may be this computer's fault."""
    teams = [team for game in games for team in game.teams]
    for bot in bots:
        if lack := lack_behind_a_forfeit(bot, teams):
            say(f"{bot.name} forfeited, and did not find {lack.needs} here; {lack.remedy}")


def show_ranking(
    rows: Sequence[Standing | LadderStanding], counts: Sequence[str], broken: Container[str] = ()
) -> None:
    """Print each bot's place, rating, level and flukes, and the fields that `counts` names."""
    console = Console()
    sign, ellipsis = ("+/-", "~") if console.options.ascii_only else ("±", "…")
    flukes = {row.bot: row.won_by_crash + row.won_by_head_count for row in rows}
    titles = ["Rating", "Level", *map(str.title, counts), "Flukes"]

    def cells(row: Standing | LadderStanding) -> tuple[object, ...]:
        rating = f"{row.rating:.1f} {sign} {row.uncertainty:.1f}" if row.place else ""
        figures = (row.level or "-", *(getattr(row, name) for name in counts), flukes[row.bot])
        return row.place or "", labels[row.bot], "broken" if row.bot in broken else rating, *figures

    # Each column has two spaces before it. The place, the margins and a rating's rest take 16.
    room = console.width - sum(len(title) + 2 for title in titles) - 16
    width = max(room, 10) if sys.stdout.isatty() else sys.maxsize
    labels = short_names(flukes, width, ellipsis)
    columns = (Column(title, justify="right", no_wrap=True) for title in titles)
    bot = Column("Bot", overflow="fold")
    _show(Table("", bot, *columns, box=box.SIMPLE_HEAD, collapse_padding=True), map(cells, rows))
    if any(flukes.values()):
        say("Flukes are wins that a rival's crash, or a head count at level 1, decided.")


def show_trials(trials: Sequence[Trial]) -> None:
    words = {True: "yes", False: "NO", None: "-"}

    def cells(t: Trial) -> tuple[object, ...]:
        plays = t.plays if t.connects else None
        players = f"{t.players}/{t.slots}" if t.connects else "-"
        idle = "-" if t.idle is None else f"{t.idle:.0%}"
        return (
            t.name,
            words[t.builds],
            words[t.connects],
            words[plays],
            players,
            t.active if t.connects else "-",
            idle,
            t.level or "-",
        )

    steps = (Column(title, no_wrap=True) for title in ("Builds", "Connects", "Plays"))
    figures = (
        Column(t, justify="right", no_wrap=True)
        for t in ("Players/slots", "Active", "Idle", "Level")
    )
    show_table([Column("Bot", overflow="fold"), *steps, *figures], map(cells, trials))
    for trial in (each for each in trials if each.why or each.remarks or each.mistakes):
        say(f"{trial.name}: {trial.why or 'it plays'}")
        for line in (*trial.remarks, *(f"mistake: {describe_mistake(m)}" for m in trial.mistakes)):
            say(f"  - {line}")
        if trial.why and trial.last_output:
            for line in (*(f"| {each}" for each in trial.last_output), f"More is in {trial.log}"):
                say(f"  {line}")
        if trial.remedy:
            say(f"  To mend: {trial.remedy}")
        say("")
    untried = sum(trial.builds is None for trial in trials)
    unknown = f", and {untried} could not be tried" if untried else ""
    say(f"{sum(bool(trial.plays) for trial in trials)} of {len(trials)} bots play{unknown}.")


def show_table(columns: Sequence[Column], rows: Iterable[Sequence[object]]) -> None:
    _show(Table(*columns, box=box.SIMPLE_HEAD, collapse_padding=True), rows)


def _show(table: Table, rows: Iterable[Sequence[object]]) -> None:
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    # In a file or a pipe, a row stays on one line, where grep finds it.
    console = Console() if sys.stdout.isatty() else Console(width=1000)
    with console.capture() as captured:
        console.print(table)
    print(*(line.rstrip() for line in captured.get().splitlines()), sep="\n")
