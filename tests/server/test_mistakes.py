"""Each way to misuse the protocol is named once, and proper use never is."""

import socket
import sys

from twisted.trial.unittest import SkipTest, SynchronousTestCase

from tests.helpers import FREQ, Table, capture_log
from zappy.game.rules.sets import REFERENCE
from zappy.net.connections.unread import unread_bytes
from zappy.server.mistakes import finder, spelling
from zappy.wire.dialects import EPITECH, FRENCH


class MistakeTests(SynchronousTestCase):
    def setUp(self):
        self.log = capture_log(self)
        self.table = Table(verbose=True, rules="reference", teams=("red", "blue"))

    def found(self):
        result = self.table.server.result()
        return [(m.kind, m.count, m.unit) for m in result.teams[0].mistakes + result.mistakes]

    def take_turns(self, peer, turns):
        for _ in range(turns):
            peer.send("Left")
            self.table.wait(7)

    def test_a_repeated_mistake_is_logged_once_and_counted(self):
        peer = self.table.join()
        self.table.wait(5)
        peer.send("forward", "FORWARD")
        self.assertEqual(self.found(), [("misspelt", 2, 5)])
        self.assertEqual(
            [line for line in self.log if "Mistake" in line],
            ["[unit 5] Mistake of red: #0 sent 'forward', which gets ko. Write 'Forward'."],
        )

    def test_a_line_is_unfinished_only_when_no_more_comes(self):
        peer = self.table.join()
        for piece in (b"Lo", b"ok\nLe", b"ft\nRi", b"ght\n"):
            peer.protocol.dataReceived(piece)
            self.table.wait(20)
        self.assertEqual(self.found(), [])
        peer.protocol.dataReceived(b"Look")
        self.table.wait(64)
        self.assertEqual(self.found(), [("no_newline", 1, 80)])

    def test_crlf_is_counted_from_the_teams_name_on_however_the_reads_fall(self):
        peer = self.table.connect()
        for piece in (b"red\r\n", b"Left\r", b"\nLeft\r\nLeft\nLe", b"ft\r\n"):
            peer.protocol.dataReceived(piece)
        self.assertEqual(self.found(), [("crlf", 4, 0)])
        self.assertIn(r"red: #0 ended 'red' with \r\n, which works here", "".join(self.log))

    def test_crlf_is_no_mistake_of_a_gui_or_at_the_end_of_a_broadcast(self):
        self.table.connect().protocol.dataReceived(b"GRAPHIC\r\n")
        self.table.join().send("Broadcast x\r")
        self.assertEqual(self.found(), [])

    def test_a_broadcast_is_a_mistake_just_where_epitechs_server_refuses_it(self):
        taken = ["a", " a\t", '"a b"', '""', '" " ', "it's", '"a\\"', "a\rb", "é,;|"]
        refused = ["a b", "a\tb", '"a', 'a"', '"a" "b"', '"a"b', 'a"b"', "'a b'", '{"k":1}']
        self.table.join().send(*(f"Broadcast {text}" for text in taken))
        self.assertEqual(self.found(), [])
        peer = self.table.join()
        peer.send(*(f"Broadcast {text}" for text in refused))
        self.assertEqual(self.found(), [("broadcast_spaces", len(refused), 0)])
        self.table.wait(70)
        self.assertEqual(peer.lines().count("ok"), len(refused))

    def test_the_french_server_takes_crlf_and_spaces(self):
        self.table = Table(verbose=True, rules="classic")
        self.table.connect().send("red\r", "avance\r", "broadcast a b")
        self.assertEqual((len(self.table.server.view.players), self.found()), (1, []))

    def test_commands_beyond_the_queue_are_counted_whether_lost_or_refused(self):
        for rules in ("reference", "standard"):
            self.table = Table(verbose=True, rules=rules)
            self.table.join().send(*["Left"] * 14)
            self.table.wait(70)
            self.assertEqual([each[:2] for each in self.found()], [("queue_overflow", 4)])

    def test_an_unknown_team_is_a_mistake_and_a_full_one_is_not(self):
        for _ in range(7):
            self.table.connect().send("red")
        self.table.connect().send("Red")
        self.assertEqual(self.found(), [("wrong_team", 1, 0)])
        self.assertIn("here red or blue.", self.table.server.result().mistakes[0].mend)

    def test_a_message_taken_for_a_reply_is_told_from_a_queue_kept_on_purpose(self):
        behind, on_purpose, careful = (self.table.join() for _ in range(3))
        self.table.join("blue").send("Broadcast hi")
        self.table.wait(1)
        for peer in (behind, on_purpose, careful):
            peer.send("Left")
        on_purpose.send("Left")
        self.table.wait(6)
        behind.send("Left")
        self.table.wait(1)
        for _ in range(20):
            for peer in (behind, on_purpose, careful):
                peer.send("Left")
            self.table.wait(7)
        self.assertEqual(self.found(), [("one_behind", 1, 7)])
        self.assertIn("stayed one ahead. It had just got 'message", "".join(self.log))

    def test_a_time_out_in_a_ritual_is_not_said_to_be_a_line_taken_for_a_reply(self):
        self.table.put((1, 1), linemate=1)
        (caller := self.table.join(at=(1, 1))).send("Incantation")
        self.table.wait(200)
        caller.send("Left")
        self.table.wait(100)
        for _ in range(20):
            caller.send("Left")
            self.table.wait(7)
        (mistake,) = self.table.server.result().teams[0].mistakes
        self.assertRegex(mistake.first, "its Incantation was answered.*No line had come for")
        self.assertNotIn("essage", mistake.first + mistake.mend)

    def test_a_neighbours_ritual_is_named_as_such(self):
        self.table.put((1, 1), linemate=1)
        caller, other = self.table.join(at=(1, 1)), self.table.join(at=(1, 1))
        other.send("Left")
        self.table.wait(1)
        caller.send("Incantation")
        other.send("Left")
        self.table.wait(300)
        for _ in range(20):
            other.send("Left")
            self.table.wait(7)
        (mistake,) = self.table.server.result().teams[0].mistakes
        self.assertIn("'Elevation underway', of a ritual that another player", mistake.first)

    def test_free_slots_matter_only_to_a_team_too_small_to_win(self):
        self.table = Table(verbose=True, clients=8)
        for team, players in (("red", 5), ("blue", 6)):
            for _ in range(players):
                self.table.join(team)
        self.table.wait(500)
        self.table.server.finish()
        self.assertEqual(self.found(), [("free_slots", 1, 0)])
        self.assertEqual(self.table.server.result().teams[1].mistakes, [])

    def test_sockets_are_seldom_looked_at_until_a_client_stops_reading(self):
        peer, looks, unread = self.table.join(), [], 0
        ports = peer.protocol._tracker.ports = (1, 2)
        self.patch(finder, "unread_bytes", lambda *_: looks.append(1) or {ports: unread})
        self.take_turns(peer, 300)
        self.assertEqual((len(looks), self.found()), (300 * 7 // FREQ // 8, []))
        for _ in range(160):
            self.take_turns(peer, 1)
            unread += len("ok\n")
        self.assertEqual([kind for kind, _, _ in self.found()], ["unread_replies"])

    def test_replies_that_stay_in_the_clients_socket_are_noticed(self):
        if sys.platform != "linux":
            raise SkipTest("only Linux tells what waits in a socket")
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        for reads, expected in ((True, []), (False, ["unread_replies"])):
            client = self.enterContext(socket.create_connection(listener.getsockname()))
            server = self.enterContext(listener.accept()[0])
            peer = self.table.join()
            ports = peer.protocol._tracker.ports = (
                client.getsockname()[1],
                server.getsockname()[1],
            )
            server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            peer.transport.write = server.sendall
            for _ in range(30):
                self.take_turns(peer, 1)
                client.recv(99, 0 if reads else socket.MSG_PEEK)
            self.assertEqual(bool(unread_bytes(ports)[ports]), not reads)
            self.assertEqual([kind for kind, _, _ in self.found()], expected)


class SpellingTests(SynchronousTestCase):
    def test_the_mend_gives_the_right_line(self):
        known = REFERENCE.durations
        for line, mend in {
            b"Take Food": "Write 'Take food'.",
            b"Take thystam": "Write 'Take thystame'.",
            b"Take nourriture": "Write 'Take food'.",
            b"Take food 2": "Write 'Take food', one at a time.",
            b"Take banana": "'Take' takes one of food, linemate",
            b"Take": "Write 'Take RESOURCE'.",
            b"Drop food": "Write 'Set food'.",
            b"Foward": "Write 'Forward'.",
            b"Forward 3": "Write 'Forward', with nothing after it.",
            b"Broadcast": "Write 'Broadcast TEXT'.",
            b"pose sibur": "the french dialect, and this server speaks epitech: write 'Set sibur'",
            b"LookForward": "several commands",
            b"Look\\n": "spelled-out",
            b"\0Look": "zero byte",
            b"": "empty line",
            b"xyzzy": "The commands are Forward, Right",
        }.items():
            self.assertIn(mend, spelling.mend(line, EPITECH, known), line)
        self.assertNotIn("Player_nbr", spelling.mend(b"player_nbr", EPITECH, known))
        self.assertIn(
            "write 'avance', or play with --dialect epitech",
            spelling.mend(b"Forward", FRENCH, known),
        )
