"""The replay file, as docs/reference/replays.md lays it out.

Events, actions, settings and pictures are stored under their class and field names. Released
files must open for ever, so those are never renamed, and a new field needs a default.
"""

import hashlib
import struct
from collections.abc import Iterable
from enum import Enum
from typing import Annotated

import msgspec

from zappy.base.settings import Setting
from zappy.game import events as ev
from zappy.game.picture import Picture
from zappy.game.settings import MAX_SLOTS, GameSettings
from zappy.game.units import TICKS_PER_UNIT
from zappy.game.view import WorldView

MAGIC = b"ZAPPY-REPLAY "
#: Version 1 is the same, without `Kind.TIME`.
VERSION = 2
SNAPSHOT_UNITS = 1000
SNAPSHOT_TICKS = SNAPSHOT_UNITS * TICKS_PER_UNIT
MAX_FRAME_BYTES = 32 * 1024 * 1024
DEFAULT_MAX_MIB = 64
MaxRecord = Annotated[
    int, Setting("stop a replay at this size; 0 means no limit", None, "MIB", (0, 2**20))
]
#: Encoding so many at once is several times cheaper than a few after each command.
GATHERED_EVENTS = 200

#: Kind, time in ticks, size of the body. The CRC-32 of these follows, then the body.
FRAME_HEAD = struct.Struct(">cQI")
CHECKSUM = struct.Struct(">I")


class Kind(bytes, Enum):
    HEADER = b"H"
    SNAPSHOT = b"S"
    #: Stands where a snapshot is due but not worth its room. It holds nothing but its time.
    TIME = b"T"
    EVENTS = b"E"
    NOTE = b"N"
    RESULT = b"R"


class RecordedSettings(GameSettings, frozen=True, kw_only=True):
    #: Any name: a game under rules that this release lacks can still be shown.
    rules: str = "standard"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 1 <= self.clients * len(self.teams) <= MAX_SLOTS:
            raise ValueError("its settings are impossible")


class MatchCommand(msgspec.Struct, frozen=True):
    """The `zappy match` that plays a game again."""

    #: Its arguments, with the seed.
    words: list[str]
    #: Where it ran.
    folder: str


class Header(msgspec.Struct, kw_only=True):
    release: str
    #: ISO 8601.
    recorded: str
    settings: RecordedSettings
    rules_version: int
    clock: str
    dialect: str
    #: In a match: the bot's own name, for each team that had another in the game.
    names: dict[str, str] = {}
    again: MatchCommand | None = None

    def __post_init__(self) -> None:
        teams = set(self.settings.teams)
        if len({self.names.get(team, team) for team in teams} - {""}) < len(teams - {""}):
            raise ValueError("its teams lack names of their own")


class Printed(msgspec.Struct, array_like=True):
    """A line of a bot's own output."""

    #: In ticks.
    time: int
    team: str
    #: None where it cannot be known which of the team's players printed it.
    player: int | None
    text: str
    #: How many commands that player had already sent at this tick.
    commands: int = 0


class Note(msgspec.Struct, omit_defaults=True):
    """Something that the game was not told: a remark on the recording, or the bots' output."""

    text: str
    printed: list[Printed] = []


MANHOLE_USED = Note("code ran in the manhole")


def _family(parent: type[ev.Event]) -> list[type[ev.Event]]:
    return [kind for child in parent.__subclasses__() for kind in (child, *_family(child))]


EVENT_TYPES = tuple(_family(ev.Event))

ENCODER = msgspec.msgpack.Encoder()


def snapshot_of(world: WorldView) -> Picture:
    """Return what a replay stores of a world. Meals and rituals follow from the events."""
    return msgspec.structs.replace(Picture.of(world), hunger=True, meals={}, rituals=[])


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
