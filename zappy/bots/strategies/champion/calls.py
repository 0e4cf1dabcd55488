"""The team's broadcasts, and how they are spelled.

A call ends with a checksum that depends on the team's name, so another team's calls and garbled
copies are not understood. Its serial number lets a listener ignore an old call that is replayed.
"""

import re
import zlib
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from zappy.game.items import Items, as_items

#: Each player draws a number below this, so that no two say the same.
SPEAKERS = 10**6


class CallKind(StrEnum):
    #: From a founder: it is making a new nest, so no other player need.
    FOUNDING = "f"
    #: From the guard: it has stepped off the nest, so the first ritual will not draw it in.
    STEPPED_OFF = "o"
    #: From the guard, on the nest, several times a ritual: how things stand.
    REMINDER = "r"
    #: From the guard: it has seen fewer than six climbers.
    TOO_FEW = "t"
    #: From the guard: strangers have been at the nest.
    ALARM = "!"
    #: From the guard: it has pushed the climbers to a new nest, and speaks from there.
    MOVED = "m"
    #: From the leader: a ritual begins now.
    BEGUN = "b"
    #: From the leader: the next ritual cannot begin yet. This is also a roll call.
    WAITING = "w"
    #: From a climber on the nest: its answer to a roll call.
    PRESENT = "p"
    #: From the leader: too few climbers are left, so the team starts again.
    ABANDONED = "a"


class Call(NamedTuple):
    #: One more than the highest that the speaker had heard.
    serial: int
    kind: CallKind
    speaker: int
    #: The climbers' level.
    level: int
    #: Until the ritual ends; 0 if none is under way.
    units_left: int
    #: What the nest lacks, up to nine of each.
    lacking: Items


_KINDS = "".join(CallKind).encode()
_CALL = re.compile(rb"(\d{1,9}:[%s]:\d{1,6}:[1-8]:\d{1,3}:\d{7}):([0-9a-f]{8})" % _KINDS)


def checksum(team: str, text: bytes) -> bytes:
    return b"%08x" % zlib.crc32(text + team.encode())


def write_call(team: str, call: Call) -> bytes:
    lacking = "".join(str(min(9, amount)) for amount in call.lacking.amounts)
    text = ":".join(map(str, (*call[:-1], lacking))).encode()
    return text + b":" + checksum(team, text)


# Every player of the team reads each call.
@lru_cache(maxsize=16)
def read_call(team: str, text: bytes) -> Call | None:
    """Return None for anything that is not a call of this team."""
    match = _CALL.fullmatch(text)
    if match is None or match[2] != checksum(team, match[1]):
        return None
    serial, kind, speaker, level, units_left, lacking = match[1].decode().split(":")
    amounts = as_items(tuple(map(int, lacking)))
    return Call(int(serial), CallKind(kind), int(speaker), int(level), int(units_left), amounts)
