import json
import re

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import ROOT, scratch_folder
from tests.processes import LOOPBACK, Program, run
from zappy.bots import Items, Message, Scene, bench
from zappy.bots.bench import play_one
from zappy.bots.loading import load_strategy
from zappy.bots.strategies import STRATEGIES
from zappy.bots.strategies.champion.body import Body
from zappy.game import events as ev
from zappy.game.actions import ActionError
from zappy.game.rules import REFERENCE
from zappy.game.settings import GameSettings
from zappy.net.errors import UserError

champion = STRATEGIES["champion"]
EXAMPLES = ROOT / "docs/examples"


def climbers(scene):
    return {n: p for n, p in scene.players.items() if p.level > 1 and p.team == "red"}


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
            scene._simulation.observers.append(sent.extend)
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

    def test_it_recovers_from_an_ejection_and_a_robbery(self):
        async def pusher(player):
            await player.eject()

        scene = self.start()
        scene.run(1000)
        nest = next(iter(climbers(scene).values()))
        scene.add(pusher, "blue", at=(nest.x, nest.y))
        scene.put(nest.x, nest.y, Items())
        scene.run(5000)
        self.assertEqual(scene.winner, "red")
        self.assertTrue(any("failed" in line for line in scene.log))

    def test_broadcasts_change_nothing_for_it(self):
        def game(talks):
            async def parrot(player):
                text = b"\xff\xfe"
                while True:
                    heard = [e.text for e in player.take_events() if isinstance(e, Message)]
                    text = heard[-1] if heard and player.random.random() < 0.5 else text
                    await (player.broadcast(text) if talks else player.look())

            scene = self.start()
            scene.add(parrot, "blue", at=(0, 0), items=Items(food=99))
            scene.run(3200)
            return scene.winner, scene.units

        self.assertEqual(game(talks=True), game(talks=False))
        self.assertEqual(game(talks=True)[0], "red")

    def test_a_body_finds_home_after_a_push_from_any_side(self):
        async def homebody(player):
            body = Body(player)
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
            self.assertNotEqual(scene.players[me][1:3], (0, 0))
            scene.run(50)
            self.assertEqual(scene.players[me][1:3], (0, 0))

    def test_solo_wins_with_a_process_for_each_player(self):
        flags = ("--clock", "lockstep", "-n", "red", "--start-ms", 60_000, "--think-ms", 0)
        server = Program(self, "zappy_server", *LOOPBACK, *flags)
        bot = Program(
            self, "zappy_ai", "-p", server.port(), "-h", "127.0.0.1", "-n", "red", "--solo"
        )
        server.expect("red won")
        self.assertEqual(bot.finish(), 0)


class SparringTests(SynchronousTestCase):
    def test_a_raider_robs_and_ejects_a_crowd(self):
        scene = Scene(bare=True, slots=3)
        scene.put(5, 4, Items(sibur=2))
        crowd = [scene.add(STRATEGIES["idle"], at=(5, 4)) for _ in range(3)]
        raider = scene.add(STRATEGIES["raider"], "blue", at=(5, 5), facing=1)
        scene.run(200)
        self.assertEqual(scene.players[raider].items.sibur, 2)
        self.assertNotIn((5, 4), [scene.players[each][1:3] for each in crowd])


class ToolTests(SynchronousTestCase):
    def test_the_tutorial_shows_the_example_files_and_they_work(self):
        blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.S)
        files = [EXAMPLES / "first_bot.py", EXAMPLES / "test_first_bot.py"]
        self.assertEqual(blocks, [file.read_text() for file in files])
        tested = run("pytest", "-q", "-p", "no:cacheprovider", files[1], cwd=EXAMPLES)
        self.assertIn("1 passed", tested.stdout)
        bench = run(
            "zappy", "bench", "--strategy", files[0], "--games", 4, "--max-units", 900, "--json"
        )
        self.assertEqual([game["level"] for game in json.loads(bench.stdout)["results"]], [2] * 4)

    def test_bench_reports_a_bots_exception_with_its_seed(self):
        bot = scratch_folder(self) / "bad.py"
        bot.write_text("async def play(player):\n    await player.look()\n    1 / 0\n")
        result = run("zappy", "bench", "--strategy", bot, "--games", 2, "--seed", 5)
        self.assertEqual(result.returncode, 84)
        self.assertRegex(result.stderr, r"(?s)With seed 5.*bad.py\", line 3.*ZeroDivisionError")

    def test_bench_gives_each_bot_its_own_neighbours_afresh_in_each_game(self):
        folder = scratch_folder(self)
        for version in ("old", "new"):
            (folder / version).mkdir()
            (folder / version / "helper.py").write_text(f"games = [{version!r}]")
            (folder / version / "bot.py").write_text(
                "import helper\n"
                f"async def play(player):\n    assert helper.games.pop() == {version!r}"
            )
        bots = ("--strategy", "new/bot.py", "--against", "old/bot.py")
        result = run("zappy", "bench", *bots, "--games", 2, "--jobs", 1, cwd=folder)
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_an_opponents_crash_is_reported_and_is_no_loss(self):
        bot = scratch_folder(self) / "bad.py"
        bot.write_text("import sys\nasync def play(player):\n    sys.exit(3)\n")
        outcome = play_one(GameSettings(), ["idle", str(bot)], 100, 1)
        self.assertEqual(outcome.units, 100)
        self.assertIn("SystemExit: 3", outcome.error)

    def test_a_bot_that_never_awaits_is_stopped_at_its_line(self):
        bot = scratch_folder(self) / "spin.py"
        bot.write_text("async def play(player):\n    while True: sum(range(99))\n")
        self.patch(bench, "STUCK_SECONDS", 1)
        games = bench.play_many(GameSettings(), [str(bot)], 100, range(50), 1)
        self.assertIn("spin.py, line 2", str(self.assertRaises(UserError, list, games)))

    def test_a_forgotten_await_is_named(self):
        async def hasty(player):
            while True:
                player.forward()

        scene = Scene()
        scene.add(hasty)
        self.assertIn("await missing", str(self.assertRaises(RuntimeError, scene.run, 1)))

    def test_a_scene_refuses_a_player_off_the_map_and_stays_as_it_was(self):
        scene = Scene()
        self.assertRaises(ActionError, scene.add, STRATEGIES["idle"], at=(99, 0))
        self.assertEqual(scene.players, {})

    def test_a_bad_strategy_is_named(self):
        bot = scratch_folder(self) / "bot.py"
        for text, cause in (
            ("x = 1", "must define: async def play"),
            ("\nimport nope", "line 2: Mod"),
        ):
            bot.write_text(text)
            self.assertIn(cause, str(self.assertRaises(UserError, load_strategy, str(bot))))
        self.assertIn(
            "did you mean champion", str(self.assertRaises(UserError, load_strategy, "champ"))
        )
