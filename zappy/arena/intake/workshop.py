"""Fetches and builds the entries, and keeps each build for as long as it is wanted."""

import errno
import os
import re
import shlex
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct, structs

from zappy.arena.folder import BUILDS, ResultsFolder, remove_tree
from zappy.arena.intake.entries import Entry, fingerprint
from zappy.arena.match.entrant import Bundled, Entrant, KitFile
from zappy.arena.match.job import MatchRules
from zappy.arena.match.manifest import from_manifest
from zappy.base.errors import UserError
from zappy.base.files import writing
from zappy.base.settings import cores
from zappy.programs.blame import Unusable
from zappy.programs.command import MissingProgram, split_command
from zappy.programs.handin.build import BuildFailed, age_build_products, make_command, run_build
from zappy.programs.handin.code import code_of
from zappy.programs.handin.sources import KIT_FILE, fetch
from zappy.programs.stand_ins import HAND_IN, JUDGED_VARIABLE
from zappy.programs.supervision.sandbox import Sandbox, check_sandbox
from zappy.programs.supervision.supervised import RunSpec

#: A build may make a hand-in this many times as large as `max_size`.
BUILD_GROWTH = 5

_FILES, _DONE, _LOG = "files", "done", "build.log"
_MOST_NAMED = 5


class Admitted(Struct, frozen=True, kw_only=True):
    """What became of an entry. It has an `entrant`, a `problem` or `host_trouble`."""

    name: str
    #: Its commit or hash; None for a bundled bot, and where it is not known.
    version: str | None = None
    recipe: str = ""
    entrant: Entrant | None = None
    #: Why it cannot play, through its own fault: for the teacher, and as it may be published.
    problem: str | None = None
    public_problem: str | None = None
    #: Why this computer could not take it in, which says nothing about the bot.
    host_trouble: str | None = None
    #: Of a build that failed: its last lines, and the file with all of them.
    last_output: list[str] = []
    log: str | None = None


def stop_on_host_trouble(admitted: Iterable[Admitted]) -> None:
    """Raise `UserError` if any of these bots was kept out by this computer."""
    if causes := [f"{each.name} ({each.host_trouble})" for each in admitted if each.host_trouble]:
        more = f" and {len(causes) - _MOST_NAMED} more" if causes[_MOST_NAMED:] else ""
        raise UserError(
            f"could not take in {', '.join(causes[:_MOST_NAMED])}{more}. That counts against "
            "nobody: mend it and run again, or take the bot out of the file"
        )


