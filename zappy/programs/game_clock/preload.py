"""Finds the library that gives a program the game's clock, and arranges for it to be loaded."""

import hashlib
import os
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from zappy.programs.game_clock.page import PAGE_BYTES, PAGE_NAME, PAGE_VARIABLE, new_page_file
from zappy.programs.supervision.supervised import ClockSpec

#: setup.py builds it as if it were an extension module, so that wheels carry it.
_LIBRARY = Path(__file__).with_name("library") / f"libgameclock{EXTENSION_SUFFIXES[0]}"


def why_unavailable() -> str | None:
    """Return why no team can be given the game's clock on this computer, or None if one can."""
    if sys.platform != "linux":
        return "only on Linux can a bot be given the game's clock"
    if not _LIBRARY.exists():
        return (
            "the library that gives a bot the game's clock was not built: install a C compiler "
            "(sudo apt install gcc libc6-dev), and then Zappy again"
        )
    if not Path(f"/proc/self/task/{os.getpid()}/children").exists():
        return "this system's /proc does not list a process's children, as the game's clock needs"
    return None


class Preload:
    """What a team's supervisor needs to put its bots on the game's clock."""

    def __init__(self, chance: str, port: int, is_sandboxed: bool) -> None:
        """The text `chance` seeds the team's random numbers. `port` is the game's."""
        seed = int.from_bytes(hashlib.sha256(chance.encode()).digest()[:8])
        self._files: list[int] = []
        if is_sandboxed:
            # The supervisor makes both, so that the page counts against the sandbox's own limit.
            page, link = f"/dev/shm/.{PAGE_NAME}", "/dev/shm/.zappy-clock.so"
        else:
            self._files = [new_page_file(), os.open(_LIBRARY, os.O_RDONLY)]
            page, link = map(_path_to, self._files)
        self.spec = ClockSpec(
            library=str(_LIBRARY),
            library_link=link,
            page=page,
            page_bytes=PAGE_BYTES,
            variables={PAGE_VARIABLE: f"{seed} {port} {page}"},
        )

    def take_page(self) -> int:
        """Return a new descriptor of the page, for a team outside a sandbox."""
        return os.dup(self._files[0])

    def close(self) -> None:
        while self._files:
            os.close(self._files.pop())


def _path_to(file: int) -> str:
    """Return a path to an open file that has no space in it, which LD_PRELOAD could not hold.

    It always has the same length, so that the bot's memory is laid out alike in each game.
    """
    return f"/proc/{os.getpid()}/fd/{file}".rjust(32, "/")
