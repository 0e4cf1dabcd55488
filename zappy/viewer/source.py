"""Where a viewer's game comes from: this server, or a replay."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from typing import Protocol

from msgspec import structs
from zope.interface import Attribute, Interface, implementer

from zappy.game import events as ev
from zappy.game.rules.sets import RULES, STANDARD
from zappy.game.units import TICKS_PER_UNIT
from zappy.replay.format import Printed
from zappy.replay.printed import interleaved
from zappy.replay.reader import Replay
from zappy.replay.result import Result
from zappy.server.host import GameHost
from zappy.server.speed import SpeedControl
from zappy.session.session import Observer, Session
from zappy.viewer.caption import Caption
from zappy.viewer.history import GameHistory
from zappy.viewer.news import SHOWN_TEXT_BYTES, PrintedLine
from zappy.viewer.outcome import mistakes_of

_REPLAY_BATCH = 200
_SAMPLE_TICKS = 20 * TICKS_PER_UNIT
_MISTAKES_SECONDS = 1


class ISource(Interface):
    history = Attribute("The latest game's `GameHistory`, or None before the first.")
    speed = Attribute("The `SpeedControl` of the game itself, or None if it has none.")

    def poll() -> tuple[str, str]:
        """Bring the history up to date. Return the state, and a sentence about it or "".

        The states are waiting, running, paused, over and replay. Another server's may also be
        still, paused?, silent or disconnected.
        """


class BotOutput(Protocol):
    """What the bots of a match print."""

    listeners: list[Callable[[list[Printed]], None]]

    def record(self) -> None:
        """Give the listeners the lines that have come."""


@implementer(ISource)
class LiveSource(Observer):
    """The games of a server in this process. Subscribe it to that server."""

    # Events are gathered and converted in bulk, which is several times cheaper.
    _GATHERED = 500

    def __init__(
        self,
        server: GameHost,
        caption: Caption | None = None,
        closing_note: str = "",
        output: BotOutput | None = None,
    ) -> None:
        self._output = output
        self._printed: list[Printed] = []
        #: How many of each player's commands at the history's latest tick it has had already.
        self._stored_commands: Counter[int | None] = Counter()
        if output is not None:
            output.listeners.append(self._printed.extend)
        self.speed = server.speed
        self._closing_note = closing_note
        self._server = server
        self._caption = caption
        self._mistakes_due = 0.0

    def began(self, session: Session) -> None:
        self._session, game = session, session.view
        title = f"{game.settings.rules} rules, seed {game.settings.seed}"
        self.history = GameHistory(game, game.rules, title, self._caption)
        self._events: list[ev.Event] = []

    def events(self, events: Sequence[ev.Event]) -> None:
        self._events += events
        due = self._session.view.now > self.history.now + _SAMPLE_TICKS
        if due or len(self._events) > self._GATHERED:
            self._flush()

    def ended(self, result: Result) -> None:
        self._flush()
        self.history.end(result)

    def _flush(self) -> None:
        events, self._events = self._events, []
        if self._output is not None:
            self._output.record()
        earliest, now = self.history.now, self._session.view.now
        lines = [
            structs.replace(line, commands=line.commands - self._stored_commands[line.player])
            if line.time == earliest
            else line
            for line in self._printed
        ]
        self._printed.clear()
        self.history.add(_with_printed_lines(events, lines, earliest, now), now)
        if now > earliest:
            self._stored_commands.clear()
        if self._output is not None:
            latest = takewhile(lambda event: event.time == now, reversed(events))
            self._stored_commands.update(x.player for x in latest if isinstance(x, ev.Submit))

    def poll(self) -> tuple[str, str]:
        self._session.publish()
        self._flush()
        if self.history.ended:
            return self._server.state, self._closing_note
        if (seconds := self._server.reactor.seconds()) >= self._mistakes_due:
            self._mistakes_due = seconds + _MISTAKES_SECONDS
            self.history.mistakes = mistakes_of(self._server.result())
        return self._server.state, ""


@implementer(ISource)
class ReplaySource:
    """The game in a replay file, read whole."""

    #: A replay's speed is each tab's own affair.
    speed: SpeedControl | None = None

    def __init__(
        self, replay: Replay, caption: Caption | None = None, *, with_output: bool = False
    ) -> None:
        """`with_output` adds the lines that the bots printed. Raises `ReplayError`."""
        settings = replay.header.settings
        title = f"{replay.path.name}: {settings.rules} rules, seed {settings.seed}"
        rules = RULES.get(settings.rules, STANDARD)
        caption = caption or Caption()
        caption = structs.replace(caption, names=replay.header.names | caption.names)
        self.history = history = GameHistory(replay.opening(), rules, title, caption, math.inf)
        batch: list[ev.Event | PrintedLine] = []
        printed = replay.printed() if with_output else []
        for event in _with_printed_lines(replay.events(), printed, 0, replay.duration):
            batch.append(event)
            if len(batch) == _REPLAY_BATCH or event.time > history.now + _SAMPLE_TICKS:
                history.add(batch, event.time)
                batch = []
        history.add(batch, replay.duration)
        if replay.result or history.world.winner is not None:
            history.end(replay.result)
        history.close_segment()
        self._note = "" if history.ended else "The recording stops here: it was cut short."

    def poll(self) -> tuple[str, str]:
        return "replay", self._note


def _with_printed_lines(
    events: Iterable[ev.Event], lines: list[Printed], earliest: int, latest: int
) -> Iterable[ev.Event | PrintedLine]:
    """Merge the bots' lines into the events, each at a tick within these bounds."""
    if not lines:
        return events
    bounded = [structs.replace(x, time=max(earliest, min(x.time, latest))) for x in lines]
    return (
        PrintedLine(each.time, each.team, each.player, each.text[:SHOWN_TEXT_BYTES])
        if isinstance(each, Printed)
        else each
        for each in interleaved(events, sorted(bounded, key=lambda line: line.time))
    )