class Workshop:
    """Turns entries into bots that can play, and keeps their builds in the folder of results."""

    def __init__(self, results: ResultsFolder, rules: MatchRules, jobs: int | None = None) -> None:
        self._results = results
        self._rules = rules
        self._jobs = jobs or cores()
        self._stop = threading.Event()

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
                    return _where_it_lies(entry, admitted)
                if version is None or not (self._place(entry, version) / _DONE).exists():
                    version = self._fetch(entry, version)
                admitted = structs.replace(admitted, version=version)
                place = self._place(entry, version)
                if not (place / _DONE).exists():
                    self._build(entry, place)
                return structs.replace(admitted, entrant=self._finish(entry, place))
        except BuildFailed as error:
            script = _script_with_crlf(entry, place / _FILES, error.last_output)
            hint = "; {} has Windows line endings; save it with LF" if script else ""
            remove_tree(place / _FILES)
            return structs.replace(
                admitted,
                problem=f"{error}{hint.format(script)}",
                public_problem=error.fact + hint.format("a script"),
                last_output=error.last_output,
                log=str(place / _LOG),
            )
        except Unusable as error:
            # A file's name may be no UTF-8, and the problem is stored.
            problem = str(error).encode(errors="replace").decode()
            return structs.replace(admitted, problem=problem, public_problem=error.fact)
        except UserError as error:
            # What a build has left may be why the disk is full.
            if admitted.version and not (place / _DONE).exists():
                remove_tree(place / _FILES)
            return structs.replace(admitted, host_trouble=str(error))

    def current_version(self, entry: Entry) -> str | None:
        """Return the version that the entry's source has now, or None if it is unusable.

        Raises `UserError` for trouble of this computer.
        """
        try:
            with writing(self._results.path / BUILDS), self._fetched(entry, None) as (version, _):
                return version
        except Unusable:
            return None

    def keep_only(self, wanted: Iterable[Admitted]) -> None:
        """Remove every other build."""
        paths = [path for bot in wanted for path in (bot.log, bot.entrant and bot.entrant.files)]
        kept = {_name_of(Path(path).parent) for path in paths if isinstance(path, str)}
        self._results.remove(self._results.made_in(BUILDS) - kept)

    def _place(self, entry: Entry, version: str) -> Path:
        plain = re.sub(r"[^A-Za-z0-9]+", "-", entry.name).strip("-")[:30] or "bot"
        name = f"{plain}-{fingerprint([entry.name, version, entry.recipe])[:12]}"
        return self._results.path / BUILDS / name

    def _make_empty(self, place: Path) -> None:
        self._results.claim([_name_of(place)])
        place.parent.mkdir(mode=0o700, exist_ok=True)
        place.mkdir(exist_ok=True)

    @contextmanager
    def _fetched(self, entry: Entry, wanted: str | None) -> Iterator[tuple[str, Path]]:
        """Give the source's version, and a folder with its files that lasts for the block."""
        source = entry.source
        assert source is not None
        if wanted is not None and wanted.startswith("git:"):
            source = source._replace(ref=wanted.removeprefix("git:"))
        self._make_empty(scratch := self._place(entry, "being fetched"))
        try:
            most_bytes = entry.hand_in.max_size * 2**20
            yield fetch(source, scratch / _FILES, most_bytes, self._results.path), scratch / _FILES
        finally:
            self._results.remove([_name_of(scratch)])

    def _fetch(self, entry: Entry, wanted: str | None) -> str:
        with self._fetched(entry, wanted) as (version, files):
            if wanted not in (None, version):
                raise Unusable("it has changed since it was taken in")
            if not ((place := self._place(entry, version)) / _DONE).exists():
                self._make_empty(place)
                _top_folder(files, entry).rename(place / _FILES)
            return version

    def _sandbox(self, entry: Entry) -> Sandbox | None:
        if entry.sandbox is None:
            return None
        private = (*entry.sandbox.private, str(self._results.path))
        return structs.replace(entry.sandbox, private=private)

    def _build(self, entry: Entry, place: Path) -> None:
        files, hand_in, rules = place / _FILES, entry.hand_in, self._rules
        folder = _inside(files, entry.subfolder)
        if not folder.is_dir():
            raise Unusable("its folder is missing", f"it has no folder {entry.subfolder}")
        sandbox = self._sandbox(entry)
        command = hand_in.build
        if command is None:
            command = make_command(folder, sandbox.search_path if sandbox else None)
        if not command:
            return
        age_build_products(files)
        spec = RunSpec(
            ["/bin/sh", "-c", command.replace("{python}", shlex.quote(sys.executable))],
            str(folder),
            dict(each.split("=", 1) for each in entry.manifest.env),
            str(place / _LOG),
            # A limit that is meant for the games must not fail a compiler.
            max(rules.max_processes, MatchRules().max_processes),
            max(rules.max_memory, MatchRules().max_memory),
            sandbox,
            str(files),
        )
        most_bytes = hand_in.max_size * BUILD_GROWTH * 2**20
        try:
            run_build(spec, hand_in.build_seconds, most_bytes, self._stop)
        except BuildFailed as error:
            search_path = spec.env.get("PATH", sandbox.search_path if sandbox else None)
            if tool := _missing_tool(hand_in.build or "", error.last_output, search_path):
                raise UserError(f"its build needs {tool}, which is not installed") from None
            raise
        except (RecursionError, OSError) as error:
            if isinstance(error, OSError) and error.errno != errno.ENAMETOOLONG:
                raise
            raise BuildFailed("nested its folders too deeply", []) from None

    def _finish(self, entry: Entry, place: Path) -> Entrant:
        files, manifest = place / _FILES, entry.manifest
        folder = _inside(files, entry.subfolder)
        if not entry.has_command and list(folder.iterdir()) == [folder / KIT_FILE]:
            manifest = structs.replace(manifest, command=None, strategy=KIT_FILE)
        if manifest.strategy:
            _inside(folder, manifest.strategy, files)
        try:
            entrant = from_manifest(manifest, folder, self._sandbox(entry))
        except MissingProgram as error:
            before = "after its build, " if (place / _LOG).exists() else ""
            lacks_makefile = not before and entry.hand_in.build is None
            after = ", and no Makefile to build it" if lacks_makefile else ""
            detail = f"{before}there is no file {error.program}{after}"
            raise Unusable(f"{before}there is no program{after}", detail) from None
        (place / _DONE).touch()
        if isinstance(entrant.launch, KitFile):
            # By a relative path, since the files lie elsewhere in a sandbox and on a worker.
            entrant = structs.replace(entrant, launch=KitFile(str(manifest.strategy)))
        if not isinstance(entrant.launch, Bundled):
            entrant = structs.replace(entrant, env=entrant.env | {JUDGED_VARIABLE: HAND_IN})
        return structs.replace(entrant, folder=str(folder), files=str(files))


