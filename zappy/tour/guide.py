"""The tour's terminal: it says what each GUI should be showing, and takes commands."""

import re
import textwrap
from collections.abc import Callable, Sequence
from itertools import count

from twisted.application.service import Service
from twisted.internet.defer import Deferred
from twisted.internet.interfaces import IAddress, IReactorTime
from twisted.internet.protocol import Factory

from zappy.base.errors import UserError
from zappy.base.text import printable, suggestion
from zappy.net.connections.limits import Limits
from zappy.net.connections.pool import Pool
from zappy.tour.connection import TourProtocol
from zappy.tour.performance import Performance
from zappy.tour.scenes import SCENES, find_scene
from zappy.tour.settings import TourSettings

MOST_GUIS = 16
COMMANDS = {
    "step": "play one step and pause; Enter alone does the same",
    "pause": "stop at the end of this step",
    "play": "go on",
    "jump": "go to a scene, by its name or number: jump ritual",
    "again": "play this scene again",
    "list": "list the scenes",
    "show": "list everything that your GUI should be showing",
    "help": "list these commands",
    "quit": "stop the tour; Ctrl-C does the same",
}

_COLUMNS = 79
_LINES_SHOWN = 8
# Time enough to stand at a breakpoint before sending GRAPHIC.
_HANDSHAKE_SECONDS = 600


