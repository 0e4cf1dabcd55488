"""Plays jobs on this computer's cores."""

import json
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol

import msgspec

from zappy.arena.match.job import GameReport, Job, MatchResult, Question
from zappy.arena.match.starting import game_process
from zappy.base.errors import UserError
from zappy.base.files import writing
from zappy.base.settings import cores

#: Is given a task's `spec` and `folders`, a sign to give up, and a function for its progress.
Work = Callable[[bytes, Sequence[Path], threading.Event, Callable[[str], None]], bytes]


#: A terminal takes no longer line.
_LONGEST_ANSWER = 4000


class GivenUp(Exception):
    """The person for whom a game was held has ended it."""


class Task(NamedTuple):
    """Work other than a game, which any computer with this release of Zappy can do."""

    label: str
    #: A function at the top of a module, since a worker imports it.
    work: Work
    spec: bytes
    #: What it reads, and does not change. A worker gets copies.
    folders: Sequence[str] = ()


class Runner(Protocol):
    def play(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, MatchResult]]:
        """As the games end. Each job's folder then holds its files. Raises `UserError`."""

    def do(self, tasks: Sequence[Task]) -> Iterator[tuple[Task, bytes]]:
        """Yield each task with its answer, as they end. Raises `UserError`."""

    def activity(self) -> list[str]:
        """Return a line for each game that is being played. Any thread may call this."""

    def close(self) -> None:
        """Abandon whatever is still being played."""


class GameProcess:
    """The process that plays one job. It ends, with its bots, when the `with` block does."""

    def __init__(self, job: Job) -> None:
        self.child = game_process()
        assert self.child.stdin is not None
        self._input = self.child.stdin
        self._input.write(msgspec.json.encode(job) + b"\n")
        self._input.flush()

    def result(
        self,
        on_url: Callable[[str], None] = print,
        on_progress: Callable[[str], None] = lambda line: None,
        on_question: Callable[[Question], str | None] = lambda question: None,
    ) -> MatchResult:
        """Wait for the game's end. Raises `UserError`, or `GivenUp` if an answer asks for that."""
        for line in self.child.stdout or ():
            report = msgspec.json.decode(line, type=GameReport)
            if report.result is not None:
                return report.result
            if report.progress is not None:
                on_progress(report.progress)
            elif report.question is not None:
                self._answer(on_question(report.question))
            elif report.has_been_given_up:
                raise GivenUp
            elif report.url is not None:
                on_url(report.url)
            else:
                raise UserError(report.error)
        raise UserError(f"a game's process ended with status {self.child.wait()} and no result")

    def _answer(self, line: str | None) -> None:
        with suppress(BrokenPipeError):
            self._input.write(json.dumps(line and line[:_LONGEST_ANSWER]).encode() + b"\n")
            self._input.flush()

    def abandon(self) -> None:
        with suppress(BrokenPipeError):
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
        self._tasks: dict[str, str] = {}
        self._closed = threading.Event()

    def play(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, MatchResult]]:
        futures = {self._threads.submit(self._play_one, job): job for job in jobs}
        for future in as_completed(futures):
            yield futures.pop(future), future.result()

    def play_in_order(self, groups: Iterable[Sequence[Job]]) -> Iterator[list[MatchResult]]:
        """Yield each group's results, in the order given. Its own games are played one by one."""
        return self._threads.map(lambda jobs: list(map(self._play_one, jobs)), groups)

    def do(self, tasks: Sequence[Task]) -> Iterator[tuple[Task, bytes]]:
        futures = {self._threads.submit(self._do_one, task): task for task in tasks}
        for future in as_completed(futures):
            yield futures.pop(future), future.result()

    def _do_one(self, task: Task) -> bytes:
        def show(progress: str) -> None:
            self._tasks[task.label] = f"{task.label}  {progress}"

        show("")
        try:
            return task.work(task.spec, list(map(Path, task.folders)), self._closed, show)
        finally:
            del self._tasks[task.label]

    def _play_one(self, job: Job) -> MatchResult:
        with writing(Path(job.folder)):
            Path(job.folder).mkdir(parents=True, exist_ok=True)
        with GameProcess(job) as game:
            self._note(game, job, describe_job(job))
            try:
                if self._closed.is_set():
                    game.abandon()
                return game.result(on_progress=partial(self._note, game, job))
            finally:
                del self._running[game]

    def _note(self, game: GameProcess, job: Job, progress: str) -> None:
        self._running[game] = f"{Path(job.folder).name}  {progress}"

    def activity(self) -> list[str]:
        return [*self._running.copy().values(), *self._tasks.copy().values()]

    def close(self) -> None:
        self._closed.set()
        self._threads.shutdown(wait=False, cancel_futures=True)
        for game in list(self._running):
            game.abandon()
        self._threads.shutdown()
