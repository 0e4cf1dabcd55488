from hypothesis import given, settings
from hypothesis import strategies as st
from twisted.internet.task import Clock
from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import Peer, capture_log
from zappy.minigames.grid.packets import ACCEPTED, LEAVE, REFUSED, STARTED, Splitter
from zappy.minigames.grid.server import START_DELAY, GridServer, GridSettings
from zappy.net.connections.channel import LINES_PER_TURN


class GridPeer(Peer):
    def say(self, packet):
        self.protocol.dataReceived(packet.encode() if isinstance(packet, str) else packet)
        return self.data()


class Server:
    def __init__(self, **settings):
        self.clock = Clock()
        self.host = GridServer(GridSettings(seed=1, **settings), self.clock)

    def connect(self):
        return GridPeer(self.host.buildProtocol(None))

    def join(self, name):
        peer = self.connect()
        assert peer.say(f"0x1{name}") == ACCEPTED
        return peer

    def pair(self, *names):
        peers = [self.join(name) for name in names or ("Ann", "Bob")]
        self.clock.advance(START_DELAY)
        assert [peer.data() for peer in peers] == [STARTED, STARTED]
        return peers


class GameTests(SynchronousTestCase):
    def setUp(self):
        self.server = Server()

    def test_the_original_clients_conversation(self):
        ann = self.server.join("Ann")
        self.assertEqual(ann.say("0x555044"), b"")
        bob = self.server.join("Bob")
        self.assertEqual(ann.data(), b"")
        self.assertEqual(bob.say("0x555044"), b"0x466f756e64")
        self.assertEqual(ann.data(), b"0x466f756e64")
        self.assertEqual(self.server.clock.getDelayedCalls(), [])
        self.assertRegex(ann.say("0x4Ann"), rb"\A0x4[0-8]AND[0-8]\Z")
        self.assertEqual(ann.say("0x3Ann"), b"0x3Bob")
        self.assertEqual(bob.say("0x56AND1ANDBob"), b"")
        self.assertEqual(ann.say("0x40x3Bob"), b"0x46AND1")
        self.assertEqual(ann.say("0x555044"), b"")

    def test_list_all_names_every_other_connected_player(self):
        server = Server(list_all=True)
        (ann, bob), (cy, _) = server.pair(), server.pair("Cy", "Di")
        self.assertEqual(ann.say("0x3Ann"), b"0x3Bob,Cy,Di")
        self.assertEqual(cy.say("0x3Cy"), b"0x3Di,Ann,Bob")
        bob.say("0x2")
        self.assertEqual(ann.say("0x3Ann"), b"0x3Cy,Di")
        self.assertEqual(server.connect().say("0x3Ann"), b"0x3Cy,Di")

    def test_a_bare_list_of_all_is_the_original_servers(self):
        server = Server(list_all=True, bare_list=True)
        server.pair()
        self.assertEqual(server.join("Cy").say("0x3Cy"), b"Ann, Bob")

    def test_bare_list(self):
        server = Server(bare_list=True)
        ann = server.join("Ann")
        self.assertEqual(ann.say("0x3Ann"), b"")
        server.join("Bob")
        self.assertEqual(ann.say("0x3Ann"), b"Bob")

    def test_refused_names(self):
        ann = self.server.join("Ann")
        before = ann.say("0x4Ann")
        peer = self.server.connect()
        for name in b"Ann||  |a0xb|ANDY|a,b|a<b|a\x1b[2J|a\rb|\xff".split(b"|"):
            self.assertEqual(peer.say(b"0x1" + name), REFUSED, name)
        self.assertEqual(peer.say("0x1" + "é" * 33), REFUSED)
        self.assertEqual(peer.say("0x1" + "é" * 32), ACCEPTED)
        self.assertEqual(peer.say("0x1Again"), REFUSED)
        self.assertEqual(ann.say("0x4Ann"), before)

    def test_bad_moves_are_ignored(self):
        ann, bob = self.server.pair()
        ann.say("0x51AND2ANDAnn")
        for packet in ("0x59AND0ANDAnn", "0x510AND0ANDAnn", "0x5-1AND0ANDAnn", "0x5what"):
            self.assertEqual(ann.say(packet), b"")
        bob.say("0x53AND3ANDAnn")
        self.server.connect().say("0x53AND3ANDAnn")
        self.assertEqual(ann.say("0x4Ann"), b"0x41AND2")

    def test_players_go_two_by_two(self):
        ann, _ = self.server.pair()
        cat, _ = self.server.pair("Cat", "Dan")
        self.assertEqual((ann.say("0x3Ann"), cat.say("0x3Cat")), (b"0x3Bob", b"0x3Dan"))
        self.assertEqual(ann.say("0x4Cat"), cat.say("0x4Cat"))
        self.assertEqual(ann.say("0x4Eve"), REFUSED)

    def test_a_leaver_frees_the_name_and_stays_in_place(self):
        ann, bob = self.server.pair()
        self.assertEqual(bob.say("0x57AND7ANDBob0x2"), b"")
        self.assertTrue(bob.closed)
        self.server.join("Bob").say("0x50AND0ANDBob")
        bob.hang_up()
        self.assertEqual(ann.say("0x4Bob"), b"0x47AND7")
        self.assertEqual([ann.say("0x3Ann"), ann.say("0x3Ann")], [b"0x3Bob", b"0x3"])

    def test_leaving_before_the_start_pairs_the_other_anew(self):
        self.server.join("Early").hang_up()
        ann, bob, cat = map(self.server.join, ("Ann", "Bob", "Cat"))
        bob.hang_up()
        self.server.clock.advance(START_DELAY)
        self.assertEqual([ann.data(), bob.data(), cat.data()], [STARTED, b"", STARTED])
        self.assertEqual(ann.say("0x3Ann"), b"0x3Cat")

    def test_a_name_stays_text_in_the_log(self):
        log = capture_log(self)
        self.server.join("{peer}")
        self.assertIn("'{peer}' logged in", log[0])


