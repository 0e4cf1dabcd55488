"""Plays each entry briefly beside a rival that talks, and says how much of its team plays."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from msgspec import Struct, structs

from zappy.arena.folder import CHECKS, ResultsFolder
from zappy.arena.intake.admitted import Admitted, missed_in_a_game
from zappy.arena.intake.remedies import key_to_start
from zappy.arena.match.entrant import FOUND_PER_SLOT, Program
from zappy.arena.match.job import REPLAY_FILE, BotResult, Job, MatchResult, MatchRules
from zappy.arena.match.manifest import from_argument
from zappy.arena.match.play.troubles import REACTION_UNITS
from zappy.arena.match.runner import Runner
from zappy.arena.series import Fixture, Series
from zappy.game import events as ev
from zappy.game.units import TICKS_PER_UNIT
from zappy.programs.command import USUAL_FLAGS
from zappy.programs.supervision.last_words import error_line
from zappy.replay.reader import Replay
from zappy.replay.result import Mistake

#: Just short of the time in which a player that never eats starves.
TRIAL_UNITS = 1200
#: No command lasts nearly so long, and the rival is silent for longer at either end.
_SILENT_UNITS = 500


class Trial(Struct, frozen=True, kw_only=True):
    """How far an entry got. A step that was not reached is None. `--json` prints these fields."""

    name: str
    builds: bool | None = None
    connects: bool | None = None
    plays: bool | None = None
    #: Those that had sent a command and were there at the end, and the team's slots at the start.
    players: int = 0
    slots: int = 0
    #: Those of `players` that sent a command in the last 500 units.
    active: int = 0
    #: The share of its players' time in which they had no command under way.
    idle: float | None = None
    level: int | None = None
    #: Why it does not play.
    why: str | None = None
    #: What it did not find on this computer, and the key or the install that may mend it.
    needs: str | None = None
    remedy: str | None = None
    remarks: list[str] = []
    mistakes: list[Mistake] = []
    teammates: str | None = None
    #: The errors of its build, or what it printed when it crashed, and the file with the rest.
    last_output: list[str] = []
    log: str | None = None


@dataclass
class Life:
    """What one player did in a trial, in units."""

    joined_at: int
    left_at: int | None = None
    #: When it sent each command that the server knows.
    commands: list[int] = field(default_factory=list)


def try_entries(
    admitted: Mapping[str, Admitted],
    rules: MatchRules,
    results: ResultsFolder,
    runner: Runner,
    on_progress: Callable[[int, int], None],
) -> list[Trial]:
    """Try each entry. Its output is kept inside `results`, until the next check."""
    results.remove(results.made_in(CHECKS))
    results.claim([f"{CHECKS}/{number}" for number in range(1, len(admitted) + 1)])
    folder = results.path / CHECKS
    trials = {name: _unplayed(each, rules) for name, each in admitted.items()}
    entrants = {name: each.entrant for name, each in admitted.items() if each.entrant}
    fixtures = [
        Fixture(str(n), (name, ""), 1) for n, name in enumerate(admitted, 1) if name in entrants
    ]
    rival = from_argument("rival.py", Path(__file__).parent)
    entrants[""] = structs.replace(rival, name="our rival" if "rival" in entrants else "rival")
    brief = structs.replace(rules, max_units=TRIAL_UNITS)
    series = Series(entrants, Job(rules=brief, folder=str(folder), record=REPLAY_FILE))
    on_progress(0, len(fixtures))
    for done, (fixture, result) in enumerate(series.play(runner, fixtures), 1):
        name, game = fixture.bots[0], folder / fixture.key
        trial = structs.replace(trials[name], log=str(game / result.teams[0].log))
        trial = judge(trial, result, Replay(game / REPLAY_FILE).events())
        has_quit = bool(result.teams[0].exits)
        trials[name] = trial if trial.plays else _with_remedy(trial, admitted[name], has_quit)
        on_progress(done, len(fixtures))
    return list(trials.values())


def _unplayed(bot: Admitted, rules: MatchRules) -> Trial:
    if bot.host_trouble:
        return Trial(name=bot.name, slots=rules.clients, why=f"not tried: {bot.host_trouble}")
    trial = Trial(name=bot.name, slots=rules.clients, builds=True, remarks=bot.remarks)
    if bot.entrant:
        return trial
    errors = bot.failed_build.output if bot.failed_build else []
    return structs.replace(
        trial,
        builds=False,
        plays=False,
        why=bot.problem,
        needs=bot.needs,
        remedy=bot.remedy,
        last_output=errors,
        log=bot.log if errors else None,
    )


def judge(trial: Trial, result: MatchResult, events: Iterable[ev.Event]) -> Trial:
    """Fill in what the game's first team did."""
    team, end = result.teams[0], result.units
    lives, rival_spoke_at = _follow(team.team, events)
    played = [each for each in lives if each.commands]
    present = [each for each in played if each.left_at is None]
    active = [each for each in present if each.commands[-1] > end - _SILENT_UNITS]
    lived = sum((end if each.left_at is None else each.left_at) - each.joined_at for each in lives)
    why = team.forfeit or _why_it_does_not_play(team, played, active, rival_spoke_at, end)
    if why and (error := error_line(team.last_output)):
        why += f" ({error})"
    silent = [each.commands[-1] for each in present if each not in active]
    remarks = [*trial.remarks, *_on_its_team(team, silent, bool(why))]
    return structs.replace(
        trial,
        connects=bool(team.joined),
        plays=why is None,
        players=len(present),
        active=len(active),
        idle=round(min(1, team.idle_units / lived), 2) if lived else None,
        level=team.level if team.joined else None,
        why=why,
        remarks=remarks,
        mistakes=team.mistakes,
        teammates=team.teammates,
        last_output=team.last_output,
    )


