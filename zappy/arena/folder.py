"""A folder of results, in which Zappy replaces and removes only what it made itself.

The folder may hold the user's files too. So a ledger in it lists what we made, and a run that needs
a name which somebody else has used refuses before it changes anything.
"""

import fcntl
import hashlib
import os
import re
import subprocess
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from zappy.base.errors import UserError
from zappy.base.files import writing

LEDGER, LOCK = ".zappy-files.json", "lock"
BUILDS, CHECKS, GAMES, SITE = "builds", "checks", "games", "site"
FEEDBACK, ASSESSMENTS, TRIALS = "feedback", "assessments", "trials"

_NUMBER = "[1-9][0-9]*"
_GAME_FILES = r"replay\.zr|replay\.html|result\.json|[\w-]+\.log"
_MOST_NAMED = 3


class NamePattern(NamedTuple):
    """One kind of thing that a run makes."""

    parent: str
    #: A pattern for their names.
    names: str
    #: For folders, a pattern for the names that a run puts in them.
    contents: str | None = None


class FolderLayout(NamedTuple):
    """All that one kind of run makes."""

    kind: str
    #: The file or folder in which it stores what it has found, by which it is known.
    database: str | None
    places: tuple[NamePattern, ...]


_BUILDS = NamePattern(BUILDS, r".+-[0-9a-f]{12}", r"files|done|build\.log|tmp\w+")
CHECK = FolderLayout("check", None, (_BUILDS, NamePattern(CHECKS, _NUMBER, _GAME_FILES)))
_STAGE_GAMES = NamePattern(GAMES, rf"{_NUMBER}-{_NUMBER}-{_NUMBER}(\.{_NUMBER})?", _GAME_FILES)
_REPORTS = NamePattern("", r"index\.html|standings\.csv|games\.csv|results\.json|public-files\.txt")
_FEEDBACK = NamePattern(FEEDBACK, r"[\w-]+\.html")
TOURNAMENT = FolderLayout(
    "tournament", "results.sqlite", (_BUILDS, _STAGE_GAMES, _REPORTS, _FEEDBACK)
)
_MARKS = (
    NamePattern("", r"index\.html|marks\.csv"),
    NamePattern(ASSESSMENTS, r"[\w-]+\.json"),
    NamePattern(TRIALS, r"[\w-]+", _GAME_FILES),
)
CLASS_CHECK = FolderLayout("class's check", ASSESSMENTS, (*CHECK.places, *_MARKS, _FEEDBACK))
_LADDER_GAMES = NamePattern(GAMES, _NUMBER, _GAME_FILES)
_PAGES = (
    NamePattern(SITE, r"index\.html|ranking\.csv|ranking\.json"),
    NamePattern(f"{SITE}/{GAMES}", rf"{_NUMBER}\.html"),
    NamePattern(f"{SITE}/bots", r"[0-9a-f]{12}\.html"),
)
LADDER = FolderLayout("ladder", "ladder.sqlite", (_BUILDS, _LADDER_GAMES, *_PAGES))

#: For each path that we made, the hashes that it may have; none if its contents are not followed.
_Ledger = dict[str, list[str]]