class InputTests(SynchronousTestCase):
    def setUp(self):
        self.server = Server()
        self.ann, self.bob = self.server.pair()

    def test_joined_packets_brackets_and_newlines(self):
        answer = self.ann.say("0x5<4>AND<6>AND<Ann>\r\n0x4<Ann>0x40x3Ann0x3Ann\n")
        self.assertEqual(answer, b"0x44AND60x44AND60x3Bob")

    def test_a_packet_split_before_its_name_is_put_together(self):
        for cut in range(1, len("0x54AND6AND") + 1):
            packet = f"0x5{cut % 9}AND6ANDAnn"
            self.assertEqual(self.ann.say(packet[:cut]) + self.ann.say(packet[cut:]), b"")
            self.assertEqual(self.bob.say("0x4") + self.bob.say("Ann"), b"0x4%dAND6" % (cut % 9))

    def test_an_unknown_code_is_refused(self):
        self.assertEqual(self.ann.say("0x9"), REFUSED)

    def test_junk_and_oversized_packets_drop_their_sender_alone(self):
        for data in (b"GET / HTTP/1.1\r\n", b"0x1" + b"a" * 2000, b"0x5" + b"a" * 2000):
            peer = self.server.connect()
            peer.say(data)
            self.assertTrue(peer.dropped)
        self.assertEqual(self.ann.say("0x3Ann"), b"0x3Bob")

    def test_a_flood_is_served_a_few_packets_a_turn(self):
        self.assertEqual(self.ann.say("0x3Ann" * 100), b"0x3Bob" * LINES_PER_TURN)
        self.server.clock.advance(0)
        self.assertEqual(self.ann.data(), b"0x3Bob" * (100 - LINES_PER_TURN))

    def test_a_client_that_does_not_read_is_dropped(self):
        server = Server(max_client_output=1024)
        ann = server.join("Ann")
        ann.stop_reading()
        ann.say("0x4Ann" * 200)
        server.clock.advance(0)
        self.assertTrue(ann.dropped)

    def test_a_client_must_log_in_in_time(self):
        silent = self.server.connect()
        self.server.clock.advance(300)
        self.assertEqual((silent.dropped, self.ann.dropped), (True, False))


PACKETS = b"0x1A 0x1B0 0x1C 0x2 0x3A 0x4A 0x40x3B0 0x555044 0x50AND0ANDA".split()
PIECES = [*PACKETS, b"0", b"0x", b"0x1", b"0x4", b"0x5", b"AND", b"<", b">", b"\r", b"\n"]
reads = st.lists(st.sampled_from(PIECES) | st.binary(min_size=1), min_size=1, max_size=5).map(
    b"".join
)
quick = settings(max_examples=100, derandomize=True)


class FuzzTests(SynchronousTestCase):
    @quick
    @given(st.lists(st.sampled_from(PACKETS)))
    def test_joined_packets_come_apart(self, packets):
        self.assertEqual(Splitter().feed(b"".join(packets)), packets)
        for packet in packets:
            peer = Server().connect()
            peer.say(packet)
            self.assertEqual(peer.closed, packet == LEAVE)

    @quick
    @given(st.lists(reads, max_size=6))
    def test_the_splitter_loses_only_newlines(self, chunks):
        splitter = Splitter()
        packets = [each for chunk in [*chunks, b"\n"] for each in splitter.feed(chunk)]
        self.assertEqual(b"".join(packets), b"".join(chunks).replace(b"\n", b""))
        for packet in packets:
            Server().join("Ann").protocol.line_received(packet)

    @quick
    @given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from(PACKETS) | reads), max_size=20))
    def test_no_input_harms_a_game_or_the_next(self, events):
        server = Server()
        ann, _ = server.pair()
        before = ann.say("0x4Bob")
        peers = [server.connect() for _ in range(4)]
        for index, data in events:
            peers[index].say(data)
            if peers[index].closed:
                peers[index].hang_up()
                peers[index] = server.connect()
            server.clock.advance(START_DELAY / 3)
        for peer in peers:
            peer.hang_up()
        self.assertEqual(server.host.pool.drops["bug"], 0)
        self.assertEqual(server.clock.getDelayedCalls(), [])
        self.assertEqual(ann.say("0x4Bob"), before)
        server.pair("A", "C")
