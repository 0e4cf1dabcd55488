"""The relay's messages: one JSON object a line."""

from typing import Any, TypeVar

import msgspec

PORT = 4250
MAX_LINE = 64 * 1024
MAX_NAME = 24
#: So that everybody's position fits one line.
MAX_POSITION_BYTES = 1024
#: What one parser can just follow could overflow another player's stack.
MAX_DEPTH = 32

T = TypeVar("T")


class RelayMessage(msgspec.Struct, frozen=True):
    """The base of all messages. A subclass's `tag` is its `type` on the wire."""


class JoinLobby(RelayMessage, frozen=True, tag="join"):
    name: str


class StartGame(RelayMessage, frozen=True, tag="start"): ...


class Position(RelayMessage, frozen=True, tag="position"):
    position: Any


class Tick(RelayMessage, frozen=True, tag="tick"):
    id: int
    frame: int
    events: list[Any]


class Welcome(RelayMessage, frozen=True, tag="welcome"):
    id: int


class JoinRefused(RelayMessage, frozen=True, tag="refused"):
    reason: str


class LobbyMember(msgspec.Struct, frozen=True):
    id: int
    name: str


class Players(RelayMessage, frozen=True, tag="players"):
    host: int
    players: list[LobbyMember]


class GameTerms(RelayMessage, frozen=True, tag="started"):
    """The terms of a game, the same for every player."""

    tick_ms: int
    delay: int
    seed: int
    #: What the events of one tick may weigh together; see `weight`.
    tick_bytes: int = MAX_LINE // 2


class Placement(msgspec.Struct, frozen=True):
    id: int
    position: Any


class Positions(RelayMessage, frozen=True, tag="positions"):
    positions: list[Placement]


class RelayEvent(msgspec.Struct, frozen=True):
    """Player `id` sent the JSON value `event`."""

    id: int
    event: Any


class RelayFrame(RelayMessage, frozen=True, tag="frame"):
    """All that happens in one frame. `left` has the ids of the players who are gone from it on."""

    frame: int
    events: list[RelayEvent]
    left: list[int]


class ErrorNotice(RelayMessage, frozen=True, tag="error"):
    reason: str


FromClient = JoinLobby | StartGame | Position | Tick
FromServer = Welcome | JoinRefused | Players | GameTerms | Positions | RelayFrame | ErrorNotice

FROM_CLIENT: msgspec.json.Decoder[FromClient] = msgspec.json.Decoder(FromClient)
FROM_SERVER: msgspec.json.Decoder[FromServer] = msgspec.json.Decoder(FromServer)


class Rejected(Exception):
    """A message has no effect. The text is the word that the wire has for why."""


def encode(message: RelayMessage) -> bytes:
    return msgspec.json.encode(message) + b"\n"


def parse(decoder: msgspec.json.Decoder[T], line: bytes) -> T:
    """Read a line with `FROM_CLIENT` or `FROM_SERVER`. Raises `Rejected` if it is malformed."""
    try:
        return decoder.decode(line)
    except (msgspec.DecodeError, ValueError, RecursionError):
        raise Rejected("bad_message") from None


def weight(player: int, value: Any) -> int:
    """The bytes that a player's JSON value takes in a frame. Raises `Rejected` if too deep."""
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        nested = [each for each in level if isinstance(each, list | dict)]
        if not nested:
            return len(msgspec.json.encode(RelayEvent(player, value))) + len(b",")
        contents = (each.values() if type(each) is dict else each for each in nested)
        level = [inner for each in contents for inner in each]
    raise Rejected("bad_message")
