"""What each command does when its time has run. Every effect ends with one reply, or death."""

from collections.abc import Callable

from zappy.game import events as ev
from zappy.game.commands import Command, Reason, Verb
from zappy.game.geometry import STEP, cone, turned
from zappy.game.nature import life_left
from zappy.game.resources import Resource
from zappy.game.world import Player, World


def hearers(world: World, x: int, y: int) -> dict[int, int]:
    """The direction in which each player hears a sound made on a tile."""
    return world.acoustics.directions(x, y, world.players.values())


def _report_move(world: World, player: Player, command: Command) -> None:
    now = world.agenda.now
    world.emit(ev.Moved(now, player.id, player.x, player.y, player.facing))
    world.emit(ev.Done(now, player.id, command))


def _forward(world: World, player: Player, command: Command) -> None:
    dx, dy = STEP[player.facing]
    world.place(player, player.x + dx, player.y + dy)
    _report_move(world, player, command)


def _right(world: World, player: Player, command: Command) -> None:
    player.facing = turned(player.facing, 1)
    _report_move(world, player, command)


def _left(world: World, player: Player, command: Command) -> None:
    player.facing = turned(player.facing, -1)
    _report_move(world, player, command)


def _look(world: World, player: Player, command: Command) -> None:
    x, y, width, height = player.x, player.y, world.width, world.height
    stocks, occupants = world.board.stocks, world.occupants
    nests = world.nests if world.settings.display_eggs else {}
    tiles = []
    for dx, dy in cone(player.facing, player.level):
        index = (x + dx) % width * height + (y + dy) % height
        players = len(occupants[index]) if index in occupants else 0
        eggs = len(nests[index]) if index in nests else 0
        tiles.append((players, eggs, stocks[index]))
    world.emit(ev.Saw(world.agenda.now, player.id, command, tiles))


def _inventory(world: World, player: Player, command: Command) -> None:
    life = life_left(world, player)
    world.emit(ev.Carrying(world.agenda.now, player.id, command, player.inventory, life))


def _take(world: World, player: Player, command: Command) -> None:
    resource = command.resource
    assert resource is not None
    if not world.stock(player.x, player.y)[resource]:
        world.refuse(player, command, Reason.NOT_ON_TILE)
        return
    world.emit(ev.Took(world.agenda.now, player.id, resource))
    world.change_inventory(player, resource, 1)
    world.change_tile(player.x, player.y, resource, -1)
    if resource is Resource.FOOD:
        world.report_tiles(world.rules.supply.after_food_taken(world.board, world.dice, 1))
    world.emit(ev.Done(world.agenda.now, player.id, command))


def _set(world: World, player: Player, command: Command) -> None:
    resource = command.resource
    assert resource is not None
    if not player.inventory[resource]:
        world.refuse(player, command, Reason.NOT_CARRIED)
        return
    world.emit(ev.Dropped(world.agenda.now, player.id, resource))
    world.change_inventory(player, resource, -1)
    world.change_tile(player.x, player.y, resource, 1)
    if resource is Resource.FOOD:
        world.report_tiles(world.rules.supply.after_food_taken(world.board, world.dice, -1))
        if world.rules.empty_pocket_kills and not player.inventory[resource]:
            player.queue.clear()
            world.remove(player, ev.Cause.STARVED, "it set down its last food")
            return
    world.emit(ev.Done(world.agenda.now, player.id, command))


def _connect_nbr(world: World, player: Player, command: Command) -> None:
    eggs = world.slots.free(world.teams[player.team])
    world.emit(ev.Counted(world.agenda.now, player.id, command, eggs))


def _player_nbr(world: World, player: Player, command: Command) -> None:
    players = world.teams[player.team].connected
    world.emit(ev.Counted(world.agenda.now, player.id, command, players))


def _player_pos(world: World, player: Player, command: Command) -> None:
    world.emit(ev.Located(world.agenda.now, player.id, command, player.x, player.y))


def _broadcast(world: World, player: Player, command: Command) -> None:
    heard = hearers(world, player.x, player.y)
    del heard[player.id]
    world.emit(ev.Spoke(world.agenda.now, player.id, player.x, player.y, command.text, heard))
    world.emit(ev.Done(world.agenda.now, player.id, command))


def _eject(world: World, player: Player, command: Command) -> None:
    now, rules = world.agenda.now, world.rules
    if not rules.ejects_during_rituals and world.ritual_tiles[player.x, player.y]:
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
    dx, dy = STEP[player.facing]
    for victim in reversed(victims):
        world.place(victim, victim.x + dx, victim.y + dy)
        side = rules.push_side((dx, dy), (world.width, world.height), victim.facing)
        world.emit(ev.Pushed(now, victim.id, victim.x, victim.y, victim.facing, side, player.id))
    for egg in eggs:
        world.break_egg(egg)
    if not rules.eject_announced_first:
        world.emit(ev.Ejected(now, player.id))
    world.emit(ev.Done(now, player.id, command))


def _fork(world: World, player: Player, command: Command) -> None:
    if not world.has_room_for_egg():
        world.refuse_egg(player, command)
        return
    world.slots.lay_egg(player.team, player.id, player.x, player.y)
    world.emit(ev.Done(world.agenda.now, player.id, command))


EFFECTS: dict[Verb, Callable[[World, Player, Command], None]] = {
    Verb.FORWARD: _forward,
    Verb.RIGHT: _right,
    Verb.LEFT: _left,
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
