"""A courier gathers supplies, and is on the nest with them whenever a ritual ends.

Newcomers hatch with food, which is how most of the climbers' food arrives. So a courier serves
only for a few rituals, and then makes way for younger ones.
"""

from zappy.bots.kit.sight import Items, Tile
from zappy.bots.strategies.champion.calls import CallKind
from zappy.bots.strategies.champion.gathering import Gatherer
from zappy.bots.strategies.champion.guard import Guard
from zappy.bots.strategies.champion.member import GUARD_IS_LATE, RITUAL_UNITS, UNITS_A_MOVE, Member
from zappy.bots.strategies.champion.nest import (
    CLIMBERS,
    FOOD_IN_STORE,
    LOW_FOOD,
    MOVES_BY,
    stones_due,
)
from zappy.bots.strategies.champion.supplies import SERVING_TIME, pick_up, put_down_what_lacks
from zappy.bots.strategies.moves import others_on
from zappy.bots.strategies.navigator import HOME, distance
from zappy.game.resources import Resource

FOOD_LEFT_AT_BIRTH = 4
#: The food that a courier keeps for itself.
OWN_FOOD = 3
STARVING_BELOW = 2
#: Less spare food than this is not worth a walk to the nest.
LOAD_OF_FOOD = 3
#: The stones that each courier takes from the nest when thieves are about.
HANDFUL = 4
#: A newcomer that finds this many players on the nest lays no egg.
THRONG = 14

# In units.
SERVES_FOR = 700
#: A newcomer lays an egg if the ritual has this long to go. Each line of them so ends with it.
LAYS_UNTIL = 130
#: With less than this to go, a newcomer's first trip lasts until the ritual after.
SHORTEST_TRIP = 130
#: A courier retires only while a ritual has between so much and so much to go.
QUIET_TIME = (150, 260)
#: The least and most silence after which a courier tries to take the guard's place.
GUARD_IS_GONE_AFTER = (150, 300)
TRIES_FOR = 200


async def run_errands(member: Member, birthplace: Tile) -> None:
    """Return when the courier has served its time, or can serve no longer."""
    if not _is_in_its_first_ritual(birthplace):
        await _feed_and_breed(member, birthplace)
    await Courier(member).serve()


def _is_in_its_first_ritual(nest: Tile) -> bool:
    """Return whether the first ritual is under way, when stones matter more than food."""
    return nest.players > CLIMBERS and nest.items.linemate > 0 and nest.items.stone_count <= 2


async def _feed_and_breed(member: Member, birthplace: Tile) -> None:
    player = member.player
    has_the_climbers = birthplace.players > CLIMBERS
    if has_the_climbers and member.knows_the_way:
        for _ in range(min(FOOD_LEFT_AT_BIRTH, FOOD_IN_STORE - birthplace.items.food)):
            await player.set(Resource.FOOD)
    member.notice()
    # The guard's next reminder tells whether this is the nest.
    until = player.age + GUARD_IS_LATE
    while member.guards_voice is None and (member.level is None or player.age < until):
        if member.nest_is_lost:
            return
        await member.look()
    is_wanted = member.units_left > LAYS_UNTIL or birthplace.items.food < LOW_FOOD
    is_on_the_nest = has_the_climbers and member.knows_the_way and member.place == HOME
    if is_wanted and is_on_the_nest and birthplace.players < THRONG and member.level != 1:
        await member.breed()


