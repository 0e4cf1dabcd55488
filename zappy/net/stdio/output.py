"""A server's own output, which never blocks it and never fails it.

A test script may start a server and never read its pipe, and Ctrl-S stops a terminal. So only what
the descriptor takes at once is written. The rest waits up to a limit, and then lines are lost.
"""

import atexit
import io
import os
import select
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

from twisted.logger import Logger

from zappy.net.reactor import IReactor
from zappy.net.timer import Timer

#: Enough for /map on the largest map.
MAX_WAITING_BYTES = 16 * 1024 * 1024
RETRY_SECONDS = 0.02
#: How long a program that is ending waits for its reader.
LAST_SECONDS = 1.0

#: How many lines this process has lost, by the name of the output.
lost_lines: Counter[str] = Counter()

_log = Logger("zappy.net")


class NonBlockingStream(io.TextIOBase):
    """A text stream on the descriptor of `stream`. It escapes what its encoding cannot hold."""

    def __init__(self, stream: TextIO, name: str, reactor: IReactor) -> None:
        self._stream = stream
        self._name = name
        self._reactor = reactor
        self._descriptor = _private_descriptor(stream.fileno())
        self._waiting = bytearray()
        self._timer = Timer(reactor)
        self._unreported = 0
        self._error: str | None = None

    def write(self, text: str) -> int:
        data = text.encode(self._stream.encoding, "backslashreplace")
        # After a loss nothing is taken until all has drained, so that the log has one gap.
        is_full = len(self._waiting) + len(data) > MAX_WAITING_BYTES
        if is_full or (self._unreported and self._waiting):
            self._lose(data)
        else:
            self._waiting += data
        # Timers stop with the reactor, and the last lines come after that.
        if not (self._timer.pending and getattr(self._reactor, "running", True)):
            self._send()
            self._plan()
        return len(text)

    def fileno(self) -> int:
        return self._stream.fileno()

    def isatty(self) -> bool:
        return self._stream.isatty()

    def drain(self) -> None:
        """Give the reader a short time to take the last lines."""
        deadline = time.monotonic() + LAST_SECONDS
        while self._waiting and (left := deadline - time.monotonic()) > 0:
            select.select([], [self._descriptor], [], left)
            self._send()
        self._lose_what_waits()

    def _send(self) -> None:
        waiting = self._waiting
        try:
            # A pipe that is ready takes PIPE_BUF bytes without blocking.
            while waiting and select.select([], [self._descriptor], [], 0)[1]:
                del waiting[: os.write(self._descriptor, waiting[: select.PIPE_BUF])]
                self._error = None
        except BlockingIOError:
            pass
        except OSError as error:
            self._lose_what_waits()
            if self._error is None:
                self._error = why = error.strerror or str(error)
                message = "Cannot write to {name}, and the game goes on: {why}"
                self._reactor.callLater(0, _log.warn, message, name=self._name, why=why)

    def _plan(self) -> None:
        if not self._timer.pending and (self._waiting or (self._unreported and not self._error)):
            self._timer.start(RETRY_SECONDS, self._retry)

    def _retry(self) -> None:
        self._send()
        if self._unreported and not (self._waiting or self._error):
            count, self._unreported = self._unreported, 0
            message = "{name} did not take {count} lines; they are lost"
            _log.warn(message, name=self._name, count=count)
        self._plan()

    def _lose_what_waits(self) -> None:
        self._lose(self._waiting)
        self._waiting.clear()

    def _lose(self, data: bytes | bytearray) -> None:
        self._unreported += data.count(b"\n")
        lost_lines[self._name] += data.count(b"\n")


def never_blocking(stream: TextIO | None, name: str, reactor: IReactor) -> Any:
    """Wrap a stream so that it never blocks, and has its last lines sent as the process ends.

    A standard stream is None if the process was started with it closed.
    """
    if isinstance(stream, NonBlockingStream):
        return stream
    stream = stream or Path(os.devnull).open("w")  # noqa: SIM115
    with suppress(OSError):
        stream.flush()
    output = NonBlockingStream(stream, name, reactor)
    # Both, since twistd ends by a signal, and a program may end before its reactor has run.
    reactor.addSystemEventTrigger("after", "shutdown", output.drain)
    atexit.register(output.drain)
    return output


def _private_descriptor(descriptor: int) -> int:
    """Open a terminal a second time, without blocking. Return any other descriptor as it is.

    A terminal that is ready may still block, and a change to its descriptor would reach the shell.
    """
    try:
        return os.open(os.ttyname(descriptor), os.O_WRONLY | os.O_NONBLOCK | os.O_NOCTTY)
    except OSError:
        return descriptor
