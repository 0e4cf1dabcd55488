"""The packets: literal text such as `0x1Ann`, with neither a terminator nor a length."""

import re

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
WHOLE_MOVE = re.compile(MOVE + _CELL + rb"AND(.+)")
_PACKET = re.compile(
    rb"""
    # Only a known code ends a login, so that a name with 0x in it is refused, not cut short.
      0x1 (?: (?!0x[1-5]) . )*
    | (?: 0x40x(?:3|\Z) | . ) (?: (?!0x) . )*
    """,
    re.VERBOSE,
)
_BEGINNINGS = (b"0", b"0x", b"0x3", b"0x4", b"0x40x", b"0x40x3")
_LONGEST_BEGINNING = len(b"0x5<0>AND<0>AND")


def read_name(data: bytes) -> str:
    """Decode a name. Bytes that are not UTF-8 become unprintable, so no player can have it."""
    if data.startswith(b"<") and data.endswith(b">"):
        data = data[1:-1]
    return data.decode(errors="surrogateescape")


def position(cell: GridCell) -> bytes:
    return LOCATE + b"%dAND%d" % cell


def move(cell: GridCell, name: str) -> bytes:
    return MOVE + b"%dAND%dAND" % cell + name.encode()


class Splitter:
    """Cuts a client's bytes into packets.

    A packet ends at the next `0x`, at a newline, or with the read unless it plainly goes on.
    """

    def __init__(self) -> None:
        self._held = b""

    def feed(self, data: bytes) -> list[bytes]:
        packets: list[bytes] = _PACKET.findall(self._held + data)
        goes_on = packets and not data.endswith(b"\n") and _is_unfinished(packets[-1])
        self._held = packets.pop() if goes_on else b""
        return packets


def _is_unfinished(packet: bytes) -> bool:
    if packet.startswith(MOVE) and packet != WAITING and not packet.endswith(b"\r"):
        return len(packet) <= _LONGEST_BEGINNING and not WHOLE_MOVE.fullmatch(packet)
    return packet in _BEGINNINGS
