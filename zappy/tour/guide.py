"""The tour's terminal: it says what each GUI should be showing, and takes commands."""

import re
import textwrap
from collections.abc import Callable
from itertools import count

from twisted.application.service import Service
from twisted.internet.defer import Deferred
from twisted.internet.interfaces import IReactorTime

from zappy.base.errors import UserError
from zappy.base.text import printable, suggestion
from zappy.net.connections.limits import Limits
from zappy.net.connections.pool import Pool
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
# Time enough to stand at a breakpoint before sending GRAPHIC.
_HANDSHAKE_SECONDS = 600


class Guide(Service):
    """Talks to the person at the terminal. A command goes to every GUI, and to those to come."""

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
        #: By the number of each connected GUI; None until it has said GRAPHIC.
        self.performances: dict[int, Performance | None] = {}

    def stopService(self) -> Deferred[None]:
        super().stopService()  # type: ignore[no-untyped-call]
        for performance in self._begun:
            performance.stop()
        return self.pool.close_all()

    # Telling

    def say(self, text: str, indent: str = "", gui: int = 0) -> None:
        """Print a paragraph, after a blank line if it starts with a newline.

        With several GUIs, each line names the one that it is about.
        """
        if text.startswith("\n"):
            self._write("\n")
        label = f"[{gui}] " if gui and len(self.performances) > 1 else ""
        # A NUL, which `printable` never lets through, keeps a tile's two numbers on one line.
        text = re.sub(r"(\(\d+,) (?=\d+\))", "\\1\0", printable(text.removeprefix("\n")))
        for line in textwrap.wrap(text, _COLUMNS - len(label + indent), break_on_hyphens=False):
            self._write(f"{label}{indent}{line}\n".replace("\0", " "))

    def arrived(self, peer: str) -> int:
        """Announce a GUI, and return its number."""
        self.performances[number := next(self._numbers)] = None
        self.say(f"\nGUI {number} has connected from {peer}.")
        return number

    # Commands

    @property
    def _begun(self) -> list[Performance]:
        return [each for each in self.performances.values() if each is not None]

    @property
    def _under_way(self) -> list[Performance]:
        return [each for each in self._begun if not each.over]

    def command(self, line: bytes) -> None:
        words = line.decode(errors="replace").strip().removeprefix("/").lower().split()
        try:
            self._obey(words or ["step"])
        except UserError as error:
            self.say(str(error), "! ")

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
                scenes = [each.scene for each in self._begun if each.scene is not None]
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
            self.say(f"The next GUI to connect starts {'paused' if paused else 'playing'}.")
        elif paused and not was_paused:
            self.say("Paused. Enter plays one step, and play goes on.")
        for performance in self._under_way:
            change(performance)

    def _jump(self, scene: int) -> None:
        self.first_scene = scene
        if not self._under_way:
            ended = "A game cannot go on after its end. " if self._begun else ""
            self.say(f"{ended}The next GUI to connect starts at {SCENES[scene].name}.")
        for performance in self._under_way:
            performance.jump(scene)

    def _show(self) -> None:
        if not self._begun:
            raise UserError("no GUI is connected")
        for gui, performance in self.performances.items():
            for line in performance.stage.describe() if performance else ():
                self.say(line, "  ", gui)
