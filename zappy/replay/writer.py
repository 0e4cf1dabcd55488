"""Appends frames to a replay. Every method may raise `OSError`."""

import hashlib
import struct
import zlib
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path

from zappy import __version__
from zappy.base.settings import narrowed
from zappy.game.events import Event
from zappy.game.view import GameView
from zappy.replay import format
from zappy.replay.format import CHECKSUM, ENCODER, FRAME_HEAD, GATHERED_EVENTS, Kind, Note

_FRAME_BYTES = 512 * 1024
# MessagePack's head of an array with a 32-bit count.
_ARRAY_HEAD = struct.Struct(">BI")
_ARRAY_32 = 0xDD
# The game waits while a frame is packed, and higher levels gain little.
_COMPRESSION = 1
# A snapshot that packs to more is repeated only after as many bytes of events.
_SMALL_SNAPSHOT_BYTES = 16 * 1024
_ROOM_FOR_THE_LAST_NOTE = 256


class ReplayWriter:
    """Writes one game into a new file: events in batches, and snapshots and notes when asked."""

    def __init__(
        self,
        path: Path,
        game: GameView,
        clock: str,
        dialect: str,
        max_mib: int = 0,
        names: Mapping[str, str] | None = None,
        again: format.MatchCommand | None = None,
    ) -> None:
        """Write the opening of a game that is at its start. A `max_mib` of 0 is no limit.

        `names` has the bots' own names, by their teams'.
        """
        #: True once the file has reached its limit. It then ends with a note, and takes no more.
        self.is_full = False
        self._max_mib = 0
        self._last_snapshot = b""
        self._snapshot_size = self._bytes_since_snapshot = 0
        self._game = game
        self._file = path.open("xb")
        self._gathered: list[Event] = []
        self._events = bytearray()
        self._count = 0
        header = format.Header(
            release=__version__,
            recorded=datetime.now(UTC).isoformat(timespec="seconds"),
            settings=narrowed(game.settings, format.RecordedSettings),
            rules_version=game.rules.version,
            clock=clock,
            dialect=dialect,
            names={team: name for team, name in (names or {}).items() if name != team},
            again=again,
        )
        self._file.write(format.MAGIC + b"%d\n" % format.VERSION)
        self.add(Kind.HEADER, header)
        self.snapshot()
        # Only now, since a replay is of no use without its opening.
        self._max_mib = max_mib

    def observe(self, events: Iterable[Event]) -> None:
        if not self.is_full:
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
        encoded = format.encode_all(events)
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
            self._bytes_since_snapshot += self._write(Kind.EVENTS, body)

    def snapshot(self) -> None:
        """Store the world, or only the time if little or nothing has changed since the last.

        Every event so far must have been observed.
        """
        self.flush()
        if self.is_full:
            return
        if self._snapshot_size <= max(_SMALL_SNAPSHOT_BYTES, self._bytes_since_snapshot):
            content = ENCODER.encode(format.snapshot_of(self._game))
            if (fingerprint := hashlib.sha256(content).digest()) != self._last_snapshot:
                self._last_snapshot = fingerprint
                self._snapshot_size = self._write(Kind.SNAPSHOT, content)
                self._bytes_since_snapshot = 0
                return
        self.add(Kind.TIME, None)

    def close(self) -> None:
        self._file.close()

    def add(self, kind: Kind, content: object) -> None:
        """Write a frame of its own, such as a note or the result, after all events so far."""
        self.flush()
        self._write(kind, ENCODER.encode(content))

    def _write(self, kind: Kind, content: bytes) -> int:
        """Append a frame, and return its size in the file."""
        if self.is_full:
            return 0
        frame = self._frame(kind, content)
        if 0 < self._max_mib * 2**20 < self._file.tell() + len(frame) + _ROOM_FOR_THE_LAST_NOTE:
            self.is_full = True
            note = Note(f"the replay reached its limit of {self._max_mib} MiB; the game went on")
            frame = self._frame(Kind.NOTE, ENCODER.encode(note))
        self._file.write(frame)
        self._file.flush()
        return len(frame)

    def _frame(self, kind: Kind, content: bytes) -> bytes:
        body = zlib.compress(content, _COMPRESSION)
        head = FRAME_HEAD.pack(kind.value, self._game.now, len(body))
        return head + CHECKSUM.pack(zlib.crc32(head)) + body
