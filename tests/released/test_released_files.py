import json
import shutil
import sqlite3
from contextlib import closing

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import ROOT, scratch_folder
from tests.processes import call
from zappy.arena.tournament.plan import read_plan
from zappy.base.settings import parse_settings
from zappy.server.settings import ServerSettings

FILES = ROOT / "tests/released/9616707"


def without_new_columns(games_csv):
    """A column is only ever added at the end, so that a released reader still finds its own."""
    return "".join(line.rpartition(",")[0] + "\n" for line in games_csv.splitlines())


def stored_games(folder):
    with closing(sqlite3.connect(folder / "results.sqlite")) as database:
        return dict(database.execute("SELECT key, result FROM games"))


class FirstReleaseTests(SynchronousTestCase):
    def replay(self, action, *flags):
        done = call("zappy", "replay", action, FILES / "champion.zr", *flags)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout

    def test_its_replay_opens_verifies_and_is_explained(self):
        facts = json.loads(self.replay("info", "--json"))
        self.assertEqual((facts["settings"]["slots"], facts["settings"]["frequency"]), (6, 100))
        self.assertEqual((facts["result"]["winner"], facts["units"]), ("champion", 2445))
        self.assertIn(facts["result"]["digest"], self.replay("verify"))
        self.assertIn("reached level 8", self.replay("explain"))
        self.assertIn("Wrote", self.replay("html", "-o", scratch_folder(self) / "game.html"))

    def test_its_half_played_tournament_resumes(self):
        folder = scratch_folder(self)
        shutil.copy(FILES / "results.sqlite", folder)
        before = stored_games(folder)
        done = call("zappy", "tournament", FILES / "cup.toml", "--out", folder)
        self.assertIn("6 games, 3 of them from an earlier run", done.stdout, done.stderr)
        self.assertLess(before.items(), stored_games(folder).items())
        best = json.loads((folder / "results.json").read_text())["standings"][0]
        self.assertEqual(best["bot"], "Équipe Zoé")

    def test_its_settings_files_read_as_they_did(self):
        def read(name):
            return parse_settings(ServerSettings(), ["--config", f"{FILES}/conf/{name}"], "", "")

        self.assertEqual(read("server.toml"), ServerSettings())
        room = read("class.toml")
        self.assertEqual((room.width, room.clients, room.tied_teams), (30, 3, {"red", "blue"}))
        self.assertEqual((room.admin.tls, room.manhole.port), (True, 2222))

    def test_its_tournament_file_reads_as_it_did(self):
        folder = scratch_folder(self)
        shutil.copytree(FILES / "conf", folder / "conf")
        shutil.copytree(ROOT / "docs/examples", folder / "docs/examples")
        plan = read_plan(folder / "conf/tournament.toml")
        self.assertEqual(list(plan.entries), ["champion", "forager", "raider", "tutorial", "idle"])
        self.assertEqual((plan.rules.width, plan.rules.max_units), (30, 12_000))
        self.assertEqual([stage.format for stage in plan.stages], ["swiss", "double-elimination"])
