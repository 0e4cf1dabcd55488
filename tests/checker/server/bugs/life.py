"""Bugs in eggs, hunger and resources."""

from dataclasses import replace
from unittest import mock

from tests.checker.server.bench import Wire
from tests.checker.server.bugs.planting import (
    bug,
    instead_of,
    omitting,
    playing,
    writing,
)
from zappy.game import events as ev
from zappy.game.commands import Reason, Verb
from zappy.game.engine import slots
from zappy.game.engine.effects import EFFECTS
from zappy.game.engine.game import Game
from zappy.game.engine.world import World
from zappy.game.resources import NOTHING, Resource
from zappy.game.rules.sets import REFERENCE
from zappy.game.rules.supply import Board, TopUp

# Eggs


omitting(
    "player_outlives_its_client",
    "eggs.player-after-leaving",
    "one player fewer",
    slots.EggsAreSlots,
    "release",
)


@instead_of(EFFECTS, Verb.CONNECT_NBR, "eggs.free-slots", "3, with 1 of")
def connect_nbr_repeats_the_flag(usual, world, player, command):
    world.emit(ev.Counted(world.now, player.id, command, world.settings.clients))


@instead_of(EFFECTS, Verb.FORK, "eggs.fork-adds-slot", "one more than before")
def fork_lays_no_egg(usual, world, player, command):
    world.emit(ev.Done(world.now, player.id, command))


@instead_of(Game, "join", "eggs.joinable", "the team has an egg")
def flag_limits_a_team_for_ever(usual, game, team):
    is_full = game.teams[team].connected >= game.settings.clients
    return Reason.TEAM_FULL if is_full else usual(game, team)


@instead_of(slots.EggsAreSlots, "admit", "eggs.newborn", "food 0,")
def child_gets_no_food(usual, eggs, team):
    has_parent = next(iter(team.eggs.values())).parent != ev.NOBODY
    player = usual(eggs, team)
    if has_parent:
        player.inventory = NOTHING
    return player


@instead_of(slots.EggsAreSlots, "lay_egg", "eggs.own-team", "the other team's Fork")
def eggs_go_to_the_first_team(usual, eggs, team, parent, x, y):
    usual(eggs, team if parent == ev.NOBODY else "red", parent, x, y)


# Under the reference rules, Eject breaks no egg that is hidden.
@bug("eggs.broken-egg", "Connect_nbr says 1", rules="standard")
def broken_egg_is_still_counted(bench):
    def count(world, player, command):
        # The lone player has used its team's first egg, and the other team has one.
        world.emit(ev.Counted(world.now, player.id, command, world.slots._eggs_laid - 2))

    bench.patch(mock.patch.dict(EFFECTS, {Verb.CONNECT_NBR: count}))


@instead_of(slots.EggsAreSlots, "release", "eggs.slot-after-leaving", "one egg is used")
def leaving_gives_the_slot_back(usual, eggs, player, why):
    eggs.lay_egg(player.team, ev.NOBODY, 0, 0)
    usual(eggs, player, why)


@instead_of(slots.EggsAreSlots, "lay_egg", "eggs.birthplace", "the parent's tile")
def egg_is_laid_elsewhere(usual, eggs, team, parent, x, y):
    usual(eggs, team, parent, (x + 3) % 10, y)


# Hunger

writing("death_is_silent", "hunger.death", "the connection was closed", rb"^dead\n", b"")
writing("meals_leave_the_inventory_alone", "hunger.meals", "food eaten", rb"food \d+", b"food 10")


@instead_of(World, "change_inventory", "hunger.food-is-life", "still alive")
def dropped_food_still_feeds(usual, world, player, resource, amount):
    usual(world, player, resource, max(amount, 0) if resource is Resource.FOOD else amount)


@instead_of(World, "change_inventory", "hunger.food-is-life", "units / at")
def taken_food_does_not_feed(usual, world, player, resource, amount):
    usual(world, player, resource, min(amount, 0) if resource is Resource.FOOD else amount)


@bug("hunger.lifetime", "death after 1260")
def meals_come_too_soon(bench):
    bench.patch(mock.patch("zappy.game.engine.world.MEAL_TICKS", 100_000))


@bug("hunger.closed-after-death", "stays open")
def dead_player_stays_connected(bench):
    class Lingering(Wire):
        def server_left(self):
            pass

    bench.wire = Lingering


# Resources

playing(
    "nothing_grows_back",
    "resources.refill",
    "on the map again",
    supply=replace(REFERENCE.supply, period=10**6),
)
playing(
    "thystame_is_missing",
    "resources.kinds",
    "no thystame",
    supply=TopUp((50, 30, 15, 10, 10, 8, 0)),
)
playing("stones_are_as_common_as_food", "resources.density", "50 thystame", supply=TopUp((50,) * 7))


@instead_of(TopUp, "refill", "resources.stay-put", "on a tile")
def refill_deals_the_map_afresh(usual, supply, board):
    board.fill(supply.quotas(len(board.stocks)))
    return ()


@instead_of(TopUp, "refill", "resources.no-growth", "units later")
def refill_adds_the_whole_quota(usual, supply, board):
    return board.scatter(supply.quotas(len(board.stocks)))


@instead_of(Board, "fill", "resources.spread", "on 10 of 100")
def one_number_serves_as_x_and_y(usual, board, amounts):
    for resource, amount in enumerate(amounts):
        for _ in range(amount):
            x, _ = board.random_tile()
            board.add(x, x, resource, 1)
