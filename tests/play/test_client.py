"""What a person's player knows, and what its client sends, on a fake clock."""

import json
import random
from types import SimpleNamespace

from twisted.internet.defer import succeed
from twisted.internet.task import Clock
from twisted.internet.testing import StringTransport
from twisted.trial.unittest import SynchronousTestCase
from wsproto import ConnectionType, WSConnection
from wsproto.events import BytesMessage, Request, TextMessage

from tests.helpers import Peer, Table, transport_from
from zappy.game.rules.geometry import sound_direction
from zappy.game.rules.sets import RULES
from zappy.net.web import BoundedSite
from zappy.play.client import PersonalClient
from zappy.play.page import PlayPage
from zappy.wire.dialects import DIALECTS

BAG = "[ food 9, linemate 0, deraumere 0, sibur 0, mendiane 0, phiras 0, thystame 0 ]"


class Socket(StringTransport):
    def setTcpNoDelay(self, enabled):
        self.is_prompt = enabled


def connected(reactor, dialect=None, rules=None):
    """Return a client that has connected, the server's end of that, and the join's outcomes."""
    client, peers, outcomes = PersonalClient("red", dialect, rules, reactor), [], []
    client.endpoint = SimpleNamespace(
        connect=lambda factory: succeed(peers.append(Peer(factory.buildProtocol(None), Socket())))
    )
    client.join().addCallback(outcomes.append)
    return client, peers[0], outcomes


class OnOurServer:
    def __init__(self, rules="reference", dialect=None):
        self.table = Table(rules=rules, dialect=dialect)
        self.dialect = DIALECTS[dialect or RULES[rules].dialect]
        self.client, self._client_end, _ = connected(self.table.reactor, self.dialect, RULES[rules])
        self._server_end = self.table.connect()
        self.wait(20)
        self.table.console("/tp 0 5 5")
        self.known, self.truth = self.client.knowledge, self.table.world.players[0]

    def wait(self, units):
        for _ in range(units):
            for _ in range(2):
                self._client_end.protocol.dataReceived(self._server_end.data())
                self._server_end.protocol.dataReceived(self._client_end.data())
            self.table.wait(1)

    def do(self, *lines, units=40):
        for line in lines:
            self.client.send([line.encode()])
        self.wait(units)


class KnowledgeTests(SynchronousTestCase):
    def test_after_any_commands_it_knows_its_tile_and_its_inventory_in_every_dialect(self):
        for dialect in DIALECTS.values():
            game, dice = OnOurServer(dialect.usual_rules, dialect.name), random.Random(dialect.name)
            game.table.put((5, 5), sibur=3, food=2)
            words = {verb.value: word.decode() for verb, word in dialect.verbs.items()}
            sibur = dialect.resources[3].decode()
            lines = [
                words[each] for each in ("left", "look", "eject", "connect_nbr", "incantation")
            ]
            lines += [f"{words['take']} {sibur}", f"{words['set']} {sibur}", "junk"] * 2
            game.do(words["look"])
            for _ in range(8):
                game.do(*dice.choices(lines, k=4), units=50)
                self.assertEqual(game.known.inventory[1:], game.truth.inventory[1:], dialect.name)
                self.assertEqual(game.known.tiles[0], (1, 0, game.table.world.stock(5, 5)))
                notes = " ".join(line.note for line in game.client.wire.lines())
                self.assertNotRegex(notes, "never answered|answers nothing|The ritual failed")

    def test_a_neighbours_ritual_is_not_taken_for_the_answer_to_a_command(self):
        for dialect in ("epitech", "compact"):
            game = OnOurServer(dialect=dialect)
            game.table.put((5, 5), linemate=1)
            game.table.join(at=(5, 5)).send("Incantation")
            game.do("Forward", units=20)
            game.table.put((5, 5), linemate=0)
            game.wait(320)
            self.assertEqual(
                game.known.news.note, "The ritual failed. The protocol gives no reason."
            )
            self.assertEqual((game.known.level, game.known.is_in_ritual), (1, False))
            self.assertFalse([line for line in game.client.wire.lines() if "Forward" in line.note])

    def test_a_ritual_raises_it_and_widens_its_view(self):
        for dialect in ("epitech", "compact"):
            game = OnOurServer(dialect=dialect)
            game.table.put((5, 5), linemate=1)
            game.do("Incantation", units=330)
            self.assertEqual((game.known.level, len(game.known.tiles)), (2, 9))

    def test_without_an_inventory_the_time_to_live_still_falls(self):
        game = OnOurServer()
        game.client.refreshes = False
        game.do(*["Fork"] * 10, units=430)
        self.assertEqual((game.known.inventory[0], game.known.life), (9, 6 * 126))

    def test_a_sound_turns_as_the_player_does_and_ages_as_it_steps(self):
        game = OnOurServer()
        game.table.join(at=(7, 3)).send("Broadcast here")
        for turn in ("Look", "Left", "Left", "Right"):
            game.do(turn)
            (sound,) = game.known.sounds
            self.assertEqual(sound.direction, sound_direction(2, -2, game.truth.facing))
        game.do("Forward")
        self.assertEqual((sound.text, sound.steps), ("here", 1))


