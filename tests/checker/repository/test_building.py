"""A repository is built in a copy, and each of its programs gets a verdict of its own."""

import shutil
import subprocess
import sys
from threading import Event
from unittest import skipUnless

from twisted.trial.unittest import SynchronousTestCase

from tests.checker.fake_time import FastClock
from tests.helpers import scratch_folder
from tests.processes import run
from zappy.checker.clients.scene import ClientRunner
from zappy.checker.inspection import Inspection, Wishes
from zappy.checker.repository.building import copy_and_build
from zappy.checker.repository.checks import BUILD
from zappy.checker.repository.scene import RepositoryRun, RepositoryScene
from zappy.programs.handin import failures

SCRIPT = "#!/bin/sh\n"


class RepositoryTests(SynchronousTestCase):
    def setUp(self):
        self.folder = scratch_folder(self) / "our project"
        self.write("script", SCRIPT)

    def write(self, name, text):
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)

    def build(self, place=None):
        """Return the results for the server, the AI and the GUI."""
        clock, scratch = FastClock(), scratch_folder(self)
        built = copy_and_build(str(place or self.folder), scratch, [], Event(), lambda step: None)
        inspection = Inspection(clock, Wishes(), scratch, lambda text: None)
        state = RepositoryRun(clock, inspection.game, inspection, built, {})
        runner = ClientRunner(state, lambda n: RepositoryScene(state, n), 1, BUILD.checks)
        return clock.run(runner.run())

    def verdicts(self, place=None):
        return [each.verdict for each in self.build(place)]

    def test_an_archive_and_a_folder_are_built_in_a_copy(self):
        self.write("Makefile", "all: zappy_server zappy_ai zappy_gui\nzappy_%:\n\tcp script $@")
        archive = shutil.make_archive(scratch_folder(self) / "a", "zip", self.folder.parent)
        for place in (self.folder, archive):
            self.assertEqual(self.verdicts(place), ["pass"] * 3)
        self.assertEqual(
            sorted(each.name for each in self.folder.iterdir()), ["Makefile", "script"]
        )

    def test_an_error_is_put_down_only_to_its_own_program(self):
        self.write("Makefile", "all:\n\tcc -o zappy_gui window.c\n\tcp script zappy_ai")
        self.write("window.c", "#include <absent/graphics.h>")
        server, ai, gui = self.build()
        self.assertEqual([each.verdict for each in (server, ai, gui)], ["fail", "pass", "fail"])
        self.assertIn("absent/graphics.h is neither in the repository nor installed", gui.cause)
        self.assertEqual((server.cause, server.crash), ("", None))

    def test_each_program_shows_its_own_rules_error(self):
        rule = "zappy_{0}:\n\t@echo 'error: the {1} one'; exit 1\n"
        self.write(
            "Makefile", "all:\n" + rule.format("server", "first") + rule.format("gui", "2nd")
        )
        server, _, gui = self.build()
        self.assertIn("error: the first one", server.crash.output)
        self.assertIn("error: the 2nd one", gui.crash.output)

    def test_a_tool_that_this_computer_lacks_is_no_failure(self):
        self.write("Makefile", "zappy_gui:\n\tabsent-compiler window.rs")
        gui = self.build()[2]
        self.assertEqual((gui.verdict, gui.is_undecided), ("skip", True))
        self.assertIn("needs the program absent-compiler", gui.message)

    def test_a_second_try_that_stumbles_over_the_first_does_not_hide_what_is_lacking(self):
        configure = "echo 'CMake Error at gui/CMakeLists.txt:1' && echo 'Could NOT find SFML'"
        self.write("Makefile", f"zappy_gui:\n\t@mkdir half && {configure}; false")
        self.assertIn("needs the package SFML", self.build()[2].message)

    def test_an_error_that_the_makefile_passes_over_is_still_the_cause(self):
        self.write("Makefile", "all:\n\tmake -C gui; true")
        self.write("gui/Makefile", "all:\n\tabsent-compiler window.rs")
        self.assertIn("needs the program absent-compiler", self.build()[2].message)

    def test_a_missing_tool_of_one_program_does_not_hide_the_error_of_another(self):
        self.write("Makefile", "all:\n\tcp gui/typo zappy_gui\n\tabsent-compiler -o zappy_ai a.c")
        self.assertEqual(self.verdicts(), ["fail", "skip", "fail"])

    def test_a_usual_library_that_this_computer_lacks_is_no_failure_unless_it_is_mistyped(self):
        self.patch(failures, "_HEADER_FOLDERS", [self.folder])
        self.write("glm/glm.hpp", "")
        rule = "zappy_{}:\n\t@echo 'a.c:1:10: fatal error: {}: No such file or directory'; exit 1\n"
        self.write("Makefile", rule.format("ai", "glm/gml.hpp") + rule.format("gui", "SFML/A.hpp"))
        _, ai, gui = self.build()
        self.assertEqual((ai.verdict, gui.verdict), ("fail", "skip"))
        self.assertIn("it needs the library of SFML/A.hpp", gui.message)

    def test_a_compiled_program_that_was_handed_in_does_not_count(self):
        self.write("Makefile", "all:")
        (self.folder / "reference").mkdir()
        for name in ("zappy_server", "reference/zappy_gui"):
            shutil.copy(shutil.which("true"), self.folder / name)
        server, _, gui = self.build()
        self.assertEqual((server.verdict, gui.verdict), ("fail", "fail"))
        self.assertIn("handed in does not count", server.got)

    def test_a_program_in_a_sub_folder_is_a_note_unless_it_is_one_of_several(self):
        self.write("ai/zappy_ai", SCRIPT)
        self.write("one/zappy_gui", SCRIPT)
        self.write("two/zappy_gui", f"{SCRIPT}# another")
        self.write("src/zappy_server.py", SCRIPT)
        server, ai, gui = self.build()
        self.assertIn("from src/zappy_server.py", server.advice)
        self.assertIn("It is ai/zappy_ai", ai.message)
        self.assertIn("one/zappy_gui and two/zappy_gui", gui.got)

    def test_what_git_ignores_is_left_behind(self):
        self.write("zappy_ai", SCRIPT)
        self.write("zappy_gui", SCRIPT)
        self.write(".gitignore", "zappy_gui")
        subprocess.run(["git", "init", "-q", self.folder], check=True)
        self.assertEqual(self.verdicts(), ["fail", "pass", "fail"])

    @skipUnless(shutil.which("cmake"), "needs CMake")
    def test_cmake_builds_where_there_is_no_makefile(self):
        copy = "${CMAKE_COMMAND} -E copy ${CMAKE_SOURCE_DIR}/script ${CMAKE_SOURCE_DIR}/zappy_ai"
        self.write("CMakeLists.txt", f"project(z NONE)\nadd_custom_target(ai ALL COMMAND {copy})")
        self.assertEqual(self.verdicts(), ["fail", "pass", "fail"])

    def test_without_arguments_the_command_checks_each_program_of_this_folder(self):
        self.write("Makefile", "all:\n\tcp script zappy_ai")
        self.write("script", f'{SCRIPT}echo "$0 gives up"; exit 84')
        done = run("zappy", "check", "--only", "build.gui,ai/start.joins", cwd=self.folder)
        self.assertEqual(done.returncode, 1, done.stderr)
        for words in ("FAIL  build.gui", "FAIL  ai/start.joins", "output    zappy_ai gives up"):
            self.assertIn(words, done.stdout)

    def test_a_module_of_its_own_that_it_does_not_find_is_its_own_failure(self):
        self.write("zappy_ai", f"#!{sys.executable}\nimport parsing")
        self.write("ai/parsing.py", "")
        done = run("zappy", "check", "--only", "ai/start.joins", cwd=self.folder)
        self.assertIn("FAIL  starts.ai", done.stdout)

    def test_a_folder_that_is_no_repository_is_not_copied(self):
        done = run("zappy", "check", cwd=self.folder)
        self.assertEqual(done.returncode, 84)
        self.assertIn("this folder has no Makefile", done.stderr)
