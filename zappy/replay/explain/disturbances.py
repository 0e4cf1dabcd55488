"""Who did what on a tile while a ritual was in progress there."""

from collections import deque

from msgspec import Struct

from zappy.game import events as ev
from zappy.game.resources import Resource
from zappy.game.units import TICKS_PER_UNIT
from zappy.game.view import WorldView


class Disturbance(Struct):
    """Somebody took a stone from a ritual's tile, or ejected there if `resource` is None."""

    time: int
    player: int
    team: str
    resource: Resource | None

    def __str__(self) -> str:
        what = "ejected" if self.resource is None else f"took a {self.resource.label}"
        return f"#{self.player} of {self.team} {what} at unit {self.time // TICKS_PER_UNIT}"


class Disturbances:
    """Follows a game's events, and keeps the first `most` disturbances of each ritual."""

    def __init__(self, world: WorldView, most: int = 5) -> None:
        self._world = world
        self._most = most
        #: For each tile with rituals in progress: when each began, and what was done since.
        self._by_tile: dict[tuple[int, int], tuple[deque[int], list[Disturbance]]] = {}

    def take(self, event: ev.Event) -> list[Disturbance]:
        """Follow an event. For the end of a ritual, return what was done during it."""
        match event:
            case ev.RitualStarted(time, x, y):
                self._by_tile.setdefault((x, y), (deque(), []))[0].append(time)
            case ev.RitualEnded(_, x, y) if (x, y) in self._by_tile:
                starts, done = self._by_tile.pop((x, y))
                starts.popleft()
                # Rituals can overlap on a tile, and each is blamed only on what happened during it.
                if starts:
                    self._by_tile[x, y] = starts, [each for each in done if each.time > starts[0]]
                return done
            case ev.Ejected() | ev.Took() if self._by_tile:
                resource = event.resource if isinstance(event, ev.Took) else None
                who = self._world.players[event.player]
                tile = self._by_tile.get((who.x, who.y))
                if tile and len(tile[1]) < self._most and resource is not Resource.FOOD:
                    tile[1].append(Disturbance(event.time, who.id, who.team, resource))
        return []
