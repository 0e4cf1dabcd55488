import socket
import sys
from random import Random

from twisted.internet.address import IPv4Address
from twisted.internet.task import Clock
from twisted.internet.testing import StringTransport
from twisted.trial.unittest import SkipTest, SynchronousTestCase

from tests.helpers import ROOT, Peer
from tests.processes import LOOPBACK, Program, Socket, run
from zappy.game.picture import Picture
from zappy.game.rules.sets import RULES
from zappy.tour.connection import PATIENCE_SECONDS, TourProtocol
from zappy.tour.guide import COMMANDS, Guide
from zappy.tour.scenes import SCENES
from zappy.tour.settings import TourSettings
from zappy.wire.gui_reader import GUIReader

MESSAGES = {
    *("msz", "bct", "tna", "pnw", "ppo", "plv", "pin", "pex", "pbc", "pic", "pie", "pfk", "pdr"),
    *("pgt", "pdi", "enw", "ebo", "edi", "sgt", "sst", "seg", "smg", "suc", "sbp"),
}


class Packets(StringTransport):
    def __init__(self):
        super().__init__()
        self.packets = []

    def write(self, data):
        self.packets.append(data)
        super().write(data)


class Tour:
    def __init__(self, **settings):
        self.clock, self.printed = Clock(), []
        settings = TourSettings(**{"freq": 10_000} | settings)
        self.guide = Guide(settings, self.clock, self.printed.append, lambda: None)
        self.guide.startService()

    def connect(self, first_line="GRAPHIC"):
        gui = Peer(TourProtocol(self.guide), Packets())
        if first_line:
            gui.send(first_line)
        return gui

    def type(self, line):
        self.guide.command(line.encode())

    def tick(self):
        self.clock.advance(self.clock.getDelayedCalls()[0].getTime() - self.clock.seconds())

    def settle(self):
        while self.clock.getDelayedCalls():
            self.tick()

    def said(self):
        """Return what was printed since the last call, with its white space made single."""
        text = " ".join("".join(self.printed).split())
        self.printed.clear()
        return text


def whole_tour(**settings):
    tour = Tour(**settings)
    gui = tour.connect()
    tour.settle()
    return tour, gui


def state(world):
    picture = Picture.of(world)
    players = {n: (p.team, p.x, p.y, p.facing, p.level) for n, p in picture.players.items()}
    eggs = {n: (egg.x, egg.y) for n, egg in picture.eggs.items()}
    rituals = [(each.x, each.y) for each in picture.rituals]
    return players, eggs, rituals, picture.stocks, picture.frequency


class ScriptTests(SynchronousTestCase):
    def test_every_message_is_sent_and_the_same_way_each_time(self):
        lines = whole_tour()[1].lines()
        self.assertEqual({line.split()[0] for line in lines[1:]}, MESSAGES)
        self.assertEqual(lines[-1], "seg red")
        self.assertEqual(lines, whole_tour()[1].lines())

    def test_the_french_dialect_has_its_own_greeting_numbers_and_eggs(self):
        lines = whole_tour(dialect="french")[1].lines()
        self.assertEqual(lines[0], "BIENVENUE")
        self.assertEqual({line.split()[0] for line in lines[1:]}, MESSAGES - {"sst"} | {"eht"})
        self.assertEqual([line for line in lines if "#" in line and line[:3] != "pbc"], [])
        self.assertIn("pnw #", "".join(whole_tour(dialect="french", gui_ids="hash")[1].lines()))

    def test_under_all_rules_the_scenes_end_as_their_captions_say(self):
        for rules in RULES:
            tour, gui = whole_tour(rules=rules, gui_ids="bare")
            lines, said = gui.lines(), tour.said()
            ends = [line for line in lines if line.startswith(("pie", "seg"))]
            self.assertEqual(ends[:2], ["pie 5 4 1", "pie 5 4 0"], rules)
            shared = int("The first ritual has succeeded" in said)
            later = ["3 4 1", "8 4 1", f"5 4 {shared}", "5 4 1", "3 4 0", "8 4 0", "5 4 1", "6 5 1"]
            self.assertEqual([line[4:] for line in ends[2:]], [*later, "red"], rules)
            for crossing in (
                "north edge, and is on (3, 9)",
                "east edge, and is on (0, 3)",
                "south edge, and is on (8, 0)",
                "west edge, and is on (11, 6)",
                "is on (0, 4), facing north",
            ):
                self.assertIn(crossing, said, rules)
            self.assertRegex(
                said, r"> pdi (\d+) (> bct[ \d]+|> ... \d+ more lines )*#\1 has starved"
            )

    def test_a_gui_that_follows_the_lines_has_the_engines_world_after_any_jumps(self):
        for seed, rules in enumerate(("reference", "standard", "classic")):
            chance, tour, reader = Random(seed), Tour(rules=rules, paused=True), GUIReader()
            gui = tour.connect()
            performance = gui.protocol.performance
            stage, view = performance.stage, performance.stage.view
            for _ in range(40):
                tour.type(f"jump {chance.randrange(1, len(SCENES))}")
                for _ in range(chance.randrange(4)):
                    tour.type("")
                for _ in range(chance.randrange(12)):
                    if tour.clock.getDelayedCalls() and performance.scene < len(SCENES) - 1:
                        tour.tick()
                for line in gui.data().splitlines():
                    reader.read(line, 0)
                players, eggs, _, *rest = state(view)
                eggs = {stage.egg_number(n): place for n, place in eggs.items()}
                rituals = [(each.x, each.y) for each in view.rituals if stage.shows_ritual(each)]
                seen = {n: player for n, player in players.items() if view.has_client(n)}
                self.assertEqual(state(reader.picture), (seen, eggs, rituals, *rest), rules)

    def test_the_manual_shows_real_output_and_every_scene_and_command(self):
        page = (ROOT / "docs/gui/testing.md").read_text()
        shown = page.partition("Scene 2 of")[2].partition("```")[0]
        self.assertIn(" ".join(shown.split()), whole_tour()[0].said())
        self.assertIn("> ppo", shown)
        for name in (*(scene.name for scene in SCENES), *COMMANDS):
            self.assertIn(f"`{name}", page)


