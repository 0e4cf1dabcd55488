"""Builds a copy of a repository as the school would, and finds the three programs in it."""

import glob
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import NamedTuple

from zappy.base.errors import UserError
from zappy.base.files import writing
from zappy.base.settings import cores
from zappy.checker.roles import Role, roles_named_in
from zappy.programs.handin.build import (
    BuildFailed,
    age_build_products,
    has_makefile,
    is_aged,
    is_compiled,
    run_build,
)
from zappy.programs.handin.sources import Source, fetch, hash_of_file, is_url
from zappy.programs.supervision.output import shown
from zappy.programs.supervision.supervised import RunSpec

BUILD_SECONDS = 1800

_MOST_BYTES, _MOST_BUILT_BYTES = 2 * 2**30, 10 * 2**30
#: A Makefile may start a compiler for every file at once.
_MOST_PROCESSES, _MOST_MIB = 2000, 64 * 1024
_CMAKE_FILE, _CMAKE_FOLDER = "CMakeLists.txt", "build"
_ERROR = re.compile(
    r"\berror\b(?:\[\w+\])?:|CMake Error|\*\*\*|not found$|No such file|cannot find|undefined ref"
    r"|No module named|Could NOT find",
    re.IGNORECASE,
)
_RECIPE_FAILED = re.compile(r"g?make(\[\d+\])?: (\*\*\* )?\[.*\] Error")
_SHOWN_LINES, _CONTEXT_LINES, _MOST_NAMED = 10, 30, 4


