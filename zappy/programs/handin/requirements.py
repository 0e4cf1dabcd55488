"""Installs the Python packages that a hand-in declares, without running any code of theirs or its.

Only names and versions are taken from its files. They are fetched as wheels, which pip merely
unpacks, from the index that the user's own pip is set up for.
"""

import json
import os
import re
import subprocess
import sys
import tomllib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any

from msgspec import Struct
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from zappy.base.errors import UserError
from zappy.programs.handin.failures import FailedBuild
from zappy.programs.handin.layout import may_be_the_ais, own_files

MOST_REQUIREMENTS = 200

_LIST_FILE = re.compile(r"requirements?([-_.](ai|ia|prod|base))?\.txt", re.IGNORECASE)
_INCLUDE = re.compile(r"(?:-r|--requirement)[ =]*(\S.*)")
#: pip takes a name with such an ending for a file's.
_ARCHIVE = re.compile(r".*\.(whl|zip|tar|gz|tgz|bz2|tbz|xz|txz|tlz|lz|lzma)", re.IGNORECASE)
_NOT_ON_THE_INDEX = re.compile(r"No matching distribution found for ([\w.-]+)")
_CONFLICT = re.compile(r"ResolutionImpossible|conflicting dependencies")
_UNREACHABLE = re.compile(r"Retrying \(Retry|Could not fetch URL|HTTP error|Connection\w*Error")
#: pip passes over a page that the index refuses, and says so only when it is asked to say all.
_REFUSED = re.compile(r"Could not fetch URL \S+ (?!404)")
_READ_BYTES = 2**20
_PIP_FLAGS = ("--only-binary", ":all:", "--no-input", "--retries", "1")
_LIST_INSTALLED = "from importlib.metadata import *; print(*(d.name for d in distributions()))"


class Packages(Struct, frozen=True):
    """What became of a hand-in's requirements."""

    #: As they were asked for in the end.
    installed: list[str] = []
    #: Sentences on those that were left out, or installed in another version.
    remarks: list[str] = []
    #: The names of those that have no wheel, so that asking for them again is of no use.
    without_wheels: list[str] = []


def by_name(text: str) -> Requirement | None:
    """Return what the text asks for, or None unless it is a name with or without versions."""
    with suppress(ValueError, KeyError, RecursionError):
        requirement = Requirement(text)
        if requirement.marker is not None:
            # pip would fail on one that has no meaning.
            requirement.marker.evaluate({"extra": ""})
        is_a_file = requirement.url or _ARCHIVE.fullmatch(requirement.name)
        # It becomes a word of pip's command, and a marker's escapes can spell any character.
        return None if is_a_file or not str(requirement).isprintable() else requirement
    return None


def declared_requirements(folder: Path) -> list[str]:
    """Return the lines of the files in which the AI says what it needs."""
    files = set(own_files(folder))
    lines: list[str] = []
    for path in sorted(filter(may_be_the_ais, files)):
        with suppress(ValueError, AttributeError, TypeError, RecursionError):
            if _LIST_FILE.fullmatch(path.name):
                lines += _listed(folder, path, files)
            elif path.name in ("pyproject.toml", "Pipfile"):
                lines += _in_a_project(tomllib.loads(_text(folder / path)))
    return list(dict.fromkeys(lines))


