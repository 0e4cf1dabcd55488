"""A match's results in words. The lines hold bots' text as it came."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from zappy.arena.job import BotResult, MatchResult
from zappy.arena.statistics import Summary
from zappy.replay.result import describe_team

_SHOWN_LINES = 6
_SHOWN_CHARACTERS = 200

_ENDINGS = {
    "elevation": "by elevation",
    "forfeit": "by forfeit",
    "unit_limit": "at the limit of units",
    "all_out": "with every team out",
}


def describe_game(result: MatchResult, folder: Path) -> Iterator[str]:
    verdict = "Nobody wins" if result.winner is None else f"{result.winner} wins"
    yield (
        f"{verdict} {_ENDINGS[result.reason]}, "
        f"after {result.units} units and {result.seconds} s (seed {result.seed})"
    )
    for team in result.teams:
        yield f"  {describe_team(team, result.clock)}{_troubles(team)}"
        if any(team.exits):
            yield from _last_words(folder / team.log)
    if result.clock == "lockstep" and not result.reproducible:
        yield f"Not reproducible: {'; '.join(result.not_reproducible_because)}"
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
        yield (
            f"Draws: {summary.draws}. The difference between {first} and {second} "
            f"is {verdict} (p = {summary.p_value:.2g})."
        )
    for bot in summary.bots:
        failures = [
            (number, team)
            for number, result in enumerate(results, 1)
            for team in result.teams
            if team.name == bot.name and (team.forfeit or any(team.exits))
        ]
        if failures:
            number, team = failures[0]
            yield f"{bot.name} failed in {len(failures)} games, first in {number}{_troubles(team)}"
            yield from _last_words(folder / str(number) / team.log)
    yield f"The results and the bots' output are in {folder}"


def _troubles(team: BotResult) -> str:
    exits = (f"; {n} exited with status {status}" for status, n in team.exits.items() if status)
    return "".join(exits) + (f"; out: {team.forfeit}" if team.forfeit else "")


def _last_words(log: Path) -> Iterator[str]:
    if log.exists() and (text := log.read_text("utf-8", errors="replace").strip()):
        yield f"    {log} ends:"
        for line in text.splitlines()[-_SHOWN_LINES:]:
            yield f"    | {line[:_SHOWN_CHARACTERS].expandtabs(2)}"
