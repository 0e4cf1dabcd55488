"""When a game on the virtual clock stops waiting for a team."""

from twisted.trial.unittest import SynchronousTestCase

from zappy.server.clocks.lag import Lag

TENTH = 10**8


class LagTests(SynchronousTestCase):
    def setUp(self):
        self.wall = self.played = 0
        self.lag = Lag(lambda: self.wall)

    def play(self, tenths, wall_tenths_each):
        for _ in range(tenths):
            self.wall += int(wall_tenths_each * TENTH)
            self.played += TENTH
            self.lag.game_moved(TENTH, is_counted=True)

    def gives_up_on(self, share_of_a_processor):
        return self.lag.is_too_much_for(lambda: self.played * share_of_a_processor)

    def test_a_slow_game_goes_on_without_a_heavy_team_but_waits_for_a_light_one(self):
        self.play(100, 2)
        self.assertEqual((self.gives_up_on(1.5), self.gives_up_on(0.1)), (True, False))

    def test_time_that_was_gained_is_used_up_first(self):
        self.play(100, 0.1), self.play(90, 2)
        self.assertFalse(self.gives_up_on(1.5))
        self.play(20, 2)
        self.assertTrue(self.gives_up_on(1.5))

    def test_neither_the_beginning_nor_a_stopped_computer_counts(self):
        self.play(19, 5), self.play(50, 1), self.play(1, 36_000)
        self.assertFalse(self.gives_up_on(1.5))
