"""With our programs on the PATH, a verdict is still on the student's program of the same name."""

import os
import socket

from twisted.trial.unittest import SynchronousTestCase

from tests.arena.events import Event, bots
from tests.helpers import scratch_folder
from tests.processes import BIN, run
from tests.programs.handins import SCRIPT, write_folder
from zappy.arena.match.entrant import from_argument
from zappy.base.errors import UserError
from zappy.programs.command import find_program

WITH_OURS = f"{BIN}:/usr/bin:/bin"


class FindingTests(SynchronousTestCase):
    def setUp(self):
        self.folder = scratch_folder(self)

    def find(self, name):
        return find_program(name, self.folder, search_path=WITH_OURS)

    def test_a_program_in_the_folder_comes_before_the_path(self):
        for name in ("zappy_ai", "zappy_server", "test", "my_ai"):
            write_folder(self.folder, {name: SCRIPT}).joinpath(name).chmod(0o755)
            self.assertEqual(self.find(name), f"./{name}")

    def test_ours_is_not_taken_for_one_that_is_missing_or_may_not_run(self):
        self.assertIn("is Zappy's own", str(self.assertRaises(UserError, self.find, "zappy_ai")))
        write_folder(self.folder, {"zappy_ai": SCRIPT})
        self.assertIn("chmod +x", str(self.assertRaises(UserError, self.find, "zappy_ai")))

    def test_a_folder_or_a_plain_file_does_not_hide_an_interpreter(self):
        write_folder(self.folder, {"sh/a": "", "env": ""})
        self.assertEqual([self.find("sh"), self.find("env")], ["sh", "env"])


class RefusalTests(SynchronousTestCase):
    def said(self, env, *command):
        """Nothing listens on the port, so a bot that is willing to play says that."""
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.1", 0))
            flags = ("-p", deaf.getsockname()[1], "-n", "red", "-h", "127.0.0.1")
            done = run(*command, *flags, env=os.environ | env)
        self.assertEqual(done.returncode, 84)
        return done.stderr

    def test_a_script_that_leaves_out_the_dot_does_not_get_the_champion(self):
        folder = write_folder(scratch_folder(self), {"run": '#!/bin/sh\nexec zappy_ai "$@"'})
        (folder / "run").chmod(0o755)
        done = run("zappy", "match", "./run", cwd=folder, env=os.environ | {"PATH": WITH_OURS})
        self.assertRegex(done.stdout, "(?s)Nobody wins.*this is Zappy's own zappy_ai")

    def test_our_bot_plays_when_it_is_named_by_its_path_or_its_strategy(self):
        by_path, other = (from_argument(text, BIN) for text in (f"{BIN}/zappy_ai", "true"))
        self.assertIn("cannot reach", self.said(by_path.env, "zappy_ai"))
        self.assertIn("cannot reach", self.said(other.env, "zappy_ai", "--strategy", "forager"))

    def test_a_hand_in_gets_no_bundled_bot_by_any_name(self):
        event = Event(self, "[[bot]]\nsource = 'ann'\nsandbox = false\n" + bots("bob"))
        borrowing = "from zappy.bots.strategies import champion as play"
        write_folder(event.folder, {"ann/zappy_ai": SCRIPT, "b.py": borrowing})
        event.tournament()
        env = event.jobs[0].entrants[0].env
        for strategy in ("forager", event.folder / "b.py"):
            said = self.said(env, "zappy", "bot", "--strategy", strategy)
            self.assertIn("a hand-in cannot play as one of Zappy's bundled bots", said)

    def test_a_server_under_a_wrapper_is_not_ours(self):
        env = os.environ | {"PATH": WITH_OURS}
        done = run("zappy", "check", "nice zappy_server", cwd=scratch_folder(self), env=env)
        self.assertEqual(done.returncode, 84)
        self.assertIn("this is Zappy's own zappy_server", done.stderr)
