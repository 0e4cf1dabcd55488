"""The base of tests that run `zappy match`."""

import json
import sys

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import scratch_folder
from tests.processes import run


class Matches(SynchronousTestCase):
    def setUp(self):
        self.folder = scratch_folder(self)

    def bot(self, code):
        (self.folder / "bot.py").write_text(code)
        return f"{sys.executable} bot.py"

    def match(self, *arguments, seed=1):
        done = run("zappy", "match", *arguments, "--json", "--seed", seed, cwd=self.folder)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return json.loads(done.stdout)
