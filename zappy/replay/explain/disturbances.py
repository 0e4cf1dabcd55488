"""Who did what on a tile while a ritual was in progress there."""

from collections import deque

from msgspec import Struct

from zappy.game import events as ev
from zappy.game.resources import NOTHING, Resource, missing
from zappy.game.rules.elevation import REQUIREMENTS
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
    """Follows a game's events, and keeps what may have spoiled each ritual.

    That is its first `most` ejections, and as many of the latest thefts of each stone.
    """

    def __init__(self, world: WorldView, most: int = 5) -> None:
        self._world = world
        self._most = most
        #: For each tile, a list for each ritual in progress there, the oldest first.
        self._by_tile: dict[tuple[int, int], deque[list[Disturbance]]] = {}

    def take(self, event: ev.Event) -> list[Disturbance]:
        """Follow an event. For the end of a ritual, return what was done during it."""
        match event:
            case ev.RitualStarted(_, x, y):
                self._by_tile.setdefault((x, y), deque()).append([])
            case ev.RitualEnded(_, x, y) if (x, y) in self._by_tile:
                # All last equally long, so they end in the order of their start.
                done = self._by_tile[x, y].popleft()
                if not self._by_tile[x, y]:
                    del self._by_tile[x, y]
                return done
            case ev.Ejected():
                self._note(event, None)
            case ev.Took() if event.resource is not Resource.FOOD:
                self._note(event, event.resource)
        return []

    def _note(self, event: ev.Ejected | ev.Took, resource: Resource | None) -> None:
        who = self._world.players[event.player]
        for done in self._by_tile.get((who.x, who.y), ()):
            alike = [each for each in done if each.resource is resource]
            if len(alike) == self._most:
                if resource is None:
                    continue
                done.remove(alike[0])
            done.append(Disturbance(event.time, who.id, who.team, resource))


def harmful(
    ritual: ev.RitualEnded, disturbed: list[Disturbance], world: WorldView
) -> list[Disturbance]:
    """Return the disturbances that took away what a ritual lacked at its end.

    Whoever took a spare stone, or ejected only bystanders, is not to blame.
    """
    tile, need = (ritual.x, ritual.y), REQUIREMENTS.get(ritual.level)
    # A ritual that succeeds has used its stones up.
    short = missing(need.stones, world.stock(*tile)) if need and not ritual.raised else NOTHING
    is_scattered = any(p and (p.x, p.y) != tile for p in map(world.players.get, ritual.failed))
    # The spare stones went first, so the last thefts are those that left the tile short.
    unexplained, found = list(short), []
    for each in reversed(disturbed):
        if each.resource is None:
            found += [each] * is_scattered
        elif unexplained[each.resource]:
            unexplained[each.resource] -= 1
            found.append(each)
    return found[::-1]


def blame(
    ritual: ev.RitualEnded, disturbed: list[Disturbance], world: WorldView
) -> tuple[Disturbance | None, str]:
    """Return the first harmful disturbance of a ritual, and the story of its failure."""
    culprit = next(iter(harmful(ritual, disturbed, world)), None)
    return culprit, "; ".join(
        filter(None, (ritual.shortfall, str(culprit or "")))
    ) or "all had left"