def _name_of(place: Path) -> str:
    return f"{BUILDS}/{place.name}"


def _where_it_lies(entry: Entry, admitted: Admitted) -> Admitted:
    """Take in a bot that has no source. Its version is the hash of whatever code can be found."""
    if entry.entrant is None:
        assert entry.error is not None
        raise entry.error
    entrant, launch = entry.entrant, entry.entrant.launch
    if entrant.folder is None or isinstance(launch, Bundled):
        return structs.replace(admitted, entrant=entrant)
    if isinstance(launch, KitFile):
        command = [f"./{os.path.relpath(launch.path, entrant.folder)}"]
    else:
        command = launch.words
    code = code_of(command, Path(entrant.folder))
    version = f"sha256:{fingerprint(code)}" if code else None
    return structs.replace(admitted, version=version, entrant=structs.replace(entrant, code=code))


def _inside(folder: Path, name: str, top: Path | None = None) -> Path:
    """Return `folder / name`, or raise `Unusable` if a link takes that out of `top`.

    A build can leave a link to one of our own files, which must not be read on its behalf.
    """
    if not Path(os.path.realpath(folder / name)).is_relative_to((top or folder).resolve()):
        fact = "leads out of its folder"
        raise Unusable(f"a link {fact}", f"{name} is a link that {fact}")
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


def _missing_tool(build: str, output: Sequence[str], search_path: str | None) -> str | None:
    """Return a program that the event's own `build` key called, and that this computer lacks.

    A build may pass such a call by, or extend its PATH first. So the shell must also have named the
    program in a complaint, which begins with the shell's own name in any language.
    """
    called = re.findall(r"(?:^|[;|(\n]|(?<![<>])&)\s*([\w.+-]+)(?!\S)", build)
    complaints = (line.partition("/bin/sh:")[2] for line in output)
    named = re.findall(r"([\w.+-]+)\s?:", "\n".join(complaints))
    env = None if search_path is None else {"PATH": search_path}
    for tool in (each for each in called if each in named):
        # Unlike shutil.which, the shell knows its own commands, such as cd.
        lookup = ["/bin/sh", "-c", 'command -v -- "$1"', "sh", tool]
        if subprocess.run(lookup, env=env, capture_output=True).returncode:
            return str(tool)
    return None


def _script_with_crlf(entry: Entry, files: Path, output: Sequence[str]) -> str | None:
    """Return a script of the build that has Windows line endings. The shell calls it not found."""
    for word in re.findall(r"[\w./-]+", " ".join([entry.hand_in.build or "", *output]))[:200]:
        path = Path(os.path.realpath(files / entry.subfolder / word))
        if path.is_relative_to(files.resolve()) and os.path.isfile(path):
            with path.open("rb") as file:
                line = file.readline(256)
            if line.endswith(b"\r\n") and (line.startswith(b"#!") or path.suffix == ".sh"):
                return str(word)
    return None
