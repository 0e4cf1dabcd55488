"""The rules, on the bare engine."""

import hashlib

from twisted.trial.unittest import SynchronousTestCase

from zappy.game import actions as act
from zappy.game import events as ev
from zappy.game.commands import Command, Reason, Verb
from zappy.game.engine.game import Game
from zappy.game.resources import Resource
from zappy.game.rules.elevation import shortfall
from zappy.game.settings import GameSettings

UNIT = 1000
INCANT = Command(Verb.INCANTATION)

RITUALS = {
    1: (1, {"linemate": 1}),
    2: (2, {"linemate": 1, "deraumere": 1, "sibur": 1}),
    3: (2, {"linemate": 2, "sibur": 1, "phiras": 2}),
    4: (4, {"linemate": 1, "deraumere": 1, "sibur": 2, "phiras": 1}),
    5: (4, {"linemate": 1, "deraumere": 2, "sibur": 1, "mendiane": 3}),
    6: (6, {"linemate": 1, "deraumere": 2, "sibur": 3, "phiras": 1}),
    7: (6, {"linemate": 2, "deraumere": 2, "sibur": 2, "mendiane": 2, "phiras": 2, "thystame": 1}),
}


def events_of(game, kind):
    return [event for event in game.world.events if isinstance(event, kind)]


def circle(level, players, stones, **settings):
    """Players of one level on 0,0, with exactly these stones under them."""
    game = Game(GameSettings(clients=10, **settings))
    game.operate(act.SetRefills(False))
    for resource in Resource:
        game.operate(act.SetTile(resource, stones.get(resource.label, 0), 0, 0))
    for _ in range(players):
        player = game.join("red")
        game.operate(act.Teleport(player, 0, 0))
        game.operate(act.SetLevel(player, level))
    return game


def levels(game):
    return [player.level for player in game.players.values()]


class RitualTests(SynchronousTestCase):
    def test_each_row_of_the_table_is_enough_and_is_spent(self):
        for rules in ("standard", "reference"):
            for level, (players, stones) in RITUALS.items():
                game = circle(level, players, stones, rules=rules)
                game.submit(0, INCANT)
                game.advance(300 * UNIT - 1)
                self.assertEqual(levels(game), [level] * players)
                game.advance(300 * UNIT)
                self.assertEqual(levels(game), [level + 1] * players)
                self.assertEqual(game.world.stock(0, 0), (0,) * 7)

    def test_one_stone_or_player_fewer_is_refused_at_once(self):
        for level, (players, stones) in RITUALS.items():
            scenes = [(players, stones | {name: n - 1}) for name, n in stones.items()]
            for count, lying in scenes + [(players - 1, stones)] * (players > 1):
                game = circle(level, count, lying)
                game.submit(0, INCANT)
                reasons = [event.reason for event in events_of(game, ev.Refused)]
                self.assertEqual(reasons, [Reason.RITUAL_UNMET])

    def test_the_table_gives_minimums(self):
        game = circle(1, 2, {"linemate": 2, "sibur": 1})
        game.submit(0, INCANT)
        game.advance(300 * UNIT)
        self.assertEqual(levels(game), [2, 2])
        self.assertEqual(game.world.stock(0, 0), (0, 1, 0, 1, 0, 0, 0))

    def test_a_shortfall_names_all_that_lacks(self):
        self.assertEqual(
            shortfall(4, 3, (0, 1, 1, 1, 0, 1, 0)),
            "needs 4 players of level 4, found 3; 1 sibur short",
        )
        self.assertEqual(shortfall(8, 6, (9,) * 7), "level 8 is the highest")

    def test_a_frozen_command_keeps_the_time_that_it_had_left(self):
        game = circle(1, 2, {"linemate": 1})
        game.submit(1, Command(Verb.FORK))
        game.advance(40 * UNIT)
        game.submit(0, INCANT)
        game.advance(400 * UNIT)
        self.assertEqual([event.time for event in events_of(game, ev.Done)], [342 * UNIT])

    def test_the_rest_succeed_without_the_caller(self):
        game = circle(2, 3, RITUALS[2][1])
        game.submit(0, INCANT)
        game.leave(0, "gone")
        game.advance(300 * UNIT)
        self.assertEqual(levels(game), [3, 3])

    def test_a_participant_off_the_tile_fails_alone(self):
        game = circle(1, 2, {"linemate": 1})
        game.submit(0, INCANT)
        game.operate(act.Teleport(0, 1, 1))
        game.advance(300 * UNIT)
        [end] = events_of(game, ev.RitualEnded)
        self.assertEqual((end.raised, end.failed), ([1], [0]))

    def test_a_latecomer_replaces_nobody(self):
        game = circle(2, 3, RITUALS[2][1])
        game.operate(act.Teleport(2, 5, 5))
        game.submit(0, INCANT)
        game.operate(act.Kill(1))
        game.operate(act.Teleport(2, 0, 0))
        game.advance(300 * UNIT)
        [end] = events_of(game, ev.RitualEnded)
        self.assertEqual(end.shortfall, "needs 2 players of level 2, found 1")
        self.assertEqual(game.world.stock(0, 0), (0, 1, 1, 1, 0, 0, 0))

    def test_a_participants_own_incantation_runs_afterwards_and_draws_in_the_rest(self):
        game = circle(1, 2, {"linemate": 2, "deraumere": 1, "sibur": 1})
        game.submit(1, INCANT)
        game.submit(0, INCANT)
        game.advance(600 * UNIT)
        self.assertEqual(levels(game), [3, 3])
        self.assertEqual([event.caller for event in events_of(game, ev.RitualStarted)], [1, 0])

    def test_a_frozen_player_still_starves(self):
        game = circle(1, 1, {"linemate": 1})
        game.operate(act.SetInventory(0, Resource.FOOD, 1))
        game.submit(0, INCANT)
        game.advance(300 * UNIT)
        self.assertEqual([event.time for event in events_of(game, ev.Gone)], [126 * UNIT])
        self.assertEqual([event.raised for event in events_of(game, ev.RitualEnded)], [[]])


