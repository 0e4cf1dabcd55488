"""Carries out operator actions. An action is checked whole before it changes anything."""

from typing import assert_never

from zappy.game import actions as act
from zappy.game import events as ev
from zappy.game.action_checks import check_values
from zappy.game.actions import Action, ActionError
from zappy.game.engine.effects import push
from zappy.game.engine.endings import EndConditions
from zappy.game.engine.queues import CommandQueues
from zappy.game.engine.rituals import Rituals
from zappy.game.engine.world import World
from zappy.game.rules.supply import Supply

_ALLOWED_AFTER_THE_END = (act.SetFrequency, act.TellViewers)


def check(action: Action, world: World, rituals: Rituals) -> None:
    """Raise `ActionError` if the action makes no sense in the game as it is now."""
    if world.winner is not None and not isinstance(action, _ALLOWED_AFTER_THE_END):
        raise ActionError("the game is over")
    if hasattr(action, "player") and action.player not in world.players:
        raise ActionError(f"there is no player {action.player}")
    check_values(world, action)
    match action:
        case act.AddEgg(team) if not world.has_room_for_egg(team):
            raise ActionError(f"the map holds its limit of {world.settings.max_eggs} eggs")
        case act.BreakEgg(egg) if egg not in world.eggs or world.eggs[egg].hatched:
            raise ActionError(f"there is no egg {egg}")
        case act.StartRitual(level, x, y) if shortfall := rituals.shortfall(x, y, level):
            raise ActionError(f"the ritual cannot start: {shortfall}")


def perform(action: Action, world: World, queues: CommandQueues, endings: EndConditions) -> None:
    """Carry out an action that has passed `check`."""
    now = world.agenda.now
    match action:
        case act.SetPaused(paused):
            world.paused = paused
            for player in world.players.values():
                queues.proceed(player)
        case act.SetFrequency(frequency):
            if world.winner is None:
                endings.rescale_time_limit(world.frequency, frequency)
            world.frequency = frequency
            world.emit(ev.FrequencyChanged(now, frequency))
        case act.SetHunger(enabled):
            world.set_hunger(enabled)
        case act.SetRefills(enabled, scatters):
            world.refills = enabled
            world.supply = world.rules.supply if scatters else Supply()
        case act.SetTile(resource, amount, x, y):
            world.change_tile(x, y, resource, amount - world.stock(x, y)[resource])
        case act.Teleport(number, x, y, facing):
            world.players[number].facing = facing or world.players[number].facing
            world.place(world.players[number], x, y)
            world.emit(ev.Moved(now, number, x, y, world.players[number].facing))
        case act.Push(number, heading):
            player = world.players[number]
            push(world, [player], heading or player.facing, ev.NOBODY)
        case act.Kill(number):
            world.remove(world.players[number], ev.Cause.KILLED)
        case act.SetLevel(number, level):
            world.change_level(world.players[number], level)
            endings.check_victory()
        case act.SetInventory(number, resource, amount):
            player = world.players[number]
            world.change_inventory(player, resource, amount - player.inventory[resource])
        case act.AddEgg(team, x, y):
            world.slots.lay_egg(team, ev.NOBODY, x, y)
        case act.BreakEgg(egg):
            world.break_egg(world.eggs[egg])
        case act.BroadcastFrom(text, x, y):
            heard = world.acoustics.directions(x, y, world.players.values())
            world.emit(ev.Proclaimed(now, world.new_player_number(), x, y, text, heard))
        case act.StartRitual(level, x, y):
            queues.rituals.start(x, y, level, ev.NOBODY)
        case act.TellPlayers(text):
            world.emit(ev.PlayersTold(now, text))
        case act.TellViewers(text):
            world.emit(ev.ViewersTold(now, text))
        case act.DeclareWinner(team):
            endings.end(world.teams[team], ev.Ending.RULING)
        case _:
            assert_never(action)
