"""The forager: one player gathers every stone, the others gather food, then all rise together.

A player that hears no leader of its level becomes one. A leader recruits five teammates,
collects the stones of all the remaining rituals, then stands still and calls. When five
answer from its own tile, it performs the next ritual.
"""

import re
import zlib

from zappy.bots import Elevated, Items, Message, Player, Resource, RitualFailed
from zappy.bots.strategies.moves import gather, step_towards
from zappy.game.rules.elevation import TOP_LEVEL, WINNERS_NEEDED

TEAMMATES = WINNERS_NEEDED - 1
HUNGRY_BELOW = 5
PLENTY = 30
FOOD_A_RITUAL = 3

# All in units.
CALL_EVERY = 60
LEADER_LOST_AFTER = 250
RECRUIT_AFTER = 150
GIVE_UP_CALLING_AFTER = 1500


async def forager(player: Player) -> None:
    await Forager(player).live()


class Forager:
    """One player of the forager's team. It follows a leader, or leads if it hears none."""

    def __init__(self, player: Player) -> None:
        self.player = player
        self.bag = Items()
        self.fed = False
        self.tag = f"{zlib.crc32(player.team.encode()):08x}"
        self.call = re.compile(rf"{self.tag}:(wait|come|here):(\d):(\d{{1,3}})".encode())
        # As a follower.
        self.leader_heard_at = 0
        self.summoned = False
        self.leader_direction: int | None = None
        # As a leader.
        self.leading_since: int | None = None
        self.recruited = False
        self.called_at = 0
        self.units_calling = 0
        self.answers = 0

    async def live(self) -> None:
        player = self.player
        while self.units_calling < GIVE_UP_CALLING_AFTER:
            self.bag = await player.inventory()
            self.listen()
            enough = HUNGRY_BELOW + FOOD_A_RITUAL * (TOP_LEVEL - player.level)
            self.fed = self.bag.food >= (HUNGRY_BELOW if self.fed else enough)
            if self.leading_since is None and player.age - self.leader_heard_at > LEADER_LOST_AFTER:
                self.leading_since = player.age
            if player.level == TOP_LEVEL:
                await gather(player, [Resource.FOOD])
            elif self.leading_since is None:
                await self.follow()
            else:
                await self.lead(player.age - self.leading_since)
        # Too few are left at this level, and newcomers cannot catch up: let one start afresh.
        await self.recruit(1)

    def listen(self) -> None:
        for event in self.player.take_events():
            if isinstance(event, Elevated | RitualFailed):
                self.leader_heard_at = self.player.age
            elif isinstance(event, Message) and (call := self.call.fullmatch(event.raw_bytes)):
                word, level, lacking = call.groups()
                if int(level) == self.player.level:
                    self.hear(word, int(lacking), event.direction)

    def hear(self, word: bytes, stones_lacking: int, direction: int) -> None:
        if word == b"here":
            self.answers += direction == 0
            return
        # Of two leaders, the one with less left to collect stays.
        if stones_lacking < len(self.lacking()):
            self.leading_since = None
        self.leader_heard_at = self.player.age
        self.summoned = word == b"come"
        self.leader_direction = direction

    async def say(self, word: str) -> None:
        await self.player.broadcast(f"{self.tag}:{word}:{self.player.level}:{len(self.lacking())}")
        self.called_at = self.player.age

    def lacking(self) -> list[Resource]:
        """Return the stones still to collect for all the remaining rituals, one entry a stone."""
        return self.bag.lacks(*range(self.player.level, TOP_LEVEL))

    async def follow(self) -> None:
        player = self.player
        direction, self.leader_direction = self.leader_direction, None
        if not (self.summoned and self.fed):
            await gather(player, [Resource.FOOD])
        elif direction is None:
            await player.look()
            return
        elif direction == 0:
            await self.say("here")
        else:
            await step_towards(player, direction)
        # A call that was heard meanwhile points from where the player no longer is.
        self.listen()
        self.leader_direction = None

    async def lead(self, units_in_office: int) -> None:
        player = self.player
        if not self.recruited and player.level == 1 and units_in_office > RECRUIT_AFTER:
            self.recruited = True
            await self.recruit(TEAMMATES)
        wanted = set(self.lacking())
        if self.fed and not wanted:
            await self.assemble()
            return
        if player.age - self.called_at > CALL_EVERY:
            await self.say("wait")
        await gather(player, wanted if self.bag.food > PLENTY else wanted | {Resource.FOOD})

    async def recruit(self, count: int) -> None:
        for _ in range(count - await self.player.connect_nbr()):
            await self.say("wait")
            await self.player.fork()
        for _ in range(count):
            self.player.call_teammate()

    async def assemble(self) -> None:
        """Call once, count who answers from this tile, and begin the ritual if enough do."""
        player = self.player
        started = player.age
        self.answers = 0
        await self.say("come")
        for _ in range(4):
            here = (await player.look())[0]
        self.listen()
        self.units_calling += player.age - started
        if self.answers >= TEAMMATES:
            for stone in here.lacks(player.level):
                player.set(stone)
            if await player.incantation():
                self.units_calling = 0
