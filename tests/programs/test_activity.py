"""Real processes, each watched until it is in the state that it was written to reach."""

import os
import subprocess
import sys
import time

from twisted.trial.unittest import SynchronousTestCase

from tests.processes import TIMEOUT
from zappy.programs import faketime
from zappy.programs.activity import ProcessTree, can_look
from zappy.server.clocks.pacing import Activity

# The parent stands for the supervisor.
PARENT = "import subprocess, sys; subprocess.call([sys.executable, '-c', sys.argv[1]])"
CHILD = "import os, select, threading, time; print(flush=True); "


class ActivityTests(SynchronousTestCase):
    skip = None if can_look() else "needs Linux's /proc"

    def tree(self, code):
        command = [sys.executable, "-c", PARENT, CHILD + code]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        parent = subprocess.Popen(command, start_new_session=True, **pipes)
        self.addCleanup(parent.communicate)
        self.addCleanup(os.killpg, parent.pid, 9)
        parent.stdout.readline()
        return ProcessTree(parent.pid)

    def settled(self, code):
        tree, deadline = self.tree(code), time.monotonic() + TIMEOUT
        while tree.activity() is Activity.WORKING and time.monotonic() < deadline:
            os.sched_yield()
        return tree

    def test_work_sleep_and_waiting_are_told_apart(self):
        self.assertIs(self.tree("any(iter(int, 1))").activity(), Activity.WORKING)
        for code, activity, sleeps in (
            ("time.sleep(999)", Activity.NAPPING, True),
            ("select.select([0], [], [], 999)", Activity.NAPPING, False),
            ("select.epoll().poll()", Activity.WAITING, False),
            ("os.read(0, 1)", Activity.WAITING, False),
        ):
            tree = self.settled(code)
            self.assertEqual((tree.activity(), tree.sleeps_long()), (activity, sleeps), code)

    def test_a_clock_is_sped_up_only_as_far_as_is_safe(self):
        for code, most in (
            ("time.sleep(999)", faketime.FULL_SPEED),
            ("p = select.poll(); p.register(0); p.poll(40_000)", 20),
            ("threading.Event().wait(999)", 1),
        ):
            tree, limit = self.settled(code), faketime.SpeedLimit()
            for _ in range(2):
                limit.survey(tree, 1)
            limit.check_linking(tree, 1)
            self.assertEqual(limit.most, most, code)
        limit = faketime.SpeedLimit()
        self.assertEqual([limit.check_linking(tree, 25) for _ in range(2)], [False, False])
        self.assertEqual((limit.most, limit.why), (1, "libfaketime cannot reach it"))
