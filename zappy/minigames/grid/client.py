"""The client's side of the conversation, apart from any screen."""

import socket
import ssl
from collections.abc import Generator
from contextlib import suppress
from enum import Enum
from itertools import count
from typing import TypeVar

from zappy.base.errors import UserError
from zappy.minigames.grid import packets
from zappy.minigames.grid.rules import GridCell, name_fault
from zappy.net.ports.dialing import explaining

#: A tick sends one packet at most: the original server cannot split two that arrive together.
TICK_SECONDS = 0.05
PATIENCE_SECONDS = 15

_LOST = "lost the connection"
_READ_BYTES = 1024
_ROUNDS_BETWEEN_LISTS = 10
_LONGEST_ANSWER = len(b"0x4<0>AND<0>")
_FIRST_HINT = "is it full, or a tls: endpoint that needs --ca or --tls?"

T = TypeVar("T")
#: Yields to wait for the next tick.
_Steps = Generator[None, None, T]


class GridConnection:
    """A socket that never blocks, so that the screen needs no thread.

    Both methods raise `UserError` once the connection is gone.
    """

    def __init__(self, connection: socket.socket) -> None:
        self._socket = connection
        connection.setblocking(False)

    def send(self, packet: bytes) -> None:
        # The client waits for its answers, so the socket's buffer cannot fill.
        with explaining(_LOST):
            self._socket.sendall(packet)

    def receive(self) -> bytes:
        """Return what has arrived, which may be nothing."""
        with explaining(_LOST):
            try:
                data = self._socket.recv(_READ_BYTES)
            except (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError):
                return b""
        if not data:
            raise UserError(f"{_LOST}: the server closed it")
        return data


class ClientPhase(Enum):
    """How far a client has come. The value is what its player is told meanwhile."""

    NAMING = "What is your name?"
    LOGGING_IN = "Logging in…"
    WAITING = "Waiting for an opponent…"
    PLAYING = ""


class GridClient:
    """Logs a player in, then keeps its cell and its opponent's current. `tick` moves it on."""

    def __init__(self, connection: GridConnection) -> None:
        self.phase = ClientPhase.NAMING
        self.name = ""
        #: Why the last name would not do.
        self.refusal = ""
        self.cell: GridCell | None = None
        self.opponent = ""
        self.opponent_cell: GridCell | None = None
        self.opponent_left = False
        self._connection = connection
        self._unread = b""
        self._heard = False
        self._steps = self._converse()

    def log_in(self, name: str) -> None:
        if self.phase is ClientPhase.NAMING:
            self.refusal = name_fault(name) or ""
            if not self.refusal:
                self.name, self.phase = name, ClientPhase.LOGGING_IN

    def walk(self, dx: int, dy: int) -> None:
        if self.cell is not None:
            self.cell = self.cell.step(dx, dy)

    def leave(self) -> None:
        with suppress(UserError):
            self._connection.send(packets.LEAVE)

    def tick(self) -> None:
        """Read what has come, and send the next packet. Raises `UserError` if it cannot go on."""
        try:
            self._unread += self._connection.receive()
            next(self._steps)
        except UserError as error:
            if not self._heard and self.phase is ClientPhase.LOGGING_IN:
                raise UserError(f"{error} ({_FIRST_HINT})") from None
            raise

    def _converse(self) -> _Steps[None]:
        yield from self._get_a_name()
        self._connection.send(packets.WAITING)
        while not self._take(packets.STARTED):
            self._check_unread()
            yield
        yield
        told = yield from self._locate(self.name)
        if told is None:
            raise UserError("the server has forgotten this player")
        # The original server may start a player off the grid.
        self.cell = told.step(0, 0)
        names, prefixed = yield from self._list()
        self.opponent = names[0]
        self.phase = ClientPhase.PLAYING
        for round_number in count(1):
            if self.cell != told:
                told = self.cell
                self._connection.send(packets.move(told, self.name))
                yield
            self.opponent_cell = yield from self._locate(self.opponent)
            # An empty list without its prefix is no answer at all, so it cannot be awaited.
            if prefixed and round_number % _ROUNDS_BETWEEN_LISTS == 0:
                self.opponent_left = self.opponent not in (yield from self._list())[0]

    def _get_a_name(self) -> _Steps[None]:
        while self.phase is not ClientPhase.WAITING:
            while self.phase is ClientPhase.NAMING:
                self._check_unread()
                yield
            for _ in self._ask(packets.LOGIN + self.name.encode()):
                yield
                if self._take(packets.ACCEPTED):
                    self.phase = ClientPhase.WAITING
                    break
                if self._take(packets.REFUSED):
                    self.phase, self.refusal = ClientPhase.NAMING, f"the name {self.name} is taken"
                    break
                self._check_unread()

    def _locate(self, name: str) -> _Steps[GridCell | None]:
        for _ in self._ask(packets.LOCATE + name.encode(errors="surrogateescape")):
            yield
            if found := packets.POSITION.match(self._unread):
                self._take(found[0])
                return GridCell(int(found[1]), int(found[2]))
            if self._take(packets.REFUSED):
                break
            self._check_unread()
        return None

    def _list(self) -> _Steps[tuple[list[str], bool]]:
        """Return the names, the opponent's first, and whether the list had its prefix."""
        for _ in self._ask(packets.LIST + self.name.encode()):
            yield
            if self._unread:
                break
        # Nothing marks the end of a list, so give the rest of it a tick to arrive.
        yield
        prefixed = self._take(packets.LIST)
        names, self._unread = self._unread, b""
        return [packets.read_name(name) for name in names.split(b",")], prefixed

    def _ask(self, packet: bytes) -> _Steps[None]:
        """Send the packet, and yield once for each tick that its answer may take."""
        self._connection.send(packet)
        for _ in range(round(PATIENCE_SECONDS / TICK_SECONDS)):
            yield
        raise UserError(f"{_LOST}: no answer for {PATIENCE_SECONDS} s")

    def _take(self, answer: bytes) -> bool:
        found = self._unread.startswith(answer)
        self._unread = self._unread.removeprefix(answer)
        self._heard |= found
        return found

    def _check_unread(self) -> None:
        """Raise `UserError` unless the bytes that no answer matched could still begin one."""
        unread = self._unread
        if len(unread) >= _LONGEST_ANSWER or not b"0x".startswith(unread[:2]):
            raise UserError(f"the server does not speak the grid's protocol: {unread[:24]!r}")
