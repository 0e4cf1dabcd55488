"""Finds where a client's packets end."""

import re

from zappy.minigames.grid.packets import MOVE, Plain, parse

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


class Splitter:
    """A packet ends at the next `0x`, at a newline, or with the read unless it plainly goes on."""

    def __init__(self) -> None:
        self._held = b""

    def feed(self, data: bytes) -> list[bytes]:
        packets: list[bytes] = _PACKET.findall(self._held + data)
        goes_on = packets and not data.endswith(b"\n") and _is_unfinished(packets[-1])
        self._held = packets.pop() if goes_on else b""
        return packets


def _is_unfinished(packet: bytes) -> bool:
    if packet.startswith(MOVE) and not packet.endswith(b"\r"):
        return len(packet) <= _LONGEST_BEGINNING and parse(packet) is Plain.NOTHING
    return packet in _BEGINNINGS
