"""Finds the files that hold a program's code, so that a change to the program can be seen.

Its folder cannot simply be hashed: other bots may lie there, and the logs that it writes. So this
starts from the words of its command, and follows what each script imports or names.
"""

import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from zappy.programs.handin.archives import is_program
from zappy.programs.handin.sources import hash_of_file

_SCRIPTS = {".py", ".sh", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php", ".lua", ".java"}
_CODE = {*_SCRIPTS, ".pyz", ".jar", ".class", ".dll", ".exe", ".so"}
_WORD = re.compile(r"[\w./-]+")
_IMPORT = re.compile(r"^[ \t]*(?:from|import)[ \t].*", re.MULTILINE)
_SHELL = re.compile(r"#!.*sh\b")
_INTERPRETER = re.compile(r"(/usr)?/s?bin/.*|.*/python[\d.]*")
_MOST_SCRIPT_BYTES = 2**20


def code_of(command: Sequence[str], folder: Path) -> dict[str, str]:
    """Return the hash of each file of the program's code, by its path from `folder`."""
    program = command[0] if "/" in command[0] else shutil.which(command[0]) or ""
    words = [program, *(part for word in command[1:] for part in re.split("[=:]", word))]
    roots = [Path()]
    unread = [Path(program), *_named_in_command(words[1:], Path(), folder)]
    found: dict[str, str] = {}
    while unread:
        name = os.path.normpath(unread.pop())
        with suppress(OSError):
            if name not in found and _is_code(folder / name):
                found[name] = hash_of_file(folder / name)
                roots += [] if Path(name).parent in roots else [Path(name).parent]
                unread += _named_in(Path(name), roots, folder)
                if (folder / name).is_symlink():
                    unread.append(Path(name).parent / (folder / name).readlink())
    return dict(sorted(found.items()))


def changed_files(code: Mapping[str, str], folder: Path) -> list[str]:
    """Return those files of an earlier `code_of` that differ now, or are gone."""

    def is_same(name: str) -> bool:
        with suppress(OSError):
            return hash_of_file(folder / name) == code[name]
        return False

    return [name for name in code if not is_same(name)]


def _is_code(path: Path) -> bool:
    if not path.is_file() or _INTERPRETER.fullmatch(str(path)):
        return False
    return path.suffix in _CODE or is_program(path)


def _named_in_command(words: Sequence[str], here: Path, folder: Path) -> Iterator[Path]:
    """Yield what a command's words may mean, as in `cd ai; python -m bot` or `java -cp out Bot`."""
    places = [here / word for word in words if word and os.path.isdir(folder / here / word)]
    for root in {here, *places}:
        for word in words:
            yield root / word
            yield from _module_files(word, root, folder)


def _named_in(name: Path, roots: Sequence[Path], folder: Path) -> Iterator[Path]:
    """Yield the paths that a script may mean. Most will turn out to be no file."""
    with (folder / name).open("rb") as file:
        start = file.read(_MOST_SCRIPT_BYTES)
    if name.suffix == ".class":
        yield from _files_in(name.parent, folder, "*.class")
    if b"\0" in start:
        return
    text = start.decode(errors="replace")
    if name.suffix == ".sh" or _SHELL.match(text):
        words = _WORD.findall(re.sub(r"(?m)^\s*#.*", "", text))
        for here in {Path(), name.parent}:
            yield from _named_in_command(list({word.lstrip("/") for word in words}), here, folder)
    for word in set(_WORD.findall(text)):
        # A script may put its own folder before a path, and JavaScript leaves the ending out.
        endings = ["", name.suffix] if word.startswith(".") else [""]
        for root in {Path(), name.parent} if "/" in word or "." in word else ():
            yield from (root / f"{word.lstrip('/')}{ending}" for ending in endings)
    for word in set(_WORD.findall(" ".join(_IMPORT.findall(text)))):
        # In Python, one dot is the script's own package, and each further one the package above.
        dots = len(word) - len(word.lstrip("."))
        for root in [name.parent.joinpath(*[".."] * (dots - 1))] if dots else roots:
            yield from _module_files(word.lstrip("."), root, folder)


def _module_files(module: str, root: Path, folder: Path) -> Iterator[Path]:
    """Yield what a dotted name may mean to Python or to Java; of a package, every module."""
    if re.fullmatch(r"\w[\w.]*", module):
        path = root / module.replace(".", "/")
        yield from (Path(f"{path}.py"), Path(f"{path}.class"), path.parent / "__init__.py")
        yield from _files_in(path, folder, "*.py")


def _files_in(place: Path, folder: Path, pattern: str) -> list[Path]:
    with suppress(OSError):
        return [place / each.name for each in (folder / place).glob(pattern)]
    return []
