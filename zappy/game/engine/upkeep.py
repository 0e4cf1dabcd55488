"""What happens without a command: players eat and resources grow back."""

from zappy.game import events as ev
from zappy.game.engine.agenda import cancel
from zappy.game.engine.world import World, WorldPlayer
from zappy.game.resources import Resource, added
from zappy.game.rules.sets import MEAL_TICKS
from zappy.game.units import TICKS_PER_UNIT


class Upkeep:
    """Plans and carries out the players' meals and the map's refills."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.refills = True
        self._plan_refill()

    def plan_meal(self, player: WorldPlayer) -> None:
        if self._world.hunger:
            player.meal = self._world.agenda.plan(MEAL_TICKS, self._eat, player, for_world=True)

    def set_hunger(self, enabled: bool) -> None:
        """Switch meals on or off. When they come back, everyone waits a whole interval first."""
        if enabled == self._world.hunger:
            return
        self._world.hunger = enabled
        for player in self._world.players.values():
            if player.meal is not None:
                cancel(player.meal)
                player.meal = None
            self.plan_meal(player)

    def _eat(self, player: WorldPlayer) -> None:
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
            self._world.agenda.plan(
                units * TICKS_PER_UNIT, self._refill, self._world, for_world=True
            )

    def _refill(self, world: World) -> None:
        if self.refills:
            world.report_tiles(world.rules.supply.refill(world.board, world.dice))
        self._plan_refill()
