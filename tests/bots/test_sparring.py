"""The sparring partners. Results are quoted against them, so their games are pinned."""

from twisted.trial.unittest import SynchronousTestCase

from zappy.bots import Ejected, Items, Message, Scene
from zappy.bots.loading import load_strategy


def places(scene, numbers):
    return {(scene.players[each].x, scene.players[each].y) for each in numbers}


class SparringTests(SynchronousTestCase):
    def test_a_raider_robs_and_ejects_a_crowd(self):
        scene = Scene(bare=True, slots=3)
        scene.put(5, 4, Items(sibur=2))
        crowd = [scene.add(load_strategy("idle"), at=(5, 4)) for _ in range(3)]
        raider = scene.add(load_strategy("raider"), "blue", at=(5, 5), facing=1)
        scene.run(200)
        self.assertEqual(scene.players[raider].items.sibur, 2)
        self.assertNotIn((5, 4), places(scene, crowd))

    def test_a_raider_repeats_nothing_that_epitechs_server_refuses(self):
        heard = set()

        async def talk(player):
            while True:
                await player.broadcast("a_b")
                await player.broadcast("a b")
                heard.update(e.raw_bytes for e in player.take_events() if isinstance(e, Message))

        scene = Scene(slots=3, seed=1)
        scene.add(talk, items=Items(food=30))
        scene.add(load_strategy("raider"), "blue", items=Items(food=30))
        scene.run(2000)
        self.assertEqual(heard & {b"a_b", b"a b"}, {b"a_b"})

    def test_the_sweeper_wins_alone_with_a_crowd_in_a_pinned_time(self):
        scene = Scene(30, 30, slots=3)
        scene.add(load_strategy("sweeper"))
        scene.run(3000)
        self.assertEqual((scene.winner, scene.units, len(scene.players)), ("red", 2652, 40))

    def test_sweepers_rob_and_eject_a_crowd_in_their_way(self):
        scene = Scene(slots=3, seed=1)
        scene.put(0, 0, Items(thystame=3))
        crowd = [scene.add(load_strategy("idle"), "blue", at=(0, 0)) for _ in range(3)]
        scene.add(load_strategy("sweeper"), at=(5, 5))
        scene.run(1200)
        self.assertEqual(scene.tile(0, 0).thystame, 0)
        self.assertNotIn((0, 0), places(scene, crowd))

    def test_six_hunters_find_a_silent_crowd_and_keep_coming_back(self):
        pushes = []

        async def bystander(player):
            while True:
                if isinstance(await player.next_event(), Ejected):
                    pushes.append(scene.units)

        scene = Scene(15, 15, slots=4)
        for _ in range(4):
            scene.add(bystander, at=(7, 7), items=Items(food=99))
        scene.add(load_strategy("hunter"), "blue")
        scene.run(1500)
        self.assertEqual(sum(each.team == "blue" for each in scene.players.values()), 6)
        self.assertEqual(sorted(set(pushes)), [843, 1060, 1307, 1390, 1434])
