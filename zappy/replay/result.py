"""How a game went. It is stored in replays and written as JSON, so fields are only ever added."""

from msgspec import Struct

UNFINISHED = "unfinished"


class Mistake(Struct, kw_only=True):
    """A way in which a bot misuses the protocol."""

    #: no_newline, queue_overflow, unread_replies, one_behind, misspelt, wrong_team, free_slots,
    #: crlf or broadcast_spaces.
    kind: str
    count: int
    #: The first case: when, who, and what happened.
    unit: int
    player: int | None
    first: str
    #: What to change in the bot.
    mend: str


class TeamResult(Struct, kw_only=True):
    """How far one team got, how it was timed, and what went wrong with it."""

    name: str
    #: The highest that any of its players reached, and the unit at which the first did.
    level: int
    level_at: int
    #: Living players: at that level, and in all.
    players_at_level: int
    players: int
    joined: int
    #: Wall time that its players took to answer, and how often one ran out of --think-ms.
    thinking_ms: int = 0
    timeouts: int = 0
    #: Units spent with an empty queue: by all its players, and by each of the latest.
    idle_units: int = 0
    idle_units_by_player: dict[int, int] = {}

    #: "virtual", "realtime" or "lockstep". Results of release 0.1.0 may have "paced", or nothing.
    timing: str = ""
    #: Only in those results: why it was paced, and how many times faster its own clock ran.
    paced_because: str | None = None
    speed: int = 1
    #: In a match: why it is out; its first crash, signal or drop; the end of its output then.
    forfeit: str | None = None
    trouble: str | None = None
    last_output: list[str] = []
    #: The unit of that trouble, and its player. None where they are not known.
    trouble_at: int | None = None
    trouble_player: int | None = None
    mistakes: list[Mistake] = []

    @property
    def standing(self) -> tuple[int, int, int]:
        """What ranks the teams of an undecided game. Greater is better."""
        return self.level, self.players_at_level, -self.level_at


class Result(Struct, kw_only=True):
    """How a game ended or stands, and whether its seed would give it again."""

    winner: str | None
    #: An `Ending`, `UNFINISHED`, or how a match was decided: forfeit, unit_limit or all_out.
    reason: str
    units: int
    seed: int
    rules: str
    clock: str
    #: SHA-256 of the events; None when nothing asked for it.
    digest: str | None
    #: Whether the same seed gives the same game. None if that is not known.
    reproducible: bool | None
    not_reproducible_because: list[str]
    #: Why it is not known.
    may_differ_because: list[str] = []
    #: In a match: why it was played in real time, though the fast clock was asked for.
    real_time_because: str | None = None
    teams: list[TeamResult]
    #: The rituals that succeeded, and those of them that raised players of several teams. Results
    #: of release 0.1.0 do not say.
    rituals: int | None = None
    shared_rituals: int | None = None
    #: In a match: why each earlier try at this game was given up.
    voided: list[str] = []
    #: Those of clients that never had a team.
    mistakes: list[Mistake] = []


def describe_mistake(mistake: Mistake) -> str:
    times = "at" if mistake.count == 1 else f"{mistake.count} times, first at"
    return f"{mistake.first} ({times} unit {mistake.unit}). {mistake.mend}"


def describe_team(team: TeamResult, clock: str) -> list[str]:
    """Return a team's line, and indented ones on what went wrong and how it was timed."""
    line = f"{team.name}: level {team.level} at unit {team.level_at}, "
    line += f"{team.players} alive, {team.joined} joined, "
    line += f"idle for {team.idle_units} unit{'s' * (team.idle_units != 1)}"
    if clock != "realtime" and team.timing != "virtual":
        line += f", thought for {team.thinking_ms} ms over all players, {team.timeouts} time-outs"
    elif team.idle_units and team.idle_units_by_player:
        player, units = max(team.idle_units_by_player.items(), key=lambda item: item[1])
        line += f" (most: #{player}, {units})"
    lines = [line if team.joined else f"{team.name}: nobody joined"]
    if team.forfeit or team.trouble:
        lines.append(f"  out: {team.forfeit}" if team.forfeit else f"  trouble: {team.trouble}")
    lines += [f"  | {text}" for text in team.last_output]
    lines += [f"  mistake: {describe_mistake(each)}" for each in team.mistakes]
    if team.paced_because:
        faster = f"; its own clock ran {team.speed} times faster" if team.speed > 1 else ""
        lines.append(f"  timed: paced, because {team.paced_because}{faster}")
    return lines


def describe_tries(result: Result) -> list[str]:
    """Return why the game was begun again, or played in real time, if it was."""
    lines = [f"Begun again, because {why}" for why in result.voided]
    if result.real_time_because:
        lines.append(f"Played in real time, because {result.real_time_because}")
    return lines


def describe_reproducibility(result: Result) -> str:
    if result.reproducible:
        return "reproducible: true"
    if result.reproducible is None:
        return f"reproducible: unknown ({'; '.join(result.may_differ_because)})"
    return f"reproducible: false ({'; '.join(result.not_reproducible_because)})"


def describe_result(result: Result) -> list[str]:
    outcome = "No winner" if result.winner is None else f"{result.winner} won"
    lines = [f"{outcome} after {result.units} units ({result.reason})"]
    lines += [line for team in result.teams for line in describe_team(team, result.clock)]
    lines += [f"Mistake: {describe_mistake(each)}" for each in result.mistakes]
    lines += [*describe_tries(result), describe_reproducibility(result)]
    return lines + ([f"digest: {result.digest}"] if result.digest else [])
