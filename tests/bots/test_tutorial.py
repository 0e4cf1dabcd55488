"""The tutorial, followed to the letter."""

import re

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import ROOT, scratch_folder
from tests.processes import run


class TutorialTests(SynchronousTestCase):
    def test_it_shows_the_example_files_and_their_tests_pass_in_a_folder_of_their_own(self):
        page, folder = (ROOT / "docs/ai/tutorial.md").read_text(), scratch_folder(self)
        files = re.findall(r"`(\w+\.py)`[^\n]*:\n\n```python\n(.*?)```", page, re.DOTALL)
        self.assertEqual(len(files), page.count("```python"))
        for name, source in files:
            self.assertEqual(source, (ROOT / "docs/examples" / name).read_text(), name)
            (folder / name).write_text(source)
        tested = run("python", "-m", "pytest", "-q", cwd=folder)
        self.assertIn("4 passed", tested.stdout)
