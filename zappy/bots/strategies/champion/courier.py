"""A courier gathers supplies, and is on the nest with them whenever a ritual ends.

Newcomers hatch with food, which is how most of the climbers' food arrives. So a courier serves
only for a few rituals, and then makes way for younger ones.
"""

from zappy.bots import Items, Resource, Tile
from zappy.bots.strategies.champion import nest
from zappy.bots.strategies.champion.calls import CallKind
from zappy.bots.strategies.champion.guard import Guard
from zappy.bots.strategies.champion.member import GUARD_IS_LATE, RITUAL_UNITS, UNITS_A_MOVE, Member
from zappy.bots.strategies.moves import others_on
from zappy.bots.strategies.navigator import HOME, Place, distance
from zappy.game.items import as_items
from zappy.game.resources import RESOURCES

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
#: The most of each that one player gathers.
POCKETS = Items(food=8, linemate=2, deraumere=3, sibur=3, mendiane=3, phiras=3, thystame=2)
#: How many steps out of its way a player goes for each: the rarer, the more.
WORTH = Items(food=0, linemate=1, deraumere=2, sibur=3, mendiane=3, phiras=3, thystame=3)
#: Steps added for what the nest is known to lack, and for food when the player is hungry.
URGENT = 2
HUNGRY_BELOW = 3
#: The least and most steps from the nest to where a player heads.
REACH = (7, 15)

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
    # While the first ritual is under way, stones matter more than food.
    has_its_stone = birthplace.items.linemate > 0 and birthplace.items.stone_count <= 2
    if not (birthplace.players > nest.CLIMBERS and has_its_stone):
        await _feed_and_breed(member, birthplace)
    await Courier(member).serve()


async def _feed_and_breed(member: Member, birthplace: Tile) -> None:
    player = member.player
    has_the_climbers = birthplace.players > nest.CLIMBERS
    if has_the_climbers and member.knows_the_way:
        for _ in range(min(FOOD_LEFT_AT_BIRTH, nest.FOOD_IN_STORE - birthplace.items.food)):
            await player.set(Resource.FOOD)
    member.notice()
    # The guard's next reminder tells whether this is the nest.
    until = player.age + GUARD_IS_LATE
    while member.guards_voice is None and (member.level is None or player.age < until):
        if member.nest_is_lost:
            return
        await member.look()
    is_wanted = member.units_left > LAYS_UNTIL or birthplace.items.food < nest.LOW_FOOD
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
            stride = nest.MOVES_BY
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
        here = (await member.look())[0]
        self.cleared_at = self.player.age
        if member.units_left > 2 * nest.SERVING_TIME:
            await nest.pick_up(member, here.items, HANDFUL)
            self.retires_at = max(self.retires_at, self.player.age + RITUAL_UNITS)
            # What thieves take has to be fetched again, which takes more couriers.
            if not self.has_bred and here.players < THRONG and member.place == HOME:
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
            is_early = member.units_left > nest.SERVING_TIME + walk
            if is_early or self.player.age < self.stays_out_until:
                return False
        needed = member.lacking
        # Those with spares stand by at a ritual's end, and stay until the next has begun.
        stands_by = under_way or (member.place == HOME and not needed)
        if stands_by and level > 1:
            needed = nest.stones_due(level, under_way).with_food(needed.food)
        if not under_way and member.place != HOME and spare.food < LOAD_OF_FOOD:
            needed = needed.with_food(0)
        return any(map(min, needed.amounts, spare.amounts))

    async def _attend(self, spare: Items) -> None:
        member = self.member
        self.gatherer.goal = None
        here = (await member.look())[0]
        if member.place != HOME:
            return
        if self._guard_is_gone() and others_on(here) >= nest.CLIMBERS - 1:
            asked_at = self.player.age
            await member.say(CallKind.REMINDER, member.lacking)
            if not member.has_heard(CallKind.REMINDER, since=asked_at):
                await Guard(member).keep_watch()
        else:
            await nest.put_down_what_lacks(member, here.items, spare)


class Gatherer:
    """Remembers what a player has seen lying about, and fetches the best of it."""

    def __init__(self, member: Member) -> None:
        self.member = member
        self._seen: dict[Place, Items] = {}
        #: Where the present trip leads; None between two trips.
        self.goal: Place | None = None

    async def make_a_move(self, bag: Items) -> None:
        """Pick up one find, or go a step on and look. A move is short, so no call waits long."""
        member = self.member
        wanted = self._wanted(bag)
        urgent = member.lacking.with_food(member.lacking.food or int(bag.food < HUNGRY_BELOW))
        gains = [(self._gain(place, wanted, urgent), place) for place in self._seen]
        gain, place = max(gains, default=(-1, HOME))
        if gain >= 0:
            await member.go_to(place)
            items = self._seen.pop(place)
            for resource in RESOURCES:
                for _ in range(min(items[resource], wanted[resource])):
                    await member.player.take(resource)
        elif await member.step_towards(self._heading_for()):
            self._remember(await member.look())

    def _wanted(self, bag: Items) -> Items:
        """Return what to gather: for the next three rituals, or only what holds the next one up."""
        member = self.member
        level = member.level or 1
        lacking = nest.stones_for(2) if member.level is None else member.lacking.with_food(0)
        is_held_up = level == 1 or (member.due is None and not member.is_on_alert)
        if is_held_up and (missing := nest.shortfall(lacking, bag)):
            return missing.with_food(max(0, HUNGRY_BELOW - bag.food))
        coming = nest.stones_for(max(2, level), level + 1, level + 2).with_food(1)
        room, needs = nest.shortfall(POCKETS, bag).amounts, coming.amounts
        return as_items(tuple([room[each] if needs[each] else 0 for each in RESOURCES]))

    def _gain(self, place: Place, wanted: Items, urgent: Items) -> int:
        """Return the steps by which going to a place is worth more than it costs."""
        there, wants = self._seen[place].amounts, wanted.amounts
        finds = [each for each in RESOURCES if there[each] and wants[each]]
        worth = sum(WORTH[each] + URGENT * bool(urgent[each]) for each in finds)
        return worth - distance(self.member.place, place) if finds else -1

    def _heading_for(self) -> Place:
        """Return this trip's goal. Each has a new one, since the nest's surroundings run bare."""
        member, random = self.member, self.member.player.random
        while self.goal is None or distance(member.place, self.goal) <= 1:
            reach = random.randint(*REACH)
            across = random.randint(-reach, reach)
            self.goal = across, random.choice((-1, 1)) * (reach - abs(across))
        return self.goal

    def _remember(self, tiles: list[Tile]) -> None:
        """Keep only what is near. A tile with a crowd, or the nest, is not to be robbed."""
        member = self.member
        near = [place for place in self._seen if distance(place, member.place) <= 2]
        self._seen = {place: self._seen[place] for place in near}
        for tile in tiles:
            place = member.place_of(tile)
            if tile.items and not member.is_home(place) and others_on(tile) < nest.CLIMBERS:
                self._seen[place] = tile.items
            else:
                self._seen.pop(place, None)
