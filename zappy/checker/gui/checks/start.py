"""The handshake, and the greeting that follows it."""

import re

from zappy.checker.catalogue import Group, Phase
from zappy.checker.clients.scene import START_SECONDS, raise_if_lacking
from zappy.checker.gui.connection import ShowPlan
from zappy.checker.gui.scene import GUIScene, no_handshake
from zappy.checker.gui.screen import has_own_screen
from zappy.checker.gui.show import Show
from zappy.checker.verdicts import Area, CannotStart, Fault, Inconclusive
from zappy.programs.supervision.last_words import Lack, LackKind

START = Group("start", area=Area.PROTOCOL)

#: How the usual toolkits say that the screen cannot give them a window to draw in.
_NO_DRAWING = re.compile(
    r"GLX|EGL|(?:open|connect to|no) (?:X11 )?display|OpenGL (?:context|version)|Vulkan"
    r"|Unable to find a GPU|video device",
    re.IGNORECASE,
)
_COMPLAINT = re.compile(r"error|fail|unable|unavailable|can.?not|n't|\b(no|not)\b", re.IGNORECASE)


def _raise_if_this_computer_is_why(scene: GUIScene, show: Show) -> None:
    """Raise `CannotStart` for a GUI that has ended because something is missing here."""
    if show.processes.is_running:
        return
    log, blind_because = show.processes.log, scene.run.screens.blind_because
    raise_if_lacking(log)
    said = "".join(f", and said: {line}" for line in log.last_words()[-1:])
    complaints = [e for e in log.last_words() if _NO_DRAWING.search(e) and _COMPLAINT.search(e)]
    if complaints and not show.is_watching:
        need = Lack(LackKind.SCREEN, " with the graphics that it asks for")
        hint = blind_because or "Mesa gives a virtual screen OpenGL, and --own-screen uses yours"
        raise CannotStart(f"it needs {need} ({complaints[-1].strip()}); {hint}", need)
    if blind_because and not has_own_screen():
        raise CannotStart(
            f"it ended at its start{said}. It had no screen: {blind_because}",
            Lack(LackKind.SCREEN, ""),
        )


async def _first_life(scene: GUIScene) -> Fault | str | None:
    """Return the fault, or why there can be no verdict, or None if the GUI takes its greeting."""
    first: Fault | None = None
    while True:
        show = await scene.start()
        try:
            if not show.is_watching:
                raise no_handshake(show)
            await show.load()
        except Fault as fault:
            if show.processes.is_running and not show.connections and show.screen.fingerprint():
                show.screen.tidy_windows()
                await scene.pause(1)
                scene.photograph("The GUI should have connected by now.")
                return (
                    f"it opened a window, and did not connect in {START_SECONDS} s. If it waits at "
                    "a menu, let -p and -h skip that, or click through it with --own-screen"
                )
            # Most GUIs find their pictures and fonts only from the right folder.
            if show.processes.is_running or not scene.run.program.try_next_folder():
                _raise_if_this_computer_is_why(scene, show)
                scene.photograph("The GUI should be showing an empty map by now.")
                if show.processes.is_running and show.is_watching and show.screen.fingerprint():
                    fault.cause = fault.cause or "if it waits at a menu, it must read meanwhile"
                return first or fault
            first = first or fault
            scene.run.crashes.clear()
        else:
            scene.photograph(show.connection.caption)
            return None


@START.check(phase=Phase.GATE)
async def watches(scene: GUIScene) -> None:
    """It connects, answers the greeting with `GRAPHIC`, and reads the map that it is then sent."""
    if why := scene.run.unusable_because:
        raise Inconclusive(why)
    if isinstance(outcome := await _first_life(scene), Fault):
        raise outcome
    if outcome is not None:
        scene.run.unusable_because = outcome
        raise Inconclusive(outcome)


@START.check(lane="late", units=200)
async def late_greeting(scene: GUIScene) -> None:
    """The greeting may take a second to come."""
    await (await scene.watching(ShowPlan(greeting_seconds=1))).await_reading()
