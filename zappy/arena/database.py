"""The SQLite file in a folder of results, which one run at a time may use."""

import fcntl
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import msgspec

from zappy.base.errors import UserError
from zappy.base.files import writing

TOURNAMENT_FILE, LADDER_FILE = "results.sqlite", "ladder.sqlite"

_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR", "SQLITE_CONSTRAINT")


class Damage(Exception):
    """What is stored contradicts itself."""


def lock_folder(folder: Path) -> ExitStack:
    """Make the folder, and keep other runs out of it until the result is closed."""
    with writing(folder), ExitStack() as stack:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = stack.enter_context((folder / "lock").open("wb"))
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(f"another run is using {folder}") from None
        return stack.pop_all()


class Database:
    """Every method raises `UserError`."""

    def __init__(self, path: Path, newest_version: int, schema: str) -> None:
        """`schema` creates whatever tables are missing."""
        self.path = path
        with lock_folder(path.parent) as stack, self._explaining():
            # A ladder removes the builds that it does not need, and a tournament needs its own.
            for name, kind in ((TOURNAMENT_FILE, "tournament"), (LADDER_FILE, "ladder")):
                if name != path.name and path.with_name(name).exists():
                    raise UserError(f"{path.parent} belongs to a {kind}; name another with --out")
            self._connection = sqlite3.connect(path)
            stack.callback(self._connection.close)
            (version,) = self._connection.execute("PRAGMA user_version").fetchone()
            if version > newest_version:
                raise UserError(
                    f"{path} comes from a newer release (schema {version}); upgrade Zappy"
                )
            if (verdict := self._connection.execute("PRAGMA quick_check").fetchone()[0]) != "ok":
                raise Damage(verdict.splitlines()[-1])
            # Setting the version writes to the file, which a damaged one must be spared.
            stamp = "" if version else "PRAGMA user_version = 1;"
            self._connection.executescript(f"BEGIN; {schema}; {stamp} COMMIT;")
            self._stack = stack.pop_all()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._explaining(), self._connection:
            yield self._connection

    def rows(self, query: str, shape: Any) -> list[Any]:
        """Return the rows as `shape`, a type that msgspec can check them against."""
        with self.transaction() as connection:
            rows: list[Any] = msgspec.convert(connection.execute(query).fetchall(), list[shape])
            return rows

    def close(self) -> None:
        self._stack.close()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            # Text that is no longer UTF-8 gives an error with no name.
            if getattr(error, "sqlite_errorname", _DAMAGED[0]).startswith(_DAMAGED):
                raise self._damaged(error) from None
            raise UserError(f"cannot write {self.path}: {error}") from None
        except (Damage, msgspec.DecodeError, UnicodeDecodeError) as error:
            raise self._damaged(error) from None

    def _damaged(self, error: Exception) -> UserError:
        way_out = "Restore a copy, or start afresh with --out"
        return UserError(f"{self.path} is damaged: {str(error)[:120]}. {way_out}")
