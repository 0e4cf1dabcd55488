"""Finds the library that gives a program the game's clock, and arranges for it to be loaded."""

import hashlib
import os
import sys
import tempfile
from contextlib import ExitStack
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from zappy.programs.game_clock.page import PAGE_BYTES, PAGE_NAME, PAGE_VARIABLE, new_page_file
from zappy.programs.supervision.descendants import allows_tracing
from zappy.programs.supervision.supervised import ClockSpec

#: setup.py builds it as if it were an extension module, so that wheels carry it.
_LIBRARY = Path(__file__).with_name("library") / f"libgameclock{EXTENSION_SUFFIXES[0]}"

#: With this variable set, a process that a signal kills prints a line with that signal's number.
CRASH_VARIABLE = "ZAPPY_TELL_CRASHES"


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


def clock_spec(chance: str, port: int, held: ExitStack, is_sandboxed: bool) -> ClockSpec:
    """Return what a team's supervisor needs to put its bots on the game's clock.

    The text `chance` seeds the team's random numbers. `port` is the game's. The files that this
    opens are closed with `held`.
    """
    seed = int.from_bytes(hashlib.sha256(chance.encode()).digest()[:8])
    if is_sandboxed:
        # The supervisor makes both, so that the page counts against the sandbox's own limit.
        page, link = f"/dev/shm/.{PAGE_NAME}", "/dev/shm/.zappy-clock.so"
    elif not allows_tracing():
        # Nobody else can open this process's files through /proc.
        folder = held.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm"))
        page, link = f"{folder}/{PAGE_NAME}", f"{folder}/clock.so"
        Path(page).write_bytes(bytes(PAGE_BYTES))
        Path(link).symlink_to(_LIBRARY)
    else:
        page, link = _path_to(new_page_file(), held), _path_to(os.open(_LIBRARY, os.O_RDONLY), held)
    variables = {PAGE_VARIABLE: f"{seed} {port} {page}"}
    return ClockSpec(str(_LIBRARY), link, page, PAGE_BYTES, variables)


def _path_to(file: int, held: ExitStack) -> str:
    """Hold an open file, and return a path to it without a space, which LD_PRELOAD cannot take.

    It always has the same length, so that the bot's memory is laid out alike in each game.
    """
    held.callback(os.close, file)
    return f"/proc/{os.getpid()}/fd/{file}".rjust(32, "/")
