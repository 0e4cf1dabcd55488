"""A ladder's static pages: the ranking, and each bot's history."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from zappy.arena.competition import now
from zappy.arena.folder import SITE
from zappy.arena.intake.entries import fingerprint
from zappy.arena.ladder.ranking import LadderStanding, fates
from zappy.arena.ladder.run import Ladder
from zappy.arena.ladder.store import Snapshot, StoredGame
from zappy.arena.report.files import as_csv, as_json, render
from zappy.arena.report.names import short_names

_RECENT_GAMES, _GAMES_OF_A_BOT = 30, 100
_LEFT, _RIGHT, _TOP, _BOTTOM = 50, 680, 20, 220


class _Point(NamedTuple):
    x: float
    y: float
    #: The two edges of the band of uncertainty.
    upper: float
    lower: float
    is_new_version: bool
    snapshot: Snapshot


def write_ladder(ladder: Ladder) -> None:
    """Rewrite every page. Raises `UserError`."""
    store = ladder.store
    rated, standings, counts = ladder.ratings(), ladder.ranking(), fates(store.games)
    ladder.note_history(standings)
    bots = dict.fromkeys([*ladder.plan.entries, *store.newest_versions()])
    # A name is no file's name: it may hold a slash, or differ from another only in case.
    pages = {bot: f"bots/{fingerprint(bot)[:12]}.html" for bot in bots}
    common = {
        "ladder": ladder,
        "name": ladder.plan.heading.name,
        "pages": pages,
        "labels": short_names(bots),
        "replays": {g.number for g in store.games if ladder.replay_page(g.number).exists()},
    }
    files = {}
    games: defaultdict[str, list[StoredGame]] = defaultdict(list)
    for game in reversed(store.games):
        for team in game.result.teams:
            games[team.name].append(game)
    history: defaultdict[str, list[Snapshot]] = defaultdict(list)
    for snapshot in store.history:
        history[snapshot.bot].append(snapshot)
    for bot, page in pages.items():
        versions = [each for each in store.versions if each.bot == bot]
        points, grid = _chart(history[bot])
        files[page] = render(
            "ladder_bot.html",
            **common,
            bot=bot,
            standing=next((standing for standing in standings if standing.bot == bot), None),
            versions=[(each, rated[each.number], counts[each.number]) for each in versions[::-1]],
            games=games[bot][:_GAMES_OF_A_BOT],
            points=points,
            grid=grid,
        )
    files["index.html"] = render(
        "ladder.html",
        **common,
        standings=standings,
        scale=max((standing.rating + standing.uncertainty for standing in standings), default=1),
        games=store.games[::-1][:_RECENT_GAMES],
        date=now(),
    )
    files["ranking.csv"] = as_csv(LadderStanding._fields, standings)
    problems = {bot: each.public_problem for bot, each in ladder.broken.items()}
    whole = {
        "name": common["name"],
        "ranking": [r._asdict() for r in standings],
        "problems": problems,
    }
    files["ranking.json"] = as_json(whole)
    files = {f"{SITE}/{name}": data for name, data in files.items()}
    ladder.results.write(files)
    ladder.results.remove(ladder.results.made_in(f"{SITE}/bots") - files.keys())


def _chart(history: Sequence[Snapshot]) -> tuple[list[_Point], list[tuple[int, float]]]:
    """Return a point for each run, and the ratings and heights of the grid's lines."""
    if len(history) < 2:
        return [], []
    low = int(min(each.rating - each.uncertainty for each in history) // 5 * 5)
    high = int(max(each.rating + each.uncertainty for each in history) // 5 * 5 + 5)

    def height(rating: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (rating - low) / (high - low), 1)

    points = [
        _Point(
            round(_LEFT + (_RIGHT - _LEFT) * index / (len(history) - 1), 1),
            height(each.rating),
            height(each.rating + each.uncertainty),
            height(each.rating - each.uncertainty),
            index > 0 and each.version != history[index - 1].version,
            each,
        )
        for index, each in enumerate(history)
    ]
    return points, [(rating, height(rating)) for rating in range(low, high + 1, 5)]
