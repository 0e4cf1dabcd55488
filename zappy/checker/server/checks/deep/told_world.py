"""The world as a GUI has been told it, with its recent past.

Lines on different connections arrive in no fixed order. So a player's reply is compared with all
that the picture showed around that time, not with one moment.
"""

from collections import defaultdict, deque
from typing import Generic, NamedTuple, TypeVar

from zappy.checker.server.stage.watcher import GUIReport
from zappy.checker.verdicts import Line
from zappy.game.resources import Stock
from zappy.game.rules.geometry import FACINGS, NORTH, SOUTH, STEP, cone

T = TypeVar("T")
Spot = tuple[int, int]
#: From one time to another, in seconds.
Span = tuple[float, float]

_KEPT_CHANGES = 300
_MOST_PLAYERS = 500


class Pose(NamedTuple):
    spot: Spot
    facing: int


class Track(Generic[T]):
    """The values that one thing has had, each with the line that told of it."""

    def __init__(self) -> None:
        self.changes: deque[tuple[T, Line]] = deque(maxlen=_KEPT_CHANGES)

    def set(self, value: T, line: Line) -> None:
        if not self.changes or self.changes[-1][0] != value:
            self.changes.append((value, line))

    def during(self, span: Span) -> list[tuple[T, Line]]:
        """Return the change that held at the start of the span and those in it, newest first."""
        found = []
        for change in reversed(self.changes):
            if change[1].time <= span[1]:
                found.append(change)
            if change[1].time <= span[0]:
                break
        return found

    def values(self, span: Span) -> list[T]:
        return [value for value, _ in self.during(span)]


class ToldPlayer:
    """A player, as a GUI knows it."""

    def __init__(self) -> None:
        #: None before it has come, and once it is gone.
        self.place: Track[Pose | None] = Track()
        self.level: Track[int] = Track()
        self.stones: Track[Stock] = Track()


class ToldWorld:
    """Where each player has been and what has lain on each tile, by the lines of a GUI."""

    def __init__(self, size: Spot) -> None:
        self.size = size
        #: In the order of their arrival.
        self.figures: dict[int, ToldPlayer] = {}
        #: Without the food, which some servers move about unreported.
        self.stones: defaultdict[Spot, Track[Stock]] = defaultdict(Track)
        self.broadcasts: deque[GUIReport] = deque(maxlen=_KEPT_CHANGES)
        #: -1 once a step has shown that Y grows to the north.
        self.southward = 1

    def apply(self, report: GUIReport) -> None:
        word, numbers, line = report.word, report.numbers, report.line
        if word == "bct" and self.holds(spot := (numbers[0], numbers[1])):
            self.stones[spot].set(numbers[3:], line)
        elif word == "pbc":
            self.broadcasts.append(report)
        elif word == "pnw" and len(self.figures) < _MOST_PLAYERS:
            figure = self.figures[numbers[0]] = ToldPlayer()
            figure.place.set(None, line._replace(time=0))
            figure.level.set(numbers[4], line)
            self._move(figure, report)
        elif word in ("ppo", "plv", "pin", "pdi") and numbers[0] in self.figures:
            figure = self.figures[numbers[0]]
            if word == "ppo":
                self._move(figure, report)
            elif word == "plv":
                figure.level.set(numbers[1], line)
            elif word == "pin":
                figure.stones.set(numbers[4:], line)
            else:
                figure.place.set(None, line)

    def holds(self, spot: Spot) -> bool:
        return 0 <= spot[0] < self.size[0] and 0 <= spot[1] < self.size[1]

    def _move(self, figure: ToldPlayer, report: GUIReport) -> None:
        _, x, y, facing = report.numbers[:4]
        if not self.holds((x, y)) or facing not in FACINGS:
            return
        before = figure.place.changes[-1][0]
        if before and facing in (NORTH, SOUTH) and before.spot[1] != y:
            is_usual = (before.spot[1] + STEP[facing][1]) % self.size[1] == y
            self.southward = 1 if is_usual else -1
        figure.place.set(Pose((x, y), facing), report.line)

    def in_view(self, place: Pose, level: int) -> list[Spot]:
        (x, y), (width, height) = place.spot, self.size
        return [
            ((x + dx) % width, (y + dy * self.southward) % height)
            for dx, dy in cone(place.facing, level)
        ]

    def crowds(
        self, span: Span
    ) -> tuple[dict[Spot, list[ToldPlayer]], dict[Spot, list[ToldPlayer]]]:
        """Return who was on each tile for the whole span, and who for any part of it."""
        always: dict[Spot, list[ToldPlayer]] = defaultdict(list)
        ever: dict[Spot, list[ToldPlayer]] = defaultdict(list)
        for figure in self.figures.values():
            spots = {place and place.spot for place in figure.place.values(span)}
            for spot in filter(None, spots):
                ever[spot].append(figure)
                if len(spots) == 1:
                    always[spot].append(figure)
        return always, ever
