from functools import partial

from hypothesis import given
from hypothesis import strategies as st
from twisted.trial.unittest import SynchronousTestCase

from zappy.game.engine.agenda import Agenda, cancel

STEPS = st.lists(
    st.tuples(st.sampled_from(["command", "world", "cancel", "run", "peek"]), st.integers(0, 4)),
    max_size=80,
)


class AgendaTests(SynchronousTestCase):
    @given(STEPS)
    def test_it_agrees_with_a_sorted_list(self, steps):
        agenda, ran, expected, pending = Agenda(), [], [], {}
        plan = {"command": agenda.plan, "world": partial(agenda.plan, for_world=True)}
        for number, (step, amount) in enumerate([*steps, ("run", 4)]):
            if step in plan:
                pending[agenda.now + amount, number, step] = plan[step](amount, ran.append, number)
            elif step == "cancel" and pending:
                cancel(pending.pop(list(pending)[-1 - amount % len(pending)]))
            elif step == "peek":
                times = [time for time, _, kind in pending if kind == "command"]
                self.assertEqual(agenda.next_command(), min(times, default=None))
            elif step == "run":
                agenda.run_until(agenda.now + amount)
                for key in sorted(key for key in pending if key[0] <= agenda.now):
                    del pending[key]
                    expected.append(key[1])
        self.assertEqual(ran, expected)

    def test_many_different_delays_keep_their_order(self):
        agenda, ran = Agenda(), []
        delays = [*range(200, 0, -1)] * 2
        for number, delay in enumerate(delays):
            agenda.plan(delay, ran.append, (delay, number))
        agenda.run_until(200)
        self.assertEqual(ran, sorted(zip(delays, range(400), strict=True)))
