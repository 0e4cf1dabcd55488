"""Each group's own page on a tournament."""

from twisted.trial.unittest import SynchronousTestCase

from tests.arena.events import Event, bots
from tests.programs.handins import SCRIPT, write_folder
from zappy.arena.feedback.contents import file_stems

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
