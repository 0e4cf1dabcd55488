"""Reads a replay a frame at a time, and trusts nothing in it."""

import functools
import operator
import re
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import msgspec
from msgspec.msgpack import Decoder

from zappy import __version__
from zappy.base.errors import UserError
from zappy.game import events as ev
from zappy.game.picture import Picture
from zappy.game.units import TICKS_PER_UNIT
from zappy.replay import format
from zappy.replay.format import CHECKSUM, FRAME_HEAD, MAX_FRAME_BYTES, Header, Kind, Note
from zappy.replay.result import Result
from zappy.replay.sanity import check_alone, check_event, check_picture

_FIRST_LINE = re.compile(re.escape(format.MAGIC) + rb"(\d{1,9})\n")


def decoder_of_events(stand_ins: Mapping[type, type]) -> Decoder[Any]:
    """Return a decoder for a frame of events. A stand-in has a kind's tag, and fewer fields."""
    kinds = (stand_ins.get(each, each) for each in format.EVENT_TYPES)
    any_event: Any = functools.reduce(operator.or_, kinds)
    return Decoder(list[any_event])


_DECODERS: dict[bytes, Decoder[Any]] = {
    Kind.HEADER: Decoder(Header),
    Kind.SNAPSHOT: Decoder(Picture),
    Kind.TIME: Decoder(None),
    Kind.EVENTS: decoder_of_events({}),
    Kind.NOTE: Decoder(Note),
    Kind.RESULT: Decoder(Result),
}


class ReplayError(UserError):
    """The message names the file and what is wrong with it."""


class Frame(NamedTuple):
    kind: bytes
    #: In ticks; nothing in the frame is later.
    time: int
    #: Where its body lies.
    offset: int
    size: int


class _Remark(msgspec.Struct):
    """A `Note` without its printed lines."""

    text: str


class _Origin(msgspec.Struct):
    """The one field of a header that every release can be counted on to write."""

    release: str


def _release_numbers(release: str) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]{1,9}", release)[:3]]


