"""A tournament's overall standings, and what may truly be said of them."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from zappy.arena.match.job import OVERRULED, WALKOVER
from zappy.arena.ratings import outcomes_of, rate
from zappy.arena.report.tables import stage_table
from zappy.arena.tournament.formats import KNOCKOUT, Meeting
from zappy.arena.tournament.stages import PlayedStage, Progress
from zappy.arena.worth import FLUKES, worth_of

_MOST_NAMED = 6


class Standing(NamedTuple):
    place: int
    bot: str
    rating: float
    uncertainty: float
    won: int
    drawn: int
    lost: int
    forfeited: int
    version: str | None
    #: As in `Worth`. Released readers of the CSV file count on the order of the fields above.
    level: int | None
    won_by_crash: int
    won_by_head_count: int


def standings(progress: Progress) -> list[Standing]:
    results = progress.results.values()
    rated = rate(progress.ranking, outcomes_of(results))
    counts = Counter((t.name, game.fate(t.name)) for game in results for t in game.teams)
    counts.update((t.name, "forfeited") for game in results for t in game.teams if t.forfeit)
    versions = {name: each.version for name, each in progress.record.entered.items()}
    worth = worth_of(progress.ranking, results)
    return [
        Standing(
            place,
            bot,
            round(rated[bot].mean, 2),
            round(rated[bot].uncertainty, 2),
            counts[bot, "won"],
            counts[bot, "drawn"],
            counts[bot, "lost"],
            counts[bot, "forfeited"],
            versions.get(bot),
            *worth[bot],
        )
        for bot, place in _places(progress).items()
    ]


def _places(progress: Progress) -> dict[str, int]:
    """A bot's place comes from the last stage that it entered."""
    places: dict[str, int] = {}
    for played in reversed(progress.stages):
        first_free = len(places) + 1
        for row in stage_table(played).rows:
            places.setdefault(row.bot, max(row.place, first_free))
    # A first stage with `top` leaves some bots out altogether.
    return places | {bot: len(places) + 1 for bot in progress.ranking if bot not in places}


def verdict(progress: Progress, labels: Mapping[str, str] | None = None) -> str:
    """Say who has won, and if that was by a fluke. `labels` has what to call the bots."""
    called = labels or {bot: bot for bot in progress.ranking}
    if not progress.is_over:
        return f"Not finished: {len(progress.results)} of at least {progress.fewest_games()} games."
    last = progress.stages[-1]
    if last.stage.format == KNOCKOUT:
        final = last.meetings[-1]
        winner, games = final.advancing, list(final.games.values())
        (loser,) = set(final.bots) - {winner}
        score = f"{final.wins(winner)}–{final.wins(loser)}"
        flukes = _flukes_in(final)
        winner, loser = called[winner], called[loser]
        if final.winner is None:
            return (
                f"{winner} is placed first only as the better seed: "
                f"the final against {loser} ended {score}."
            )
        if all(game.reason == WALKOVER for game in games):
            return f"{winner} wins, since {loser} could not play the final."
        ruled = ", after a ruling" if any(game.reason == OVERRULED for game in games) else ""
        return f"{winner} wins, {score} in the final against {loser}{ruled}.{flukes}"
    best = [row.bot for row in stage_table(last).rows if row.place == 1]
    if len(best) > 1:
        return f"No winner: {listed([called[bot] for bot in best])} are level."
    return f"{called[best[0]]} wins.{_flukes_of_winner(last, best[0])}"


def _flukes_of_winner(played: PlayedStage, bot: str) -> str:
    """Return a sentence, after a space, if most of a bot's wins in a stage were flukes."""
    games = (game for meeting in played.meetings for game in meeting.games.values())
    wins = [game.fluke for game in games if game.winner == bot]
    if 2 * (count := len(wins) - wins.count(None)) <= len(wins):
        return ""
    causes = " or ".join(words for fluke, words in FLUKES.items() if fluke in wins)
    share = "every game" if count == len(wins) else f"{count} of the {len(wins)} games"
    where = " in the last stage" if played.number > 1 else ""
    return f" {causes.capitalize()} decided {share} that it won{where}."


def _flukes_in(final: Meeting) -> str:
    """Return a sentence, after a space, for each kind of fluke that decided a game of the final."""
    counts = Counter(game.fluke for game in final.games.values())
    total = len(final.games)
    return "".join(
        f" {words.capitalize()} decided "
        + ("it." if counts[fluke] == total else f"{counts[fluke]} of its {total} games.")
        for fluke, words in FLUKES.items()
        if counts[fluke]
    )


def cut_note(progress: Progress, played: PlayedStage, labels: Mapping[str, str]) -> str | None:
    """Say so if seeding, and not this stage's games, chose who went on to the next."""
    if played is progress.stages[-1]:
        return None
    rows, size = stage_table(played).rows, len(progress.stages[played.number].bots)
    if size >= len(rows) or rows[size - 1].place != rows[size].place:
        return None
    level = [row.bot for row in rows if row.place == rows[size].place]
    chosen = [labels[bot] for bot in level if bot in progress.stages[played.number].bots]
    level = [labels[bot] for bot in level]
    return f"{listed(level)} were level, and seeding alone let {listed(chosen)} go on."


def listed(names: list[str]) -> str:
    if len(names) > _MOST_NAMED:
        names = [*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
