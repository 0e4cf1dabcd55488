"""How a game went. It is stored in replays and written as JSON, so fields are only ever added."""

from msgspec import Struct

UNFINISHED = "unfinished"


class TeamResult(Struct, kw_only=True):
    name: str
    #: The highest that any of its players reached, and the unit at which the first did.
    level: int
    level_at: int
    #: Living players: at that level, and in all.
    players_at_level: int
    players: int
    joined: int
    #: In lockstep.
    thinking_ms: int = 0
    timeouts: int = 0
    #: Units spent with an empty queue: by all its players, and by each of the latest.
    idle_units: int = 0
    idle_units_by_player: dict[int, int] = {}

    @property
    def standing(self) -> tuple[int, int, int]:
        """Greater is better."""
        return self.level, self.players_at_level, -self.level_at


class Result(Struct, kw_only=True):
    winner: str | None
    #: An `Ending`, or `UNFINISHED`.
    reason: str
    units: int
    seed: int
    rules: str
    clock: str
    #: SHA-256 of the events; None when nothing asked for it.
    digest: str | None
    reproducible: bool
    not_reproducible_because: list[str]
    teams: list[TeamResult]


def describe_team(team: TeamResult, clock: str) -> str:
    if not team.joined:
        return f"{team.name}: nobody joined"
    line = f"{team.name}: level {team.level} at unit {team.level_at}, "
    line += f"{team.players} alive, {team.joined} joined, idle for {team.idle_units} units"
    if clock == "lockstep":
        line += f", thought for {team.thinking_ms} ms over all players, {team.timeouts} time-outs"
    elif team.idle_units and team.idle_units_by_player:
        player, units = max(team.idle_units_by_player.items(), key=lambda item: item[1])
        line += f" (most: #{player}, {units})"
    return line


def describe_result(result: Result) -> list[str]:
    if result.winner is None:
        lines = [f"No winner after {result.units} units ({result.reason})"]
    else:
        lines = [f"{result.winner} won after {result.units} units ({result.reason})"]
    lines += [describe_team(team, result.clock) for team in result.teams]
    reasons = "; ".join(result.not_reproducible_because)
    lines.append(
        "reproducible: true" if result.reproducible else f"reproducible: false ({reasons})"
    )
    return lines + ([f"digest: {result.digest}"] if result.digest else [])
