"""Reads a replay a frame at a time, and trusts nothing in it."""

import functools
import operator
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import msgspec

from zappy.game import events as ev
from zappy.game.picture import Picture
from zappy.game.units import TICKS_PER_UNIT
from zappy.replay import layout
from zappy.replay.layout import CHECKSUM, FRAME_HEAD, MAX_FRAME_BYTES, Header, Kind, Note
from zappy.replay.result import Result
from zappy.replay.sanity import check_event, check_picture, check_settings

_FIRST_LINE = re.compile(re.escape(layout.MAGIC) + rb"(\d{1,9})\n")
_ANY_EVENT: Any = functools.reduce(operator.or_, layout.EVENT_TYPES)
_DECODERS: dict[bytes, msgspec.msgpack.Decoder[Any]] = {
    Kind.HEADER: msgspec.msgpack.Decoder(Header),
    Kind.SNAPSHOT: msgspec.msgpack.Decoder(Picture),
    Kind.EVENTS: msgspec.msgpack.Decoder(list[_ANY_EVENT]),
    Kind.NOTE: msgspec.msgpack.Decoder(Note),
    Kind.RESULT: msgspec.msgpack.Decoder(Result),
}


class ReplayError(Exception):
    """The message names the file and what is wrong with it."""


class Frame(NamedTuple):
    kind: bytes
    #: In ticks; nothing in the frame is later.
    time: int
    #: Where its body lies.
    offset: int
    size: int


class Replay:
    """Opening reads the frames' heads and little else. Every method raises `ReplayError`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._open() as file:
            self._check_version(file.readline(len(layout.MAGIC) + 10))
            self.frames = list(self._scan(file))
        if [frame.kind for frame in self.frames[:2]] != [Kind.HEADER, Kind.SNAPSHOT]:
            raise self._damaged("it ends before the game begins")
        self.header: Header = self.read(self.frames[0])
        try:
            check_settings(self.header.settings)
        except ValueError as error:
            raise self._damaged(str(error)) from None
        last = self.frames[-1]
        #: In ticks.
        self.duration = last.time
        #: None if the recording was cut short.
        self.result: Result | None = self.read(last) if last.kind == Kind.RESULT else None

    def notes(self) -> list[tuple[int, Note]]:
        return [(frame.time, self.read(frame)) for frame in self.frames if frame.kind == Kind.NOTE]

    def opening(self) -> Picture:
        return self.snapshot(self.frames[1])

    def snapshot(self, frame: Frame) -> Picture:
        picture: Picture = self.read(frame)
        try:
            check_picture(picture, self.header.settings)
        except ValueError as error:
            raise self._damaged(str(error), frame.time) from None
        return picture

    def events(self, picture: Picture | None = None) -> Iterator[ev.Event]:
        """All of them. `picture`, an `opening()`, takes each in just before it is yielded."""
        picture = picture or self.opening()
        time = 0
        for frame in self.frames:
            if frame.kind == Kind.EVENTS:
                for event in self.read(frame):
                    if not time <= event.time <= frame.time:
                        raise self._damaged("an event is out of order", frame.time)
                    time = event.time
                    self._fold(picture, event)
                    yield event

    def check(self) -> int:
        """Read every frame, and return the number of events."""
        for frame in self.frames:
            if frame.kind == Kind.SNAPSHOT:
                self.snapshot(frame)
        self.notes()
        return sum(1 for _ in self.events())

    def read(self, frame: Frame) -> Any:
        with self._open() as file:
            file.seek(frame.offset)
            body = file.read(frame.size)
        unpacker = zlib.decompressobj()
        try:
            content = unpacker.decompress(body, MAX_FRAME_BYTES + 1)
            if len(content) > MAX_FRAME_BYTES:
                raise self._too_large()
            if not unpacker.eof:
                raise self._damaged("a frame is incomplete", frame.time)
            return _DECODERS[frame.kind].decode(content)
        except (zlib.error, msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise self._damaged(str(error), frame.time) from None

    def _fold(self, picture: Picture, event: ev.Event) -> None:
        try:
            check_event(event, picture)
        except ValueError as error:
            raise self._damaged(str(error), event.time) from None
        picture.apply(event)

    def _open(self) -> BinaryIO:
        try:
            return self.path.open("rb")
        except OSError as error:
            raise ReplayError(f"cannot read {self.path}: {error.strerror}") from None

    def _check_version(self, line: bytes) -> None:
        if not (match := _FIRST_LINE.fullmatch(line)):
            raise ReplayError(f"{self.path} is not a Zappy replay")
        if int(match[1]) > layout.VERSION:
            raise ReplayError(
                f"{self.path} comes from a newer release (format {int(match[1])}; this one reads "
                f"up to {layout.VERSION}), so upgrade Zappy to open it"
            )

    def _scan(self, file: BinaryIO) -> Iterator[Frame]:
        """A frame that the end of the file cuts short is no damage: its writer was killed."""
        start = file.tell()
        end = file.seek(0, 2)
        head_size = FRAME_HEAD.size + CHECKSUM.size
        latest = snapshot_time = 0
        while start + head_size <= end:
            file.seek(start)
            head, checksum = file.read(FRAME_HEAD.size), file.read(CHECKSUM.size)
            kind, time, size = FRAME_HEAD.unpack(head)
            if checksum != CHECKSUM.pack(zlib.crc32(head)) or kind not in _DECODERS:
                raise self._damaged(f"no frame begins at byte {start}", latest)
            if not latest <= time <= snapshot_time + layout.SNAPSHOT_TICKS:
                raise self._damaged("a frame is out of order", latest)
            if size > MAX_FRAME_BYTES:
                raise self._too_large()
            start += head_size + size
            if start <= end:
                yield Frame(kind, time, start - size, size)
            latest = time
            if kind == Kind.SNAPSHOT:
                snapshot_time = time

    def _damaged(self, why: str, time: int = 0) -> ReplayError:
        where = f" near unit {time // TICKS_PER_UNIT}" if time else ""
        return ReplayError(f"{self.path} is damaged{where}: {why}")

    def _too_large(self) -> ReplayError:
        most = MAX_FRAME_BYTES // 2**20
        return ReplayError(f"{self.path} has a frame that unpacks past the limit of {most} MiB")
