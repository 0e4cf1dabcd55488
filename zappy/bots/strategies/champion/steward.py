"""The guard's housekeeping: it lays the couriers' eggs, keeps the spare stones, and reports."""

from zappy.bots.kit.sight import Items, Tile
from zappy.bots.strategies.champion.calls import CallKind
from zappy.bots.strategies.champion.member import Member
from zappy.bots.strategies.champion.nest import LOW_FOOD, shortfall, stones_due, stones_for
from zappy.bots.strategies.champion.supplies import (
    AT_ONCE,
    SERVING_TIME,
    pick_up,
    put_down_what_lacks,
)
from zappy.bots.strategies.navigator import HOME
from zappy.game.resources import Resource

EGGS_A_RITUAL = 3
STARVING_BELOW = 3
FULL = 6

# In units.
#: No egg is begun this close to a ritual's end, since the guard could not answer a push in time.
WATCHFUL_FOR = 90
#: While the climbers wait, one egg is laid in each such time.
EGG_EVERY = 80
REMIND_EVERY = 35


class Steward:
    """Does the guard's chores on the nest while no stranger needs its attention."""

    def __init__(self, member: Member) -> None:
        self.member = member
        self.player = member.player
        self.reminded_at = self.laid_at = self.player.age
        self.eggs_to_lay = 0
        self.reported_all_stones = False

    def owes_a_reminder(self) -> bool:
        return self.player.age - self.reminded_at > REMIND_EVERY

    async def tend(self, nest: Tile) -> None:
        """Do the most pressing thing on the nest."""
        player, member = self.player, self.member
        bag = await player.inventory()
        lacking = self._what_lacks(nest, bag)
        if nest.items.food and bag.food < STARVING_BELOW:
            await player.take(Resource.FOOD)
        elif self.owes_a_reminder() or self._is_news(lacking):
            await self._remind(lacking)
        elif await self._handle_the_stones(nest, bag, lacking):
            pass
        elif self._should_lay():
            self.laid_at, self.eggs_to_lay = player.age, self.eggs_to_lay - 1
            await member.breed()
            await self._remind(lacking)
        elif nest.items.food and bag.food < FULL and not self._ritual_is_ending():
            await player.take(Resource.FOOD)
        elif member.units_left > WATCHFUL_FOR:
            await pick_up(member, shortfall(nest.items, stones_for(member.level or 1)), AT_ONCE)

    def _ritual_is_ending(self) -> bool:
        return self.member.due is not None and self.member.units_left <= SERVING_TIME

    def _what_lacks(self, nest: Tile, bag: Items) -> Items:
        """Return what the nest lacks. The guard's stones count until they must be put down."""
        stock = nest.items
        if not self._ritual_is_ending():
            stock += bag.with_food(0)
        needed = stones_due(self.member.level or 1, under_way=self.member.due is not None)
        return shortfall(needed.with_food(LOW_FOOD), stock)

    def _is_news(self, lacking: Items) -> bool:
        """Return whether the last report on the stones is out of date. The leader acts on it."""
        return self._ritual_is_ending() and self.reported_all_stones == bool(lacking.stone_count)

    async def _handle_the_stones(self, nest: Tile, bag: Items, lacking: Items) -> bool:
        """Put stones down when they are due, or save them up. Return whether it did either."""
        member = self.member
        if member.due is None and member.is_on_alert and lacking.stone_count:
            # Stones that are too few to begin with would only lie about for the next thief.
            await pick_up(member, nest.items, AT_ONCE)
            return nest.items.stone_count > 0
        if member.units_left > SERVING_TIME:
            return False
        return await put_down_what_lacks(member, nest, bag.with_food(0))

    def _should_lay(self) -> bool:
        member = self.member
        if member.due is None:
            return self.player.age - self.laid_at > EGG_EVERY
        if member.has_heard(CallKind.BEGUN, since=self.laid_at):
            self.eggs_to_lay = EGGS_A_RITUAL
        return self.eggs_to_lay > 0 and member.units_left > WATCHFUL_FOR

    async def _remind(self, lacking: Items) -> None:
        if self.member.place == HOME:
            await self.member.say(CallKind.REMINDER, lacking)
            self.reminded_at, self.reported_all_stones = self.player.age, not lacking.stone_count
