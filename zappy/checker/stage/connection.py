"""One connection to the server under test. Every wait has a limit, and so has what it stores."""

from collections import deque
from contextlib import suppress
from typing import Any

from twisted.internet.defer import Deferred
from twisted.internet.protocol import Protocol, connectionDone
from twisted.python.failure import Failure

from zappy.checker.verdicts import Direction, Exchange, Fault, Flood, Line, Silence, shown
from zappy.net.reactor import IReactor
from zappy.wire.reading import PADDING

MAX_LINE_BYTES = 2**20
MAX_UNREAD_LINES = 30_000
MAX_UNREAD_BYTES = 4 * 2**20
#: A line that repeats this often without a break is a flood, even if it is being read.
MAX_REPEATS = 5_000

_KEPT_EXCHANGES, _KEPT_REPEATS = 10, 4
# After a stall, timers fire before the sockets are read, so a wait ends with one more look.
_LAST_LOOK_SECONDS = 0.02
_OVERTIME_SECONDS = 2


class Transcript:
    """The latest lines that a scene's clients have sent, or read and attended to."""

    def __init__(self) -> None:
        self.recent: deque[Exchange] = deque(maxlen=_KEPT_EXCHANGES)
        self.last_input: Exchange | None = None
        self.until_last_input: tuple[Exchange, ...] = ()

    def add(self, entry: Exchange, reaches_server: bool = False) -> None:
        # A flood would push out the line that set it off.
        alike = [(each.client, each.text) == (entry.client, entry.text) for each in self.recent]
        if entry.direction is Direction.SENT or alike[-_KEPT_REPEATS:] != [True] * _KEPT_REPEATS:
            self.recent.append(entry)
        if reaches_server:
            self.last_input, self.until_last_input = entry, tuple(self.recent)


class ClientConnection(Protocol):
    """A client's connection, which reads line by line and notes all in the scene's transcript."""

    transport: Any

    def __init__(self, reactor: IReactor, transcript: Transcript, name: str) -> None:
        self.name = name
        #: True until the server has accepted it, too.
        self.is_closed = True
        self.sent_at = 0.0
        #: What has come since the last newline.
        self.unfinished = b""
        self._reactor = reactor
        self._transcript = transcript
        self._unread: deque[tuple[bytes, float]] = deque()
        self._unread_bytes = self._repeats = 0
        self._previous = b""
        self._flood = ""
        self._waiter: Deferred[None] | None = None

    def connectionMade(self) -> None:
        self.is_closed = False
        with suppress(AttributeError, OSError):
            self.transport.setTcpNoDelay(True)

    def dataReceived(self, data: bytes) -> None:
        if self.is_closed:
            return
        *lines, self.unfinished = (self.unfinished + data).split(b"\n")
        now = self._reactor.seconds()
        for line in lines:
            self._repeats = self._repeats + 1 if line == self._previous else 0
            self._previous = line
            self._unread.append((line, now))
            self._unread_bytes += len(line)
        if len(self.unfinished) > MAX_LINE_BYTES:
            self._flood = f"a line of more than {MAX_LINE_BYTES:,} bytes"
        elif (
            self._repeats > MAX_REPEATS
            or len(self._unread) > MAX_UNREAD_LINES
            or self._unread_bytes > MAX_UNREAD_BYTES
        ):
            self._flood = f"lines without end, such as `{shown(self._previous)}`"
        if self._flood:
            self._end("resets its connection, to end a flood")
            self.transport.abortConnection()
        self._wake()

    def connectionLost(self, reason: Failure = connectionDone) -> None:
        self.is_closed = True
        self._wake()

    def send(self, *lines: bytes) -> None:
        """Send whole lines, in one write."""
        self.write(b"".join(line + b"\n" for line in lines))

    def write(self, data: bytes) -> None:
        self.sent_at = self._reactor.seconds()
        text = shown(data.removesuffix(b"\n")) + ("" if data.endswith(b"\n") else "  (no newline)")
        entry = Exchange(self.sent_at, self.name, Direction.SENT, text)
        self._transcript.add(entry, reaches_server=not self.is_closed)
        if not self.is_closed:
            self.transport.write(data)

    def close(self) -> None:
        """Hang up in good order, after what was written has gone out."""
        if not self.is_closed:
            self._end("closes its connection")
            self.transport.loseConnection()

    def reset(self) -> None:
        """Hang up as a killed client does, with a TCP reset."""
        if not self.is_closed:
            self._end("resets its connection")
            self.transport.abortConnection()

    def stop_reading(self) -> None:
        self._log_event("stops reading")
        self.transport.pauseProducing()

    async def read(self, deadline: float) -> Line | None:
        """Return the next line, or None at the deadline or once the server has closed."""
        line = await self.skim(deadline)
        return line and self.attend(line)

    async def skim(self, deadline: float) -> Line | None:
        """Like `read`, but leave the line out of the transcript."""
        for end in (deadline, deadline + _LAST_LOOK_SECONDS):
            waited = False
            while not (self._unread or self.is_closed):
                if waited and self._reactor.seconds() >= end:
                    break
                waited = True
                await self._wait(end)
        if not self._unread and self._flood:
            raise Flood("a line for each command or event", self._flood)
        # A server that never falls silent must not keep a loop of reads going.
        if not self._unread or self._unread[0][1] > deadline + _OVERTIME_SECONDS:
            return None
        raw, time = self._unread.popleft()
        self._unread_bytes -= len(raw)
        return Line(raw.strip(PADDING), raw, time)

    def attend(self, line: Line) -> Line:
        """Enter a line in the transcript, and return it with the transcript so far."""
        self._transcript.add(Exchange(line.time, self.name, Direction.RECEIVED, shown(line.raw)))
        return line._replace(context=tuple(self._transcript.recent))

    def silence(self, expected: str, since: float, cause: str = "", blame: str = "") -> Fault:
        """Return the fault for a line that has not come."""
        if self.unfinished.strip(PADDING):
            got = f"`{shown(self.unfinished)}` with no newline"
            return Fault(expected, got, "the line does not end in \\n", blame=blame)
        if self.is_closed:
            return Fault(expected, "the server closed the connection", blame=blame)
        got = f"nothing for {self._reactor.seconds() - since:.1f} s"
        return Silence(expected, got, cause, blame=blame)

    def _end(self, how: str) -> None:
        self.is_closed = True
        self._log_event(how)
        self._wake()

    def _log_event(self, text: str) -> None:
        entry = Exchange(self._reactor.seconds(), self.name, Direction.EVENT, text)
        self._transcript.add(entry, reaches_server=True)

    async def _wait(self, deadline: float) -> None:
        waiter: Deferred[None] = Deferred()
        self._waiter = waiter
        # The floor keeps a rounding error from making this a busy loop.
        timer = self._reactor.callLater(max(1e-4, deadline - self._reactor.seconds()), self._wake)
        await waiter
        if timer.active():
            timer.cancel()

    def _wake(self) -> None:
        waiter, self._waiter = self._waiter, None
        if waiter is not None:
            waiter.callback(None)
