"""Who is in, how a game begins and ends, and when a frame is final. No I/O and no clock."""

import secrets
from collections.abc import Iterable
from typing import Any

from zappy.minigames.relay import wire
from zappy.minigames.relay.settings import RelaySettings
from zappy.minigames.relay.wire import MAX_LINE, Rejected, RelayEvent, RelayFrame, RelayMessage

#: Room for all of a frame but its events.
_FRAME_OVERHEAD = 1024


class RelayGame:
    """Collects positions and then ticks, and gives each frame once nobody can add to it."""

    def __init__(self, players: Iterable[int], delay: int) -> None:
        self.delay = delay
        self.positions: dict[int, Any] = {}
        #: Everybody has a position, and frames flow.
        self.running = False
        #: The last frame that each player has reported.
        self.reported = dict.fromkeys(players, 0)
        #: The last frame that is final.
        self.sent = 0
        #: A player who catches up can put delay + 1 ticks in one frame, which must fit a line.
        self.tick_bytes = (MAX_LINE - _FRAME_OVERHEAD) // (len(self.reported) * (delay + 1))
        self.pending: dict[int, list[RelayEvent]] = {}
        self._highest = 0
        self._left: list[int] = []

    @property
    def awaited(self) -> list[int]:
        """The players without whom the game cannot go on."""
        if not self.running:
            return [player for player in self.reported if player not in self.positions]
        return [player for player, at in self.reported.items() if at + self.delay <= self.sent]

    def report(self, player: int, frame: int, events: list[Any]) -> None:
        """Take in a player's tick. Raises `Rejected` if it is out of order or too large."""
        # A tick follows the frame before it. So nobody can run ahead, which bounds `pending`.
        if frame != self.reported[player] + 1 or frame > self.sent + 1:
            raise Rejected("bad_frame")
        room = self.tick_bytes
        for event in events:
            room -= wire.weight(player, event)
            if room < 0:
                raise Rejected("bad_message")
        self.reported[player] = frame
        self._highest = max(self._highest, frame)
        if events:
            due = self.pending.setdefault(self._highest + self.delay, [])
            due.extend(RelayEvent(player, event) for event in events)

    def remove(self, player: int) -> None:
        del self.reported[player]
        self._left.append(player)

    def release(self) -> list[RelayMessage]:
        """Return the positions if the last has just come, and the frames that have become final."""
        messages: list[RelayMessage] = []
        if not (self.running or self.awaited):
            self.running = True
            places = [wire.Placement(player, self.positions[player]) for player in self.reported]
            messages.append(wire.Positions(places))
        while self.reported and not self.awaited:
            self.sent += 1
            events = sorted(self.pending.pop(self.sent, []), key=lambda event: event.id)
            messages.append(RelayFrame(self.sent, events, self._left))
            self._left = []
        return messages


class RelayLobby:
    """The players, and the one game that they may be playing.

    `receive` and `leave` return the messages that every player must now get.
    """

    def __init__(self, settings: RelaySettings) -> None:
        self.names: dict[int, str] = {}
        self.game: RelayGame | None = None
        self._settings = settings
        self._last_id = 0

    @property
    def roster(self) -> wire.Players:
        members = [wire.LobbyMember(player, name) for player, name in self.names.items()]
        return wire.Players(min(self.names), members)

    def join(self, name: str) -> int:
        """Return the newcomer's id. Raises `Rejected` if it cannot come in."""
        if self.game is not None:
            raise Rejected("started")
        if len(self.names) >= self._settings.max_players:
            raise Rejected("full")
        if not (name.strip() and len(name) <= wire.MAX_NAME and name.isprintable()):
            raise Rejected("bad_name")
        self._last_id += 1
        self.names[self._last_id] = name
        return self._last_id

    def leave(self, player: int) -> list[RelayMessage]:
        del self.names[player]
        if not self.names:
            self.game = None
            return []
        if self.game is None:
            return [self.roster]
        self.game.remove(player)
        return [self.roster, *self.game.release()]

    def receive(self, player: int, message: wire.FromClient) -> list[RelayMessage]:
        """Act on a player's message. Raises `Rejected` if it has no effect."""
        game = self.game
        match message:
            case wire.StartGame() if game is None:
                return [self._start(player)]
            case wire.Position(position) if game is not None and player not in game.positions:
                if wire.weight(player, position) > wire.MAX_POSITION_BYTES:
                    raise Rejected("bad_message")
                game.positions[player] = position
            case wire.Tick(sender, frame, events) if game is not None and game.running:
                if sender != player:
                    raise Rejected("bad_message")
                game.report(player, frame, events)
            case _:
                raise Rejected("bad_state")
        return game.release()

    def _start(self, player: int) -> wire.GameTerms:
        if player != min(self.names):
            raise Rejected("not_host")
        settings = self._settings
        self.game = RelayGame(self.names, settings.delay)
        seed = secrets.randbits(32) if settings.seed is None else settings.seed
        return wire.GameTerms(settings.tick_ms, settings.delay, seed, self.game.tick_bytes)