def _follow(team: str, events: Iterable[ev.Event]) -> tuple[list[Life], list[int]]:
    """Return the lives of the team's players, and the units at which the rival spoke."""
    lives: dict[int, Life] = {}
    rival_spoke_at = []
    for event in events:
        unit = event.time // TICKS_PER_UNIT
        if isinstance(event, ev.Joined) and event.team == team:
            lives[event.player] = Life(unit)
        elif isinstance(event, ev.Spoke) and event.player not in lives:
            rival_spoke_at.append(unit)
        elif isinstance(event, ev.Submit) and event.player in lives and not event.command.flaw:
            lives[event.player].commands.append(unit)
        elif isinstance(event, ev.Gone | ev.Abandoned) and (life := lives.get(event.player)):
            life.left_at = unit
    return list(lives.values()), rival_spoke_at


def _why_it_does_not_play(
    team: BotResult, played: list[Life], active: list[Life], rival_spoke_at: list[int], end: int
) -> str | None:
    first = f"{team.trouble}; then " if team.trouble else ""
    if not played:
        return f"{first}it sent no known command in {end:,} units"

    def is_reaction(unit: int) -> bool:
        return any(abs(unit - spoke_at) <= REACTION_UNITS for spoke_at in rival_spoke_at)

    commands = sorted(unit for each in played for unit in each.commands)
    if not active:
        after = ", right after a rival's broadcast," * (is_reaction(commands[-1]) and not first)
        silence = f"from unit {commands[-1]}{after} to unit {end:,}"
        return f"{first}it hung: no player sent a command {silence}"
    for last, following in pairwise(commands):
        if following - last >= _SILENT_UNITS and is_reaction(following):
            silence = f"from unit {last} until a rival's broadcast woke it at unit {following}"
            return f"it hung: no player sent a command {silence}"
    if (crashed := team.players_crashed or 0) > len(active):
        return f"{team.trouble}; crashes took {crashed} of its {len(played)} players"
    return None


def _on_its_team(team: BotResult, silent: list[int], has_failed: bool) -> Iterable[str]:
    if team.teammates == FOUND_PER_SLOT:
        yield "it started no teammate when it was tried alone, so it is started for each slot"
    if team.trouble and not has_failed:
        error = error_line(team.last_output)
        yield team.trouble + (f" ({error})" if error else "")
    if silent and not has_failed:
        first = f", the first of them none after unit {min(silent)}" * (min(silent) < max(silent))
        yield f"{len(silent)} of its players sent no command after unit {max(silent)}{first}"


def _with_remedy(trial: Trial, bot: Admitted, has_quit: bool) -> Trial:
    """Add what may mend a bot that was started, and does not play."""
    entrant = bot.entrant
    assert entrant is not None
    if missed := missed_in_a_game(bot, trial.last_output):
        return structs.replace(trial, needs=missed.needs, remedy=missed.remedy)
    if trial.connects or error_line(trial.last_output) or not has_quit:
        return trial
    if bot.failed_build:
        why = f"{trial.why}; before that, {bot.failed_build.what}"
        errors = [*trial.last_output, *bot.failed_build.output]
        trial = structs.replace(trial, why=why, last_output=errors)
    if bot.remedy:
        return structs.replace(trial, needs=bot.needs, remedy=bot.remedy)
    if bot.passed_over:
        names = " or ".join(each.path for each in bot.passed_over)
        key = key_to_start(bot.passed_over[0])
        return structs.replace(trial, remedy=f"if its AI is {names}, give it a key such as {key}")
    if (
        isinstance(entrant.launch, Program)
        and entrant.launch.words[-len(USUAL_FLAGS) :] == USUAL_FLAGS
    ):
        remedy = "if it does not take -p, -n and -h, give it a command with {port} and {team}"
        return structs.replace(trial, remedy=remedy)
    return trial
