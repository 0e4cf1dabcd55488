"""The classic game, byte for byte. On a map of one tile, nothing is left to chance but facing."""

import re

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import Peer, Table
from tests.processes import LOOPBACK, Program, Socket
from zappy.bots import Resource, Scene
from zappy.bots.loading import load_strategy
from zappy.game.rules.elevation import mismatch
from zappy.game.rules.geometry import NORTH, equal_sector
from zappy.server import AIFactory
from zappy.wire.dialects import DIALECTS

SECTORS = (
    """222111888 222111888 222218888 332218877 333307777 334456677 444456666 444555666 444555666"""
)


class Classic(Table):
    def __init__(self, **settings):
        super().__init__(
            wild=True, **{"rules": "classic", "width": 1, "height": 1, "clients": 1} | settings
        )

    def enter(self, team="red", factory=None):
        peer = Peer((factory or self.factory).buildProtocol(None))
        peer.send(team)
        self.reactor.advance(1 / 16)
        peer.welcome = peer.lines()
        self.world.players[peer.protocol.player].facing = NORTH
        return peer

    def lay(self, **stones):
        self.put((0, 0), **{each.label: 0 for each in list(Resource)[1:]} | stones)

    def play(self, peer, line, units=7):
        peer.send(line)
        self.wait(units)
        return peer.lines()


def seen(gui):
    """Tiles may be reported at any time, and a newcomer's facing is random."""
    lines = [line for line in gui.lines() if not line.startswith("bct")]
    return [re.sub(r"^(pnw \d+ 0 0) \d", r"\1 O", line) for line in lines]


