"""`zappy ladder`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from zappy.arena.folder import LADDER, SITE, ResultsFolder
from zappy.arena.intake.workshop import Workshop
from zappy.arena.ladder.plan import MOST_GAMES_A_RUN, read_ladder
from zappy.arena.ladder.run import Ladder
from zappy.arena.ladder.store import LadderStore
from zappy.arena.match.runner import Runner
from zappy.arena.report.ladder_pages import write_ladder
from zappy.arena.report.match_text import advice
from zappy.arena.report.terminal import Status, describe_problem, rating_text, say, show_ranking
from zappy.base.settings import Argument, Setting
from zappy.cli.shared.command import command
from zappy.cli.shared.event import EventSettings, check


class LadderSettings(EventSettings, frozen=True, kw_only=True):
    file: Annotated[Path, Argument("the file that lists the bots", metavar="FILE.toml")]
    games: Annotated[
        int | None,
        Setting(
            "how many games to play (default: the file's, or 20)", within=(0, MOST_GAMES_A_RUN)
        ),
    ] = None
    quiet: Annotated[bool, Setting("print only errors, so that cron mails only those")] = False


@command(LadderSettings)
def main(settings: LadderSettings) -> int:
    """Keep a ranking of bots over weeks. Each run takes in new bots and new versions, plays some
    games, and rewrites the pages in the results' folder site/.

    Examples:
      zappy ladder ladder.toml --games 40
      zappy ladder ladder.toml --quiet     # for cron
    """
    plan, folder = read_ladder(settings.file), settings.folder(settings.file)
    if settings.check:
        return check(settings, list(plan.entries.values()), plan.rules, folder)
    with (
        settings.runner() as runner,
        closing(ResultsFolder(folder, LADDER)) as results,
        closing(LadderStore(results.database, plan.game_table)) as store,
    ):
        ladder = Ladder(plan, results, store)
        news = _run(settings, ladder, Workshop(results, plan.rules, settings.jobs), runner)
    if not settings.quiet:
        _show(ladder, news, folder / SITE)
    return 0


def _run(settings: LadderSettings, ladder: Ladder, workshop: Workshop, runner: Runner) -> list[str]:
    count = ladder.plan.heading.games if settings.games is None else settings.games
    status = Status(runner.activity)

    def publish() -> None:
        status.counter("Games played")(len(ladder.played), count)
        write_ladder(ladder)

    with status.shown(settings.quiet):
        news = ladder.take_in(workshop, status.counter("Bots built"))
        ladder.tidy()
        publish()
        ladder.play(runner, count, publish)
    return news


def _show(ladder: Ladder, news: list[str], site: Path) -> None:
    for line in news:
        say(line)
    for name, bot in ladder.broken.items():
        fate = "plays on in its last working version" if name in ladder.ready else "cannot play"
        say(f"{name} {fate}: {describe_problem(bot)}")
    rows = [
        (rung.place or "", rung.bot, rating_text(*rung[2:4]) if rung.place else "", *rung[4:7])
        for rung in ladder.ranking()
    ]
    show_ranking(("Rating", "Won", "Drawn", "Lost"), rows)
    for line in advice(ladder.played):
        say(line)
    why_none = ", since fewer than two bots can play" if len(ladder.ready) < 2 else ""
    say(f"{len(ladder.played)} games played{why_none}. The ranking is {site / 'index.html'}")
