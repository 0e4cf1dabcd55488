"""Fetching and building, outside the sandbox, which has tests of its own."""

import json
import shutil
from contextlib import closing
from itertools import count
from pathlib import Path
from types import SimpleNamespace

from twisted.trial.unittest import SkipTest, SynchronousTestCase

from tests.arena.events import Event, bots
from tests.programs.handins import SCRIPT, commit, write_tar, write_zip
from zappy.arena.folder import CHECK, ResultsFolder
from zappy.arena.intake.event_file import Heading, read_event
from zappy.arena.intake.workshop import Workshop
from zappy.arena.match.job import MatchRules
from zappy.base.errors import UserError
from zappy.programs.handin import build

ANN = "[[bot]]\nsource = 'ann.zip'\nsandbox = false\n"
KIT_BOT = "async def play(player): ..."


class BuildTests(SynchronousTestCase):
    def admit(self, files, keys="", pack=write_zip):
        self.event = Event(self)
        pack(self.event.folder / "ann.zip", files)
        return self.admit_again(keys)

    def admit_again(self, keys):
        event = self.event
        event.file.write_text(ANN + keys)
        (entry,) = read_event(event.file, Heading)[0].entries.values()
        with closing(ResultsFolder(event.out, CHECK)) as results:
            return Workshop(results, MatchRules()).admit(entry)

    def built(self, files, keys=""):
        bot = self.admit(files, keys)
        self.assertIsNone(bot.problem)
        return sorted(path.name for path in Path(bot.entrant.folder).iterdir())

    def test_folders_that_only_wrap_a_hand_in_are_skipped(self):
        for top in ("", "ann/", "Zappy-main/zappy_ai/"):
            files = {f"{top}zappy_ai": SCRIPT, "__MACOSX/._ann": ""}
            self.assertEqual(self.built(files), ["zappy_ai"])

    def test_a_folder_that_the_keys_name_is_no_wrapper(self):
        self.assertEqual(self.built({"top/ai/run": SCRIPT}, "command = 'ai/run'"), ["ai"])
        self.assertEqual(self.built({"top/ai/zappy_ai": SCRIPT}, "folder = 'ai'"), ["zappy_ai"])

    def test_make_builds_only_the_ai_of_a_whole_project(self):
        rules = "AI = zappy_ai\nall: gui $(AI)\ngui:\n\tfalse\n$(AI):\n\tcp ai.sh $@\n"
        self.assertIn("zappy_ai", self.built({"Makefile": rules, "ai.sh": SCRIPT}))

    def test_a_makefile_with_no_rule_for_the_ai_builds_its_first_target(self):
        files = {"Makefile": "all:\n\ttouch Bot.class\n", "zappy_ai": SCRIPT}
        self.assertIn("Bot.class", self.built(files))
        self.assertNotIn("Bot.class", self.built(files, "build = ''"))

    def test_what_was_handed_in_ready_built_is_built_again_from_its_sources(self):
        old = {"zappy_ai": SCRIPT + "# old", "ai.o": "\x7fELF old", "ai.c": SCRIPT}
        by_steps = "zappy_ai: ai.o\n\tcp ai.o $@\nai.o: ai.c\n\tcp ai.c $@\n"
        for makefile, keys in (
            (by_steps, ""),
            (by_steps, "build = 'make zappy_ai'"),
            ("zappy_ai:\n\tcp ai.c $@\n", ""),
        ):
            # In a tar file of these, as in a commit, all files have the same date.
            bot = self.admit(old | {"Makefile": makefile}, keys, write_tar)
            self.assertEqual(Path(bot.entrant.folder, "zappy_ai").read_text(), SCRIPT)

    def test_a_rule_that_cannot_run_twice_or_makes_no_program_still_works(self):
        for rules in (
            "zappy_ai:\n\tln -s main.sh $@\n",
            "zappy_ai: venv\n\tcp main.sh $@\nvenv:\n\tmkdir venv\n",
            "zappy_ai:\n\tchmod +x $@\n",
            "zappy_ai:\n\ttouch $@\n",
            "zappy_ai:\n",
        ):
            bot = self.admit(
                {"zappy_ai": SCRIPT, "main.sh": SCRIPT, "venv/a": "", "Makefile": rules}
            )
            self.assertEqual(Path(bot.entrant.folder, "zappy_ai").read_text(), SCRIPT)

    def test_a_handed_in_binary_does_not_play_for_sources_that_do_not_build(self):
        bot = self.admit({"zappy_ai": "\x7fELF", "Makefile": "zappy_ai:\n\tfalse\n"})
        self.assertEqual(bot.problem, "its build exited with status 2")

    def test_the_ai_is_built_alone_in_its_own_folder(self):
        files = {
            "Makefile": "all:\n\ttouch whole; false\n",
            "src/IA/Makefile": "all:\n\tcp main.sh zappy_ia\n",
            "src/IA/main.sh": SCRIPT,
        }
        bot = self.admit(files)
        self.assertEqual(bot.remarks, ["src/IA/zappy_ia was taken for its AI"])
        self.assertFalse(Path(bot.entrant.files, "whole").exists())

    def test_an_ai_that_the_whole_build_brings_to_the_top_is_started_there(self):
        files = {"ai/Makefile": "all:\n\tcp main.sh zappy_ai\n", "ai/main.sh": SCRIPT}
        for line, is_alone in (("cp ai/zappy_ai .", True), ("cd ai && cp zappy_ai ..", False)):
            rules = f"all:\n\t$(MAKE) -C ai\n\ttouch whole\n\t{line}\n"
            built = self.built(files | {"Makefile": rules})
            self.assertEqual(("zappy_ai" in built, "whole" not in built), (True, is_alone))

    def test_no_old_program_plays_for_sources_that_fail_to_build(self):
        old, broken = {"ai/main.c": "", "zappy_ai": "\x7fELF"}, "\n\t@echo 'error: no'; false\n"
        copies = {"Makefile": "zappy_ai:\n\tmake -C ai\n\tcp ai/zappy_ai .\n"}
        for files in (
            old | {"ai/Makefile": f"all:{broken}"},
            old | copies | {"ai/Makefile": f"zappy_ai:{broken}", "ai/zappy_ai": "\x7fELF"},
            {"zappy_ai": "#!/usr/bin/python3", "Makefile": f"zappy_ai:{broken}"},
        ):
            problem = self.admit(files).problem
            self.assertEqual(problem, "its build exited with status 2: error: no", files)

    def test_an_error_that_the_makefile_passes_over_is_still_the_cause(self):
        files = {"Makefile": "all:\n\tmake -C src; true\n", "src/Makefile": "a:\n\tno-such-cc\n"}
        self.assertEqual(self.admit(files).needs, "the program no-such-cc")

    def test_a_launcher_of_a_script_plays_though_the_rest_does_not_build(self):
        files = {"zappy_ai": "#!/bin/sh\npython3 ai/main.py", "Makefile": "all:\n\tfalse\n"}
        self.assertIn("it is started as it was handed in", self.admit(files).remarks[0])

    def test_an_ai_that_was_made_before_the_gui_failed_is_kept(self):
        rules = "all: brain window\nbrain:\n\tcp ai.sh zappy_ai\nwindow:\n\tfalse\n"
        self.assertIn("zappy_ai", self.built({"Makefile": rules, "ai.sh": SCRIPT}))

    def test_cmake_builds_only_the_ai(self):
        if not shutil.which("cmake"):
            raise SkipTest("this needs cmake")
        targets = "project(z NONE)\nadd_custom_target(gui ALL false)\n"
        targets += "add_custom_target(zappy_ai ALL cp ../ai.sh ../zappy_ai)\n"
        text = f"cmake_minimum_required(VERSION 3.10)\n{targets}"
        self.assertIn("zappy_ai", self.built({"CMakeLists.txt": text, "ai.sh": SCRIPT}))

    def test_a_script_plays_without_the_tool_that_would_pack_it_and_a_launcher_does_not(self):
        rule = {"Makefile": "zappy_ai:\n\tno-such-packer ai/main.py\n"}
        bot = self.admit(rule | {"ai/main.py": "import socket"})
        self.assertEqual(bot.entrant.launch.words[:2], ["python3", "./ai/main.py"])
        self.assertIn("it needs the program no-such-packer", bot.remarks[0])
        bot = self.admit(rule | {"ai/zappy_ai": "#!/bin/sh\nexec dist/main"})
        self.assertEqual(bot.remedy, "install the program no-such-packer on this computer")
        self.assertNotIn("packer", bot.public_problem)

    def test_the_error_that_stopped_a_build_is_named_and_what_the_host_lacks_is_no_fault(self):
        noise = "echo 'find: lib: No such file or directory'; seq 9"
        for error, needs in (
            ("ai.cpp:7: fatal error: format: No such file", "a newer compiler (for format)"),
            ("error: Could not resolve host: crates.io", "the network"),
            ("CMake Error: Each download failed!", "the network"),
            ("a.cpp:9: error: `class sf::Font` has no member named x", "another version of SFML"),
            ("error: FileNotFoundError: food: not found", None),
        ):
            bot = self.admit({"Makefile": f"zappy_ai:\n\t@{noise}; echo '{error}'; false\n"})
            self.assertEqual((bot.failed_build.first_error, bot.needs), (error, needs))

    def test_candidates_are_named_and_the_key_that_chooses_one_builds_nothing_again(self):
        files = {f"ai/{name}/zappy_ai.py": f"# {name}" for name in "ab"}
        bot = self.admit(files | {"Makefile": "all:\n\techo $$CFLAGS >>runs\n"})
        self.assertIn("the candidates are ai/a/zappy_ai.py, ai/b/zappy_ai.py", bot.problem)
        key = bot.remedy.removeprefix("give it a key such as ")
        (runs := Path(bot.log).with_name("files") / "runs").write_text("the first build")
        bot = self.admit_again(f"{key}\nteammates = 'per-slot'\nenv = {{ PYTHONPATH = '.' }}")
        self.assertEqual((bot.problem, runs.read_text()), (None, "the first build"))
        self.admit_again(f"{key}\nenv = {{ CFLAGS = '-O2' }}")
        self.assertEqual(runs.read_text(), "-O2\n")

    def test_a_lone_bot_py_is_played_by_the_kit(self):
        self.assertTrue(self.admit({"ann/bot.py": KIT_BOT}).entrant.is_kit)

    def test_what_a_failed_build_printed_is_kept_apart_from_its_public_problem(self):
        bot = self.admit({"a": ""}, "build = 'echo no libfoo; exit 3'")
        self.assertEqual(bot.problem, "its build exited with status 3")
        self.assertEqual(bot.failed_build.output, ["no libfoo"])
        self.assertEqual(Path(bot.log).read_text(), "$ echo no libfoo; exit 3\nno libfoo\n")

    def test_each_way_to_fail_is_named(self):
        windows = SCRIPT.replace("\n", "\r\n")
        for files, keys, problem in (
            ({"zappy_ai": windows}, "", "./zappy_ai has Windows line endings; save it with LF"),
            ({"go.sh": windows}, "build = './go.sh'", "./go.sh has Windows line endings"),
            ({"a": ""}, "build = 'true'", "after its build, there is no file ./zappy_ai"),
            ({"a": ""}, "", "there is no file ./zappy_ai, and no Makefile to build it"),
            ({"a": ""}, "build = 'cd ai 2>&1 && no-such-cc'", "its build exited with status"),
            ({"a": ""}, "folder = 'ai'", "it has no folder ai"),
            ({"bot.py": "def play(:"}, "", "bot.py, line 1: "),
            ({"a": ""}, "build = 'truncate -s 6M a'\nmax_size = 1", "grew past 5 MiB"),
            ({"a": ""}, "build = 'ln -s / x'\nstrategy = 'x/a.py'", "a link that leads out"),
        ):
            self.assertIn(problem, self.admit(files, keys).problem)

    def test_a_build_that_takes_too_long_is_stopped(self):
        self.patch(build, "_CHECK_SECONDS", 0)
        self.patch(build, "time", SimpleNamespace(monotonic=count().__next__))
        bot = self.admit({"a": ""}, "build = 'tail -f a'\nbuild_seconds = 9")
        self.assertIn("took more than 9 s", bot.problem)


