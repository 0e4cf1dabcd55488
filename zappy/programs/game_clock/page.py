"""The memory that one team shares with the game, as library/page.h lays it out.

The team can write anything there, and in a sandbox cut the file short. So the game never maps
it, and takes what it reads only as that team's own requests.
"""

import ctypes
import fcntl
import os
import struct
from contextlib import suppress
from enum import IntEnum
from typing import NamedTuple

_MFD_CLOEXEC, _MFD_ALLOW_SEALING = 1, 2
_F_ADD_SEALS, _F_SEAL_SHRINK, _F_SEAL_GROW = 1033, 2, 4

PAGE_VARIABLE = "ZAPPY_CLOCK_1"
#: Every page's file has this in its name, by which a process's mappings show it.
PAGE_NAME = "zappy-clock-page"
MOST_SLOTS = 4096

_TIME = struct.Struct("=q")
#: The time, the slots in use, an obstacle and the variations. The rest is the team's own.
_HEADER = struct.Struct("=qiii20x")
_SLOT = struct.Struct("=iiqqq")
_AMOUNT_OFFSET = struct.calcsize("=iiq")
_PORT = struct.Struct("=i")
_PORT_TO_DEBUG_OFFSET = _HEADER.size - _PORT.size
_OWN_PORTS_BYTES = 65536 // 8
PAGE_BYTES = _HEADER.size + MOST_SLOTS * _SLOT.size + _OWN_PORTS_BYTES
#: How a new process asks for a terminal, and how far the number of the answer is shifted.
WANTS_A_TERMINAL, TERMINAL_SHIFT = -1, 2

TOO_MANY_THREADS = "runs more threads than the game's clock can follow"
_OBSTACLES = {
    1: "uses a kind of timer that only the kernel can keep, such as timerfd or timer_create",
    2: "connects to something outside the game, which answers in real time",
    3: TOO_MANY_THREADS,
    4: "is written in Go, which keeps time without the C library",
}
KNOWS_ITS_PORT = "reads the port of its end of the connection"
#: Why a team may play differently in another game from the same seed: a bit each in the header.
_VARIATIONS = (
    "runs threads or processes side by side",
    "reads its process id",
    "reads its processor time",
    "reads /dev/urandom",
    "writes files",
    "gets other memory addresses in each run",
    KNOWS_ITS_PORT,
    "computes for nearly as long as is free",
)


class WaitKind(IntEnum):
    """Why a thread waits for the game. library/page.h explains each."""

    NOT_WAITING = 0
    TIMER = 1
    TURN = 2
    POLLING = 3
    COMPUTING = 4
    ALARM = 5
    WAKING = 6
    LOOKING_UP = 7
    DEBUGGING = 8


class Slot(NamedTuple):
    #: The thread's number as the team sees it, which differs from ours in a sandbox.
    thread: int
    kind: int
    deadline: int
    amount: int
    signals: int = 0


def new_page_file() -> int:
    """Return a descriptor of a page that no folder shows and nobody can make larger."""
    # Conda's Python, which is built for older systems, lacks this call and its constants.
    libc = ctypes.CDLL(None, use_errno=True)
    if (file := int(libc.memfd_create(PAGE_NAME.encode(), _MFD_CLOEXEC | _MFD_ALLOW_SEALING))) < 0:
        raise OSError(number := ctypes.get_errno(), os.strerror(number))
    os.ftruncate(file, PAGE_BYTES)
    fcntl.fcntl(file, _F_ADD_SEALS, _F_SEAL_GROW | _F_SEAL_SHRINK)
    return file


class ClockPage:
    """Reads a team's requests from its page, and writes the game's time and answers there."""

    def __init__(self, file: int) -> None:
        """Take over the descriptor `file`."""
        self._file = file
        self._slots_used = self._obstacle = self._variations = 0

    @property
    def obstacle(self) -> str | None:
        """What the team does that rules the game's clock out, as of the last `read`."""
        return _OBSTACLES.get(self._obstacle)

    def variations(self, has_forked: bool) -> list[str]:
        """Return what the team does that may differ in another game from the same seed."""
        # A team that has forked runs side by side, which is the first bit.
        bits = self._variations | 1 if has_forked else self._variations
        return [what for bit, what in enumerate(_VARIATIONS) if bits >> bit & 1]

    def read(self) -> list[tuple[int, int, int, int, int]]:
        """Return the slots in use, each with the fields of a `Slot`."""
        while True:
            size = _HEADER.size + self._slots_used * _SLOT.size
            data = os.pread(self._file, size, 0).ljust(size, b"\0")
            _, used, self._obstacle, variations = _HEADER.unpack_from(data)
            self._variations |= variations
            if min(used, MOST_SLOTS) <= self._slots_used:
                return list(_SLOT.iter_unpack(data[_HEADER.size :]))
            self._slots_used = min(used, MOST_SLOTS)

    def set_time(self, now: int) -> None:
        self._write(_TIME.pack(now), 0)

    def set_slot(self, index: int, slot: Slot) -> None:
        self._write(_SLOT.pack(*slot), _HEADER.size + index * _SLOT.size)

    def set_amount(self, index: int, amount: int) -> None:
        self._write(_TIME.pack(amount), _HEADER.size + index * _SLOT.size + _AMOUNT_OFFSET)

    def set_port_to_debug(self, port: int) -> None:
        self._write(_PORT.pack(port), _PORT_TO_DEBUG_OFFSET)

    def close(self) -> None:
        os.close(self._file)

    def _write(self, data: bytes, offset: int) -> None:
        # It fails only if the team has emptied its page and filled its own sandbox.
        with suppress(OSError):
            os.pwrite(self._file, data, offset)
