"""Who may change the speed of a game, and what the log says about it."""

import io
import json

from twisted.internet.address import HostnameAddress, UNIXAddress
from twisted.internet.task import Clock
from twisted.internet.testing import StringTransport
from twisted.logger import LogLevel, globalLogPublisher
from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import ROOT, Peer, Table, capture_log, transport_from
from zappy.net.security.audit import ADDRESSES_A_PERIOD, PERIOD_SECONDS
from zappy.net.stdio import logs
from zappy.replay.reader import Replay
from zappy.server import GUIFactory, ServerSettings
from zappy.server.playback import PlaybackFactory
from zappy.wire.dialects import DIALECTS

STRANGER = "10.0.0.2"


def speed_after_sst(transport, **settings):
    table = Table(**settings)
    table.watch(transport).send("sst 64")
    return table.world.frequency


class PermissionTests(SynchronousTestCase):
    def test_a_gui_on_this_computer_changes_the_speed(self):
        for transport in (
            transport_from("127.0.0.1", to="127.0.1.1"),
            transport_from("::1", to="::1"),
            transport_from("::ffff:127.0.0.1", to="::ffff:127.0.1.1"),
            transport_from("10.0.0.1", to="10.0.0.1"),
            transport_from("fe80::1%eth0", to="fe80::1%eth0"),
            StringTransport(UNIXAddress("game.sock"), UNIXAddress(None)),
        ):
            self.assertEqual(speed_after_sst(transport), 64, transport.getPeer())

    def test_any_other_gui_does_not(self):
        unknown = HostnameAddress(b"localhost", 1)
        for transport in (
            transport_from(STRANGER),
            transport_from("::ffff:10.0.0.2", to="::ffff:10.0.0.1"),
            transport_from("2001:db8::2", to="2001:db8::1"),
            StringTransport(unknown, unknown),
        ):
            self.assertEqual(speed_after_sst(transport), 32, transport.getPeer())

    def test_a_refused_gui_alone_is_answered_and_goes_on_watching(self):
        table = Table()
        stranger, other = table.watch(transport_from(STRANGER)), table.watch()
        self.assertEqual(stranger.ask("sst 10000", "sgt"), ["sbp", "sgt 32"])
        self.assertEqual(other.ask("sst 64"), ["sst 64"])
        self.assertEqual(stranger.lines(), ["sst 64"])

    def test_each_dialect_refuses_as_it_refuses_a_bad_frequency(self):
        answers = set()
        for dialect in DIALECTS:
            gui = Table(dialect=dialect).watch(transport_from(STRANGER))
            self.assertEqual(answer := gui.ask("sst 64"), gui.ask("sst 0"), dialect)
            answers.update(answer)
        self.assertEqual(answers, {"sbp", "sgt 32"})

    def test_a_port_for_guis_alone_has_the_same_rule(self):
        table = Table()
        gui = Peer(GUIFactory(table.server).buildProtocol(None), transport_from(STRANGER))
        gui.send("GRAPHIC")
        table.reactor.advance(0)
        self.assertEqual(gui.ask("sst 64")[-1], "sbp")

    def test_the_operator_allows_addresses_and_networks(self):
        allowed = [STRANGER, "10.0.1.0/24", "2001:db8::/64"]
        for address, speed in {
            STRANGER: 64,
            "::ffff:10.0.0.2": 64,
            "10.0.1.9": 64,
            "2001:db8::2": 64,
            "127.0.0.1": 64,
            "10.0.0.3": 32,
            "2001:db9::2": 32,
        }.items():
            found = speed_after_sst(transport_from(address), gui_speed_from=allowed)
            self.assertEqual(found, speed, address)

    def test_the_rule_holds_for_the_next_game(self):
        table = Table(gui_speed_from=[STRANGER])
        table.console("/restart a b")
        self.assertEqual(table.watch(transport_from("10.0.0.3")).ask("sst 5"), ["sbp"])
        self.assertEqual(table.watch(transport_from(STRANGER)).ask("sst 64"), ["sst 64"])

    def test_in_a_replay_any_gui_sets_its_own_speed_and_nobody_elses(self):
        clock = Clock()
        factory = PlaybackFactory(Replay(ROOT / "tests/released/9616707/version-1.zr"), 5, clock)
        guis = [Peer(factory.buildProtocol(None), transport_from(STRANGER)) for _ in range(2)]
        for gui in guis:
            gui.send("GRAPHIC")
        clock.advance(0)
        self.assertEqual([guis[0].ask("sst 64")[-1], guis[1].ask("sgt")[-1]], ["sst 64", "sgt 5"])

    def test_bad_settings(self):
        for bad, why in (
            ({"gui_speed_from": ["projector"]}, "projector: write an IP address, or a network"),
            ({"gui_speed_from": True}, "write an IP address"),
            ({"gui_speed_from": [STRANGER], "gui_read_only": True}, "not both"),
        ):
            self.assertIn(why, str(self.assertRaises(ValueError, ServerSettings, **bad)))

    def test_a_web_page_cannot_post_a_speed_through_the_operators_browser(self):
        table = Table()
        for factory in (table.factory, GUIFactory(table.server)):
            browser = Peer(factory.buildProtocol(None), transport_from("127.0.0.1"))
            browser.send("POST / HTTP/1.1\r", "Host: localhost\r", "\r", "GRAPHIC", "sst 64")
            table.reactor.advance(0)
            self.assertEqual((browser.lines(), table.world.frequency), (["WELCOME", "ko"], 32))


