"""Builds a hand-in's AI when nobody has said how: alone if it can be, and else with all the rest.

A hand-in is often the whole project, whose server and GUI may take long or need missing libraries.
"""

import os
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from zappy.base.settings import cores
from zappy.programs.handin.build import is_compiled
from zappy.programs.handin.failures import FailedBuild
from zappy.programs.handin.finding import Candidate, Likeness, find_candidates, has_the_ais_name
from zappy.programs.handin.layout import (
    CMAKE_FILE,
    MAKEFILES,
    has_makefile,
    is_aside,
    may_be_the_ais,
    own_files,
    owner_of,
)
from zappy.programs.handin.sources import PROGRAM
from zappy.programs.roles import Role

#: A step ends with this status if the hand-in has no rule for it.
NO_SUCH_RULE = 79
#: The name of the step that runs the rule for the school's program.
ITS_OWN_RULE = f"make {PROGRAM}"

_MOST_FOLDERS = 3
_CMAKE_FOLDER = "build"
_SOURCES = (".c", ".cc", ".cpp", ".cxx", ".go", ".rs", ".py", ".hs")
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
    mv .handed-in {PROGRAM} && exec make -B {PROGRAM}
fi
"""
_MAKE_A_NEAR_RULE = f"""
rule=$(make -pq /dev/null 2>/dev/null | sed -n -E 's/^(zappy[-_]?(ai|ia)|ai|ia|AI|IA):.*/\\1/p' \\
    | grep -vx {PROGRAM} | sort -r | head -n 1)
[ -n "$rule" ] || exit {NO_SUCH_RULE}
echo "make $rule"; exec make "$rule"
"""
#: The whole build's own lines that bring the AI to the top, without those that make the rest.
_BRING_IT_UP = f"""
lines=$(make -nk MAKE=true 2>/dev/null | grep -E "^ *(cp|mv|ln|chmod) .*({PROGRAM}|$1)")
[ -n "$lines" ] || exit {NO_SUCH_RULE}
printf '%s\\n' "$lines" | sh -v; exit 0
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
    #: Whether it is what the school would run, so that a `zappy_ai` which it leaves is the one.
    is_at_the_top: bool = True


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
    described = [each for each in files if each.name in _TOOLS and not is_aside(each)]
    old = _remove_old_programs(folder, files) if described else {}
    handed_in = set(files) - old.keys()
    ran: list[tuple[Step, FailedBuild | None]] = []
    is_made = False
    for step in _steps(folder, described, ran):
        if (failure := run(step)) and failure.status == NO_SUCH_RULE:
            continue
        ran.append((step, failure))
        best = next(iter(find_candidates(folder, handed_in, trusts_compiled=False)), None)
        # A recipe may write a launcher first, and then fail to make what that starts.
        if best and not (failure and step.is_for_the_ai):
            is_made |= best.is_made_by_the_build and best.likeness is not Likeness.ASIDE
            is_approved = step.is_at_the_top and not any(each for _, each in ran)
            if _is_the_last_word(best, folder, is_approved):
                return Making(find_candidates(folder, handed_in, trusts_compiled=False), [])
        if failure and failure.is_past_a_limit:
            break
    has_failed = any(failure for _, failure in ran)
    if not (has_failed or is_made):
        _put_back(folder, old)
    candidates = find_candidates(folder, set(files) if not is_made else handed_in, not has_failed)
    return Making(candidates, [] if is_made else _failures(ran, bool(candidates)), bool(ran))


def _remove_old_programs(folder: Path, files: Sequence[PurePath]) -> dict[PurePath, bytes]:
    """Take compiled AIs away, and return them. A recipe would copy one, or take it for current."""
    if not any(each.suffix in _SOURCES and may_be_the_ais(each) for each in files):
        return {}
    named = (each for each in files if has_the_ais_name(each) and not (folder / each).is_symlink())
    old = {each: (folder / each).read_bytes() for each in named if is_compiled(folder / each)}
    for path in old:
        (folder / path).unlink()
    return old


def _put_back(folder: Path, old: dict[PurePath, bytes]) -> None:
    for name, data in old.items():
        # The build may have left a link in its way.
        path = folder / name
        is_in_place = Path(os.path.realpath(path)) == folder.resolve() / name
        if is_in_place and path.parent.is_dir() and not os.path.lexists(path):
            path.write_bytes(data)
            path.chmod(0o755)


def _is_the_last_word(best: Candidate, folder: Path, is_approved: bool) -> bool:
    """Return whether no later step could give a likelier AI.

    A `zappy_ai` that was handed in `is_approved` if the school's build has left it, with no error.
    """
    if best.likeness is Likeness.USUAL:
        return best.is_made_by_the_build or is_approved
    makefiles = (folder / name for name in MAKEFILES if (folder / name).is_file())
    is_awaited_at_the_top = any(PROGRAM.encode() in each.read_bytes() for each in makefiles)
    has_name = best.is_made_by_the_build and best.likeness <= Likeness.NEAR_NAME
    return has_name and not is_awaited_at_the_top


def _failures(ran: Sequence[tuple[Step, FailedBuild | None]], has_ai: bool) -> list[FailedBuild]:
    """Those of the AI's own steps say most. Another program's only matters if there is no AI."""
    failed = [(step, failure) for step, failure in ran if failure]
    own = [failure.part_of(None) for step, failure in failed if step.is_for_the_ai]
    own = own or [failure.part_of(Role.AI if has_ai else None) for _, failure in failed[:1]]
    return list(filter(None, own))


def _steps(
    folder: Path, described: Sequence[PurePath], ran: Sequence[tuple[Step, FailedBuild | None]]
) -> Iterator[Step]:
    """`described` has the files that describe a build, and `ran` grows as the steps are run."""
    with_make = has_makefile(folder)
    if with_make:
        yield Step(ITS_OWN_RULE, _MAKE_ITS_RULE, True)
        yield Step("make", _MAKE_A_NEAR_RULE, True, is_at_the_top=False)
    own = dict.fromkeys(e.parent for e in described if owner_of(e.parent) is Role.AI)
    outermost = [each for each in own if own.keys().isdisjoint(each.parents)]
    for inner in [*outermost[:_MOST_FOLDERS], PurePath()]:
        tools = dict(tool for name, tool in _TOOLS.items() if inner / name in described)
        is_top = not inner.parts
        for name, command in tools.items():
            shown = name if is_top else f"cd {shlex.quote(str(inner))} && {name}"
            moved = f"cd {shlex.quote(f'./{inner}')} || exit\n{command}"
            yield Step(shown, moved, not is_top, is_top)
            failure = ran[-1][1] if ran else None
            if with_make and not (is_top or failure):
                words = shlex.quote(re.escape(f"{inner}/"))
                yield Step("make", f"set -- {words}\n{_BRING_IT_UP}", True, False)
            elif is_top and name == "make" and failure and not failure.errors(Role.AI):
                # One recipe may make all three in turn, and -k does not go on with its next line.
                yield Step("make", "make -ik; exit 1", False)