def _text(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(_READ_BYTES)
    # PowerShell's `pip freeze > requirements.txt` writes UTF-16, which pip reads.
    return data.decode(json.detect_encoding(data), errors="replace")


def _listed(folder: Path, path: PurePath, unread: set[PurePath]) -> Iterator[str]:
    if path not in unread:
        return
    unread.remove(path)
    for raw in re.sub(r"\\\r?\n", " ", _text(folder / path)).splitlines():
        line = re.sub(r"(^|\s)#.*|\s--hash[= ]\S+", "", raw).strip()
        if included := _INCLUDE.fullmatch(line):
            # Path.resolve would raise on a loop of links.
            other = Path(os.path.realpath(folder / path.parent / included[1].replace("\0", "")))
            if other.is_relative_to(folder.resolve()):
                yield from _listed(folder, PurePath(other.relative_to(folder.resolve())), unread)
        elif line:
            yield line


def _in_a_project(tables: dict[str, Any]) -> list[str]:
    """Poetry and Pipenv spell versions in their own ways, so only their names are taken."""
    poetry = tables.get("tool", {}).get("poetry", {}).get("dependencies", {})
    names = [name for name in (*poetry, *tables.get("packages", {})) if name != "python"]
    project = tables.get("project", {}).get("dependencies", [])
    return list(map(str, [*project, *names, *tables.get("build-system", {}).get("requires", [])]))


def install(
    lines: Sequence[str], python: str, run_pip: Callable[[list[str]], FailedBuild | None]
) -> Packages:
    """Install what can be had for that Python. `run_pip` adds the folder to install into.

    A list that was frozen on a student's computer has much that the bot does not need, so what
    the index lacks is passed over. Raises `UserError` if the index is away or too slow.
    """
    wanted, remarks = _usable(lines)
    without_wheels: list[str] = []
    pip = [sys.executable, "-P", "-m", "pip", "--python", python, "install", *_PIP_FLAGS]
    while wanted and (failure := run_pip([*pip, "--", *map(str, wanted)])):
        said = "\n".join(failure.output)
        missing = _NOT_ON_THE_INDEX.search(said)
        if missing and not _UNREACHABLE.search(said):
            asked = run_pip([*pip, "-vv", "--dry-run", "--no-deps", "--", missing[1]])
            said += "\n".join(["", *filter(_REFUSED.search, asked.output if asked else [])])
        if _UNREACHABLE.search(said):
            _require_installed(wanted, python)
            return Packages([], remarks)
        if failure.is_past_a_limit:
            # Nothing of the hand-in has run, so a slow index is the likeliest cause.
            raise UserError(f"{failure.what}; requirements = [] installs nothing")
        if not (missing or _CONFLICT.search(said)):
            raise UserError(f"pip failed: {' '.join(failure.errors()[-2:])}")
        culprits = _named_in_errors(wanted, failure) or [
            next((each for each in wanted if run_pip([*pip, "--", str(each)])), wanted[-1])
        ]
        if pinned := [each for each in culprits if each.specifier]:
            shown = ", ".join(f"{each.name}{each.specifier}" for each in pinned[:3])
            remarks.append(f"pip found no wheels that fit {shown}, so any version was asked for")
            for each in pinned:
                each.specifier = SpecifierSet()
        else:
            without_wheels.append(canonicalize_name(culprits[0].name))
            wanted = [each for each in wanted if each != culprits[0]]
    if without_wheels:
        remarks.insert(0, f"left out, since pip found no wheels: {', '.join(without_wheels)}")
    return Packages(list(dict.fromkeys(map(str, wanted))), remarks, without_wheels)


def _named_in_errors(wanted: Sequence[Requirement], failure: FailedBuild) -> list[Requirement]:
    errors = " ".join(line for line in failure.output if line.startswith("ERROR"))
    # A name follows one of these words, where a word of the sentence might be a package's name too.
    names = re.findall(r"(?:found for|\(from|Cannot install|\w,| and) ([\w.-]+)", errors)
    named = set(map(canonicalize_name, names))
    return [each for each in wanted if canonicalize_name(each.name) in named]


def _usable(lines: Iterable[str]) -> tuple[list[Requirement], list[str]]:
    wanted, remarks = [], []
    for line in lines:
        if (requirement := by_name(line)) is None:
            # Whatever follows a name may hold a password.
            start = re.split(r"[\s=:@]", line)[0][:40]
            remarks.append(f"the requirement that begins {start!r} was left out: it is no name")
        # A stranger may have put a package on the index under the name of one of Python's own.
        elif requirement.name not in sys.stdlib_module_names:
            wanted.append(requirement)
    if len(wanted) > MOST_REQUIREMENTS:
        return [], [f"its requirements were not installed: there are over {MOST_REQUIREMENTS}"]
    return wanted, remarks[:MOST_REQUIREMENTS]


def _require_installed(wanted: Sequence[Requirement], python: str) -> None:
    """Without an index, it is enough if the teacher has installed them all beforehand."""
    listed = subprocess.run([python, "-I", "-c", _LIST_INSTALLED], capture_output=True, text=True)
    present = set(map(canonicalize_name, listed.stdout.split()))
    if absent := [each.name for each in wanted if canonicalize_name(each.name) not in present]:
        raise UserError(
            f"pip cannot reach its index to install {', '.join(absent[:5])}; "
            "requirements = [] installs nothing"
        )
