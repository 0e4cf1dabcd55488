"""A map of any size has every resource, and what was recorded before it did still verifies."""

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import ROOT
from tests.processes import call
from zappy.bots import Resource, Scene
from zappy.bots.strategies.moves import gather
from zappy.game.engine.game import Game
from zappy.game.rules.sets import ALL_VERSIONS, RULES
from zappy.game.settings import GameSettings
from zappy.replay.reader import Replay

RELEASED = ROOT / "tests/released/567d209/standard-4x4.zr"
#: With what a newcomer has, this lasts through the seven rituals.
RATION = 15


def totals(rules, width, height):
    game = Game(GameSettings(width=width, height=height, teams=("red",)), rules)
    game.join("red")
    return game.world.board.totals


class SupplyTests(SynchronousTestCase):
    def test_under_all_rules_the_smallest_maps_hold_some_of_each_resource(self):
        for rules in RULES.values():
            for tiles in range(1, 41):
                self.assertNotIn(0, totals(rules, tiles, 1), (rules.name, tiles))

    def test_the_reference_rules_round_down_on_every_map_that_epitechs_server_takes(self):
        for width in range(10, 43):
            for height in range(10, 43):
                self.assertEqual(
                    RULES["reference"].supply.quotas(width * height),
                    [width * height * share // 100 for share in (50, 30, 15, 10, 10, 8, 5)],
                )

    def winner(self, rules, side):
        """One player gathers everything, and then feeds and raises five more."""
        scene = Scene(side, side, rules=rules)

        async def follow(player):
            for _ in range(RATION):
                await player.take(Resource.FOOD)
            while True:
                await player.next_event()

        async def lead(player):
            while True:
                bag = await player.inventory()
                lacking = bag.lacks(*range(1, 8))
                if not lacking and bag.food > 8 * RATION:
                    break
                await gather(player, {Resource.FOOD, *lacking})
            for _ in range(5 * RATION):
                await player.set(Resource.FOOD)
            for _ in range(5):
                scene.add(follow, at=(scene.players[0].x, scene.players[0].y))
            await player.next_event(within=8 * RATION)
            while True:
                for stone in (await player.look())[0].lacks(player.level):
                    player.set(stone)
                await player.incantation()

        scene.add(lead)
        scene.run(20_000)
        return scene.winner

    def test_a_small_map_can_be_won_with_what_grows_on_it(self):
        for rules in ("standard", "reference"):
            for side in (1, 4):
                self.assertEqual(self.winner(rules, side), "red", (rules, side))


class VersionTests(SynchronousTestCase):
    def test_every_version_up_to_the_latest_is_kept(self):
        wanted = {(name, 1 + n) for name, rules in RULES.items() for n in range(rules.version)}
        self.assertEqual(set(ALL_VERSIONS), wanted)

    def test_the_first_versions_leave_a_small_map_without_thystame(self):
        for name in ("standard", "reference"):
            self.assertEqual(totals(ALL_VERSIONS[name, 1], 4, 4), [8, 4, 2, 1, 1, 1, 0])

    def test_a_released_replay_of_a_map_without_thystame_verifies_and_is_explained(self):
        for action, expected in {
            "verify": Replay(RELEASED).result.digest,
            "explain": "Rules standard (version 1)",
        }.items():
            done = call("zappy", "replay", action, RELEASED)
            self.assertEqual((done.returncode, done.stderr), (0, ""))
            self.assertIn(expected, done.stdout)
