"""What goes wrong around a tournament ends in one line that names the cause."""

import contextlib
import os
import random
import sqlite3

from twisted.trial.unittest import SynchronousTestCase

from tests.arena.events import Event, bots
from tests.processes import run
from tests.programs.handins import SCRIPT, write_zip
from zappy.base.errors import UserError

ASCII = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


class DamageTests(SynchronousTestCase):
    def setUp(self):
        self.event = Event(self, bots("ann", "bob"))

    def test_a_changed_name_is_called_damage_and_the_file_is_left_as_it_is(self):
        for command, name in (("tournament", "results.sqlite"), ("ladder", "ladder.sqlite")):
            event = Event(self, bots("ann", "bob"))
            getattr(event, command)()
            path = event.out / name
            path.write_bytes(damaged := path.read_bytes().replace(b'name":"bob', b'name":"bib'))
            error = self.assertRaises(UserError, getattr(event, command))
            self.assertIn(f"{path} is damaged: the result of game", str(error))
            self.assertEqual(path.read_bytes(), damaged)

    def test_a_file_that_is_cut_short_or_no_database_is_called_damaged(self):
        self.event.tournament()
        whole = (path := self.event.out / "results.sqlite").read_bytes()
        for data in (whole[: len(whole) // 2], b"not a database" * 100):
            path.write_bytes(data)
            self.assertIn("is damaged", str(self.assertRaises(UserError, self.event.tournament)))

    def test_no_changed_byte_ends_in_a_traceback(self):
        self.event.tournament("--jobs", 1)
        self.event.tournament("--overrule", "1-1-1", "--winner", "bob", "--reason", "appeal")
        whole, draw = (path := self.event.out / "results.sqlite").read_bytes(), random.Random(1)
        for at in draw.sample([at for at, byte in enumerate(whole) if byte], 60):
            path.write_bytes(whole[:at] + draw.randbytes(1) + whole[at + 1 :])
            with contextlib.suppress(UserError):
                self.assertRegex(self.event.tournament(), "wins|No winner")

    def test_a_newer_releases_database_is_not_called_damaged(self):
        for command, name, newest in (("tournament", "results", 3), ("ladder", "ladder", 1)):
            run_it = getattr(event := Event(self, bots("ann", "bob")), command)
            run_it()
            with contextlib.closing(sqlite3.connect(event.out / f"{name}.sqlite")) as database:
                self.assertEqual(database.execute("PRAGMA user_version").fetchone(), (newest,))
                database.execute(f"PRAGMA user_version = {newest + 1}")
            self.assertIn("newer release", str(self.assertRaises(UserError, run_it)))

    def test_a_full_disk_names_the_file_and_leaves_the_last_report(self):
        self.event.tournament()
        before = self.event.read("index.html")
        self.event.file.write_text("name = 'Another title'\n" + bots("ann", "bob"))
        (self.event.out / ".index.html.new").symlink_to("/dev/full")
        error = self.assertRaises(UserError, self.event.tournament)
        page = self.event.out / "index.html"
        self.assertEqual(str(error), f"cannot write {page}: No space left on device")
        self.assertEqual(self.event.read("index.html"), before)


class LocaleTests(SynchronousTestCase):
    def play(self, text):
        self.event = event = Event(self, f"[game]\nmax_units = 10\n[[stage]]\ngames = 1\n{text}")
        for name in ("Zoé", "bob"):
            write_zip(event.folder / f"in/{name}.zip", {"zappy_ai": SCRIPT})
        return run("zappy", "tournament", event.file, "--out", event.out, env=ASCII)

    def test_names_survive_an_ascii_locale(self):
        done = self.play("[[bots]]\nsources = 'in/*'\nsandbox = false")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("No winner: Zo\\xe9 and bob are level.", done.stdout)
        self.assertIn("No winner: Zoé and bob are level.", self.event.read("index.html"))

    def test_a_path_that_the_locale_cannot_spell_names_the_locale(self):
        for keys in (
            "source = 'in/Zoé.zip'",
            "source = 'in/bob.zip'\ncommand = './zappy_ai --name Zoé'",
            "strategy = 'Zoé.py'",
            "command = './ai'\nfolder = 'Zoé'",
        ):
            done = self.play(f"[[bot]]\n{keys}\nsandbox = false\n" + bots("a", "b"))
            self.assertEqual((done.returncode, done.stderr.count("\n")), (84, 1), done.stderr)
            self.assertIn("LC_ALL=C.UTF-8", done.stderr)
