"""Tells how to attach a debugger to a bot's process."""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

#: The two signals of the game's clock, as in library/library.h. A debugger must let them pass.
_CLOCK_SIGNALS_BELOW_LAST = (5, 4)


def runs_python(process: int) -> bool:
    import psutil

    with suppress(psutil.Error, OSError):
        if Path(psutil.Process(process).exe()).name.lower().startswith("python"):
            return True
        return b"/libpython" in Path(f"/proc/{process}/maps").read_bytes()
    return False


def program_of(process: int) -> str:
    import psutil

    with suppress(psutil.Error):
        return psutil.Process(process).name()
    return "ended"


def attach_command(process: int, is_on_games_clock: bool) -> str:
    """Return the command that attaches the usual debugger for the process's language."""
    program = program_of(process)
    if program == "node":
        return f"node inspect -p {process}"
    if program == "java":
        return f"jstack {process}"
    sudo = "sudo " * _needs_root()
    if runs_python(process):
        return f"{sudo}py-spy dump --locals --pid {process}"
    if sys.platform == "darwin":
        return f"lldb -p {process}"
    signals = " ".join(f"SIG{signal.SIGRTMAX - below}" for below in _CLOCK_SIGNALS_BELOW_LAST)
    passing = f" -ex 'handle {signals} nostop noprint'" * is_on_games_clock
    return f"{sudo}gdb -p {process}{passing}"


def _needs_root() -> bool:
    """Under Yama, as on Ubuntu, a user's debugger may attach only to its own descendants."""
    with suppress(OSError, ValueError):
        return os.geteuid() != 0 and int(Path("/proc/sys/kernel/yama/ptrace_scope").read_text()) > 0
    return False
