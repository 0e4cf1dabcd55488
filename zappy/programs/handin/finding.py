"""Finds the AI in a hand-in that does not leave `zappy_ai` at its top, and how to start it."""

import os
import re
import shlex
from collections.abc import Sequence
from enum import IntEnum, auto
from pathlib import Path, PurePath

from msgspec import Struct, structs

from zappy.programs.handin.build import is_aged, is_compiled
from zappy.programs.handin.layout import is_aside, may_be_the_ais, own_files, owner_of
from zappy.programs.handin.sources import PROGRAM, hash_of_file
from zappy.programs.roles import Role, roles_named_in

_INTERPRETERS = {".py": "python3", ".js": "node", ".mjs": "node", ".sh": "bash", ".rb": "ruby"}
_SAME_NAME = re.compile(r"zappy[-_ ]?(ai|ia)|(ai|ia)[-_ ]?zappy", re.IGNORECASE)
_MAIN_NAME = re.compile(r"_*main_*|index|(start|run|main)[-_]?(ai|ia|bot)?", re.IGNORECASE)
_COMPILED_ENDINGS = (".out", ".bin", ".exe")
#: A Python file that does something when it is run, and is not only there to be imported.
_RUNS = re.compile(rb"^(if\s*\(?\s*__name__\s*==|(sys\.)?(exit\()?\w*main\w*\()", re.MULTILINE)
_NETWORKING = re.compile(rb"socket|open_connection|create_connection|/dev/tcp|['\":]net['\"]")
_FILE = rb"(?:\./)?([\w-]{1,80}(?:/[\w-]{1,80}){0,8}\.\w{1,5})"
_QUOTED_FILE = re.compile(rb"['\"](?:python3? |node )?%b['\" ]" % _FILE)
#: A binary also holds the names of its sources, which it never opens.
_ANY_FILE = re.compile(rb"(?<![\w/.-])%b(?<!\.c)(?<!\.h)(?<!\.[ch]pp)(?<!\.rs)\b" % _FILE)
_MODULE_LAUNCHER = """#!/usr/bin/env python3
import os, runpy, sys
sys.path[:0] = [os.path.join(sys.path[0], each) for each in {folders!r}]
runpy.run_module({name!r}, run_name="__main__")
"""
_READ_BYTES, _MOST_SOURCES = 256 * 1024, 500


class Likeness(IntEnum):
    """How sure it is that a file is the AI, the surest first."""

    #: `zappy_ai` at the top, where the school looks for it.
    USUAL = auto()
    #: Such as `ai/zappy_ai`, and then such as `ai/zappy_ai.py` or `zappy_ia`.
    SAME_NAME = auto()
    NEAR_NAME = auto()
    #: Such as `ai/main.py`; then `ai/bot.py` or `ai/zappy_ai_v2.py`; then any other program there.
    MAIN_FILE = auto()
    TELLING_NAME = auto()
    PROGRAM = auto()
    #: Worth naming, and never taken: it lies among tests or the like, or has no telling name.
    ASIDE = auto()


class Candidate(Struct, frozen=True):
    """A file that may be the AI, with the keys that would start it."""

    path: str
    likeness: Likeness
    command: str
    #: Where it runs, from the top of the hand-in.
    folder: str = ""
    is_made_by_the_build: bool = False
    #: For a part of a Python package: its name as a module, and the folder in which that is found.
    module: tuple[str, str] | None = None

    @property
    def command_from_the_top(self) -> str:
        if self.module or not self.folder:
            return self.command
        return shlex.join([*shlex.split(self.command)[:-1], f"./{self.path}"])


def find_candidates(
    folder: Path, handed_in: set[PurePath], trusts_compiled: bool
) -> list[Candidate]:
    """Return the different files that may be the AI, the likeliest first.

    `handed_in` has the files from before the build. A compiled one that the build has not made
    again is old, or the school's own, and so counts only with `trusts_compiled`.
    """
    files = list(own_files(folder))
    sources = [each for each in files if each.suffix in _INTERPRETERS and may_be_the_ais(each)]
    code = b"\n".join(_read(folder / each) for each in sources[:_MOST_SOURCES])
    uses_the_network = bool(_NETWORKING.search(code))
    by_content: dict[str, Candidate] = {}
    candidates = []
    for path in files:
        is_new = path not in handed_in
        if (likeness := _likeness(folder, path, is_new, uses_the_network)) is None:
            continue
        if is_compiled(folder / path):
            is_new = not is_aged(folder / path)
            if not (is_new or (trusts_compiled and likeness is not Likeness.ASIDE)):
                continue
        candidates.append(_candidate(folder, path, likeness, is_new, code))
    for each in sorted(candidates, key=_rank):
        by_content.setdefault(hash_of_file(folder / each.path), each)
    return list(by_content.values())


def has_the_ais_name(path: PurePath) -> bool:
    return bool(_SAME_NAME.fullmatch(path.stem))


def choose(candidates: Sequence[Candidate]) -> Candidate | None:
    """Return the likeliest, or None if there is none or several are as likely."""
    best = [each for each in candidates if _rank(each) == _rank(candidates[0])]
    in_own_folder = [each for each in best if owner_of(PurePath(each.path).parent) is Role.AI]
    best = in_own_folder if len(best) > 1 and best[0].likeness >= Likeness.MAIN_FILE else best
    return best[0] if len(best) == 1 and best[0].likeness is not Likeness.ASIDE else None


def _rank(candidate: Candidate) -> tuple[bool, bool, int]:
    is_fresh = candidate.is_made_by_the_build and candidate.likeness is not Likeness.ASIDE
    return candidate.likeness is not Likeness.USUAL, not is_fresh, candidate.likeness