class OtherServerTests(SynchronousTestCase):
    def setUp(self):
        self.clock = Clock()
        self.client, self.server, self.outcomes = connected(self.clock)

    def join(self):
        self.assertEqual(self.server.ask("WELCOME", "1", "9 9"), ["red", "Look"])
        self.assertEqual(self.server.ask("[ player,,, ]"), ["Inventory"])
        self.server.send(BAG)

    def test_a_refusal_and_a_hang_up_are_told(self):
        self.server.send("WELCOME", "ko")
        self.assertIn("refused the team 'red'", str(self.outcomes[0]))
        self.client, self.server, _ = connected(self.clock)
        self.join()
        self.server.hang_up()
        self.assertEqual((self.client.why_out, self.clock.calls), ("the server hung up", []))

    def test_the_server_never_has_more_than_ten_commands_and_a_walk_goes_step_by_step(self):
        self.join()
        for _ in range(12):
            self.client.send([b"Left"])
        self.assertEqual(len(self.server.lines()), 10)
        self.assertEqual(self.server.ask(*["ok"] * 12), ["Left", "Left", "Look"])
        self.server.send("[ player,,, ]", BAG)
        self.server.lines()
        self.client.send([b"Forward", b"Right"])
        self.assertEqual([self.server.lines(), self.server.ask("ok")], [["Forward"], ["Right"]])

    def test_a_reply_that_never_comes_is_named(self):
        self.join()
        self.client.send([b"Broadcast hi"])
        self.clock.advance(4)
        self.assertEqual(self.client.awaited(), "the answer to Broadcast hi")
        self.assertEqual(self.server.ask(BAG)[:2], ["Broadcast hi", "Inventory"])
        news = self.client.knowledge.news
        self.assertEqual(
            (news.text, news.note), ("Broadcast hi", "The server never answered this.")
        )

    def test_after_a_lost_reply_it_gets_back_in_step_and_does_not_say_which_was_lost(self):
        self.join()
        for line in (b"Broadcast hi", b"Take food", b"Forward"):
            self.client.send([line])
        self.server.ask("ko", "ok")
        self.clock.advance(4)
        self.assertEqual(
            (self.client.awaited(), self.server.lines()), ("one more answer", ["Inventory"])
        )
        self.assertEqual(self.server.ask(BAG), ["Look"])
        self.assertIn("to this or to a command before it", self.client.knowledge.news.note)
        self.assertEqual(self.client.knowledge.life, 9 * 126)

    def test_a_ritual_that_never_ends_is_named_and_left_once_the_server_plays_on(self):
        self.join()
        self.client.seconds_a_unit = 0.1
        self.client.send([b"Incantation"])
        self.server.ask("Elevation underway")
        self.clock.advance(31)
        self.assertEqual((self.client.awaited(), self.server.lines()), (None, []))
        self.clock.advance(20)
        self.assertEqual(self.client.awaited(), "the ritual's end")
        self.assertEqual(self.server.ask(BAG), ["Inventory", "Look"])
        self.assertIn("never ended your ritual", self.client.knowledge.news.note)

    def test_a_missing_newline_and_an_unknown_word_are_named(self):
        self.server.protocol.dataReceived(b"WELCOME")
        self.clock.advance(3)
        self.assertEqual(self.client.awaited(), "a newline after 'WELCOME'")
        self.server.send("", "1", "9 9", "[ player banana,,, ]")
        self.assertEqual(self.client.knowledge.news.note, "No dialect has the word 'banana'.")

    def test_a_push_is_still_told_once_the_rest_of_a_walk_is_done(self):
        self.join()
        self.client.send([b"Forward", b"Forward"])
        self.server.send("eject: 3", "ok", "ok")
        self.assertIn("pushed you", self.client.knowledge.news.note)

    def test_it_counts_its_food_while_the_person_thinks_unless_told_not_to(self):
        self.join()
        self.clock.advance(1)
        self.assertEqual(self.server.lines(), ["Inventory"])
        self.client.refreshes = False
        self.client.send([b"Forward"])
        self.server.send(BAG, "ok")
        self.clock.advance(100)
        self.assertEqual(
            (self.server.lines(), self.client.knowledge.has_moved), (["Forward"], True)
        )

    def act_from(self, address, *messages, headers=((b"Origin", b"http://127.0.0.1"),)):
        """Return whether that tab is offered the controls, and what the server then gets."""
        site = BoundedSite(PlayPage(self.client, self.clock), self.clock)
        tab = Peer(site.buildProtocol(None), transport_from(address))
        socket = WSConnection(ConnectionType.CLIENT)
        tab.protocol.dataReceived(socket.send(Request("127.0.0.1", "/live", [], list(headers))))
        socket.receive_data(tab.data())
        updates = [each.data for each in socket.events() if isinstance(each, BytesMessage)]
        for message in messages if updates else ():
            tab.protocol.dataReceived(socket.send(TextMessage(json.dumps(message))))
        return updates and json.loads(updates[0])["canAct"], self.server.lines()

    def test_only_this_computers_own_page_can_act(self):
        self.join()
        fork, own = {"type": "type", "line": "Fork"}, (b"Origin", b"http://127.0.0.1")
        self.assertEqual(self.act_from("10.0.0.2", fork), (False, []))
        for headers in ([], [(b"Origin", b"http://127.0.0.1:81")], [own, (b"Forwarded", b"x")]):
            self.assertFalse(any(self.act_from("127.0.0.1", fork, headers=headers)))
        self.assertEqual(self.act_from("127.0.0.1", fork), (True, ["Fork"]))

    def test_a_message_that_makes_no_sense_sends_nothing(self):
        self.join()
        nonsense = [
            {"type": "type", "line": "Left\nLeft"},
            {"type": "do", "deeds": [{"verb": "unknown"}]},
            {"type": "do", "deeds": [{"verb": "take", "resource": 9}]},
            {"type": "join"},
            [],
        ]
        self.assertEqual(self.act_from("127.0.0.1", *nonsense), (True, []))
