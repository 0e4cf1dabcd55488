"""`zappy ladder`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from zappy.arena.competition import publishing
from zappy.arena.folder import LADDER, SITE
from zappy.arena.intake.admitted import with_teammates
from zappy.arena.ladder.plan import MOST_GAMES_A_RUN, read_ladder
from zappy.arena.ladder.run import Ladder
from zappy.arena.ladder.store import LadderStore
from zappy.arena.match.teammates import TRIED_ALONE
from zappy.arena.report.ladder_pages import write_ladder
from zappy.arena.report.match_text import advice
from zappy.arena.report.terminal import describe_problem, say, show_lacks, show_ranking
from zappy.base.settings import Setting
from zappy.cli.shared.command import command
from zappy.cli.shared.event import EventSettings, check, open_venue

#: Each game moves every rating a little, and so changes every page.
_SECONDS_BETWEEN_REWRITES = 60


class LadderSettings(EventSettings, frozen=True, kw_only=True):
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
    settings.require_check_for_its_flags()
    plan = read_ladder(settings.file)
    if settings.check:
        return check(settings, plan)
    count = plan.heading.games if settings.games is None else settings.games
    with (
        open_venue(settings, plan, LADDER, settings.quiet) as (results, workshop, runner, progress),
        closing(LadderStore(results.database, plan.game_table)) as store,
    ):
        ladder = Ladder(plan, results, store)
        news = ladder.take_in(workshop, progress.counter("Bots built"))
        ladder.tidy()
        if count and len(ladder.ready) > 1:
            tried = progress.counter(TRIED_ALONE)
            ladder.ready = with_teammates(ladder.ready, plan.rules, runner, tried)
        show_count = progress.counter("Games played")
        with publishing(lambda _: write_ladder(ladder), _SECONDS_BETWEEN_REWRITES) as changed:

            def on_change() -> None:
                show_count(len(ladder.played), count)
                changed()

            ladder.play(runner, count, on_change)
    if not settings.quiet:
        _show(ladder, news, settings.folder / SITE)
    return 0


def _show(ladder: Ladder, news: list[str], site: Path) -> None:
    for line in news:
        say(line)
    for name, bot in ladder.broken.items():
        fate = "plays on in its last working version" if name in ladder.ready else "cannot play"
        say(f"{name} {fate}: {describe_problem(bot)}")
    show_lacks(ladder.ready.values(), ladder.played)
    show_ranking(ladder.ranking(), ("won", "drawn", "lost"))
    for line in advice(ladder.played):
        say(line)
    why_none = ", since fewer than two bots can play" if len(ladder.ready) < 2 else ""
    say(f"{len(ladder.played)} games played{why_none}. The ranking is {site / 'index.html'}")
