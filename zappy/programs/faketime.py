"""Makes a team's clock run faster with the system's libfaketime, where that is safe.

The library shortens sleeps, the time-outs of polls, and Python's wait for its interpreter lock.
It cannot reach a statically linked program. Worse, a lock with a time-out, as in Python's
`Event.wait(1)` or anywhere in Java, never ends under it. So a team is watched first.
"""

import math
from functools import cache
from pathlib import Path

from zappy.programs.activity import Call, ProcessTree

#: It divides the usual 100 ms, since poll counts in whole milliseconds.
FULL_SPEED = 25
HOW_TO_INSTALL = (
    "A bot here sleeps, and libfaketime would make its games several times faster. Install it with "
    "`sudo apt install libfaketime` or `sudo dnf install libfaketime`."
)

_FOLDERS = ("usr/lib/*/faketime", "usr/lib*/faketime", "usr/local/lib*/faketime")
#: A time-out of this many seconds or more may be where a bot gives its server up.
_PATIENCE = 0.5
#: The game can stand still for this long, so no patience is made shorter.
_LONGEST_STANDSTILL = 2
#: Python waits 5 ms for its interpreter lock, and in a way that the library does shorten.
_LONGEST_HARMLESS_LOCK = 0.02


@cache
def library() -> str | None:
    found = (path for folder in _FOLDERS for path in Path("/").glob(f"{folder}/libfaketimeMT.so.1"))
    return next(map(str, found), None)


def environment(speed: int) -> dict[str, str]:
    """Return the variables that give a program this speed."""
    path = library()
    if speed == 1 or path is None:
        return {}
    return {"LD_PRELOAD": path, "FAKETIME": f"+0 x{speed}", "NO_FAKE_STAT": "1"}


class SpeedLimit:
    """Learns, from a team's processes, how much faster its clock may safely run."""

    def __init__(self) -> None:
        self.most = FULL_SPEED
        #: What lowered it last.
        self.why = ""
        #: The shortest of its long time-outs, in seconds of its own clock.
        self.patience = math.inf
        self._unreached: set[int] = set()
        self.has_threads = self._was_locked = False

    def lower(self, speed: int, why: str) -> None:
        if speed < self.most:
            self.most, self.why = speed, why

    def survey(self, tree: ProcessTree, speed: int) -> None:
        """Look at the processes, whose clock runs at `speed` now."""
        self.has_threads |= any(len(threads) > 1 for threads in tree.threads().values())
        waits = list(tree.waits())
        # Twice in a row, since the interpreter lock's wait can be caught half set up.
        locked = any(c is Call.LOCK and _LONGEST_HARMLESS_LOCK < s < math.inf for c, s in waits)
        if locked and self._was_locked:
            self.lower(1, "it waits for a lock with a time-out")
        self._was_locked = locked
        for call, seconds in waits:
            if call is Call.POLL and _PATIENCE <= seconds * speed < self.patience:
                self.patience = seconds * speed
                safe = max(1, int(self.patience / _LONGEST_STANDSTILL))
                self.lower(safe, f"it has a time-out of {self.patience:.1f} s")

    def check_linking(self, tree: ProcessTree, speed: int) -> bool:
        """Return whether the library can reach every process, or has."""
        before, self._unreached = (
            self._unreached,
            tree.lacking(b"libc.so" if speed == 1 else b"libfaketime"),
        )
        # A process that is just starting has no libraries yet.
        if before & self._unreached:
            self.lower(1, "libfaketime cannot reach it")
        return not self._unreached
