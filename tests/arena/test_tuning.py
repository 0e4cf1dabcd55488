"""What a match advises when a bot was slow."""

from twisted.trial.unittest import SynchronousTestCase

from zappy.arena.match.tuning import Tuning, advice_on_speed
from zappy.replay.result import TeamResult


def team(timing):
    return TeamResult(
        name="a", level=1, level_at=0, players_at_level=1, players=1, joined=1, timing=timing
    )


class AdviceTests(SynchronousTestCase):
    def test_libfaketime_is_named_only_where_it_would_have_helped(self):
        tuning = Tuning("a")
        self.assertIsNone(advice_on_speed([tuning], [team("paced")], sees_processes=True))
        tuning.lacks_faketime = True
        advice = advice_on_speed([tuning], [team("paced")], sees_processes=True)
        self.assertIn("apt install libfaketime", advice)

    def test_a_system_that_hides_processes_is_named_when_a_team_was_paced(self):
        self.assertIsNone(advice_on_speed([], [team("lockstep")], sees_processes=False))
        advice = advice_on_speed([], [team("paced")], sees_processes=False)
        self.assertIn("Only on Linux", advice)
