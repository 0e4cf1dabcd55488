"""`zappy tournament`."""

import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Annotated

from msgspec import Struct
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from zappy.arena.plan import read_plan
from zappy.arena.report import report_html
from zappy.arena.runner import ClusterRunner, LocalRunner, Runner
from zappy.arena.standings import standings, write_tables
from zappy.arena.store import Store
from zappy.arena.tournament import Tournament
from zappy.cli.progress import progress_bar
from zappy.net.errors import UserError
from zappy.net.flags import Parser
from zappy.net.settings import Jobs, Setting, parse_flags_and_words


class TournamentSettings(Struct, frozen=True, kw_only=True):
    out: Annotated[
        Path | None, Setting("folder of results (default: zappy-results/FILE)", metavar="DIR")
    ] = None
    jobs: Jobs = None
    scheduler: Annotated[str | None, Setting("play on this Dask cluster", metavar="ADDRESS")] = None


def main(program: str, arguments: Sequence[str]) -> int:
    parser = Parser(program, "Play a tournament, or go on with one that was interrupted.")
    parser.add_argument("file", metavar="FILE.toml", type=Path)
    settings, words = parse_flags_and_words(TournamentSettings(), arguments, parser)
    plan = read_plan(words.file)
    folder = settings.out or Path("zappy-results", words.file.stem)
    runner: Runner = (
        ClusterRunner(settings.scheduler) if settings.scheduler else LocalRunner(settings.jobs)
    )
    try:
        with (
            closing(runner),
            closing(Store(folder, plan.fingerprints)) as store,
            progress_bar() as bar,
        ):
            task = bar.add_task("")

            def show_progress(title: str, done: int, total: int) -> None:
                bar.update(task, description=title, completed=done, total=total, refresh=True)

            tournament = Tournament(plan, folder, store, runner, show_progress)
            tournament.play()
            write_tables(tournament, folder)
            (folder / "index.html").write_text(report_html(tournament), "utf-8")
    except KeyboardInterrupt:
        print(f"Finished games are kept in {folder}. The same command goes on.", file=sys.stderr)
        raise
    except OSError as error:
        raise UserError(f"cannot write {error.filename or folder}: {error.strerror}") from None
    _show(tournament)
    earlier = f", {tournament.resumed} of them from an earlier run" if tournament.resumed else ""
    print(f"{len(tournament.results())} games{earlier}. The report is {folder / 'index.html'}")
    return 0


def _show(tournament: Tournament) -> None:
    figures = (
        Column(title, justify="right") for title in ("Rating", "Won", "Drawn", "Lost", "Forfeited")
    )
    table = Table("", Column("Bot", overflow="fold"), *figures, box=box.SIMPLE_HEAD)
    for row in standings(tournament):
        rating = f"{row.rating:.1f} ± {row.uncertainty:.1f}"
        table.add_row(str(row.place), Text(row.bot), rating, *map(str, row[4:]))
    Console().print(table)