class TranscriptTests(SynchronousTestCase):
    def test_the_opening(self):
        table = Classic()
        gui, stranger, peer = table.watch(), table.connect(), table.connect()
        self.assertEqual(
            gui.greeting, ["msz 1 1", "sgt 32", "bct 0 0 0 18 16 20 10 12 2", "tna blue", "tna red"]
        )
        self.assertEqual((stranger.ask("nope"), stranger.closed), (["BIENVENUE", "ko"], True))
        self.assertEqual(peer.ask("red\r", "connect_nbr"), ["BIENVENUE", "0"])
        table.reactor.advance(0.05)
        self.assertEqual(peer.lines(), ["1 1", "0"])
        self.assertEqual(seen(gui), ["pnw 0 0 0 O 1 red", "pin 0 0 0 9 0 0 0 0 0 0"])
        self.assertEqual(
            gui.ask("bct 0 0", "plv #0", "ppo 9", "sst 0", "sst 64", "x"),
            ["bct 0 0 10 18 16 20 10 12 2", "plv 0 1", "sbp", "sgt 32", "sgt 64", "suc"],
        )

    def test_commands(self):
        table = Classic()
        peer, gui = table.enter(), table.watch()
        for line, units, reply, shown in (
            (
                "inventaire",
                1,
                "{nourriture 10,linemate 0,deraumere 0,sibur 0,mendiane 0,phiras 0,thystame 0}",
                [],
            ),
            ("DROITE", 7, "ok", ["ppo 0 0 0 2"]),
            ("gauche vite", 7, "ok", ["ppo 0 0 0 1"]),
            ("prend LINEMATE", 7, "ok", ["pgt 0 1", "pin 0 0 0 9 1 0 0 0 0 0"]),
            ("pose linemate", 7, "ok", ["pdr 0 1", "pin 0 0 0 9 0 0 0 0 0 0"]),
            ("prend nourriture", 7, "ok", ["pgt 0 0", "pin 0 0 0 10 0 0 0 0 0 0"]),
            *(
                (line, 7, "ko", [])
                for line in ("pose sibur", "prend banane", "prend  linemate", "expulse")
            ),
            *(
                (line, 0, "ko", [])
                for line in ("prend", "broadcast", "", " avance", "xyz", "incantation")
            ),
        ):
            self.assertEqual(table.play(peer, line, units - 1) if units else [], [], line)
            self.assertEqual(
                (table.wait(1) or peer.lines()) if units else peer.ask(line), [reply], line
            )
            self.assertEqual(seen(gui), shown, line)
        self.assertEqual(table.world.stock(0, 0)[0], 10)
        other = table.enter("blue")
        self.assertEqual(
            table.play(peer, "broadcast a,  b ") + table.play(peer, "expulse"), ["ok", "ok"]
        )
        self.assertEqual(other.lines(), ["message 0,a,  b ", "deplacement 0"])
        self.assertEqual(len(table.play(peer, "\n".join(["inventaire"] * 12), 12)), 10)

    def test_a_ritual_is_exact_and_holds_only_its_caller(self):
        table = Classic()
        caller, other = table.enter(), table.enter("blue")
        table.console("setLevel 0 2", "setLevel 1 2")
        table.lay(linemate=2, deraumere=1, sibur=1)
        gui = table.watch()
        self.assertEqual(other.ask("incantation"), ["ko"])
        table.lay(linemate=1, deraumere=1, sibur=1)
        self.assertEqual(other.ask("incantation"), ["elevation en cours"])
        self.assertEqual(table.play(caller, "gauche"), ["ok"])
        self.assertEqual(
            table.play(caller, "incantation", 300),
            ["elevation en cours", "niveau actuel : 3", "ko"],
        )
        self.assertEqual(other.lines(), ["niveau actuel : 3"])
        self.assertEqual(
            seen(gui),
            [
                "pic 0 0 2 1 0",
                "ppo 0 0 0 4",
                "pic 0 0 2 0 1",
                "pie 0 0 1",
                "plv 0 3",
                "plv 1 3",
                "pie 0 0 0",
            ],
        )
        self.assertEqual(table.world.stock(0, 0)[1:], (1, 1, 1, 0, 0, 0))
        self.assertEqual(
            mismatch(1, 2, (5, 1, 0, 1, 0, 0, 0), 1),
            "needs exactly 1 of level 1, found 2; 1 of another level on the tile; 1 sibur too many",
        )

    def test_an_egg_hatches_is_claimed_or_starves(self):
        table = Classic()
        parent = table.enter()
        table.console("setInventory 0 food 99")
        gui = table.watch()
        self.assertEqual(table.play(parent, "fork\nfork\nconnect_nbr", 641), ["ok", "ok", "0"])
        self.assertEqual(
            table.play(parent, "connect_nbr", 1) + table.play(parent, "connect_nbr", 200),
            ["0", "1"],
        )
        self.assertEqual(
            table.watch().greeting[-4:], ["enw 1 0 0 0", "eht 1", "enw 2 0 0 0", "eht 2"]
        )
        self.assertEqual(table.enter().welcome, ["BIENVENUE", "1", "1 1"])
        table.wait(1200)
        self.assertEqual(parent.ask("connect_nbr"), ["0"])
        self.assertEqual(
            seen(gui),
            [
                "pfk 0",
                "enw 1 0 0 0",
                "pfk 0",
                "enw 2 0 0 0",
                "eht 1",
                "eht 2",
                "ebo 1",
                "pnw 1 0 0 O 1 red",
                "pin 1 0 0 8 0 0 0 0 0 0",
                "pdi 1",
                "edi 2",
            ],
        )
        self.assertEqual(table.world.stock(0, 0)[0], 10)

    def test_an_abandoned_player_is_inherited_and_a_dead_ones_slot_returns(self):
        for clock in ("realtime", "lockstep"):
            table = Classic(clock=clock, teams=("red",), join_ms=0)
            first = table.enter()
            table.play(first, "prend sibur")
            gui = table.watch()
            first.hang_up()
            heir = table.enter()
            self.assertIn("sibur 1", table.play(heir, "inventaire", 1)[0])
            self.assertEqual(seen(gui)[:2], ["ebo 0", "pnw 0 0 0 O 1 red"])
            self.assertEqual(
                table.play(heir, "\n".join(["pose nourriture"] * 10), 70), [*["ok"] * 9, "mort"]
            )
            self.assertEqual(table.enter().protocol.player, 1)

    def test_the_end(self):
        table = Classic(clients=6)
        winners = [table.enter() for _ in range(6)]
        table.console(*(f"setLevel {number} 7" for number in range(6)))
        table.lay(linemate=2, deraumere=2, sibur=2, mendiane=2, phiras=2, thystame=1)
        gui = table.watch()
        table.play(winners[0], "incantation", 300)
        self.assertEqual(
            (winners[5].lines(), winners[5].closed), (["niveau actuel : 8", "mort"], True)
        )
        self.assertEqual(
            seen(gui)[1:],
            [
                "pie 0 0 1",
                *(f"plv {n} 8" for n in range(6)),
                "seg red",
                *(f"pdi {n}" for n in range(6)),
            ],
        )

    def test_sound_comes_in_equal_sectors(self):
        rows = [
            "".join(str(equal_sector(dx, dy, NORTH)) for dx in range(-4, 5)) for dy in range(-4, 5)
        ]
        self.assertEqual(rows, SECTORS.split())

    def test_every_dialect_shares_one_world(self):
        table = Classic(width=5, height=5, clients=9, rules="reference")
        table.console("noRefill true", "noFood true")
        for x, y in ((2, 2), (1, 1), (2, 1), (3, 1)):
            table.put(
                (x, y),
                **{r.label: 0 for r in Resource} | {"food": int(x == 2), "sibur": int(x == 1)},
            )
        for name, lines, look, inventory in (
            (
                "french",
                "voir\ninventaire",
                "{ joueur nourriture, sibur, nourriture,}",
                "{nourriture 9,linemate 0,",
            ),
            (
                "french-subject",
                "voir\ninventaire",
                "{joueur nourriture, sibur, nourriture, }",
                "{nourriture 1260, linemate 0, ",
            ),
            ("42", "see\ninventory", "{food, sibur, food, }", "{food 9, linemate 0, "),
            ("01-edu", "see\ninventory", "{food, amber, food, }", "{food 9, jade 0, "),
        ):
            peer = table.enter(factory=AIFactory(table.server, dialect=name))
            table.console(f"tp {peer.protocol.player} 2 2")
            replies = table.play(peer, lines, 8)
            self.assertEqual((replies[0], replies[1][: len(inventory)]), (look, inventory))
            table.console(f"tp {peer.protocol.player} 4 4")

    def test_01_edu_differs_in_forks_kicks_and_deaths(self):
        table = Classic(rules="01-edu", clients=4)
        peers = [table.enter() for _ in range(4)]
        self.assertEqual(
            (table.play(peers[0], "fork", 47), table.wait(1) or peers[0].lines()), ([], ["ok"])
        )
        self.assertEqual((table.play(peers[0], "kick"), peers[1].lines()), (["ok"], ["moving 1"]))
        table.console(*(f"setLevel {number} 4" for number in range(4)))
        table.lay(linemate=1, deraumere=1, sibur=2, phiras=1)
        self.assertEqual(peers[0].ask("enchantment"), ["evolution in progress"])
        self.assertEqual(table.play(peers[1], "kick"), ["ko"])
        table.console("kill 3")
        table.wait(300)
        self.assertEqual(peers[0].lines(), ["current level : 5"])