class ResultsFolder:
    """The folder of one run, which keeps others out until it is closed. A name is a path from it.

    Any thread may call its methods, which raise `UserError`.
    """

    def __init__(self, path: Path, layout: FolderLayout) -> None:
        self.path = path.absolute()
        #: As the user gave it, for messages.
        self.shown = path
        self._layout = layout
        self._guard = threading.Lock()
        with writing(path):
            # A folder without a lock is not ours yet, and a refusal must leave none in it.
            if not (path / LOCK).exists():
                self._open_ledger()
            path.mkdir(parents=True, exist_ok=True)
            self._lock = (path / LOCK).open("ab")
            try:
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                self._open_ledger()
                self._drop_unplayed_early_builds()
            except BaseException as error:
                self.close()
                if isinstance(error, BlockingIOError):
                    raise UserError(f"another run is using {path}") from None
                raise

    @property
    def database(self) -> Path:
        assert self._layout.database is not None
        return self.shown / self._layout.database

    def write(self, files: Mapping[str, bytes]) -> None:
        """Write or replace these files, so that no reader ever sees half of one."""
        with self._guard, writing(self.shown):
            self._refuse_foreign(files)
            new = {name: [_hash(data)] for name, data in files.items()}
            old = {name: self._hashes_of(name) for name in files}
            # Either hash stays valid, since the run may be killed between the two writes.
            self._enter({name: sorted({*old[name], *new[name]}) for name in files})
            for name, data in files.items():
                if old[name] != new[name]:
                    _replace_file(self.shown / name, data)

    def claim(self, names: Collection[str]) -> None:
        """Reserve names for what the caller will make, and remove what we left there before."""
        with self._guard, writing(self.shown):
            self._refuse_foreign(names)
            for name in names:
                self._remove(name)
            self._enter({name: [] for name in names})

    def remove(self, names: Iterable[str]) -> None:
        """Remove what we made under these names. This works on a full disk too."""
        with self._guard, writing(self.shown):
            for name in filter(self._is_ours, list(names)):
                self._remove(name)
                if not os.path.lexists(self.path / name):
                    del self._ledger[name]

    def made_in(self, parent: str) -> set[str]:
        """Return the names that we have made or reserved in one of the folder's own folders."""
        with self._guard:
            return {name for name in self._ledger if name.rpartition("/")[0] == parent}

    def close(self) -> None:
        self._lock.close()

    def _open_ledger(self) -> None:
        for other in (TOURNAMENT, LADDER, CLASS_CHECK):
            # A ladder removes the builds that it does not need, and a tournament needs its own.
            if self._layout not in (CHECK, other) and _has_database(self.path, other):
                raise UserError(f"{self.shown} belongs to a {other.kind}; name another with --out")
        try:
            ledger = msgspec.json.decode((self.path / LEDGER).read_bytes(), type=_Ledger)
        except FileNotFoundError:
            ledger = {name: [] for name in _made_without_a_ledger(self.path)}
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise UserError(f"{self.shown / LEDGER} is damaged; remove it") from None
        self._ledger = {name: ledger[name] for name in ledger if os.path.lexists(self.path / name)}
        places = self._layout.places
        self._refuse_foreign([name for place in places for name in _found_at(self.path, place)])

    def _drop_unplayed_early_builds(self) -> None:
        """Release 0.1.0 could build a hand-in wrongly. Builds that have played must stay."""
        has_played = any(_has_database(self.path, each) for each in (TOURNAMENT, LADDER))
        if not (has_played or (self.path / LEDGER).exists()):
            self.remove(self.made_in(BUILDS))

    def _is_ours(self, name: str) -> bool:
        if name not in self._ledger or (self.path / name).is_symlink():
            return False
        return not self._ledger[name] or set(self._hashes_of(name)) <= set(self._ledger[name])

    def _hashes_of(self, name: str) -> list[str]:
        """Return the file's hash, or nothing if it is not there."""
        return [_hash(path.read_bytes())] if (path := self.path / name).is_file() else []

    def _refuse_foreign(self, names: Iterable[str]) -> None:
        foreign = [n for n in names if os.path.lexists(self.path / n) and not self._is_ours(n)]
        if foreign:
            more = f" and {len(foreign) - _MOST_NAMED} more" if foreign[_MOST_NAMED:] else ""
            raise UserError(
                f"{self.shown} has {', '.join(foreign[:_MOST_NAMED])}{more}, which Zappy did not "
                f"make or somebody has edited, and which a {self._layout.kind} would replace or "
                "remove. Move that away, or name another folder with --out"
            )

    def _enter(self, entries: _Ledger) -> None:
        self._ledger |= entries
        _replace_file(self.shown / LEDGER, msgspec.json.encode(self._ledger))

    def _remove(self, name: str) -> None:
        parent, path = name.rpartition("/")[0], self.path / name
        contents = next(each.contents for each in self._layout.places if each.parent == parent)
        if contents is None:
            path.unlink(missing_ok=True)
        elif path.is_dir():
            ours = [each for each in path.iterdir() if re.fullmatch(contents, each.name)]
            for each in [each for each in ours if not _is_users_log(each)]:
                remove_tree(each)
            with suppress(OSError):  # The user keeps a file in it.
                path.rmdir()


def _is_users_log(path: Path) -> bool:
    """Our logs are those that a game's result names, or all beside the replay of a killed game."""
    if path.suffix != ".log" or path.parent.parent.name == BUILDS:
        return False
    try:
        return f'"{path.name}"'.encode() not in path.with_name("result.json").read_bytes()
    except FileNotFoundError:
        return not path.with_name("replay.zr").exists()


def remove_tree(path: Path) -> None:
    """Remove a file or a folder, even one that a build has made too deep for `shutil.rmtree`."""
    if path.is_dir() and not path.is_symlink():
        subprocess.run(["rm", "-rf", "--", path], stderr=subprocess.DEVNULL)
    else:
        path.unlink(missing_ok=True)


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _replace_file(path: Path, data: bytes) -> None:
    draft = path.with_name(f".{path.name}.new")
    with writing(path):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(data)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def _has_database(folder: Path, layout: FolderLayout) -> bool:
    return layout.database is not None and (folder / layout.database).exists()


def _found_at(folder: Path, place: NamePattern) -> list[str]:
    """Return what is there under the place's names, whoever made it."""
    paths = sorted((folder / place.parent).glob("*"))
    return [str(p.relative_to(folder)) for p in paths if re.fullmatch(place.names, p.name)]


#: How the pages, tables and JSON of release 0.1.0 begin.
_EARLY_FILE = re.compile(
    rb"<!doctype html>.*content=\"default-src 'none'; |\xef\xbb\xbf(place,bot|game,stage),"
    rb'|\{\s*"name": .*"(finished|ranking|standings)":|index\.html\nstandings\.csv\n',
    re.DOTALL,
)

#: What it put first in a game's or a build's folder.
_EARLY_CONTENT = re.compile(r"replay\.zr|files|build\.log|tmp\w{8}")


def _made_without_a_ledger(folder: Path) -> Iterator[str]:
    """Yield what release 0.1.0, which kept no ledger, left in the folder, going by its form."""
    layouts = [each for each in (TOURNAMENT, LADDER) if _has_database(folder, each)]
    layouts += [CHECK] if layouts or (folder / LOCK).exists() else []
    for place in {place for layout in layouts for place in layout.places}:
        for name in _found_at(folder, place):
            if place.contents is None and (folder / name).is_file():
                with (folder / name).open("rb") as file:
                    if _EARLY_FILE.match(file.read(4096)):
                        yield name
            elif place.contents is not None and (folder / name).is_dir():
                inside = {each.name for each in (folder / name).iterdir()}
                if not inside or any(map(_EARLY_CONTENT.fullmatch, inside)):
                    yield name
