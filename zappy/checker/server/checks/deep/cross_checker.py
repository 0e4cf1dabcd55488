"""Follows a game as its players and a GUI are told it, and keeps what does not agree."""

from collections import Counter, deque
from collections.abc import Callable
from enum import Enum, auto
from functools import partial

from zappy.checker.server.checks.deep import comparisons
from zappy.checker.server.checks.deep.bots import PlayingBot
from zappy.checker.server.checks.deep.comparisons import with_evidence
from zappy.checker.server.checks.deep.told_world import Span, ToldPlayer, ToldWorld
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.server.stage.watcher import GUIReport
from zappy.checker.verdicts import Fault, Line
from zappy.game.rules.elevation import TOP_LEVEL, WINNERS_NEEDED
from zappy.wire.ai_replies import Elevated, Message

#: How far apart a player and the GUI may be told of one thing, on a quiet computer.
_SKEW_SECONDS = 0.12
#: A comparison waits this long, for the GUI's lines to catch up.
_LAG_SECONDS = 1.5
_MOST_KEPT = 2000


class Topic(Enum):
    LEVEL_STEPS = auto()
    VIEWS = auto()
    INVENTORIES = auto()
    SOUNDS = auto()
    LEVELS = auto()


class CrossChecker:
    """Compares each line to a player with what the GUI was told around that time."""

    def __init__(self, scene: ServerScene) -> None:
        self.picture = ToldWorld(scene.size)
        #: How many lines were compared, how many of them were wrong, and the first wrong one.
        self.compared: Counter[Topic] = Counter()
        self.wrong: Counter[Topic] = Counter()
        self.faults: dict[Topic, Fault] = {}
        self.top_level = 1
        #: When six players of a team were first known to be at the top.
        self.won_at: float | None = None
        self.victories: deque[GUIReport] = deque(maxlen=2)
        self._scene = scene
        self._at_top: set[PlayingBot] = set()
        self._pending: deque[tuple[float, Topic, Callable[[], bool]]] = deque(maxlen=_MOST_KEPT)

    # What the players are told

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
        elif read.is_inventory(line):
            later(
                Topic.INVENTORIES,
                lambda one, at: comparisons.hold_inventory(one, read.amounts(line), line, at),
            )
        elif read.is_list(line):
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
        self.picture.apply(report)
        if report.word == "seg":
            self.victories.append(report)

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
