"""Each group's own page on a tournament."""

from msgspec import structs
from twisted.trial.unittest import SynchronousTestCase

from tests.arena.events import Event, bots, game
from tests.helpers import Table, scratch_folder
from tests.programs.handins import SCRIPT, write_folder
from zappy.arena.feedback.contents import advice_for, file_stems
from zappy.replay.reader import Replay
from zappy.replay.result import describe_mistake

CLASS = "[[bots]]\nsources = 'in/*'\nsandbox = false\n"


class FeedbackTests(SynchronousTestCase):
    def test_a_group_learns_why_its_build_failed_and_the_class_does_not(self):
        event = Event(self, bots("cy") + CLASS)
        rule = "zappy_ai:\n\t@echo 'ai.c:3: error: <secret> undeclared'; false\n"
        write_folder(event.folder, {"in/ann/Makefile": rule, "in/bob/zappy_ai": SCRIPT})
        event.stop_after = 1
        self.assertRaises(KeyboardInterrupt, event.tournament)
        event.stop_after = None
        event.tournament()
        pages = sorted(each.name for each in (event.out / "feedback").iterdir())
        self.assertEqual(pages, ["ann.html", "bob.html"])
        self.assertIn("ai.c:3: error: &lt;secret&gt; undeclared", event.read("feedback/ann.html"))
        for name in ("feedback/bob.html", "index.html", "results.json", "games.csv"):
            self.assertNotIn("secret", event.read(name))

    def test_a_forfeit_for_want_of_a_module_is_not_laid_at_the_groups_door(self):
        for command in ("ladder", "tournament"):
            event = Event(self, bots("cy") + CLASS)
            files = {"in/ann/zappy_ai": SCRIPT, "in/bob/zappy_ai": SCRIPT, "in/bob/maps.py": ""}
            write_folder(event.folder, files)
            words = "ModuleNotFoundError: No module named 'maps'"
            event.last_words = {"ann": words, "bob": words}
            said = getattr(event, command)()
            self.assertIn("ann forfeited, and did not find the Python module maps here; if", said)
            self.assertNotIn("bob forfeited", said)
        self.assertIn("may be no fault of yours", event.read("feedback/ann.html"))
        self.assertNotIn("may be no fault of yours", event.read("feedback/bob.html"))

    def test_the_advice_leaves_the_mistakes_to_their_own_list(self):
        path = scratch_folder(self) / "game.zr"
        table = Table(record=path)
        table.join().send("forward")
        table.wait(70)
        table.server.finish()
        (red, *_) = Replay(path).result.teams
        team = structs.replace(game(["red"], None).teams[0], team="red", mistakes=red.mistakes)
        self.assertIn("forward", describe_mistake(team.mistakes[0]))
        self.assertIn("forward", "".join(advice_for(structs.replace(team, mistakes=[]), path)))
        self.assertNotIn("forward", "".join(advice_for(team, path)))

    def test_names_that_differ_get_files_that_differ_on_any_disk(self):
        names = [
            "group-07",
            "Ann",
            "ann",
            "é",
            "è",
            "../x",
            "B-YEP-400-PAR-4-1-zappy-group-number-7",
        ]
        stems = file_stems(names)
        self.assertEqual(len({each.lower() for each in stems.values()}), len(names))
        self.assertEqual([name for name in names if stems[name] == name], [names[0], names[-1]])
        self.assertRegex("".join(stems.values()), r"^[A-Za-z0-9-]+$")