class ProgramTests(SynchronousTestCase):
    def test_the_drop_in_reads_t_as_the_frequency_and_opens_each_port(self):
        server = Program(
            self, "zappy_server_classic", "--interface", "127.0.0.1", "-p", 0, "-p", 0, "-t", 500
        )
        for port in (server.port(), server.port()):
            gui = Socket(self, port)
            self.assertEqual(
                [gui.read(), gui.ask("GRAPHIC"), gui.read()], ["BIENVENUE", "msz 20 20", "sgt 500"]
            )

    def test_the_default_bot_wins_a_classic_game_over_tcp(self):
        waits = ("--think-ms", 0, "--join-ms", 0, "--start-ms", 60_000)
        flags = ("--clock", "lockstep", *waits, "--seed", 1, "-x", 12, "-y", 12)
        server = Program(self, "zappy_server_classic", *LOOPBACK, *flags, "-n", "a")
        Program(self, "zappy_ai", "-p", server.port(), "-h", "127.0.0.1", "-n", "a")
        server.expect("a won after")

    def test_the_kit_reads_every_dialect_alike(self):
        def play(dialect):
            scene = Scene(8, 8, rules="classic", dialect=dialect)
            scene.add(load_strategy("classicist"))
            scene.run(1500)
            return scene.players

        french = play("french")
        self.assertGreater(max(player.level for player in french.values()), 1)
        for name in DIALECTS.keys() - {"compact"}:
            self.assertEqual(play(name), french, name)
