"""Builds a hand-in's AI when nobody has said how: alone if it can be, and else with all the rest.

A hand-in is often the whole project, whose server and GUI may take long or need missing libraries.
"""

import shlex
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from zappy.base.settings import cores
from zappy.programs.handin.failures import FailedBuild
from zappy.programs.handin.finding import Candidate, Likeness, find_candidates
from zappy.programs.handin.layout import (
    CMAKE_FILE,
    MAKEFILES,
    has_makefile,
    is_aside,
    own_files,
    owner_of,
)
from zappy.programs.handin.sources import PROGRAM
from zappy.programs.roles import Role

#: A step ends with this status if the hand-in has no rule for it.
NO_SUCH_RULE = 79

_MOST_FOLDERS = 3
_CMAKE_FOLDER = "build"
#: A program that was handed in is put aside first, since make takes it for current if the rule
#: names no sources. It comes back if the rule makes no other, unless it is compiled and the rule
#: fails: a script may itself be the source, which the rule only finishes.
_MAKE_ITS_RULE = f"""
make -pq /dev/null 2>/dev/null | grep -q '^{PROGRAM}:' || exit {NO_SUCH_RULE}
[ -f {PROGRAM} ] && [ ! -L {PROGRAM} ] || exec make {PROGRAM}
mv {PROGRAM} .handed-in
if make {PROGRAM}; then
    [ -s {PROGRAM} ] && rm .handed-in || mv .handed-in {PROGRAM}
else
    status=$?
    [ "$(head -c 2 .handed-in)" = '#!' ] || exit $status
    mv .handed-in {PROGRAM} && exec make {PROGRAM}
fi
"""
_MAKE_A_NEAR_RULE = f"""
rule=$(make -pq /dev/null 2>/dev/null | sed -n -E 's/^(zappy[-_]?(ai|ia)|ai|ia|AI|IA):.*/\\1/p' \\
    | grep -vx {PROGRAM} | sort -r | head -n 1)
[ -n "$rule" ] || exit {NO_SUCH_RULE}
echo "make $rule"; exec make "$rule"
"""
_CMAKE = f"""
rm -f {_CMAKE_FOLDER}/CMakeCache.txt
cmake -G 'Unix Makefiles' -B {_CMAKE_FOLDER} . && cd {_CMAKE_FOLDER} || exit
make help | grep -qx '... {PROGRAM}' && exec make -j{cores()} {PROGRAM}
exec make -k -j{cores()}
"""
#: For each file that describes a build: the tool's name, and the command that runs it.
_TOOLS = {
    **dict.fromkeys(MAKEFILES, ("make", "make -k")),
    CMAKE_FILE: ("cmake", _CMAKE),
    "go.mod": ("go build", f"go build -buildvcs=false -o {PROGRAM}"),
    "Cargo.toml": ("cargo build", "cargo build --release"),
}


class Step(NamedTuple):
    """One way in which the AI may come to be built."""

    #: As a person would type it, such as `make zappy_ai`.
    name: str
    #: For the shell, at the top of the hand-in.
    command: str
    #: Whether all that it builds is the AI's, and so are all its errors.
    is_for_the_ai: bool


class Making(NamedTuple):
    """What has come of the steps."""

    candidates: list[Candidate]
    #: Those that may be about the AI, the most telling first.
    failures: list[FailedBuild]
    #: Whether there was anything to build with.
    has_run: bool = True


def make_the_ai(folder: Path, run: Callable[[Step], FailedBuild | None]) -> Making:
    """Run steps until one has made the AI. `run` returns how a step failed, if it did."""
    files = list(own_files(folder))
    has_usual = PurePath(PROGRAM) in files
    failures: list[FailedBuild] = []
    has_run = False
    for step in _steps(folder, files, has_usual):
        failure = run(step)
        if failure and failure.status == NO_SUCH_RULE:
            continue
        has_run = True
        own = failure and failure.part_of(None if step.is_for_the_ai else Role.AI)
        if own and (step.is_for_the_ai or not failures):
            failures.append(own)
        if not any(each.is_past_a_limit for each in failures):
            candidates = find_candidates(folder, set(files), trusts_compiled=False)
            if candidates and _is_made(candidates[0], step, failure):
                return Making(candidates, [])
        if (failure and failure.is_past_a_limit) or (has_usual and failure is None):
            break
    trusts_compiled = not has_run or (has_usual and not failures)
    return Making(find_candidates(folder, set(files), trusts_compiled), failures, has_run)


def _is_made(best: Candidate, step: Step, failure: FailedBuild | None) -> bool:
    if best.likeness is Likeness.USUAL and failure is None:
        return True
    # A recipe may write a launcher first, and then fail to make what that starts.
    is_whole = failure is None or not step.is_for_the_ai
    return best.is_made_by_the_build and best.likeness is not Likeness.ASIDE and is_whole


def _steps(folder: Path, files: Sequence[PurePath], has_usual: bool) -> Iterator[Step]:
    if has_makefile(folder):
        yield Step(f"make {PROGRAM}", _MAKE_ITS_RULE, True)
        # One that was handed in may be a launcher, for whatever the whole build makes.
        if has_usual:
            yield Step("make", "make -k", False)
            return
        yield Step("make", _MAKE_A_NEAR_RULE, True)
    described = [each for each in files if each.name in _TOOLS and not is_aside(each)]
    own = dict.fromkeys(e.parent for e in described if owner_of(e.parent) is Role.AI)
    outermost = [each for each in own if own.keys().isdisjoint(each.parents)]
    for inner in [*outermost[: 0 if has_usual else _MOST_FOLDERS], PurePath()]:
        tools = dict(tool for name, tool in _TOOLS.items() if inner / name in described)
        for name, command in tools.items():
            shown = f"cd {shlex.quote(str(inner))} && {name}" if inner.parts else name
            moved = f"cd {shlex.quote(f'./{inner}')} || exit\n{command}"
            yield Step(shown, moved, bool(inner.parts))
