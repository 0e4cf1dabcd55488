"""Installs an entry's requirements and builds it, and keeps a record of what came of that."""

import os
import re
import shlex
import shutil
import site
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event

from msgspec import Struct, structs

from zappy.arena.folder import remove_tree
from zappy.arena.intake.entries import Entry, fingerprint
from zappy.arena.match.job import MatchRules
from zappy.base.errors import UserError
from zappy.programs.blame import Unusable
from zappy.programs.handin import requirements
from zappy.programs.handin.build import (
    PLAIN_MAKE,
    age_build_products,
    errors_passed_over,
    try_build,
)
from zappy.programs.handin.failures import FailedBuild
from zappy.programs.handin.finding import (
    Candidate,
    choose,
    find_candidates,
    give_the_usual_name,
)
from zappy.programs.handin.layout import CMAKE_FILE, MAKEFILES, has_makefile, own_files
from zappy.programs.handin.making import NO_SUCH_RULE, Making, Step, make_the_ai
from zappy.programs.handin.requirements import Packages
from zappy.programs.handin.sources import KIT_FILE
from zappy.programs.supervision.output import KEPT_BYTES
from zappy.programs.supervision.sandbox import HOME, PACKAGES, Sandbox
from zappy.programs.supervision.supervised import RunSpec

#: A build may make a hand-in this many times as large as `max_size`.
BUILD_GROWTH = 5
#: What a build's folder holds.
FILES, RECORD, LOG = "files", "done", "build.log"

_STEP_LOG = "tmpstep"
#: Variables that build tools read without being told to.
_READ_BY_TOOLS = re.compile(
    r"CC|CXX|LD|AR|\w*FLAGS|LDLIBS|C?PATH|LIBRARY_PATH|\w+_INCLUDE_PATH|\w+_HOME"
    r"|(CMAKE|CARGO|RUST|GO|CGO|PKG_CONFIG|PIP)\w*"
)
#: A folder's date changes when a package puts something in it.
_INSTALL_PLACES = ("bin", "include", "lib", "lib64", "lib/*-linux-gnu", "lib/python3*/*-packages")


class BuildRecord(Struct, frozen=True, kw_only=True):
    """What a build was given, and what came of it. Earlier releases kept an empty one."""

    #: The folders that wrapped the hand-in, from the outermost, and how many of them were skipped.
    wrappers: list[str] = []
    skipped: int = 0
    env: dict[str, str] = {}
    #: The interpreter for which `packages` were installed, if any were asked for.
    python: str | None = None
    #: As `installed_software` gave it.
    software: str = ""

    has_run: bool = False
    packages: Packages = Packages()
    candidates: list[Candidate] = []
    failures: list[FailedBuild] = []


def installed_software() -> str:
    """Return a text that changes when a tool or a library is installed on this computer."""
    places = [
        p for top in ("/usr", "/usr/local") for n in _INSTALL_PLACES for p in Path(top).glob(n)
    ]
    return fingerprint(sorted((str(each), each.stat().st_mtime) for each in places))[:12]


def python_of(entry: Entry) -> str:
    """Return the interpreter that the entry's Python code will run on."""
    manifest = entry.manifest
    if manifest.strategy or "{python}" in f"{manifest.command} {entry.hand_in.build}":
        return sys.executable
    search_path = entry.sandbox.search_path if entry.sandbox else None
    return shutil.which("python3", path=search_path) or sys.executable


def with_packages(env: Mapping[str, str], top: str) -> dict[str, str]:
    """Return the variables, with the packages in the hand-in at `top` on Python's path."""
    folders = [env.get("PYTHONPATH"), f"{top}/{PACKAGES}"]
    # The second way to them is for a launcher that sets a PYTHONPATH of its own.
    return {**_user_packages(top), **env, "PYTHONPATH": os.pathsep.join(filter(None, folders))}


def _user_packages(top: str) -> dict[str, str]:
    """Outside a sandbox the user's own stay in use, and Zappy itself may lie among them."""
    is_free = top == HOME and site.getusersitepackages() not in sys.path
    return {"PYTHONUSERBASE": f"{top}/{PACKAGES}"} if is_free else {}


