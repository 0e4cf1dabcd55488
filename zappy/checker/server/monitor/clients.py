"""What a monitor knows of each client: who it is, and which commands it has sent."""

import re
from collections import deque
from dataclasses import dataclass, field
from enum import Enum, auto

from zappy.checker.server.stage.connection import ClientConnection
from zappy.game.commands import Verb
from zappy.wire.dialects import Dialect

_PLAIN_LINE = re.compile(rb"([A-Za-z_]+)(?: ([!-~][ -~]{0,999}))?")
_WITH_ARGUMENT = (Verb.TAKE, Verb.SET, Verb.BROADCAST)


class Role(Enum):
    UNGREETED = auto()
    NAMELESS = auto()
    #: It has named a team, and waits for the answer.
    KNOCKING = auto()
    #: It has been told the free slots, and waits for the map's size.
    ENTERING = auto()
    REFUSED = auto()
    PLAYER = auto()
    GUI = auto()
    #: It has sent something after which any answer may be right.
    UNKNOWN = auto()


@dataclass(eq=False)
class MonitoredClient:
    connection: ClientConnection
    role: Role = Role.UNGREETED
    connected_at: float = 0
    pending: "deque[SentCommand]" = field(default_factory=deque)
    #: Cleared once its replies can no longer be paired with its commands.
    is_paired: bool = True
    #: Of the commands last answered, since a slip in one's reply may show only at the next.
    last_verbs: deque[Verb] = field(default_factory=lambda: deque(maxlen=2))
    #: Whether its last line was a broadcast.
    has_just_heard: bool = False
    #: Of a GUI: whether it has sent a request, and how many lines and `pie` it has been sent.
    has_asked: bool = False
    lines: int = 0
    ritual_ends: int = 0
    #: Of a GUI: the `bct` lines that have passed, since some servers send the map in each unit.
    sound_tiles: set[bytes] = field(default_factory=set)
    #: Of a GUI: each player's last tile and facing, and when each tile's open rituals began.
    poses: dict[int, tuple[int, ...]] = field(default_factory=dict)
    rituals: dict[tuple[int, ...], list[float]] = field(default_factory=dict)


@dataclass(eq=False)
class SentCommand:
    sender: MonitoredClient
    verb: Verb
    line: bytes
    time: float
    answered_at: float | None = None
    was_refused: bool = False
    #: Who has been told of its effect, and by which kind of line.
    told: set[tuple[MonitoredClient, str]] = field(default_factory=set)


def read_verb(dialect: Dialect, line: bytes) -> Verb | None:
    """Return a line's verb, which may be `UNKNOWN`, or None if the line is not a plain one."""
    if (match := _PLAIN_LINE.fullmatch(line)) is None:
        return None
    verb = next((verb for verb, word in dialect.verbs.items() if word == match[1]), Verb.UNKNOWN)
    return verb if bool(match[2]) == (verb in _WITH_ARGUMENT) else None