class Replay:
    """A replay file. Opening reads little but the frames' heads. Any method may raise
    `ReplayError`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._release = ""
        self.frames: list[Frame] = []
        with self._open() as file:
            self._check_version(file.readline(len(format.MAGIC) + 10))
            for frame in self._scan(file):
                if not self.frames and frame.kind == Kind.HEADER:
                    self._release = self._decode(frame, Decoder(_Origin)).release
                self.frames.append(frame)
        if [frame.kind for frame in self.frames[:2]] != [Kind.HEADER, Kind.SNAPSHOT]:
            raise self._damaged("it ends before the game begins")
        self.header: Header = self.read(self.frames[0])
        last = self.frames[-1]
        #: In ticks.
        self.duration = last.time
        #: None if the recording was cut short.
        self.result: Result | None = self.read(last) if last.kind == Kind.RESULT else None

    def notes(self) -> list[tuple[int, Note]]:
        return [(frame.time, self.read(frame)) for frame in self.frames if frame.kind == Kind.NOTE]

    def remarks(self) -> list[tuple[int, str]]:
        """Return each note on the recording itself, with its tick."""
        notes, decoder = [each for each in self.frames if each.kind == Kind.NOTE], Decoder(_Remark)
        return [(each.time, text) for each in notes if (text := self._decode(each, decoder).text)]

    def printed(self) -> list[format.Printed]:
        """Return the lines that the bots of a match printed, in the order of time."""
        lines = (line for _, note in self.notes() for line in note.printed)
        return sorted(lines, key=operator.attrgetter("time"))

    def opening(self) -> Picture:
        return self.snapshot(self.frames[1])

    def snapshot(self, frame: Frame) -> Picture:
        picture: Picture = self.read(frame)
        try:
            check_picture(picture, self.header.settings)
        except ValueError as error:
            raise self._not_understood(str(error), frame.time) from None
        return picture

    def events(self, picture: Picture | None = None) -> Iterator[ev.Event]:
        """Yield every event. `picture`, an `opening()`, takes each in just before that."""
        picture = picture or self.opening()
        time = 0
        for frame in [each for each in self.frames if each.kind == Kind.EVENTS]:
            for event in self.read(frame):
                if not time <= event.time <= frame.time:
                    raise self._damaged("an event is out of order", frame.time)
                time = event.time
                try:
                    check_event(event, picture)
                except ValueError as error:
                    raise self._not_understood(str(error), time) from None
                picture.apply(event)
                yield event

    def batches(self, decoder: Decoder[Any]) -> Iterator[list[Any]]:
        """Yield the events frame by frame, well typed but not checked against the world."""
        return (self.read(each, decoder) for each in self.frames if each.kind == Kind.EVENTS)

    def events_between(self, since: int, until: int) -> Iterator[ev.Event]:
        """Yield the events of these ticks, both included, without reading the others."""
        for frame in (e for e in self.frames if e.kind == Kind.EVENTS and e.time >= since):
            for event in (each for each in self.read(frame) if since <= each.time <= until):
                try:
                    check_alone(event)
                except ValueError as error:
                    raise self._not_understood(str(error), event.time) from None
                yield event
            if frame.time > until:
                return

    def check(self) -> int:
        """Read every frame, and return the number of events."""
        for frame in self.frames:
            if frame.kind == Kind.SNAPSHOT:
                self.snapshot(frame)
        self.notes()
        return sum(1 for _ in self.events())

    def read(self, frame: Frame, decoder: Decoder[Any] | None = None) -> Any:
        return self._decode(frame, decoder or _DECODERS[frame.kind])

    def _decode(self, frame: Frame, decoder: Decoder[Any]) -> Any:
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
            return decoder.decode(content)
        except msgspec.ValidationError as error:
            raise self._not_understood(str(error), frame.time) from None
        except (zlib.error, msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise self._damaged(str(error), frame.time) from None

    def _open(self) -> BinaryIO:
        try:
            return self.path.open("rb")
        except OSError as error:
            raise ReplayError(f"cannot read {self.path}: {error.strerror}") from None

    def _check_version(self, line: bytes) -> None:
        if not (match := _FIRST_LINE.fullmatch(line)):
            raise ReplayError(f"{self.path} is not a Zappy replay")
        if int(match[1]) > format.VERSION:
            raise self._newer(f"format {int(match[1])}; this one reads up to {format.VERSION}")

    def _scan(self, file: BinaryIO) -> Iterator[Frame]:
        """Yield the whole frames. One that is cut short is no damage: its writer was killed."""
        start = file.tell()
        end = file.seek(0, 2)
        head_size = FRAME_HEAD.size + CHECKSUM.size
        latest = snapshot_time = 0
        while start + head_size <= end:
            file.seek(start)
            head, checksum = file.read(FRAME_HEAD.size), file.read(CHECKSUM.size)
            kind, time, size = FRAME_HEAD.unpack(head)
            if checksum != CHECKSUM.pack(zlib.crc32(head)):
                raise self._damaged(f"no frame begins at byte {start}", latest)
            if kind not in _DECODERS:
                raise self._not_understood(f"the frame at byte {start} is of no known kind", latest)
            if not latest <= time <= snapshot_time + format.SNAPSHOT_TICKS:
                raise self._not_understood("a frame is out of order", latest)
            if size > MAX_FRAME_BYTES:
                raise self._too_large()
            start += head_size + size
            if start <= end:
                yield Frame(kind, time, start - size, size)
            latest = time
            if kind in (Kind.SNAPSHOT, Kind.TIME):
                snapshot_time = time

    def _damaged(self, why: str, time: int = 0) -> ReplayError:
        where = f" near unit {time // TICKS_PER_UNIT}" if time else ""
        return ReplayError(f"{self.path} is damaged{where}: {why}")

    def _not_understood(self, why: str, time: int) -> ReplayError:
        """Return the error for content whose checksums are right: a later release may mean it."""
        if _release_numbers(self._release) <= _release_numbers(__version__):
            return self._damaged(why, time)
        return self._newer(f"{self._release[:40]}; this is {__version__}")

    def _newer(self, versions: str) -> ReplayError:
        advice = "so upgrade Zappy to open it"
        return ReplayError(f"{self.path} comes from a newer release ({versions}), {advice}")

    def _too_large(self) -> ReplayError:
        most = MAX_FRAME_BYTES // 2**20
        return ReplayError(f"{self.path} has a frame that unpacks past the limit of {most} MiB")
