"""Each bug that is planted in our server is caught by the check meant for it."""

from twisted.trial.unittest import SynchronousTestCase

from tests.checker.server.bench import Bench
from tests.checker.server.bugs import BUGS
from zappy.checker import records
from zappy.checker.server.checks import ALL_CHECKS
from zappy.checker.server.checks.deep import game


class PlantedBugTests(SynchronousTestCase):
    def run_checks(self, name, *checks):
        with Bench(BUGS[name].rules) as bench:
            BUGS[name].plant(bench)
            if checks and checks[0].startswith("deep."):
                self.shorten_games()
            return bench.check(*checks)

    def shorten_games(self):
        """Each attempt at a deep check is a whole game, so play as little as will do."""
        # Other bugs show that a failure is tried again.
        self.patch(records, "_MAX_ATTEMPTS", 1)
        self.patch(game, "_LONGEST_SECONDS", 18)

    def test_each_check_has_a_bug(self):
        covered = {bug.check for bug in BUGS.values()}
        self.assertEqual([each.id for each in ALL_CHECKS if each.id not in covered], [])


def catches(name, bug):
    def test(self):
        # Alone, as the failure's own `--only` runs it.
        result = self.run_checks(name, bug.check, *bug.alongside)[bug.check]
        self.assertEqual(result.verdict, bug.verdict, result)
        said = result.message if bug.verdict == "note" else f"{result.expected} / {result.got}"
        self.assertIn(bug.says, said)

    return test


for name, bug in BUGS.items():
    setattr(PlantedBugTests, f"test_{name}", catches(name, bug))
