"""Carries out operator actions. An action is checked whole before it changes anything."""

from typing import assert_never

from zappy.game import actions as act
from zappy.game import events as ev
from zappy.game.actions import Action, ActionError
from zappy.game.effects import hearers
from zappy.game.elevation import TOP_LEVEL
from zappy.game.nature import Nature
from zappy.game.referee import Referee
from zappy.game.turns import Turns
from zappy.game.units import MAX_FREQUENCY
from zappy.game.world import World

# Look spells out every item on a tile, so a tile holds less than a pocket.
MAX_ON_TILE = 10_000
MAX_CARRIED = 1_000_000

_ALLOWED_AFTER_THE_END = (act.SetFrequency, act.TellViewers)


def _check_range(what: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        raise ActionError(f"{what} must be from {least} to {most}, not {value}")


def check_tile(world: World, x: int, y: int) -> None:
    _check_range("x", x, 0, world.width - 1)
    _check_range("y", y, 0, world.height - 1)


class Operator:
    def __init__(self, world: World, nature: Nature, referee: Referee, turns: Turns) -> None:
        self._world = world
        self._nature = nature
        self._referee = referee
        self._turns = turns

    def check(self, action: Action) -> None:
        world = self._world
        if world.winner is not None and not isinstance(action, _ALLOWED_AFTER_THE_END):
            raise ActionError("the game is over")
        if hasattr(action, "player") and action.player not in world.players:
            raise ActionError(f"there is no player {action.player}")
        self.check_values(action)
        match action:
            case act.AddEgg() if not world.has_room_for_egg():
                raise ActionError(f"the map holds its limit of {world.settings.max_eggs} eggs")
            case act.StartRitual(level, x, y):
                if shortfall := self._turns.rituals.shortfall(x, y, level):
                    raise ActionError(f"the ritual cannot start: {shortfall}")

    def check_values(self, action: Action) -> None:
        """The part of `check` that holds at any time in the game."""
        world = self._world
        if getattr(action, "player", 0) < 0:
            raise ActionError("players are numbered from 0")
        if hasattr(action, "x") and hasattr(action, "y"):
            check_tile(world, action.x, action.y)
        match action:
            case act.SetFrequency(frequency):
                _check_range("the frequency", frequency, 1, MAX_FREQUENCY)
            case act.SetTile(amount=amount):
                _check_range("the quantity", amount, 0, MAX_ON_TILE)
            case act.SetInventory(amount=amount):
                _check_range("the quantity", amount, 0, MAX_CARRIED)
            case act.SetLevel(level=level) | act.StartRitual(level):
                _check_range("the level", level, 1, TOP_LEVEL)
            case act.AddEgg(team) | act.DeclareWinner(team) if team not in world.teams:
                raise ActionError(f"there is no team {team!r}")

    def perform(self, action: Action) -> None:
        world = self._world
        now = world.agenda.now
        match action:
            case act.SetPaused(paused):
                world.paused = paused
                for player in world.players.values():
                    self._turns.proceed(player)
            case act.SetFrequency(frequency):
                if world.winner is None:
                    self._referee.rescale_time_limit(world.frequency, frequency)
                world.frequency = frequency
                world.emit(ev.FrequencyChanged(now, frequency))
            case act.SetHunger(enabled):
                self._nature.set_hunger(enabled)
            case act.SetRefills(enabled):
                self._nature.refills = enabled
            case act.SetTile(resource, amount, x, y):
                world.change_tile(x, y, resource, amount - world.stock(x, y)[resource])
            case act.Teleport(number, x, y):
                world.place(world.players[number], x, y)
                world.emit(ev.Moved(now, number, x, y, world.players[number].facing))
            case act.Kill(number):
                world.remove(world.players[number], ev.Cause.KILLED)
            case act.SetLevel(number, level):
                world.change_level(world.players[number], level)
                self._referee.check_victory()
            case act.SetInventory(number, resource, amount):
                player = world.players[number]
                world.change_inventory(player, resource, amount - player.inventory[resource])
            case act.AddEgg(team, x, y):
                world.slots.lay_egg(team, ev.NOBODY, x, y)
            case act.BroadcastFrom(text, x, y):
                speaker = next(world.player_ids)
                world.emit(ev.Proclaimed(now, speaker, x, y, text, hearers(world, x, y)))
            case act.StartRitual(level, x, y):
                self._turns.rituals.start(x, y, level, ev.NOBODY)
            case act.TellPlayers(text):
                world.emit(ev.PlayersTold(now, text))
            case act.TellViewers(text):
                world.emit(ev.ViewersTold(now, text))
            case act.DeclareWinner(team):
                self._referee.end(world.teams[team], ev.Ending.RULING)
            case _:
                assert_never(action)
