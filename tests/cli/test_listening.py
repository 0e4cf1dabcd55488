"""Which computers can reach each program, unless it is told otherwise."""

import os
import socket

import psutil
from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import ROOT, scratch_folder
from tests.processes import Program, help_of
from zappy.base.settings import parse_settings
from zappy.cli.hosting.serve import opening_hints
from zappy.cli.minigames.relay import how_to_join
from zappy.net.ports.endpoints import LOOPBACK, Endpoint
from zappy.server.settings import ServerSettings

REPLAY = ROOT / "tests/released/9616707/version-1.zr"


def serve_settings(*arguments):
    defaults = ServerSettings(interface=LOOPBACK)
    return parse_settings(defaults, list(map(str, arguments)), "zappy serve", "")


class DefaultTests(SynchronousTestCase):
    def assert_private(self, arguments, hint, **options):
        program = Program(self, "zappy", *arguments, **options)
        program.expect(rf"this computer only; {hint} lets other computers in")
        sockets = psutil.Process(program.process.pid).net_connections()
        addresses = {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN}
        self.assertEqual(addresses, {LOOPBACK})
        return program

    def test_serve(self):
        flags = ("-p", 0, "--listen", 0, "--gui-listen", 0, "--web-port", 0)
        self.assert_private(("serve", *flags), "--interface 0.0.0.0")

    def test_serve_with_the_example_settings(self):
        flags = ("--config", ROOT / "conf/server.toml", "-p", 0)
        self.assert_private(("serve", *flags), "--interface 0.0.0.0")

    def test_tour(self):
        self.assert_private(("tour", "-p", 0), "--interface 0.0.0.0")

    def test_replay_serve(self):
        self.assert_private(("replay", "serve", REPLAY, "-p", 0), "--interface 0.0.0.0")

    def test_view(self):
        self.assert_private(("view", REPLAY, "--no-open"), "--web-port 0.0.0.0:PORT")

    def test_demo_which_has_no_flag_for_its_bots_port(self):
        demo = self.assert_private(("demo", "--no-open"), "--web-port 0.0.0.0:PORT")
        demo.process.terminate()
        demo.finish()
        self.assertNotIn("--interface", demo.output)

    def test_relay(self):
        keyboard, terminal = os.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        wide = os.environ | {"COLUMNS": "200", "LINES": "24"}
        arguments = ("relay", "--serve", "-p", 0)
        self.assert_private(arguments, "--interface 0.0.0.0", stdin=terminal, env=wide)

    def test_each_help_gives_its_own_default(self):
        for command, default in {
            "zappy serve": LOOPBACK,
            "zappy tour": LOOPBACK,
            "zappy relay": LOOPBACK,
            "zappy replay serve": LOOPBACK,
            "zappy_server": "0.0.0.0",
            "zappy_server_classic": "0.0.0.0",
            "twistd zappy": "0.0.0.0",
            "twistd zappy-jinn": "0.0.0.0",
            "twistd zappy-grid": "0.0.0.0",
            "twistd zappy-relay": "0.0.0.0",
        }.items():
            text = " ".join(help_of(command).split())
            self.assertRegex(text, rf"--interface ADDRESS [^(]*\(default: {default}\)", command)

    def test_a_settings_file_opens_zappy_serve(self):
        path = scratch_folder(self) / "open.toml"
        for interface in ("", "0.0.0.0"):
            path.write_text(f'interface = "{interface}"')
            self.assertEqual(serve_settings("--config", path).interface, "0.0.0.0")


class HintTests(SynchronousTestCase):
    def changes(self, flags):
        hints = opening_hints(serve_settings(*flags.split()))
        return [each.partition("; ")[2].removesuffix(" lets other computers in") for each in hints]

    def test_each_port_on_loopback_has_one(self):
        self.assertEqual(
            self.changes(
                "--listen 1 tls:2 tcp:3:team=red --gui-listen 4 --admin 5 --manhole 6 --web-port 0"
            ),
            [
                "--interface 0.0.0.0",
                "--listen 0.0.0.0:1",
                "--listen tls:2:interface=0.0.0.0",
                "interface=0.0.0.0 in --listen",
                "--gui-listen 0.0.0.0:4",
                "--admin tls:5:interface=0.0.0.0",
                "--manhole 0.0.0.0:6",
                "--web-port 0.0.0.0:PORT",
            ],
        )

    def test_an_open_port_and_a_unix_socket_have_none(self):
        self.assertEqual(self.changes("--interface 10.0.0.1 --web-port [::]:1 --admin unix:s"), [])

    def test_an_open_relay_invites_others_by_a_name_that_they_can_reach(self):
        for interface, host in (("0.0.0.0", socket.gethostname()), ("10.0.0.1", "10.0.0.1")):
            invitation = how_to_join(Endpoint(7, interface))
            self.assertEqual(invitation, f"Others run: zappy relay -h {host} -p 7")
