"""The packets: literal text such as `0x1Ann`, with neither a terminator nor a length."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from zappy.minigames.grid.rules import GridCell

PORT = 1546

LOGIN = b"0x1"
LEAVE = b"0x2"
LIST = b"0x3"
LOCATE = b"0x4"
MOVE = b"0x5"
WAITING = b"0x555044"

ACCEPTED = b"0x1796573"
REFUSED = b"0x16E6F"
STARTED = b"0x466f756e64"

_CELL = rb"<?([0-9])>?AND<?([0-9])>?"
POSITION = re.compile(LOCATE + _CELL)
_MOVE = re.compile(MOVE + _CELL + rb"AND(.+)")


@dataclass(frozen=True)
class LoginRequest:
    name: str


@dataclass(frozen=True)
class LocateRequest:
    name: str


@dataclass(frozen=True)
class MoveRequest:
    cell: GridCell
    name: str


class Plain(Enum):
    """What a client sent, when it has no parts that matter."""

    LEAVE = auto()
    LIST = auto()
    WAITING = auto()
    #: A blank line, or a malformed move: its sender reads no answer.
    NOTHING = auto()
    UNKNOWN_CODE = auto()
    JUNK = auto()


Request = LoginRequest | LocateRequest | MoveRequest | Plain


def parse(packet: bytes) -> Request:
    code, rest = packet[:3], packet[3:]
    if code == LOGIN:
        return LoginRequest(read_name(rest))
    if packet == LEAVE:
        return Plain.LEAVE
    if code == LIST:
        return Plain.LIST
    if code == LOCATE:
        # The original client takes a whole list, code included, for its opponent's name.
        return LocateRequest(read_name(rest.removeprefix(LIST)))
    if packet == WAITING:
        return Plain.WAITING
    if move := _MOVE.fullmatch(packet):
        return MoveRequest(GridCell(int(move[1]), int(move[2])), read_name(move[3]))
    if code == MOVE or not packet:
        return Plain.NOTHING
    return Plain.UNKNOWN_CODE if packet.startswith(b"0x") else Plain.JUNK


def read_name(data: bytes) -> str:
    """Bytes that are not UTF-8 become unprintable, which no player's name is."""
    if data.startswith(b"<") and data.endswith(b">"):
        data = data[1:-1]
    return data.decode(errors="surrogateescape")


def position(cell: GridCell) -> bytes:
    return LOCATE + b"%dAND%d" % cell


def move(cell: GridCell, name: str) -> bytes:
    return MOVE + b"%dAND%dAND" % cell + name.encode()
