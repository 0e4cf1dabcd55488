"""A ladder's static pages: the ranking, and each bot's history."""

from collections.abc import Sequence
from typing import NamedTuple

from zappy.arena.folder import SITE
from zappy.arena.intake.entries import fingerprint
from zappy.arena.ladder.ranking import Rung, fates, ranking, version_ratings
from zappy.arena.ladder.run import Ladder
from zappy.arena.ladder.store import Snapshot, now
from zappy.arena.report.files import as_csv, as_json, render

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
    rated = version_ratings(store.versions, store.games)
    rungs = ranking(ladder.current(), rated, store.games)
    ladder.note_history(rungs)
    bots = dict.fromkeys([*ladder.plan.entries, *store.newest_versions()])
    # A name is no file's name: it may hold a slash, or differ from another only in case.
    pages = {bot: f"bots/{fingerprint(bot)[:12]}.html" for bot in bots}
    common = {
        "ladder": ladder,
        "name": ladder.plan.heading.name,
        "pages": pages,
        "replays": {g.number for g in store.games if ladder.replay_page(g.number).exists()},
    }
    files = {}
    for bot, page in pages.items():
        games = [g for g in store.games if any(team.name == bot for team in g.result.teams)]
        versions = [each for each in store.versions if each.bot == bot]
        points, grid = _chart([each for each in store.history if each.bot == bot])
        files[page] = render(
            "ladder_bot.html",
            **common,
            bot=bot,
            rung=next((rung for rung in rungs if rung.bot == bot), None),
            versions=[(each, rated[each.number], fates(each, games)) for each in versions[::-1]],
            games=games[::-1][:_GAMES_OF_A_BOT],
            points=points,
            grid=grid,
        )
    files["index.html"] = render(
        "ladder.html",
        **common,
        rungs=rungs,
        scale=max((rung.rating + rung.uncertainty for rung in rungs), default=1),
        games=store.games[::-1][:_RECENT_GAMES],
        date=now(),
    )
    files["ranking.csv"] = as_csv(Rung._fields, rungs)
    problems = {bot: each.public_problem for bot, each in ladder.broken.items()}
    whole = {"name": common["name"], "ranking": [r._asdict() for r in rungs], "problems": problems}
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
