"""What an observation, a mask and the state hold."""

from random import Random

from twisted.trial.unittest import SynchronousTestCase

from tests.rl.helpers import act, do
from zappy.bots import Items
from zappy.game.rules.geometry import STEP
from zappy.rl import Start, ZappyEnv, parallel_env

SEEN, PLAYERS = 0, 1


def allowed(env, info):
    return {name for name, bit in zip(env.action_names, info["action_mask"], strict=True) if bit}


class ObservationTests(SynchronousTestCase):
    def test_remembered_tiles_follow_the_players_moves(self):
        # Under these rules nothing changes on the ground unless a player changes it.
        env = ZappyEnv(rules="classic", width=12, height=9, sight=2, start=Start(level=3))
        env.reset(seed=3)
        dice, checked = Random(0), 0
        for _ in range(100):
            parts, *_ = do(env, dice.choice(["look", "forward", "left", "right", "take sibur"]))
            player = env.world.players[0]
            dx, dy = STEP[player.facing]
            for row, column in zip(*parts["tiles"][..., SEEN].nonzero(), strict=True):
                ahead, right = 2 - row, column - 2
                x, y = player.x + ahead * dx - right * dy, player.y + ahead * dy + right * dx
                stock = env.world.stock(x % 12, y % 9)
                self.assertEqual(parts["tiles"][row, column].tolist(), [1, 0, 0, *stock])
                checked += 1
        self.assertGreater(checked, 500)

    def test_a_tile_is_unknown_until_a_look_is_paid_for(self):
        env = ZappyEnv(sight=1)
        env.reset(seed=1)
        before, *_ = do(env, "forward", "forward")
        after, *_, info = do(env, "look")
        self.assertEqual(before["tiles"][..., SEEN].tolist(), [[0, 0, 0], [0, 0, 0], [1, 1, 1]])
        self.assertEqual(after["tiles"][..., SEEN].tolist(), [[1, 1, 1], [0, 1, 0], [1, 1, 1]])
        self.assertEqual((before["since_look"], after["since_look"], info["units"]), (14, 0, 7))

    def test_food_is_counted_down_without_asking(self):
        env = ZappyEnv(start=Start(ground=Items(food=1)))
        env.reset(seed=1)
        parts, *_ = do(env, "take food", *["fork"] * 6)
        self.assertEqual((parts["items"][0], env.world.players[0].inventory[0]), (8, 8))
        self.assertEqual(parts["since_inventory"], 266)

    def test_sounds_and_pushes_are_told_once(self):
        starts = {"red_0": Start(at=(5, 5), facing=1), "red_1": Start(at=(5, 5), facing=2)}
        env = parallel_env(2, words=["come", "go"], start=starts)
        env.reset(seed=1)
        told = []
        for name in ("eject", "say go", "look"):
            parts = env.unpack(act(env, red_0=name, red_1="take thystame")[0]["red_1"])
            heard = [tuple(each) for each in zip(*parts["heard"].nonzero(), strict=True)]
            told.append((parts["pushed"].nonzero()[0].tolist(), heard))
            self.assertFalse(parts["tiles"].any())
        self.assertEqual(told, [([7], []), ([], [(1, 7)]), ([], [])])

    def test_a_refusal_shows(self):
        env = ZappyEnv(start=Start(ground=Items()))
        env.reset(seed=1)
        failed = [do(env, name)[0]["failed"] for name in ("incantation", "left", "set sibur")]
        self.assertEqual(failed, [1, 0, 1])


class MaskTests(SynchronousTestCase):
    def test_it_rules_out_what_the_player_knows_to_be_useless(self):
        start = Start(items=Items(food=5, linemate=1), ground=Items(phiras=1))
        env = ZappyEnv(words=[], start=start)
        _, info = env.reset(seed=1)
        always = {"inventory", "look", "forward", "left", "right", "eject", "fork", "call"}
        self.assertEqual(allowed(env, info) - always, {"take phiras", "set food", "set linemate"})
        *_, info = do(env, "take phiras", "set linemate")
        expected = {"take linemate", "incantation", "set food", "set phiras"}
        self.assertEqual(allowed(env, info), always | expected)
        self.assertEqual(env.action_masks().tolist(), info["action_mask"].astype(bool).tolist())

    def test_it_gives_away_nothing_about_an_unseen_tile(self):
        env = ZappyEnv(rules="standard")
        env.reset(seed=1)
        *_, info = do(env, "forward", "forward")
        ruled_out = set(env.action_names) - allowed(env, info)
        self.assertEqual({name.split()[0] for name in ruled_out}, {"set"})


class StateTests(SynchronousTestCase):
    def test_it_holds_the_ground_every_player_eggs_and_rituals(self):
        starts = {
            "red_0": Start(
                at=(1, 2), facing=3, items=Items(food=4, linemate=1), ground=Items(linemate=1)
            ),
            "opponents": Start(at=(6, 0), level=5),
        }
        env = parallel_env(2, width=7, height=4, slots=3, opponents="idle", start=starts)
        env.reset(seed=1)
        act(env, red_0="incantation")
        parts = env.unpack_state(env.state())
        self.assertEqual([*map(tuple, parts["ground"].reshape(-1, 7))], env.world.stocks)
        self.assertEqual((parts["levels"][6, 0, 1, 4], parts["levels"].sum()), (1, 3))
        self.assertEqual(parts["eggs"].sum(axis=(0, 1)).tolist(), [1, 2])
        self.assertEqual((parts["units"], parts["ritual_left"][1, 2]), (15, 293))
        row = {name[6:]: part[0].tolist() for name, part in parts.items() if "agent_" in name}
        expected = {"position": [1, 2], "facing": [0, 0, 1, 0], "level": [1, 0, 0, 0, 0, 0, 0, 0]}
        expected |= {"items": [4, 1, 0, 0, 0, 0, 0], "life": 5 * 126 - 15, "busy": 293}
        self.assertEqual(row, expected)
