"""Plays jobs on a Dask cluster, whose computers share no disk with this one."""

import io
import logging
import tarfile
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import structs

from zappy import __version__
from zappy.arena.match.entrant import Entrant, KitFile
from zappy.arena.match.job import REPLAY_FILE, Job, MatchResult
from zappy.arena.match.runner import GameProcess, Task, Work, describe_job
from zappy.base.errors import UserError
from zappy.base.files import read_text, writing
from zappy.programs.handin.archives import unpack
from zappy.programs.supervision.sandbox import check_sandbox

T = TypeVar("T")

_SCHEDULER_SECONDS = 10
_LOOK_SECONDS = 1
_ANY_SIZE = 2**62


def play_on_worker(
    release: str, encoded: bytes, *builds: bytes | None
) -> tuple[bytes, dict[str, bytes]]:
    """Return the result and the game's files. `builds` has each entrant's, as a tar file."""
    _require_release(release)
    job = msgspec.json.decode(encoded, type=Job)
    if any(entrant.sandbox for entrant in job.entrants):
        check_sandbox()
    with tempfile.TemporaryDirectory(prefix="zappy-") as scratch:
        folder = Path(scratch, "game")
        folder.mkdir()
        entrants = list(job.entrants)
        for index, entrant in enumerate(entrants):
            place = Path(scratch, f"bot{index}")
            if entrant.files is None:
                entrants[index] = _with_kit_file(entrant, place.with_suffix(".py"))
            else:
                entrants[index] = _with_build(entrant, builds[index] or b"", place)
        record = job.record and str(folder / REPLAY_FILE)
        job = structs.replace(job, entrants=entrants, folder=str(folder), record=record)
        with GameProcess(job) as game:
            result = msgspec.json.encode(game.result())
        return result, {file.name: file.read_bytes() for file in folder.iterdir()}


def do_on_worker(release: str, work: Work, spec: bytes, *folders: bytes) -> bytes:
    """Do a `Task`, whose folders come as tar files."""
    _require_release(release)
    with tempfile.TemporaryDirectory(prefix="zappy-") as scratch:
        places = [Path(scratch, str(number)) for number in range(len(folders))]
        for packed, place in zip(folders, places, strict=True):
            _unpack(packed, place)
        return work(spec, places, threading.Event(), lambda progress: None)


def _require_release(release: str) -> None:
    if release != __version__:
        raise UserError(f"a worker has Zappy {__version__}, and this computer {release}")


def _unpack(packed: bytes, place: Path) -> None:
    (archive := place.with_suffix(".tar")).write_bytes(packed)
    unpack(archive, place, _ANY_SIZE, is_ours=True)


def _with_kit_file(entrant: Entrant, copy: Path) -> Entrant:
    """The worker's own file serves if it is the same. Only a file with no neighbours travels."""
    file = entrant.launch
    if not isinstance(file, KitFile) or file.text is None or len(entrant.code) > 1:
        return entrant
    with suppress(UserError):
        if read_text(Path(file.path)) == file.text:
            return entrant
    copy.write_text(file.text, "utf-8")
    return structs.replace(entrant, launch=KitFile(str(copy), file.text), folder=None)


def _with_build(entrant: Entrant, build: bytes, place: Path) -> Entrant:
    assert entrant.files and entrant.folder
    _unpack(build, place)
    folder = place / Path(entrant.folder).relative_to(entrant.files)
    return structs.replace(entrant, files=str(place), folder=str(folder))


def _label_of(job: Job) -> str:
    return f"{Path(job.folder).name}  {describe_job(job)}"


