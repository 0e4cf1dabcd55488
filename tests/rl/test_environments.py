"""The contracts of PettingZoo and Gymnasium, and what a step is."""

import contextlib
import io
import sys
import warnings
from importlib import import_module
from unittest.mock import patch

import gymnasium
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, parallel_seed_test
from twisted.trial.unittest import SynchronousTestCase

from tests.rl.helpers import act, do, play_on
from zappy.bots import RITUALS, Items, Resource
from zappy.game.rules.sets import RULES
from zappy.rl import Start, ZappyEnv, events, parallel_env, sparse_reward

TOGETHER = Start(at=(2, 3), facing=1, ground=Items())


def started(*arguments, **options):
    env = parallel_env(*arguments, **options)
    env.reset(seed=1)
    return env


def single(**options):
    env = ZappyEnv(**options)
    env.reset(seed=1)
    return env


def living(step):
    return [name for name, info in step[-1].items() if info["alive"]]


class LibraryTests(SynchronousTestCase):
    def test_pettingzoo_accepts_it(self):
        cases = [{"rules": rules} for rules in RULES]
        cases += [{"step_units": 7}, {"teammates": "forager", "opponents": "raider"}]
        for options in cases:
            env = parallel_env({"red": 2, "blue": 1}, max_units=200, **options)
            env.reset(seed=0)
            env.action_space("red_0").seed(0)
            with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
                warnings.simplefilter("error")
                parallel_api_test(env)

    def test_every_step_has_every_agent_as_supersuits_vector_wrapper_demands(self):
        starving = {"red_0": Start(items=Items())}
        env = parallel_env(max_agents=12, start=starving, step_units=7, max_units=300)
        everybody, teams = env.possible_agents, set()
        self.assertEqual([list(each) for each in env.reset(seed=1)], [everybody] * 2)
        while env.agents:
            self.assertEqual(env.agents, everybody)
            step = _, _, terminations, truncations, infos = act(env, red_1="fork")
            self.assertEqual([list(each) for each in step], [everybody] * 5)
            ended = {terminations[name] or truncations[name] for name in everybody}
            self.assertEqual(ended, {not env.agents})
            teams.add(frozenset(living(step)))
        self.assertTrue(any("red_6" in team and "red_0" not in team for team in teams))
        # The wrapper writes each agent's last observation into its info.
        self.assertEqual(len(set(map(id, infos.values()))), len(everybody))

    def test_a_step_without_agents_is_empty_as_supersuits_black_death_demands(self):
        env = started(1, max_units=10)
        act(env)
        self.assertEqual(env.step({}), ({}, {}, {}, {}, {}))

    def test_pettingzoo_finds_it_repeatable(self):
        parallel_seed_test(lambda: parallel_env(3, opponents="champion"), num_cycles=40)

    def test_gymnasium_accepts_it(self):
        for options in ({}, {"teammates": "forager", "opponents": "champion"}):
            with warnings.catch_warnings():
                warnings.simplefilter("error")
                check_env(gymnasium.make("zappy.rl:Zappy-v0", **options).unwrapped)

    def test_observations_and_states_stay_in_their_spaces(self):
        riches = Items(**{each.label: 10**6 for each in Resource})
        env = parallel_env(3, start=Start(level=8, items=riches), opponents="raider")
        _, infos = env.reset(seed=1)
        for seed in range(20):
            _, infos = play_on(env, infos, 5, seed)
            observations, *_, infos = act(env)
            self.assertIn(env.state(), env.state_space)
            for agent, observation in observations.items():
                self.assertIn(observation, env.observation_space(agent))

    def test_resets_without_a_seed_give_new_maps_that_follow_from_the_last_seed(self):
        first, second = started(1), started(1)
        before = first.state().tolist()
        first.reset(), second.reset()
        self.assertEqual(first.state().tolist(), second.state().tolist())
        self.assertNotEqual(first.state().tolist(), before)

    def test_without_the_extra_the_import_says_what_to_install(self):
        with patch.dict(sys.modules, {"gymnasium": None}):
            del sys.modules["zappy.rl"]
            error = self.assertRaises(ImportError, import_module, "zappy.rl")
        self.assertIn("pip install '.[rl]'", str(error))


