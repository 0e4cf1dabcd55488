"""Plays each entry alone for a moment, to see that it connects and sends commands."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from zappy.arena.folder import CHECKS, ResultsFolder
from zappy.arena.intake.workshop import Admitted
from zappy.arena.match.job import REPLAY_FILE, Job, MatchResult, MatchRules
from zappy.arena.match.runner import Runner
from zappy.arena.series import Fixture, Series
from zappy.game import events as ev
from zappy.replay.reader import Replay
from zappy.replay.result import describe_mistake

TRIAL_UNITS = 200


class Trial(NamedTuple):
    """How far an entry got when it was tried alone. A step that was not reached is None."""

    name: str
    builds: bool | None
    connects: bool | None
    plays: bool | None
    why: str | None
    last_output: list[str]
    log: str | None


def try_entries(
    admitted: Mapping[str, Admitted],
    rules: MatchRules,
    results: ResultsFolder,
    runner: Runner,
    on_progress: Callable[[int, int], None],
) -> list[Trial]:
    """Play each entry alone. Its output is kept inside `results`, until the next check."""
    results.remove(results.made_in(CHECKS))
    results.claim([f"{CHECKS}/{number}" for number in range(1, len(admitted) + 1)])
    folder = results.path / CHECKS
    trials = {
        name: Trial(name, None, None, None, f"not tried: {each.host_trouble}", [], None)
        if each.host_trouble
        else Trial(name, False, None, None, each.problem, each.last_output, each.log)
        for name, each in admitted.items()
    }
    entrants = {name: each.entrant for name, each in admitted.items() if each.entrant}
    brief = structs.replace(rules, max_units=TRIAL_UNITS)
    series = Series(entrants, Job(rules=brief, folder=str(folder), record=REPLAY_FILE))
    fixtures = [
        Fixture(str(n), (name,), 1) for n, name in enumerate(admitted, 1) if name in entrants
    ]
    on_progress(0, len(fixtures))
    for done, (fixture, result) in enumerate(series.play(runner, fixtures), 1):
        trials[fixture.bots[0]] = _judge(folder / fixture.key, result)
        on_progress(done, len(fixtures))
    return list(trials.values())


def _judge(folder: Path, result: MatchResult) -> Trial:
    (team,) = result.teams
    events = Replay(folder / REPLAY_FILE).events()
    commands = [event.command for event in events if isinstance(event, ev.Submit)]
    why = team.forfeit or team.trouble
    if why is None and all(command.flaw for command in commands):
        why = f"it sent no {'known ' if commands else ''}command in {result.units} units"
    if why is not None and team.mistakes:
        why += f"; {describe_mistake(team.mistakes[0])}"
    plays = why is None if team.joined else None
    log = str(folder / team.log)
    return Trial(team.name, True, bool(team.joined), plays, why, team.last_output, log)
