"""The base of tests that run `zappy match`."""

import json
import sys

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import scratch_folder
from tests.processes import call


class Matches(SynchronousTestCase):
    def setUp(self):
        self.folder = scratch_folder(self)

    def bot(self, code, name="bot"):
        (self.folder / f"{name}.py").write_text(code)
        return f"{sys.executable} {name}.py"

    def forfeits(self, codes, *flags):
        """Play them all in one match, which a bot that stays wins. Return why each is out."""
        bots = [self.bot(code, f"bot{number}") for number, code in enumerate(codes)]
        result = self.match(*bots, "idle", *flags)
        self.assertEqual((result["winner"], result["reason"]), ("idle", "forfeit"))
        return [team["forfeit"] for team in result["teams"][:-1]]

    def match(self, *arguments, seed=1, teammates="own"):
        arguments = ("--teammates", teammates, *arguments)
        done = call("zappy", "match", *arguments, "--json", "--seed", seed, cwd=self.folder)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return json.loads(done.stdout)
