"""A climber breeds until the nest holds six, then goes through one ritual after another.

The eldest calls the rituals. It is the hungriest, so when it has eaten enough, all have. The
others call only if it does not: a second call would wait out the ritual and begin the next
before anyone could eat.
"""

from zappy.bots.sight import Items, Tile
from zappy.bots.strategies.champion.body import HOME, Body
from zappy.bots.strategies.champion.courier import retire
from zappy.bots.strategies.champion.nest import CLIMBERS, breed, has_stones_for
from zappy.bots.strategies.champion.trip import Trip
from zappy.game.elevation import TOP_LEVEL
from zappy.game.resources import Resource

# A climber's rank is the number of players on the nest as it hatches. The founder is the first.
LEADER = 2
LEADERS_EGGS = 2
FETCHING_TRIP = (110, 3)

#: A ritual takes up to three meals, and under some rules the last food is not survived.
FOOD_FOR_A_RITUAL = 5
FOOD_IN_HAND = 8
FULL = 14

# All in units.
REGROUPING = 45
PATIENCE_A_RANK = 16
CALL_A_COURIER_AFTER = 100
GIVE_UP_AFTER = 250


class Climber:
    def __init__(self, body: Body, rank: int) -> None:
        self.body = body
        self.player = body.player
        self.leads = rank == LEADER
        #: How long a ritual must have been possible before this climber calls it.
        self.patience = 0 if self.leads else PATIENCE_A_RANK * (rank + 2)
        #: One that stands in for the leader may not be the hungriest, so it eats more.
        self.enough = FOOD_FOR_A_RITUAL if self.leads else FOOD_IN_HAND

    async def climb(self) -> None:
        while self.player.level < TOP_LEVEL:
            if not await self._rise():
                # Too few are left at this level. Each makes way for a newcomer, to start afresh.
                await retire(self.body)
                return
        while True:
            await self.body.go_to(HOME)
            await self._eat((await self.body.look())[0])

    async def _fetch_linemate(self) -> None:
        trip = Trip(self.body, Items(linemate=1), *FETCHING_TRIP)
        await trip.finish()
        if trip.bag[Resource.LINEMATE]:
            await self.player.set(Resource.LINEMATE)

    async def muster(self) -> None:
        """Return once the first ritual is over."""
        player, body = self.player, self.body
        if self.leads:
            for _ in range(LEADERS_EGGS):
                await breed(body)
            # Left for the founder to call.
            await player.fork()
        acted_at = ready_from = player.age
        while player.level == 1:
            await body.go_to(HOME)
            nest = (await body.look())[0]
            if player.level > 1 or body.place != HOME:
                continue
            if nest.players >= CLIMBERS and nest.items.linemate:
                if player.age - ready_from >= self.patience:
                    await self._call()
                continue
            ready_from = player.age
            if player.age - acted_at > 2 * REGROUPING + self.patience:
                await (breed(body) if nest.players < CLIMBERS else self._fetch_linemate())
                acted_at = player.age

    async def _rise(self) -> bool:
        """Return once the player is a level higher, or False if that has become hopeless."""
        player, level = self.player, self.player.level
        self.body.notice()
        if not self.body.disturbed:
            hunger = self.enough - (await player.inventory()).food
            while hunger > 0 and player.level == level and await player.take(Resource.FOOD):
                hunger -= 1
            if self.leads and hunger <= 0 and player.level == level:
                await player.incantation()
        return await self._wait_and_retry(level)

    async def _wait_and_retry(self, level: int) -> bool:
        player, body = self.player, self.body
        ready_from = hopeful_at = bred_at = player.age
        while player.level == level:
            body.notice()
            if body.disturbed:
                # A ritual called before all are back would leave the others behind for good.
                body.disturbed = False
                await body.go_to(HOME)
                ready_from = hopeful_at = player.age + REGROUPING
            if player.age - hopeful_at > GIVE_UP_AFTER:
                return False
            nest = (await body.look())[0]
            if player.level > level:
                break
            food = await self._eat(nest)
            if nest.players < CLIMBERS:
                ready_from = max(ready_from, player.age)
            elif not has_stones_for(nest, level) or food < FOOD_FOR_A_RITUAL:
                ready_from = hopeful_at = max(ready_from, player.age)
                if player.age - bred_at > CALL_A_COURIER_AFTER and not self.leads:
                    bred_at = player.age
                    if player.random.random() * nest.players < 2:
                        await breed(body)
            elif player.age - ready_from >= self.patience and player.level == level:
                await self._call()
        return True

    async def _call(self) -> None:
        """Whoever has had to call a ritual calls the next without waiting."""
        self.leads |= await self.player.incantation()

    async def _eat(self, nest: Tile) -> int:
        """Take one food, if there is some and need of it. Return how much the player has."""
        food = (await self.player.inventory()).food
        # The leader stays the hungriest, since its hunger sets everybody's time to eat.
        full = self.enough if self.leads else FULL
        # With little on the tile, it is left to those who cannot do without.
        if nest.items.food and food < (full if nest.items.food > CLIMBERS else FOOD_FOR_A_RITUAL):
            food += await self.player.take(Resource.FOOD)
        return food
