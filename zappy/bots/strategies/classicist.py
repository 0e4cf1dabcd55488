"""The classicist plays exact rituals, which take just the players and stones of the table.

Eight players rise alone, then in pairs, then in fours, and six of them to the top. At each level
a player collects that ritual's stones. The first to have them becomes a host: it stands still,
names its guests from those who apply, puts its tile in order and begins when they have come.
"""

import re
import zlib

from zappy.bots import Items, Message, Player
from zappy.bots.strategies.moves import gather, step_towards, wander
from zappy.game.resources import NOTHING, STONES, Resource
from zappy.game.rules.elevation import REQUIREMENTS, TOP_LEVEL

TEAM_SIZE = 8
STARVING_BELOW = 3
HUNGRY_BELOW = 9
FED = 16

# All in units.
LISTENS_FOR = 120
GREETS_FOR = 300
HOST_LOST_AFTER = 400
GUEST_LOST_AFTER = 500


async def classicist(player: Player) -> None:
    await Classicist(player).live()


class Classicist:
    """One player of the classicist's team: a collector, a host or a guest, as its state says."""

    def __init__(self, player: Player) -> None:
        self.player = player
        self.name = f"{player.random.randrange(16**4):04x}"
        self.tag = f"{zlib.crc32(player.team.encode()):08x}"
        self.pattern = re.compile(rf"{self.tag}:(\w+):(\d):(\w+):([\w.]*)".encode())
        self.heard_a_teammate = False
        self.to_recruit = 0
        self.greets_until = 0
        self.fed = False
        self.level = player.level
        #: The host that it follows, which may be itself; its direction, if that is fresh.
        self.host: str | None = None
        self.invited = self.table_is_full = False
        self.direction: int | None = None
        self.host_heard_at = 0
        #: As a host: when each guest was last heard, and who has said that it is here.
        self.guests: dict[str, int] = {}
        self.present: set[str] = set()

    async def live(self) -> None:
        player = self.player
        while player.age < LISTENS_FOR:
            await gather(player, [Resource.FOOD])
        self.listen()
        if not self.heard_a_teammate:
            self.to_recruit = TEAM_SIZE - 1
            for _ in range(self.to_recruit - await player.connect_nbr()):
                await player.fork()
        while True:
            await self.recruit()
            bag = await player.inventory()
            self.listen()
            # A guest cannot tell that a ritual has begun, so only starving makes it leave.
            least = STARVING_BELOW if self.host and self.table_is_full else HUNGRY_BELOW
            self.fed = bag.food >= (least if self.fed else FED + 2 * player.level)
            if not self.is_free_for_a_ritual():
                self.host = None
                await self.collect(bag)
            elif self.host == self.name:
                await self.host_a_ritual(bag)
            elif self.host is not None:
                await self.visit()
            elif not await self.collect(bag):
                self.host, self.guests = self.name, {}

    def is_free_for_a_ritual(self) -> bool:
        is_recruiting = self.to_recruit or self.player.age < self.greets_until
        return self.fed and self.player.level < TOP_LEVEL and not is_recruiting

    async def recruit(self) -> None:
        """Call teammates in and greet them, or each would raise a team of its own."""
        # Not while the last ones are on their way, or their slots would be counted again.
        if self.to_recruit and self.player.age >= self.greets_until:
            for _ in range(min(self.to_recruit, await self.player.connect_nbr())):
                self.to_recruit -= await self.player.call_teammate()
                self.greets_until = self.player.age + GREETS_FOR
        if self.player.age < self.greets_until:
            await self.say("hello")

    async def say(self, word: str, names: str = "") -> None:
        await self.player.broadcast(f"{self.tag}:{word}:{self.player.level}:{self.name}:{names}")

    def listen(self) -> None:
        player = self.player
        is_lost = self.host != self.name and player.age - self.host_heard_at > HOST_LOST_AFTER
        if player.level != self.level or is_lost:
            self.level, self.host = player.level, None
        for event in player.take_events():
            if isinstance(event, Message) and (call := self.pattern.fullmatch(event.raw_bytes)):
                self.heard_a_teammate = True
                word, level, sender, names = (part.decode() for part in call.groups())
                if int(level) == player.level < TOP_LEVEL:
                    self.hear(word, sender, names.split(".") if names else [], event.direction)

    def hear(self, word: str, sender: str, names: list[str], direction: int) -> None:
        seats = REQUIREMENTS[self.level].players - 1
        if word == "host":
            has_room = self.name in names or len(names) < seats
            settled = self.host == self.name and len(self.guests) == seats
            # Of two hosts who both lack guests, the first in the alphabet stays.
            if has_room and not settled and (self.host is None or sender <= self.host):
                self.host, self.invited, self.direction = sender, self.name in names, direction
                self.table_is_full = self.invited and len(names) == seats
                self.host_heard_at = self.player.age
            elif sender == self.host:
                self.host = None
        elif word == "guest" and sender == self.host:
            self.host = None
        elif word == "guest" and self.host == self.name:
            if names != [self.name]:
                self.guests.pop(sender, None)
            elif sender in self.guests or len(self.guests) < seats:
                self.guests[sender] = self.player.age
                (self.present.discard if direction else self.present.add)(sender)

    async def collect(self, bag: Items) -> bool:
        """Work towards holding just the next ritual's stones. Return False once it does."""
        player = self.player
        need = REQUIREMENTS[player.level].stones if player.level < TOP_LEVEL else NOTHING
        wanted = [stone for stone in STONES if bag[stone] < need[stone]]
        kept = {stone: need[stone] + (stone is not Resource.THYSTAME) for stone in STONES}
        if spare := [stone for stone in STONES if bag[stone] > kept[stone]]:
            # Carried stones are not replaced, and a small map has only two thystames.
            await wander(player)
            if (await player.look())[0].players == 1:
                await player.set(spare[0])
        elif wanted or not self.is_free_for_a_ritual():
            await gather(player, wanted + [Resource.FOOD] * (bag.food < 3 * FED or not wanted))
        else:
            return False
        return True

    async def visit(self) -> None:
        player = self.player
        direction, self.direction = self.direction, None
        if direction is None:
            await player.look()
            return
        if self.invited and direction:
            await step_towards(player, direction)
        await self.say("guest", self.host or "")
        # A call that was heard meanwhile may point from where the player no longer is.
        self.listen()
        self.direction = None

    async def host_a_ritual(self, bag: Items) -> None:
        player = self.player
        need = REQUIREMENTS[player.level]
        since = player.age - GUEST_LOST_AFTER
        self.guests = {name: at for name, at in self.guests.items() if at > since}
        await self.say("host", ".".join(self.guests))
        for _ in range(3):
            here = (await player.look())[0]
        self.listen()
        if self.host != self.name or len(self.present.intersection(self.guests)) < need.players - 1:
            return
        if any(bag[stone] + here.items[stone] < need.stones[stone] for stone in STONES):
            self.host = None
        elif here.players > need.players:
            # Two hosts may stand on one tile, so sometimes one gives way.
            if player.random.random() < 0.2:
                await wander(player)
                self.present.clear()
        else:
            for stone in STONES:
                for _ in range(abs(surplus := here.items[stone] - need.stones[stone])):
                    (player.take if surplus > 0 else player.set)(stone)
            await player.incantation()
            self.present.clear()
