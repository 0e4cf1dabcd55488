import sys

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import scratch_folder
from tests.programs.handins import write_folder
from zappy.programs.handin.code import changed_files, code_of
from zappy.programs.supervision.usage import OwnTime

OTHERS = {"rival.py": "", "rival": "#!/bin/sh", "out.log": ""}


class CodeTests(SynchronousTestCase):
    def assert_finds(self, command, files):
        folder = write_folder(scratch_folder(self), files | OTHERS)
        self.assertEqual(list(code_of([*command.split(), "out.log"], folder)), sorted(files))

    def test_a_python_program_has_what_it_imports(self):
        files = {
            "ai/main.py": "import os, brain\nif __name__ == '__main__':\n    from src import net",
            "ai/brain.py": "rival = open('out.log')",
            "ai/src/net.py": "from .deep.lines import split",
            "ai/src/deep/lines.py": "from ..other.words import split",
            "ai/src/other/words.py": "",
        }
        self.assert_finds(f"{sys.executable} ai/main.py", files)
        self.assert_finds("{python} -m bot", {"bot/__main__.py": "", "bot/brain.py": ""})

    def test_a_link_has_what_its_target_imports(self):
        files = {"ai/main.py": "#!/usr/bin/python3\nimport brain", "ai/brain.py": ""}
        (folder := write_folder(scratch_folder(self), files)).joinpath("run").symlink_to(
            "ai/main.py"
        )
        self.assertEqual(set(code_of(["./run"], folder)), {"run", *files})

    def test_a_script_has_what_it_starts(self):
        script = '#!/bin/sh\nexec "$(dirname "$0")/build/ai" >out.log'
        self.assert_finds("./run", {"run": script, "build/ai": "\x7fELF\0rival.py"})

        script = '#!/bin/sh\n# Beats rival.\ncd "$(dirname "$0")"; exec python3 -m ai "$@"'
        self.assert_finds("p/run", {"p/run": script, "p/ai/__main__.py": ""})
        script = "#!/bin/bash\njava -cp build Bot"
        self.assert_finds("./run", {"run": script, "build/Bot.class": "\0"})

    def test_javascript_and_java_have_their_other_files(self):
        self.assert_finds("env node bot.js", {"bot.js": "require('./lib/net')", "lib/net.js": ""})
        self.assert_finds("env java -cp out Bot", {"out/Bot.class": "\0", "out/Net.class": "\0"})

    def test_a_file_that_differs_or_is_gone_has_changed_and_a_new_one_has_not(self):
        folder = write_folder(
            scratch_folder(self), {"a.py": "import b, c, d", "b.py": "", "c.py": ""}
        )
        code = code_of(["./a.py"], folder)
        write_folder(folder, {"b.py": "x", "d.py": ""}).joinpath("c.py").unlink()
        self.assertEqual(changed_files(code, folder), ["b.py", "c.py"])


class OwnTimeTests(SynchronousTestCase):
    def test_only_waiting_for_a_processor_is_free(self):
        for cpu_seconds, wants_cpu, counted in (
            (10, True, 10),
            (40, True, 10),
            (0, False, 10),
            (2, True, 2),
        ):
            clock = OwnTime(100)
            clock.note(110, cpu_seconds, wants_cpu)
            self.assertEqual(clock.seconds, counted)
