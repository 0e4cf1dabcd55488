"""A client that breaks a limit is dropped alone, and the log says why."""

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import Peer, Table, capture_log
from zappy.net.connections.channel import LINES_PER_TURN
from zappy.server.ai import AIFactory
from zappy.server.gui import GUIFactory


class LimitTests(SynchronousTestCase):
    def setUp(self):
        self.log = capture_log(self)

    def assert_dropped(self, peer, setting):
        self.assertTrue(peer.dropped)
        self.assertIn(f"({setting})", self.log[-1])

    def test_a_line_may_be_exactly_64_kib(self):
        table = Table()
        ai = table.join()
        self.assertEqual(ai.ask("x" * 65536, "x" * 65536 + "\r"), ["ko", "ko"])
        ai.send("x" * 65537)
        self.assert_dropped(ai, "max_line")

    def test_an_endless_line_is_refused_before_it_ends(self):
        table = Table(max_line=100)
        ai, other = table.join(), table.join()
        for _ in range(11):
            ai.protocol.dataReceived(b"x" * 10)
        self.assert_dropped(ai, "max_line")
        self.assertEqual(other.ask("dance"), ["ko"])

    def test_a_line_may_come_a_byte_at_a_time(self):
        peer = Table().connect()
        for byte in b"red\r\ndance\n":
            peer.protocol.dataReceived(bytes([byte]))
        self.assertEqual(peer.lines(), ["WELCOME", "5", "10 10", "ko"])

    def test_a_flood_is_taken_a_slice_a_turn_with_reading_paused(self):
        table = Table()
        ai = table.join()
        self.assertEqual(len(ai.ask(*["dance"] * 1000)), LINES_PER_TURN)
        self.assertEqual(ai.transport.producerState, "paused")
        table.reactor.advance(0)
        self.assertEqual(len(ai.lines()), 1000 - LINES_PER_TURN)
        self.assertEqual(ai.transport.producerState, "producing")

    def test_a_slow_reader_loses_nothing_within_its_limit(self):
        table = Table(max_client_output=2000)
        gui = table.watch()
        gui.stop_reading()
        table.console("/send_guis " + "x" * 1995)
        self.assertEqual(gui.lines(), [])
        gui.resume_reading()
        self.assertEqual(gui.lines(), ["smg " + "x" * 1995])
        self.assertEqual(table.server.pool.backlog, 0)

    def test_a_client_that_does_not_read_is_dropped_and_its_player_leaves(self):
        table = Table(max_client_output=2000)
        deaf, other, gui = table.join(), table.join(), table.watch()
        deaf.stop_reading()
        table.console("/send_ais " + "x" * 2000)
        self.assert_dropped(deaf, "max_client_output")
        deaf.hang_up()
        self.assertEqual((len(other.data()), gui.lines()), (2001, ["pdi #0"]))
        self.assertEqual(table.server.pool.backlog, 0)

    def test_the_largest_backlog_goes_first(self):
        table = Table(max_total_output=3000)
        small, large = table.watch(), table.watch()
        large.stop_reading()
        table.console("/send_guis " + "x" * 1500)
        small.stop_reading()
        table.console("/send_guis " + "x" * 1000)
        self.assert_dropped(large, "max_total_output")
        self.assertFalse(small.dropped)

    def test_the_greeting_and_mct_stream_in_order_and_do_not_count(self):
        table = Table(wild=True, width=100, height=100, max_client_output=1024, teams=("red",))
        gui = table.connect()
        gui.stop_reading()
        gui.send("GRAPHIC", "mct", "sgt")
        table.console("/send_guis hello")
        gui.resume_reading()
        table.reactor.advance(0)
        self.assertEqual(
            [line[:3] for line in gui.lines()],
            [
                *("WEL", "msz", "sgt", *["bct"] * 10_000, "tna", *["enw"] * 6),
                *("smg", *["bct"] * 10_000, "sgt"),
            ],
        )

    def test_connections_past_the_limit_are_turned_away_until_one_leaves(self):
        table = Table(max_connections=2)
        first, _, third = table.connect(), table.connect(), table.connect()
        self.assert_dropped(third, "max_connections")
        self.assertEqual(third.lines(), [])
        third.hang_up(), first.hang_up()
        self.assertEqual(table.connect().lines(), ["WELCOME"])

    def test_wrong_names_do_not_extend_the_time_to_name_a_team(self):
        table = Table()
        stranger, ai, gui = table.connect(), table.join(), table.watch()
        table.reactor.pump([0.25] * 119)
        stranger.send("green")
        self.assertFalse(stranger.dropped)
        table.reactor.advance(0.25)
        self.assert_dropped(stranger, "handshake_timeout")
        self.assertFalse(ai.dropped or gui.dropped)

    def test_a_bug_closes_only_the_connection_that_met_it(self):
        table = Table()
        unlucky, other = table.join(), table.join()
        unlucky.protocol._read = lambda line: 1 / 0
        unlucky.send("Look")
        self.assertEqual(len(self.flushLoggedErrors(ZeroDivisionError)), 1)
        self.assertEqual((unlucky.dropped, other.ask("dance"), table.exits), (True, ["ko"], []))

    def test_the_last_lines_wait_for_a_slow_reader_but_not_for_ever(self):
        table = Table()
        slow, stuck = table.join(), table.join()
        slow.stop_reading(), stuck.stop_reading()
        table.console("/kill 0", "/kill 1")
        self.assertFalse(slow.closed)
        slow.resume_reading()
        self.assertEqual((slow.lines(), slow.closed, slow.dropped), (["dead"], True, False))
        table.reactor.pump([0.25] * 20)
        self.assertTrue(stuck.dropped)

    def test_each_factory_can_have_a_port_of_its_own(self):
        server = Table().server
        ai, gui = (Peer(f(server).buildProtocol(None)) for f in (AIFactory, GUIFactory))
        self.assertEqual(ai.ask("GRAPHIC", "red"), ["WELCOME", "ko", "5", "10 10"])
        self.assertEqual(gui.ask("red", "GRAPHIC")[:3], ["WELCOME", "ko", "msz 10 10"])
