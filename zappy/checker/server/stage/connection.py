"""One connection to the server under test. Every wait has a limit, and so has what it stores."""

from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, Protocol

from twisted.internet import protocol
from twisted.internet.defer import Deferred
from twisted.internet.protocol import connectionDone
from twisted.python.failure import Failure

from zappy.checker.verdicts import Direction, Exchange, Fault, Flood, Line, Silence, shown
from zappy.net.reactor import IReactor
from zappy.wire.dialects import KO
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
#: From so many bytes on, a full buffer may be why a connection has fallen silent.
_MANY_BYTES = 16_000


class Transcript:
    """The latest lines that a scene's clients have sent, or read and attended to."""

    def __init__(self) -> None:
        self.recent: deque[Exchange] = deque(maxlen=_KEPT_EXCHANGES)
        self.last_input: Exchange | None = None
        self.until_last_input: tuple[Exchange, ...] = ()
        #: Set while the checker only finds out what has become of the server.
        self.is_paused = False

    def add(self, entry: Exchange, reaches_server: bool = False) -> None:
        if self.is_paused:
            return
        # A flood would push out the line that set it off.
        alike = [(each.client, each.text) == (entry.client, entry.text) for each in self.recent]
        if entry.direction is Direction.SENT or alike[-_KEPT_REPEATS:] != [True] * _KEPT_REPEATS:
            self.recent.append(entry)
        if reaches_server:
            self.last_input, self.until_last_input = entry, tuple(self.recent)


class Tap(Protocol):
    """Is shown all that a connection carries, whether or not a check reads it."""

    def sent(self, connection: "ClientConnection", data: bytes) -> None: ...

    def received(self, connection: "ClientConnection", line: Line) -> None: ...


class ClientConnection(protocol.Protocol):
    """A client's connection, which reads line by line and notes all in the scene's transcript."""

    transport: Any

    def __init__(self, reactor: IReactor, transcript: Transcript, name: str, tap: Tap) -> None:
        self.name = name
        self.was_closed_by_server = False
        self.received_bytes = 0
        #: Its own latest lines and events, including those that no check has read.
        self.history: deque[tuple[float, Direction, bytes]] = deque(maxlen=_KEPT_EXCHANGES)
        self._tap = tap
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
        #: Set once the checker has hung up on it, because the server wrote without end.
        self.flood: Flood | None = None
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
        self.received_bytes += len(data)
        for line in lines:
            self.history.append((now, Direction.RECEIVED, line))
            self._tap.received(self, Line(line.strip(PADDING), line, now))
            self._repeats = self._repeats + 1 if line == self._previous else 0
            self._previous = line
            self._unread.append((line, now))
            self._unread_bytes += len(line)
        if len(self._unread) > MAX_UNREAD_LINES:
            self._drop_repeated_tiles()
        flood = ""
        if len(self.unfinished) > MAX_LINE_BYTES:
            flood = f"a line of more than {MAX_LINE_BYTES:,} bytes"
        elif (
            self._repeats > MAX_REPEATS
            or len(self._unread) > MAX_UNREAD_LINES
            or self._unread_bytes > MAX_UNREAD_BYTES
        ):
            flood = f"lines without end, such as `{shown(self._previous)}`"
        if flood:
            like = "commands.unknown" * (self._previous.strip(PADDING) == KO)
            self.flood = Flood("a line for each command or event", flood, like=like)
            self._end("resets its connection, to end a flood")
            self.transport.abortConnection()
        self._wake()

    def _drop_repeated_tiles(self) -> None:
        """A server that sends a GUI the whole map again and again is wasteful, but has an end."""
        last = {line: index for index, (line, _) in enumerate(self._unread)}
        unread = enumerate(self._unread)
        kept = [each for at, each in unread if last[each[0]] == at or each[0][:4] != b"bct "]
        if len(kept) < MAX_UNREAD_LINES // 2:
            self._unread, self._unread_bytes = deque(kept), sum(len(line) for line, _ in kept)

    def connectionLost(self, reason: Failure = connectionDone) -> None:
        self.was_closed_by_server = not self.is_closed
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
            self.history.append((self.sent_at, Direction.SENT, data.removesuffix(b"\n")))
            self._tap.sent(self, data)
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

    async def has_line(self, deadline: float) -> bool:
        """Wait until there is a line to read, and return False if none comes in time."""
        for end in (deadline, deadline + _LAST_LOOK_SECONDS):
            waited = False
            while not (self._unread or self.is_closed):
                if waited and self._reactor.seconds() >= end:
                    break
                waited = True
                await self._wait(end)
        return bool(self._unread)

    async def skim(self, deadline: float) -> Line | None:
        """Like `read`, but leave the line out of the transcript."""
        if not await self.has_line(deadline) and self.flood:
            raise self.flood
        # A server that never falls silent must not keep a loop of reads going.
        if not self._unread or self._unread[0][1] > deadline + _OVERTIME_SECONDS:
            return None
        return self._pop()

    def take_unread(self) -> list[Line]:
        """Return the lines that have come and have not been read, without waiting for more."""
        return [self._pop() for _ in range(len(self._unread))]

    def _pop(self) -> Line:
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
            got = f"`{shown(self.unfinished)}`, {len(self.unfinished):,} bytes with no newline"
            return Fault(expected, got, blame=blame)
        if self.is_closed:
            return Fault(expected, "the server closed the connection", blame=blame)
        got = f"nothing for {self._reactor.seconds() - since:.1f} s"
        like = "robustness.long-stream gui.long-stream" * (self.received_bytes >= _MANY_BYTES)
        return Silence(expected, got, cause, blame=blame, like=like)

    def _end(self, how: str) -> None:
        self.is_closed = True
        self._log_event(how)
        self._wake()

    def _log_event(self, text: str) -> None:
        entry = Exchange(self._reactor.seconds(), self.name, Direction.EVENT, text)
        self._transcript.add(entry, reaches_server=True)
        self.history.append((entry.seconds, Direction.EVENT, text.encode()))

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


def excerpt(connections: Iterable[ClientConnection], since: float = 0) -> tuple[Exchange, ...]:
    """Return a transcript of the latest lines of these clients alone."""
    entries = [
        Exchange(time, each.name, direction, shown(data))
        for each in connections
        for time, direction, data in each.history
        if time >= since
    ]
    return tuple(sorted(entries, key=lambda entry: entry.seconds)[-_KEPT_EXCHANGES:])
