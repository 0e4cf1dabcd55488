"""A dialect that is only an entry in the table works for the server and for the kit."""

from dataclasses import replace

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import Table
from zappy.bots import Died, Ejected, Items, Message, PlayerGone, Resource, Scene
from zappy.bots.kit.brain import Brain, Seeds
from zappy.bots.loading import load_strategy
from zappy.wire.dialects import DIALECTS, EPITECH

PIRATE = replace(
    EPITECH,
    name="pirate",
    greeting=b"AHOY",
    verbs={verb: word[::-1].upper() for verb, word in EPITECH.verbs.items()},
    resources=(b"Rum", b"gold", b"ruby", b"pearl", b"opal", b"onyx", b"black-spot"),
    player=b"mate",
    egg=b"barrel",
    look=b"<%b>",
    tile_separator=b";",
    inventory=b"(%b)",
    inventory_entry=b"%b=%d",
    ritual_started=b"yo ho ho",
    elevated=b"rank %d now",
    message=b"shout(%d) %b",
    pushed=b"overboard/%d",
    dead=b"sunk",
)


class NewDialectTests(SynchronousTestCase):
    def setUp(self):
        DIALECTS["pirate"] = PIRATE
        self.addCleanup(DIALECTS.pop, "pirate")

    def test_the_forager_wins_in_it(self):
        scene = Scene(dialect="pirate")
        scene.add(load_strategy("forager"))
        scene.run(10_000)
        self.assertEqual(scene.winner, "red")

    def test_the_kit_knows_it_by_a_servers_greeting_and_reads_every_kind_of_line(self):
        seen = []

        async def bot(player):
            seen.extend([await player.take(Resource.THYSTAME), await player.inventory()])
            try:
                while True:
                    seen.append(await player.next_event())
            except PlayerGone:
                seen.append(player.dialect)

        table = Table(dialect="pirate")
        peer, other = table.connect(), table.join(at=(0, 0), facing=1)
        brain = Brain(bot, "red", Seeds(0), peer.protocol.dataReceived, None)
        brain.feed(peer.data())
        table.console("tp 1 0 0", "setTile thystame 1 0 0")
        table.world.players[1].facing = 1
        for step in ((), (), ("TSACDAORB  a, b", "TCEJE")):
            other.send(*step)
            brain.feed(peer.data())
            table.wait(14)
        table.console("kill 1")
        brain.feed(peer.data())
        brain.disconnected()
        self.assertEqual(
            seen,
            [True, Items(food=10, thystame=1), Message(0, b" a, b"), Ejected(5), Died(), "pirate"],
        )


class RulesAreNoDialectTests(SynchronousTestCase):
    def test_the_champion_plays_by_the_rules_whatever_the_dialect(self):
        for rules, dialect in (("classic", "epitech"), ("reference", "french")):
            scene = Scene(12, 12, rules=rules, dialect=dialect)
            scene.add(load_strategy("champion"))
            scene.run(20_000)
            self.assertEqual(scene.winner, "red", rules)

    def test_age_counts_the_durations_of_the_games_own_rules(self):
        for rules, units in {"reference": 42, "standard": 43, "01-edu": 48}.items():
            ages = []

            async def bot(player, ages=ages):
                await player.look()
                born = player.age
                await player.connect_nbr()
                await player.fork()
                ages.append(player.age - born)

            scene = Scene(rules=rules, dialect="epitech")
            scene.add(bot)
            scene.run(100)
            self.assertEqual(ages, [units])
