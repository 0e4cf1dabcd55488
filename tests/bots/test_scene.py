"""Staged games, and the kit's helpers in them."""

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import scratch_folder
from zappy.bots import RITUALS, Items, Message, Resource, Scene, Tile
from zappy.game.rules.sets import RULES
from zappy.replay.reader import Replay
from zappy.replay.verify import verify


async def shout(player):
    while True:
        await player.broadcast("é")


def ground(scene):
    tiles = {(x, y): scene.tile(x, y) for x in range(10) for y in range(10)}
    return {place: items for place, items in tiles.items() if items}


class HelperTests(SynchronousTestCase):
    def test_a_message_has_a_string_whatever_its_bytes(self):
        self.assertEqual(Message(1, "é".encode() + b"\xff").string, "é\ufffd")

    def test_what_a_tile_or_a_pocket_lacks(self):
        self.assertEqual(RITUALS[3].players, 2)
        self.assertEqual(RITUALS[3].stones, Items(linemate=2, sibur=1, phiras=2))
        tile = Tile(0, 0, 1, 0, Items(food=2, linemate=5, phiras=1))
        self.assertEqual(tile.lacks(3), [Resource.SIBUR, Resource.PHIRAS])
        self.assertEqual((tile.lacks(1), tile.lacks(8)), ([], []))
        self.assertEqual(Items().lacks(*range(1, 9)).count(Resource.SIBUR), 10)

    def test_a_resource_by_its_name(self):
        self.assertIs(Resource.named("Sibur"), Resource.SIBUR)
        error = self.assertRaises(ValueError, Resource.named, "phyras")
        self.assertIn("did you mean phiras", str(error))

    def test_steps_towards_a_sound_arrive_from_every_side(self):
        async def come(player):
            while True:
                player.take_events()
                await player.step_towards((await player.next_event()).direction)

        for rules in ("reference", "classic"):
            scene = Scene(7, 7, rules=rules, slots=10, bare=True)
            scene.add(shout, at=(3, 3))
            for place in range(9):
                scene.add(come, at=(1 + 2 * (place % 3), 1 + 2 * (place // 3)), facing=1)
            scene.run(200)
            self.assertEqual({(each.x, each.y) for each in scene.players.values()}, {(3, 3)})

    def test_a_wait_for_an_event_ends_at_its_limit_or_at_the_event(self):
        waits = []

        async def wait(player):
            for limit in (0, 20, 500):
                waits.append((await player.next_event(within=limit), scene.units))
            await player.next_event()

        scene = Scene(bare=True)
        scene.add(wait, at=(0, 0))
        scene.run(30)
        scene.add(shout, at=(0, 0))
        scene.run(10)
        self.assertEqual(waits, [(None, 0), (None, 20), (Message(0, "é".encode()), 37)])

    def test_a_forgotten_await_is_named(self):
        async def hasty(player):
            while True:
                player.forward()

        scene = Scene()
        scene.add(hasty)
        self.assertIn("await missing", str(self.assertRaises(RuntimeError, scene.run, 1)))


class SceneTests(SynchronousTestCase):
    def test_a_bare_map_holds_only_what_was_put_there_under_all_rules(self):
        async def rise(player):
            await player.take(Resource.FOOD)
            await player.incantation()

        for rules in RULES:
            scene = Scene(rules=rules, bare=True)
            scene.put(1, 1, Items(food=1, linemate=1))
            scene.put(5, 5, Items(food=3))
            scene.add(rise, at=(1, 1))
            scene.kill(scene.add("idle", at=(8, 8)))
            scene.run(400)
            self.assertIn("raised #0", scene.timeline)
            self.assertEqual(ground(scene), {(5, 5): Items(food=3)}, rules)

    def test_the_timeline_has_units_and_the_staged_position(self):
        scene = Scene(bare=True)
        scene.put(2, 3, Items(sibur=2))
        scene.add("idle", at=(4, 5), facing=2, level=3, items=Items(food=1))
        scene.run(1000)
        self.assertEqual(scene.log, ["#0 joined red at 4,5", "#0 starved"])
        self.assertEqual(
            scene.timeline.splitlines(),
            [
                "unit 0: the tile 2,3 holds 2 sibur",
                "unit 0: #0 joined red at 4,5",
                "unit 0: #0 faces east, at level 3, with 1 food",
                "unit 252: #0 starved",
            ],
        )

    def test_a_mistake_in_staging_leaves_the_scene_as_it_was(self):
        scene = Scene()
        self.assertIn(
            "off the map", str(self.assertRaises(ValueError, scene.add, "idle", at=(99, 0)))
        )
        self.assertRaises(ValueError, scene.add, "idle", items={"food": 1})
        before = ground(scene)
        self.assertRaises(ValueError, scene.put, 0, 0, Items(food=77, sibur=10**9))
        self.assertEqual(ground(scene), before)
        self.assertIn("did you mean idle", str(self.assertRaises(ValueError, scene.add, "idel")))
        self.assertEqual(scene.players, {})

    def test_a_replay_holds_the_game_so_far_and_replaces_only_a_replay(self):
        path = scratch_folder(self) / "scene.zr"
        scene = Scene(rules="classic", bare=True)
        scene.add("idle", at=(4, 5), items=Items(food=20))
        for units in (30, 1100):
            scene.run(units - scene.units)
            scene.save_replay(path)
            replay = Replay(path)
            verify(replay)
            self.assertEqual(replay.result.units, units)
        path.write_text("my notes")
        self.assertRaises(FileExistsError, scene.save_replay, path)
        self.assertEqual([each.read_text() for each in path.parent.iterdir()], ["my notes"])
