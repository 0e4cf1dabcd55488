"""Who did what on a tile while a ritual was in progress there."""

from typing import NamedTuple

from zappy.game import events as ev
from zappy.game.resources import Resource
from zappy.game.units import TICKS_PER_UNIT
from zappy.game.view import WorldView

_MOST_DEEDS = 5


class Deed(NamedTuple):
    time: int
    player: int
    team: str
    #: The stone that it took; None if it ejected.
    stone: Resource | None

    def __str__(self) -> str:
        what = "ejected" if self.stone is None else f"took a {self.stone.label}"
        return f"#{self.player} of {self.team} {what} at unit {self.time // TICKS_PER_UNIT}"


class Disturbances:
    def __init__(self) -> None:
        self._by_tile: dict[tuple[int, int], list[Deed]] = {}

    def take(self, event: ev.Event, world: WorldView) -> list[Deed]:
        """Follow an event. For the end of a ritual, return what was done during it."""
        match event:
            case ev.RitualStarted():
                self._by_tile.setdefault((event.x, event.y), [])
            case ev.RitualEnded():
                return self._by_tile.pop((event.x, event.y), [])
            case ev.Ejected(time, player):
                self._note(Deed(time, player, world.players[player].team, None), world)
            case ev.Took(time, player, stone) if stone is not Resource.FOOD:
                self._note(Deed(time, player, world.players[player].team, stone), world)
        return []

    def _note(self, deed: Deed, world: WorldView) -> None:
        culprit = world.players[deed.player]
        deeds = self._by_tile.get((culprit.x, culprit.y))
        if deeds is not None and len(deeds) < _MOST_DEEDS:
            deeds.append(deed)