def _offer_as_user_packages(packages: Path, python: str) -> None:
    ask = [python, "-I", "-c", "import sys; print('python%d.%d' % sys.version_info[:2])"]
    folder = packages / "lib" / subprocess.check_output(ask, text=True).strip()
    with suppress(OSError):  # A package has used the name.
        folder.mkdir(parents=True)
        (folder / "site-packages").symlink_to("../..")


def build_variables(own: Mapping[str, str], files: Path, sandbox: Sandbox | None) -> dict[str, str]:
    """Return the variables for a build of `files`, given the entry's `own`."""
    env = {"PATH": sandbox.search_path if sandbox else os.environ.get("PATH", os.defpath)}
    if sandbox:
        # Its own pip then finds its requirements met, and fails at once for any other.
        env["PIP_BREAK_SYSTEM_PACKAGES"] = "1"
        # What it installs for the user must last until its games.
        env |= _user_packages(HOME)
        if not sandbox.has_network:
            # For pip, 0 turns the second one on.
            env |= {"PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}
    env |= {**PLAIN_MAKE, **own}
    if not (files / PACKAGES).exists():
        return env
    top = HOME if sandbox else str(files)
    return with_packages(env | {"PATH": f"{env['PATH']}:{top}/{PACKAGES}/bin"}, top)


def reads_variable(entry: Entry, files: Path, name: str) -> bool:
    """Return whether the entry's build may depend on that variable of its `env`."""
    if _READ_BY_TOOLS.fullmatch(name) or name in (entry.hand_in.build or ""):
        return True
    recipes = (
        each
        for each in own_files(files)
        if each.name in (*MAKEFILES, CMAKE_FILE) or each.suffix in (".mk", ".cmake", ".sh")
    )
    use = re.compile(rb"\$(ENV)?[({]?%b\b|ifn?def %b\b" % ((re.escape(os.fsencode(name)),) * 2))
    return any(use.search((files / each).read_bytes()) for each in recipes)


def inside(folder: Path, name: str, top: Path | None = None) -> Path:
    """Return `folder / name`, or raise `Unusable` if a link takes that out of `top`.

    A build can leave a link to one of our own files, which must not be read on its behalf.
    """
    if not Path(os.path.realpath(folder / name)).is_relative_to((top or folder).resolve()):
        fact = "leads out of its folder"
        raise Unusable(f"a link {fact}", f"{name} is a link that {fact}")
    return folder / name


@dataclass
class Builder:
    """Builds one entry whose files lie in `place`."""

    entry: Entry
    place: Path
    sandbox: Sandbox | None
    rules: MatchRules
    stop: Event
    #: They matter only if the build has given no AI.
    _passed_over: list[FailedBuild] = field(default_factory=list)

    def build(self) -> BuildRecord:
        """Raises `Unusable` if its files cannot be kept, and `UserError` for the host's trouble."""
        entry, files = self.entry, self.place / FILES
        if not (folder := inside(files, entry.subfolder)).is_dir():
            raise Unusable("its folder is missing", f"it has no folder {entry.subfolder}")
        remove_tree(files / PACKAGES)
        age_build_products(files)
        lines = entry.hand_in.requirements
        declared = (e for top in {files, folder} for e in requirements.declared_requirements(top))
        wanted = sorted(set(declared)) if lines is None else lines
        python = python_of(entry) if wanted else None
        packages = requirements.install(wanted, python, self._pip) if python else Packages()
        if python and packages.installed:
            _offer_as_user_packages(files / PACKAGES, python)
        making = self._make_the_ai(folder)
        inside(files, entry.subfolder)
        candidates = making.candidates
        if (taken := choose(candidates)) and taken.path != KIT_FILE:
            candidates = [give_the_usual_name(folder, e) if e is taken else e for e in candidates]
        return BuildRecord(
            env=entry.env,
            python=python,
            software=installed_software(),
            has_run=making.has_run,
            packages=packages,
            candidates=candidates,
            failures=making.failures or ([] if taken else self._passed_over[:1]),
        )

    def _make_the_ai(self, folder: Path) -> Making:
        command = self.entry.hand_in.build
        if command is None:
            search_path = self.sandbox.search_path if self.sandbox else None
            if has_makefile(folder) and shutil.which("make", path=search_path) is None:
                raise UserError("it has a Makefile, and make is not installed")
            return make_the_ai(folder, self._run)
        handed_in, failure = set(own_files(folder)), None
        if command:
            filled = command.replace("{python}", shlex.quote(sys.executable))
            failure = self._run(Step(command, filled, True))
        if failure and (tool := _missing_tool(command, failure.output, self._build_env())):
            raise UserError(f"its build needs {tool}, which is not installed")
        failures = [failure._replace(output=failure.errors())] if failure else []
        return Making(find_candidates(folder, handed_in, True), failures, bool(command))

    @property
    def _confinement(self) -> Sandbox | None:
        has_network = self.entry.hand_in.build_network
        return self.sandbox and structs.replace(self.sandbox, has_network=has_network)

    def _build_env(self) -> dict[str, str]:
        return build_variables(self.entry.env, self.place / FILES, self._confinement)

    def _run(self, step: Step) -> FailedBuild | None:
        command, folder = ["/bin/sh", "-c", step.command], self.place / FILES / self.entry.subfolder
        return self._logged(step.name, command, folder, self._build_env(), self._confinement)

    def _pip(self, words: list[str]) -> FailedBuild | None:
        """pip runs outside the sandbox, and so in a folder that holds nothing of the hand-in's."""
        remove_tree(target := self.place / FILES / PACKAGES)
        (scratch := self.place / "tmppip").mkdir(exist_ok=True)
        env = {"PIP_TARGET": str(target), "PIP_USER": "0", "PIP_REQUIRE_VIRTUALENV": "0"}
        try:
            return self._logged("pip install", words, scratch, env | {"TMPDIR": str(scratch)}, None)
        finally:
            remove_tree(scratch)

    def _logged(
        self,
        name: str,
        command: Sequence[str],
        folder: Path,
        env: Mapping[str, str],
        sandbox: Sandbox | None,
    ) -> FailedBuild | None:
        """Run a command within the entry's limits, and add its output to the build's log."""
        hand_in, rules, step_log = self.entry.hand_in, self.rules, self.place / _STEP_LOG
        spec = RunSpec(
            command,
            str(folder),
            env,
            str(step_log),
            # A limit that is meant for the games must not fail `make -j`.
            max(rules.max_processes, 10 * MatchRules().max_processes),
            max(rules.max_memory, 4 * MatchRules().max_memory),
            sandbox,
            str(self.place / FILES),
        )
        most_bytes, failure = hand_in.max_size * BUILD_GROWTH * 2**20, None
        try:
            failure = try_build(name, spec, hand_in.build_seconds, most_bytes, self.stop)
            if failure is None and (errors := errors_passed_over(name, spec)):
                self._passed_over.append(errors._replace(output=errors.errors()))
        finally:
            with suppress(OSError):
                if not (failure and failure.status == NO_SUCH_RULE):
                    with (self.place / LOG).open("ab") as log:
                        log.write(os.fsencode(f"$ {name}\n"))
                        log.write(step_log.read_bytes()[: 3 * KEPT_BYTES])
                step_log.unlink()
        return failure


def _missing_tool(build: str, output: Sequence[str], env: Mapping[str, str]) -> str | None:
    """Return a program that the event's own `build` key called, and that this computer lacks.

    A build may pass such a call by, or extend its PATH first. So the shell must also have named the
    program in a complaint, which begins with the shell's own name in any language.
    """
    called = re.findall(r"(?:^|[;|(\n]|(?<![<>])&)\s*([\w.+-]+)(?!\S)", build)
    complaints = (line.partition("/bin/sh:")[2] for line in output)
    named = re.findall(r"([\w.+-]+)\s?:", "\n".join(complaints))
    for tool in (each for each in called if each in named):
        # Unlike shutil.which, the shell knows its own commands, such as cd.
        lookup = ["/bin/sh", "-c", 'command -v -- "$1"', "sh", tool]
        if subprocess.run(lookup, env={"PATH": env["PATH"]}, capture_output=True).returncode:
            return str(tool)
    return None
