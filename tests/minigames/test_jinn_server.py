import socket

from hypothesis import given, settings
from hypothesis import strategies as st
from twisted.internet.task import Clock
from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import Peer, capture_log
from tests.processes import TIMEOUT, Program
from zappy.minigames.jinn import wire
from zappy.minigames.jinn.server import JinnServer
from zappy.minigames.jinn.settings import JinnSettings

SPELLS = "Boule de Feu;Sceau de Controle;Sceau de Vision"
HIDDEN = "infocase;0;0;@@@@@@@;500;-1;-1;-1;-1;1;-1;#"
MOVES = [
    *(f"joueur;{name};{name[0]};{SPELLS};#" for name in ("a1", "a2", "b1", "c1")),
    *(f"action;Boule de Feu;-1;-1;{x};0;#" * n for x in (0, 5) for n in (1, 10, 22)),
    *("action;Sceau de Controle;-1;-1;0;0;#", "action;Boule de Feu;0;0;", "message;", ";", "#"),
    *("fintour;#", "quitterpartie;#", "quitter;#", "sort;#", "equipe;#", "x" * 5000),
]


class Wizard(Peer):
    def write(self, text):
        self.protocol.dataReceived(text.encode())
        return self.read()

    def read(self):
        return self.data().decode()


class ServerTests(SynchronousTestCase):
    def host(self, **changes):
        self.clock = Clock()
        self.server = JinnServer(JinnSettings(seed=1, **changes), self.clock)
        self.server.startService()

    def connect(self):
        return Wizard(self.server.buildProtocol(None))

    def pair(self):
        alice, bob = self.connect(), self.connect()
        alice.write(f"joueur;Alice;Rouge;{SPELLS};#")
        self.opening = bob.write(f"joueur;Bob;Bleu;{SPELLS};#")
        alice.read()
        return alice, bob

    def test_a_game_goes_as_on_the_original(self):
        self.host(width=2, height=1)
        alice, bob = self.pair()
        snapshot = ["infojoueur"] * 2 + ["infocase"] * 2
        self.assertEqual(
            [message.split(";")[0] for message in self.opening.split("#")[:-1]],
            ["joueur", *snapshot, "demaragepartie", *snapshot, *snapshot, "tourde"],
        )
        self.assertEqual(bob.write("equipe;#"), "equipe;Rouge;Bleu;#")
        self.assertIn(
            "reussitesort;Sceau de Vision;0;0;TRUE;#infocase;0;0;@@@@@@@;500;500;500;100;1;1;1;#"
            f"{HIDDEN}infojoueur;Bob;",
            bob.write("action;Sceau de Vision;-1;-1;0;0;#"),
        )
        bob.write("action;Boule de Feu;-1;-1;0;0;#" * 10)
        captured = bob.write("action;Sceau de Controle;-1;-1;0;0;#")
        self.assertIn("#infocase;0;0;Bob;500;500;0;100;1;1;1;#", captured)
        self.assertEqual(alice.write("fintour;#"), "")
        bob.write("quitter;#")
        self.assertRegex(
            alice.read(), f"^quitterpartie;Bob;#.*{HIDDEN}.*tourde;Alice;#finpartie;Rouge;#$"
        )
        self.assertTrue(alice.closed and bob.closed)

    def test_game_follows_game_and_onlookers_stay(self):
        self.host()
        onlooker = self.connect()
        for _ in range(2):
            alice, bob = self.pair()
            self.assertEqual(onlooker.write("joueur;#"), "erreur;la partie est pleine;#")
            bob.hang_up()
            self.assertIn("finpartie;Rouge;#", alice.read())
            self.assertEqual(onlooker.write("informationpartie;#"), "informationpartie;2;0;3;#")

    def test_leaving_keeps_the_connection(self):
        self.host()
        alice = self.connect()
        for _ in range(2):
            self.assertIn("joueur;A;R;1", alice.write(f"joueur;A;R;{SPELLS};#"))
            self.assertEqual(alice.write("quitterpartie;#equipe;#"), "equipe;#")

    def test_chat_goes_to_players_only_and_without_controls(self):
        self.host()
        onlooker, (alice, bob) = self.connect(), self.pair()
        said = "message;Alice;é [2J  !;#"
        self.assertEqual(alice.write("message;é\x1b[2J\n\0!;#"), said)
        self.assertEqual((onlooker.write("message;x;#"), bob.read()), ("", said))

    def test_the_turn_limit_is_not_renewed_by_casting(self):
        self.host(turn_limit=10)
        alice, bob = self.pair()
        self.clock.advance(9)
        bob.write("action;Boule de Feu;-1;-1;0;0;#")
        self.clock.advance(1)
        self.assertIn("tourde;Alice;#", bob.read())
        self.clock.advance(9)
        alice.write("fintour;#")
        self.clock.advance(9)
        self.assertEqual(self.server.game.current.name, "Bob")

    def test_stopping_names_no_winner_and_leaves_no_timer(self):
        self.host(turn_limit=10)
        log, wizards = capture_log(self), self.pair()
        stopped = self.server.stopService()
        for each in wizards:
            each.hang_up()
        self.successResultOf(stopped)
        self.assertEqual((self.clock.getDelayedCalls(), len(log)), ([], 2))

    def test_bad_input_costs_only_its_sender(self):
        self.host()
        (alice, bob), long, silent = self.pair(), self.connect(), self.connect()
        self.assertEqual(bob.write("equ") + bob.write("ipe#eq"), "equipe;Rouge;Bleu;#")
        self.assertEqual(bob.write("?#"), "erreur;message inconnu;#")
        self.assertEqual(bob.write("action;a;-1;-1;0;#"), "erreur;action: champ manquant;#")
        long.write("x\n" * 2049)
        self.assertTrue(long.dropped)
        self.clock.advance(30)
        self.assertEqual([each.dropped for each in (alice, bob, silent)], [False, False, True])

    @settings(max_examples=40)
    @given(
        st.lists(
            st.tuples(
                st.integers(0, 2), st.sampled_from([m.encode() for m in MOVES]) | st.binary()
            ),
            min_size=20,
            max_size=60,
        )
    )
    def test_no_input_breaks_the_server(self, steps):
        self.host(seats=3, width=2, height=1, turn_limit=4)
        wizards = [self.connect() for _ in range(3)]
        for wizard, join in zip(wizards, MOVES, strict=False):
            wizard.write(join)
        for index, data in steps:
            wizards[index].protocol.dataReceived(data)
            self.clock.advance(1)
            for number, wizard in enumerate(wizards):
                events = wire.EventDecoder().feed(wizard.data())
                self.assertNotIn(wire.Junk, map(type, events))
                if wizard.closed or wizard.dropped:
                    wizard.hang_up()
                    wizards[number] = self.connect()
            game = self.server.game
            self.assertTrue(game.current.alive if game.turn else not game.current)
        self.assertEqual(self.server.pool.drops["bug"], 0)

    def test_twistd_takes_the_originals_flags(self):
        flags = ["-p", 0, "-a", "127.0.0.1", "-j", 4, "-s", 2, "-L", 5, "-H", 4]
        port = Program(self, "twistd", "-n", "--pidfile=", "zappy-jinn", *flags).port()
        with socket.create_connection(("127.0.0.1", port), TIMEOUT) as client:
            client.sendall(f"informationpartie;#joueur;A;R;{SPELLS};#quitter;#".encode())
            with client.makefile("rb") as file:
                events = wire.EventDecoder().feed(file.read())
        self.assertEqual((events[0], events[-1].x, events[-1].y), (wire.GameInfo(4, 0, 2), 4, 3))
