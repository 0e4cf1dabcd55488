"""The guard stays with the climbers, but takes no part in their rituals, so it can always act.

A ritual counts who is on its tile only at the end. So when a stranger ejects the climbers, the
guard, who is pushed along with them, turns round and ejects them back, and nothing is lost. If
strangers keep coming, it pushes the climbers to a new nest. The rest of its time it is the
steward: it lays the couriers' eggs, keeps the spare stones, and reports.
"""

from zappy.bots import Items, Resource, Tile
from zappy.bots.strategies.champion import nest
from zappy.bots.strategies.champion.calls import CallKind
from zappy.bots.strategies.champion.member import Member
from zappy.bots.strategies.moves import others_on
from zappy.bots.strategies.navigator import HOME

#: The nest is moved after this many raids in a short while.
RAIDS_BORNE = 3
EGGS_A_RITUAL = 3
STARVING_BELOW = 3
FULL = 6

# In units.
A_SHORT_WHILE = 450
ALARM_EVERY = 200
STANDS_ASIDE_FOR = 60
GIVE_UP_AFTER = 200
#: No egg is begun this close to a ritual's end, since the guard could not answer a push in time.
WATCHFUL_FOR = 90
#: While the climbers wait, one egg is laid in each such time.
EGG_EVERY = 80
REMIND_EVERY = 35


