"""What each command does when its time has run. Every effect ends with one reply, or death."""

from collections.abc import Callable
from functools import lru_cache

from zappy.game import events as ev
from zappy.game.commands import Command, Reason, Verb
from zappy.game.engine.world import World, WorldPlayer
from zappy.game.resources import Resource
from zappy.game.rules.geometry import FACINGS, STEP, cone, turned

# As `Agenda.count_work` counts it.
_WORK_OF_A_PUSH = 16
_FEW_PLAYERS = 32
_KEPT_VIEWS = 4096
# Python 3.11 is slow to look an enum's member up.
_FOOD, _NOT_ON_TILE, _NOT_CARRIED = Resource.FOOD, Reason.NOT_ON_TILE, Reason.NOT_CARRIED

Effect = Callable[[World, WorldPlayer, Command], None]


def _forward(world: World, player: WorldPlayer, command: Command) -> None:
    dx, dy = STEP[player.facing]
    world.place(player, player.x + dx, player.y + dy)
    now, number = world.agenda.now, player.id
    world.events.append(ev.Moved(now, number, player.x, player.y, player.facing))
    world.events.append(ev.Done(now, number, command))


def _turning(quarters_right: int) -> Effect:
    facings = {facing: turned(facing, quarters_right) for facing in FACINGS}

    def turn(world: World, player: WorldPlayer, command: Command) -> None:
        facing = player.facing = facings[player.facing]
        now, number = world.agenda.now, player.id
        world.events.append(ev.Moved(now, number, player.x, player.y, facing))
        world.events.append(ev.Done(now, number, command))

    return turn


@lru_cache(maxsize=_KEPT_VIEWS)
def _in_view(x: int, y: int, facing: int, level: int, width: int, height: int) -> list[int]:
    """Return the index of each tile that a player sees."""
    return [(x + dx) % width * height + (y + dy) % height for dx, dy in cone(facing, level)]


def _look(world: World, player: WorldPlayer, command: Command) -> None:
    stocks, occupants = world.board.stocks, world.occupants
    eggs_by_tile = world.eggs_by_tile if world.settings.display_eggs else ()
    tiles = []
    in_view = _in_view(player.x, player.y, player.facing, player.level, world.width, world.height)
    for index in in_view:
        players = len(occupants[index]) if index in occupants else 0
        if players > _FEW_PLAYERS:
            world.agenda.count_work(players // 4)
        eggs = len(world.eggs_by_tile[index]) if index in eggs_by_tile else 0
        tiles.append((players, eggs, stocks[index]))
    world.events.append(ev.Saw(world.agenda.now, player.id, command, tiles))


def _inventory(world: World, player: WorldPlayer, command: Command) -> None:
    life = world.life_left(player.id)
    world.emit(ev.Carrying(world.agenda.now, player.id, command, player.inventory, life))


def _take(world: World, player: WorldPlayer, command: Command) -> None:
    resource = command.resource
    assert resource is not None
    if not world.board.stocks[player.x * world.height + player.y][resource]:
        world.refuse(player, command, _NOT_ON_TILE)
        return
    world.emit(ev.Took(world.agenda.now, player.id, resource))
    world.change_inventory(player, resource, 1)
    world.change_tile(player.x, player.y, resource, -1)
    if resource is _FOOD:
        world.report_tiles(world.supply.after_food_taken(world.board, 1))
    world.emit(ev.Done(world.agenda.now, player.id, command))


def _set(world: World, player: WorldPlayer, command: Command) -> None:
    resource = command.resource
    assert resource is not None
    if not player.inventory[resource]:
        world.refuse(player, command, _NOT_CARRIED)
        return
    world.emit(ev.Dropped(world.agenda.now, player.id, resource))
    world.change_inventory(player, resource, -1)
    world.change_tile(player.x, player.y, resource, 1)
    if resource is _FOOD:
        world.report_tiles(world.supply.after_food_taken(world.board, -1))
        if world.rules.empty_pocket_kills and not player.inventory[resource]:
            player.queue.clear()
            world.remove(player, ev.Cause.STARVED, "it set down its last food")
            return
    world.emit(ev.Done(world.agenda.now, player.id, command))


def _connect_nbr(world: World, player: WorldPlayer, command: Command) -> None:
    world.emit(ev.Counted(world.agenda.now, player.id, command, world.free_slots(player.team)))


def _player_nbr(world: World, player: WorldPlayer, command: Command) -> None:
    players = world.teams[player.team].connected
    world.emit(ev.Counted(world.agenda.now, player.id, command, players))


def _player_pos(world: World, player: WorldPlayer, command: Command) -> None:
    world.emit(ev.Located(world.agenda.now, player.id, command, player.x, player.y))


def _broadcast(world: World, player: WorldPlayer, command: Command) -> None:
    heard = world.acoustics.directions(player.x, player.y, world.players.values())
    del heard[player.id]
    world.agenda.count_work(len(heard))
    world.emit(ev.Spoke(world.agenda.now, player.id, player.x, player.y, command.text, heard))
    world.emit(ev.Done(world.agenda.now, player.id, command))


def push(world: World, victims: list[WorldPlayer], heading: int, pusher: int) -> None:
    """Move players one tile, and tell each from which side it was pushed."""
    world.agenda.count_work(len(victims) * _WORK_OF_A_PUSH)
    dx, dy = STEP[heading]
    now, size = world.agenda.now, (world.width, world.height)
    sides = {each: world.rules.push_side((dx, dy), size, each) for each in FACINGS if victims}
    for victim in reversed(victims):
        world.place(victim, victim.x + dx, victim.y + dy)
        side = sides[victim.facing]
        world.emit(ev.Pushed(now, victim.id, victim.x, victim.y, victim.facing, side, pusher))


def _eject(world: World, player: WorldPlayer, command: Command) -> None:
    now, rules = world.agenda.now, world.rules
    if not rules.ejects_during_rituals and any(
        (each.x, each.y) == (player.x, player.y) for each in world.rituals
    ):
        world.refuse(player, command, Reason.RITUAL_IN_PROGRESS)
        return
    eggs_break = rules.eggs_break[world.settings.display_eggs]
    victims = [other for other in world.players_at(player.x, player.y) if other is not player]
    eggs = world.eggs_at(player.x, player.y) if eggs_break else []
    if (eggs_break or rules.idle_eject_fails) and not (victims or eggs):
        world.refuse(player, command, Reason.NOTHING_TO_EJECT)
        return
    if rules.eject_announced_first:
        world.emit(ev.Ejected(now, player.id))
    push(world, victims, player.facing, player.id)
    for egg in eggs:
        world.break_egg(egg)
    if not rules.eject_announced_first:
        world.emit(ev.Ejected(now, player.id))
    world.emit(ev.Done(now, player.id, command))


def _fork(world: World, player: WorldPlayer, command: Command) -> None:
    if world.admits_egg(player, command):
        world.slots.lay_egg(player.team, player.id, player.x, player.y)
        world.emit(ev.Done(world.agenda.now, player.id, command))


EFFECTS: dict[Verb, Effect] = {
    Verb.FORWARD: _forward,
    Verb.RIGHT: _turning(1),
    Verb.LEFT: _turning(-1),
    Verb.LOOK: _look,
    Verb.INVENTORY: _inventory,
    Verb.TAKE: _take,
    Verb.SET: _set,
    Verb.CONNECT_NBR: _connect_nbr,
    Verb.PLAYER_NBR: _player_nbr,
    Verb.PLAYER_POS: _player_pos,
    Verb.BROADCAST: _broadcast,
    Verb.EJECT: _eject,
    Verb.FORK: _fork,
}
