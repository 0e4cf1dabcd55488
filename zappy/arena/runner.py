"""Plays jobs: on this computer's cores, or on a Dask cluster."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

import msgspec
from msgspec import structs

from zappy import __version__
from zappy.arena.entrant import Entrant
from zappy.arena.job import REPLAY_FILE, Job, MatchResult, Report
from zappy.net.errors import UserError
from zappy.net.files import read_text
from zappy.net.process import cores

_SCHEDULER_SECONDS = 10


class Runner(Protocol):
    def play(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, MatchResult]]:
        """As the games end. Each job's folder then holds its files. Raises `UserError`."""

    def close(self) -> None:
        """Abandon whatever is still being played."""


class GameProcess:
    def __init__(self, job: Job) -> None:
        # Its own session, so that Ctrl-C reaches only us and it can end its bots in good order.
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", "zappy.arena.game_process"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        assert self._child.stdin is not None
        self._input = self._child.stdin
        self._input.write(msgspec.json.encode(job) + b"\n")
        self._input.flush()

    def result(self, on_url: Callable[[str], None] = print) -> MatchResult:
        for line in self._child.stdout or ():
            report = msgspec.json.decode(line, type=Report)
            if report.result is not None:
                return report.result
            if report.url is None:
                raise UserError(report.error)
            on_url(report.url)
        raise UserError(f"a game's process ended with status {self._child.wait()} and no result")

    def wait(self) -> None:
        self._child.wait()

    def abandon(self) -> None:
        self._input.close()

    def __enter__(self) -> "GameProcess":
        return self

    def __exit__(self, *_: object) -> None:
        with self._child:
            self.abandon()


class LocalRunner:
    def __init__(self, jobs_at_once: int | None) -> None:
        self._threads = ThreadPoolExecutor(jobs_at_once or cores())
        self._running: set[GameProcess] = set()
        self._closed = False

    def play(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, MatchResult]]:
        futures = {self._threads.submit(self._play_one, job): job for job in jobs}
        for future in as_completed(futures):
            yield futures.pop(future), future.result()

    def _play_one(self, job: Job) -> MatchResult:
        Path(job.folder).mkdir(parents=True, exist_ok=True)
        with GameProcess(job) as game:
            self._running.add(game)
            try:
                if self._closed:
                    game.abandon()
                return game.result()
            finally:
                self._running.discard(game)

    def close(self) -> None:
        self._closed = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        for game in list(self._running):
            game.abandon()
        self._threads.shutdown()


def play_on_worker(release: str, encoded: bytes) -> tuple[bytes, dict[str, bytes]]:
    """Return the result and the game's files, since no disk is shared."""
    if release != __version__:
        raise UserError(f"a worker has Zappy {__version__}, and this computer {release}")
    job = msgspec.json.decode(encoded, type=Job)
    with tempfile.TemporaryDirectory(prefix="zappy-") as scratch:
        folder = Path(scratch, "game")
        folder.mkdir()
        entrants = list(job.entrants)
        for index, entrant in enumerate(entrants):
            entrants[index] = _as_sent(entrant, Path(scratch, f"bot{index}.py"))
        record = job.record and str(folder / REPLAY_FILE)
        with GameProcess(
            structs.replace(job, entrants=entrants, folder=str(folder), record=record)
        ) as game:
            result = game.result()
        return msgspec.json.encode(result), {
            file.name: file.read_bytes() for file in folder.iterdir()
        }


def _as_sent(entrant: Entrant, copy: Path) -> Entrant:
    """The worker's own file has its neighbours, so it serves if it is the same."""
    if entrant.source is None:
        return entrant
    with suppress(UserError):
        if read_text(Path(entrant.command[-1])) == entrant.source:
            return entrant
    copy.write_text(entrant.source, "utf-8")
    return structs.replace(entrant, command=[*entrant.command[:-1], str(copy)], folder=None)


class ClusterRunner:
    """Dask itself gives a lost worker's games to another."""

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise UserError(
                "--scheduler needs Dask: in a clone, run pip install '.[cluster]'"
            ) from None
        self._dask: Any = distributed
        try:
            self._client = self._dask.Client(
                address, timeout=_SCHEDULER_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise UserError(f"cannot reach the scheduler {address}: {error}") from None

    def play(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, MatchResult]]:
        futures = {
            self._client.submit(
                play_on_worker, __version__, msgspec.json.encode(job), pure=False
            ): job
            for job in jobs
        }
        for future in self._dask.as_completed(list(futures), loop=self._client.loop):
            job = futures.pop(future)
            try:
                result, files = future.result()
            except Exception as error:
                raise UserError(f"the cluster could not play a game: {error}") from None
            future.release()
            Path(job.folder).mkdir(parents=True, exist_ok=True)
            for name, data in files.items():
                Path(job.folder, Path(name).name).write_bytes(data)
            yield job, msgspec.json.decode(result, type=MatchResult)

    def close(self) -> None:
        self._client.close()
