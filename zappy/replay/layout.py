"""The replay file, as docs/replays.md lays it out.

Events, actions, settings and pictures are stored under their class and field names. Released
files must open for ever, so those are never renamed, and a new field needs a default.
"""

import hashlib
import struct
from collections.abc import Iterable
from enum import Enum

import msgspec

from zappy.game import events as ev
from zappy.game.settings import GameSettings
from zappy.game.units import TICKS_PER_UNIT

MAGIC = b"ZAPPY-REPLAY "
VERSION = 1
SNAPSHOT_UNITS = 1000
SNAPSHOT_TICKS = SNAPSHOT_UNITS * TICKS_PER_UNIT
MAX_FRAME_BYTES = 32 * 1024 * 1024
#: Encoding so many at once is several times cheaper than a few after each command.
GATHERED_EVENTS = 200

#: Kind, time in ticks, size of the body. The CRC-32 of these follows, then the body.
FRAME_HEAD = struct.Struct(">cQI")
CHECKSUM = struct.Struct(">I")


class Kind(bytes, Enum):
    HEADER = b"H"
    SNAPSHOT = b"S"
    EVENTS = b"E"
    NOTE = b"N"
    RESULT = b"R"


class Header(msgspec.Struct, kw_only=True):
    release: str
    #: ISO 8601.
    recorded: str
    settings: GameSettings
    rules_version: int
    clock: str
    dialect: str


class Note(msgspec.Struct):
    """Something that the game was not told, but that may have changed it."""

    text: str


MANHOLE_USED = Note("code ran in the manhole")


def _family(parent: type[ev.Event]) -> list[type[ev.Event]]:
    return [kind for child in parent.__subclasses__() for kind in (child, *_family(child))]


EVENT_TYPES = tuple(_family(ev.Event))

ENCODER = msgspec.msgpack.Encoder()


def encode_all(events: list[ev.Event]) -> memoryview:
    """One after another: MessagePack's array of them, which is quicker made, without its head."""
    head = 1 if len(events) < 2**4 else 3 if len(events) < 2**16 else 5
    return memoryview(ENCODER.encode(events))[head:]


class Digest:
    """A fingerprint of events, whatever batches they come in."""

    def __init__(self) -> None:
        self._hash = hashlib.sha256()
        self._gathered: list[ev.Event] = []

    def observe(self, events: Iterable[ev.Event]) -> None:
        self._gathered += events
        if len(self._gathered) > GATHERED_EVENTS:
            self._absorb()

    def _absorb(self) -> None:
        self._hash.update(encode_all(self._gathered))
        self._gathered.clear()

    def __str__(self) -> str:
        self._absorb()
        return self._hash.hexdigest()
