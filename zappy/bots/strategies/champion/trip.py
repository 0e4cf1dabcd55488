"""A round trip from the nest, to pick up what it lacks."""

import math

from zappy.bots.sight import Items, Tile
from zappy.bots.strategies.champion.body import HOME, Body, Place, distance
from zappy.bots.strategies.moves import is_deserted
from zappy.game.resources import Resource

#: Roughly, with the looking and turning on the way.
_UNITS_A_STEP = 10


class Trip:
    def __init__(self, body: Body, wanted: Items, units: int, reach: int) -> None:
        """It heads for a spot `reach` steps away, and means to be back within `units`."""
        self.bag = list(Items())
        self._body = body
        self._wanted = wanted
        self._deadline = body.player.age + units
        self._reach = reach
        self._goal = self._pick_goal()
        self._seen: dict[Place, Items] = {}

    async def explore(self, units: float) -> None:
        body = self._body
        until = body.player.age + units
        while (
            body.player.age < until
            and self._time_allows(body.place)
            and self._still_wanted(self._wanted)
        ):
            if distance(body.place, self._goal) <= 1:
                self._goal = self._pick_goal()
            await self._advance(self._goal)

    async def finish(self) -> None:
        body = self._body
        await self.explore(math.inf)
        while body.place != HOME and self._still_wanted(self._wanted):
            await self._advance(HOME)
        await body.go_to(HOME)

    def _pick_goal(self) -> Place:
        """Each courier takes another way, since the ground near the nest is soon bare."""
        random = self._body.player.random
        across = random.randint(-self._reach, self._reach)
        return across, random.choice((-1, 1)) * (self._reach - abs(across))

    def _time_allows(self, place: Place) -> bool:
        steps = distance(self._body.place, place) + distance(place, HOME) + 2
        return self._body.player.age + steps * _UNITS_A_STEP < self._deadline

    def _still_wanted(self, items: Items) -> list[Resource]:
        return [
            resource
            for resource in Resource
            for _ in range(min(items[resource], self._wanted[resource] - self.bag[resource]))
        ]

    async def _advance(self, goal: Place) -> None:
        """Fetch the nearest thing that is in reach, or go a step on and look."""
        body = self._body
        finds = [
            place
            for place, items in self._seen.items()
            if self._still_wanted(items)
            and (self._time_allows(place) or distance(body.place, place) <= 1)
        ]
        if finds:
            place = min(finds, key=lambda each: distance(body.place, each))
            await body.go_to(place)
            for resource in self._still_wanted(self._seen.pop(place)):
                self.bag[resource] += await body.player.take(resource)
        elif not await body.step_towards(goal) or body.place == HOME:
            return
        self._remember(await body.look())

    def _remember(self, tiles: list[Tile]) -> None:
        for tile in tiles:
            place = self._body.place_of(tile)
            # The map wraps, so the nest may also turn up far from home; it is never deserted.
            if place != HOME and is_deserted(tile):
                self._seen[place] = tile.items
