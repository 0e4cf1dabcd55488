"""A tournament's results in SQLite. Each game is committed as it ends, and none is ever changed.

A ruling is a row of its own that sets a game aside or gives it another winner.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct, structs

from zappy.arena.database import Damage, Database
from zappy.arena.folder import ResultsFolder
from zappy.arena.intake.identity import keep_names
from zappy.arena.match.job import MatchResult, stored_result
from zappy.arena.series import Fixture
from zappy.arena.tournament.plan import Plan
from zappy.base.errors import UserError

#: Stage, meeting and game, and then a number for a game whose place has had another before.
KEY = re.compile(r"([0-9]{1,9})-([0-9]{1,9})-([0-9]{1,9})(?:\.[0-9]{1,9})?")

_VERSION_1 = """
CREATE TABLE IF NOT EXISTS plan (part TEXT PRIMARY KEY, fingerprint TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS games (
    key TEXT PRIMARY KEY,
    first TEXT NOT NULL,
    second TEXT NOT NULL,
    winner TEXT,
    result TEXT NOT NULL
)
"""
# Some files of version 1 have these tables already.
_VERSION_2 = """
CREATE TABLE IF NOT EXISTS entries (
    name TEXT PRIMARY KEY, version TEXT, recipe TEXT NOT NULL, problem TEXT
);
CREATE TABLE IF NOT EXISTS rulings (
    game TEXT NOT NULL, kind TEXT NOT NULL, winner TEXT, reason TEXT NOT NULL, date TEXT NOT NULL
)
"""
# Of the problems stored before, only a build's is known to hold no path and no secret.
_VERSION_3 = """
ALTER TABLE entries ADD public_problem TEXT;
ALTER TABLE entries ADD origin TEXT;
ALTER TABLE entries ADD ref TEXT;
ALTER TABLE entries ADD code TEXT;
ALTER TABLE entries ADD began_broken INTEGER;
UPDATE entries SET public_problem = CASE
    WHEN problem GLOB 'its build *' AND problem NOT GLOB '*[/:]*' THEN problem
    ELSE 'it could not be fetched, built or started'
END WHERE problem IS NOT NULL
"""
_MIGRATIONS = (_VERSION_1, _VERSION_2, _VERSION_3)


class Ruling(Struct, frozen=True, array_like=True):
    game: str
    kind: Literal["again", "overrule"]
    #: Whom an overruled game goes to; None for a draw.
    winner: str | None
    reason: str
    date: str


class Entered(Struct, frozen=True, array_like=True):
    """A bot as the tournament took it in. With a `problem`, it forfeits its games."""

    name: str
    version: str | None
    recipe: str
    problem: str | None
    public_problem: str | None
    #: Where its files came from, as `Entry.origin` gives it, and the ref that the file asked for.
    origin: str | None
    ref: str | None
    #: For a bot with no source: its `Entrant.code`, in JSON.
    code: str | None
    #: Whether it had a problem before the first game, even if it has been mended since. None in a
    #: tournament from before schema 3, whose rounds were paired without regard to that.
    began_broken: Literal[0, 1] | None

    @property
    def code_hashes(self) -> dict[str, str]:
        return msgspec.json.decode(self.code or "{}", type=dict[str, str])


class Record(NamedTuple):
    """All that is stored. It is replaced and never changed, so another thread may read it."""

    #: By key, in the order in which they ended.
    games: dict[str, MatchResult]
    rulings: list[Ruling]
    entered: dict[str, Entered]


class Store:
    """Holds a tournament to the plan of its stored games. Any failure raises `UserError`."""

    def __init__(self, results: ResultsFolder, plan: Plan) -> None:
        self._database = database = Database(results.database, _MIGRATIONS)
        try:
            entered = database.rows("SELECT * FROM entries", Entered)
            self.record = Record(
                self._read_games(),
                database.rows("SELECT * FROM rulings ORDER BY rowid", Ruling),
                {each.name: each for each in entered},
            )
            with database.transaction():
                for each in entered:
                    each.code_hashes  # noqa: B018 (it raises if they are damaged)
            origins = {each.name: each.origin for each in entered if self.record.games}
            #: The plan, with the names under which its bots have played.
            self.plan = plan = replace(
                plan, entries=keep_names(plan.entries, origins, results.path)
            )
            if self.record.games:
                self._check_unchanged(plan)
                self._check_names(plan)
            else:
                self._begin(plan)
        except UserError:
            self.close()
            raise

    def _read_games(self) -> dict[str, MatchResult]:
        games = {}
        shape = tuple[str, str, str, str | None, str]
        rows = self._database.rows("SELECT * FROM games ORDER BY rowid", shape)
        with self._database.transaction():
            for key, first, second, winner, text in rows:
                games[key] = result = stored_result(text)
                names = [team.name for team in result.teams]
                agrees = names[:2] == [first, second] and result.winner == winner
                if not (agrees and winner in (None, *names) and KEY.fullmatch(key)):
                    raise Damage(f"the result of game {key} does not agree with its row")
        return games

    def _begin(self, plan: Plan) -> None:
        with self._database.transaction() as database:
            database.executemany("REPLACE INTO plan VALUES (?, ?)", plan.fingerprints.items())
            database.execute("DELETE FROM entries")
        self.record = Record({}, [], {})

    def _check_unchanged(self, plan: Plan) -> None:
        stored = self._database.rows("SELECT part, fingerprint FROM plan", tuple[str, str])
        changed = [part for part, known in stored if known != plan.fingerprints.get(part)]
        entered, entries = self.record.entered, plan.entries
        details = [f"{name} is new" for name in entries if entered and name not in entered]
        details += [f"{name} is gone" for name in entered if name not in entries]
        details += [
            f"the keys of {name} differ"
            for name, each in entered.items()
            if name in entries and not each.problem and each.recipe != entries[name].recipe
        ]
        if changed or details:
            raise self.changed(" and ".join(changed) or "bots", details)

    def changed(self, part: str, details: list[str]) -> UserError:
        """Return the refusal to go on with a tournament of which a part has changed."""
        which = f" ({', '.join(details[:5])})" if details else ""
        return UserError(
            f"the tournament's {part} changed{which} after the games in "
            f"{self._database.path.parent} were played; undo that, or start afresh with --out"
        )

    def _check_names(self, plan: Plan) -> None:
        games = self.record.games
        with self._database.transaction():
            for key, game in games.items():
                if any(team.name not in plan.entries for team in game.teams):
                    raise Damage(f"game {key} has a bot that is not in the tournament")
            for ruling in self.record.rulings:
                ruled = games.get(ruling.game)
                if not ruled or ruling.winner not in (None, *(team.name for team in ruled.teams)):
                    raise Damage(f"the ruling on game {ruling.game} fits no game")

    def enter(self, bots: Iterable[Entered]) -> None:
        entered = self.record.entered | {each.name: each for each in bots}
        with self._database.transaction() as database:
            rows = map(structs.astuple, entered.values())
            database.executemany("REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
        self.record = self.record._replace(entered=entered)

    def add(self, fixture: Fixture, result: MatchResult) -> None:
        key, names = fixture.key, (team.name for team in result.teams[:2])
        row = [key, *names, result.winner, msgspec.json.encode(result).decode()]
        with self._database.transaction() as database:
            database.execute("INSERT INTO games VALUES (?, ?, ?, ?, ?)", row)
        self.record = self.record._replace(games=self.record.games | {key: result})

    def rule(self, ruling: Ruling) -> None:
        with self._database.transaction() as database:
            database.execute("INSERT INTO rulings VALUES (?, ?, ?, ?, ?)", structs.astuple(ruling))
        self.record = self.record._replace(rulings=[*self.record.rulings, ruling])

    def close(self) -> None:
        self._database.close()
