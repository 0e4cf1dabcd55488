"""A tournament's results in SQLite. Each game is committed as it ends, under a key of its own."""

import fcntl
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from zappy.arena.job import MatchResult
from zappy.net.errors import UserError

DATABASE = "results.sqlite"
SCHEMA_VERSION = 1

_SCHEMA = f"""
BEGIN;
CREATE TABLE plan (part TEXT PRIMARY KEY, fingerprint TEXT NOT NULL);
CREATE TABLE games (
    key TEXT PRIMARY KEY,
    first TEXT NOT NULL,
    second TEXT NOT NULL,
    winner TEXT,
    result TEXT NOT NULL
);
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""


class Store:
    """Every method raises `UserError`."""

    def __init__(self, folder: Path, fingerprints: dict[str, str]) -> None:
        self._path = folder / DATABASE
        with self._explaining():
            folder.mkdir(parents=True, exist_ok=True)
            self._lock = (folder / "lock").open("w")
            try:
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise UserError(f"another run is using {folder}") from None
            self._database = sqlite3.connect(self._path)
            try:
                self._open(fingerprints)
            except UserError:
                self.close()
                raise

    def _open(self, fingerprints: dict[str, str]) -> None:
        database = self._database
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > SCHEMA_VERSION:
            raise UserError(
                f"{self._path} comes from a newer release (schema {version}); upgrade Zappy"
            )
        if version == 0:
            database.executescript(_SCHEMA)
        stored = dict(database.execute("SELECT part, fingerprint FROM plan"))
        if not database.execute("SELECT 1 FROM games LIMIT 1").fetchone():
            with database:
                database.executemany("REPLACE INTO plan VALUES (?, ?)", fingerprints.items())
        elif changed := [part for part in stored if stored[part] != fingerprints.get(part)]:
            raise UserError(
                f"the tournament's {' and '.join(changed)} changed after the games in "
                f"{self._path.parent} were played; undo that, or start afresh with --out"
            )

    def get(self, key: str) -> MatchResult | None:
        with self._explaining():
            row = self._database.execute("SELECT result FROM games WHERE key = ?", [key]).fetchone()
            return None if row is None else msgspec.json.decode(row[0], type=MatchResult)

    def add(self, key: str, result: MatchResult) -> None:
        row = [
            key,
            *(team.name for team in result.teams),
            result.winner,
            msgspec.json.encode(result).decode(),
        ]
        with self._explaining(), self._database:
            self._database.execute("INSERT INTO games VALUES (?, ?, ?, ?, ?)", row)

    def close(self) -> None:
        self._database.close()
        self._lock.close()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, msgspec.DecodeError) as error:
            raise UserError(f"cannot use {self._path}: {error}") from None
