"""One GUI's connection, with a game of its own."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

from twisted.internet.interfaces import IDelayedCall
from twisted.internet.task import LoopingCall

from zappy.base.text import quote
from zappy.game.actions import SetFrequency
from zappy.net.connections.protocol import LineProtocol
from zappy.tour.delivery import Delivery, true_lines
from zappy.tour.mistakes import mistake_in, stray_bytes
from zappy.tour.performance import Performance
from zappy.tour.stage import Stage
from zappy.wire.dialects import GRAPHIC, KO
from zappy.wire.gui_lines import lines_in
from zappy.wire.gui_requests import answer

if TYPE_CHECKING:
    from zappy.tour.guide import Guide

PATIENCE_SECONDS = 3
FLOOD_SECONDS = 0.05

_MOST_COMPLAINTS = 20
_LAST_LINES = 3


class TourProtocol(LineProtocol):
    """Greets a GUI, plays it the tour, answers its requests, and tells the guide of its faults."""

    role = "a GUI"

    def __init__(self, guide: "Guide") -> None:
        super().__init__(guide.pool)
        #: None until the GUI has said GRAPHIC.
        self.performance: Performance | None = None
        self.requests = 0
        self.refused = 0
        #: The latest lines of the script, for the case that they made the GUI crash.
        self.last_lines: deque[bytes] = deque(maxlen=_LAST_LINES)
        self._guide = guide
        self._settings = settings = guide.settings
        self._clock = clock = guide.pool.reactor
        self._delivery = Delivery(
            lambda packet: self.channel.send(packet), clock, settings.split, settings.join
        )
        self._lines_of_step: list[bytes] = []
        self._complaints: set[str] = set()
        self._patience: IDelayedCall | None = None
        self._flood: LoopingCall | None = None

    def opened(self) -> None:
        self._guide.arrived(self)
        self._delivery.send(self._settings.spoken_dialect.greeting + b"\n")
        self.begin_handshake("send GRAPHIC")
        self._await_a_line()

    def closed(self, why: str) -> None:
        self._delivery.stop()
        self._stop_waiting()
        if self.performance is not None:
            self.performance.stop()
        if self._flood is not None:
            self._flood.stop()
        self._guide.left(self, why)

    # What the GUI sends

    def dataReceived(self, data: bytes) -> None:
        if b"\r\n" in data:
            self._complain(
                "crlf", r"Your GUI ends lines with \r\n. Epitech's server takes only \n."
            )
        super().dataReceived(data)
        if self.channel.is_open and self.channel.unfinished_line and self._patience is None:
            self._await_a_line()

    def line_received(self, line: bytes) -> None:
        self._stop_waiting()
        if self.performance is not None:
            self._answer(self.performance.stage, line)
        elif line.strip(b" \t") == GRAPHIC:
            self._start()
        else:
            self._delivery.send(KO + b"\n")
            why = stray_bytes(line) or "its first line must be GRAPHIC"
            self._complain(why, f"Your GUI sent {quote(line)} and got ko: {why}.")

    def _answer(self, stage: Stage, line: bytes) -> None:
        self.requests += 1
        reply = answer(stage.spelling, stage.view, line)
        if isinstance(reply, SetFrequency):
            stage.operate(reply)
            reply = stage.take_lines()
            self._guide.say(self, f"Your GUI has set the frequency to {stage.view.frequency}.")
        elif not isinstance(reply, bytes):
            reply = b"".join(reply)
        self._delivery.send(reply)
        if why := mistake_in(line, stage.view):
            self.refused += 1
            got = reply.decode().strip()
            self._complain(why, f"Your GUI sent {quote(line)} and got {got}: {why}.")

    def _await_a_line(self) -> None:
        self._patience = self._clock.callLater(PATIENCE_SECONDS, self._lose_patience)

    def _stop_waiting(self) -> None:
        if self._patience is not None:
            self._patience.cancel()
            self._patience = None

    def _lose_patience(self) -> None:
        self._patience = None
        if start := self.channel.unfinished_line:
            why = stray_bytes(start) or "nothing is answered until a newline ends the line"
            self._complain(why, f"Your GUI sent {quote(start)} with no newline after it: {why}.")
        else:
            greeting = self._settings.spoken_dialect.greeting.decode()
            self._complain("mute", f"Your GUI has not answered {greeting} with GRAPHIC yet.")

    def _complain(self, kind: str, text: str) -> None:
        """Report each kind of fault once, since a GUI may repeat a request at every frame."""
        if kind not in self._complaints and len(self._complaints) < _MOST_COMPLAINTS:
            self._complaints.add(kind)
            self._guide.warn(self, text)

    # What it is sent

    def _start(self) -> None:
        self.end_handshake()
        settings, guide = self._settings, self._guide
        style = settings.spoken_dialect.gui
        prefix = {"hash": b"#", "bare": b"", None: style.id_prefix}[settings.gui_ids]
        spelling = lines_in(replace(style, id_prefix=prefix))
        stage = Stage(settings.rules_name, settings.freq, spelling)
        self.performance = Performance(stage, self, self._clock, settings.hold / 1000, guide.paused)
        self.performance.start(guide.first_scene)
        if settings.flood:
            self._start_flood(self.performance, settings.flood)

    def _start_flood(self, performance: Performance, lines_a_second: int) -> None:
        lines, owed = true_lines(performance.stage), 0.0

        def pour() -> None:
            nonlocal owed
            # Not while paused: the GUI may be standing at a breakpoint.
            if performance.paused or performance.over:
                return
            if self.channel.backlog:
                self._complain("slow", "Your GUI reads more slowly than the flood comes.")
                return
            count, owed = divmod(owed + lines_a_second * FLOOD_SECONDS, 1)
            self._delivery.send(b"".join(islice(lines, int(count))))

        self._flood = LoopingCall(pour)
        self._flood.clock = self._clock
        self._flood.start(FLOOD_SECONDS, now=False)

    def send(self, lines: bytes) -> None:
        self._lines_of_step += lines.splitlines()
        self.last_lines += lines.splitlines()
        self._delivery.send(lines)

    def when_sent(self, then: Callable[[], None]) -> None:
        self._delivery.when_sent(then)

    def scene_began(self, index: int) -> None:
        self._lines_of_step = []
        self._guide.announce_scene(self, index)

    def step_ended(self, caption: str) -> None:
        lines, self._lines_of_step = self._lines_of_step, []
        self._guide.announce_step(self, lines, caption)
