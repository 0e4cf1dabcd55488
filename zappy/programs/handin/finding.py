"""Finds the AI in a hand-in that does not leave `zappy_ai` at its top, and how to start it."""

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
_MAIN_NAME = re.compile(r"_*main_*|index|start.*|run|launch.*", re.IGNORECASE)
#: A Python file that does something when it is run, and is not only there to be imported.
_RUNS = re.compile(rb"^(if\s*\(?\s*__name__\s*==|(sys\.)?(exit\()?\w*main\w*\()", re.MULTILINE)
_NETWORKING = re.compile(rb"socket|open_connection|create_connection|/dev/tcp|['\":]net['\"]")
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
    #: Under a fitting name, but among tests, a bonus or the like.
    ASIDE = auto()


class Candidate(Struct, frozen=True):
    """A file that may be the AI, with the keys that would start it."""

    path: str
    likeness: Likeness
    command: str
    #: Where it runs, from the top of the hand-in.
    folder: str = ""
    is_made_by_the_build: bool = False

    @property
    def command_from_the_top(self) -> str:
        if not self.folder:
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
    if path.suffix not in ("", *_INTERPRETERS) or not (folder / path).stat().st_size:
        return None
    if str(path) == PROGRAM:
        return Likeness.USUAL
    has_name = bool(_SAME_NAME.fullmatch(path.stem))
    if not (has_name or may_be_the_ais(path)) or not _is_program(folder / path, has_name):
        return None
    if has_name:
        is_same = path.name == PROGRAM
        named = Likeness.SAME_NAME if is_same else Likeness.NEAR_NAME
        return Likeness.ASIDE if is_aside(path.parent) else named
    roles = roles_named_in(path.stem)
    if not path.suffix and is_compiled(folder / path):
        is_the_ais = roles == [Role.AI] or (owner_of(path.parent) is Role.AI and not roles)
        return Likeness.PROGRAM if is_the_ais and is_new else None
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
    if not path.suffix:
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
    if package := _package_of(path):
        return Candidate(str(path), likeness, f"python3 -m {package}", "", is_new)
    # One that starts its teammates by its bare name only finds itself from its own folder.
    names_itself = re.search(rb"['\" ](\./)?%b['\" ]" % re.escape(bytes(Path(path.name))), code)
    is_at_home = likeness is not Likeness.USUAL and (not path.suffix or names_itself)
    runs_in = path.parent if is_at_home else PurePath()
    words = [*filter(None, [_INTERPRETERS.get(path.suffix)]), f"./{path.relative_to(runs_in)}"]
    return Candidate(str(path), likeness, shlex.join(words), "/".join(runs_in.parts), is_new)


def _package_of(path: PurePath) -> str | None:
    """Return the Python package that this file is the program of, if it is one's."""
    is_main = path.name == "__main__.py" and all(map(str.isidentifier, path.parent.parts))
    return ".".join(path.parent.parts) if is_main else None


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_READ_BYTES)


def give_the_usual_name(folder: Path, taken: Candidate) -> Candidate:
    """Let `./zappy_ai` start the AI that was taken, since it may start its teammates that way."""
    launcher = folder / taken.folder / PROGRAM
    if launcher.exists():
        return taken
    text = f'#!/bin/sh\nexec {taken.command} "$@"\n'
    if package := _package_of(PurePath(taken.path)):
        # Under `python3 -m`, it could not start itself again as sys.argv[0].
        text = (
            f"#!/usr/bin/env python3\nimport runpy\nrunpy.run_module({package!r}, {{}}, __name__)\n"
        )
        taken = structs.replace(taken, command=f"./{PROGRAM}")
    # A build that failed may have left a link to nowhere.
    launcher.unlink(missing_ok=True)
    launcher.write_text(text, errors="surrogateescape")
    launcher.chmod(0o755)
    return taken
