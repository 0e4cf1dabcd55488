"""Plays the games that are due, and stores each as it ends."""

from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec import structs

from zappy.arena.folder import GAMES, ResultsFolder
from zappy.arena.intake.workshop import Admitted
from zappy.arena.match.job import REPLAY_FILE, WALKOVER, BotResult, Job, MatchResult
from zappy.arena.match.runner import Runner
from zappy.arena.tournament.stages import Fixture, Progress
from zappy.arena.tournament.store import Store


class Director:
    def __init__(
        self, admitted: Mapping[str, Admitted], results: ResultsFolder, store: Store
    ) -> None:
        self._plan = store.plan
        self._admitted = admitted
        self._results = results
        self._store = store

    def play(self, runner: Runner, on_change: Callable[[], None]) -> None:
        """Play to the end. `on_change` is called when results have been stored."""
        while due := Progress(self._plan, self._store.record).due:
            fixtures = {}
            for fixture in due:
                ready = [name for name in fixture.bots if self._admitted[name].entrant]
                if len(ready) < 2:
                    self._add(fixture, self._walkover(fixture, ready))
                else:
                    fixtures[fixture.key] = fixture
            on_change()
            self._results.claim([f"{GAMES}/{key}" for key in fixtures])
            for job, result in runner.play(list(map(self._job, fixtures.values()))):
                self._add(fixtures[Path(job.folder).name], result)
                on_change()

    def _job(self, fixture: Fixture) -> Job:
        folder = self._results.path / GAMES / fixture.key
        entrants = (self._admitted[name].entrant for name in fixture.bots)
        return Job(
            entrants=list(filter(None, entrants)),
            rules=self._plan.rules,
            seed=fixture.seed,
            folder=str(folder),
            record=str(folder / REPLAY_FILE),
            export=True,
            record_output=self._plan.publish_output,
            title=f"{self._plan.name} · {fixture.title}",
            back_label=self._plan.name,
            back_url=f"../../index.html#game-{fixture.key}",
        )

    def _walkover(self, fixture: Fixture, ready: list[str]) -> MatchResult:
        return MatchResult(
            winner=next(iter(ready), None),
            reason=WALKOVER,
            units=0,
            seed=fixture.seed,
            rules=self._plan.rules.rules,
            clock=self._plan.rules.clock,
            digest=None,
            reproducible=True,
            not_reproducible_because=[],
            teams=[],
            seconds=0,
        )

    def _add(self, fixture: Fixture, result: MatchResult) -> None:
        """Store the result with every bot of the fixture, whether it ran or not."""
        ran = {team.name: team for team in result.teams}
        teams = [
            structs.replace(ran.get(name) or self._absent(name), version=self._version(name))
            for name in fixture.bots
        ]
        self._store.add(fixture.key, structs.replace(result, teams=teams))

    def _version(self, name: str) -> str | None:
        return self._store.record.entered[name].version

    def _absent(self, name: str) -> BotResult:
        nothing = {"level": 0, "level_at": 0, "players_at_level": 0, "players": 0, "joined": 0}
        problem = self._admitted[name].public_problem
        return BotResult(name=name, team="", exits={}, log="", forfeit=problem, **nothing)  # type: ignore[arg-type]
