"""What happens without a command: players eat and resources grow back."""

from zappy.game import events as ev
from zappy.game.agenda import cancel, due
from zappy.game.resources import Resource, added
from zappy.game.rules import MEAL_UNITS
from zappy.game.units import TICKS_PER_UNIT
from zappy.game.world import Player, World

MEAL_TICKS = MEAL_UNITS * TICKS_PER_UNIT


def life_left(world: World, player: Player) -> int:
    """Whole units until the player starves, if it finds no more food."""
    until_meal = MEAL_TICKS if player.meal is None else due(player.meal) - world.agenda.now
    meals_survived = max(0, player.inventory[Resource.FOOD] - world.rules.last_meal_kills)
    return until_meal // TICKS_PER_UNIT + meals_survived * MEAL_UNITS


class Nature:
    def __init__(self, world: World) -> None:
        self._world = world
        self.hunger = True
        self.refills = True
        self._plan_refill()

    def plan_meal(self, player: Player) -> None:
        if self.hunger:
            player.meal = self._world.agenda.for_world(MEAL_TICKS, self._eat, player)

    def set_hunger(self, enabled: bool) -> None:
        """Hunger that comes back gives everyone a whole interval before the next meal."""
        if enabled == self.hunger:
            return
        self.hunger = enabled
        for player in self._world.players.values():
            if player.meal is not None:
                cancel(player.meal)
                player.meal = None
            self.plan_meal(player)

    def _eat(self, player: Player) -> None:
        world = self._world
        food = player.inventory[Resource.FOOD]
        if food:
            player.inventory = added(player.inventory, Resource.FOOD, -1)
            world.emit(ev.Ate(world.agenda.now, player.id, player.x, player.y, player.inventory))
        if food > world.rules.last_meal_kills:
            self.plan_meal(player)
        else:
            world.remove(player, ev.Cause.STARVED, "during a ritual" if player.frozen else "")

    def _plan_refill(self) -> None:
        if (units := self._world.rules.supply.period) is not None:
            self._world.agenda.for_world(units * TICKS_PER_UNIT, self._refill, self._world)

    def _refill(self, world: World) -> None:
        if self.refills:
            world.report_tiles(world.rules.supply.refill(world.board, world.dice))
        self._plan_refill()