def _likeness(
    folder: Path, path: PurePath, is_new: bool, uses_the_network: bool
) -> Likeness | None:
    if path.suffix not in ("", *_INTERPRETERS, *_COMPILED_ENDINGS):
        return None
    if not (folder / path).stat().st_size:
        return None
    if str(path) == PROGRAM:
        return Likeness.USUAL
    has_name = has_the_ais_name(path)
    if not (has_name or may_be_the_ais(path)) or not _is_program(folder / path, has_name):
        return None
    if has_name:
        is_same = path.name == PROGRAM
        named = Likeness.SAME_NAME if is_same else Likeness.NEAR_NAME
        is_elsewhere = is_aside(path.parent) or not (is_new or may_be_the_ais(path))
        return Likeness.ASIDE if is_elsewhere else named
    roles = roles_named_in(path.stem)
    if is_compiled(folder / path):
        if not is_new or roles not in ([], [Role.AI]):
            return None
        return Likeness.PROGRAM if roles or owner_of(path.parent) else Likeness.ASIDE
    if not uses_the_network or path.suffix == ".sh" or path.stem == "setup":
        return None
    if Role.AI not in roles and (roles or not (path.suffix or owner_of(path.parent))):
        return None
    if _MAIN_NAME.fullmatch(path.stem):
        return Likeness.MAIN_FILE
    is_telling = path.stem.lower() in ("ai", "ia", "bot") or _SAME_NAME.search(path.stem)
    return Likeness.TELLING_NAME if is_telling else Likeness.PROGRAM


def _is_program(path: Path, has_name: bool) -> bool:
    text = _read(path)
    if path.suffix not in _INTERPRETERS:
        return text.startswith(b"#!") or is_compiled(path)
    if has_name or path.stem in ("main", "__main__", "index"):
        return True
    if path.suffix != ".py":
        return text.startswith(b"#!") or b"argv" in text.lower()
    # Many students put a #! line on each of their modules.
    return bool(_RUNS.search(text)) or bool(re.search(rb"^\S.*sys\.argv", text, re.MULTILINE))


def _candidate(
    folder: Path, path: PurePath, likeness: Likeness, is_new: bool, code: bytes
) -> Candidate:
    text = _read(folder / path)
    if module := _as_module(path, text, code):
        name, root = module
        words = ["env", f"PYTHONPATH={root}"] * (root != ".") + ["python3", "-m", name]
        return Candidate(str(path), likeness, shlex.join(words), "", is_new, module)
    interpreter = _INTERPRETERS.get(path.suffix)
    if not (interpreter or text.startswith((b"#!", b"PK")) or is_compiled(folder / path)):
        # A shell runs such a file, where the system refuses to.
        interpreter = "python3" if re.search(rb"(?m)^(import|from) \w", text) else "bash"
    is_at_home = likeness is not Likeness.USUAL and _needs_its_own_folder(folder, path, text, code)
    runs_in = path.parent if is_at_home else PurePath()
    words = [*filter(None, [interpreter]), f"./{path.relative_to(runs_in)}"]
    return Candidate(str(path), likeness, shlex.join(words), "/".join(runs_in.parts), is_new)


def _needs_its_own_folder(folder: Path, path: PurePath, text: bytes, code: bytes) -> bool:
    """Return whether it names files that are found from there, and none found only from the top.

    The top is where its authors' whole build would have put it.
    """
    is_script = path.suffix in _INTERPRETERS and path.suffix != ".sh"
    named = set(re.findall(_QUOTED_FILE if is_script else _ANY_FILE, text))
    # Any of its modules may start a teammate by its name.
    named |= set(re.findall(_QUOTED_FILE, code)) & {path.name.encode()}
    places = {
        tuple(os.path.isfile(top / name.decode()) for top in (folder, folder / path.parent))
        for name in named
    }
    return (False, True) in places and (True, False) not in places


def _as_module(path: PurePath, text: bytes, code: bytes) -> tuple[str, str] | None:
    """Return `Candidate.module`, for a file that only works as a part of its package."""
    is_main = path.name == "__main__.py"
    if path.suffix != ".py" or not (is_main or re.search(rb"(?m)^from \.", text)):
        return None
    parts = path.parent.parts
    starts = [at for at in range(len(parts)) if all(map(str.isidentifier, parts[at:]))]
    imported = (at for at in starts if re.search(rb"(from|import) %b\b" % parts[at].encode(), code))
    if (start := next(imported, next(iter(starts), None))) is None:
        return None
    return ".".join([*parts[start:], *[path.stem] * (not is_main)]), str(PurePath(*parts[:start]))


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_READ_BYTES)


def give_the_usual_name(folder: Path, taken: Candidate) -> Candidate:
    """Let `./zappy_ai` start the AI that was taken, since it may start its teammates that way."""
    launcher = folder / taken.folder / PROGRAM
    if launcher.exists():
        return taken
    text = f'#!/bin/sh\nexec {taken.command} "$@"\n'
    if taken.module:
        # Under `python3 -m`, it could not start itself again as sys.argv[0].
        name, root = taken.module
        text = _MODULE_LAUNCHER.format(name=name, folders=[root, str(PurePath(taken.path).parent)])
        taken = structs.replace(taken, command=f"./{PROGRAM}")
    # A build that failed may have left a link to nowhere.
    launcher.unlink(missing_ok=True)
    launcher.write_text(text, errors="surrogateescape")
    launcher.chmod(0o755)
    return taken
