"""`zappy view` on servers that bend the GUI protocol, on a fake clock."""

from twisted.internet import error
from twisted.internet.endpoints import TCP4ClientEndpoint
from twisted.internet.task import Clock
from twisted.internet.testing import MemoryReactorClock
from twisted.python.failure import Failure
from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import Peer, Table, capture_log
from zappy.viewer.remote import RemoteSource

GREETING = ("WELCOME", "msz 10 10", "sgt 100", "tna a", "bct 0 0 0 0 0 0 0 0 0")
TWO_PLAYERS = ("pnw #0 5 5 1 1 a", "pnw #1 5 5 1 1 a")


class OtherServerTests(SynchronousTestCase):
    def setUp(self):
        self.log = capture_log(self)
        self.clock = Clock()
        self.source = RemoteSource(None, "there", self.clock)

    def connect(self, *lines):
        self.server = Peer(self.source.buildProtocol(None))
        self.server.send(*lines)
        return self.wait(0.6)

    def wait(self, seconds, answer=lambda line: None):
        """Return what the viewer sends meanwhile."""
        asked = []
        for _ in range(round(10 * seconds)):
            self.clock.advance(0.1001)
            for line in self.server.lines():
                asked.append(line)
                if reply := answer(line):
                    self.server.send(reply)
        return asked

    @property
    def world(self):
        return self.source.history.world

    def rituals(self):
        """Who rose and who failed in each ritual that the page tells of."""
        marks = self.source.history.overview.marks
        return [(m.event.raised, m.event.failed) for m in marks if m.topic == "rituals"]

    def test_a_size_that_comes_only_on_request(self):
        self.assertIn("msz", self.connect("WELCOME", "tna a", "enw 1 -1 4 0"))
        self.server.send("msz 10 10")
        self.wait(0.5)
        self.assertEqual((self.source.poll(), list(self.world.eggs)), (("running", ""), [1]))

    def test_a_size_that_never_comes_is_taken_from_the_tiles_or_said_to_be_missing(self):
        self.connect("WELCOME", "ok")
        self.wait(5)
        self.assertIn("the map's size", self.source.poll()[1])
        self.server.send("bct 0 0 1 0 0 0 0 0 0", "bct 6 3 1 0 0 0 0 0 0")
        self.wait(1)
        self.assertEqual((self.world.width, self.world.height), (7, 4))

    def test_a_server_that_answers_no_request(self):
        self.connect("WELCOME", "msz 10 10")
        self.server.send("pnw #3 1 1 1 1 late")
        self.assertEqual((list(self.world.players), self.world.team_names), ([3], ["late"]))

    def test_a_server_that_sends_the_whole_map_again_and_again_is_shown_at_once(self):
        tiles = [f"bct {x} {y} 1 0 0 0 0 0 0" for x in range(2) for y in range(2)]
        self.connect("WELCOME")
        self.server.send("msz 2 2")
        for _ in range(5):
            self.server.send(*tiles)
            self.wait(0.1)
        self.assertEqual(self.source.poll(), ("running", ""))

    def test_an_inventory_without_a_place_is_read(self):
        self.connect(*GREETING, *TWO_PLAYERS)
        self.server.send("pin #0 8 1 0 0 0 0 2")
        player = self.world.players[0]
        self.assertEqual((player.x, player.y, *player.inventory), (5, 5, 8, 1, 0, 0, 0, 0, 2))
        self.assertIn("lacks the player's X and Y", self.log[0])

    def test_quitting_during_the_greeting_is_not_the_servers_fault(self):
        self.connect("WELCOME")
        self.source.quit()
        self.server.hang_up()
        self.assertEqual(self.log, [])

    def test_players_before_the_size_or_without_a_pnw_are_kept(self):
        self.connect("WELCOME", "pnw #3 1 1 1 1 a", "msz 10 10\r", "\0ppo #4 2 2 0")
        self.assertEqual(list(self.world.players), [3, 4])
        self.server.send("pdi #4", "ppo #4 2 2 1")
        self.assertEqual(list(self.world.players), [3])

    def test_two_rituals_on_a_tile_end_in_order(self):
        self.connect(*GREETING, *TWO_PLAYERS)
        self.server.send("pic 5 5 1 #0", "pic 5 5 1 #1", "plv #0 2", "pie 5 5 1", "pie 5 5 0")
        self.assertEqual((self.rituals(), self.world.rituals), ([([0], []), ([], [1])], []))

    def test_a_ritual_that_is_told_once_for_each_player_is_one(self):
        self.connect(*GREETING, *TWO_PLAYERS)
        self.server.send("pic 5 5 2 0 1", "pic 5 5 2 1 0", *["pie 5 5 Current level: 2"] * 2)
        self.assertEqual((self.rituals(), self.world.rituals), ([([0, 1], [])], []))

    def test_a_ring_ends_after_300_units_and_a_late_verdict_still_counts(self):
        self.connect(*GREETING, *TWO_PLAYERS)
        for player, verdict in enumerate(["plv #0 2", "pie 5 5 0"]):
            self.server.send(f"pic 5 5 1 {player}")
            self.wait(2.9)
            self.server.send("pie 5 5 who knows")
            self.assertEqual(len(self.world.rituals), 1)
            self.wait(0.2)
            self.assertEqual((self.world.rituals, len(self.rituals())), ([], player))
            self.server.send(verdict)
            self.wait(0.1)
        self.assertEqual(self.rituals(), [([0], []), ([], [1])])

    def test_what_the_server_leaves_untold_is_asked_for(self):
        self.connect(*GREETING, *TWO_PLAYERS)
        self.server.send("pic 5 5 1 #0", "pie 5 5 1", "pin #0 6 7 9 0 0 0 0 0")
        player = self.world.players[0]
        self.assertEqual((player.x, player.y, player.level, player.inventory[0]), (6, 7, 2, 9))
        self.assertLessEqual({"ppo #0", "plv #0", "plv #1"}, set(self.wait(0.2)))

    def test_a_server_that_refuses_or_ignores_a_hash_gets_bare_numbers(self):
        for refusal in ("sbp", None):
            self.connect(*GREETING, TWO_PLAYERS[0])
            replies = {"pin #0": refusal, "plv #0": refusal, "pin 0": "pin #0 5 5 8 0 0 0 0 0 0"}
            self.wait(2, replies.get)
            self.assertEqual(self.world.players[0].inventory[0], 8)
            self.assertNotIn("pin #0", self.wait(3, replies.get))
            self.server.hang_up()

    def test_each_oddity_is_told_once_and_the_first_names_the_checker(self):
        for _ in range(2):
            self.connect(*GREETING, "xyz \x1b[2J", "xyz 2", "bct 99 99 0 0 0 0 0 0 0")
            self.server.hang_up()
        self.assertEqual(len(self.log), 2)
        self.assertRegex(
            self.log[0], r"sent 'xyz \\x1b\[2J', which is not in .* `zappy check` tells"
        )
        self.assertIn("'bct 99 99", self.log[1])

    def test_our_own_server_is_never_called_odd(self):
        for rules in ("standard", "reference", "classic"):
            table = Table(rules=rules)
            table.join(at=(1, 1))
            second = table.join(at=(2, 2))
            table.put((1, 1), linemate=1)
            gui = table.connect()
            gui.send(*self.connect(*gui.lines()))
            table.console("incantate 1 1 1", f"tp {second.protocol.player} 1 1")
            for _ in range(35):
                table.wait(10)
                self.server.send(*gui.lines())
                gui.send(*self.wait(0.1))
            oddities = [line for line in self.log if line.startswith("The server")]
            self.assertEqual((oddities, len(self.world.players)), ([], 2))
            self.server.hang_up()

    def test_a_server_that_stops_is_not_called_live_and_its_clock_stands(self):
        self.connect(*GREETING)
        self.wait(2, {"sgt": "sgt 100"}.get)
        self.wait(5)
        stood_at = self.source.history.now
        self.wait(5)
        self.assertEqual((self.source.poll()[0], self.source.history.now), ("silent", stood_at))
        self.wait(1, {"sgt": "sgt 100"}.get)
        self.assertEqual(self.source.poll()[0], "running")

    def test_a_server_that_answers_while_nothing_changes_is_not_called_live(self):
        self.connect(*GREETING, *TWO_PLAYERS)
        states = []
        for _ in range(4):
            self.wait(1, {"sgt": "sgt 100"}.get)
            states.append(self.source.poll()[0])
        self.assertEqual(states, ["running", "still", "paused?", "paused?"])
        stood_at = self.source.history.now
        self.wait(5, {"sgt": "sgt 100"}.get)
        self.assertEqual(self.source.history.now, stood_at)
        self.server.send("ppo #0 5 4 1")
        self.assertEqual(self.source.poll(), ("running", ""))

    def test_nothing_is_queued_for_a_server_that_does_not_read(self):
        self.connect(*GREETING, *TWO_PLAYERS)
        self.server.stop_reading()
        for frequency in range(1, 200):
            self.server.send("pex #0")
            self.source.set_frequency(frequency)
            self.assertEqual(self.wait(0.1), [])
        self.server.resume_reading()
        self.assertEqual(self.wait(0.1), ["sst 199"])

    def test_a_server_without_a_gui_says_why_nothing_is_shown(self):
        self.connect("WELCOME", "ko")
        self.server.hang_up()
        self.assertIn("answered ko to GRAPHIC", self.source.poll()[1])
        self.connect("WELCOME")
        self.server.hang_up()
        self.assertIn("closed the connection", self.source.poll()[1])

    def test_a_game_ends_once(self):
        self.connect(*GREETING, *TWO_PLAYERS)
        self.server.send("seg a", "seg a", "pdi #0")
        self.assertEqual([mark.topic for mark in self.source.history.overview.marks], ["end"])
        self.assertEqual((self.source.poll()[0], len(self.world.players)), ("over", 2))


class UnreachableServerTests(SynchronousTestCase):
    def test_the_page_and_the_terminal_name_each_cause_once(self):
        log, reactor = capture_log(self), MemoryReactorClock()
        endpoint = TCP4ClientEndpoint(reactor, "zappy_server", 4242)
        source = RemoteSource(endpoint, "zappy_server:4242", reactor)
        source.service.startService()
        self.assertEqual(source.poll(), ("waiting", "Connecting to zappy_server:4242…"))
        for cause, words in (
            (error.DNSLookupError(), "that host name was not found"),
            (error.ConnectionRefusedError(), "nothing listens on that port"),
            (error.NoRouteError(), "No route to host"),
        ):
            for _ in range(3):
                factory = reactor.tcpClients.pop()[2]
                factory.clientConnectionFailed(None, Failure(cause))
                reactor.advance(1)
            note = f"Cannot reach zappy_server:4242: {words}. Trying again…"
            self.assertEqual((source.poll()[1], log), (note, [note]))
            log.clear()
