"""Lines from standard input, on the reactor's thread."""

import os
import signal
from collections.abc import Callable

from twisted.internet.interfaces import IReactorFDSet, IReadDescriptor
from twisted.internet.main import CONNECTION_DONE
from twisted.python.failure import Failure
from zope.interface import implementer


@implementer(IReadDescriptor)
class LineReader:
    """Reads lines from standard input as the reactor finds them ready.

    Twisted's StandardIO would make the terminal non-blocking, for the log and the shell too.
    """

    def __init__(
        self,
        reactor: IReactorFDSet,
        on_line: Callable[[bytes], None],
        max_line: int,
        on_end: Callable[[], None] = lambda: None,
    ) -> None:
        """Begin to read. A line past `max_line` arrives cut, one byte over, to be refused."""
        self._on_line = on_line
        self._on_end = on_end
        self._kept = max_line + 1
        self._partial = b""
        # A background job that reads its terminal would be suspended; now it gets an error.
        signal.signal(signal.SIGTTIN, signal.SIG_IGN)
        reactor.addReader(self)

    def fileno(self) -> int:
        return 0

    def logPrefix(self) -> str:
        return "stdin"

    def doRead(self) -> Failure | None:
        try:
            data = os.read(self.fileno(), 4096)
        except OSError:
            data = b""
        *lines, rest = (self._partial + data).split(b"\n")
        self._partial = rest[: self._kept]
        for line in lines:
            self._on_line(line[: self._kept].removesuffix(b"\r"))
        # The reactor wants the exception itself, whatever the interface says.
        return None if data else CONNECTION_DONE  # type: ignore[return-value]

    def connectionLost(self, reason: Failure) -> None:
        # Here and not in doRead: at a pipe's end, the reactor does not call that.
        if self._partial:
            self._on_line(self._partial.removesuffix(b"\r"))
        self._on_end()
