"""The SQLite file in a folder of results."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import msgspec

from zappy.base.errors import UserError

_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR", "SQLITE_CONSTRAINT")


class Damage(Exception):
    """What is stored contradicts itself."""


class Database:
    """Opens the file, and brings it up to the newest schema. Every method raises `UserError`."""

    def __init__(self, path: Path, migrations: Sequence[str]) -> None:
        """The first of the `migrations` makes version 1 from an empty file, and so on."""
        self.path = path
        with ExitStack() as stack, self._explaining():
            self._connection = connection = sqlite3.connect(path)
            stack.callback(connection.close)
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            tables = connection.execute("SELECT name FROM sqlite_master").fetchall()
            if tables and not (version and ("plan",) in tables):
                raise UserError(f"{path} is not a database of Zappy's; name another --out")
            if version > len(migrations):
                raise UserError(
                    f"{path} comes from a newer release (schema {version}); upgrade Zappy"
                )
            if (verdict := connection.execute("PRAGMA quick_check").fetchone()[0]) != "ok":
                raise Damage(verdict.splitlines()[-1])
            if steps := migrations[version:]:
                stamp = f"PRAGMA user_version = {len(migrations)}"
                connection.executescript(";".join(["BEGIN", *steps, stamp, "COMMIT"]))
            stack.pop_all()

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
        self._connection.close()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, Damage, msgspec.DecodeError, UnicodeDecodeError) as error:
            # Only SQLite's errors have a name, and not its error for text that is no longer UTF-8.
            if not getattr(error, "sqlite_errorname", _DAMAGED[0]).startswith(_DAMAGED):
                raise UserError(f"cannot write {self.path}: {error}") from None
            way_out = "Restore a copy, or start afresh with --out"
            raise UserError(f"{self.path} is damaged: {str(error)[:120]}. {way_out}") from None
