"""Fetches and builds the entries, and keeps each build for as long as it is wanted."""

import errno
import os
import re
import shlex
import subprocess
import sys
import threading
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from msgspec import Struct, structs

from zappy.arena.intake.entries import Entry, fingerprint
from zappy.arena.match.entrant import Entrant, from_manifest
from zappy.arena.match.job import MatchRules
from zappy.base.errors import UserError
from zappy.base.files import writing
from zappy.base.settings import cores
from zappy.programs.archives import Unusable
from zappy.programs.build import BuildFailed, run_build
from zappy.programs.command import split_command
from zappy.programs.sandbox import check_sandbox
from zappy.programs.sources import KIT_FILE, PROGRAM, fetch
from zappy.programs.supervised import Orders

BUILDS = "builds"
#: A build may make a hand-in this many times as large as `max_size`.
BUILD_GROWTH = 5

_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
#: A hand-in is often the whole project, whose server and GUI may need libraries that are not here.
_MAKE = (
    f"if make -pq /dev/null 2>/dev/null | grep -q '^{PROGRAM}:'; "
    f"then exec make {PROGRAM}; else exec make; fi"
)
_FILES, _DONE, _LOG = "files", "done", "build.log"


class Admitted(Struct, frozen=True, kw_only=True):
    """What became of an entry. It has an `entrant`, or else a `problem`."""

    name: str
    #: Its commit or hash; None if it has no source, or that could not be fetched.
    version: str | None = None
    recipe: str = ""
    entrant: Entrant | None = None
    #: Fit to publish: it holds no path of this computer, and nothing that the bot printed.
    problem: str | None = None
    #: Of a build that failed: its last lines, and the file with all of them.
    last_output: list[str] = []
    log: str | None = None


