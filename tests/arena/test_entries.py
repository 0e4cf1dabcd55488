import re

from twisted.trial.unittest import SkipTest, SynchronousTestCase

from tests.helpers import ROOT, scratch_folder
from tests.programs.handins import write_folder
from zappy.arena.intake.event_file import Heading, read_event
from zappy.arena.ladder.plan import read_ladder
from zappy.arena.tournament.plan import read_plan
from zappy.base.errors import UserError
from zappy.programs.blame import Unusable
from zappy.programs.handin.sources import fetch

GROUP = "[[bots]]\nsources = 'in/*'\n"


class EntryTests(SynchronousTestCase):
    def setUp(self):
        self.folder = scratch_folder(self)
        names = ("bob.tar.gz", "ann.zip", "Zoe\u0301/bot.py", ".DS_Store", "__MACOSX/x")
        write_folder(self.folder / "in", dict.fromkeys(names, ""))

    def read(self, text):
        (self.folder / "cup.toml").write_text(text)
        return read_event(self.folder / "cup.toml", Heading)[0].entries

    def test_a_folder_enters_each_hand_in_under_its_files_name(self):
        entries = self.read(f"{GROUP}build = 'make ai'\nteammates = 'per-slot'")
        self.assertEqual(list(entries), ["Zoé", "ann", "bob"])
        keys = {(e.hand_in.build, e.manifest.teammates) for e in entries.values()}
        self.assertEqual(keys, {("make ai", "per-slot")})

    def test_the_examples_in_the_docs_are_read(self):
        write_folder(self.folder / "handins", {"carol.zip": "", "dan.zip": ""})
        file, found = self.folder / "cup.toml", []
        for page, read in (
            ("tournaments.md", lambda: read_plan(file).entries),
            ("hand-ins.md", lambda: read_plan(file).entries),
            ("ladder.md", lambda: read_ladder(file).entries),
        ):
            text = (ROOT / "docs/class" / page).read_text("utf-8")
            for example in re.findall("```toml\n(.*?)```", text, re.DOTALL):
                file.write_text(example, "utf-8")
                found.append(" ".join(read()))
        self.assertEqual(
            found,
            ["forager carol dan", "carol dan", "Carol dan alice bob", "champion carol dan zappy"],
        )

    def test_a_hand_in_with_a_section_of_its_own_is_not_entered_twice(self):
        entries = self.read(f"{GROUP}[[bot]]\nsource = './in/bob.tar.gz'\ncommand = 'java Bot'")
        self.assertEqual(list(entries), ["bob", "Zoé", "ann"])
        self.assertEqual(entries["bob"].manifest.command, "java Bot")

    def test_an_accent_that_the_disk_stores_in_another_way_is_named(self):
        if (self.folder / "in/Zo\u00e9").exists():
            raise SkipTest("this file system finds a name in either form")
        for text in (
            "[[bots]]\nsources = 'in/Zo\u00e9'",
            "[[bot]]\nsource = 'in/Zo\u00e9'",
            "[[bot]]\nsource = 'in/Zo\u00e9/bot.py'",
            "[[bot]]\nfolder = 'in/Zo\u00e9'\nstrategy = 'bot.py'",
        ):
            error = self.assertRaises(UserError, self.read, text)
            self.assertIn("a Mac stores accents in its own way", str(error))

    def test_a_missing_source_with_no_such_neighbour_was_not_handed_in(self):
        (entry,) = self.read("[[bot]]\nsource = 'in/Chlo\u00e9'").values()
        error = self.assertRaises(Unusable, fetch, entry.source, self.folder / "x", 1, self.folder)
        self.assertEqual(error.fact, "nothing was handed in")

    def test_a_name_that_was_copied_from_a_macs_file_is_shown_as_usual(self):
        (entry,) = self.read("[[bot]]\nsource = 'in/Zoe\u0301'").values()
        place = str(self.folder / "in/Zoe\u0301")
        self.assertEqual((entry.name, entry.source.place), ("Zo\u00e9", place))

    def test_repositories_of_one_name_go_by_their_owners(self):
        urls = ["https://example.org/ann/zappy.git", "git@example.org:bob/zappy#late"]
        entries = self.read(f"[[bots]]\nsources = {urls}\nref = 'due'")
        refs = {name: entry.source.ref for name, entry in entries.items()}
        self.assertEqual(refs, {"ann": "due", "bob": "late"})

    def test_a_repository_keeps_its_name_when_its_namesake_gets_a_section(self):
        red, blue = (f"https://example.org/{owner}/Zappy" for owner in ("red", "blue"))
        for urls in ([red, blue], [blue]):
            for name in ("", "name = 'red'"):
                entries = self.read(
                    f"[[bots]]\nsources = {urls}\n[[bot]]\nsource = '{red}'\n{name}"
                )
                self.assertEqual(list(entries), ["red", "blue"])

    def test_a_sandbox_hides_the_classs_folder_and_every_hand_in(self):
        private = self.read(GROUP)["ann"].sandbox.private
        self.assertLessEqual({str(self.folder), str(self.folder / "in/bob.tar.gz")}, set(private))

    def test_the_sandbox_is_the_default_only_with_a_source(self):
        for keys, is_confined in (
            ("source = 'in/ann.zip'", True),
            ("source = 'in/ann.zip'\nsandbox = false", False),
            ("command = './ai'\nfolder = 'in'", False),
            ("command = './ai'\nfolder = 'in'\nsandbox = true", True),
        ):
            (entry,) = self.read(f"[[bot]]\n{keys}").values()
            self.assertEqual(entry.sandbox is not None, is_confined, keys)

    def test_mistakes_are_named(self):
        for text, cause in (
            ("[[bots]]\nsources = 'inn/*'", "matches 'inn/*'"),
            ("[[bots]]\nsources = 'in\\*'", "write / between folders"),
            ("[[bots]]\nsource = 'in/*'", "[[bots]] takes sources"),
            ("[bots]\nsources = 'in/*'", "in double brackets"),
            ("[[bot]]\nsources = 'in/*'", "sources belongs under [[bots]]"),
            (f"sandbox = false\n{GROUP}", "sandbox belongs under [[bot]] or [[bots]]"),
            (f"{GROUP}biuld = 'make'", "did you mean build"),
            (f"{GROUP}build_network = true", "granted to one hand-in"),
            (f"{GROUP}requirements = ['-r x']", "takes names such as numpy"),
            (f"{GROUP}folder = '../other'", "a path inside that source"),
            (f"{GROUP}share = 'nowhere'", "which does not exist"),
            (f"{GROUP}[[bot]]\nname = 'ann'\nstrategy = 'idle'", "rename or remove in/ann.zip"),
            ("[[bot]]\nstrategy = 'idle'\nref = 'main'", "ref needs a source"),
            ("[[bot]]\ncommand = './ai'\nsandbox = true", "a folder that holds this bot alone"),
        ):
            self.assertIn(cause, str(self.assertRaises(UserError, self.read, text)))
