"""Says how a game ended and what its bots did wrong, from its result."""

from collections.abc import Callable

from msgspec import Struct

from zappy.game.events import Ending
from zappy.game.rules.elevation import TOP_LEVEL, WINNERS_NEEDED
from zappy.game.view import WorldView
from zappy.replay.result import UNFINISHED, Result, TeamResult
from zappy.viewer.news import Ended

_NameOf = Callable[[str], str]

_OPENINGS = {
    Ending.ELEVATION: f"{WINNERS_NEEDED} of its players reached level {TOP_LEVEL}.",
    Ending.TIME_LIMIT: "Time ran out.",
    Ending.RULING: "It was declared the winner.",
    Ending.UNKNOWN: "The server says so, and gives no reason.",
    UNFINISHED: "It was stopped before anybody had won.",
    "unit_limit": "The game reached its limit of units.",
    "all_out": "Every team is out.",
}


class ShownMistake(Struct):
    #: None for a client that never had a team.
    team: str | None
    player: int | None
    unit: int
    count: int
    first: str
    mend: str


def mistakes_of(result: Result) -> list[ShownMistake]:
    by_team = [*((team.name, team.mistakes) for team in result.teams), (None, result.mistakes)]
    return [
        ShownMistake(team, each.player, each.unit, each.count, each.first, each.mend)
        for team, mistakes in by_team
        for each in mistakes
    ]


def ending_of(
    time: int, world: WorldView, reason: str, teams: list[TeamResult], name_of: _NameOf
) -> Ended:
    """Word a game's end. `reason` is a result's, or an `Ending` if there is no result."""
    reasons = [_OPENINGS[reason]] if reason in _OPENINGS else []
    if reason != Ending.ELEVATION:
        reasons += [f"{name_of(t.name)} forfeited: {t.forfeit}." for t in teams if t.forfeit]
    if reason == Ending.TIME_LIMIT and world.winner is not None:
        reasons.append(_on_living_levels(world, world.winner, name_of))
    elif reason in ("unit_limit", "all_out"):
        reasons += _on_standing([team for team in teams if not team.forfeit] or teams, name_of)
    if reason == UNFINISHED:
        headline = "Game stopped"
    else:
        headline = "A draw" if len(world.team_names) > 1 else "No winner"
    return Ended(time, world.winner, headline, reasons)


def _on_living_levels(world: WorldView, winner: str, name_of: _NameOf) -> str:
    """Say why a team won on time, when a server looks only at each team's best living player."""
    best = dict.fromkeys(world.team_names, 0)
    for player in world.players.values():
        best[player.team] = max(best[player.team], player.level)
    level = best[winner]
    rivals = [name_of(team) for team in best if team != winner and best[team] == level]
    if not rivals:
        return f"It had the highest living player, at level {level}." if level else "It was alone."
    tie = f"It tied with {', '.join(rivals)} at level {level}" if level else "Nobody was alive"
    return f"{tie}, and a tie goes to the team that the server lists last."


def _on_standing(teams: list[TeamResult], name_of: _NameOf) -> list[str]:
    """Name the first part of `TeamResult.standing` in which the best two teams differ."""
    if len(teams) < 2:
        return []
    first, second = sorted(teams, key=lambda team: team.standing, reverse=True)[:2]
    ahead, behind = name_of(first.name), name_of(second.name)
    if first.level != second.level:
        return [f"{ahead} reached level {first.level}, and {behind} level {second.level}."]
    both = f"{ahead} and {behind} both reached level {first.level}"
    if first.players_at_level != second.players_at_level:
        counts = f"{first.players_at_level} to {second.players_at_level}"
        return [f"{both}; {ahead} had more players alive at it, {counts}."]
    if first.level_at != second.level_at:
        units = f"at unit {first.level_at:,} against {second.level_at:,}"
        return [f"{both}, with as many players; {ahead} got there first, {units}."]
    return [f"{both}, at the same unit and with as many players."]
