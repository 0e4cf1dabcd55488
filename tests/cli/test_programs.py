"""The programs, run as their users run them."""

import signal
import socket
import subprocess

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import scratch_folder
from tests.processes import LOOPBACK, Program, Socket, run

LAUNCHERS = [
    ("zappy_server",),
    ("zappy", "serve"),
    ("twistd", "zappy"),
    ("twistd", "-n", "zappy"),
    ("twist", "zappy"),
]

BROKEN_HEARTBEAT = """
from twisted.scripts.twistd import run
from zappy.game.rules.supply import TopUp
TopUp.refill = lambda *_: 1 / 0
run()
"""


class ServerTests(SynchronousTestCase):
    def test_twistd_hosts_a_game_that_the_bot_plays_to_seg(self):
        quick = ("-n", "blue", "--clock", "lockstep", "--think-ms", 0, "--start-ms", 60_000)
        quick += ("--join-ms", 0)
        server = Program(self, "twistd", "-n", "zappy", *LOOPBACK, "--seed", 7, *quick)
        port = server.port()
        server.expect("Rules standard, dialect epitech, seed 7")
        gui = Socket(self, port)
        gui.send("GRAPHIC")
        bot = Program(self, "zappy_ai", "-p", port, "-n", "blue", "-h", "127.0.0.1")
        self.assertEqual(gui.read_until("seg"), "seg blue")
        self.assertEqual(bot.finish(), 0)
        self.assertIn("8, 8, 8, 8, 8, 8", bot.output)

    def test_twist_serves(self):
        server = Program(self, "twist", "--log-format=text", "zappy", *LOOPBACK)
        self.assertEqual(Socket(self, server.port()).join("red").ask("Player_nbr"), "1")

    def test_the_console_steers_the_drop_in_and_quit_delivers_the_last_lines(self):
        server = Program(self, "zappy_server", *LOOPBACK)
        ai = Socket(self, server.port()).join("red")
        self.assertEqual(ai.ask("Player_nbr"), "ko")
        server.type("/nonsense", "/send_ais bye", "/quit")
        self.assertEqual([ai.read(), ai.read()], ["bye", None])
        ai.close()
        self.assertEqual(server.finish(), 0)
        self.assertIn("error: unknown command", server.output)
        self.assertIn("Server shutting down.", server.output)

    def test_it_outlives_its_input_and_exits_cleanly_on_a_signal(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            server = Program(self, "zappy", "serve", *LOOPBACK, stdin=subprocess.DEVNULL)
            ai = Socket(self, server.port()).join("red")
            self.assertEqual(ai.ask("Left"), "ok")
            ai.close()
            server.process.send_signal(number)
            self.assertEqual(server.finish(), 0)

    def test_a_bug_in_the_heartbeat_ends_twistd_with_a_failure_and_no_pidfile(self):
        server = Program(self, "python", "-c", BROKEN_HEARTBEAT, "-n", "zappy", *LOOPBACK)
        self.assertEqual(server.finish(), 84)
        self.assertIn("ZeroDivisionError", server.output)
        self.assertEqual(list(server.folder.iterdir()), [])

    def test_a_bad_flag_or_a_port_in_use_is_one_line_and_status_84(self):
        with socket.create_server(("127.0.0.1", 0)) as taken:
            in_use = ["--interface", "127.0.0.1", "-p", taken.getsockname()[1]]
            for launcher in LAUNCHERS:
                for flags, cause in ((["-x", 0], "--width must be"), (in_use, "already in use")):
                    result = run(*launcher, *flags, cwd=scratch_folder(self))
                    self.assertEqual((result.returncode, result.stdout), (84, ""), launcher)
                    self.assertRegex(result.stderr, rf"\A.*{cause}.*\n\Z")

    def test_help(self):
        for command, flag in (("zappy_server", "--display-eggs"), ("zappy_ai", "-h, --host HOST")):
            result = run(command, "--help")
            self.assertEqual(result.returncode, 0)
            self.assertIn(flag, result.stdout)


class BotTests(SynchronousTestCase):
    def test_a_full_team_is_a_clear_message_and_the_game_goes_on(self):
        port = Program(self, "zappy_server", *LOOPBACK, "-c", 1).port()
        first = Socket(self, port).join("red")
        result = run("zappy", "bot", "-p", port, "-n", "red", "-h", "127.0.0.1")
        self.assertEqual(result.returncode, 84)
        self.assertRegex(result.stderr, r"\Azappy bot: the server refused the team 'red'.*\n\Z")
        self.assertEqual(first.ask("Left"), "ok")

    def test_an_impossible_host_name_is_a_clear_message(self):
        result = run("zappy_ai", "-n", "a", "-h", "a..b")
        message = "zappy_ai: cannot reach a..b port 4242: that is no host name\n"
        self.assertEqual((result.returncode, result.stderr), (84, message))

    def test_no_server_is_a_clear_message(self):
        with socket.socket() as reserved:
            reserved.bind(("127.0.0.1", 0))
            result = run("zappy_ai", "-p", reserved.getsockname()[1], "-n", "a", "-h", "127.0.0.1")
        self.assertEqual(result.returncode, 84)
        self.assertRegex(result.stderr, r"\Azappy_ai: cannot reach 127.0.0.1 port .*\n\Z")
