"""What a process that computes is given, played out on a model of one bot."""

from twisted.trial.unittest import SynchronousTestCase

from zappy.programs.game_clock.computing import FULL_SLICE, ComputingBudget

MS = 1_000_000
COMMAND = 70 * MS


def play(thoughts, cores=1, threads=1):
    """The bot spins while a command runs, and then needs each of `thoughts` for its next one.

    Return for how long its player stood idle before each, and all the processor time that it got.
    """
    budget, now, spent, delays = ComputingBudget(cores), 0, 0, []
    budget.charge(1, FULL_SLICE, now, threads)

    def run(idle_since):
        nonlocal spent
        size = budget.grant(1, now, idle_since)
        budget.charge(1, size, now, threads)
        spent += size
        return size

    for thought in thoughts:
        reply_at = now + COMMAND
        while (due := budget.next_slice_at(1, None)) < reply_at:
            now = max(now, due)
            run(None)
        now = reply_at
        budget.told(1, now)
        while (thought := thought - run(reply_at)) > 0:
            now = max(now, budget.next_slice_at(1, reply_at))
        budget.wrote(1, now, reply_at)
        delays.append(now - reply_at)
    return delays, spent


class BudgetTests(SynchronousTestCase):
    def test_spinning_costs_little_and_delays_nothing(self):
        delays, spent = play([MS // 10] * 1000)
        self.assertEqual(max(delays), 0)
        self.assertLess(spent, 1000 * COMMAND / 50)

    def test_no_thought_takes_much_longer_than_it_would_in_real_time(self):
        for thought in (MS, 2 * MS, 10 * MS, 30 * MS, 200 * MS):
            delays, _ = play([MS // 10] * 20 + [thought] * 500)
            self.assertLess(sum(delays) / 500, thought + 3 * MS, thought)

    def test_one_long_thought_among_short_ones_costs_what_it_takes(self):
        delays, _ = play([MS // 10] * 50 + [3000 * MS])
        self.assertApproximates(delays[-1], 3000 * MS, 2 * FULL_SLICE)

    def test_more_threads_than_cores_share_them(self):
        for cores, slower in ((6, 1), (2, 3)):
            delays, _ = play([600 * MS], cores, threads=6)
            self.assertApproximates(delays[0], slower * 600 * MS, slower * FULL_SLICE)

    def test_a_process_that_loads_is_paid_in_full_while_its_teammates_play(self):
        budget = ComputingBudget(2)
        budget.charge(2, FULL_SLICE, 0, 1)
        budget.wrote(1, 1000 * MS, 1000 * MS)
        self.assertEqual(budget.grant(2, 1000 * MS, None), FULL_SLICE)
        budget.wrote(1, 6000 * MS, 6000 * MS)
        self.assertLess(budget.grant(2, 6000 * MS, None), FULL_SLICE)
