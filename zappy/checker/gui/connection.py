"""A GUI's connection under the checker: a game of its own, and a log of both directions."""

from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from zappy.checker.variant import Variant
from zappy.checker.verdicts import Direction, Exchange, shown
from zappy.game.actions import SetFrequency
from zappy.net.connections.pool import Pool
from zappy.net.connections.unread import unread_bytes
from zappy.net.timer import Timer
from zappy.server.gui_serving import GUIServing
from zappy.tour.delivery import Delivery
from zappy.tour.scenes import set_opening
from zappy.tour.stage import TourStage
from zappy.wire.gui_lines import gui_lines_for
from zappy.wire.gui_requests import BadRequest

#: The school's usual frequency.
FREQUENCY = 100

_KEPT_LINES, _SHOWN_LINES, _MOST_REFUSALS = 5000, 10, 20
_NAME = "GUI"


class ShowPlan(NamedTuple):
    #: Square, so that a GUI that breaks on other maps fails only the checks of those.
    size: tuple[int, int] = (12, 12)
    #: Whether lines are cut in two.
    is_split: bool = False
    #: Whether the greeting has players and eggs, and whether it comes late.
    is_under_way: bool = False
    greeting_seconds: float = 0


class Refusal(NamedTuple):
    line: bytes
    refusal: BadRequest
    transcript: tuple[Exchange, ...]
    #: The check that was running.
    check: str


class CheckedConnection(GUIServing):
    """Greets a GUI and answers its requests. All else that it is sent comes through `show`."""

    role = "a GUI"

    def __init__(self, pool: Pool, variant: Variant, plan: ShowPlan, checks: list[str]) -> None:
        """`checks` are those that it has served. The caller adds each as it begins."""
        super().__init__(pool)
        self.checks = checks
        self.spelling = gui_lines_for(variant.dialect, None)
        self.stage = TourStage(variant.rules.name, FREQUENCY, self.spelling, plan.size)
        self.world = self.stage.view
        #: What the greeting should make it show.
        self.caption = "An empty map of {} by {} tiles.".format(*plan.size)
        self.sent_bytes = self.requests = 0
        #: Why the connection has ended, once it has.
        self.closed_because: str | None = None
        self.first_line: bytes | None = None
        self.has_sent_crlf = False
        #: The first request that was refused for each reason.
        self.refusals: dict[str, Refusal] = {}
        self.wrote_at = 0.0
        #: The start of a line whose newline never came.
        self.left_unfinished = b""
        self._unfinished_since = 0.0
        self._clock, self._plan, self._greeting = pool.reactor, plan, variant.dialect.greeting
        self._delivery = Delivery(self._write, self._clock, plan.is_split, join=False)
        self._timer = Timer(self._clock)
        self._queued_bytes = 0
        #: The game's lines, each with how many bytes a GUI has read once it has begun to read it.
        self._lines: deque[tuple[int, float, bytes]] = deque(maxlen=_KEPT_LINES)
        self._requests: deque[Exchange] = deque(maxlen=3)

    def opened(self) -> None:
        self._timer.start(self._plan.greeting_seconds, self._greet)

    def _greet(self) -> None:
        self._note_lines(line := self._greeting + b"\n")
        self._queued_bytes += len(line)
        self._write(line)
        self.channel.release()

    def connectionMade(self) -> None:
        transport: Any = self.transport
        self._ports = (transport.getPeer().port, transport.getHost().port)
        super().connectionMade()
        self.channel.hold()

    def closed(self, why: str) -> None:
        self.closed_because = why
        self._timer.cancel()
        self._delivery.stop()

    # What the GUI sends

    def dataReceived(self, data: bytes) -> None:
        self.has_sent_crlf |= b"\r\n" in data
        self.wrote_at = self._clock.seconds()
        if b"\n" in data or not self.channel.unfinished_line:
            self._unfinished_since = self.wrote_at
        super().dataReceived(data)

    def note_unfinished_line(self, if_begun_before: float) -> None:
        if self._unfinished_since < if_begun_before:
            self.left_unfinished = self.channel.unfinished_line

    def line_received(self, line: bytes) -> None:
        self.first_line = line if self.first_line is None else self.first_line
        self.requests += self.is_watching
        self._requests.append(Exchange(self._clock.seconds(), _NAME, Direction.SENT, shown(line)))
        super().line_received(line)

    def refuse_request(self, line: bytes, refusal: BadRequest) -> None:
        super().refuse_request(line, refusal)
        if not refusal.is_too_late and len(self.refusals) < _MOST_REFUSALS:
            now, reply = self._clock.seconds(), shown(refusal.reply.strip())
            transcript = (self._requests[-1], Exchange(now, _NAME, Direction.RECEIVED, reply))
            own = Refusal(line, refusal, transcript, self.checks[-1])
            self.refusals.setdefault(refusal.why, own)

    def set_frequency(self, frequency: int) -> None:
        self.stage.operate(SetFrequency(frequency))
        self.send(self.stage.take_lines())

    # What it is sent

    def began_to_watch(self) -> None:
        if self._plan.is_under_way:
            self.caption = set_opening(self.stage)
            self.stage.take_lines()
        self.show(b"".join(self.spelling.greeting(self.world)))

    def show(self, lines: bytes) -> None:
        self._note_lines(lines)
        self.send(lines)

    def send(self, lines: bytes) -> None:
        self._queued_bytes += len(lines)
        self._delivery.send(lines)

    def stream(self, pieces: Iterator[bytes]) -> None:
        self.send(b"".join(pieces))

    def _write(self, packet: bytes) -> None:
        self.sent_bytes += len(packet)
        self.channel.send(packet)

    def _note_lines(self, lines: bytes) -> None:
        position, now = self._queued_bytes, self._clock.seconds()
        for line in lines.splitlines():
            self._lines.append((position + 1, now, line))
            position += len(line) + 1

    # How far it has read

    @property
    def queued_bytes(self) -> int:
        """All that it has been sent, or is about to be."""
        return self._queued_bytes

    def read_bytes(self) -> int:
        """Return how much of what it was sent it has taken from its socket."""
        unread = unread_bytes(self._ports).get(self._ports, 0)
        return self.sent_bytes - self.channel.backlog - unread

    def transcript(self, until_read: int | None = None) -> tuple[Exchange, ...]:
        """Return the last lines of the game, or the last that it has begun to read."""
        lines = [each for each in self._lines if until_read is None or each[0] <= until_read]
        # A map's worth of tiles would push out the line before them.
        words = [line[:4] for _, _, line in lines]
        kept = [
            Exchange(time, _NAME, Direction.RECEIVED, shown(line))
            for index, (_, time, line) in enumerate(lines)
            if words[index : index + 3] != [b"bct "] * 3
        ][-_SHOWN_LINES:]
        return (*kept, *(each for each in self._requests if not self.requests))
