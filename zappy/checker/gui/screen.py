"""Virtual screens for a GUI under test, and pictures of what is on them."""

import io
import mmap
import os
import shutil
import subprocess
import tempfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from PIL import Image, ImageChops
from twisted.internet.threads import deferToThread
from Xlib.display import Display

from zappy.base.errors import UserError
from zappy.programs.supervision.descendants import die_with_parent

#: Many GUIs open a window of this size, and with no window manager nothing would shrink it.
_WIDTH, _HEIGHT = 1920, 1080
_ROW_BYTES = 4 * _WIDTH
_SHOWN_SIZE = (1280, 720)
_END_SECONDS = 5

#: A GUI is started many times, and must neither open a browser nor play its music each time.
_QUIET = {"BROWSER": "true", "SDL_AUDIODRIVER": "dummy", "ALSOFT_DRIVERS": "null"}
#: Without these, a toolkit would prefer the user's Wayland desktop to the virtual screen.
_X11_ONLY = {
    "WAYLAND_DISPLAY": "",
    "XDG_SESSION_TYPE": "x11",
    "SDL_VIDEODRIVER": "x11",
    "GDK_BACKEND": "x11",
    "QT_QPA_PLATFORM": "xcb",
}


class Screen(Protocol):
    #: What a program needs in its environment to draw here.
    env: Mapping[str, str]

    def fingerprint(self) -> int | None:
        """Return a number that changes with the picture, or None if there is nothing to see."""

    def picture(self) -> Image.Image | None: ...

    def tidy_windows(self) -> None:
        """Move each window into the corner. Without a window manager, some open half outside."""


class Screens(Protocol):
    #: Why nothing can be seen of a GUI, if that is so.
    blind_because: str | None

    async def take(self) -> Screen: ...

    def give_back(self, screen: Screen) -> None: ...

    def close(self) -> None: ...


class UnseenScreen:
    """The user's own screen, or none. It is never photographed, since it shows their work too."""

    def __init__(self, why: str) -> None:
        self.env: Mapping[str, str] = _QUIET
        self.blind_because: str | None = why

    def fingerprint(self) -> None:
        return None

    def picture(self) -> None:
        return None

    def tidy_windows(self) -> None:
        pass

    async def take(self) -> Screen:
        return self

    def give_back(self, screen: Screen) -> None:
        pass

    def close(self) -> None:
        pass


class VirtualScreen:
    """One screen of Xvfb, which keeps its pixels at the end of a file."""

    def __init__(self, display: int, file: Path) -> None:
        self.env: Mapping[str, str] = {**_QUIET, **_X11_ONLY, "DISPLAY": f":{display}"}
        with file.open("rb") as opened:
            whole = mmap.mmap(opened.fileno(), 0, prot=mmap.PROT_READ)
        self._pixels = memoryview(whole)[-_ROW_BYTES * _HEIGHT :]
        self._blank = self._checksum()
        self._display = Display(f":{display}")
        # A window may be gone before it is moved.
        self._display.set_error_handler(lambda error, request: None)

    def tidy_windows(self) -> None:
        for window in self._display.screen().root.query_tree().children:
            window.configure(x=0, y=0)
        self._display.sync()

    def _checksum(self) -> int:
        checksum = 0
        # Every third row is quick to read, and nothing that a GUI shows is thinner.
        for start in range(0, len(self._pixels), 3 * _ROW_BYTES):
            checksum = zlib.crc32(self._pixels[start : start + _ROW_BYTES], checksum)
        return checksum

    def fingerprint(self) -> int | None:
        return None if (checksum := self._checksum()) == self._blank else checksum

    def picture(self) -> Image.Image | None:
        image = Image.frombytes("RGB", (_WIDTH, _HEIGHT), bytes(self._pixels), "raw", "BGRX")
        return image if image.getbbox() else None


class VirtualScreens:
    """Starts an Xvfb for each GUI that runs at the same time, and uses each again."""

    blind_because: str | None = None

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._servers: list[subprocess.Popen[bytes]] = []
        self._free: list[Screen] = []

    async def take(self) -> Screen:
        """Return a screen that nothing else draws on. Raises `UserError` if Xvfb fails."""
        if self._free:
            return self._free.pop()
        folder = Path(tempfile.mkdtemp(dir=self._folder))
        flags = f"-displayfd 1 -screen 0 {_WIDTH}x{_HEIGHT}x24 -nolisten tcp -noreset -nocursor -br"
        with (log := folder / "Xvfb.log").open("wb") as errors:
            server = subprocess.Popen(
                ["Xvfb", *flags.split(), "-fbdir", folder],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                start_new_session=True,
                preexec_fn=die_with_parent,
            )
        self._servers.append(server)
        assert server.stdout is not None
        # It prints the number of its display once it is ready.
        if not (display := await deferToThread(server.stdout.readline)):
            why = " ".join(log.read_text(errors="replace").replace("(EE)", "").split())
            raise UserError(f"Xvfb cannot start a virtual screen: {why}")
        return VirtualScreen(int(display), folder / "Xvfb_screen0")

    def give_back(self, screen: Screen) -> None:
        self._free.append(screen)

    def close(self) -> None:
        while self._servers:
            with self._servers.pop() as server:
                server.terminate()
                try:
                    server.wait(_END_SECONDS)
                except subprocess.TimeoutExpired:
                    server.kill()


def find_screens(folder: Path, wants_own: bool) -> Screens:
    """Return virtual screens if they can be had. Raises `UserError` if `wants_own` is in vain."""
    if wants_own and not has_own_screen():
        raise UserError(
            "--own-screen needs a screen, and neither DISPLAY nor WAYLAND_DISPLAY is set"
        )
    if wants_own:
        return UnseenScreen("it ran on your own screen")
    if shutil.which("Xvfb") is None:
        return UnseenScreen("Xvfb is not installed (sudo apt install xvfb)")
    return VirtualScreens(folder)


def has_own_screen() -> bool:
    return any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def as_webp(picture: Image.Image | None) -> bytes:
    """Return the part of the screen that is in use, small enough for a page."""
    if picture is None:
        return b""
    picture = picture.crop(picture.getbbox())
    picture.thumbnail(_SHOWN_SIZE, Image.Resampling.BILINEAR)
    picture.save(file := io.BytesIO(), "WEBP", quality=70, method=1)
    return file.getvalue()


def differing_pixels(one: Image.Image, other: Image.Image) -> int:
    histogram = ImageChops.difference(one, other).convert("L").histogram()
    return int(sum(histogram[1:]))
