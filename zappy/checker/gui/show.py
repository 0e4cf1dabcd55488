"""One life of a GUI: sends it the tour step by step, and sees that it keeps running and reading."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from PIL.Image import Image
from twisted.internet.protocol import Factory

from zappy.checker.clients.processes import ClientProcesses
from zappy.checker.clients.program_log import fault_of_ending
from zappy.checker.clients.scene import START_SECONDS
from zappy.checker.gui.connection import CheckedConnection, ShowPlan
from zappy.checker.gui.screen import Screen
from zappy.checker.verdicts import Direction, Fault, Inconclusive, ProgramExit
from zappy.net.connections.limits import Limits
from zappy.net.connections.pool import Pool
from zappy.net.ports.endpoints import Endpoint
from zappy.net.ports.listeners import Listener
from zappy.tour.scenes import TourScene
from zappy.tour.stage import TourStage

if TYPE_CHECKING:
    from zappy.checker.gui.scene import GUIScene

#: A GUI that has lines waiting and reads none for so many seconds of its own has stalled.
STALL_SECONDS = 5

_LONGEST_READ_SECONDS = 60
_EXIT_REPORT_SECONDS = 1
_LOOK_SECONDS, _LEAST_HOLD_SECONDS, _STILL_SECONDS, _LONGEST_HOLD_SECONDS = 0.04, 0.1, 0.2, 2
#: The frame that was being drawn when a line came does not show it, and the next may be half done.
_FRAMES = 3
_IDLE_SHARE = 0.1


class TourStep(NamedTuple):
    lines: bytes
    should_show: str


def steps_of(scene: TourScene, stage: TourStage) -> Iterator[TourStep]:
    """Play a scene with no waiting, one step each time that this is advanced."""
    lines = b""
    for cue in scene.play(stage):
        lines += stage.take_lines()
        match cue:
            case bytes():
                lines += cue
            case int():
                stage.run(cue)
            case str():
                yield TourStep(lines, cue)
                lines = b""
    if stage.view.winner is None:
        stage.clear()
        yield TourStep(lines + stage.take_lines(), "")


class Show:
    """The server's side of one life of the GUI."""

    processes: ClientProcesses
    screen: Screen

    def __init__(self, scene: "GUIScene", plan: ShowPlan) -> None:
        self.plan = plan
        self.connections: list[CheckedConnection] = []
        #: The checks that it has served.
        self.checks: list[str] = []
        self._scene = scene
        self._pool = Pool(scene.run.reactor, Limits())
        factory = Factory.forProtocol(self._new_connection)
        self.listener = Listener(scene.run.reactor, Endpoint(), factory, "")
        self._patience: float = START_SECONDS
        #: The longest that a frame has lately seemed to take.
        self._frame_seconds = 0.0

    def _new_connection(self) -> CheckedConnection:
        game = self._scene.run.game
        self.connections.append(CheckedConnection(self._pool, game, self.plan, self.checks))
        return self.connections[-1]

    @property
    def is_watching(self) -> bool:
        return any(each.is_watching for each in self.connections)

    @property
    def connection(self) -> CheckedConnection:
        """The latest that has said GRAPHIC. Some GUIs first try the server with another."""
        return [each for each in self.connections if each.is_watching][-1]

    def hang_up(self) -> None:
        """Close the port and every connection, as a server does when its process ends."""
        self.listener.port.stopListening()
        for each in self.connections:
            each.transport.loseConnection()  # type: ignore[union-attr]

    # Sending

    async def load(self) -> None:
        """Wait until the GUI has read the greeting and, if it is going to, has drawn something."""
        await self.await_reading()
        scene, screen = self._scene, self.screen
        for _ in range(2 * START_SECONDS * (not scene.run.screens.blind_because)):
            waited = await scene.wait_for(
                self.processes, lambda: screen.fingerprint() or self._is_down, 0.5
            )
            if waited or waited.cpu_share < _IDLE_SHARE:
                break
        screen.tidy_windows()
        # A GUI may connect first and then load, while a thread of its own reads on.
        await self.hold(_STILL_SECONDS * 2 * bool(screen.fingerprint()))

    async def present(self, lines: bytes, is_line_by_line: bool = False) -> None:
        """Send the lines, and give the GUI the time to read and to draw them.

        Line by line, a fault names the line that has brought it about.
        """
        if not is_line_by_line:
            self.connection.show(lines)
            await self.await_reading()
            await self.hold()
            return
        each_line = lines.splitlines(keepends=True)
        for is_tile, run in groupby(each_line, lambda line: line.startswith(b"bct ")):
            for part in [b"".join(run)] if is_tile else run:
                try:
                    await self.present(part)
                except Fault as fault:
                    if fault.ending and not fault.ending.place:
                        # Two scenes in which it ends alike after the same word show one bug.
                        word = fault.last_input.text.split()[0] if fault.last_input else ""
                        fault.ending = replace(fault.ending, place=(word,))
                    raise

    async def await_reading(self) -> None:
        """Wait until the GUI has read all that it was sent. Raises `Fault` if it never does."""
        scene, connection = self._scene, self.connection
        began, mark = scene.now, connection.queued_bytes
        while not self._is_down and (read := connection.read_bytes()) < mark:
            if read >= connection.sent_bytes:
                await scene.pause(0.01)
                continue

            def goes_on(read: int = read) -> bool:
                return self._is_down or connection.read_bytes() > read

            if not await scene.wait_for(self.processes, goes_on, self._patience):
                raise self._stall(read)
            if scene.now - began > _LONGEST_READ_SECONDS:
                raise Inconclusive(f"it took more than {_LONGEST_READ_SECONDS} s to read one step")
        await self.raise_if_down()

    def end_loading(self) -> None:
        self._patience = STALL_SECONDS

    async def hold(self, least_seconds: float = 0) -> None:
        """Wait until what the GUI has read must be on its screen."""
        scene, screen = self._scene, self.screen
        began = changed_at = scene.now
        seen, changes, longest_frame = screen.fingerprint(), 0, 0.0
        still_seconds = max(_STILL_SECONDS, 1.5 * self._frame_seconds) * (seen is not None)
        while not self._is_down and (waited := scene.now - began) < _LONGEST_HOLD_SECONDS:
            is_drawn = changes >= _FRAMES or scene.now - changed_at >= still_seconds
            if is_drawn and waited >= max(least_seconds, _LEAST_HOLD_SECONDS):
                break
            await scene.pause(_LOOK_SECONDS)
            if (now_seen := screen.fingerprint()) != seen:
                longest_frame = max(longest_frame, scene.now - changed_at)
                seen, changes, changed_at = now_seen, changes + 1, scene.now
        self._frame_seconds = max(longest_frame, 0.8 * self._frame_seconds)
        await self.raise_if_down()

    async def still_picture(self) -> Image | None:
        """Return the picture if it comes to stand still, for longer than a clock on it would."""
        scene, screen = self._scene, self.screen
        began = changed_at = scene.now
        seen = screen.fingerprint()
        while seen is not None and changed_at - began < _LONGEST_HOLD_SECONDS:
            if scene.now - changed_at > 1.2 + self._frame_seconds:
                return screen.picture()
            await scene.pause(0.1)
            if (now_seen := screen.fingerprint()) != seen:
                seen, changed_at = now_seen, scene.now
        return None

    # Faults

    @property
    def _is_down(self) -> bool:
        has_hung_up = self.connection.closed_because is not None
        return has_hung_up or not self.processes.is_running

    async def raise_if_down(self) -> None:
        """Raise `Fault` if the GUI has crashed, exited or hung up, and the game is not over."""
        self.processes.raise_if_stopped()
        if not self._is_down:
            return
        processes, connection, log = self.processes, self.connection, self.processes.log
        await self._scene.wait_for(
            processes, lambda: not processes.is_running, _EXIT_REPORT_SECONDS
        )
        processes.raise_if_stopped()
        if not (crash := log.crash()) and connection.world.winner is not None:
            return
        exited = log.exits[-1].as_ending() if log.exits else None
        ending = crash or exited or ProgramExit("hangs up", None, log.last_words())
        got = "" if crash or exited else f"its connection ended: {connection.closed_because}"
        fault = self.fault(ending, got)
        raise self._scene.keep_crash(fault) if crash else fault

    def _stall(self, read: int) -> Fault:
        log, waiting = self.processes.log, self.connection.sent_bytes - read
        got = f"it stalls: it read nothing for {self._patience:g} s, with {waiting:,} bytes waiting"
        if crash := log.crash():
            return self._scene.keep_crash(self.fault(crash, f"{got}, after it {crash.what}", read))
        return self.fault(ProgramExit("stalls", None, log.last_words()), got, read)

    def fault(self, ending: ProgramExit, got: str = "", until_read: int | None = None) -> Fault:
        fault = fault_of_ending("a GUI that runs and reads on", ending, got)
        fault.transcript = self.connection.transcript(until_read)
        received = (
            each for each in reversed(fault.transcript) if each.direction is Direction.RECEIVED
        )
        fault.last_input = next(received, None)
        fault.repeat_with = tuple(self.checks[:-1])
        return fault
