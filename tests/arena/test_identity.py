"""A stored result counts only for the very entries that played it."""

import json
import shutil

from twisted.trial.unittest import SynchronousTestCase

from tests.arena.events import Event, bots
from tests.helpers import scratch_folder
from tests.programs.handins import SCRIPT, commit, git, write_folder
from zappy.base.errors import UserError

CLASS = "[[bots]]\nsources = '{}/*'\nsandbox = false\n"


class Identity(SynchronousTestCase):
    def setUp(self):
        self.event = Event(self)

    def hand_in(self, folder, remark=""):
        files = {f"{name}/zappy_ai": f"{SCRIPT}# {name} {remark}" for name in ("ann", "bob")}
        write_folder(self.event.folder / folder, files)
        self.event.file.write_text(CLASS.format(folder))

    def program(self, text):
        write_folder(self.event.folder, {"mine": text}).joinpath("mine").chmod(0o755)
        self.event.file.write_text("[[bot]]\ncommand = './mine'\n" + bots("bob"))

    def refusal(self, command):
        return str(self.assertRaises(UserError, command))


class TournamentTests(Identity):
    def test_another_class_with_the_same_names_is_refused(self):
        self.hand_in("monday")
        self.event.tournament()
        self.hand_in("tuesday", "another")
        self.assertIn("ann has another source", self.refusal(self.event.tournament))

    def test_the_same_hand_ins_in_another_place_go_on(self):
        self.hand_in("monday")
        self.event.tournament()
        self.hand_in("moved")
        self.assertIn("2 of them from an earlier run", self.event.tournament())
        self.hand_in("moved", "later")
        self.assertIn("for earlier versions of ann and bob", self.event.tournament())

    def test_a_class_that_moves_with_its_results_goes_on_though_it_has_changed(self):
        self.hand_in("in")
        self.event.tournament()
        self.hand_in("in", "later")
        moved = Event(self)
        shutil.copytree(self.event.folder, moved.folder, dirs_exist_ok=True)
        self.assertIn("for earlier versions of ann and bob", moved.tournament())

    def test_results_that_move_alone_go_on_though_the_class_has_changed(self):
        self.hand_in("in")
        self.event.tournament()
        self.hand_in("in", "later")
        self.event.out = self.event.out.rename(scratch_folder(self) / "archive")
        self.assertIn("for earlier versions of ann and bob", self.event.tournament())

    def test_another_ref_is_refused_unless_it_is_the_same_commit(self):
        def play(ref):
            keys = f"[[bot]]\nsource = 'ann'\nref = '{ref}'\nsandbox = false\n"
            self.event.file.write_text(keys + bots("bob"))
            return self.event.tournament()

        first = commit(repository := self.event.folder / "ann", {"zappy_ai": SCRIPT})
        git(repository, "tag", "draft")
        commit(repository, {"zappy_ai": SCRIPT + "# later"})
        play("draft")
        self.assertIn("ann has another ref", self.refusal(lambda: play("main")))
        self.assertIn("from an earlier run", play(first))
        shutil.rmtree(repository)
        self.assertIn("from an earlier run", play(first))

    def test_a_rebuilt_program_is_refused(self):
        self.program(SCRIPT)
        self.event.tournament()
        self.program(SCRIPT + "# rebuilt")
        self.assertIn("the file mine of mine differs", self.refusal(self.event.tournament))
        self.program(SCRIPT)
        self.assertIn("from an earlier run", self.event.tournament())

    def test_a_kit_bot_whose_neighbour_changed_is_refused(self):
        write_folder(self.event.folder, {"a.py": "from b import play", "b.py": "play = 1"})
        self.event.file.write_text("[[bot]]\nstrategy = 'a.py'\n" + bots("bob"))
        self.event.tournament()
        write_folder(self.event.folder, {"b.py": "play = 2"})
        self.assertIn("the file b.py of a differs", self.refusal(self.event.tournament))

    def test_what_cannot_be_known_of_a_program_is_said(self):
        self.event.file.write_text("[[bot]]\ncommand = 'sh -c x'\n" + bots("bob"))
        self.assertNotIn("not known", self.event.tournament())
        self.assertIn("Whether sh changed since the earlier games is not", self.event.tournament())

    def test_a_broken_bot_that_has_changed_is_pointed_out(self):
        self.hand_in("in")
        write_folder(self.event.folder / "in", {"zed/README": ""})
        self.event.tournament()
        self.assertNotIn("as broken", self.event.tournament())
        write_folder(self.event.folder / "in", {"zed/zappy_ai": SCRIPT})
        self.assertIn("count zed as broken", self.event.tournament())


class LadderTests(Identity):
    def names(self):
        return sorted(r["bot"] for r in json.loads(self.event.read("site/ranking.json"))["ranking"])

    def test_a_rebuilt_program_is_a_new_version(self):
        self.program(SCRIPT)
        self.event.ladder("--games", 1)
        self.assertNotIn("new version", self.event.ladder("--games", 0))
        self.program(SCRIPT + "# rebuilt")
        self.assertIn("mine has a new version", self.event.ladder("--games", 0))

    def test_another_class_is_refused_and_prunes_nothing(self):
        self.hand_in("monday")
        self.event.ladder("--games", 1)
        self.hand_in("tuesday", "another")
        self.event.file = self.event.file.with_name("tuesday.toml")
        self.event.file.write_text("max_replays = 0\n" + CLASS.format("tuesday"))
        self.assertIn("is another class's", self.refusal(self.event.ladder))
        self.assertTrue((self.event.out / "site/games/1.html").exists())

    def test_a_class_that_has_moved_or_all_changed_is_the_same_class(self):
        self.hand_in("monday")
        self.event.ladder("--games", 1)
        self.event.file = self.event.file.with_name("renamed.toml")
        self.hand_in("moved")
        self.assertNotIn(" has ", self.event.ladder("--games", 0))
        self.hand_in("week-2", "later")
        self.assertIn("bob has a new version", self.event.ladder("--games", 0))

    def test_a_bot_keeps_its_name_while_namesakes_come_and_go(self):
        for owner in ("ann", "bob"):
            commit(self.event.folder / owner / "zappy", {"zappy_ai": f"{SCRIPT}# {owner}"})
        for owners, names in (
            (["ann"], ["zappy"]),
            (["ann", "bob"], ["bob", "zappy"]),
            (["bob"], ["bob"]),
        ):
            urls = [(self.event.folder / owner / "zappy").as_uri() for owner in owners]
            self.event.file.write_text(f"[[bots]]\nsources = {urls}\nsandbox = false")
            self.event.ladder("--games", 1)
            self.assertEqual(self.names(), names)
