"""The leader is the climber that calls the rituals. It eats least, so if it is fed, all are.

A ritual that began without one of the six would leave that one behind for good, and a Look does
not tell climbers from others. So after any trouble the leader holds a roll call.
"""

from zappy.bots import Items, Resource, Tile
from zappy.bots.strategies.champion.calls import CallKind
from zappy.bots.strategies.champion.member import JUST_NOW, NOTHING, RITUAL_UNITS, Member
from zappy.bots.strategies.champion.nest import CLIMBERS, shortfall, stones_for
from zappy.bots.strategies.navigator import HOME
from zappy.game.rules.elevation import TOP_LEVEL

#: A ritual takes up to three meals, and under some rules the last food is not survived.
FOOD_FOR_THE_LAST_RITUAL = 4
FOOD_FOR_A_RITUAL = 5
#: The nest is given up after this many roll calls in a row with too few answers.
ROLL_CALLS = 5

# In units.
#: The guard stays off the nest for at least this long after it says so.
GUARD_IS_AWAY_FOR = 45
REPEAT_CALL_AFTER = 60
#: After this long without a word from a guard, the leader lays an egg for another.
BREED_AFTER = 150
#: The nest is given up if no ritual could begin for this long.
LONGEST_WAIT = 2000


class Leader:
    """The role of the climber that decides when each ritual begins."""

    def __init__(self, member: Member) -> None:
        self.member = member
        self.player = member.player
        self.appointed_at = self.reported_at = self.bred_at = self.called_at = self.player.age
        self.reported = NOTHING
        self.short_roll_calls = 0

    async def lead(self) -> None:
        """Return when the player has no more place among the climbers, or another leads them."""
        while self._is_in_office():
            if self._guard_says_all_is_well() and await self._eat(at_least=1):
                await self._call_a_ritual()
            else:
                await self._wait_for_the_next_ritual()

    def _is_in_office(self) -> bool:
        """Return whether this player still leads. Of two, whoever hears the other gives way."""
        if not self.member.has_a_place() or self.player.level >= TOP_LEVEL:
            return False
        return not self.member.has_heard(CallKind.BEGUN, CallKind.WAITING, since=self.appointed_at)

    def _guard_says_all_is_well(self) -> bool:
        """Return whether the guard has just reported all the stones there, which saves a look."""
        member = self.member
        return (
            member.level == self.player.level - 1
            and member.units_since(CallKind.REMINDER) < JUST_NOW
            and not member.lacking.stone_count
            and not self._needs_a_roll_call()
        )

    def _needs_a_roll_call(self) -> bool:
        member = self.member
        had_trouble = member.disturbed or member.has_heard(CallKind.TOO_FEW, since=self.called_at)
        return had_trouble and self.player.level > 1

    async def _wait_for_the_next_ritual(self) -> None:
        """Call it as soon as it can begin, and meanwhile tell the team what it needs."""
        player, member = self.player, self.member
        gives_up_at = player.age + LONGEST_WAIT
        member.present.clear()
        while self._is_in_office():
            await member.walk_home_if_stranded()
            nest = (await member.look())[0]
            if member.place != HOME:
                await self._ask_for_help(NOTHING)
            elif not (lacking := await self._what_lacks(nest)) and self._all_are_in_place(nest):
                await self._call_a_ritual()
                return
            elif self.short_roll_calls > ROLL_CALLS or player.age > gives_up_at:
                # The climbers will leave, so the new start needs an egg.
                await member.breed()
                await member.say(CallKind.ABANDONED)
            else:
                await self._ask_for_help(lacking)

    async def _what_lacks(self, nest: Tile) -> Items:
        lacking = shortfall(stones_for(self.player.level), nest.items)
        return lacking if await self._eat() else lacking.with_food(CLIMBERS)

    def _all_are_in_place(self, nest: Tile) -> bool:
        member = self.member
        if nest.players < CLIMBERS:
            return False
        if self.player.level > 1:
            return not self._needs_a_roll_call() or len(member.present) >= CLIMBERS - 1
        # The first ritual would draw the guard in, so that waits until it has stepped off.
        unguarded_for = member.units_since(CallKind.STEPPED_OFF, CallKind.REMINDER)
        has_stepped_off = member.units_since(CallKind.STEPPED_OFF) < GUARD_IS_AWAY_FOR
        return has_stepped_off or unguarded_for > RITUAL_UNITS

    async def _ask_for_help(self, lacking: Items) -> None:
        """Tell the team that the climbers wait, and lay an egg if no guard does."""
        player, member = self.player, self.member
        if len(member.present) >= CLIMBERS - 1:
            self.short_roll_calls = 0
        is_news = member.due is not None or not self.reported >= lacking
        is_time = player.age - self.reported_at > REPEAT_CALL_AFTER
        if is_news or is_time:
            self.short_roll_calls += is_time and player.level > 1 and member.place == HOME
            await member.say(CallKind.WAITING, lacking)
            self.reported_at, self.reported = player.age, lacking
        unguarded_for = member.units_since(CallKind.REMINDER, CallKind.STEPPED_OFF)
        if min(unguarded_for, player.age - self.bred_at) > BREED_AFTER:
            await member.breed()
            self.bred_at = player.age

    async def _call_a_ritual(self) -> None:
        player, member = self.player, self.member
        level = player.level
        if member.place != HOME or not self._is_in_office():
            return
        await member.say(CallKind.BEGUN)
        self.called_at, self.short_roll_calls = player.age, 0
        if member.place == HOME and player.level == level:
            await player.incantation()
        if player.age - self.called_at < RITUAL_UNITS:
            await member.say(CallKind.WAITING)
        member.notice()
        # Pushes that the guard has made good are of no more interest.
        member.disturbed = player.level == level

    async def _eat(self, at_least: int = 0) -> bool:
        """Eat enough for the next ritual, if there is food. Return whether it has enough.

        The others eat for as long as the leader does, so `at_least` gives them time.
        """
        player = self.player
        enough = FOOD_FOR_THE_LAST_RITUAL if player.level == TOP_LEVEL - 1 else FOOD_FOR_A_RITUAL
        food = (await player.inventory()).food
        for _ in range(max(enough - food, at_least)):
            if not await player.take(Resource.FOOD):
                break
            food += 1
        self.member.notice()
        return food >= enough
