"""What one game is asked to be, and what it answers. Both cross processes as JSON."""

import re
from collections.abc import Iterator
from enum import StrEnum, auto
from itertools import combinations
from typing import TYPE_CHECKING, Annotated

import msgspec
from msgspec import Struct

from zappy.arena.match.entrant import Entrant
from zappy.base.settings import Setting, Settings, combined
from zappy.game.settings import PlaySettings, RulesName
from zappy.replay.format import DEFAULT_MAX_MIB, MatchCommand, MaxRecord
from zappy.replay.result import Result, TeamResult
from zappy.server.clocks.settings import LOCKSTEP, REAL_TIME, ClockSettings, StartMs
from zappy.wire.dialects import DialectName

RESULT_FILE = "result.json"
REPLAY_FILE = "replay.zr"
VIEWER_FILE = "replay.html"
#: The reasons of a tournament's game that was not played, and of one that a ruling decided.
WALKOVER, OVERRULED = "walkover", "overruled"

AUTO = "auto"
CLOCK = Setting(
    "how time passes: auto plays the same game as in real time, as fast as the bots can compute, "
    "and lockstep waits for every answer",
    metavar="NAME",
    choices=(AUTO, REAL_TIME, LOCKSTEP),
)

if TYPE_CHECKING:

    class _Groups(PlaySettings, ClockSettings, frozen=True): ...
else:
    _Groups = combined(Settings, PlaySettings, ClockSettings)


class MatchRules(_Groups, frozen=True, kw_only=True):
    """The flags of `zappy match` that decide a game, and the keys of a tournament's [game]."""

    rules: RulesName = "reference"
    dialect: DialectName = None
    clock: Annotated[str, CLOCK] = AUTO
    start_ms: StartMs = 15_000
    max_units: Annotated[
        int,
        Setting(
            "end the game after this many time units; the team that is ahead wins",
            within=(1, 10**8),
        ),
    ] = 30_000
    max_processes: Annotated[
        int, Setting("how many processes a team may run", within=(1, 10_000))
    ] = 200
    max_memory: Annotated[
        int, Setting("how much memory a team may use", metavar="MIB", within=(1, 10**7))
    ] = 4096
    max_seconds: Annotated[
        int, Setting("how many real seconds a team may keep the game waiting", within=(1, 10**6))
    ] = 600
    max_record: MaxRecord = DEFAULT_MAX_MIB

    def unheeded_settings(self) -> str | None:
        """Return a sentence on settings that were given but do not count under this clock."""
        usual = ClockSettings()
        are_usual = self.think_ms == usual.think_ms and self.join_ms == usual.join_ms
        if are_usual or self.clock == LOCKSTEP:
            return None
        return "think-ms and join-ms are for the clock lockstep, which was not chosen."


class Job(Struct, frozen=True, kw_only=True):
    """All that a game's process needs to know."""

    entrants: list[Entrant] = []
    rules: MatchRules
    seed: int = 0
    #: Gets the result and the bots' output.
    folder: str
    record: str | None = None
    #: Whether the game is only played to see if a second player joins, and so ends then.
    ends_at_a_teammate: bool = False
    #: Whether the replay is also written as a page, in the folder.
    export: bool = False
    watch: bool = False
    #: Whether the replay and the viewer also get what the bots print.
    record_output: bool = False
    #: Where GUIs may connect, as `--gui-listen` takes it.
    gui_listen: str | None = None
    #: The other computers whose GUIs may change the speed, as `--gui-speed-from` takes them.
    gui_speed_from: tuple[str, ...] = ()
    #: For the replay's page: the game's place in an event, and the event's name and address.
    title: str = ""
    back_label: str = ""
    back_url: str = ""
    #: A file of console commands, each at its unit.
    script: str | None = None
    #: Whether a person is there to answer a `Question`.
    is_attended: bool = False
    #: The unit at which the game is held for that person.
    stop_at: int | None = None
    #: A replay that this game should repeat.
    same_as: str | None = None
    #: For the replay: the command that plays this game again.
    again: MatchCommand | None = None