class NatureTests(SynchronousTestCase):
    def test_an_idle_player_dies_1260_units_after_its_own_arrival(self):
        for rules in ("standard", "reference"):
            game = Game(GameSettings(rules=rules))
            game.advance(55)
            game.join("red")
            game.advance(2000 * UNIT)
            self.assertEqual(
                events_of(game, ev.Gone),
                [ev.Gone(1260 * UNIT + 55, 0, ev.Cause.STARVED, idle=1_260_000)],
            )

    def test_inventory_tells_the_life_that_is_left(self):
        for rules in ("standard", "reference"):
            game = Game(GameSettings(rules=rules))
            game.submit(game.join("red"), Command(Verb.INVENTORY))
            game.advance(UNIT)
            self.assertEqual([event.life for event in events_of(game, ev.Carrying)], [1259])

    def test_no_food_does_not_kill_before_the_next_meal(self):
        for rules in ("standard", "reference"):
            game = Game(GameSettings(rules=rules))
            game.operate(act.SetInventory(game.join("red"), Resource.FOOD, 0))
            game.advance(2000 * UNIT)
            self.assertEqual([event.time for event in events_of(game, ev.Gone)], [126 * UNIT])

    def test_hunger_comes_back_with_a_whole_interval(self):
        game = Game(GameSettings())
        game.join("red")
        game.advance(100 * UNIT)
        game.operate(act.SetHunger(False))
        game.advance(500 * UNIT)
        game.operate(act.SetHunger(True))
        game.advance(700 * UNIT)
        self.assertEqual([event.time for event in events_of(game, ev.Ate)], [626 * UNIT])

    def test_densities_round_down_but_not_to_nothing(self):
        for size, totals in (((13, 17), [110, 66, 33, 22, 22, 17, 11]), ((1, 1), [1] * 7)):
            world = Game(GameSettings(width=size[0], height=size[1])).world
            self.assertEqual([sum(column) for column in zip(*world.stocks, strict=True)], totals)

    def test_a_refill_replaces_what_is_missing_and_leaves_a_surplus(self):
        game = Game(GameSettings(width=1, height=10))
        for y in range(10):
            game.operate(act.SetTile(Resource.FOOD, 0, 0, y))
            game.operate(act.SetTile(Resource.SIBUR, 2, 0, y))
        game.advance(20 * UNIT - 1)
        self.assertEqual(game.world.board.totals, [0, 3, 1, 20, 1, 1, 1])
        game.advance(20 * UNIT)
        self.assertEqual(game.world.board.totals, [5, 3, 1, 20, 1, 1, 1])

    def test_a_seed_gives_the_same_map_in_every_release(self):
        world = Game(GameSettings(seed=42)).world
        opening = repr((world.stocks, [(egg.x, egg.y) for egg in world.eggs.values()]))
        self.assertEqual(hashlib.sha256(opening.encode()).hexdigest()[:16], "828d4bc4b8972dd7")


