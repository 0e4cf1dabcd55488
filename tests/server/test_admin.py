import json
import re

from twisted.internet.address import IPv4Address
from twisted.internet.testing import StringTransport
from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import ROOT, Peer, Table, capture_log, scratch_folder
from zappy.base.errors import UserError
from zappy.server import AIFactory
from zappy.server.admin.protocol import AdminFactory
from zappy.server.admin.tokens import read_tokens
from zappy.server.observers.metrics import Metrics

TOKEN = "correct-horse-battery"


class AdminTests(SynchronousTestCase):
    def setUp(self):
        tokens = scratch_folder(self) / "tokens"
        tokens.write_bytes(
            f"\ufeff# staff\r\n\r\nteacher {TOKEN} #her-laptop-since-2026\r\n".encode()
        )
        self.table = Table(admin_token_file=tokens)
        self.factory = AdminFactory(self.table.server)
        self.log = capture_log(self)

    def connect(self, host="10.0.0.1"):
        transport = StringTransport(peerAddress=IPv4Address("TCP", host, 5000))
        peer = Peer(self.factory.buildProtocol(None), transport)
        self.assertEqual(peer.lines(), ["ZAPPY-ADMIN 1"])
        return peer

    def operator(self):
        peer = self.connect()
        self.assertEqual(peer.ask(f"login {TOKEN}"), ["ok"])
        return peer

    def ask(self, peer, *lines):
        peer.send(*lines)
        for _ in lines:
            self.table.reactor.advance(0)
        return peer.lines()

    def value(self, peer, command):
        output, verdict = self.ask(peer, f"{command} --json")
        self.assertEqual(verdict, "ok")
        return json.loads(output.removeprefix("| "))

    def test_each_command_has_one_verdict_in_order(self):
        self.assertEqual(
            self.ask(self.operator(), "setTile food 2 1 1", "kill 9", "", "tile 1 1"),
            ["ok", "error there is no player 9", "ok", "| 1,1: 2 food", "ok"],
        )

    def test_nothing_runs_before_a_login(self):
        for first in ("pause", "login", "login wrong", f"login {TOKEN}x", f"login {TOKEN[:-1]}"):
            self.table.reactor.advance(1)
            peer = self.connect()
            (answer,) = peer.ask(first, "pause")
            self.assertRegex(answer, "^error login refused")
            self.assertTrue(peer.closed)
        self.assertFalse(self.table.world.paused)

    def test_after_a_wrong_guess_an_address_gets_one_try_a_second(self):
        guessers = [self.connect() for _ in range(3)]
        answers = [
            peer.ask(f"login {word}")
            for peer, word in zip(guessers, ("a", "b", TOKEN), strict=True)
        ]
        self.assertEqual([len(each) for each in answers], [1, 0, 0])
        self.assertEqual(self.connect("10.0.0.2").ask(f"login {TOKEN}"), ["ok"])
        self.table.reactor.advance(1)
        self.assertEqual([len(peer.lines()) for peer in guessers[1:]], [1, 0])
        self.table.reactor.advance(1)
        self.assertEqual(guessers[2].lines(), ["ok"])

    def test_a_client_that_leaves_before_its_turn_is_not_logged_in(self):
        self.connect().send("login wrong")
        leaver = self.connect()
        leaver.send(f"login {TOKEN}")
        leaver.hang_up()
        self.table.reactor.advance(1)
        self.assertEqual([line for line in self.log if "logged in" in line], [])
        self.operator()
        self.assertEqual(len([line for line in self.log if "logged in" in line]), 1)

    def test_a_silent_client_is_dropped(self):
        peer = self.connect()
        self.table.reactor.advance(10)
        self.assertTrue(peer.dropped)

    def test_the_audit_names_the_operator_and_never_the_token(self):
        self.ask(self.operator(), "send_guis \x1b[2J", TOKEN, f"login {TOKEN}", f"kill {TOKEN}")
        self.assertEqual(
            self.log,
            [
                "audit: teacher (token) at 10.0.0.1:5000 logged in: admin protocol",
                r"audit: teacher (token) at 10.0.0.1:5000 ran: send_guis \x1b[2J",
            ],
        )

    def test_json(self):
        self.table.join("blue", at=(2, 3))
        peer = self.operator()
        status = self.value(peer, "status")
        self.assertEqual((status["state"], status["players"], status["eggs"]), ("running", 1, 11))
        (player,) = self.value(peer, "players")
        self.assertEqual((player["team"], player["x"], player["food"]), ("blue", 2, 10))
        self.assertEqual([team["slots"] for team in self.value(peer, "teams")], [6, 5])
        self.assertEqual(len(self.value(peer, "map")["stocks"]), 100)
        self.assertEqual(self.value(peer, "pause"), {"message": "paused"})

    def test_step_runs_a_paused_game_for_exactly_that_long(self):
        ai, peer = self.table.join(), self.operator()
        self.assertRegex(self.ask(peer, "step 1")[0], "^error only a paused game")
        self.ask(peer, "pause")
        ai.send("Left", "Left")
        self.assertEqual((self.ask(peer, "step 6"), ai.lines()), (["| unit 6", "ok"], []))
        self.assertEqual((self.ask(peer, "step 1"), ai.lines()), (["| unit 7", "ok"], ["ok"]))
        self.table.wait(20)
        self.assertEqual(ai.lines(), [])

    def test_tail_quotes_players_and_ends_at_the_next_line(self):
        ai, peer = self.table.join(), self.operator()
        peer.send("tail")
        ai.send("Broadcast \x1b]0;x")
        self.table.wait(7)
        self.assertEqual(peer.ask(""), [r"| [unit 7] #0 said '\x1b]0;x'", "ok"])
        ai.send("Nonsense")
        self.assertEqual(peer.lines(), [])

    def test_kick_by_number_or_address(self):
        first, second, peer = self.table.join(), self.table.join(), self.operator()
        self.ask(peer, "kick #1")
        self.assertEqual((first.dropped, second.dropped), (False, True))
        self.assertRegex(self.ask(peer, "kick 7")[0], "^error no player or address")
        self.ask(peer, f"kick {first.protocol.channel.host}")
        self.assertTrue(first.dropped)

    def test_restart_begins_a_game_that_old_connections_cannot_touch(self):
        old, gui, peer = self.table.join(), self.table.watch(), self.operator()
        self.ask(peer, "setClientsNb 2", "restart")
        self.assertEqual((old.closed, gui.closed, peer.closed), (True, True, False))
        self.assertEqual(self.table.connect().ask("red"), ["WELCOME", "1", "10 10"])
        watcher = self.table.watch()
        old.hang_up()
        self.assertEqual((list(self.table.world.players), watcher.lines()), ([0], []))

    def test_a_bad_token_file_is_refused_without_quoting_it(self):
        path = scratch_folder(self) / "tokens"
        for text, cause in (("", "no token"), ("sesame", "16 char"), ("sesame b c", "NAME TOKEN")):
            path.write_text(text)
            message = str(self.assertRaises(UserError, read_tokens, path))
            self.assertIn(cause, message)
            self.assertNotIn("sesame", message)


