"""A server that keeps the rules gets no failure, whichever rules they are."""

from twisted.internet.task import deferLater
from twisted.trial.unittest import SynchronousTestCase

from tests.checker.server.bench import Bench


class OurServerTests(SynchronousTestCase):
    def assert_clean(self, rules, dialect=None):
        results = Bench(rules, dialect).check()
        self.assertEqual([each for each in results.values() if each.verdict != "pass"], [])

    def test_reference(self):
        self.assert_clean("reference")

    def test_a_long_wait_to_start_the_server_costs_no_verdict(self):
        class Crowded(Bench):
            async def start(self, flags, port_is_taken=False):
                await deferLater(self.clock, 100)
                return await super().start(flags, port_is_taken)

        self.assertEqual(Crowded().check("commands.moves")["commands.moves"].verdict, "pass")

    def test_standard(self):
        self.assert_clean("standard", "compact")

    def test_classic(self):
        self.assert_clean("classic")

    def test_01_edu(self):
        self.assert_clean("01-edu")
