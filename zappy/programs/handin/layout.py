"""Tells which parts of a hand-in may belong to its AI, by the names of its folders."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePath

from zappy.programs.roles import Role, roles_named_in, words_of
from zappy.programs.supervision.last_words import Lack, LackKind

CMAKE_FILE = "CMakeLists.txt"
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")

#: What tools make or fetch. A program in there is not the group's.
_MADE_BY_TOOLS = {"CMakeFiles", "__pycache__", "node_modules", "site-packages", "_deps", "deps"}
_ASIDE = {
    *("test", "tests", "testing", "doc", "docs", "documentation", "bonus", "example", "examples"),
    *("old", "backup", "archive", "legacy", "report", "ref", "reference", "tools", "vendor"),
    *("train", "training"),
}
_MOST_DEPTH = 6


def own_files(folder: Path) -> Iterator[PurePath]:
    """Yield the path from `folder` of each file that stays inside it, the nearest first."""
    found, top = [], folder.resolve()
    for parent, folders, names in os.walk(folder):
        inner = Path(parent).relative_to(folder)
        wanted = (each for each in folders if each[0] != "." and each not in _MADE_BY_TOOLS)
        # A name that is no text could be neither shown nor put in a command.
        folders[:] = filter(str.isprintable, wanted) if len(inner.parts) < _MOST_DEPTH else []
        for name in filter(str.isprintable, names):
            path = Path(parent, name)
            if os.path.isfile(path) and (
                not path.is_symlink() or path.resolve().is_relative_to(top)
            ):
                found.append(PurePath(inner, name))
    yield from sorted(found, key=lambda each: (len(each.parts), each))


def is_aside(path: PurePath) -> bool:
    """Return whether the path leads into tests, documents, a bonus or the like."""
    return any(words_of(name) & _ASIDE for name in path.parts)


def owner_of(folder: PurePath) -> Role | None:
    """Return the program that the outermost folder with a telling name is named after."""
    named = next(filter(None, map(roles_named_in, folder.parts)), [])
    return Role.AI if Role.AI in named else next(iter(named), None)


def may_be_the_ais(path: PurePath) -> bool:
    return owner_of(path.parent) in (Role.AI, None) and not is_aside(path)


def has_makefile(folder: Path) -> bool:
    return any((folder / name).exists() for name in MAKEFILES)


def is_its_own(lack: Lack, folder: Path) -> bool:
    """Return whether what was not found is a part of the hand-in, and so no lack of the host's."""
    files = [each for each in own_files(folder) if not is_aside(each.parent)]
    if lack.kind is LackKind.PROGRAM:
        return any(each.name == lack.name for each in files)
    if lack.kind is LackKind.PYTHON_MODULE:
        top = lack.name.partition(".")[0]
        return any(top in (*e.parent.parts, e.stem) for e in files if e.suffix == ".py")
    if lack.kind is not LackKind.LIBRARY:
        return False
    makefiles = (folder / each for each in files if str(each) in MAKEFILES)
    is_there = any(each.name == lack.name for each in files)
    return is_there or any(lack.name.encode() in each.read_bytes() for each in makefiles)


def wrapping_folders(folder: Path) -> list[str]:
    """Return the names of the folders that hold nothing but the next, from the outermost."""
    names = []
    while len(items := list(folder.iterdir())) == 1:
        if items[0].is_symlink() or not items[0].is_dir():
            break
        folder = items[0]
        names.append(folder.name)
    return names