class StepTests(SynchronousTestCase):
    def test_each_action_takes_the_units_of_its_commands(self):
        names = ["inventory", "look", "take food", "fork", "call", "player_pos", "incantation"]
        for rules, expected in {
            "reference": [1, 7, 7, 42, 1, 1, 302],
            "standard": [1, 7, 7, 44, 2, 1, 302],
        }.items():
            env = single(rules=rules, start=Start(ground=Items(linemate=1)))
            self.assertEqual([do(env, name)[-1]["units"] for name in names], expected)
            self.assertEqual(do(env, "incantation")[-1]["units"], 2)

    def test_a_step_ends_when_some_agent_is_free_and_a_busy_agents_action_is_ignored(self):
        env = started(2, start=TOGETHER)
        *_, infos = act(env, red_0="forward", red_1="inventory")
        self.assertEqual((env.world.units, infos["red_0"]["busy"]), (9, True))
        self.assertEqual(infos["red_0"]["action_mask"].nonzero()[0].tolist(), [0])
        *_, infos = act(env, red_0="right", red_1="look")
        self.assertEqual([infos[name]["busy"] for name in ("red_0", "red_1")], [False, True])
        player = env.world.players[0]
        self.assertEqual((env.world.units, player.x, player.y, player.facing), (15, 2, 2, 1))

    def test_with_step_units_every_step_is_equally_long(self):
        env, seen = started(2, step_units=7), []
        for _ in range(7):
            *_, infos = act(env, red_0="inventory", red_1="fork")
            seen.append((env.world.units, *(infos[name]["busy"] for name in ("red_0", "red_1"))))
        self.assertEqual(seen, [(8 + 7 * n, False, n != 6) for n in range(1, 8)])

    def test_a_bad_step_changes_nothing(self):
        env = started(2)
        for actions, message in [
            ({"red_0": 2}, "'red_1' must act"),
            *(({"red_0": 2, "red_1": bad}, "from 0 to 28") for bad in (-1, 29, 1.0, "look", None)),
        ]:
            self.assertIn(message, str(self.assertRaises(ValueError, env.step, actions)))
        self.assertEqual([player.held for player in env.world.players.values()], [0, 0])

    def test_a_step_outside_an_episode_asks_for_a_reset(self):
        env = single(max_units=10)
        do(env, "left")
        for each in (env, ZappyEnv()):
            self.assertIn("reset()", str(self.assertRaises(RuntimeError, each.step, 0)))


class LifeTests(SynchronousTestCase):
    def test_by_default_every_agent_starts_with_a_player(self):
        env = parallel_env({"red": 2, "blue": 1})
        _, infos = env.reset(seed=1)
        self.assertEqual(env.possible_agents, ["red_0", "red_1", "blue_0"])
        self.assertTrue(all(infos[name]["alive"] for name in env.possible_agents))

    def ends(self, env):
        while env.agents:
            _, _, terminations, truncations, infos = act(env)
        return [(terminations[name], truncations[name], infos[name]["age"]) for name in infos]

    def test_the_time_limit_terminates_the_dead_and_truncates_the_living_and_the_unborn(self):
        env = started(2, max_agents=3, max_units=200, start={"red_0": Start(items=Items())})
        self.assertEqual(self.ends(env), [(True, False, 126), (False, True, 200), (False, True, 0)])

    def test_the_last_death_terminates_everybody(self):
        env = started(1, max_agents=2, start=Start(items=Items()))
        self.assertEqual(self.ends(env), [(True, False, 126), (True, False, 0)])

    def test_an_agent_without_a_player_is_busy_sees_nothing_and_gets_no_more_rewards(self):
        def always(happened, world):
            return dict.fromkeys(range(3), 1.0)

        env = started(2, max_agents=3, start={"red_0": Start(items=Items())}, reward=always)
        while "red_0" in living(step := act(env)):
            pass
        self.assertEqual((step[1]["red_0"], step[-1]["red_0"]["age"]), (1, 126))
        observations, rewards, _, _, infos = env.step({"red_1": 0})
        self.assertEqual(rewards, {"red_0": 0, "red_1": 1, "red_2": 0})
        self.assertEqual([each.any() for each in observations.values()], [False, True, False])
        self.assertEqual([info["player"] for info in infos.values()], [0, 1, None])
        self.assertTrue(infos["red_0"]["busy"] and infos["red_2"]["busy"])

    def test_a_fork_adds_an_agent_until_the_names_run_out(self):
        env, came = started(1, max_agents=2), {}
        while env.world.units < 300:
            came = dict.fromkeys(living(act(env, red_0="fork")), env.world.units) | came
        # The fork ends at 50, joining takes 30 and the opening 8.
        self.assertEqual(came, {"red_0": 50, "red_1": 88})
        self.assertEqual(len(env.world.players), 2)

    def test_where_eggs_must_hatch_a_later_call_adds_the_agent(self):
        env = started(1, max_agents=2, rules="classic")
        step = act(env, red_0="fork")
        while len(living(step)) == 1:
            step = act(env, red_0="call" if env.world.units > 640 else "left")
        self.assertEqual(env.world.units, 50 + 600 + 30)

    def test_the_episode_outlives_its_last_agent_if_another_is_on_its_way(self):
        env = started(1, max_agents=2, slots=2, start=Start(items=Items()))
        while env.world.units < 120:
            act(env)
        act(env, red_0="call")
        self.assertEqual((living(act(env)), env.agents), (["red_1"], ["red_0", "red_1"]))

    def test_the_single_learners_fork_brings_a_scripted_teammate(self):
        env = single(teammates="idle")
        do(env, "fork", "fork")
        self.assertEqual(len(env.world.teams["red"].players), 3)

    def test_a_won_game_ends_everybody_with_the_sparse_reward(self):
        ready = Start(level=7, at=(0, 0), ground=RITUALS[7].stones)
        env = started(
            {"red": 6, "blue": 1},
            start={f"red_{n}": ready for n in range(6)},
            reward=sparse_reward,
        )
        while env.agents:
            _, rewards, terminations, _, infos = act(env, red_0="incantation")
        paid = {name: reward for name, reward in rewards.items() if reward}
        self.assertEqual(paid, {f"red_{n}": 11 for n in range(6)} | {"blue_0": -10})
        self.assertEqual(set(terminations.values()), {True})
        ends = [(infos[name]["won"], infos[name]["level"]) for name in ("red_5", "blue_0")]
        self.assertEqual(ends, [(True, 8), (False, 1)])


