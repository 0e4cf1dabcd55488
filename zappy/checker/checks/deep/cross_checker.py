"""Follows a game as its players and a GUI are told it, and keeps what does not agree."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

from zappy.checker.checks.deep import comparisons
from zappy.checker.checks.deep.comparisons import describe_stones, with_evidence
from zappy.checker.stage.bots import PlayingBot
from zappy.checker.stage.scene import CheckScene
from zappy.checker.stage.told_world import Span, Spot, ToldPlayer, ToldWorld
from zappy.checker.stage.watcher import GUIReport
from zappy.checker.verdicts import Fault, Line, quoted
from zappy.game.commands import Verb
from zappy.game.resources import Stock
from zappy.game.rules.elevation import REQUIREMENTS, TOP_LEVEL, WINNERS_NEEDED
from zappy.wire.ai_replies import Elevated, Message
from zappy.wire.dialects import KO

#: How far apart a player and the GUI may be told of one thing, on a quiet computer.
_SKEW_SECONDS = 0.12
#: A comparison waits this long, for the GUI's lines to catch up.
_LAG_SECONDS = 1.5
#: An Incantation may wait this long behind the commands that were sent before it.
_QUEUE_UNITS = 120
_MOST_KEPT = 2000


class Topic(Enum):
    LEVEL_STEPS = auto()
    VIEW_SIZES = auto()
    REFUSALS = auto()
    VIEWS = auto()
    INVENTORIES = auto()
    SOUNDS = auto()
    LEVELS = auto()


class Cost(NamedTuple):
    """The stones that left a tile when a ritual succeeded."""

    level: int
    stones: Stock
    lines: list[Line]


class _Ritual(NamedTuple):
    start: GUIReport
    #: Set once it has succeeded, until the tile's next amounts come.
    end: GUIReport | None = None


class CrossChecker:
    """Compares each line to a player with what the GUI was told around that time."""

    def __init__(self, scene: CheckScene) -> None:
        self.picture = ToldWorld(scene.size)
        #: How many lines were compared, how many of them were wrong, and the first wrong one.
        self.compared: Counter[Topic] = Counter()
        self.wrong: Counter[Topic] = Counter()
        self.faults: dict[Topic, Fault] = {}
        self.costs: deque[Cost] = deque(maxlen=_MOST_KEPT)
        self.top_level = 1
        #: When six players of a team were first known to be at the top.
        self.won_at: float | None = None
        self.victories: deque[GUIReport] = deque(maxlen=2)
        #: By their tile: the rituals that have begun, and whose cost is not yet known.
        self.rituals: dict[Spot, _Ritual] = {}
        self._scene = scene
        self._at_top: set[PlayingBot] = set()
        self._begun_at: dict[Spot, float] = {}
        self._refusals: defaultdict[PlayingBot, deque[Line]] = defaultdict(
            partial(deque, maxlen=50)
        )
        self._pending: deque[tuple[float, Topic, Callable[[], bool]]] = deque(maxlen=_MOST_KEPT)

    # What the players send and are told

    def command(self, bot: PlayingBot, text: bytes) -> None:
        if text == self._scene.dialect.verbs[Verb.INCANTATION]:
            now = self._scene.now
            hold = partial(self._hold_start, bot, bot.level, now)
            self._pending.append((now + self._scene.seconds(_QUEUE_UNITS), Topic.REFUSALS, hold))

    def reply(self, bot: PlayingBot, line: Line) -> None:
        read, picture = self._scene.replies, self.picture

        def later(topic: Topic, hold: Callable[[ToldPlayer, Span], bool]) -> None:
            def compare() -> bool:
                figure = self._figure(bot)
                return figure is not None and hold(figure, self._around(line.time))

            self._pending.append((line.time, topic, compare))

        if notice := read.notice(line):
            if notice.kind is Message:
                later(
                    Topic.SOUNDS, lambda one, at: comparisons.hold_sound(picture, one, notice, at)
                )
            elif notice.kind is Elevated:
                self._judge(Topic.LEVEL_STEPS, partial(self._rise, bot, notice.number, line))
                later(Topic.LEVELS, lambda one, at: comparisons.hold_level(one, notice, at))
        elif line.text == KO:
            self._refusals[bot].append(line)
        elif read.is_inventory(line):
            later(
                Topic.INVENTORIES,
                lambda one, at: comparisons.hold_inventory(one, read.amounts(line), line, at),
            )
        elif read.is_list(line):
            self._judge(Topic.VIEW_SIZES, partial(_hold_size, bot.level, line))
            later(
                Topic.VIEWS,
                lambda one, at: comparisons.hold_view(picture, one, read.tiles(line), line, at),
            )

    def _rise(self, bot: PlayingBot, level: int, line: Line) -> bool:
        before, bot.level = bot.level, min(max(level, 1), TOP_LEVEL)
        self.top_level = max(self.top_level, bot.level)
        if bot.level == TOP_LEVEL:
            self._at_top.add(bot)
            if len(self._at_top) >= WINNERS_NEEDED:
                self.won_at = self.won_at or line.time
        if level != before + 1:
            cause = "the player is told twice" if level == before else ""
            fault = Fault(f"level {before + 1}, after level {before}", line, cause)
            raise with_evidence(fault, [], line)
        return True

    # What the GUI is told

    def report(self, report: GUIReport) -> None:
        if not report.is_sound:
            return
        spot = (report.numbers[0], report.numbers[1]) if len(report.numbers) > 1 else (-1, -1)
        ritual = self.rituals.get(spot)
        self.picture.apply(report)
        if report.word == "seg":
            self.victories.append(report)
        elif report.word == "pic" and self.picture.holds(spot):
            self._begun_at[spot] = report.line.time
            if ritual is None:
                self.rituals[spot] = _Ritual(report)
        elif report.word == "pie" and ritual and not report.numbers[2]:
            del self.rituals[spot]
            hold = partial(self._hold_failure, ritual.start, report)
            self._pending.append((report.line.time, Topic.REFUSALS, hold))
        elif report.word == "pie" and ritual:
            self.rituals[spot] = ritual._replace(end=report)
        elif report.word == "bct" and ritual and ritual.end:
            del self.rituals[spot]
            self._count_cost(ritual.start, ritual.end, report)

    def _count_cost(self, start: GUIReport, end: GUIReport, after: GUIReport) -> None:
        """Set the tile's amounts after a ritual against the last from before its end."""
        spot, time = (start.numbers[0], start.numbers[1]), end.line.time
        # Some servers send the new amounts just before `pie`.
        known = self.picture.stones[spot].during((time - _SKEW_SECONDS / 4, after.line.time))
        # With any other change in between, the ritual's share cannot be told.
        if 0 < len(known) <= 2 and (level := self._level_on(spot, start)) in REQUIREMENTS:
            before, line = known[-1]
            stones = tuple(map(int.__sub__, before, after.numbers[3:]))
            if min(stones) >= 0:
                self.costs.append(Cost(level, stones, [start.line, line, end.line, after.line]))

    def _level_on(self, spot: Spot, start: GUIReport) -> int:
        """Return the level of a ritual's first player halfway through, since `pic` may be wrong."""
        figure = self.picture.figures.get(start.numbers[3])
        time = start.line.time + self._scene.seconds(_QUEUE_UNITS)
        levels = figure.level.values((time, time)) if figure else []
        return levels[0] if levels else 0

    # Comparisons

    def catch_up(self, is_final: bool = False) -> None:
        """Make the comparisons for which the GUI's lines have had time to come."""
        now, waiting = self._scene.now, list(self._pending)
        self._pending.clear()
        for time, topic, compare in waiting:
            if time + (0 if is_final else _LAG_SECONDS) > now:
                self._pending.append((time, topic, compare))
            else:
                self._judge(topic, compare)

    def _judge(self, topic: Topic, compare: Callable[[], bool]) -> None:
        try:
            self.compared[topic] += compare()
        except Fault as fault:
            self.compared[topic] += 1
            self.wrong[topic] += 1
            self.faults.setdefault(topic, fault)

    def _figure(self, bot: PlayingBot) -> ToldPlayer | None:
        figures = list(self.picture.figures.values())
        return figures[bot.rank] if bot.rank < len(figures) else None

    def _around(self, time: float) -> Span:
        skew = _SKEW_SECONDS + self._scene.delay_since(time - _LAG_SECONDS)
        return time - skew, time + skew

    def _hold_start(self, bot: PlayingBot, level: int, sent_at: float) -> bool:
        scene, figure = self._scene, self._figure(bot)
        span = (self._around(sent_at)[0], sent_at + scene.seconds(_QUEUE_UNITS))
        places = figure.place.values(span) if figure else []
        if not places or places[0] is None:
            return False
        spot = places[0].spot
        ritual_seconds = scene.seconds(1.2 * scene.rules.durations[Verb.INCANTATION])
        if self._begun_at.get(spot, 0) > span[0] - ritual_seconds and bot.level > level:
            return True
        refusals = [each for each in self._refusals[bot] if sent_at <= each.time <= span[1]]
        if len(places) > 1 and any(each is None or each.spot != spot for each in places):
            return False
        if refusals and self._begun_at.get(spot, 0) < sent_at - scene.seconds(290):
            self._hold_refusal(
                spot, level, (span[0], self._around(refusals[-1].time)[1]), refusals[-1]
            )
        return True

    def _hold_failure(self, start: GUIReport, end: GUIReport) -> bool:
        spot = (start.numbers[0], start.numbers[1])
        # Of two rituals on one tile, the first to end may spoil the other.
        span = (start.line.time, self._around(end.line.time)[1])
        self._hold_refusal(spot, self._level_on(spot, start), span, end.line)
        return True

    def _hold_refusal(self, spot: Spot, level: int, span: Span, refusal: Line) -> None:
        """Raise a `Fault` if the tile had all that the ritual needs, for the whole span."""
        always, ever = (crowd[spot] for crowd in self.picture.crowds(span))
        peers = sum(each.level.values(span) == [level] for each in always)
        known = self.picture.stones[spot].during(span)
        shortfall = self._scene.rules.ritual_shortfall
        if known and not any(
            shortfall(level, peers, (0, *stones), len(ever) - peers) for stones, _ in known
        ):
            fault = Fault(
                f"a ritual from level {level}, with {peers} such players "
                f"and {describe_stones(known[0][0])} on the tile",
                refusal,
                f"the row for level {level} in the table of rituals asks for too much",
            )
            if refusal.context:
                raise with_evidence(fault, [known[0][1]], refusal)
            raise with_evidence(fault, [known[0][1], refusal])


def _hold_size(level: int, line: Line) -> bool:
    if (count := line.text.count(b",") + 1) != (due := (level + 1) ** 2):
        fault = Fault(f"{due} tiles at level {level}", f"{count} in {quoted(line.text)}")
        raise with_evidence(fault, [], line)
    return True
