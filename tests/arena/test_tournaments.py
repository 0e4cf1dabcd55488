import contextlib
import csv
import json
import os
import re
import sqlite3

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import ROOT, scratch_folder, slow
from tests.processes import Program, call
from zappy.arena.tournament.plan import read_plan
from zappy.base.errors import UserError

NAME = "=<b>1+1</b>"
PLAN = f"""
[game]
max_units = 700
width = 8
height = 8
clock = "lockstep"
join_ms = 0
think_ms = 0
[[bot]]
strategy = "idle"
[[bot]]
name = "gate"
strategy = "gate.py"
[[bot]]
name = "{NAME}"
strategy = "{ROOT}/docs/examples/first_bot.py"
[[stage]]
games = 1
[[stage]]
format = "double-elimination"
top = 2
best_of = 1
"""
# In its second game it tells the test which process it is, and never moves.
GATE = """
import os, signal
from pathlib import Path
async def play(player):
    here = Path({folder!r})
    with (here / "games").open("a") as games:
        games.write("x")
    if (here / "games").read_text() == "xx":
        (here / "pipe").write_text(str(os.getpid()))
        signal.pause()
    while True:
        await player.left()
"""


class TournamentTests(SynchronousTestCase):
    def setUp(self):
        self.folder = folder = scratch_folder(self)
        (folder / "cup.toml").write_text(PLAN)
        (folder / "gate.py").write_text(GATE.format(folder=str(folder)))
        os.mkfifo(folder / "pipe")
        self.out = folder / "zappy-results/cup"

    def check_results(self):
        with contextlib.closing(sqlite3.connect(self.out / "results.sqlite")) as database:
            games = dict(database.execute("SELECT key, winner FROM games"))
        self.assertEqual(
            games, {"1-1-1": None, "1-2-1": NAME, "1-3-1": NAME, "2-1-1": NAME, "2-2-1": NAME}
        )
        best = json.loads((self.out / "results.json").read_text())["standings"][0]
        self.assertEqual((best["bot"], best["won"]), (NAME, 4))
        self.assertGreater(best["rating"], 25)
        page = (self.out / "index.html").read_text()
        self.assertNotIn(NAME, page)
        for link in re.findall('<a [^>]*href="([^#].*?)"', page):
            self.assertTrue((self.out / link).is_file(), link)
        with (self.out / "standings.csv").open(encoding="utf-8-sig") as file:
            self.assertEqual(next(csv.DictReader(file))["bot"], f"'{NAME}")

    @slow
    def test_it_resumes_after_kill_9_and_notices_a_changed_file(self):
        first = Program(self, "zappy", "tournament", "cup.toml", "--jobs", 1, cwd=self.folder)
        (self.folder / "pipe").read_text()
        self.assertIn(
            "another run", call("zappy", "tournament", "cup.toml", cwd=self.folder).stderr
        )
        first.process.kill()
        first.finish()
        (self.folder / "cup.toml").write_text(f"# only a comment\n{PLAN}")
        self.assertIn(
            "5 games, 2 of them from",
            call("zappy", "tournament", "cup.toml", cwd=self.folder).stdout,
        )
        self.check_results()
        (self.folder / "cup.toml").write_text(PLAN.replace("700", "701"))
        self.assertIn(
            "[game] changed", call("zappy", "tournament", "cup.toml", cwd=self.folder).stderr
        )

    @slow
    def test_a_lost_workers_game_is_played_again(self):
        import psutil

        quiet = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        scheduler = Program(self, "dask", "scheduler", "--port", 0, *quiet)
        address = scheduler.expect(r"Scheduler at: +(\S+)")[1]
        workers = [
            Program(self, "dask", "worker", address, "--no-nanny", "--nthreads", 1, *quiet)
            for _ in range(2)
        ]
        tournament = Program(
            self, "zappy", "tournament", "cup.toml", "--scheduler", address, cwd=self.folder
        )
        ancestors = [
            each.pid for each in psutil.Process(int((self.folder / "pipe").read_text())).parents()
        ]
        next(each for each in workers if each.process.pid in ancestors).process.kill()
        self.assertEqual(tournament.finish(), 0, tournament.output)
        self.check_results()

    def test_the_example_loads_and_mistakes_are_named(self):
        self.assertEqual(
            [stage.format for stage in read_plan(ROOT / "conf/tournament.toml").stages],
            ["swiss", "double-elimination"],
        )
        for old, new, cause in (
            ("best_of = 1", "best_of = 2", "stage 2: best_of must be odd"),
            ('name = "gate"', 'name = "idle"', "bot 2: the name 'idle' is taken"),
            ("width", "widht", "[game]: unknown setting 'widht'; did you mean width"),
            ("[[stage]]", "[[stages]]", "unknown section 'stages'"),
        ):
            (self.folder / "cup.toml").write_text(PLAN.replace(old, new))
            self.assertIn(
                cause, str(self.assertRaises(UserError, read_plan, self.folder / "cup.toml"))
            )
