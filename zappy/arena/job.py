"""What one game is asked to be, and what it answers. Both cross processes as JSON."""

from typing import Annotated

from msgspec import Struct

from zappy.arena.entrant import Entrant
from zappy.net.settings import Setting
from zappy.replay.result import Result, TeamResult
from zappy.server import game_flags as flags

RESULT_FILE = "result.json"
REPLAY_FILE = "replay.zr"
VIEWER_FILE = "replay.html"


class MatchRules(Struct, frozen=True, kw_only=True):
    width: flags.Width = 20
    height: flags.Height = 20
    clients: flags.Clients = 6
    freq: flags.Frequency = 100
    rules: flags.RulesName = "reference"
    dialect: flags.DialectName = None
    display_eggs: flags.DisplayEggs = False
    clock: flags.ClockName = "lockstep"
    think_ms: flags.ThinkMs = 1000
    start_ms: flags.StartMs = 15_000
    join_ms: flags.JoinMs = 500
    max_units: Annotated[int, Setting("then the standing decides", within=(1, 10**8))] = 30_000
    max_processes: Annotated[int, Setting("for a team", within=(1, 10_000))] = 200
    max_memory: Annotated[int, Setting("for a team", metavar="MIB", within=(1, 10**7))] = 4096
    max_seconds: Annotated[
        int, Setting("of wall time that a team may keep a lockstep game waiting", within=(1, 10**6))
    ] = 600


class Job(Struct, frozen=True, kw_only=True):
    entrants: list[Entrant]
    rules: MatchRules
    seed: int
    #: Gets the result and the bots' output.
    folder: str
    record: str | None = None
    #: Whether the replay is also written as a page, in the folder.
    export: bool = False
    watch: bool = False


class BotResult(TeamResult, kw_only=True):
    #: Its team's name on the wire.
    team: str
    forfeit: str | None
    #: How many of its processes ended with each status while the game ran; -N is signal N.
    exits: dict[int, int]
    #: The file of its output, beside the result.
    log: str


class MatchResult(Result, kw_only=True):
    """It is stored in tournaments, so fields are only ever added, with defaults.

    `winner` is a bot's name; None for a draw, or a time trial that was not won. `reason` is
    elevation, forfeit, unit_limit or all_out.
    """

    seconds: float
    teams: list[BotResult]  # type: ignore[assignment]


class Report(Struct, omit_defaults=True):
    """A line from a game's process."""

    url: str | None = None
    result: MatchResult | None = None
    error: str | None = None