class Guide(Service, Factory):
    """Gives each GUI a performance. A command goes to all of them, and to those still to come."""

    noisy = False

    def __init__(
        self,
        settings: TourSettings,
        clock: IReactorTime,
        write: Callable[[str], object],
        on_quit: Callable[[], None],
    ) -> None:
        """Raises `UserError` if the settings name no scene."""
        self.settings = settings
        limits = Limits(max_connections=MOST_GUIS, handshake_timeout=_HANDSHAKE_SECONDS)
        self.pool = Pool(clock, limits)
        self.paused = settings.paused
        self.first_scene = find_scene(settings.scene)
        self._write = write
        self._on_quit = on_quit
        self._numbers = count(1)
        self._guis: dict[TourProtocol, int] = {}

    def buildProtocol(self, addr: IAddress | None) -> TourProtocol:
        return TourProtocol(self)

    def stopService(self) -> Deferred[None]:
        super().stopService()  # type: ignore[no-untyped-call]
        for performance in self._performances:
            performance.stop()
        return self.pool.close_all()

    # Telling

    def say(self, gui: TourProtocol | None, text: str, indent: str = "") -> None:
        """Print a paragraph. With several GUIs, each line names the one that it is about."""
        label = f"[{self._guis[gui]}] " if gui is not None and len(self._guis) > 1 else ""
        # A NUL, which `printable` never lets through, keeps a tile's two numbers on one line.
        text = re.sub(r"(\(\d+,) (?=\d+\))", "\\1\0", printable(text))
        for line in textwrap.wrap(text, _COLUMNS - len(label + indent), break_on_hyphens=False):
            self._write(f"{label}{indent}{line}\n".replace("\0", " "))

    def warn(self, gui: TourProtocol, text: str) -> None:
        self.say(gui, text, "! ")

    def arrived(self, gui: TourProtocol) -> None:
        self._guis[gui] = number = next(self._numbers)
        self._write("\n")
        self.say(None, f"GUI {number} has connected from {gui.channel.peer}.")

    def announce_scene(self, gui: TourProtocol, index: int) -> None:
        scene = SCENES[index]
        self._write("\n")
        self.say(gui, f"Scene {index + 1} of {len(SCENES)}, {scene.name}: {scene.summary}")
        self.say(gui, "(First, all that was on the map is removed.)", "  ")

    def announce_step(self, gui: TourProtocol, lines: Sequence[bytes], caption: str) -> None:
        if len(lines) > _LINES_SHOWN:
            half = _LINES_SHOWN // 2
            skipped = b"... %d more lines" % (len(lines) - 2 * half + 1)
            lines = [*lines[: half - 1], skipped, *lines[-half:]]
        self._show_lines(gui, lines)
        self.say(gui, caption, "  ")
        if gui.performance is not None and gui.performance.over:
            self._write("\n")
            self.say(gui, f"The tour is over. {_tally(gui)} Connect again to see it again.")

    def _show_lines(self, gui: TourProtocol, lines: Sequence[bytes]) -> None:
        for line in lines:
            text = line.decode()
            self.say(gui, text if len(text) <= 60 else f"{text[:57]}...", "    > ")

    def left(self, gui: TourProtocol, why: str) -> None:
        if gui not in self._guis:
            self.say(None, f"A GUI was turned away: {why}.")
            return
        performance = gui.performance
        self._write("\n")
        if performance is None:
            self.say(None, f"GUI {self._guis[gui]} left before it sent GRAPHIC: {why}.")
        elif performance.over or not self.running:
            self.say(None, f"GUI {self._guis[gui]} has left. {_tally(gui)}")
        else:
            scene = performance.scene
            place = "the greeting" if scene is None else f"the scene {SCENES[scene].name}"
            self.say(None, f"GUI {self._guis[gui]} left during {place}: {why}. {_tally(gui)}")
            self.say(gui, "If it crashed, look at the last lines of the scene:")
            self._show_lines(gui, list(gui.last_lines))
        del self._guis[gui]

    # Commands

    @property
    def _performances(self) -> list[Performance]:
        return [gui.performance for gui in self._guis if gui.performance is not None]

    @property
    def _under_way(self) -> list[Performance]:
        return [each for each in self._performances if not each.over]

    def command(self, line: bytes) -> None:
        words = line.decode(errors="replace").strip().removeprefix("/").lower().split()
        try:
            self._obey(words or ["step"])
        except UserError as error:
            self.say(None, str(error), "! ")

    def _obey(self, words: list[str]) -> None:
        match words:
            case ["step"]:
                self._set_pace(True, Performance.step)
            case ["pause"]:
                self._set_pace(True, Performance.pause)
            case ["play"]:
                self._set_pace(False, Performance.play)
            case ["jump", scene]:
                self._jump(find_scene(scene))
            case ["again"]:
                scenes = [each.scene for each in self._performances if each.scene is not None]
                self._jump(scenes[-1] if scenes else self.first_scene)
            case ["list"]:
                for number, each in enumerate(SCENES, 1):
                    self._write(f"{number:4}  {each.name:10} {each.summary}\n")
            case ["show"]:
                self._show()
            case ["help"]:
                for name, purpose in COMMANDS.items():
                    self._write(f"  {name:6} {purpose}\n")
            case ["quit"]:
                self._on_quit()
            case ["jump", *_]:
                raise UserError("jump takes one scene, as in: jump ritual (list names them)")
            case [name, *_] if name in COMMANDS:
                raise UserError(f"{name} takes nothing after it")
            case [name, *_]:
                hint = suggestion(name, COMMANDS) or " (help lists them)"
                raise UserError(f"there is no command {name!r}{hint}")

    def _set_pace(self, paused: bool, change: Callable[[Performance], None]) -> None:
        was_paused, self.paused = self.paused, paused
        if not self._under_way:
            self.say(None, f"The next GUI to connect starts {'paused' if paused else 'playing'}.")
        elif paused and not was_paused:
            self.say(None, "Paused. Enter plays one step, and play goes on.")
        for performance in self._under_way:
            change(performance)

    def _jump(self, scene: int) -> None:
        self.first_scene = scene
        if not self._under_way:
            ended = "A game cannot go on after its end. " if self._performances else ""
            self.say(None, f"{ended}The next GUI to connect starts at {SCENES[scene].name}.")
        for performance in self._under_way:
            performance.jump(scene)

    def _show(self) -> None:
        if not self._performances:
            raise UserError("no GUI is connected")
        for gui in self._guis:
            for line in gui.performance.stage.describe() if gui.performance else ():
                self.say(gui, line, "  ")


def _tally(gui: TourProtocol) -> str:
    return f"Requests: {gui.requests:,}, of which {gui.refused:,} refused."
