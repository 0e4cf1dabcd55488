"""Appends frames to a replay. Every method may raise `OSError`."""

import struct
import zlib
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from zappy import __version__
from zappy.game.engine import Game
from zappy.game.events import Event
from zappy.game.picture import Picture
from zappy.replay.layout import (
    CHECKSUM,
    ENCODER,
    FRAME_HEAD,
    GATHERED_EVENTS,
    MAGIC,
    VERSION,
    Header,
    Kind,
    Note,
    encode_all,
)
from zappy.replay.result import Result

_FRAME_BYTES = 512 * 1024
# MessagePack's head of an array with a 32-bit count.
_ARRAY_HEAD = struct.Struct(">BI")
_ARRAY_32 = 0xDD
# The game waits while a frame is packed, and higher levels gain little.
_COMPRESSION = 1


class ReplayWriter:
    def __init__(self, path: Path, game: Game, clock: str, dialect: str) -> None:
        """The game must be at its start, and the file must not exist."""
        self._game = game
        self._file = path.open("xb")
        self._gathered: list[Event] = []
        self._events = bytearray()
        self._count = 0
        header = Header(
            release=__version__,
            recorded=datetime.now(UTC).isoformat(timespec="seconds"),
            settings=game.settings,
            rules_version=game.world.rules.version,
            clock=clock,
            dialect=dialect,
        )
        self._file.write(b"%b%d\n" % (MAGIC, VERSION))
        self._add(Kind.HEADER, header)
        self.snapshot()

    def observe(self, events: Iterable[Event]) -> None:
        self._gathered += events
        if len(self._gathered) > GATHERED_EVENTS:
            self._encode()

    def flush(self) -> None:
        self._encode()
        self._write_events()

    def _encode(self) -> None:
        events, self._gathered = self._gathered, []
        self._append(events)

    def _append(self, events: list[Event]) -> None:
        encoded = encode_all(events)
        if len(encoded) > _FRAME_BYTES and (half := len(events) // 2):
            self._append(events[:half])
            self._append(events[half:])
            return
        self._events += encoded
        self._count += len(events)
        if len(self._events) > _FRAME_BYTES:
            self._write_events()

    def _write_events(self) -> None:
        if self._count:
            body = _ARRAY_HEAD.pack(_ARRAY_32, self._count) + self._events
            self._events.clear()
            self._count = 0
            self._write(Kind.EVENTS, body)

    def snapshot(self) -> None:
        """Every event so far must have been observed."""
        self._add(Kind.SNAPSHOT, Picture.of(self._game.world))

    def note(self, note: Note) -> None:
        self._add(Kind.NOTE, note)

    def finish(self, result: Result) -> None:
        self._add(Kind.RESULT, result)
        self.close()

    def close(self) -> None:
        self._file.close()

    def _add(self, kind: Kind, content: object) -> None:
        self.flush()
        self._write(kind, ENCODER.encode(content))

    def _write(self, kind: Kind, content: bytes) -> None:
        body = zlib.compress(content, _COMPRESSION)
        head = FRAME_HEAD.pack(kind.value, self._game.now, len(body))
        self._file.write(head + CHECKSUM.pack(zlib.crc32(head)) + body)
        self._file.flush()
