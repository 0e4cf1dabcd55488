"""The raider never rises. It spoils other teams' games, so that bots can be hardened against it.

Up to three players home in on broadcasts, or on any crowd that they see. On a crowded tile a
raider steals the stones and ejects everybody, then makes off to eat. It repeats what it has
overheard, and sends odd but legal bytes.

Results are quoted against this strategy, so it is not to be changed.
"""

from collections import deque

from zappy.bots import Message, Player, Resource, Tile
from zappy.bots.strategies.moves import gather, rarest_stones, step_towards, wander
from zappy.wire.ai_commands import school_refuses_text
from zappy.wire.dialects import DIALECTS

BAND = 3
CROWD = 3
MOST_LOOT = 6
HUNGRY_BELOW = 5
REST_UNITS = 450
NOISE_CHANCE = 0.04

# What a raider says is marked with an invisible character, so that the band is not misled.
_MARK = "\u2060".encode()
_ODD_BYTES = (
    b"\xff\xfe\xc0",
    b"ko",
    b"dead",
    b"message_0,_x",
    b"[,,]",
    b"%s%n{0}",
    b"\x1b[2J",
    b"x" * 900,
)


async def raider(player: Player) -> None:
    # Only the first finds the slots as its welcome told them, and none of its band has spoken.
    await player.look()
    if await player.connect_nbr() == player.free_slots and not _heard_the_band(player):
        for _ in range(min(BAND - 1, player.free_slots)):
            await player.call_teammate()
        for _ in range(8):
            await player.broadcast(_MARK)
    await Raider(player).live()


def _heard_the_band(player: Player) -> bool:
    return any(isinstance(e, Message) and _MARK in e.raw_bytes for e in player.take_events())


class Raider:
    """One raider. It follows strangers' voices to a crowd, raids it, and rests."""

    def __init__(self, player: Player) -> None:
        self.player = player
        self.overheard: deque[bytes] = deque(maxlen=20)
        self.resting_until = 0

    async def live(self) -> None:
        player = self.player
        while True:
            hungry = (await player.inventory()).food < HUNGRY_BELOW
            if player.random.random() < NOISE_CHANCE:
                await self.make_noise()
            if hungry or player.age < self.resting_until:
                await gather(player, [Resource.FOOD])
                self.listen()
            else:
                await self.hunt()

    def listen(self) -> int | None:
        """The direction of the latest stranger's voice."""
        direction = None
        for event in self.player.take_events():
            if isinstance(event, Message) and _MARK not in event.raw_bytes:
                direction = event.direction
                # At school nobody would have heard it, and to repeat it is a mistake of its own.
                if not school_refuses_text(DIALECTS[self.player.dialect], event.raw_bytes):
                    self.overheard.append(event.raw_bytes)
        return direction

    async def make_noise(self) -> None:
        random = self.player.random
        if self.overheard and random.random() < 0.5:
            await self.player.broadcast(random.choice(self.overheard))
        else:
            await self.player.broadcast(_MARK + random.choice(_ODD_BYTES))

    async def hunt(self) -> None:
        player = self.player
        tiles = await player.look()
        direction = self.listen()
        if crowds := [tile for tile in tiles if tile.players >= CROWD]:
            await self.raid(crowds[0])
        elif direction:
            await step_towards(player, direction)
        elif tiles[0].items.food:
            await player.take(Resource.FOOD)
        elif direction is None:
            await wander(player)

    async def raid(self, tile: Tile) -> None:
        player = self.player
        player.walk_to(tile)
        for stone in rarest_stones(tile, MOST_LOOT):
            player.take(stone)
        await player.eject()
        self.resting_until = player.age + REST_UNITS
