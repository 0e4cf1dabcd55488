"""A whole game at a glance, in bounded memory: its turning points, and samples for charts."""

from collections import deque
from typing import NamedTuple

from msgspec import Struct

from zappy.game import events as ev
from zappy.game.narration import narrate
from zappy.game.resources import Resource
from zappy.game.units import TICKS_PER_UNIT
from zappy.game.view import WorldView

MAX_MARKS = 2000
MAX_SAMPLES = 400


class Mark(Struct):
    time: int
    #: "raised", "failed", "death", "left" or "end".
    kind: str
    text: str
    team: str | None
    player: int | None


class Sample(NamedTuple):
    time: int
    #: For each team: best living level, players, food carried.
    teams: list[tuple[int, int, int]]


class Overview:
    def __init__(self, world: WorldView) -> None:
        self.marks: deque[Mark] = deque(maxlen=MAX_MARKS)
        self.marks_ever = 0
        self.samples: list[Sample] = []
        self._world = world
        self._interval = 20 * TICKS_PER_UNIT

    def mark(self, event: ev.RitualEnded | ev.Gone | ev.GameOver, teams: dict[int, str]) -> None:
        if isinstance(event, ev.RitualEnded):
            kind = "failed" if event.shortfall else "raised"
            player = next(iter(event.raised or event.failed), None)
        else:
            kind, player = "end", None
        if isinstance(event, ev.Gone):
            kind, player = "left" if event.cause is ev.Cause.DISCONNECTED else "death", event.player
        team = getattr(event, "winner", None) if player is None else teams.get(player)
        self.marks.append(Mark(event.time, kind, narrate(event) or "", team, player))
        self.marks_ever += 1

    def sample(self, time: int, final: bool = False) -> None:
        """Take one, if it is due."""
        if self.samples and time < self.samples[-1].time + (1 if final else self._interval):
            return
        totals = dict.fromkeys(self._world.team_names, (0, 0, 0))
        for player in self._world.players.values():
            level, players, food = totals[player.team]
            carried = player.inventory[Resource.FOOD]
            totals[player.team] = (max(level, player.level), players + 1, food + carried)
        if len(self.samples) >= MAX_SAMPLES:
            del self.samples[1::2]
            self._interval *= 2
        self.samples.append(Sample(time, list(totals.values())))
