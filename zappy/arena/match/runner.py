"""Plays jobs on this computer's cores."""

import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from pathlib import Path
from typing import Protocol

import msgspec

from zappy.arena.match.job import GameReport, Job, MatchResult
from zappy.base.errors import UserError
from zappy.base.files import writing
from zappy.base.settings import cores


class Runner(Protocol):
    def play(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, MatchResult]]:
        """As the games end. Each job's folder then holds its files. Raises `UserError`."""

    def activity(self) -> list[str]:
        """Return a line for each game that is being played. Any thread may call this."""

    def close(self) -> None:
        """Abandon whatever is still being played."""


class GameProcess:
    """The process that plays one job. It ends, with its bots, when the `with` block does."""

    def __init__(self, job: Job) -> None:
        # Its own session, so that Ctrl-C reaches only us and it can end its bots in good order.
        self.child = subprocess.Popen(
            [sys.executable, "-P", "-m", "zappy.arena.match"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        assert self.child.stdin is not None
        self._input = self.child.stdin
        self._input.write(msgspec.json.encode(job) + b"\n")
        self._input.flush()

    def result(
        self,
        on_url: Callable[[str], None] = print,
        on_progress: Callable[[str], None] = lambda line: None,
    ) -> MatchResult:
        for line in self.child.stdout or ():
            report = msgspec.json.decode(line, type=GameReport)
            if report.result is not None:
                return report.result
            if report.progress is not None:
                on_progress(report.progress)
            elif report.url is not None:
                on_url(report.url)
            else:
                raise UserError(report.error)
        raise UserError(f"a game's process ended with status {self.child.wait()} and no result")

    def abandon(self) -> None:
        self._input.close()

    def __enter__(self) -> "GameProcess":
        return self

    def __exit__(self, *_: object) -> None:
        with self.child:
            self.abandon()


def describe_job(job: Job) -> str:
    return " against ".join(entrant.name for entrant in job.entrants)


class LocalRunner:
    """A `Runner` that plays several games at once on this computer, each in its own process."""

    def __init__(self, jobs_at_once: int | None) -> None:
        self._threads = ThreadPoolExecutor(jobs_at_once or cores())
        self._running: dict[GameProcess, str] = {}
        self._closed = False

    def play(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, MatchResult]]:
        futures = {self._threads.submit(self._play_one, job): job for job in jobs}
        for future in as_completed(futures):
            yield futures.pop(future), future.result()

    def _play_one(self, job: Job) -> MatchResult:
        with writing(Path(job.folder)):
            Path(job.folder).mkdir(parents=True, exist_ok=True)
        with GameProcess(job) as game:
            self._note(game, job, describe_job(job))
            try:
                if self._closed:
                    game.abandon()
                return game.result(on_progress=partial(self._note, game, job))
            finally:
                del self._running[game]

    def _note(self, game: GameProcess, job: Job, progress: str) -> None:
        self._running[game] = f"{Path(job.folder).name}  {progress}"

    def activity(self) -> list[str]:
        return list(self._running.values())

    def close(self) -> None:
        self._closed = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        for game in list(self._running):
            game.abandon()
        self._threads.shutdown()
