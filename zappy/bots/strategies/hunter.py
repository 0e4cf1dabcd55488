"""The hunter never rises. A band of six searches the map by sight for other teams' rituals.

Each hunter walks the map in lanes, so a silent team is found as soon as a noisy one. It robs any
crowd that it sees and ejects it, goes off to eat, and then comes back to the same tile, again and
again, until the crowd has gone.

Results are quoted against this strategy, so it is not to be changed.
"""

from zappy.bots import Message, Player, Resource, Tile
from zappy.bots.strategies.moves import is_deserted, rarest_stones, steps_to
from zappy.bots.strategies.navigator import Navigator, Place

BAND = 6
CROWD = 4
MOST_LOOT = 8
HUNGRY_BELOW = 4
FULL = 12
#: A look at level 1 is three tiles wide.
LANE_WIDTH = 3
#: The least and most units between leaving a crowd and turning back to it.
REST_UNITS = (150, 450)
#: A newcomer listens for this many commands, and the first hunter speaks for as many.
ROLL_CALL = 8


async def hunter(player: Player) -> None:
    await _form_the_band(player)
    await Hunter(player).live()


async def _form_the_band(player: Player) -> None:
    """The hunter that hears no other is the first, and calls in the rest."""
    greeting = b"hunt:" + player.team.encode().hex().encode()
    for _ in range(ROLL_CALL):
        await player.look()
    if any(isinstance(e, Message) and e.raw_bytes == greeting for e in player.take_events()):
        return
    for _ in range(BAND - 1 - player.free_slots):
        player.fork()
    for _ in range(BAND - 1):
        player.call_teammate()
    for _ in range(ROLL_CALL):
        await player.broadcast(greeting)


class Hunter:
    """One hunter. It walks its lane, eats, and raids each crowd that it sees."""

    def __init__(self, player: Player) -> None:
        self.player = player
        self.navigator = Navigator(player)
        self.steps_in_lane = 0
        self.prey: Place | None = None
        self.resting_until = 0

    async def live(self) -> None:
        player, navigator = self.player, self.navigator
        while True:
            food = (await player.inventory()).food
            hunting = food >= HUNGRY_BELOW and player.age >= self.resting_until
            if hunting and self.prey is not None:
                await navigator.go_to(self.prey)
                self.prey = None
            tiles = await navigator.look()
            meals = [tile for tile in tiles if tile.items.food and is_deserted(tile)]
            if hunting and (crowds := [tile for tile in tiles if tile.players >= CROWD]):
                await self.raid(crowds[0])
            elif meals and (food < HUNGRY_BELOW or (food < FULL and meals[0] is tiles[0])):
                await navigator.go_to(navigator.place_of(min(meals, key=steps_to)))
                await player.take(Resource.FOOD)
            else:
                await self.follow_the_lane()

    async def follow_the_lane(self) -> None:
        """Go one step on, or after a whole lap move over to the next lane."""
        navigator = self.navigator
        if self.steps_in_lane < max(self.player.width, self.player.height):
            self.steps_in_lane += 1
            await navigator.step_towards(navigator.ahead())
            return
        self.steps_in_lane = 0
        await navigator.turn(1)
        for _ in range(LANE_WIDTH):
            await navigator.step_towards(navigator.ahead())
        await navigator.turn(-1)

    async def raid(self, tile: Tile) -> None:
        player, navigator = self.player, self.navigator
        self.prey = navigator.place_of(tile)
        await navigator.go_to(self.prey)
        for stone in rarest_stones(tile, MOST_LOOT):
            player.take(stone)
        await player.eject()
        self.resting_until = player.age + player.random.randint(*REST_UNITS)
        self.steps_in_lane = 0
