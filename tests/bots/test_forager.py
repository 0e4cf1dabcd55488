from twisted.trial.unittest import SynchronousTestCase

from zappy.bots.simulation import Simulation
from zappy.bots.strategies.forager import forager
from zappy.game.actions import Kill
from zappy.game.settings import GameSettings
from zappy.wire.dialects import COMPACT, EPITECH


class ForagerTests(SynchronousTestCase):
    def test_it_grows_its_team_and_wins(self):
        for settings, dialect in (
            (GameSettings(width=10, height=10), EPITECH),
            (GameSettings(rules="reference", clients=1), EPITECH),
            (GameSettings(clients=3), COMPACT),
        ):
            simulation = Simulation(settings, dialect)
            simulation.join("red", forager)
            simulation.run(10_000)
            self.assertEqual(simulation.view.winner, "red")

    def test_six_that_start_together_agree_on_a_leader(self):
        simulation = Simulation(GameSettings())
        for _ in range(6):
            simulation.join("red", forager)
        simulation.run(10_000)
        self.assertEqual(simulation.view.winner, "red")

    def test_it_starts_afresh_after_losing_a_member(self):
        simulation = Simulation(GameSettings())
        simulation.join("red", forager)
        while simulation.view.players[0].level < 3:
            simulation.run(100)
        simulation.session.operate(Kill(3))
        simulation.run(30_000)
        self.assertEqual(simulation.view.winner, "red")