class BotResult(TeamResult, kw_only=True):
    #: Its team's name on the wire.
    team: str
    #: How many of its processes ended with each status while the game ran; -N is signal N.
    exits: dict[int, int]
    #: The file of its output, beside the result; empty if the bot could not be started.
    log: str
    #: The commit or hash of its source.
    version: str | None = None
    #: Who started its players, as `Entrant.teammates` has it. Older results do not say.
    teammates: str | None = None
    #: How many players its crashes took out of the game. Older results do not say.
    players_crashed: int | None = None
    #: Whether the crash that `trouble` tells of came right after a rival's broadcast.
    crashed_after_broadcast: bool = False

    @property
    def fell_by_crashing(self) -> bool:
        """Whether crashes put it out, or took at least as many players as it had left."""
        if self.players_crashed is None:
            return bool(self.forfeit and self.trouble and self.joined and any(self.exits))
        return self.players_crashed > 0 and self.players_crashed >= self.players


class Fluke(StrEnum):
    """What decided a game that says little about how well its winner plays."""

    CRASH = auto()
    #: No team left level 1, and the winner only had more players alive.
    HEAD_COUNT = auto()


class MatchResult(Result, kw_only=True):
    """It is stored in tournaments, so fields are only ever added, with defaults.

    `winner` is a bot's name; None for a draw, or a time trial that was not won. `reason` is
    elevation, forfeit, unit_limit or all_out; in a tournament, also walkover or overruled.
    """

    seconds: float
    #: What its user should change.
    advice: str | None = None
    #: Why its replay stops before the game does.
    replay_stopped: str | None = None
    teams: list[BotResult]  # type: ignore[assignment]

    @property
    def fluke(self) -> Fluke | None:
        """What decided the game, if that was not good play. None for a draw."""
        if self.winner is None or self.reason in (WALKOVER, OVERRULED):
            return None
        losers = [team for team in self.teams if team.name != self.winner and team.joined]
        if not losers:
            return None
        runner_up = max(losers, key=lambda team: (team.forfeit is None, team.standing))
        if runner_up.fell_by_crashing and self.reason != "elevation":
            return Fluke.CRASH
        is_count = self.reason == "unit_limit" and all(team.level <= 1 for team in self.teams)
        return Fluke.HEAD_COUNT if is_count else None

    def shares(self) -> Iterator[tuple[str, str, float]]:
        """Yield each pair of bots, and 1 if the first did better, 0 if worse, or else 0.5."""

        def finish(team: BotResult) -> tuple[object, ...]:
            if self.winner is None and (len(self.teams) == 2 or self.reason == OVERRULED):
                return ()
            return team.name == self.winner, team.forfeit is None, team.standing

        for one, other in combinations(self.teams, 2):
            a, b = finish(one), finish(other)
            yield one.name, other.name, 0.5 if a == b else float(a > b)

    def fate(self, bot: str) -> str:
        """Return won, drawn or lost. In a larger game with no winner, only the best have drawn."""
        if self.winner is not None or self.reason == WALKOVER:
            return "won" if self.winner == bot else "lost"
        losers = [other if share else one for one, other, share in self.shares() if share != 0.5]
        return "lost" if bot in losers else "drawn"


#: Release 0.1.0 went on here with the system's message, which may hold a path.
_SYSTEM_MESSAGE = re.compile(r"(?<=could not be run): \[Errno.*|(?<=sandbox could not start): .*")


def stored_result(text: str) -> MatchResult:
    """Read a result that any release has stored. Raises `msgspec.DecodeError`."""
    result = msgspec.json.decode(text, type=MatchResult)
    for team in result.teams:
        team.forfeit = team.forfeit and _SYSTEM_MESSAGE.sub("", team.forfeit)
    return result


class Question(Struct):
    """What a game that is held shows its person. The answer is a line of JSON: a text, or null."""

    lines: list[str]
    prompt: str
    #: Whether the game is to stay held when the person's input has ended.
    needs_an_answer: bool = False


class GameReport(Struct, omit_defaults=True):
    """A line from a game's process."""

    url: str | None = None
    progress: str | None = None
    question: Question | None = None
    has_been_given_up: bool = False
    result: MatchResult | None = None
    error: str | None = None