class LogTests(SynchronousTestCase):
    def setUp(self):
        self.table = Table()
        self.log = capture_log(self)

    def test_it_names_who_changed_the_speed_and_how_to_allow_who_was_refused(self):
        self.table.watch().send("sst 64")
        self.table.watch(transport_from(STRANGER)).send("sst 10000")
        self.assertEqual(
            self.log,
            [
                "A GUI at 127.0.0.1:5000 set the frequency to 64",
                "A GUI at 10.0.0.2:5000 may not change the frequency; "
                "--gui-speed-from 10.0.0.2 allows it",
            ],
        )

    def test_it_names_read_only_as_the_cause(self):
        Table(gui_read_only=True).watch().send("sst 64")
        self.assertIn("--gui-read-only forbids it", self.log[-1])

    def test_many_changes_are_logged_as_the_first_and_the_last(self):
        gui = self.table.watch()
        for frequency in range(100, 0, -1):
            gui.send(f"sst {frequency}")
        self.table.reactor.advance(PERIOD_SECONDS)
        gui.send("sst 7")
        self.assertEqual(
            [line.partition(" to ")[2] for line in self.log if "A GUI" in line],
            ["100", "1 (the last of 99 such lines)", "7"],
        )

    def test_a_change_that_was_held_back_is_logged_at_shutdown(self):
        self.table.watch().send("sst 64", "sst 10000")
        self.table.server.stopService()
        self.assertIn("A GUI at 127.0.0.1:5000 set the frequency to 10000", self.log)

    def test_neither_reconnecting_nor_many_addresses_flood_it_or_hide_a_change(self):
        for number in range(200):
            self.table.watch(transport_from(f"10.0.1.{number % 50}")).send("sst 64")
        self.table.watch().send("sst 5")
        self.assertIn("set the frequency to 5", self.log[-1])
        self.table.reactor.advance(PERIOD_SECONDS)
        self.assertEqual(sum("may not" in line for line in self.log), 2 * ADDRESSES_A_PERIOD + 1)

    def test_a_program_that_logs_only_errors_still_says_who_changed_the_speed(self):
        observer = logs.observer(output := io.StringIO(), "json", LogLevel.error)
        globalLogPublisher.addObserver(observer)
        self.addCleanup(globalLogPublisher.removeObserver, observer)
        self.table.watch().send("sst 64")
        self.assertEqual(json.loads(output.getvalue())["peer"], "127.0.0.1:5000")