class VersionTests(SynchronousTestCase):
    def setUp(self):
        self.event = Event(self, ANN + bots("bob", "cy"))
        self.archive = write_zip(self.event.folder / "ann.zip", {"zappy_ai": SCRIPT})

    def interrupt(self):
        self.event.stop_after = 1
        self.assertRaises(KeyboardInterrupt, self.event.tournament)
        self.event.stop_after = None

    def next_program(self):
        self.event.tournament()
        entrants = (each for job in self.event.jobs for each in job.entrants)
        return Path(next(e.folder for e in entrants if e.name == "ann"), "zappy_ai").read_text()

    def test_a_hand_in_that_changes_after_the_first_game_plays_on_as_it_was(self):
        self.interrupt()
        write_zip(self.archive, {"zappy_ai": SCRIPT + "# later"})
        self.assertEqual(self.next_program(), SCRIPT)

    def test_without_its_build_a_changed_hand_in_stops_the_tournament(self):
        self.interrupt()
        write_zip(self.archive, {"zappy_ai": SCRIPT + "# later"})
        shutil.rmtree(self.event.out / "builds")
        error = self.assertRaises(UserError, self.event.tournament)
        self.assertIn("it has changed since it was taken in", str(error))

    def test_a_repository_is_held_to_its_commit_which_the_results_name(self):
        first = commit(repository := self.event.folder / "ann", {"zappy_ai": SCRIPT})
        self.event.file.write_text(ANN.replace("ann.zip", repository.as_uri()) + bots("bob"))
        self.interrupt()
        commit(repository, {"zappy_ai": SCRIPT + "# later"})
        shutil.rmtree(self.event.out / "builds")
        self.assertEqual(self.next_program(), SCRIPT)
        results = json.loads(self.event.read("results.json"))
        team = results["stages"][0]["series"][0]["games"]["1-1-1"]["teams"][0]
        self.assertEqual({team["version"], results["entries"][0]["version"]}, {f"git:{first}"})

    def test_a_mended_hand_in_comes_back_when_one_of_its_games_is_played_again(self):
        write_zip(self.archive, {"README": ""})
        self.event.tournament()
        write_zip(self.archive, {"zappy_ai": SCRIPT})
        self.event.tournament()
        self.assertEqual(self.event.played, {})
        self.event.tournament("--again", "1-1-1")
        self.assertEqual(self.event.played, {"1-1-1.2": ["ann", "bob"]})

    def test_a_late_entry_is_refused_by_name(self):
        self.interrupt()
        self.event.file.write_text(ANN + bots("bob", "cy", "di"))
        self.assertIn("di is new", str(self.assertRaises(UserError, self.event.tournament)))