class RewardTests(SynchronousTestCase):
    def test_the_shaped_reward_pays_for_useful_items_only_and_cannot_be_farmed(self):
        env = single(
            start=Start(items=Items(food=19), ground=Items(food=2, linemate=2, deraumere=1))
        )
        paid = [
            ("take food", 0.1),
            ("take food", 0),
            ("set food", 0),
            ("set food", -0.1),
            ("take deraumere", 0),
            ("take linemate", 0.1),
            ("take linemate", 0),
            ("set linemate", 0),
            ("incantation", 1),
        ]
        self.assertEqual([(name, do(env, name)[1]) for name, _ in paid], paid)

    def test_a_users_function_gets_the_events_of_the_step(self):
        def moves(happened, world):
            return {each.player: world.units for each in happened if type(each) is events.Moved}

        env = started(2, max_agents=3, reward=moves)
        self.assertEqual(act(env, red_0="look")[1], {"red_0": 0, "red_1": 15, "red_2": 0})

    def test_rewards_by_an_agents_name_are_refused(self):
        env = started(1, reward=lambda *_: {"red_0": 1.0})
        self.assertIn("by player number", str(self.assertRaises(ValueError, act, env)))


class OptionTests(SynchronousTestCase):
    def test_a_start_stages_agents_and_teammates_until_it_is_replaced(self):
        env = parallel_env(1, teammates="idle", opponents="idle")
        start = Start(level=3, items=Items(food=2, sibur=4), at=(4, 5), ground=Items(phiras=7))
        env.reset(seed=1, options={"start": start})
        observations, _ = env.reset()
        self.assertEqual([each.level for each in env.world.players.values()], [3, 3, 1])
        parts = env.unpack(observations["red_0"])
        self.assertEqual((parts["level"].argmax() + 1, *parts["items"]), (3, *start.items.amounts))
        self.assertEqual(parts["tiles"][3, 3].tolist(), [1, 1, 0, *start.ground.amounts])
        env.set_start(None)
        env.reset()
        self.assertEqual([each.level for each in env.world.players.values()], [1, 1, 1])

    def test_a_bad_option_is_named(self):
        for options, message in [
            ({"agents": 0}, "agents must be"),
            ({"agents": {}}, "at least one team"),
            ({"agents": {"opponents": 1}}, "team's name"),
            ({"max_agents": 5}, "max_agents must be a whole number from 6"),
            ({"slots": 6, "teammates": "idle"}, "slots must be a whole number from 7"),
            ({"rules": "epitech"}, "rules must be one of"),
            ({"width": 0}, "width must be"),
            ({"sight": 9}, "sight must be"),
            ({"max_units": 1e4}, "max_units must be"),
            ({"step_units": 0}, "step_units must be"),
            ({"words": "come"}, "list of strings"),
            ({"words": ["come here"]}, "'come here'"),
            ({"words": ["a", "a"]}, "all different"),
            ({"reward": "sparse"}, "reward must be a function"),
            ({"opponents": "champoin"}, "did you mean champion"),
            ({"teammates": print}, "async functions"),
            ({"start": {"red0": Start()}}, "did you mean red_0"),
            ({"start": {"level": 2}}, "no player named 'level'"),
            ({"start": Start(at=(10, 0))}, "off the map"),
        ]:
            self.assertIn(message, str(self.assertRaises(ValueError, parallel_env, **options)))
        for options in (
            {"level": 9},
            {"items": {"food": 1}},
            {"ground": Items(food=-1)},
            {"at": 3},
        ):
            error = self.assertRaises(ValueError, Start, **options)
            self.assertIn(next(iter(options)), str(error))
        self.assertRaises(ValueError, ZappyEnv, agents=2)
        error = self.assertRaises(ValueError, started, start=Start(level=8))
        self.assertIn("red has won", str(error))