class FairnessTests(SynchronousTestCase):
    def test_a_read_only_gui_cannot_change_the_frequency(self):
        self.assertEqual(Table(gui_read_only=True).watch().ask("sst 5", "sgt"), ["sbp", "sgt 32"])

    def test_a_teams_listener_admits_nobody_else(self):
        peer = Peer(AIFactory(Table().server, team="red").buildProtocol(None))
        self.assertEqual(peer.ask("blue", "GRAPHIC", "red"), ["WELCOME", "ko", "ko", "5", "10 10"])

    def test_an_address_has_a_cap_until_one_of_its_clients_leaves(self):
        table = Table(max_per_address=2)
        peers = [table.connect() for _ in range(3)]
        self.assertEqual([peer.dropped for peer in peers], [False, False, True])
        peers[2].hang_up()
        self.assertTrue(table.connect().dropped)
        peers[0].hang_up()
        self.assertFalse(table.connect().dropped)


class MetricsTests(SynchronousTestCase):
    def test_the_manual_lists_each_metric_and_no_other(self):
        served = re.findall(r"# TYPE (zappy_\w+)", Metrics(Table().server).render().decode())
        # Prometheus's library adds these dates of its own accord.
        ours = {name for name in served if not name.endswith("_created")}
        page = (ROOT / "docs/class/operations.md").read_text("utf-8")
        self.assertEqual(set(re.findall(r"`(zappy_\w+)`", page.split("| Metric |")[1])), ours)

    def test_the_figures_follow_the_game_and_counters_outlive_it(self):
        table = Table(max_line=64)
        metrics = Metrics(table.server)
        table.server.subscribe(metrics)
        table.join(level=3).send("Take food", "Nonsense")
        table.connect().send("x" * 65)
        table.wait(7)
        self.assertLessEqual(
            {
                'zappy_players{level="3",team="red"} 1.0',
                'zappy_commands_total{command="take"} 1.0',
                'zappy_refusals_total{reason="not_on_tile"} 1.0',
                'zappy_refusals_total{reason="unknown_command"} 1.0',
                'zappy_dropped_clients_total{cause="max_line"} 1.0',
                "zappy_reply_lateness_seconds_count 1.0",
                "zappy_game_time_units 7.0",
            },
            set(metrics.render().decode().splitlines()),
        )
        table.console("restart")
        table.join().send("Take food")
        self.assertIn(b'zappy_commands_total{command="take"} 2.0', metrics.render())
