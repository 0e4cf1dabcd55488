"""The terminal to which a program prints, and the log that keeps what it printed."""

import os
import re
import tty
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from twisted.internet.interfaces import IReadDescriptor
from zope.interface import implementer

from zappy.net.reactor import IReactor

#: Of a program's output, this much of the start is kept, and as much of the end.
KEPT_BYTES = 256 * 1024

_SHOWN_LINES, _SHOWN_CHARACTERS, _RECENT_BYTES = 6, 200, 16384
_TRACEBACK = b"Traceback (most recent call last)"
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
# A program that prints without end must not keep the reader to itself.
_MOST_READS = 16


def shown(line: bytes) -> str:
    """Return the start of a printed line, without its colours."""
    text = _COLOURS.sub("", line.decode(errors="replace"))
    return text[:_SHOWN_CHARACTERS].expandtabs(2).rstrip()


class CappedLog:
    """A file that keeps the start and the end of a program's output."""

    def __init__(self, path: str) -> None:
        self._file = Path(path).open("wb", buffering=0)  # noqa: SIM115
        self.recent = b""
        self._size = 0
        self._tail = bytearray()

    def write(self, data: bytes) -> None:
        self.recent = (self.recent + data)[-_RECENT_BYTES:]
        room = max(0, KEPT_BYTES - self._size)
        self._size += len(data)
        self._tail += data[room:]
        del self._tail[:-KEPT_BYTES]
        with suppress(OSError):
            self._file.write(data[:room])

    def last_lines(self) -> list[str]:
        return list(map(shown, self.recent.strip().splitlines()[-_SHOWN_LINES:]))

    def close(self) -> None:
        left_out = self._size - KEPT_BYTES - len(self._tail)
        gap = b"\n[%d bytes left out]\n" % left_out if left_out > 0 else b""
        with suppress(OSError), self._file:
            self._file.write(gap + self._tail)


@implementer(IReadDescriptor)
class ProgramOutput:
    """Reads what a program prints into its log, through a pseudo-terminal.

    Into a pipe, C's printf would write nothing until its buffer is full.
    """

    def __init__(self, reactor: IReactor, log: str, on_traceback: Callable[[], object]) -> None:
        """`on_traceback` is called at the first sign of each Python traceback."""
        self.log = CappedLog(log)
        #: Is given whatever is read, if it is set.
        self.listener: Callable[[bytes], None] | None = None
        self._on_traceback = on_traceback
        self._reactor = reactor
        self._our_end, self.programs_end = os.openpty()
        self._is_open = True
        tty.setraw(self.programs_end)
        os.set_blocking(self._our_end, False)
        reactor.addReader(self)

    def catch_up(self, most_reads: int = _MOST_READS) -> int:
        """Read what has been printed so far, without waiting for the reactor. Return its size."""
        size = 0
        with suppress(BlockingIOError):
            for _ in range(most_reads if self._is_open else 0):
                data = os.read(self._our_end, 65536)
                size += len(data)
                has_traceback = _TRACEBACK in self.log.recent[-len(_TRACEBACK) :] + data
                self.log.write(data)
                if self.listener is not None:
                    self.listener(data)
                if has_traceback:
                    self._on_traceback()
        return size

    def type(self, data: bytes) -> None:
        """Enter text at the terminal, for a program that has it as its input too."""
        os.write(self._our_end, data)

    def close(self) -> None:
        if self._is_open:
            self.catch_up()
            self._is_open = False
            self._reactor.removeReader(self)
            self.log.close()
            os.close(self._our_end)
            os.close(self.programs_end)

    def fileno(self) -> int:
        return self._our_end

    def doRead(self) -> None:
        self.catch_up(1)

    def connectionLost(self, reason: object) -> None:
        self.close()

    def logPrefix(self) -> str:
        return "output"
