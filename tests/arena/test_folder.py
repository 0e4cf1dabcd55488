"""A folder of results may hold the user's files too, and no run deletes or replaces those."""

from twisted.trial.unittest import SynchronousTestCase

from tests.arena.events import Event, bots
from tests.programs.handins import write_folder
from zappy.arena.folder import LEDGER
from zappy.base.errors import UserError


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


class OwnFilesTests(SynchronousTestCase):
    def setUp(self):
        self.event = Event(self, bots("ann", "bob"))

    def assert_refuses_untouched(self, name, command, *flags):
        before = contents(self.event.out)
        self.assertIn(name, str(self.assertRaises(UserError, command, *flags)))
        self.assertEqual(contents(self.event.out), before)

    def test_a_run_that_needs_a_name_of_the_users_refuses_before_it_touches_anything(self):
        for command, flags, name, inside in (
            ("tournament", (), "index.html", ""),
            ("tournament", (), "standings.csv", ""),
            ("tournament", (), "games/1-1-2", "/replay.zr"),
            ("tournament", ("--check",), "checks/1", "/marks.txt"),
            ("ladder", (), "games/2025", "/final.zr"),
            ("ladder", (), "site/index.html", ""),
            ("ladder", (), "site/games/7.html", ""),
            ("ladder", (), "builds/ann-0123456789ab", "/files"),
        ):
            self.event = Event(self, bots("ann", "bob"))
            write_folder(self.event.out, {name + inside: "last year"})
            self.assert_refuses_untouched(name, getattr(self.event, command), *flags)

    def test_files_under_other_names_stay_and_are_in_nobodys_way(self):
        own = dict.fromkeys(("lock", "games/2025/final.zr", "site/index.html"), "last year")
        write_folder(self.event.out, own)
        self.assertIn("ann wins", self.event.tournament())
        self.assertEqual({name: self.event.read(name) for name in own}, own)

    def test_a_folder_that_the_user_adds_to_a_ladder_later_is_not_pruned(self):
        self.event.ladder("--games", 1)
        write_folder(self.event.out, {"games/2025/replay.zr": "last year"})
        self.assert_refuses_untouched("games/2025", self.event.ladder)

    def test_a_table_to_which_the_user_has_added_marks_is_not_replaced(self):
        self.event.tournament()
        with (self.event.out / "standings.csv").open("a") as file:
            file.write("marks,20\n")
        self.assert_refuses_untouched("standings.csv", self.event.tournament)
        (self.event.out / "standings.csv").rename(self.event.out / "marks.csv")
        self.assertIn("ann wins", self.event.tournament())

    def test_pruning_a_game_leaves_the_users_notes_in_its_folder(self):
        self.event.ladder("--games", 2)
        write_folder(self.event.out, {"games/1/notes.log": "disputed"})
        self.event.file.write_text("max_replays = 0\n" + bots("ann", "bob"))
        for _ in range(2):
            self.event.ladder("--games", 0)
        left = [path.name for path in (self.event.out / "games").rglob("*")]
        self.assertEqual(left, ["1", "notes.log"])

    def test_another_programs_database_is_left_alone(self):
        self.event.tournament()
        path = self.event.out / "results.sqlite"
        path.write_bytes(path.read_bytes().replace(b"plan", b"menu"))
        self.assert_refuses_untouched("not a database of Zappy's", self.event.tournament)

    def test_a_damaged_ledger_is_named_and_the_run_goes_on_without_it(self):
        self.event.tournament()
        (self.event.out / LEDGER).write_text("{")
        self.assert_refuses_untouched(f"{LEDGER} is damaged", self.event.tournament)
        (self.event.out / LEDGER).unlink()
        self.assertIn("ann wins", self.event.tournament())
