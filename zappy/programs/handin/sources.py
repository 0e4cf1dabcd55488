"""Fetches a hand-in: a folder, an archive, one file, or a commit of a git repository."""

import hashlib
import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from zappy.base.errors import UserError
from zappy.programs.blame import Unusable
from zappy.programs.handin.archives import copy_folder, is_program, too_large, unpack
from zappy.programs.handin.git import fetch_commit, without_credentials

#: The school's name for a bot's program, which a hand-in of one file gets.
PROGRAM = "zappy_ai"
#: The name that a hand-in of one Python file gets, unless it is a program.
KIT_FILE = "bot.py"

_URL = re.compile(r"[a-z][a-z0-9+]*://|[\w.-]+@[\w.-]+:")
_ENDINGS = re.compile(r"(\.tar)?\.(zip|tar|tgz|gz|bz2|xz|git|pyz?|sh)$", re.IGNORECASE)


class Source(NamedTuple):
    """Where a hand-in comes from."""

    #: An absolute path, or a git URL.
    place: str
    #: A branch, tag or commit. With one, a folder is read as a repository.
    ref: str | None = None
    #: Absolute paths in a folder, which are no part of the hand-in.
    left_out: tuple[str, ...] = ()

    @property
    def is_git(self) -> bool:
        return self.ref is not None or is_url(self.place) or _is_repository(self.place)

    @property
    def shown(self) -> str:
        """Its place, without the secrets that a URL may hold."""
        return without_credentials(self.place) if is_url(self.place) else self.place

    @property
    def names(self) -> list[str]:
        """The last two parts of its path, of which the last has lost an ending such as .zip."""
        *_, owner, last = ["", "", *filter(None, re.split("[/:]", self.shown))]
        return [owner, _ENDINGS.sub("", last)]


def is_url(text: str) -> bool:
    return bool(_URL.match(text))


def is_archive(path: Path) -> bool:
    """Return whether a file is named as an archive, and is no program, as a packed bot is."""
    is_named = path.suffix.lower() in (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz")
    return is_named and os.path.isfile(path) and not is_program(path)


def _is_repository(folder: str) -> bool:
    """Return whether the folder has what git needs in a bare repository, or in a `.git`."""
    return all(os.path.exists(f"{folder}/{each}") for each in ("HEAD", "objects", "refs"))


def _is_no_repository(place: str) -> bool:
    """Return whether this is a folder in which git cannot find a repository, whoever asks."""
    inner = Path(place, ".git")
    folder = inner if os.path.isdir(inner) else Path(place)
    can_look = not is_url(place) and os.access(folder, os.R_OK | os.X_OK) and folder.is_dir()
    return can_look and not (_is_repository(str(folder)) or inner.is_file())


def fetch(source: Source, target: Path, most_bytes: int, *left_out: Path) -> str:
    """Put the hand-in's files in the new folder `target`, and return its version.

    That is `git:` and a commit, or `sha256:` and the hash of a file or of a folder's contents.
    What is `left_out` is not copied. Raises `Unusable`; any other `UserError` or `OSError` is
    trouble of this computer.
    """
    if source.is_git:
        if _is_no_repository(source.place):
            raise Unusable("it is no git repository, or a damaged one")
        return f"git:{fetch_commit(source.place, source.ref or 'HEAD', target, most_bytes)}"
    path = Path(source.place)
    try:
        if path.is_dir():
            # A link is left out by itself: an ignored zappy_ai often leads to the AI's source.
            named = (*left_out, *map(Path, source.left_out))
            apart = {each.parent.resolve() / each.name for each in named}
            copy_folder(path.resolve(), target, most_bytes, apart)
            return f"sha256:{_hash_of_folder(target)}"
        if not path.is_file():
            raise Unusable("nothing was handed in", f"there is no file or folder {path.name}")
        if path.stat().st_size > most_bytes:
            raise too_large(most_bytes)
        if is_program(path) or path.suffix == ".py":
            target.mkdir(parents=True)
            copy = shutil.copyfile(path, target / (PROGRAM if is_program(path) else KIT_FILE))
            copy.chmod(0o755)
        else:
            unpack(path, target, most_bytes)
        return f"sha256:{hash_of_file(path)}"
    except PermissionError as error:
        raise UserError(f"{error.filename or path}: {error.strerror}") from None


def hash_of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _hash_of_folder(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(Path(top, name) for top, a, b in os.walk(folder) for name in a + b):
        if path.is_symlink() or path.is_file():
            content = str(path.readlink()) if path.is_symlink() else hash_of_file(path)
            digest.update(os.fsencode(f"{path.relative_to(folder)}\0{content}\0"))
    return digest.hexdigest()
