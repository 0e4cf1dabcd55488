"""A client's side of the protocol. No I/O and no clock."""

from collections import deque
from typing import Any

import msgspec

from zappy.base.errors import UserError
from zappy.base.text import printable
from zappy.minigames.relay import wire

MAX_QUEUED_EVENTS = 1024

_REASONS = {
    "full": "its lobby is full",
    "started": "its game has started",
    "bad_name": f"a name has 1 to {wire.MAX_NAME} printable characters",
    "timeout": "you held up the game for too long",
}
_NOT_A_RELAY = "the server does not speak the relay's protocol"


class RelayError(UserError):
    """The connection failed or was lost. The message is one line."""


class Refusal(RelayError):
    """The lobby turned the player away. `reason` is `full`, `started` or `bad_name`."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"the server refused you: {_explain(reason)}")
        self.reason = reason


def _explain(reason: str) -> str:
    return _REASONS.get(reason, printable(reason[:80]))


def as_json(player: int, value: object, most: int) -> tuple[Any, int]:
    """A copy of the value as the others will get it, and its weight. Raises `ValueError`."""
    try:
        copy = msgspec.json.decode(msgspec.json.encode(value))
        weight = wire.weight(player, copy)
    except (TypeError, RecursionError, msgspec.MsgspecError, wire.Rejected):
        raise ValueError(f"not a JSON value of at most {wire.MAX_DEPTH} levels") from None
    if weight > most:
        raise ValueError(f"the value takes {weight} bytes, and the relay allows {most}")
    return copy, weight


class RelayClientState:
    """What the server has told one client so far, and the events that it has yet to send."""

    def __init__(self) -> None:
        #: The player's own id, and that of the one who may start; 0 until the server has said.
        self.id = self.host = 0
        #: Who is connected, by id. Not in step: a game's model must go by `RelayFrame.left`.
        self.names: dict[int, str] = {}
        self.terms: wire.GameTerms | None = None
        self.positions: dict[int, Any] | None = None
        self.unapplied: deque[wire.RelayFrame] = deque()
        self._received = 0
        self._reported = 0
        self._queue: deque[tuple[Any, int]] = deque()
        self._partial = b""

    @property
    def game(self) -> wire.GameTerms:
        """The terms of the game. Asking before it has started raises `ValueError`."""
        if self.terms is None:
            raise ValueError("the game has not started")
        return self.terms

    def feed(self, data: bytes) -> None:
        """Take in the server's bytes. Raises `RelayError` for a refusal, an error or nonsense."""
        *lines, self._partial = (self._partial + data).split(b"\n")
        if len(self._partial) > wire.MAX_LINE:
            raise RelayError(_NOT_A_RELAY)
        for line in lines:
            try:
                self._receive(wire.parse(wire.FROM_SERVER, line))
            except wire.Rejected:
                raise RelayError(_NOT_A_RELAY) from None

    def _receive(self, message: wire.FromServer) -> None:
        match message:
            case wire.Welcome():
                self.id = message.id
            case wire.JoinRefused(reason):
                raise Refusal(reason)
            case wire.ErrorNotice(reason):
                raise RelayError(f"the server ended your game: {_explain(reason)}")
            case wire.Players(host, members):
                self.host = host
                self.names = {member.id: member.name for member in members}
            case wire.GameTerms():
                self.terms = message
            case wire.Positions(places):
                self.positions = {place.id: place.position for place in places}
            case wire.RelayFrame(number) if number == self._received + 1:
                self._received = number
                self.unapplied.append(message)
            case _:
                raise RelayError("the server sent a frame out of order")

    def send(self, event: object) -> None:
        """Queue a JSON value, to be applied when it comes back in a frame.

        Raises `ValueError` if the relay could not carry it.
        """
        if len(self._queue) >= MAX_QUEUED_EVENTS:
            raise ValueError(f"{MAX_QUEUED_EVENTS} events are waiting for a tick already")
        self._queue.append(as_json(self.id, event, self.game.tick_bytes))

    def tick(self) -> wire.Tick:
        """The next report. Events that do not fit it wait for the one after."""
        events = []
        room = self.game.tick_bytes
        while self._queue and self._queue[0][1] <= room:
            event, weight = self._queue.popleft()
            events.append(event)
            room -= weight
        self._reported += 1
        return wire.Tick(self.id, self._reported, events)