class Guard:
    """The role of the player that keeps the climbers on the nest, and strangers off it."""

    def __init__(self, member: Member) -> None:
        self.member = member
        self.player = member.player
        self.steward = Steward(member)
        self.appointed_at = self.saw_the_climbers_at = self.player.age
        self.raided_at: list[int] = []
        self.warned_at_level = 0

    async def keep_watch(self) -> None:
        """Return when the nest is lost, has another guard, or a ritual has drawn this one in."""
        member = self.member
        member.disturbed = False
        while self._is_in_office():
            here = (await member.look())[0]
            if not self._has_the_climbers(here):
                await self._find_the_climbers()
                continue
            self.saw_the_climbers_at = self.player.age
            if member.place == HOME:
                await self._act_on_the_nest(here)
            await self._herd_home()

    async def stand_aside(self) -> None:
        """Keep off the nest while the first ritual begins, which draws in all of level 1."""
        player, member = self.player, self.member
        await member.step_towards(member.ahead())
        await member.say(CallKind.STEPPED_OFF)
        until = player.age + STANDS_ASIDE_FOR
        await member.turn(1)
        await member.turn(1)
        while member.due is None and player.age < until:
            await member.look()
        if member.due is not None:
            for _ in range(await player.connect_nbr()):
                player.call_teammate()
        await member.go_to(HOME)

    def _is_in_office(self) -> bool:
        member = self.member
        replaced = member.has_heard(CallKind.REMINDER, since=self.appointed_at)
        alone = self.player.age - self.saw_the_climbers_at > GIVE_UP_AFTER
        return not (replaced or alone or member.nest_is_lost or self.player.level > 1)

    def _has_the_climbers(self, tile: Tile) -> bool:
        """Return whether they are on a tile. Before the first ritual, not all may have hatched."""
        return others_on(tile) >= (2 if self._awaits_the_first_ritual() else nest.CLIMBERS - 1)

    def _awaits_the_first_ritual(self) -> bool:
        return self.member.due is None and (self.member.level or 1) == 1

    async def _act_on_the_nest(self, here: Tile) -> None:
        player, member = self.player, self.member
        level, others = member.level or 1, others_on(here)
        if member.disturbed:
            member.disturbed = False
            self.raided_at.append(player.age)
            if not member.has_heard(CallKind.ALARM, since=player.age - ALARM_EVERY):
                await member.say(CallKind.ALARM)
        elif self._awaits_the_first_ritual() and self._first_ritual_can_begin(here):
            await self.stand_aside()
        elif member.due is None and level > 1 and self._is_besieged():
            await self._move_the_nest()
        elif member.units_left and others < nest.CLIMBERS and level != self.warned_at_level:
            self.warned_at_level = level
            await member.say(CallKind.TOO_FEW)
        else:
            await self.steward.tend(here)

    def _first_ritual_can_begin(self, here: Tile) -> bool:
        # A reminder in between tells any who have hatched meanwhile that the nest has a guard.
        is_ready = others_on(here) >= nest.CLIMBERS and here.items.linemate > 0
        return is_ready and not self.steward.owes_a_reminder()

    def _is_besieged(self) -> bool:
        since = self.player.age - A_SHORT_WHILE
        return sum(at > since for at in self.raided_at) >= RAIDS_BORNE

    async def _move_the_nest(self) -> None:
        """Push the climbers out of sight of the tile that the strangers come back to."""
        member = self.member
        for _ in range(nest.MOVES_BY):
            await self._push()
            if member.due is not None or member.disturbed:
                return
        self.raided_at.clear()
        member.place = HOME
        await member.say(CallKind.MOVED)

    async def _find_the_climbers(self) -> None:
        """Look over the eight tiles around. Failing that, go home."""
        member = self.member
        for _ in range(4):
            if crowds := list(filter(self._has_the_climbers, await member.look())):
                await member.go_to(member.place_of(max(crowds, key=others_on)))
                return
            await member.turn(1)
        await member.go_to(HOME)

    async def _herd_home(self) -> None:
        """Push the climbers one tile back towards the nest, if they are off it."""
        member = self.member
        member.notice()
        while member.place != HOME:
            if member.faces(HOME):
                await self._push()
                return
            await member.step_towards(HOME)

    async def _push(self) -> None:
        """Eject whoever shares the tile, and follow them."""
        await self.player.eject()
        self.member.notice()
        await self.member.go_to(self.member.ahead())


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

    async def tend(self, here: Tile) -> None:
        """Do the most pressing thing on the nest."""
        player, member = self.player, self.member
        bag = await player.inventory()
        lacking = self._what_lacks(here, bag)
        if here.items.food and bag.food < STARVING_BELOW:
            await player.take(Resource.FOOD)
        elif self.owes_a_reminder() or self._is_news(lacking):
            await self._remind(lacking)
        elif await self._handle_the_stones(here, bag, lacking):
            pass
        elif self._should_lay():
            self.laid_at, self.eggs_to_lay = player.age, self.eggs_to_lay - 1
            await member.breed()
            await self._remind(lacking)
        elif here.items.food and bag.food < FULL and not self._ritual_is_ending():
            await player.take(Resource.FOOD)
        elif member.units_left > WATCHFUL_FOR:
            surplus = nest.shortfall(here.items, nest.stones_for(member.level or 1))
            await nest.pick_up(member, surplus, nest.AT_ONCE)

    def _ritual_is_ending(self) -> bool:
        return self.member.due is not None and self.member.units_left <= nest.SERVING_TIME

    def _what_lacks(self, here: Tile, bag: Items) -> Items:
        """Return what the nest lacks. The guard's stones count until they must be put down."""
        stock = here.items
        if not self._ritual_is_ending():
            stock += bag.with_food(0)
        needed = nest.stones_due(self.member.level or 1, under_way=self.member.due is not None)
        return nest.shortfall(needed.with_food(nest.LOW_FOOD), stock)

    def _is_news(self, lacking: Items) -> bool:
        """Return whether the last report on the stones is out of date. The leader acts on it."""
        return self._ritual_is_ending() and self.reported_all_stones == bool(lacking.stone_count)

    async def _handle_the_stones(self, here: Tile, bag: Items, lacking: Items) -> bool:
        """Put stones down when they are due, or save them up. Return whether it did either."""
        member = self.member
        if member.due is None and member.is_on_alert and lacking.stone_count:
            # Stones that are too few to begin with would only lie about for the next thief.
            await nest.pick_up(member, here.items, nest.AT_ONCE)
            return here.items.stone_count > 0
        if member.units_left > nest.SERVING_TIME:
            return False
        return await nest.put_down_what_lacks(member, here.items, bag.with_food(0))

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
