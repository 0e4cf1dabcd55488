"""A whole game at a glance, in bounded memory: its turning points, and samples for charts."""

from collections import deque
from typing import NamedTuple

from zappy.game.resources import Resource
from zappy.game.units import TICKS_PER_UNIT
from zappy.game.view import WorldView
from zappy.viewer.news import News

MAX_MARKS = 2000
MAX_SAMPLES = 400
_MARKED_TOPICS = ("rituals", "deaths", "end")


class ChartSample(NamedTuple):
    time: int
    #: For each team: best living level, players, food carried.
    teams: list[tuple[int, int, int]]


class Overview:
    """Keeps the marks on a game's timeline, and the samples behind its charts."""

    def __init__(self, world: WorldView) -> None:
        self.marks: deque[News] = deque(maxlen=MAX_MARKS)
        self.marks_ever = 0
        self.samples: list[ChartSample] = []
        #: Ticks between samples. It doubles whenever every second sample is dropped.
        self.interval = 20 * TICKS_PER_UNIT
        self._world = world

    def note(self, news: News) -> None:
        if news.topic in _MARKED_TOPICS:
            self.marks.append(news)
            self.marks_ever += 1

    def sample(self, time: int, final: bool = False) -> None:
        """Take a sample, if one is due."""
        if self.samples and not final and time < self.samples[-1].time + self.interval:
            return
        totals = dict.fromkeys(self._world.team_names, (0, 0, 0))
        for player in self._world.players.values():
            level, players, food = totals[player.team]
            carried = player.inventory[Resource.FOOD]
            totals[player.team] = (max(level, player.level), players + 1, food + carried)
        if len(self.samples) >= MAX_SAMPLES:
            del self.samples[1::2]
            self.interval *= 2
        self.samples.append(ChartSample(time, list(totals.values())))
