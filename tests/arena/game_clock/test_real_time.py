"""If a team cannot be given the game's clock, its game is played in real time and says why."""

import os
import socket
import subprocess
import sys
from pathlib import Path

from twisted.trial.unittest import SynchronousTestCase

from tests.arena.game_clock.bots import ClockedMatches
from tests.helpers import scratch_folder
from tests.processes import call
from zappy.arena.match.entrant import Bundled, Entrant, KitFile, Program
from zappy.arena.match.play.timing import choose_timing

BLOCKS_ALL_SIGNALS = "long all = -1; syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, 0, 8); usleep(1)"


class ObstacleTests(ClockedMatches):
    def assert_in_real_time(self, bot, why):
        result = self.play(bot, "idle", units=10)
        self.assertIn(why, result["real_time_because"])
        self.assertEqual((result["clock"], result["reproducible"]), ("realtime", False))
        self.assertEqual((result["reason"], result["teams"][0]["trouble"]), ("unit_limit", None))

    def test_a_static_program(self):
        self.assert_in_real_time(bot := self.c("alone", "", "-static"), "linked statically")
        flags = ("--max-units", 5, "--teammates", "own")
        said = call("zappy", "match", f"sh -c 'exec {bot} $*' sh", *flags, cwd=self.folder)
        self.assertIn("Played in real time, because sh runs 'alone', which is linked", said.stdout)

    def test_a_timer_of_the_kernel(self):
        body = "timerfd_settime(timerfd_create(1, 0), 0, &(struct itimerspec){{0}, {9}}, 0)"
        self.assert_in_real_time(self.c("timer", body), "such as timerfd")

    def test_a_signal_that_is_blocked_behind_the_librarys_back(self):
        self.assert_in_real_time(self.c("deaf", BLOCKS_ALL_SIGNALS), "blocks the signal")

    def test_a_child_that_is_started_without_the_variables(self):
        code = "import subprocess; subprocess.Popen(['/bin/sleep', '9'], env={})"
        self.assert_in_real_time(self.python("parent", code), "'sleep', which was started without")

    def test_a_connection_to_something_else(self):
        port = self.enterContext(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        own = "own = socket.create_server(('127.0.0.1', 0))"
        datagram = self.enterContext(socket.socket(type=socket.SOCK_DGRAM))
        datagram.bind(("127.0.0.1", 0))
        for code in (
            f"{own}; other = socket.create_connection(('127.0.0.1', {port}))",
            f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'?', {datagram.getsockname()})",
        ):
            self.assert_in_real_time(self.python("asker", code), "something outside the game")


class WithoutTheLibraryTests(SynchronousTestCase):
    def test_kit_bots_stay_fast_and_others_play_in_real_time(self):
        ours, kit, program = (
            Entrant(name="a", launch=launch)
            for launch in (Bundled("idle"), KitFile("a.py"), Program(["./a"]))
        )
        for entrants, missing, expected in (
            ([ours, kit], None, ("virtual", None)),
            ([ours, ours], None, ("lockstep", None)),
            ([ours, kit], "no library", ("lockstep", None)),
            ([kit, program], "no library", ("realtime", "no library")),
        ):
            self.assertEqual(choose_timing("auto", entrants, missing)[:2], expected)
        self.assertEqual(choose_timing("realtime", [program], "no library")[:2], ("realtime", None))

    def test_the_package_builds_without_a_compiler(self):
        out = scratch_folder(self)
        built = subprocess.run(
            [sys.executable, "setup.py", "build_ext", "--build-lib", out, "--build-temp", out],
            cwd=Path(__file__).parents[3],
            env=os.environ | {"CC": str(out / "no-compiler")},
            capture_output=True,
        )
        self.assertEqual((built.returncode, list(out.rglob("*.so"))), (0, []), built.stderr)
