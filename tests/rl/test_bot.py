"""A policy gets the same observations over the wire as in training."""

import re
import shutil
from collections import defaultdict
from contextlib import chdir
from random import Random

import numpy as np
from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import ROOT, Table, scratch_folder
from tests.rl.helpers import random_actions
from zappy.bots import Items, Scene
from zappy.bots.kit.brain import Brain, Seeds
from zappy.bots.loading import load_strategy
from zappy.game import events as ev
from zappy.game.rules.sets import RULES
from zappy.replay.reader import Replay
from zappy.rl import Start, ZappyEnv, as_bot, parallel_env
from zappy.wire.ai_commands import write_command
from zappy.wire.ai_feed import AIFeed
from zappy.wire.dialects import DIALECTS


class Repeater:
    """A policy that repeats given actions, and keeps what it is shown."""

    def __init__(self, actions):
        self.actions = iter(actions)
        self.shown = []

    def __call__(self, observation, mask):
        self.shown.append((observation.tolist(), mask.tolist()))
        return next(self.actions, 0)


class Wire:
    """A seat whose bytes go to a bot."""

    def __init__(self, policy, rules):
        self.dialect, self.written = DIALECTS[rules.dialect], []
        bot, write = as_bot(policy, sight=2), self.written.append
        brain = Brain(bot, "red", Seeds(0), write, lambda: None, self.dialect, rules)
        brain.feed(self.dialect.greeting + b"\n")
        self.send, self.close = brain.feed, brain.disconnected


def train(env, seed):
    """Play an episode. Return what each player was shown, and what it then did."""
    shown, did, dice = defaultdict(list), defaultdict(list), Random(seed)
    observations, infos = env.reset(seed=seed)
    while env.agents:
        actions = random_actions(env, infos, dice)
        for agent in env.agents:
            if not (info := infos[agent])["busy"]:
                pair = (observations[agent].tolist(), info["action_mask"].tolist())
                shown[info["player"]].append(pair)
                did[info["player"]].append(actions[agent])
        observations, *_, infos = env.step(actions)
    return shown, did


class SameObservationTests(SynchronousTestCase):
    def test_on_a_server(self):
        env, dice = ZappyEnv(slots=1), Random(4)
        observation, info = env.reset(seed=7)
        shown, did, ritual = [], [], env.action_names.index("incantation")
        while "age" not in info:
            shown.append((observation.tolist(), info["action_mask"].tolist()))
            did.append(dice.randrange(env.action_space.n))
            if info["action_mask"][ritual] and dice.random() < 0.5:
                did[-1] = ritual
            observation, *_, info = env.step(did[-1])
        self.assertEqual(info["level"], 2)

        table = Table(wild=True, rules="reference", teams=("red",), clients=1, seed=7)
        peer, policy = table.connect(), Repeater(did)
        brain = Brain(as_bot(policy), "red", Seeds(0), peer.protocol.dataReceived, lambda: None)
        while not peer.closed:
            while data := peer.data():
                brain.feed(data)
                table.wait(0)
            table.wait(1)
        self.assertEqual(policy.shown, shown)

    def assert_same_in_a_crowd(self, rules, seed):
        """Spell an episode's events as a server would, and let a bot read each player's lines."""
        pocket = Items(food=12, linemate=3, deraumere=3, sibur=3)
        crowd = Start(at=(0, 0), items=pocket, ground=Items(linemate=1))
        env = parallel_env(
            {"red": 2, "blue": 1},
            max_agents=4,
            width=3,
            height=3,
            rules=rules,
            sight=2,
            display_eggs=True,
            max_units=1100,
            start={"red_0": crowd, "red_1": crowd},
        )
        shown, did = train(env, seed)
        env.save_replay(path := scratch_folder(self) / "episode.zr")
        events = list(Replay(path).events())
        feed, policies = AIFeed(3, 3, 10**6), {number: Repeater(did[number]) for number in shown}
        wires = {number: Wire(policy, RULES[rules]) for number, policy in policies.items()}
        submitted = defaultdict(lambda: b"red\n")
        for event in events:
            if isinstance(event, ev.Joined):
                feed.seats[event.player] = wires.get(event.player) or Wire(
                    Repeater([]), RULES[rules]
                )
            elif isinstance(event, ev.Submit):
                dialect = feed.seats[event.player].dialect
                submitted[event.player] += write_command(dialect, event.command) + b"\n"
            feed.observe([event])
        for number, policy in policies.items():
            # The episode may have ended before the last answer was used.
            self.assertIn(len(policy.shown) - len(shown[number]), (0, 1))
            self.assertEqual(policy.shown[: len(shown[number])], shown[number])
            written, expected = b"".join(wires[number].written), submitted[number]
            self.assertEqual(written[: len(expected)], expected)
        return {type(event) for event in events}

    def test_in_a_crowd_under_every_rule_set(self):
        kinds = set()
        for seed, rules in enumerate(RULES):
            kinds |= self.assert_same_in_a_crowd(rules, seed)
        wanted = {ev.Pushed, ev.Spoke, ev.LevelChanged, ev.Located, ev.Adopted, ev.Gone}
        self.assertEqual(wanted - kinds, set())


class TeamTests(SynchronousTestCase):
    def players_after(self, action, **options):
        number = ZappyEnv().action_names.index(action)
        scene = Scene(slots=3)
        scene.add(as_bot(lambda *_: number, **options))
        scene.run(85)
        return len(scene.players)

    def test_a_fork_starts_a_teammate_unless_the_bot_stays_alone(self):
        self.assertEqual(
            (self.players_after("fork"), self.players_after("fork", alone=True)), (2, 1)
        )

    def test_it_can_fill_its_teams_slots(self):
        counts = (self.players_after("left"), self.players_after("left", fill_slots=True))
        self.assertEqual(counts, (1, 3))

    def test_a_policy_that_returns_no_action_is_told_so(self):
        scene = Scene()
        scene.add(as_bot(lambda *_: (np.array(2), None)))
        self.assertIn("whole number", str(self.assertRaises(ValueError, scene.run, 10)))


class ExampleTests(SynchronousTestCase):
    def test_the_example_bot_plays_saved_weights(self):
        env, folder = ZappyEnv(sight=1), scratch_folder(self)
        inputs, outputs = *env.observation_space.shape, len(env.action_names)
        forward = 100 * np.eye(outputs)[env.action_names.index("forward")]
        shapes = [(4, inputs), 4, (4, 4), 4, (outputs, 4)]
        np.savez(folder / "policy.npz", *map(np.zeros, shapes), forward)
        scene = Scene()
        bot = load_strategy(shutil.copy(ROOT / "docs/examples/learned_bot.py", folder))
        scene.add(bot, at=(0, 0), facing=2)
        scene.run(8 + 3 * 7)
        self.assertEqual(scene.players[0].x, 3)

    def test_the_code_on_the_learning_page_runs(self):
        page, folder = (ROOT / "docs/ai/learning.md").read_text(), scratch_folder(self)
        defined = {}
        with chdir(folder):
            for source in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
                exec(source, defined)
        self.assertEqual(Replay(folder / "episode.zr").result.units, 500)
        scene = Scene()
        scene.add(defined["play"])
        scene.run(50)
        self.assertIn(0, scene.players)
