"""A whole tournament of the first release: Swiss rounds, a bracket, a manifest and a kit file."""

import csv
import json
import shutil
import sqlite3
from contextlib import closing

from twisted.trial.unittest import SynchronousTestCase

from tests.arena.events import Event
from tests.released.test_released_files import FILES, stored_games, without_new_columns
from zappy.base.errors import UserError

LEAGUE = FILES / "league"


def leaves(value, path=()):
    """Yield each plain value of a JSON document, with the way to it."""
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, (*path, key))
    else:
        yield path, value


class ReleasedTournamentTests(SynchronousTestCase):
    def opened(self):
        event = Event(self)
        shutil.copytree(LEAGUE, event.folder, dirs_exist_ok=True)
        event.file, event.out = event.folder / "league.toml", event.folder
        event.choose = lambda names: "league-bot" if "league-bot" in names else None
        return event

    def test_it_gives_the_same_files_but_for_ratings_and_plays_nothing(self):
        (event := self.opened()).tournament()
        self.assertEqual((event.jobs, stored_games(event.out)), ([], stored_games(LEAGUE)))
        table = (LEAGUE / "games.csv").read_text("utf-8-sig")
        self.assertEqual(without_new_columns(event.read("games.csv")), table)
        now = dict(leaves(json.loads(event.read("results.json"))))
        then = leaves(json.loads((LEAGUE / "results.json").read_text()))
        changed = {path[-1] for path, value in then if now.get(path, ()) != value}
        self.assertEqual(changed, {"rating", "uncertainty"})

    def test_from_any_game_on_it_asks_for_the_games_that_the_release_played(self):
        with (LEAGUE / "games.csv").open(encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file))
        for kept in range(1, len(rows)):
            event, rest = self.opened(), rows[kept:]
            missing = {r["game"].removeprefix("game "): [r["first"], r["second"]] for r in rest}
            with closing(sqlite3.connect(event.out / "results.sqlite")) as database, database:
                database.executemany("DELETE FROM games WHERE key = ?", zip(missing))
            event.tournament()
            self.assertEqual(event.played, missing)
            self.assertEqual([job.seed for job in event.jobs], [int(r["seed"]) for r in rest])

    def test_it_takes_a_ruling_and_keeps_its_games(self):
        event = self.opened()
        event.tournament("--overrule", "2-2-1", "--winner", "idle", "--reason", "on appeal")
        self.assertEqual(list(event.played), ["2-2-3"])
        self.assertLess(stored_games(LEAGUE).items(), stored_games(event.out).items())

    def test_a_changed_kit_file_is_still_noticed(self):
        event = self.opened()
        (event.folder / "league_bot.py").write_text("async def play(player): ...")
        self.assertIn("bots changed", str(self.assertRaises(UserError, event.tournament)))
