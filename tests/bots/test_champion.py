from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import Events
from zappy.bots import Items, Message, Scene
from zappy.bots.loading import load_strategy
from zappy.bots.strategies.navigator import Navigator
from zappy.game import events as ev
from zappy.game.rules.sets import REFERENCE

champion = load_strategy("champion")


def climbers(scene):
    return {n: p for n, p in scene.players.items() if p.level > 1 and p.team == "red"}


def nest_of(scene):
    climber = next(iter(climbers(scene).values()))
    return climber.x, climber.y


class ChampionTests(SynchronousTestCase):
    def start(self, side=20, **options):
        scene = Scene(side, side, **options)
        scene.add(champion)
        return scene

    def test_it_wins_soon_with_twelve_commands_and_plain_ascii(self):
        for side, options in (
            (10, {}),
            (30, {"slots": 3}),
            (20, {"slots": 1, "rules": "standard", "dialect": "compact"}),
        ):
            scene, sent = self.start(side, **options), []
            scene._simulation.session.subscribe(sent := Events())
            scene.run(3200)
            self.assertEqual(scene.winner, "red", options)
            for command in {event.command for event in sent if type(event) is ev.Submit}:
                self.assertIn(command.verb, REFERENCE.durations)
                self.assertRegex(command.text, rb"\A[!-~]*\Z")

    def test_it_replaces_a_dead_climber_or_its_leader(self):
        for choose in (min, max):
            scene = self.start()
            scene.run(1000)
            scene.kill(choose(climbers(scene)))
            scene.run(9000)
            self.assertEqual(scene.winner, "red")

    def test_the_guard_undoes_an_ejection_so_that_no_ritual_fails(self):
        async def pusher(player):
            await player.eject()

        scene = self.start()
        scene.run(950)
        nest = nest_of(scene)
        scene.add(pusher, "blue", at=nest)
        scene.run(10)
        self.assertNotEqual(nest_of(scene), nest)
        scene.run(2200)
        self.assertEqual(scene.winner, "red")
        self.assertNotIn("failed", scene.timeline)

    def test_it_recovers_from_the_theft_of_everything_on_the_nest(self):
        scene = self.start()
        scene.run(1000)
        for _ in range(30):
            scene.put(*nest_of(scene), Items())
            scene.run(10)
        scene.run(3000)
        self.assertEqual(scene.winner, "red")

    def test_replayed_and_odd_broadcasts_do_not_hold_it_up(self):
        async def parrot(player):
            heard = [b"\xff\xfe"]
            while True:
                heard += [e.raw_bytes for e in player.take_events() if isinstance(e, Message)]
                await player.broadcast(player.random.choice(heard))

        scene = self.start()
        scene.add(parrot, "blue", at=(0, 0), items=Items(food=99))
        scene.run(2800)
        self.assertEqual(scene.winner, "red")

    def test_it_plays_on_a_server_whose_welcome_counts_the_newcomer_as_a_free_slot(self):
        async def misinformed(player):
            player.free_slots += 1
            await champion(player)

        for slots in (1, 2, 6):
            scene = Scene(20, 20, slots=slots)
            scene.add(misinformed)
            scene.run(1600)
            self.assertGreaterEqual(len(climbers(scene)), 6, slots)

    def test_a_body_finds_home_after_a_push_from_any_side(self):
        async def homebody(player):
            body = Navigator(player)
            await body.turn(1)
            await body.look()
            await body.go_to((0, 0))
            await player.next_event()

        async def pusher(player):
            await player.inventory()
            await player.eject()

        for facing in (1, 2, 3, 4):
            scene = Scene(bare=True)
            me = scene.add(homebody, at=(0, 0), facing=1)
            scene.add(pusher, "blue", at=(0, 0), facing=facing)
            scene.run(10)
            self.assertNotEqual((scene.players[me].x, scene.players[me].y), (0, 0))
            scene.run(50)
            self.assertEqual((scene.players[me].x, scene.players[me].y), (0, 0))
