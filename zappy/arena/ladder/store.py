"""A ladder's memory, in SQLite: every version of every bot, the games, and each run's ratings."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec

from zappy.arena.competition import now
from zappy.arena.database import Damage, Database
from zappy.arena.intake.entries import fingerprint
from zappy.arena.match.job import MatchResult, stored_result
from zappy.base.errors import UserError

#: A bot's history goes back this many runs.
KEPT_RUNS = 1000

#: The table `plan` has a row for the game's settings, and the origins of the file and of each bot.
_GAME, _FILE, _ORIGIN_OF = "[game]", "file", "origin of "

_SCHEMA = """
CREATE TABLE IF NOT EXISTS plan (part TEXT PRIMARY KEY, fingerprint TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS versions (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    bot TEXT NOT NULL,
    version TEXT,
    recipe TEXT NOT NULL,
    date TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS games (
    number INTEGER PRIMARY KEY,
    first INTEGER NOT NULL,
    second INTEGER NOT NULL,
    date TEXT NOT NULL,
    result TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS history (
    run INTEGER NOT NULL,
    date TEXT NOT NULL,
    bot TEXT NOT NULL,
    version INTEGER NOT NULL,
    place INTEGER NOT NULL,
    rating REAL NOT NULL,
    uncertainty REAL NOT NULL
)
"""


class Version(NamedTuple):
    number: int
    bot: str
    #: Its commit or hash; None for a bundled bot, and where it is not known.
    version: str | None
    recipe: str
    date: str


class StoredGame(NamedTuple):
    number: int
    #: The numbers of the two versions, in the order of the result's teams.
    first: int
    second: int
    date: str
    result: MatchResult


class Snapshot(NamedTuple):
    """How a bot stood after a run."""

    run: int
    date: str
    bot: str
    version: int
    place: int
    rating: float
    uncertainty: float


class LadderStore:
    """Keeps the database and its copy in lists, oldest first. Any failure raises `UserError`."""

    def __init__(self, path: Path, game_table: Mapping[str, object]) -> None:
        self._database = Database(path, [_SCHEMA])
        try:
            self._read()
            self._hold_to(fingerprint(game_table))
        except UserError:
            self.close()
            raise

    def _read(self) -> None:
        rows = self._database.rows
        self.versions: list[Version] = rows("SELECT * FROM versions ORDER BY number", Version)
        self.history: list[Snapshot] = rows("SELECT * FROM history ORDER BY run", Snapshot)
        self._plan = dict(rows("SELECT * FROM plan", tuple[str, str]))
        self.games: list[StoredGame] = []
        stored = rows("SELECT * FROM games ORDER BY number", tuple[int, int, int, str, str])
        bots = {each.number: each.bot for each in self.versions}
        with self._database.transaction():
            for number, first, second, date, text in stored:
                result = stored_result(text)
                names = [team.name for team in result.teams]
                agrees = names == [bots.get(first), bots.get(second)]
                if not (agrees and result.winner in (None, *names)):
                    raise Damage(f"the result of game {number} does not agree with its row")
                self.games.append(StoredGame(number, first, second, date, result))

    def _hold_to(self, game_settings: str) -> None:
        # Nothing is written without need, so that a ladder opens on a full disk.
        if self._plan.get(_GAME) == game_settings:
            return
        if self.games:
            raise UserError(
                f"the ladder's [game] changed after the games in {self._database.path.parent} "
                "were played; undo that, or start afresh with --out"
            )
        with self._database.transaction() as database:
            database.execute("REPLACE INTO plan VALUES (?, ?)", [_GAME, game_settings])

    @property
    def origins(self) -> dict[str, str | None]:
        """Each stored bot, and where it came from in the last run, if that is known."""
        return {bot: self._plan.get(_ORIGIN_OF + bot) for bot in self.newest_versions()}

    @property
    def file_origin(self) -> str | None:
        """Where the ladder's file was in the last run, if that is known."""
        return self._plan.get(_FILE)

    def set_origins(self, of_file: str, of_bots: Mapping[str, str | None]) -> None:
        rows = {_ORIGIN_OF + bot: origin for bot, origin in of_bots.items() if origin}
        rows[_FILE] = of_file
        with self._database.transaction() as database:
            database.execute("DELETE FROM plan WHERE part != ?", [_GAME])
            database.executemany("INSERT INTO plan VALUES (?, ?)", rows.items())
        self._plan = rows

    def newest_versions(self) -> dict[str, Version]:
        return {each.bot: each for each in self.versions}

    def add_version(self, bot: str, version: str | None, recipe: str) -> None:
        row = (bot, version, recipe, now())
        with self._database.transaction() as database:
            added = database.execute("INSERT INTO versions VALUES (NULL, ?, ?, ?, ?)", row)
        self.versions.append(Version(added.lastrowid or 0, *row))

    def name_version(self, number: int, version: str) -> None:
        """Fill in the hash of a version that was stored without one."""
        with self._database.transaction() as database:
            database.execute("UPDATE versions SET version = ? WHERE number = ?", [version, number])
        self.versions = [
            each._replace(version=version) if each.number == number else each
            for each in self.versions
        ]

    def add_game(self, game: StoredGame) -> None:
        row = (*game[:-1], msgspec.json.encode(game.result).decode())
        with self._database.transaction() as database:
            database.execute("INSERT INTO games VALUES (?, ?, ?, ?, ?)", row)
        self.games = sorted([*self.games, game], key=lambda each: each.number)

    def set_run(self, run: int, snapshots: Iterable[Snapshot]) -> None:
        self.history = [each for each in self.history if run - KEPT_RUNS < each.run < run]
        self.history += (latest := list(snapshots))
        with self._database.transaction() as database:
            database.execute(
                "DELETE FROM history WHERE run = ? OR run <= ?", [run, run - KEPT_RUNS]
            )
            database.executemany("INSERT INTO history VALUES (?, ?, ?, ?, ?, ?, ?)", latest)

    def forget(self, kept_games: int, present: Iterable[str]) -> None:
        """Drop the oldest games, and then each version that has no game and is not in use."""
        dropped, self.games = self.games[:-kept_games], self.games[-kept_games:]
        newest = self.newest_versions()
        used = {number for game in self.games for number in (game.first, game.second)}
        used |= {newest[bot].number for bot in present if bot in newest}
        unused = [(each.number,) for each in self.versions if each.number not in used]
        self.versions = [each for each in self.versions if each.number in used]
        with self._database.transaction() as database:
            database.executemany("DELETE FROM games WHERE number = ?", [g[:1] for g in dropped])
            database.executemany("DELETE FROM versions WHERE number = ?", unused)

    def close(self) -> None:
        self._database.close()