class EndingTests(SynchronousTestCase):
    def test_victory_takes_six_living_players_of_one_team(self):
        game = circle(8, 5, {})
        game.operate(act.SetLevel(game.join("blue"), 8))
        game.leave(0, "gone")
        game.operate(act.SetLevel(game.join("red"), 8))
        self.assertIsNone(game.world.winner)
        game.operate(act.SetLevel(game.join("red"), 8))
        self.assertEqual(game.world.winner, "red")
        self.assertEqual(game.join("blue"), Reason.GAME_OVER)

    def test_at_the_time_limit_the_best_living_player_wins_and_a_tie_goes_to_the_last(self):
        for red_level, red_leaves, winner in (
            (2, False, "red"),
            (1, False, "blue"),
            (5, True, "blue"),
        ):
            game = circle(red_level, 1, {}, match_duration=2)
            game.join("blue")
            if red_leaves:
                game.leave(0, "gone")
            game.advance(1000 * UNIT)
            self.assertEqual(
                events_of(game, ev.GameOver),
                [ev.GameOver(200 * UNIT, winner, ev.Ending.TIME_LIMIT)],
            )

    def test_the_time_limit_is_in_seconds_whatever_the_frequency(self):
        game = circle(1, 1, {}, match_duration=10, freq=10)
        game.advance(50 * UNIT)
        game.operate(act.SetFrequency(100))
        game.advance(1000 * UNIT)
        self.assertEqual(game.now, 550 * UNIT)

    def test_a_game_that_nobody_joined_does_not_end(self):
        game = Game(GameSettings(match_duration=1))
        game.advance(1000 * UNIT)
        self.assertIsNone(game.world.winner)


class EggTests(SynchronousTestCase):
    def test_the_oldest_egg_hatches_first_and_where_it_was_laid(self):
        game = Game(GameSettings(clients=1))
        game.join("red")
        game.operate(act.AddEgg("red", 3, 4))
        game.operate(act.AddEgg("red", 5, 6))
        player = game.players[game.join("red")]
        self.assertEqual((player.x, player.y), (3, 4))

    def test_an_egg_that_the_operator_breaks_gives_no_player_under_any_rules(self):
        for rules in ("reference", "classic"):
            game = Game(GameSettings(clients=1, rules=rules))
            game.operate(act.AddEgg("red", 3, 4))
            egg = max(game.view.eggs)
            game.operate(act.BreakEgg(egg))
            self.assertRaises(act.ActionError, game.operate, act.BreakEgg(egg))
            game.advance(1000 * UNIT)
            self.assertEqual((game.view.free_slots("red"), game.players), (1, {}), rules)

    def test_no_egg_appears_if_the_parent_leaves(self):
        game = Game(GameSettings(clients=1))
        game.submit(game.join("red"), Command(Verb.FORK))
        game.leave(0, "gone")
        game.advance(100 * UNIT)
        self.assertEqual(game.join("red"), Reason.TEAM_FULL)

    def test_the_limit_on_eggs_holds_at_the_start_of_a_fork_and_at_its_end(self):
        game = Game(GameSettings(teams=("red",), clients=2, max_eggs=1))
        game.join("red"), game.join("red")
        for player in (0, 1, 0):
            game.submit(player, Command(Verb.FORK))
        game.advance(100 * UNIT)
        refusals = [(e.time, e.player, e.reason) for e in events_of(game, ev.Refused)]
        too_many = Reason.TOO_MANY_EGGS
        self.assertEqual(refusals, [(42 * UNIT, 0, too_many), (42 * UNIT, 1, too_many)])
        self.assertEqual(len(game.world.eggs), 1)


class QueueTests(SynchronousTestCase):
    def test_refusals_of_a_full_queue_are_held_as_a_count(self):
        game = Game(GameSettings())
        player = game.join("red")
        for _ in range(5000):
            game.submit(player, Command(Verb.LEFT))
        self.assertEqual(len(game.players[player].queue), 10)
        game.advance(100 * UNIT)
        self.assertEqual(events_of(game, ev.Overflowed), [ev.Overflowed(70 * UNIT, 0, 4990)])

    def test_ten_commands_fit_beside_an_incantation(self):
        game = circle(1, 1, {"linemate": 1}, rules="reference")
        for command in [INCANT] + [Command(Verb.LEFT)] * 11:
            game.submit(0, command)
        game.advance(500 * UNIT)
        self.assertEqual(len(events_of(game, ev.Done)), 10)
        self.assertEqual(len(events_of(game, ev.Ignored)), 1)
