from twisted.internet.task import Clock
from twisted.trial.unittest import SynchronousTestCase

from zappy.net.timer import Timer


class TimerTests(SynchronousTestCase):
    def setUp(self):
        self.clock = Clock()
        self.timer = Timer(self.clock)
        self.calls = []

    def test_starting_again_replaces_the_call(self):
        self.timer.start(1, self.calls.append, "first")
        self.timer.start(3, self.calls.append, "second")
        self.clock.advance(2)
        self.assertEqual((self.calls, self.timer.seconds_left), ([], 1))
        self.clock.advance(1)
        self.assertEqual((self.calls, self.timer.seconds_left), (["second"], 0))

    def test_it_is_no_longer_pending_during_its_call(self):
        self.timer.start(1, lambda: self.calls.append(self.timer.pending))
        self.assertTrue(self.timer.pending)
        self.clock.advance(1)
        self.assertEqual(self.calls, [False])

    def test_it_can_be_cancelled_at_any_time(self):
        self.timer.cancel()
        self.timer.start(1, self.calls.append, "cancelled")
        self.timer.cancel()
        self.timer.cancel()
        self.assertEqual((self.timer.pending, self.clock.getDelayedCalls()), (False, []))
