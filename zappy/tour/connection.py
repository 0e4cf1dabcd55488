"""One GUI's connection, with a game of its own."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from twisted.internet.task import LoopingCall

from zappy.base.text import quote
from zappy.game.actions import SetFrequency
from zappy.net.connections.unread import unread_bytes
from zappy.net.ports.endpoints import is_loopback
from zappy.net.timer import Timer
from zappy.server.gui_serving import GUIServing
from zappy.tour.delivery import Delivery, true_lines
from zappy.tour.guide import Guide
from zappy.tour.performance import Performance
from zappy.tour.scenes import SCENES
from zappy.tour.stage import TourStage
from zappy.wire.gui_lines import gui_lines_for
from zappy.wire.gui_requests import BadRequest, stray_bytes

PATIENCE_SECONDS = 3
FLOOD_SECONDS = 0.05

_MOST_COMPLAINTS = 20
_LAST_LINES = 3
_LINES_SHOWN = 8
#: More than the tour's last step, and less than its greeting.
_MUCH_UNREAD_BYTES = 1024


class TourProtocol(GUIServing):
    """Greets a GUI, plays it the tour, answers its requests, and says what it does wrong."""

    role = "a GUI"

    def __init__(self, guide: Guide) -> None:
        super().__init__(guide.pool)
        #: None until the GUI has said GRAPHIC.
        self.performance: Performance | None = None
        #: The guide's number for it; 0 if it was turned away.
        self._number = 0
        self._requests = self._refused = 0
        #: The latest lines of the script, for the case that they made the GUI crash.
        self._last_lines: deque[bytes] = deque(maxlen=_LAST_LINES)
        self._guide = guide
        self._settings = settings = guide.settings
        self.spelling = gui_lines_for(settings.spoken_dialect, settings.gui_ids)
        self._clock = clock = guide.pool.reactor
        self._delivery = Delivery(
            lambda packet: self.channel.send(packet), clock, settings.split, settings.join
        )
        self._lines_of_step: list[bytes] = []
        self._complaints: set[str] = set()
        self._patience = Timer(clock)
        self._catching_up = Timer(clock)
        self._flood: LoopingCall | None = None

    def opened(self) -> None:
        self._number = self._guide.arrived(self.channel.peer)
        self.send(self._settings.spoken_dialect.greeting + b"\n")
        self.begin_handshake("send GRAPHIC")
        self._patience.start(PATIENCE_SECONDS, self._lose_patience)

    def closed(self, why: str) -> None:
        self._delivery.stop()
        self._patience.cancel()
        self._catching_up.cancel()
        if self.performance is not None:
            self.performance.stop()
        if self._flood is not None:
            self._flood.stop()
        self._tell_of_leaving(why)
        self._guide.performances.pop(self._number, None)

    # What the GUI sends

    def dataReceived(self, data: bytes) -> None:
        if b"\r\n" in data:
            self._complain(
                "crlf", r"Your GUI ends lines with \r\n. Epitech's server takes only \n."
            )
        super().dataReceived(data)
        if self.channel.is_open and self.channel.unfinished_line and not self._patience.pending:
            self._patience.start(PATIENCE_SECONDS, self._lose_patience)

    def line_received(self, line: bytes) -> None:
        self._patience.cancel()
        self._requests += self.is_watching
        super().line_received(line)

    def refuse_first_line(self, line: bytes) -> None:
        super().refuse_first_line(line)
        why = stray_bytes(line) or "its first line must be GRAPHIC"
        self._complain(why, f"Your GUI sent {quote(line)} and got ko: {why}.")

    def refuse_request(self, line: bytes, refusal: BadRequest) -> None:
        super().refuse_request(line, refusal)
        self._refused += 1
        why, got = stray_bytes(line) or refusal.why, refusal.reply.decode().strip()
        self._complain(why, f"Your GUI sent {quote(line)} and got {got}: {why}.")

    def set_frequency(self, frequency: int) -> None:
        self._stage.operate(SetFrequency(frequency))
        self.send(self._stage.take_lines())
        self._say(f"Your GUI has set the frequency to {frequency}.")

    def _lose_patience(self) -> None:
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
            self._say(text, "! ")

    # What it is sent

    def began_to_watch(self) -> None:
        settings, guide = self._settings, self._guide
        self._stage = stage = TourStage(settings.rules_name, settings.freq, self.spelling)
        self.world = stage.view
        self.performance = Performance(stage, self, self._clock, settings.hold / 1000, guide.paused)
        guide.performances[self._number] = self.performance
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
        self._delivery.send(lines)

    def stream(self, pieces: Iterator[bytes]) -> None:
        self.send(b"".join(pieces))

    def show(self, lines: bytes) -> None:
        self._lines_of_step += lines.splitlines()
        self._last_lines += lines.splitlines()
        self.send(lines)

    def when_sent(self, then: Callable[[], None]) -> None:
        self._delivery.when_sent(then)

    # What the person at the terminal is told

    def scene_began(self, index: int) -> None:
        self._lines_of_step, scene = [], SCENES[index]
        self._say(f"\nScene {index + 1} of {len(SCENES)}, {scene.name}: {scene.summary}")
        self._say("(First, all that was on the map is removed.)", "  ")

    def step_ended(self, caption: str) -> None:
        lines, self._lines_of_step = self._lines_of_step, []
        if len(lines) > _LINES_SHOWN:
            half = _LINES_SHOWN // 2
            skipped = b"... %d more lines" % (len(lines) - 2 * half + 1)
            lines = [*lines[: half - 1], skipped, *lines[-half:]]
        self._quote(lines)
        self._say(caption, "  ")
        if self.world.winner is not None:
            # A sound GUI may be behind a fast tour, so it gets time to catch up.
            if self._unread() > _MUCH_UNREAD_BYTES:
                self._catching_up.start(PATIENCE_SECONDS, self._say_closing_words)
            else:
                self._say_closing_words()

    def _say_closing_words(self) -> None:
        self._say(f"\nThe tour is over. {self._tally()} Connect again to see it again.")
        if (unread := self._unread()) > _MUCH_UNREAD_BYTES:
            self._say(
                f"Your GUI has left {unread:,} bytes unread, so it cannot have shown the whole "
                "tour. Read all that has come, at every frame.",
                "! ",
            )
        self._say("The tour cannot see your window. For a verdict: zappy check ./zappy_gui")

    def _unread(self) -> int:
        """Return the bytes known to wait for the GUI. Only Linux tells of a local GUI's socket."""
        if self.transport is None or not is_loopback(self.channel.host or ""):
            return self.channel.backlog
        ports = self.transport.getPeer().port, self.transport.getHost().port  # type: ignore[attr-defined]
        return self.channel.backlog + unread_bytes(ports).get(ports, 0)

    def _tell_of_leaving(self, why: str) -> None:
        say, gui, performance = self._guide.say, f"\nGUI {self._number}", self.performance
        if not self._number:
            say(f"A GUI was turned away: {why}.")
        elif performance is None:
            say(f"{gui} left before it sent GRAPHIC: {why}.")
        elif performance.over or not self._guide.running:
            say(f"{gui} has left. {self._tally()}")
        else:
            scene = performance.scene
            place = "the greeting" if scene is None else f"the scene {SCENES[scene].name}"
            say(f"{gui} left during {place}: {why}. {self._tally()}")
            self._say("If it crashed, look at the last lines of the scene:")
            self._quote(self._last_lines)

    def _tally(self) -> str:
        return f"Requests: {self._requests:,}, of which {self._refused:,} refused."

    def _quote(self, lines: Iterable[bytes]) -> None:
        for text in map(bytes.decode, lines):
            self._say(text if len(text) <= 60 else f"{text[:57]}...", "    > ")

    def _say(self, text: str, indent: str = "") -> None:
        self._guide.say(text, indent, self._number)
