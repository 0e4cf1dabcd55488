"""Fetches and builds the entries, and keeps each build for as long as it is wanted."""

import json
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import structs

from zappy.arena.folder import BUILDS, ResultsFolder, remove_tree
from zappy.arena.intake.admitted import Admitted, from_its_build, where_it_lies, with_problem
from zappy.arena.intake.building import (
    FILES,
    LOG,
    RECORD,
    Builder,
    BuildRecord,
    installed_software,
    python_of,
    reads_variable,
)
from zappy.arena.intake.entries import Entry, fingerprint
from zappy.arena.match.job import MatchRules
from zappy.base.errors import UserError
from zappy.base.files import writing
from zappy.base.settings import cores
from zappy.programs.blame import Unusable
from zappy.programs.command import split_command
from zappy.programs.handin.layout import wrapping_folders
from zappy.programs.handin.sources import fetch
from zappy.programs.supervision.sandbox import Sandbox, check_sandbox


class Workshop:
    """Turns entries into bots that can play, and keeps their builds in the folder of results."""

    def __init__(self, results: ResultsFolder, rules: MatchRules, jobs: int | None = None) -> None:
        self._results = results
        self._rules = rules
        self._jobs = jobs or cores()
        self._stop = threading.Event()
        self._being_built: set[str] = set()

    def admit_all(
        self,
        entries: Sequence[Entry],
        versions: Mapping[str, str | None],
        on_progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> dict[str, Admitted]:
        """Admit the entries, several at once, and hold each to its version in `versions`, if any.

        Raises `UserError` if they need a sandbox and this computer cannot make one.
        """
        if any(entry.sandbox for entry in entries):
            check_sandbox()
        threads = ThreadPoolExecutor(self._jobs)
        try:
            futures = [threads.submit(self.admit, e, versions.get(e.name)) for e in entries]
            on_progress(0, len(futures))
            for done, future in enumerate(as_completed(futures), 1):
                future.result()
                on_progress(done, len(futures))
        except BaseException:
            self._stop.set()
            raise
        finally:
            threads.shutdown(cancel_futures=True)
        return {future.result().name: future.result() for future in futures}

    def admit(self, entry: Entry, version: str | None = None) -> Admitted:
        """Fetch and build the entry, unless that version is built already."""
        admitted = Admitted(name=entry.name, recipe=entry.recipe)
        try:
            with writing(self._results.path / BUILDS):
                if entry.source is None:
                    return where_it_lies(entry, admitted)
                if version and (built := self.recall(entry, version)):
                    return built
                with self.fetched(entry, version) as (fetched, files):
                    if version not in (None, fetched):
                        raise Unusable("it has changed since it was taken in")
                    admitted = structs.replace(admitted, version=fetched)
                    place = self._place(entry, fetched, entry.build_recipe)
                    if built := self._still_good(entry, admitted, place):
                        return built
                    admitted = structs.replace(admitted, log=str(place / LOG))
                    record = self._build(entry, files, place)
                return from_its_build(entry, admitted, place, record, self.sandbox_of(entry))
        except Unusable as error:
            return with_problem(admitted, error)
        except UserError as error:
            return structs.replace(admitted, host_trouble=str(error))

    def recall(self, entry: Entry, version: str) -> Admitted | None:
        """Return the entry as that version of it was built, or None if no such build is kept."""
        admitted = Admitted(name=entry.name, recipe=entry.recipe, version=version)
        # Release 0.1.0 named a build after all of the entry's keys.
        for recipe in (entry.recipe, entry.build_recipe):
            if record := _read_record(place := self._place(entry, version, recipe)):
                return from_its_build(entry, admitted, place, record, self.sandbox_of(entry))
        return None

    def current_version(self, entry: Entry) -> str | None:
        """Return the version that the entry's source has now, or None if it is unusable.

        Raises `UserError` for trouble of this computer.
        """
        try:
            with writing(self._results.path / BUILDS), self.fetched(entry, None) as (version, _):
                return version
        except Unusable:
            return None

    def keep_only(self, wanted: Iterable[Admitted]) -> None:
        """Remove every other build."""
        kept = {_name_of(Path(bot.log).parent) for bot in wanted if bot.log}
        self._results.remove(self._results.made_in(BUILDS) - kept)

    def activity(self) -> list[str]:
        return [f"building {name}" for name in sorted(self._being_built.copy())]

    def sandbox_of(self, entry: Entry) -> Sandbox | None:
        if entry.sandbox is None:
            return None
        private = (*entry.sandbox.private, str(self._results.path))
        return structs.replace(entry.sandbox, private=private)

    @contextmanager
    def fetched(self, entry: Entry, wanted: str | None) -> Iterator[tuple[str, Path]]:
        """Give the source's version, and a folder with its files that lasts for the block."""
        source = entry.source
        assert source is not None
        if wanted is not None and wanted.startswith("git:"):
            source = source._replace(ref=wanted.removeprefix("git:"))
        self._make_empty(scratch := self._place(entry, "being fetched", entry.recipe))
        try:
            most_bytes = entry.hand_in.max_size * 2**20
            results = self._results.path.resolve()
            yield fetch(source, scratch / FILES, most_bytes, results), scratch / FILES
        finally:
            self._results.remove([_name_of(scratch)])

    def _place(self, entry: Entry, version: str, recipe: str) -> Path:
        name = f"{plain_name(entry.name)}-{fingerprint([entry.name, version, recipe])[:12]}"
        return self._results.path / BUILDS / name

    def _make_empty(self, place: Path) -> None:
        self._results.claim([_name_of(place)])
        place.parent.mkdir(mode=0o700, exist_ok=True)
        place.mkdir(exist_ok=True)

    def _still_good(self, entry: Entry, admitted: Admitted, place: Path) -> Admitted | None:
        """Return the entry from the build in `place`, unless building again could give another."""
        if (record := _read_record(place)) is None:
            return None
        changed = {name for name, _ in record.env.items() ^ entry.env.items()}
        if (
            record.skipped != _how_many_to_skip(record.wrappers, entry)
            or record.python not in (None, python_of(entry))
            or any(reads_variable(entry, place / FILES, name) for name in changed)
            or (record.failures and record.software != installed_software())
        ):
            return None
        built = from_its_build(entry, admitted, place, record, self.sandbox_of(entry))
        return None if record.failures and built.entrant is None else built

    def _build(self, entry: Entry, fetched: Path, place: Path) -> BuildRecord:
        wrappers = wrapping_folders(fetched)
        skipped = _how_many_to_skip(wrappers, entry)
        self._make_empty(place)
        fetched.joinpath(*wrappers[:skipped]).rename(place / FILES)
        self._being_built.add(entry.name)
        try:
            record = Builder(entry, place, self.sandbox_of(entry), self._rules, self._stop).build()
            record = structs.replace(record, wrappers=wrappers, skipped=skipped)
            (place / RECORD).write_bytes(json.dumps(msgspec.to_builtins(record)).encode())
        except BaseException:
            # What a build has left may be why the disk is full.
            remove_tree(place / FILES)
            (place / RECORD).unlink(missing_ok=True)
            raise
        finally:
            self._being_built.remove(entry.name)
        return record


def plain_name(name: str) -> str:
    """Return as much of a bot's name as any system takes in a file's."""
    return re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[:30] or "bot"


def _name_of(place: Path) -> str:
    return f"{BUILDS}/{place.name}"


def _read_record(place: Path) -> BuildRecord | None:
    # Unlike msgspec's, Python's JSON can hold a file's name that is no UTF-8.
    with suppress(FileNotFoundError, ValueError):
        return msgspec.convert(json.loads((place / RECORD).read_bytes() or "{}"), BuildRecord)
    return None


def _how_many_to_skip(wrappers: Sequence[str], entry: Entry) -> int:
    """Folders that only wrap the hand-in are skipped, but not one that its commands name."""
    manifest = entry.manifest
    words = split_command(manifest.command) if manifest.command else [manifest.strategy or ""]
    words = [entry.subfolder] if entry.subfolder else words + (entry.hand_in.build or "").split()
    named = [Path(word) for word in words if Path(word).parts and not Path(word).is_absolute()]
    for count, name in enumerate(wrappers):
        # `./zappy_ai` means a file, so a folder of that name is a wrapper.
        paths = [path for path in named if entry.subfolder or path.name != name]
        if any(path.parts[0] == name for path in paths) and name not in wrappers[count + 1 :][:1]:
            return count
    return len(wrappers)