class CommandTests(SynchronousTestCase):
    def test_a_paused_tour_plays_one_step_for_each_enter(self):
        tour = Tour(paused=True, scene="edges")
        gui = tour.connect()
        tour.settle()
        self.assertNotIn("Scene", tour.said())
        tour.type("")
        tour.settle()
        self.assertEndsWith(tour.said(), "each facing off the map.")
        gui.data()
        tour.type("")
        tour.type("step")
        tour.settle()
        self.assertEqual([line.split()[2:] for line in gui.lines()], [list("391"), list("032")])
        tour.type("play")
        tour.settle()
        self.assertIn("The tour is over", tour.said())

    def assertEndsWith(self, text, end):
        self.assertEqual(text[-len(end) :], end)

    def test_a_pause_lets_the_step_end_and_requests_are_still_answered(self):
        tour = Tour(scene="ritual", freq=50)
        gui = tour.connect()
        while "It lasts 300 units" not in tour.said():
            tour.tick()
        tour.tick()
        started = tour.clock.seconds()
        tour.type("/pause")
        tour.settle()
        self.assertAlmostEqual(tour.clock.seconds() - started, 6)
        self.assertEndsWith(tour.said(), "the stones are gone.")
        gui.data()
        self.assertEqual(gui.ask("msz", "sst 7"), ["msz 12 10", "sst 7"])
        tour.said()
        tour.type("show")
        self.assertRegex(tour.said(), r"7 units a second. Player #\d+ of red, level 3, on \(5, 4\)")

    def test_a_jump_holds_for_the_next_gui_and_each_has_its_own_game(self):
        tour, first = whole_tour(scene="16")
        first.data()
        tour.type("again")
        self.assertIn("cannot go on after its end", tour.said())
        tour.type("jump Server")
        second = tour.connect()
        tour.settle()
        self.assertIn("[2] Scene 11 of 16", tour.said())
        self.assertEqual((first.lines(), second.lines()[-1]), ([], "seg red"))

    def test_mistyped_commands(self):
        tour = Tour()
        for line, answer in [
            ("jmup 3", "did you mean jump?"),
            ("jump", "jump takes one scene"),
            ("jump rital", "did you mean ritual?"),
            ("jump 17", "give 1 to 16"),
            ("play 3", "play takes nothing after it"),
            ("show", "no GUI is connected"),
            ("\x1b[2J", r"'\x1b[2j'"),
        ]:
            tour.type(line)
            self.assertIn(answer, tour.said())

    def test_a_gui_that_leaves_is_told_where_and_leaves_no_timer(self):
        tour = Tour(scene="failure", split=True, flood=100)
        gui = tour.connect()
        while "has begun a ritual" not in tour.said():
            tour.tick()
        gui.hang_up()
        self.assertRegex(tour.said(), r"left during the scene failure.* > pic 5 4 1 #\d+$")
        self.assertEqual(tour.clock.getDelayedCalls(), [])


