"""Keeps hold of all that a process starts, even what detaches itself, and ends it."""

import contextlib
import ctypes
import os
import signal
import sys

_PR_SET_PDEATHSIG, _PR_GET_DUMPABLE, _PR_SET_DUMPABLE, _PR_SET_CHILD_SUBREAPER = 1, 3, 4, 36
_ADDR_NO_RANDOMIZE = 0x40000


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, value, 0, 0, 0)


def adopt_orphans() -> None:
    """On Linux, a descendant whose parent ends then becomes this process's child."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def die_with_parent() -> None:
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def forbid_tracing() -> None:
    """Keep the same user's other processes away from this one's memory and open files."""
    _prctl(_PR_SET_DUMPABLE, 0)


def allows_tracing() -> bool:
    return bool(ctypes.CDLL(None).prctl(_PR_GET_DUMPABLE, 0, 0, 0, 0))


def fix_addresses() -> None:
    """Have Linux lay out the memory of the programs that this one starts alike in each run.

    Some containers refuse, which a program can see for itself.
    """
    ctypes.CDLL(None).personality(_ADDR_NO_RANDOMIZE)


def kill_descendants() -> None:
    """Kill and reap them all."""
    import psutil

    while children := psutil.Process().children():
        victims = psutil.Process().children(recursive=True)
        # Stopped first, so that none can start another while its turn comes.
        for number in (signal.SIGSTOP, signal.SIGKILL):
            for victim in victims:
                with contextlib.suppress(psutil.Error):
                    victim.send_signal(number)
        for child in children:
            with contextlib.suppress(ChildProcessError):
                os.waitpid(child.pid, 0)
