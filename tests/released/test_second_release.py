"""A class of the second release, with every kind of entry: a half-played cup, and a ladder.

The cup has two rulings, and a hand-in that does not build had a bye in it.
"""

import json
import sqlite3
import subprocess
from contextlib import closing

from twisted.trial.unittest import SynchronousTestCase

from tests.arena.events import Event
from tests.helpers import ROOT
from tests.programs.handins import write_folder
from tests.released.test_released_files import stored_games, without_new_columns
from zappy.base.errors import UserError
from zappy.replay.reader import Replay
from zappy.replay.verify import verify

FILES = ROOT / "tests/released/567d209"


class SecondReleaseTests(SynchronousTestCase):
    def opened(self, name):
        event = Event(self)
        archive = FILES / "class.tar.xz"
        subprocess.run(["tar", "-xf", archive, "--no-same-owner", "-C", event.folder], check=True)
        event.file, event.out = event.folder / f"{name}.toml", event.folder / "zappy-results" / name
        return event

    def test_its_replays_open_and_verify(self):
        for path in (FILES / "version-2.zr", self.opened("cup").out / "games/1-3-1/replay.zr"):
            replay = Replay(path)
            self.assertEqual(verify(replay).digest, replay.result.digest)

    def test_its_half_played_cup_goes_on_with_all_its_games_and_rulings(self):
        event = self.opened("cup")
        games, table = stored_games(event.out), event.read("games.csv")
        said = event.tournament()
        self.assertIn("16 games, 11 of them from an earlier run", said)
        self.assertIn("Whether mine changed since the earlier games is not known", said)
        self.assertLess(games.items(), stored_games(event.out).items())
        self.assertTrue(without_new_columns(event.read("games.csv")).startswith(table))
        results = json.loads(event.read("results.json"))
        self.assertEqual([each["kind"] for each in results["rulings"]], ["again", "overrule"])
        self.assertEqual(results["entries"][-1]["problem"], "its build exited with status 2")
        self.assertIn('href="games/1-3-1/replay.html"', event.read("index.html"))

    def test_from_then_on_a_rebuilt_program_is_noticed(self):
        (event := self.opened("cup")).tournament()
        write_folder(event.folder, {"mine": "#!/bin/sh\n"})
        self.assertIn("mine differs", str(self.assertRaises(UserError, event.tournament)))

    def test_its_cup_goes_on_with_a_hand_in_that_has_changed(self):
        event = self.opened("cup")
        write_folder(event.folder, {"handins/ann/ai.sh": "#!/bin/sh\n"})
        self.assertIn("for earlier versions of ann", event.tournament())

    def test_an_error_text_that_it_stored_is_no_longer_published(self):
        event = self.opened("cup")
        old, secret = "its build exited with status 2", "cannot reach /b.git?private_token=SECRET"
        with closing(sqlite3.connect(event.out / "results.sqlite")) as database, database:
            database.execute("UPDATE entries SET problem = ? WHERE problem = ?", [secret, old])
            database.execute("UPDATE games SET result = replace(result, ?, ?)", [old, secret])
            could_not_run = "its command could not be run: [Errno 2] No such file: '/SECRET/ai'"
            change = "json_set(result, '$.teams[0].forfeit', ?)"
            database.execute(
                f"UPDATE games SET result = {change} WHERE key = '1-3-1'", [could_not_run]
            )
        event.tournament()
        self.assertIn("its command could not be run", event.read("index.html"))
        self.assertNotIn("SECRET", event.read("index.html") + event.read("results.json"))

    def test_its_builds_stay_if_they_have_played_and_are_made_anew_if_not(self):
        for has_played in (True, False):
            event = self.opened("cup")
            (program,) = event.out.glob("builds/ann-*/files/zappy_ai")
            program.write_text("#!/bin/sh\n# as built then")
            write_folder(event.out, {"builds/killed-0123456789ab/tmp1234abcd/HEAD": ""})
            for path in [] if has_played else [*event.out.glob("*.*"), event.out / "games"]:
                path.rename(event.folder / path.name)
            event.tournament()
            (program,) = event.out.glob("builds/ann-*/files/zappy_ai")
            self.assertEqual("as built then" in program.read_text(), has_played)

    def test_its_ladder_goes_on_with_its_games_and_versions(self):
        event = self.opened("ladder")
        before = json.loads(event.read("site/ranking.json"))["ranking"]
        self.assertNotRegex(event.ladder("--games", 0), "has joined|new version")
        after = json.loads(event.read("site/ranking.json"))["ranking"]
        counts = [{r["bot"]: (r["won"], r["drawn"], r["lost"]) for r in t} for t in (before, after)]
        self.assertEqual(*counts)
        event.ladder("--games", 2)
        self.assertIn("from 12 games", event.read("site/index.html"))
        self.assertEqual(len(list(event.out.glob("site/games/*.html"))), 12)

    def test_its_ladder_prunes_its_own_files_and_refuses_to_touch_the_users(self):
        event = self.opened("ladder")
        event.file.write_text("max_replays = 0\n" + event.file.read_text())
        own = write_folder(event.out / "games/2025", {"final.zr": ""})
        self.assertIn("games/2025", str(self.assertRaises(UserError, event.ladder)))
        own.rename(event.out / "games/last-year")
        event.ladder("--games", 0)
        left = [*event.out.glob("games/*"), *event.out.glob("site/games/*")]
        self.assertEqual([path.name for path in left], ["last-year"])
