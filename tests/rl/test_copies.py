"""Copies, pickles and replays of an episode."""

import copy
import pickle
from itertools import count

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import scratch_folder
from tests.rl.helpers import do, play_on
from zappy.replay.reader import Replay
from zappy.replay.verify import verify
from zappy.rl import Start, ZappyEnv, as_bot, parallel_env

COPIERS = (copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env)))

COUNTING_BOT = """
steps = []
async def play(player):
    while True:
        steps.append(1)
        await (player.forward() if len(steps) % 3 else player.left())
"""


def look_around(observation, mask):
    return 1


class CopyTests(SynchronousTestCase):
    def assert_copies_play_alike(self, **options):
        env = parallel_env(3, max_agents=6, **options)
        _, infos = play_on(env, env.reset(seed=5)[1], 80)
        stories = []
        # The original goes last, so it shows too that the copies have left it alone.
        for each in [*(copier(env) for copier in COPIERS), env]:
            story, _ = play_on(each, infos, 80, seed=1)
            state = each.state().tobytes()
            each.reset()
            stories.append((story, state, each.state().tobytes()))
        self.assertEqual(len(stories[0][0]), 80)
        self.assertTrue(stories[0] == stories[1] == stories[2])

    def test_a_copy_plays_on_like_the_original(self):
        self.assert_copies_play_alike()
        self.assert_copies_play_alike(rules="classic", step_units=7)

    def test_so_does_one_with_scripted_players(self):
        self.assert_copies_play_alike(
            teammates=["forager", as_bot(look_around)], opponents="raider"
        )

    def test_a_bot_files_variables_belong_to_one_copy(self):
        path = scratch_folder(self) / "counting.py"
        path.write_text(COUNTING_BOT)
        self.assert_copies_play_alike(opponents=[path, path])

    def test_a_bot_that_cannot_be_repeated_is_named_as_the_cause(self):
        lives = count()

        async def moody(player):
            command = player.left if next(lives) else player.right
            while True:
                await command()

        env = ZappyEnv(opponents=moody)
        env.reset(seed=1)
        do(env, "look")
        self.assertIn("player.random", str(self.assertRaises(RuntimeError, copy.deepcopy, env)))

    def test_an_environment_can_be_sent_to_a_worker_before_its_first_reset(self):
        original = ZappyEnv(opponents="champion", start=Start(level=2))
        env = pickle.loads(pickle.dumps(original))
        self.assertEqual(env.reset(seed=1)[0].tolist(), original.reset(seed=1)[0].tolist())


class ReplayTests(SynchronousTestCase):
    def test_a_replay_verifies_and_ends_in_the_episodes_world(self):
        for options in ({}, {"opponents": "forager"}):
            env = parallel_env(2, max_units=1050, start=Start(level=2), **options)
            _, infos = play_on(env, env.reset(seed=2)[1], 30)
            env = copy.deepcopy(env)
            play_on(env, infos, 10_000)
            env.save_replay(path := scratch_folder(self) / "episode.zr")
            verify(replay := Replay(path))
            picture = replay.opening()
            list(replay.events(picture))
            self.assertEqual(list(picture.stocks), env.world.stocks)
            self.assertEqual(replay.result.units, env.world.units)

    def test_it_overwrites_nothing(self):
        env, path = ZappyEnv(), scratch_folder(self) / "kept.zr"
        env.reset()
        path.write_text("kept")
        self.assertRaises(FileExistsError, env.save_replay, path)
        self.assertEqual(path.read_text(), "kept")
