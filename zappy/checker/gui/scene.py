"""What a GUI's check is handed: the GUI, started on a screen and connected to a game of its own."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from zappy.checker.clients.processes import ClientProcesses, ClientProgram
from zappy.checker.clients.program_log import fault_of_ending
from zappy.checker.clients.scene import START_SECONDS, ClientRun, ClientScene
from zappy.checker.gui.connection import CheckedConnection, ShowPlan
from zappy.checker.gui.screen import Screen, Screens, as_webp
from zappy.checker.gui.show import Show
from zappy.checker.verdicts import Fault, Screenshot, quoted
from zappy.net.ports.endpoints import LOOPBACK
from zappy.wire.dialects import GRAPHIC
from zappy.wire.gui_requests import stray_bytes

#: Once a GUI has sent the start of a line, the rest does not take so many seconds.
UNFINISHED_SECONDS = 2

_USUAL = ShowPlan()


@dataclass
class GUIRun(ClientRun):
    """What all the scenes of a GUI's run share."""

    program: ClientProgram
    screens: Screens
    keeps_screenshots: bool = False
    #: Why nothing can be judged, once the first check has found that out.
    unusable_because: str = ""
    #: Every connection that the GUI has made.
    connections: list[CheckedConnection] = field(default_factory=list)
    #: By a check's id: the step in which it went wrong, which its repeat sends line by line.
    failed_steps: dict[str, int] = field(default_factory=dict)
    #: By a check's id: a number for the picture after each of its steps; None for no picture.
    fingerprints: dict[str, list[int | None]] = field(default_factory=dict)


class GUIScene(ClientScene):
    """Starts the GUI when a check needs it, and keeps it for the next while all goes well."""

    run: GUIRun

    def __init__(self, run: GUIRun, attempt: int) -> None:
        super().__init__(run, attempt)
        #: The GUI's present life, if it has one.
        self.show: Show | None = None
        self._launched: list[tuple[ClientProcesses, Screen]] = []

    @property
    def has_school_flags(self) -> bool:
        return self.run.program.has_school_flags

    def usual_flags(self, port: int) -> dict[str, str]:
        return {"-p": str(port), "-h": LOOPBACK}

    async def launch(self, flags: Sequence[str]) -> ClientProcesses:
        screen = await self.run.screens.take()
        self._launched.append((self.run.program.launch(flags, screen.env), screen))
        return self._launched[-1][0]

    async def start(self, plan: ShowPlan = _USUAL) -> Show:
        """Start the GUI, and wait until it has said GRAPHIC or will not."""
        await self.close()
        self.show = show = Show(self, plan)
        show.checks.append(self.check)
        flags = self.usual_flags(show.listener.number)
        show.processes = processes = await self.launch(
            [word for pair in flags.items() for word in pair]
        )
        show.screen = self._launched[-1][1]

        def is_decided() -> bool:
            wrote_at = max((each.wrote_at for each in show.connections), default=0)
            has_said_all = 0 < wrote_at < self.now - UNFINISHED_SECONDS - plan.greeting_seconds
            return show.is_watching or has_said_all or not processes.is_running

        await self.wait_for(processes, is_decided, START_SECONDS)
        return show

    async def watching(self, plan: ShowPlan = _USUAL) -> Show:
        """Start the GUI, and return as soon as it has been greeted."""
        if not (show := await self.start(plan)).is_watching:
            raise no_handshake(show)
        return show

    async def loaded(self, plan: ShowPlan = _USUAL) -> Show:
        """Return a GUI that has drawn its greeting: that of the check before, if there is one."""
        if self.show is not None and self.show.plan == plan:
            self.show.checks.append(self.check)
            return self.show
        show = await self.watching(plan)
        await show.load()
        show.end_loading()
        return show

    def photograph(self, should_show: str) -> None:
        assert self.show is not None
        run, screen = self.run, self.show.screen
        run.fingerprints.setdefault(self.check, []).append(screen.fingerprint())
        if run.keeps_screenshots:
            screenshot = Screenshot(should_show, as_webp(screen.picture()))
            run.screenshots.setdefault(self.check, []).append(screenshot)

    def begin(self, check: str) -> None:
        super().begin(check)
        self.run.screenshots.pop(check, None)
        self.run.fingerprints.pop(check, None)

    async def tidy(self, has_gone_wrong: bool) -> None:
        if has_gone_wrong:
            await self.close()

    async def close(self) -> None:
        show, self.show = self.show, None
        if show is not None:
            self.run.connections += show.connections
            for each in show.connections:
                each.note_unfinished_line(self.now - UNFINISHED_SECONDS)
        while self._launched:
            processes, screen = self._launched.pop()
            await processes.stop()
            self.run.screens.give_back(screen)
        if show is not None:
            show.hang_up()


def no_handshake(show: Show) -> Fault:
    """Return the fault of a GUI that has not said GRAPHIC, with how far it got."""
    log, cause = show.processes.log, ""
    connection = show.connections[-1] if show.connections else None
    if connection is None:
        got = "it did not connect" + f" in {START_SECONDS} s" * show.processes.is_running
    elif connection.first_line is not None:
        got, cause = (
            f"it sent {quoted(connection.first_line)}",
            stray_bytes(connection.first_line) or "",
        )
    elif start := connection.channel.unfinished_line:
        got, cause = f"it sent {quoted(start)} with no newline after it", stray_bytes(start) or ""
    else:
        got = "it connected, and sent nothing"
    expected = f"{quoted(GRAPHIC)} and a newline, after the greeting"
    if ending := log.crash() or (log.exits[-1].as_ending() if log.exits else None):
        fault = fault_of_ending(expected, ending, f"{got}; it {ending.what}")
    else:
        fault = Fault(expected, got, cause)
    fault.transcript = connection.transcript() if connection else ()
    return fault
