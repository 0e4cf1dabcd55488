"""Builds a copy of a repository as the school would, and finds the three programs in it."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Event
from typing import NamedTuple

from zappy.base.errors import UserError
from zappy.base.files import writing
from zappy.base.settings import cores
from zappy.programs.handin.build import (
    PLAIN_MAKE,
    age_build_products,
    errors_passed_over,
    is_aged,
    is_compiled,
    try_build,
)
from zappy.programs.handin.failures import FailedBuild
from zappy.programs.handin.layout import CMAKE_FILE, has_makefile, wrapping_folders
from zappy.programs.handin.sources import Source, fetch, hash_of_file, is_url
from zappy.programs.roles import Role
from zappy.programs.supervision.sandbox import Sandbox
from zappy.programs.supervision.supervised import RunSpec

BUILD_SECONDS = 1800

_MOST_BYTES, _MOST_BUILT_BYTES = 2 * 2**30, 10 * 2**30
#: A Makefile may start a compiler for every file at once.
_MOST_PROCESSES, _MOST_MIB = 2000, 64 * 1024
_CMAKE_FOLDER = "build"
_MOST_NAMED = 4


class BuildSite(NamedTuple):
    """Where and within which limits a repository is built, and who hears of its steps."""

    scratch: Path
    stop: Event
    on_step: Callable[[str], None]
    sandbox: Sandbox | None = None
    env: Mapping[str, str] = PLAIN_MAKE
    seconds: int = BUILD_SECONDS
    most_bytes: int = _MOST_BUILT_BYTES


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

    def moved_to(self, top: Path) -> "Built":
        """Return it as it is seen where its folder is `top`."""
        found = {
            role: [top / each.relative_to(self.folder) for each in paths]
            for role, paths in self.found.items()
        }
        return replace(self, folder=top, found=found)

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
    return has_program or has_makefile(folder) or os.path.isfile(folder / CMAKE_FILE)


def copy_and_build(
    place: str, scratch: Path, left_out: list[Path], stop: Event, on_step: Callable[[str], None]
) -> Built:
    """Build a copy of a folder, an archive or a git URL in `scratch`. Raises `UserError`."""
    on_step("copying it")
    source = Source(place if is_url(place) else os.path.abspath(place))  # noqa: PTH100
    with writing(folder := scratch / "repository"):
        fetch(source, folder, _MOST_BYTES, scratch, *left_out, *_ignored_by_git(Path(source.place)))
    top = folder.joinpath(*wrapping_folders(folder))
    return build_in_place(top, BuildSite(scratch, stop, on_step))


def build_in_place(folder: Path, site: BuildSite) -> Built:
    """Raises `UserError`."""
    built = Built(folder)
    if has_makefile(folder) or (folder / CMAKE_FILE).is_file():
        _build(built, site)
    built.found = {role: _programs(built, role) for role in Role}
    return built


def _ignored_by_git(folder: Path) -> Iterator[Path]:
    """Yield what lies in a working folder and would not be handed in."""
    if shutil.which("git") and os.path.exists(folder / ".git"):
        flags = ["--others", "--ignored", "--exclude-standard", "--directory", "-z"]
        git = ["git", "-c", "core.fsmonitor=false", "-C", str(folder), "ls-files", *flags]
        listed = subprocess.run(git, stdin=subprocess.DEVNULL, capture_output=True).stdout
        yield from (folder / os.fsdecode(name) for name in listed.split(b"\0") if name)


def _build(built: Built, site: BuildSite) -> None:
    folder, with_make = built.folder, has_makefile(built.folder)
    for tool in ["make"] + ["cmake"] * (not with_make):
        if shutil.which(tool, path=site.env.get("PATH")) is None:
            raise UserError(f"the repository is built with {tool}, which is not installed")
    for role in Role:
        if (path := folder / role.program).is_file() and is_compiled(path):
            path.unlink()
            built.removed.add(role)
    age_build_products(folder)

    def run(name: str, command: str) -> FailedBuild | None:
        site.on_step(f"building it with {name}")
        log, shell = str(site.scratch / "build.log"), ["/bin/sh", "-c", command]
        spec = RunSpec(shell, str(folder), site.env, log, _MOST_PROCESSES, _MOST_MIB, site.sandbox)
        spec = spec._replace(files=str(folder), check_seconds=1)
        failure = try_build(name, spec, site.seconds, site.most_bytes, site.stop)
        return failure or errors_passed_over(name, spec)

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
    is_short = not all(_programs(built, each) for each in unexplained)
    # One recipe may make all three in turn, and -k does not go on with its next line.
    if with_make and built.failure and is_short and (rest := run("make", "make -ik; exit 1")):
        built.failure = built.failure._replace(output=built.failure.output + rest.output)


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
