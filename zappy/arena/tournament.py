"""Plays a plan's stages, taking from the store each game that has been played already."""

import shutil
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from zappy.arena.formats import FORMATS, Series
from zappy.arena.job import REPLAY_FILE, Job, MatchResult
from zappy.arena.plan import Plan, Stage
from zappy.arena.runner import Runner
from zappy.arena.store import Store

GAMES = "games"


@dataclass
class PlayedStage:
    number: int
    stage: Stage
    series: list[Series] = field(default_factory=list)
    ranking: list[str] = field(default_factory=list)


class Tournament:
    def __init__(
        self,
        plan: Plan,
        folder: Path,
        store: Store,
        runner: Runner,
        on_progress: Callable[[str, int, int], None],
    ) -> None:
        """`on_progress` hears what is being played, and the games done and known of so far."""
        self.plan = plan
        self.stages: list[PlayedStage] = []
        self.ranking = list(plan.entrants)
        self.resumed = 0
        self._folder = folder.absolute()
        self._store = store
        self._runner = runner
        self._on_progress = on_progress
        self._done = 0

    def results(self) -> dict[str, MatchResult]:
        """In the order of the plan, not of play, so that ratings are the same however it ran."""
        series = [each for stage in self.stages for each in stage.series]
        return {key: game for each in series for key, game in each.games.items()}

    def play(self) -> None:
        for number, stage in enumerate(self.plan.stages, 1):
            self.stages.append(played := PlayedStage(number, stage))
            field_size = min(
                stage.top or len(self.ranking),
                len(self.stages[-2].ranking) if number > 1 else len(self.ranking),
            )
            played.ranking = FORMATS[stage.format](
                self.ranking[:field_size], partial(self._play_round, played), stage.rounds
            )
            self.ranking[:field_size] = played.ranking

    def _play_round(self, played: PlayedStage, round_: list[Series]) -> None:
        numbered = list(enumerate(round_, len(played.series) + 1))
        played.series += round_
        while wanted := [
            (f"{played.number}-{number}-{game + 1}", series, game)
            for number, series in numbered
            for game in _next_games(played.stage, series)
        ]:
            jobs = [self._job(played, *each) for each in wanted if self._store.get(each[0]) is None]
            self.resumed += len(wanted) - len(jobs)
            total, title = (
                self._done + len(wanted),
                f"{played.stage.format}, {round_[0].round.lower()}",
            )
            self._done = total - len(jobs)
            self._on_progress(title, self._done, total)
            for job, result in self._runner.play(jobs):
                self._store.add(Path(job.folder).name, result)
                self._done += 1
                self._on_progress(title, self._done, total)
            for key, series, _ in wanted:
                stored = self._store.get(key)
                assert stored is not None
                series.games[key] = stored

    def _job(self, played: PlayedStage, key: str, series: Series, game: int) -> Job:
        folder = self._folder / GAMES / key
        # What a killed run left of this game.
        shutil.rmtree(folder, ignore_errors=True)
        # Everybody in a round gets the same maps, each once from either side.
        seed = zlib.crc32(f"{self.plan.seed} {played.number} {series.round} {game // 2}".encode())
        return Job(
            entrants=[self.plan.entrants[name] for name in series.bots[:: -1 if game % 2 else 1]],
            rules=self.plan.rules,
            seed=seed,
            folder=str(folder),
            record=str(folder / REPLAY_FILE),
            export=True,
        )


def _next_games(stage: Stage, series: Series) -> range:
    """Those that are sure to be needed."""
    played = len(series.games)
    if stage.best_of is None:
        return range(played, stage.games or 0)
    first, second = map(series.wins, series.bots)
    left = stage.best_of - played
    return range(played, played + min(left, (left - abs(first - second)) // 2 + 1))
