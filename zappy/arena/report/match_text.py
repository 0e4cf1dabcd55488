"""A match's results in words. The lines hold bots' text as it came."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from zappy.arena.match.entrant import FOUND_PER_SLOT
from zappy.arena.match.job import MatchResult
from zappy.arena.report.statistics import Summary
from zappy.replay.result import (
    Mistake,
    describe_mistake,
    describe_reproducibility,
    describe_team,
    describe_tries,
)

ENDINGS = {
    "elevation": "by elevation",
    "forfeit": "by forfeit",
    "unit_limit": "at the limit of units",
    "all_out": "with every team out",
}
_SHARED_BY_CHANCE = 0.05
_USE_COMPARE = " For two versions of one bot, use zappy compare."


def describe_ending(result: MatchResult) -> str:
    """Say how a game ended and, if two teams had the best level, what told them apart."""
    words = f"{ENDINGS.get(result.reason, result.reason)}, after {result.units:,} units"
    return words + _tie_break(result)


def _tie_break(result: MatchResult) -> str:
    ranked = sorted((t.forfeit is None, t.standing) for t in result.teams)[::-1]
    if result.winner is None or result.reason not in ("unit_limit", "all_out"):
        return ""
    (stayed, best), (rival_stayed, second) = ranked[:2]
    if stayed != rival_stayed or best[0] != second[0]:
        return ""
    why = "with more players there" if best[1] > second[1] else "by reaching it sooner"
    return f": at the same level, {why}"


def describe_game(result: MatchResult, folder: Path) -> Iterator[str]:
    verdict = "Nobody wins" if result.winner is None else f"{result.winner} wins"
    yield (
        f"{verdict} {ENDINGS[result.reason]}, after {result.units} units "
        f"and {result.seconds} s (seed {result.seed}){_tie_break(result)}"
    )
    for team in result.teams:
        yield from (f"  {line}" for line in describe_team(team, result.clock))
    yield from describe_tries(result)
    if result.clock != "realtime":
        yield describe_reproducibility(result)
    yield from (
        *on_shared_rituals([result], _USE_COMPARE),
        *_on_teammates([result]),
        *_notes([result]),
    )
    yield f"The result and the bots' output are in {folder}"


def describe_games(summary: Summary, results: Sequence[MatchResult], folder: Path) -> Iterator[str]:
    for bot in summary.bots:
        low, high = bot.interval
        units = f", in a median of {bot.median_units:g} units" if bot.median_units else ""
        yield (
            f"{bot.name} won {bot.wins} of {summary.games}: {bot.win_rate:.0%} "
            f"(95% interval {low:.0%} to {high:.0%}){units}"
        )
    if summary.p_value is not None:
        first, second = (bot.name for bot in summary.bots[:2])
        verdict = "significant" if summary.significant else "not significant; more games may tell"
        maps = f"{summary.maps} map{'s' * (summary.maps > 1)}"
        yield (
            f"Draws: {summary.draws}. The difference between {first} and {second} "
            f"is {verdict} (p = {summary.p_value:.2g}, over {maps})."
        )
    for bot in summary.bots:
        failures = [
            (number, team)
            for number, result in enumerate(results, 1)
            for team in result.teams
            if team.name == bot.name and (team.forfeit or team.trouble)
        ]
        if failures:
            number, team = failures[0]
            why = team.forfeit or team.trouble
            yield f"{bot.name} failed in {len(failures)} games, first in {number}: {why}"
            if team.last_output:
                yield f"    {folder / str(number) / team.log} had:"
                yield from (f"    | {line}" for line in team.last_output)
        yield from _mistakes(bot.name, results)
    yield from (
        *on_shared_rituals(results, _USE_COMPARE),
        *_on_teammates(results),
        *advice(results),
    )
    yield f"The results and the bots' output are in {folder}"


def on_shared_rituals(results: Sequence[MatchResult], remedy: str = "") -> Iterator[str]:
    """Say so if teams rose together more often than strangers do who meet by chance."""
    shared = sum(result.shared_rituals or 0 for result in results)
    rituals = sum(result.rituals or 0 for result in results)
    if shared > max(1, rituals * _SHARED_BY_CHANCE):
        yield (
            f"The teams shared rituals: {shared} of {rituals} raised players of more than one. "
            f"So a win was not one team's own work.{remedy}"
        )


def _on_teammates(results: Sequence[MatchResult]) -> Iterator[str]:
    for team in results[0].teams:
        if team.teammates == FOUND_PER_SLOT:
            yield (
                f"{team.name} started no teammate when it was tried alone, so it was started "
                "for each free slot; --teammates own starts it once"
            )


def _mistakes(name: str, results: Sequence[MatchResult]) -> Iterator[str]:
    """Say each once, as the first game that had it."""
    games: dict[str, list[tuple[int, Mistake]]] = {}
    for number, result in enumerate(results, 1):
        for mistake in (m for team in result.teams if team.name == name for m in team.mistakes):
            games.setdefault(mistake.mend, []).append((number, mistake))
    for (number, mistake), *others in games.values():
        where = f"game {number}" + (f" and {len(others)} more" if others else "")
        yield f"Mistake of {name} in {where}: {describe_mistake(mistake)}"


def advice(results: Iterable[MatchResult]) -> list[str]:
    """Return what held for several games, each thing once: real time, cut replays and advice."""
    results = list(results)
    slow = Counter(result.real_time_because for result in results if result.real_time_because)
    return [
        f"{n} of {len(results)} games were played in real time, because {why}"
        for why, n in slow.items()
    ] + _notes(results)


def _notes(results: Sequence[MatchResult]) -> list[str]:
    stopped = Counter(result.replay_stopped for result in results if result.replay_stopped)
    where = f" in {{}} of {len(results)} games" if len(results) > 1 else ""
    cut = [f"The replay stops before the end{where.format(n)}: {why}" for why, n in stopped.items()]
    lines = (line for result in results if result.advice for line in result.advice.split("\n"))
    return cut + list(dict.fromkeys(lines))
