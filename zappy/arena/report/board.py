"""What the projector shows: its programme, and the boards between the games.

The room is behind the computer, and must not learn a result before it sees the game. So a board is
made from a `Progress` that knows only the games before it.
"""

from collections.abc import Container, Iterable
from itertools import islice, takewhile
from typing import NamedTuple

from zappy.arena.match.job import OVERRULED
from zappy.arena.report.files import render
from zappy.arena.report.names import short_names
from zappy.arena.report.standings import cut_note, verdict
from zappy.arena.report.tables import defeats, first_byes, rounds_of, stage_table
from zappy.arena.tournament.formats import KNOCKOUT
from zappy.arena.tournament.stages import PlayedStage, Progress
from zappy.arena.worth import worth_of

#: The key of the last step, which shows how the tournament stands.
NOW = "now"


class Step(NamedTuple):
    """A board, and as a rule the game that follows it."""

    #: A game's number, `2-end` for the last table of stage 2, or `NOW`.
    key: str
    #: Their addresses. A game that has nothing to show has neither.
    board: str | None
    page: str | None


def programme(progress: Progress, replays: dict[str, str]) -> list[Step]:
    """Return the steps so far, in order. `replays` has the address of each game's page."""
    # A game that ends between this answer and the request for a board must not be on that board.
    known = len(progress.record.games)

    def step(key: str, page: str | None = None) -> Step:
        return Step(key, f"board?before={key}&known={known}", page)

    steps = []
    for played in progress.stages:
        for key in _games_of([played]):
            # A game that was over before its first unit has nothing to show.
            is_shown = progress.results[key].units and key in replays
            steps.append(step(key, replays[key]) if is_shown else Step(key, None, None))
        if played is not progress.stages[-1]:
            steps.append(step(_end_of(played)))
    return [*steps, step(NOW)]


def board_html(progress: Progress, key: str, known: int | None = None) -> bytes:
    """Return the board of a step, from no more than the first `known` games that were stored."""
    ended = next((each for each in progress.stages[:-1] if _end_of(each) == key), None)
    if ended is None:
        before = list(takewhile(key.__ne__, progress.results))
    else:
        before = _games_of(progress.stages[: ended.number])
    then = _knowing(progress, set(islice(progress.record.games, known)).intersection(before))
    played = then.stages[-1]
    following = None
    if ended is not None and ended.number < played.number:
        played, following = then.stages[ended.number - 1 : ended.number + 1]
    coming, labels = progress.results.get(key), short_names(progress.plan.entries)
    games = [then.results[each] for each in _games_of([played])]
    return render(
        "board.html",
        plan=progress.plan,
        labels=labels,
        coming=coming,
        title=progress.titles.get(key),
        is_overruled=coming is not None and coming.reason == OVERRULED,
        verdict=verdict(then, labels) if then.is_over else None,
        previous=next((game for game in reversed(games) if game.units), None),
        played=played,
        is_knockout=played.stage.format == KNOCKOUT,
        rounds=rounds_of(played),
        defeats=defeats(played),
        table=stage_table(played),
        worth=worth_of(played.bots, games),
        missed=[bot for bot in progress.plan.entries if bot not in played.bots],
        following=following,
        byes=first_byes(following) if following else [],
        note=following and cut_note(then, played, labels),
    )


def _end_of(played: PlayedStage) -> str:
    return f"{played.number}-end"


def _games_of(stages: Iterable[PlayedStage]) -> list[str]:
    return [key for played in stages for meeting in played.meetings for key in meeting.games]


def _knowing(progress: Progress, keys: Container[str]) -> Progress:
    games = {key: game for key, game in progress.record.games.items() if key in keys}
    return Progress(progress.plan, progress.record._replace(games=games))
