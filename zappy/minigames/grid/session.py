"""The client's side of the conversation, apart from any screen."""

from collections.abc import Generator
from contextlib import suppress
from enum import Enum, auto
from itertools import count
from typing import TypeVar

from zappy.base.errors import UserError
from zappy.minigames.grid import packets
from zappy.minigames.grid.link import LOST, Link
from zappy.minigames.grid.rules import GridCell, name_fault

#: A tick sends one packet at most: the original server cannot split two that arrive together.
TICK_SECONDS = 0.05
PATIENCE_SECONDS = 15

_ROUNDS_BETWEEN_LISTS = 10
_LONGEST_ANSWER = len(b"0x4<0>AND<0>")
_FIRST_HINT = "is it full, or a tls: endpoint that needs --ca or --tls?"

T = TypeVar("T")
#: Yields to wait for the next tick.
_Steps = Generator[None, None, T]


class ClientPhase(Enum):
    NAMING = auto()
    LOGGING_IN = auto()
    WAITING = auto()
    PLAYING = auto()


class GridClient:
    def __init__(self, link: Link) -> None:
        self.stage = ClientPhase.NAMING
        self.name = ""
        #: Why the last name would not do.
        self.refusal = ""
        self.cell: GridCell | None = None
        self.opponent = ""
        self.opponent_cell: GridCell | None = None
        self.opponent_left = False
        self._link = link
        self._unread = b""
        self._heard = False
        self._steps = self._converse()

    def log_in(self, name: str) -> None:
        if self.stage is ClientPhase.NAMING:
            self.refusal = name_fault(name) or ""
            if not self.refusal:
                self.name, self.stage = name, ClientPhase.LOGGING_IN

    def walk(self, dx: int, dy: int) -> None:
        if self.cell is not None:
            self.cell = self.cell.step(dx, dy)

    def leave(self) -> None:
        with suppress(UserError):
            self._link.send(packets.LEAVE)

    def tick(self) -> None:
        """Raises `UserError` when the conversation cannot go on."""
        try:
            self._unread += self._link.receive()
            next(self._steps)
        except UserError as error:
            if not self._heard and self.stage is ClientPhase.LOGGING_IN:
                raise UserError(f"{error} ({_FIRST_HINT})") from None
            raise

    def _converse(self) -> _Steps[None]:
        yield from self._get_a_name()
        self._link.send(packets.WAITING)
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
        self.stage = ClientPhase.PLAYING
        for round_number in count(1):
            if self.cell != told:
                told = self.cell
                self._link.send(packets.move(told, self.name))
                yield
            self.opponent_cell = yield from self._locate(self.opponent)
            # An empty list without its prefix is no answer at all, so it cannot be awaited.
            if prefixed and round_number % _ROUNDS_BETWEEN_LISTS == 0:
                self.opponent_left = self.opponent not in (yield from self._list())[0]

    def _get_a_name(self) -> _Steps[None]:
        while self.stage is not ClientPhase.WAITING:
            while self.stage is ClientPhase.NAMING:
                self._check_unread()
                yield
            for _ in self._ask(packets.LOGIN + self.name.encode()):
                yield
                if self._take(packets.ACCEPTED):
                    self.stage = ClientPhase.WAITING
                    break
                if self._take(packets.REFUSED):
                    self.stage, self.refusal = ClientPhase.NAMING, f"the name {self.name} is taken"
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
        self._link.send(packet)
        for _ in range(round(PATIENCE_SECONDS / TICK_SECONDS)):
            yield
        raise UserError(f"{LOST}: no answer for {PATIENCE_SECONDS} s")

    def _take(self, answer: bytes) -> bool:
        found = self._unread.startswith(answer)
        self._unread = self._unread.removeprefix(answer)
        self._heard |= found
        return found

    def _check_unread(self) -> None:
        """What no answer matched must at least be the beginning of one."""
        unread = self._unread
        if len(unread) >= _LONGEST_ANSWER or not b"0x".startswith(unread[:2]):
            raise UserError(f"the server does not speak the grid's protocol: {unread[:24]!r}")