class Courier:
    """The role of a player that fetches stones and food for the nest."""

    def __init__(self, member: Member) -> None:
        self.member = member
        self.player = member.player
        self.gatherer = Gatherer(member)
        now = self.player.age
        self.retires_at = now + SERVES_FOR
        self.cleared_at = now
        self.has_bred = False
        self.patience = self.player.random.randint(*GUARD_IS_GONE_AFTER)
        is_late = 0 < member.units_left < SHORTEST_TRIP
        self.stays_out_until = now + member.units_left + 30 if is_late else 0

    async def serve(self) -> None:
        player, member = self.player, self.member
        while player.level == 1 and not (member.nest_is_lost or self._may_retire()):
            bag = await player.inventory()
            member.notice()
            spare = bag.with_food(max(0, bag.food - OWN_FOOD))
            if member.nest_has_moved or not member.knows_the_way:
                await self._find_the_nest()
            elif self._should_clear_the_nest():
                await self._clear_the_nest()
            elif bag.food < STARVING_BELOW or not (self._guard_is_gone() or self._is_needed(spare)):
                await self.gatherer.make_a_move(bag)
            elif member.place != HOME:
                await member.step_towards(HOME)
            else:
                await self._attend(spare)

    def _may_retire(self) -> bool:
        is_quiet = QUIET_TIME[0] < self.member.units_left < QUIET_TIME[1]
        return is_quiet and self.player.age > self.retires_at

    async def _find_the_nest(self) -> None:
        """Go towards the guard's voice. From the old nest, the new one lies straight that way."""
        member = self.member
        stride = 1
        if member.nest_has_moved and member.knows_the_way:
            await member.go_to(HOME)
            stride = MOVES_BY
        member.nest_has_moved = member.knows_the_way = False
        member.guards_voice = None
        until = self.player.age + GUARD_IS_LATE
        while member.guards_voice is None and self.player.age < until:
            await member.look()
        (x, y), (dx, dy) = member.place, member.guards_voice or (0, 0)
        await member.go_to((x + stride * dx, y + stride * dy))
        self.gatherer = Gatherer(member)

    def _should_clear_the_nest(self) -> bool:
        """Return whether thieves are about, so that a ritual's stones are safer in pockets."""
        member = self.member
        has_begun = member.has_heard(CallKind.BEGUN, since=self.cleared_at)
        return has_begun and member.place == HOME and member.is_on_alert

    async def _clear_the_nest(self) -> None:
        member = self.member
        nest = (await member.look())[0]
        self.cleared_at = self.player.age
        if member.units_left > 2 * SERVING_TIME:
            await pick_up(member, nest.items, HANDFUL)
            self.retires_at = max(self.retires_at, self.player.age + RITUAL_UNITS)
            # What thieves take has to be fetched again, which takes more couriers.
            if not self.has_bred and nest.players < THRONG and member.place == HOME:
                self.has_bred = True
                await member.breed()

    def _guard_is_gone(self) -> bool:
        silence = self.member.units_since(CallKind.REMINDER, CallKind.STEPPED_OFF)
        return 0 < silence - self.patience < TRIES_FOR

    def _is_needed(self, spare: Items) -> bool:
        """Return whether the courier should be on the nest now, or on its way there."""
        member = self.member
        level, under_way = member.level or 1, member.due is not None
        if under_way:
            walk = (distance(member.place, HOME) + 2) * UNITS_A_MOVE
            if self.player.age < self.stays_out_until or member.units_left > SERVING_TIME + walk:
                return False
        needed = member.lacking
        # Those with spares stand by at a ritual's end, and stay until the next has begun.
        stands_by = under_way or (member.place == HOME and not needed)
        if stands_by and level > 1:
            needed = stones_due(level, under_way).with_food(needed.food)
        if not under_way and member.place != HOME and spare.food < LOAD_OF_FOOD:
            needed = needed.with_food(0)
        return any(map(min, needed.amounts, spare.amounts))

    async def _attend(self, spare: Items) -> None:
        member = self.member
        self.gatherer.start_a_new_trip()
        nest = (await member.look())[0]
        if member.place != HOME:
            return
        if self._guard_is_gone() and others_on(nest) >= CLIMBERS - 1:
            asked_at = self.player.age
            await member.say(CallKind.REMINDER, member.lacking)
            if not member.has_heard(CallKind.REMINDER, since=asked_at):
                await Guard(member).keep_watch()
        else:
            await put_down_what_lacks(member, nest, spare)
