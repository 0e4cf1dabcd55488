"""A player that always knows the way back to where it started, even after being pushed."""

from itertools import product

from zappy.bots import Ejected, Event, Player, RitualFailed, Tile

Place = tuple[int, int]

HOME = (0, 0)

#: By the side that a push came from: quarter turns to the right, to the way that it went.
_PUSHED = {1: 2, 3: 1, 5: 0, 7: 3}


def _turned(step: Place, quarters_right: int) -> Place:
    for _ in range(quarters_right % 4):
        step = (-step[1], step[0])
    return step


def distance(a: Place, b: Place) -> int:
    return abs(a[0] - b[0]) + abs(a[1] - b[1])


class Navigator:
    """Tracks a player's place and heading by dead reckoning, and walks it to other places.

    Places are counted from the start, along the axes that the player had then.
    """

    def __init__(self, player: Player) -> None:
        player.take_events()
        self.player = player
        self.place = HOME
        self.heading = (1, 0)
        #: Set by a push or a failed ritual; whoever deals with that clears it.
        self.disturbed = False

    def notice(self) -> None:
        """Take in the events that have come since the last call."""
        for event in self.player.take_events():
            self.happened(event)

    def happened(self, event: Event) -> None:
        """Follow a push. A subclass extends this to listen to broadcasts."""
        if isinstance(event, Ejected):
            dx, dy = _turned(self.heading, _PUSHED.get(event.direction, 0))
            self.place = self.place[0] + dx, self.place[1] + dy
        self.disturbed |= isinstance(event, Ejected | RitualFailed)

    async def look(self) -> list[Tile]:
        tiles = await self.player.look()
        self.notice()
        return tiles

    def is_home(self, place: Place) -> bool:
        """Return whether a place may be home, reached round the map's edge.

        The player cannot know which of its axes is the map's width, so both ways are tried.
        """
        width, height = self.player.width, self.player.height
        x, y = place
        return HOME in ((x % width, y % height), (x % height, y % width))

    def is_near_home(self, place: Place, steps: int) -> bool:
        """Return whether a place may be home, or at most so many steps from it."""
        around = product(*(range(each - steps, each + steps + 1) for each in place))
        return any(distance((x, y), place) <= steps and self.is_home((x, y)) for x, y in around)

    def ahead(self) -> Place:
        return self.place[0] + self.heading[0], self.place[1] + self.heading[1]

    def faces(self, goal: Place) -> bool:
        """Return whether a step forward would bring the player nearer to a place."""
        return distance(self.ahead(), goal) < distance(self.place, goal)

    def place_of(self, tile: Tile) -> Place:
        (x, y), (dx, dy) = self.place, self.heading
        return x + tile.ahead * dx - tile.right * dy, y + tile.ahead * dy + tile.right * dx

    async def turn(self, quarters_right: int) -> None:
        await (self.player.right() if quarters_right > 0 else self.player.left())
        # A push that came before the reply came before the turn.
        self.notice()
        self.heading = _turned(self.heading, quarters_right)

    async def step_towards(self, goal: Place) -> bool:
        """One move. Return whether it went forward, rather than turned."""
        self.notice()
        x, y, (dx, dy) = goal[0] - self.place[0], goal[1] - self.place[1], self.heading
        ahead, right = x * dx + y * dy, y * dx - x * dy
        if ahead <= 0:
            await self.turn(1 if right > 0 else -1)
            return False
        await self.player.forward()
        self.notice()
        self.place = self.ahead()
        return True

    async def go_to(self, goal: Place) -> None:
        self.notice()
        while self.place != goal:
            await self.step_towards(goal)