class FailedBuild(NamedTuple):
    #: Such as "`make` exited with status 2".
    what: str
    output: list[str]

    def errors(self, role: Role | None = None) -> list[str]:
        """Return the lines from its first error on.

        With a role, errors that name only other programs, or their folders, are passed over.
        """
        output = self.output
        starts = [index for index, line in enumerate(output) if _ERROR.search(line)]
        if not starts:
            return output[-_SHOWN_LINES // 2 :]
        owners = {index: self._owners(index) for index in starts}
        own = [index for index in starts if role is None or role in owners[index]]
        # Make's closing words come after every error, and belong to none.
        own += [i for i in starts if not owners[i] and (i == starts[0] or "***" not in output[i])]
        if not own:
            return []
        start = max(0, min(own[0] - 1, len(output) - _SHOWN_LINES // 2))
        # What follows make's word on the failed recipe is another recipe's.
        ends = (i + 1 for i in range(own[0], len(output)) if _RECIPE_FAILED.match(output[i]))
        lines = output[start : min(next(ends, len(output)), start + _SHOWN_LINES)]
        return [line.removesuffix(" (ignored)") for line in lines]

    def _owners(self, index: int) -> list[Role]:
        """Return the roles that this line names, or else the nearest one before it."""
        lines = reversed(self.output[max(0, index - _CONTEXT_LINES) : index + 1])
        return next(filter(None, map(roles_named_in, lines)), [])


@dataclass
class Built:
    """What has become of a repository."""

    #: The top of the copy.
    folder: Path
    #: The command with which the school would build it; empty if there is nothing to build with.
    command: str = ""
    failure: FailedBuild | None = None
    #: For each role, the files of its name, and how its own rule failed if it has one.
    found: dict[Role, list[Path]] = field(default_factory=dict)
    own_failures: dict[Role, FailedBuild] = field(default_factory=dict)
    #: The roles whose programs were handed in compiled, and so were removed before the build.
    removed: set[Role] = field(default_factory=set)

    def has_module(self, name: str) -> bool:
        """Return whether a Python module of that name is one of the repository's own."""
        top = glob.escape(name.partition(".")[0])
        return any(any(self.folder.rglob(each)) for each in (f"{top}.py", f"{top}/__init__.py"))

    def near_names(self, role: Role) -> list[str]:
        """Return files such as `ai/zappy_ai.py`, which may be meant for that program."""
        paths = (each for each in self.folder.rglob(f"{role.program}.*") if each.is_file())
        names = (
            str(each.relative_to(self.folder))
            for each in paths
            if each.suffix in (".py", ".sh", ".js")
        )
        return sorted(names)[:_MOST_NAMED]


def looks_like_a_repository(folder: Path) -> bool:
    has_program = any(os.path.isfile(folder / role.program) for role in Role)
    return has_program or has_makefile(folder) or os.path.isfile(folder / _CMAKE_FILE)


def copy_and_build(
    place: str, scratch: Path, left_out: list[Path], stop: Event, on_step: Callable[[str], None]
) -> Built:
    """Build a copy of a folder, an archive or a git URL in `scratch`. Raises `UserError`."""
    on_step("copying it")
    source = Source(place if is_url(place) else os.path.abspath(place))  # noqa: PTH100
    with writing(folder := scratch / "repository"):
        fetch(source, folder, _MOST_BYTES, scratch, *left_out, *_ignored_by_git(Path(source.place)))
    while (
        len(items := list(folder.iterdir())) == 1
        and items[0].is_dir()
        and not items[0].is_symlink()
    ):
        folder = items[0]
    built = Built(folder)
    if has_makefile(folder) or (folder / _CMAKE_FILE).is_file():
        _build(built, scratch, stop, on_step)
    built.found = {role: _programs(built, role) for role in Role}
    return built


def _ignored_by_git(folder: Path) -> Iterator[Path]:
    """Yield what lies in a working folder and would not be handed in."""
    if shutil.which("git") and os.path.exists(folder / ".git"):
        flags = ["--others", "--ignored", "--exclude-standard", "--directory", "-z"]
        git = ["git", "-c", "core.fsmonitor=false", "-C", str(folder), "ls-files", *flags]
        listed = subprocess.run(git, stdin=subprocess.DEVNULL, capture_output=True).stdout
        yield from (folder / os.fsdecode(name) for name in listed.split(b"\0") if name)


def _build(built: Built, scratch: Path, stop: Event, on_step: Callable[[str], None]) -> None:
    folder, with_make = built.folder, has_makefile(built.folder)
    for tool in ["make"] + ["cmake"] * (not with_make):
        if shutil.which(tool) is None:
            raise UserError(f"the repository is built with {tool}, which is not installed")
    for role in Role:
        if (path := folder / role.program).is_file() and is_compiled(path):
            path.unlink()
            built.removed.add(role)
    age_build_products(folder)

    def run(name: str, command: str) -> FailedBuild | None:
        on_step(f"building it with {name}")
        log, shell = scratch / "build.log", ["/bin/sh", "-c", command]
        # The school's build has no flags from a make that has started us.
        env = {"MAKEFLAGS": "", "LC_MESSAGES": "C"}
        spec = RunSpec(
            shell, str(folder), env, str(log), _MOST_PROCESSES, _MOST_MIB, files=str(folder)
        )
        try:
            run_build(spec._replace(check_seconds=1), BUILD_SECONDS, _MOST_BUILT_BYTES, stop)
        except BuildFailed as error:
            # The copy's own path says nothing about which program an error belongs to.
            lines = log.read_bytes().replace(os.fsencode(f"{folder}/"), b"").splitlines()
            return FailedBuild(f"`{name}` {error.why}", list(filter(None, map(shown, lines))))
        return None

    # With -k, one program's error does not keep the others from being made.
    if with_make:
        built.command, built.failure = "make", run("make", "make -k")
        make = "make"
    else:
        make = f"make -C {_CMAKE_FOLDER} -j{cores()}"
        configure = (
            f"rm -f {_CMAKE_FOLDER}/CMakeCache.txt; cmake -G 'Unix Makefiles' -B {_CMAKE_FOLDER}"
        )
        built.command, built.failure = "cmake", run("cmake", f"{configure} . && {make} -k")
    for role in Role:
        has_rule = f"{make} -pq /dev/null 2>/dev/null | grep -q '^{role.program}:'"
        if not _is_there(folder / role.program):
            command = f"{has_rule} || exit 0; {make} {role.program}"
            if failure := run(f"make {role.program}", command):
                built.own_failures[role] = failure
    unexplained = (each for each in Role if each not in built.own_failures)
    if with_make and built.failure and not all(_programs(built, each) for each in unexplained):
        # One recipe may make all three in turn, and -k does not go on with its next line.
        rest = run("make", "make -ik; exit 1") or built.failure
        built.failure = built.failure._replace(output=rest.output)


def _is_there(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _programs(built: Built, role: Role) -> list[Path]:
    """Return the role's program at the top, or else the different ones in other folders."""
    if _is_there(top := built.folder / role.program):
        return [top]
    by_content: dict[str, Path] = {}
    for path in sorted(built.folder.rglob(role.program), key=lambda each: (len(each.parts), each)):
        # One that was handed in compiled is most often the school's reference.
        if _is_there(path) and not (is_compiled(path) and _was_handed_in(path, built)):
            by_content.setdefault(hash_of_file(path), path)
    return list(by_content.values())


def _was_handed_in(path: Path, built: Built) -> bool:
    return not built.command or is_aged(path)