class Workshop:
    def __init__(self, results: Path, rules: MatchRules, jobs: int | None = None) -> None:
        """The builds are kept in a folder inside `results`."""
        self._results = results.absolute()
        self._folder = self._results / BUILDS
        self._rules = rules
        self._jobs = jobs or cores()
        self._stop = threading.Event()

    def admit_all(
        self,
        entries: Sequence[Entry],
        versions: Mapping[str, str | None],
        on_progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> dict[str, Admitted]:
        """An entry that has a version in `versions` is held to it. Raises `UserError`."""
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
        if entry.source is None:
            return structs.replace(admitted, entrant=entry.entrant, problem=_public(entry.problem))
        with writing(self._folder):
            try:
                if version is None or not (self._place(entry, version) / _DONE).exists():
                    version = self._fetch(entry, version)
                place = self._place(entry, version)
                if not (place / _DONE).exists():
                    self._build(entry, place)
                return structs.replace(
                    admitted, version=version, entrant=self._finish(entry, place)
                )
            except BuildFailed as error:
                log = str(place / _LOG)
                admitted = structs.replace(admitted, last_output=error.last_output, log=log)
                problem = f"{error}{_line_ends_hint(entry, place / _FILES, error.last_output)}"
                remove(place / _FILES)
            except Unusable as error:
                problem = str(error)
        return structs.replace(admitted, version=version, problem=_public(problem))

    def keep_only(self, wanted: Iterable[Admitted]) -> None:
        """Remove every other build."""
        paths = (
            path for each in wanted for path in (each.log, each.entrant and each.entrant.files)
        )
        kept = {Path(path).parent for path in paths if isinstance(path, str)}
        remove_all(self._folder, r".+-[0-9a-f]{12}", kept)

    def _place(self, entry: Entry, version: str) -> Path:
        plain = re.sub(r"[^A-Za-z0-9]+", "-", entry.name).strip("-")[:30] or "bot"
        return self._folder / f"{plain}-{fingerprint([entry.name, version, entry.recipe])[:12]}"

    def _fetch(self, entry: Entry, wanted: str | None) -> str:
        source = entry.source
        assert source is not None
        if wanted is not None and wanted.startswith("git:"):
            source = source._replace(ref=wanted.removeprefix("git:"))
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        remove(scratch := self._place(entry, "being fetched"))
        scratch.mkdir()
        try:
            most_bytes = entry.hand_in.max_size * 2**20
            version = fetch(source, scratch / _FILES, most_bytes, self._results)
            if wanted not in (None, version):
                raise Unusable("it has changed since it was taken in")
            if not ((place := self._place(entry, version)) / _DONE).exists():
                remove(place)
                place.mkdir()
                _top_folder(scratch / _FILES, entry).rename(place / _FILES)
            return version
        finally:
            remove(scratch)

    def _build(self, entry: Entry, place: Path) -> None:
        files, hand_in, rules = place / _FILES, entry.hand_in, self._rules
        folder = _inside(files, entry.subfolder)
        if not folder.is_dir():
            raise Unusable(f"it has no folder {entry.subfolder}")
        command = hand_in.build
        if command is None and any((folder / name).exists() for name in _MAKEFILES):
            command = _MAKE
        if not command:
            return
        orders = Orders(
            ["/bin/sh", "-c", command.replace("{python}", shlex.quote(sys.executable))],
            str(folder),
            dict(each.split("=", 1) for each in entry.manifest.env),
            str(place / _LOG),
            # A limit that is meant for the games must not fail a compiler.
            max(rules.max_processes, MatchRules().max_processes),
            max(rules.max_memory, MatchRules().max_memory),
            entry.sandbox,
            str(files),
        )
        most_bytes = hand_in.max_size * BUILD_GROWTH * 2**20
        try:
            run_build(orders, hand_in.build_seconds, most_bytes, self._stop)
        except (RecursionError, OSError) as error:
            if isinstance(error, OSError) and error.errno != errno.ENAMETOOLONG:
                raise
            raise BuildFailed("nested its folders too deeply", []) from None

    def _finish(self, entry: Entry, place: Path) -> Entrant:
        files, manifest = place / _FILES, entry.manifest
        folder = _inside(files, entry.subfolder)
        if not entry.has_command and os.listdir(folder) == [KIT_FILE]:  # noqa: PTH208
            manifest = structs.replace(manifest, command=None, strategy=KIT_FILE)
        if manifest.strategy:
            _inside(folder, manifest.strategy, files)
        try:
            entrant = from_manifest(manifest, folder, entry.sandbox)
        except UserError as error:
            problem = str(error).replace(f" in {folder}", "").replace(f"{folder}/", "")
            if problem.startswith("there is no") and (place / _LOG).exists():
                problem = f"after its build, {problem}"
            elif problem.startswith("there is no file") and entry.hand_in.build is None:
                problem += ", and no Makefile to build it"
            raise Unusable(problem) from None
        (place / _DONE).touch()
        if entrant.source is not None:
            # By a relative path, since the files lie elsewhere in a sandbox and on a worker.
            command = [*entrant.command[:-1], str(manifest.strategy)]
            entrant = structs.replace(entrant, command=command, source=None)
        return structs.replace(entrant, folder=str(folder), files=str(files))


def remove(folder: Path) -> None:
    """Unlike `shutil.rmtree`, rm copes with folders of any depth, which a build can make."""
    if os.path.lexists(folder):
        subprocess.run(["rm", "-rf", "--", folder], stderr=subprocess.DEVNULL)


def remove_all(folder: Path, pattern: str, kept: Collection[Path] = ()) -> None:
    """Remove what has a name of this form, so never a file that the user keeps in the folder."""
    for path in list(folder.glob("*")):
        if re.fullmatch(pattern, path.name) and path not in kept:
            remove(path)


def _inside(folder: Path, name: str, top: Path | None = None) -> Path:
    """A build can leave a link to one of our own files, which must not be read on its behalf."""
    if not Path(os.path.realpath(folder / name)).is_relative_to((top or folder).resolve()):
        raise Unusable(f"{name} is a link that leads out of its folder")
    return folder / name


def _top_folder(folder: Path, entry: Entry) -> Path:
    """Skip folders that only wrap the hand-in, but not one that its commands name."""
    manifest = entry.manifest
    words = split_command(manifest.command) if manifest.command else [manifest.strategy or ""]
    words = [entry.subfolder] if entry.subfolder else words + (entry.hand_in.build or "").split()
    named = [Path(word) for word in words if Path(word).parts and not Path(word).is_absolute()]
    while len(items := list(folder.iterdir())) == 1:
        only = items[0]
        # `./zappy_ai` means a file, so a folder of that name is a wrapper.
        paths = [path for path in named if entry.subfolder or path.name != only.name]
        is_named = any(path.parts[0] == only.name for path in paths)
        if only.is_symlink() or not only.is_dir() or (is_named and not (only / only.name).is_dir()):
            break
        folder = only
    return folder


def _line_ends_hint(entry: Entry, files: Path, output: Sequence[str]) -> str:
    """A shell's own error for such a script says that it was not found."""
    for word in re.findall(r"[\w./-]+", " ".join([entry.hand_in.build or "", *output]))[:200]:
        path = Path(os.path.realpath(files / entry.subfolder / word))
        if path.is_relative_to(files.resolve()) and os.path.isfile(path):  # noqa: PTH113
            with path.open("rb") as file:
                line = file.readline(256)
            if line.endswith(b"\r\n") and (line.startswith(b"#!") or path.suffix == ".sh"):
                return f"; {word} has Windows line endings; save it with LF"
    return ""


def _public(problem: str | None) -> str | None:
    """Cut each absolute path down to its last part."""
    if problem is None:
        return None
    text = problem.encode(errors="replace").decode()
    return re.sub(r"(?<![\w.:/])/(?:[^/\s'\"]+/)+", "", text)