class DeliveryTests(SynchronousTestCase):
    def test_split_and_joined_lines_are_the_same_bytes_in_other_packets(self):
        plain = whole_tour(hold=0)[1].transport
        split = whole_tour(hold=0, split=True)[1].transport
        joined = whole_tour(hold=0, join=True)[1].transport
        both = whole_tour(hold=0, split=True, join=True)[1].transport
        for other in (split, joined, both):
            self.assertEqual(other.value(), plain.value())
        whole = [packet.endswith(b"\n") for packet in split.packets]
        self.assertLess(sum(whole), len(whole) / 5)
        self.assertTrue(all(packet.endswith(b"\n") for packet in joined.packets))
        self.assertLess(len(joined.packets), len(plain.packets))
        self.assertFalse(both.packets[0].endswith(b"\n"))

    def test_a_flood_has_its_rate_changes_nothing_and_waits_for_a_slow_gui(self):
        tour, reader = Tour(flood=1000, hold=60_000), GUIReader()
        gui = tour.connect()
        for line in gui.data().splitlines():
            reader.read(line, 0)
        before = state(reader.picture)
        for _ in range(20):
            tour.tick()
        lines = gui.data().splitlines()
        for line in lines:
            reader.read(line, 0)
        self.assertEqual((len(lines), state(reader.picture)), (1000, before))
        gui.stop_reading()
        tour.clock.pump([0.05] * 100)
        self.assertEqual(tour.said().count("reads more slowly"), 1)
        self.assertLess(gui.protocol.channel.backlog, 2000)


class MistakeTests(SynchronousTestCase):
    def test_each_refused_request_is_explained_once(self):
        for line, reply, why in [
            ("pin", "sbp", "the form is 'pin #n'"),
            ("bct 12 0", "sbp", "X must be from 0 to 11"),
            ("bct 0 -1", "sbp", "Y must be from 0 to 9"),
            ("sst 2.5", "sbp", "T must be a whole number"),
            ("ppo #99", "sbp", "no living player has that number"),
            ("ppo#2", "suc", "a space or a newline must follow ppo"),
            ("MSZ", "suc", "did you mean msz?"),
            ("\0mct", "suc", "NUL byte"),
            ("", "suc", "the line is empty"),
        ]:
            tour = Tour(paused=True)
            gui = tour.connect()
            gui.data()
            self.assertEqual(gui.ask(line, line, "sgt"), [reply, reply, "sgt 10000"])
            self.assertEqual(tour.said().replace(" ! ", " ").count(why), 1, line)
            gui.hang_up()
            self.assertIn("Requests: 3, of which 2 refused.", tour.said())

    def test_a_handshake_that_goes_wrong_is_explained(self):
        for data, why in [
            (b"", "has not answered WELCOME with GRAPHIC"),
            (b"GRAPHIC", "'GRAPHIC' with no newline after it"),
            (b"GRAPHIC\\n", "a backslash and an n"),
            (b"graphic\n", "must be GRAPHIC"),
            (b"GRAPHIC\r\n", r"ends lines with \r\n"),
            (b"GRAPHIC\n\0", "NUL byte"),
            (b"GRAPHIC\nmct", "'mct' with no newline after it"),
        ]:
            tour = Tour(paused=True)
            tour.connect(None).protocol.dataReceived(data)
            tour.clock.advance(PATIENCE_SECONDS)
            self.assertIn(why, tour.said().replace(" ! ", " "))

    def test_the_closing_words_tell_of_a_gui_that_does_not_catch_up(self):
        if sys.platform != "linux":
            raise SkipTest("only Linux tells what waits in a socket")
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        for reads in (True, False):
            client = self.enterContext(socket.create_connection(listener.getsockname()))
            server = self.enterContext(listener.accept()[0])
            server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            ends = (IPv4Address("TCP", *each.getsockname()) for each in (server, client))
            tour, transport = Tour(scene="victory"), StringTransport(*ends)
            transport.write = server.sendall
            Peer(TourProtocol(tour.guide), transport).send("GRAPHIC")
            while "red has won" not in tour.said():
                tour.tick()
            client.recv(1 << 16 if reads else 1)
            tour.settle()
            said = tour.said()
            self.assertEqual("bytes unread" in said, not reads)
            self.assertRegex(said, "The tour is over.*zappy check ./zappy_gui")


class ProgramTests(SynchronousTestCase):
    def test_a_tour_on_a_real_socket(self):
        tour = Program(self, "zappy", "tour", *LOOPBACK, "--paused", "-f", 10_000, "--hold", 0)
        gui = Socket(self, tour.port())
        self.assertEqual((gui.read(), gui.ask("GRAPHIC")), ("WELCOME", "msz 12 10"))
        tour.type("jump victory", "play")
        self.assertEqual(gui.read_until("seg"), "seg red")
        tour.expect("The tour is over")
        gui.close()
        tour.type("quit")
        self.assertEqual(tour.finish(), 0)

    def test_an_unknown_scene_is_one_line(self):
        done = run("zappy", "tour", "--scene", "edge")
        message = "zappy tour: there is no scene 'edge'; did you mean edges?\n"
        self.assertEqual((done.returncode, done.stderr), (84, message))
