"""With our programs on the PATH, a verdict is still on the student's program of the same name."""

import os
import socket
import subprocess
import sys

from twisted.trial.unittest import SynchronousTestCase

from tests.arena.events import Event, bots, require_sandbox
from tests.helpers import scratch_folder, slow
from tests.processes import BIN, run
from tests.programs.handins import SCRIPT, write_folder
from zappy.arena.match.manifest import from_argument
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
        done = run(
            "zappy",
            "match",
            "./run",
            "--teammates",
            "own",
            cwd=folder,
            env=os.environ | {"PATH": WITH_OURS},
        )
        self.assertRegex(done.stdout, "(?s)Nobody wins.*this is Zappy's own zappy_ai")

    def test_our_bot_plays_when_it_is_named_by_its_path_or_its_strategy(self):
        by_path, other = (from_argument(text, BIN) for text in (f"{BIN}/zappy_ai", "true"))
        self.assertIn("cannot reach", self.said(by_path.env, "zappy_ai"))
        self.assertIn("cannot reach", self.said(other.env, "zappy_ai", "--strategy", "forager"))

    def test_a_hand_in_gets_no_bundled_bot_by_name(self):
        event = Event(self, "[[bot]]\nsource = 'ann'\nsandbox = false\n" + bots("bob"))
        write_folder(event.folder, {"ann/zappy_ai": SCRIPT})
        event.tournament()
        said = self.said(event.jobs[0].entrants[0].env, "zappy", "bot", "--strategy", "forager")
        self.assertIn("a hand-in cannot play as one of Zappy's bundled bots", said)

    def test_in_the_sandbox_only_a_bundled_bot_can_import_one(self):
        require_sandbox()
        ours = "[[bot]]\nstrategy = 'forager'\nsandbox = true\n"
        event = Event(self, f"{ours}[[bot]]\nsource = 'ann'")
        write_folder(event.folder, {"ann/zappy_ai": SCRIPT})
        event.tournament()
        code = (
            "import zappy.cli.ai.bot; print('kit'); "
            "import zappy.bots.strategies.champion; print('it')"
        )
        found = [
            subprocess.run(
                [*each.sandbox.for_game(None), sys.executable, "-c", code], capture_output=True
            ).stdout.split()
            for each in event.jobs[0].entrants
        ]
        self.assertEqual(found, [[b"kit", b"it"], [b"kit"]])

    def test_a_program_with_a_bundled_bots_name_is_not_passed_over(self):
        (folder := write_folder(scratch_folder(self), {"hunter": SCRIPT})).joinpath("hunter").chmod(
            0o755
        )
        error = self.assertRaises(UserError, from_argument, "hunter", folder)
        self.assertIn("write ./hunter for yours", str(error))

    @slow
    def test_a_server_under_a_wrapper_is_not_ours(self):
        env = os.environ | {"PATH": WITH_OURS}
        files = {"zappy_server": "#!/bin/sh\nexit 1", "run": '#!/bin/sh\nexec zappy_server "$@"'}
        (folder := write_folder(scratch_folder(self), files)).joinpath("run").chmod(0o755)
        for command in ("nice zappy_server", "./run"):
            done = run("zappy", "check", command, cwd=folder, env=env)
            self.assertEqual(done.returncode, 84)
            self.assertIn("this is Zappy's own zappy_server", done.stderr)
