"""A scout is a player that the nest can spare. It looks for another team's ritual, to spoil it.

One push costs a team without a guard the whole ritual. A scout strikes only a few times, so that
two champions slow each other down but still finish.
"""

from zappy.bots import Resource, Tile
from zappy.bots.strategies.champion.member import Member
from zappy.bots.strategies.moves import others_on, rarest_stones
from zappy.bots.strategies.navigator import Place
from zappy.game.rules.sets import MEAL_UNITS

CROWD = 5
STRIKES = 3
REMINDERS_AWAITED = 2
MOST_LOOT = 3
HUNGRY_BELOW = 4
#: How many of another team's broadcasts a scout follows. They may come from a decoy.
VOICES_FOLLOWED = 8
STEPS_AFTER_A_VOICE = 6
#: As far as two pushes may have moved the team's own climbers.
NEAR = 2

# In units.
#: The age at which a scout that has found nothing leaves the game.
RETIRES_AT = 1800
#: Between two strikes: time for the spoilt ritual to end, and the next to begin.
REST = 280
#: How long a scout waits for the guard's word on whose crowd it has found.
LISTENS_FOR = 150


class Scout:
    """The role of a player that searches for another team's ritual, and spoils it."""

    def __init__(self, member: Member, talks: bool = False) -> None:
        """A scout that `talks` is the decoy, and draws those who hunt by ear off the guard."""
        self.member = member
        self.player = member.player
        self.talks = talks
        self.goal = member.place
        self.hungry_at = 0
        self.voices_followed = 0

    async def harass(self) -> None:
        """Return when the scout has done its share, the nest is lost, or a ritual has raised it."""
        player, member = self.player, self.member
        until, strikes = RETIRES_AT, 0
        while player.age < until and strikes < STRIKES and player.level == 1:
            if member.nest_is_lost:
                return
            if self.talks:
                player.broadcast(member.chatter)
            tiles = await member.look()
            await self._eat(tiles[0])
            crowd = next(filter(self._may_be_a_rival_crowd, tiles), None)
            if crowd is None:
                await self._move_on()
            elif await self._strike(member.place_of(crowd)):
                strikes += 1
                until = max(until, player.age + REST)

    def _may_be_a_rival_crowd(self, tile: Tile) -> bool:
        member = self.member
        if others_on(tile) < CROWD:
            return False
        knows_the_way = member.knows_the_way and not member.nest_has_moved
        return not (knows_the_way and member.is_near_home(member.place_of(tile), NEAR))

    async def _strike(self, place: Place) -> bool:
        """Eject a crowd, take its rarest stones, and stay for the next try. Return if it did."""
        player, member = self.player, self.member
        await member.go_to(place)
        if not await self._is_among_strangers():
            await member.step_towards(member.ahead())
            return False
        here = (await member.look())[0]
        await player.eject()
        for stone in rarest_stones(here, MOST_LOOT):
            await player.take(stone)
        rested_at = player.age + REST
        while player.age < rested_at:
            await self._eat((await member.look())[0])
        await member.go_to(place)
        self.goal = place
        return True

    async def _is_among_strangers(self) -> bool:
        """Return whether this crowd is another team's: our guard is then heard from elsewhere."""
        player, member = self.player, self.member
        until = player.age + LISTENS_FOR
        for _ in range(REMINDERS_AWAITED):
            member.guards_voice = None
            while member.guards_voice is None:
                if others_on((await member.look())[0]) < CROWD or player.age > until:
                    return False
            if member.guards_voice == (0, 0):
                return False
        return True

    async def _eat(self, here: Tile) -> None:
        player = self.player
        if here.items.food and player.age >= self.hungry_at:
            await player.take(Resource.FOOD)
            ate_at, bag = player.age, await player.inventory()
            self.hungry_at = ate_at + (bag.food - HUNGRY_BELOW) * MEAL_UNITS

    async def _move_on(self) -> None:
        """Take a step towards a stranger's voice, or else towards a place chosen by chance."""
        player, member = self.player, self.member
        x, y = member.place
        voice, member.strange_voice = member.strange_voice, None
        if voice is not None and self.voices_followed < VOICES_FOLLOWED and not self.talks:
            self.voices_followed += 1
            self.goal = x + voice[0] * STEPS_AFTER_A_VOICE, y + voice[1] * STEPS_AFTER_A_VOICE
        reach = max(player.width, player.height) // 2 + 1
        while self.goal == member.place:
            dx, dy = player.random.randint(-reach, reach), player.random.randint(-reach, reach)
            self.goal = x + dx, y + dy
        await member.step_towards(self.goal)
