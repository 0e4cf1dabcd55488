"""Which file of a hand-in is taken for its AI."""

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import scratch_folder
from tests.programs.handins import SCRIPT, write_folder
from zappy.programs.handin.build import age_build_products
from zappy.programs.handin.finding import choose, find_candidates
from zappy.programs.handin.layout import own_files

MAIN = "import socket\nif __name__ == '__main__':\n    play()\n"
MODULE = "#!/usr/bin/env python3\nimport socket\nclass Brain: ...\n"
BINARY = "\x7fELF"


class FindingTests(SynchronousTestCase):
    def candidates(self, files, made=(), trusts_compiled=False):
        folder = write_folder(scratch_folder(self), files)
        age_build_products(folder)
        handed_in = set(own_files(folder))
        write_folder(folder, dict(made))
        return find_candidates(folder, handed_in, trusts_compiled)

    def taken(self, *arguments, **options):
        chosen = choose(self.candidates(*arguments, **options))
        return chosen and chosen.path

    def test_the_first_file_of_each_is_taken(self):
        for files in (
            {"zappy_ai": SCRIPT, "ai/zappy_ai.py": MAIN},
            {"ZappyAI/src/zappy_ai": SCRIPT, "ZappyAI/zappy_ai.py": MAIN},
            {"ai/zappy_ai.py": MAIN, "ai/zappy_ai_v2.py": MAIN + "#", "ai/main.py": MAIN + "##"},
            {"IA/zappyIa.py": MAIN, "bonus/zappy_ai.py": MAIN + "#"},
            {"zappy_ia": SCRIPT, "README": ""},
            {"Ai/src/startAi.py": MAIN, "Ai/src/Ai.py": MODULE, "gui/main.py": MAIN + "#"},
            {"ai/main.py": MAIN, "main.py": MAIN + "#", "ai/tests/main.py": MAIN + "##"},
            {"ia/ia.js": "require('net'); process.argv", "ia/client.js": "process.argv"},
            {"ai/main.py": MAIN, "server/zappy_ai.py": MAIN + "#", "ai/train/main.py": MAIN + "##"},
            {"client.py": MAIN, "setup.py": MAIN + "#", "server/run.py": MAIN + "##"},
        ):
            self.assertEqual(self.taken(files), next(iter(files)))

    def test_files_that_are_as_likely_are_all_named_and_none_is_taken(self):
        for names in (("ai/a/zappy_ai.py", "ai/b/zappy_ai.py"), ("ai/boss.py", "ai/worker.py")):
            found = self.candidates({name: f"{MAIN}# {name}" for name in names})
            self.assertEqual((tuple(each.path for each in found), choose(found)), (names, None))

    def test_copies_of_one_file_are_one_candidate(self):
        self.assertEqual(self.taken({"a/zappy_ai": SCRIPT, "b/zappy_ai": SCRIPT}), "a/zappy_ai")

    def test_what_is_no_ai_is_not_taken(self):
        for files in (
            {"ai/plot.py": "if __name__ == '__main__': ...", "ai/main.cpp": "socket"},
            {"zappy_ai": "", "ai/brain.py": MODULE, "ai/zappy_ai.md": "a text"},
            {"bonus/zappy_ai": SCRIPT},
        ):
            self.assertIsNone(self.taken(files))

    def test_a_binary_counts_if_the_build_has_made_it_or_there_is_no_build(self):
        files = {"bin/zappy_ai": BINARY, "ai/zappy_ai.py": MAIN}
        self.assertEqual(self.taken(files), "ai/zappy_ai.py")
        self.assertEqual(self.taken(files, trusts_compiled=True), "bin/zappy_ai")
        self.assertEqual(self.taken(files, {"ai/build/brain": BINARY + "new"}), "ai/build/brain")

    def test_a_part_of_a_package_is_run_as_a_module_from_where_its_imports_work(self):
        for name, text, module in (
            ("ai/main.py", "from .client import socket", ("ai.main", ".")),
            ("ai/src/brain/__main__.py", "from brain.io import socket", ("brain", "ai/src")),
        ):
            self.assertEqual(choose(self.candidates({name: text})).module, module)

    def test_a_link_out_of_the_hand_in_is_no_candidate(self):
        folder = write_folder(scratch_folder(self), {"teachers": SCRIPT, "in/README": ""})
        (folder / "in/zappy_ai").symlink_to(folder / "teachers")
        self.assertEqual(find_candidates(folder / "in", set(), True), [])

    def test_a_program_runs_where_the_files_that_it_names_are_found(self):
        for text, folder in (
            (f"{BINARY}\0ai/help.txt\0main.c\0", ""),
            (f"{BINARY}\0help.txt\0", "ai"),
            (f"{BINARY}\0main.c\0", ""),
            ("#!/bin/sh\ncat help.txt", "ai"),
        ):
            found = self.candidates({"ai/help.txt": "", "ai/main.c": ""}, {"ai/zappy_ai": text})
            self.assertEqual(choose(found).folder, folder, text)

    def test_a_script_runs_at_the_top_unless_it_starts_itself_by_its_bare_name(self):
        for text, folder, command in (
            (MAIN, "", "python3 ./ai/main.py"),
            (MAIN + "Popen(['python3', 'main.py'])", "ai", "python3 ./main.py"),
        ):
            (found,) = self.candidates({"ai/main.py": text})
            self.assertEqual((found.folder, found.command), (folder, command))
            self.assertEqual(found.command_from_the_top, "python3 ./ai/main.py")