class ClusterRunner:
    """A `Runner` on a Dask cluster. Dask itself gives a lost worker's games to another."""

    def __init__(self, address: str, on_notice: Callable[[str], None]) -> None:
        """`on_notice` is told when there is no worker to play."""
        try:
            import distributed
        except ImportError:
            remedy = "in a clone, run pip install '.[cluster]'"
            raise UserError(f"--scheduler needs Dask: {remedy}") from None
        # Dask logs a traceback for each error that it also raises, and warns of every large build.
        # Some of its loggers have a level of their own, so silencing their parent is not enough.
        for name in list(logging.root.manager.loggerDict):
            if name.partition(".")[0] in ("distributed", "tornado", "asyncio"):
                logging.getLogger(name).setLevel(logging.CRITICAL + 1)
        warnings.filterwarnings("ignore", "Sending large graph")
        self._dask: Any = distributed
        self._address = address
        self._on_notice = on_notice
        self._builds: dict[str, Any] = {}
        self._activity: list[str] = []
        self._has_workers = True
        try:
            self._client = self._dask.Client(address, timeout=_SCHEDULER_SECONDS)
        except (OSError, ValueError) as error:
            raise UserError(f"cannot reach the scheduler {address}: {error}") from None

    def play(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, MatchResult]]:
        for job, (result, files) in self._finished(jobs, self._submit_game, _label_of):
            with writing(folder := Path(job.folder)):
                folder.mkdir(parents=True, exist_ok=True)
                for name, data in files.items():
                    (folder / Path(name).name).write_bytes(data)
            yield job, msgspec.json.decode(result, type=MatchResult)

    def do(self, tasks: Sequence[Task]) -> Iterator[tuple[Task, bytes]]:
        return self._finished(tasks, self._submit_task, lambda task: task.label)

    def _finished(
        self, items: Sequence[T], submit: Callable[[T], Any], label: Callable[[T], str]
    ) -> Iterator[tuple[T, Any]]:
        try:
            futures = {submit(item): item for item in items}
            while futures:
                self._look({future.key: label(item) for future, item in futures.items()})
                with suppress(TimeoutError):
                    self._dask.wait(list(futures), _LOOK_SECONDS, "FIRST_COMPLETED")
                for future in [each for each in futures if each.done()]:
                    yield futures.pop(future), future.result()
                    future.release()
        except Exception as error:
            if not self._is_connected():
                raise UserError(
                    f"the scheduler {self._address} has gone. What is finished is kept, "
                    "and the same command goes on"
                ) from None
            raise UserError(f"the cluster could not do its work: {error}") from None
        finally:
            self._activity = []

    def _submit_task(self, task: Task) -> Any:
        folders = map(self._build, task.folders)
        arguments = (__version__, task.work, task.spec, *folders)
        return self._client.submit(do_on_worker, *arguments, pure=False)

    def _submit_game(self, job: Job) -> Any:
        builds = [each.files and self._build(each.files) for each in job.entrants]
        encoded = msgspec.json.encode(job)
        return self._client.submit(play_on_worker, __version__, encoded, *builds, pure=False)

    def _build(self, files: str) -> Any:
        """A build is sent once. As a task's result, it can be had again if a worker is lost."""
        if files not in self._builds:
            packed = io.BytesIO()
            with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as tar:
                tar.add(files, ".")
            self._builds[files] = self._client.submit(bytes, packed.getvalue(), pure=False)
        return self._builds[files]

    def _look(self, labels: dict[str, str]) -> None:
        workers = self._client.processing()
        if self._has_workers and not workers:
            remedy = f"Start one with: dask worker {self._address}"
            self._on_notice(f"The scheduler has no worker, so the games wait. {remedy}")
        self._has_workers = bool(workers)
        places = {key: worker for worker, keys in workers.items() for key in keys}
        self._activity = [f"{labels[key]}, with {places[key]}" for key in labels if key in places]

    def _is_connected(self) -> bool:
        with suppress(Exception):
            self._client.processing()
            return bool(self._client.status == "running")
        return False

    def activity(self) -> list[str]:
        return self._activity

    def close(self) -> None:
        # It fails if the scheduler has gone, which has been said already.
        with suppress(Exception):
            self._client.close()
