"""Who is in, and how a game begins and ends. No I/O and no clock."""

import secrets
from dataclasses import dataclass, field
from typing import Any

from zappy.minigames.relay import wire
from zappy.minigames.relay.schedule import Schedule
from zappy.minigames.relay.settings import RelaySettings
from zappy.minigames.relay.wire import Rejected, RelayMessage


@dataclass
class RelayGame:
    schedule: Schedule
    positions: dict[int, Any] = field(default_factory=dict)
    #: Everybody has a position, and frames flow.
    running: bool = False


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

    @property
    def awaited(self) -> list[int]:
        """The players without whom the game cannot go on."""
        if self.game is None:
            return []
        if self.game.running:
            return self.game.schedule.awaited
        return [player for player in self.names if player not in self.game.positions]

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
        self.game.schedule.remove(player)
        return [self.roster, *self._advance(self.game)]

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
                game.schedule.report(player, frame, events)
            case _:
                raise Rejected("bad_state")
        return self._advance(game)

    def _start(self, player: int) -> wire.GameTerms:
        if player != min(self.names):
            raise Rejected("not_host")
        settings = self._settings
        schedule = Schedule(self.names, settings.delay)
        self.game = RelayGame(schedule)
        seed = secrets.randbits(32) if settings.seed is None else settings.seed
        return wire.GameTerms(settings.tick_ms, settings.delay, seed, schedule.tick_bytes)

    def _advance(self, game: RelayGame) -> list[RelayMessage]:
        if game.running:
            return [*game.schedule.release()]
        if self.awaited:
            return []
        game.running = True
        places = [wire.Placement(player, game.positions[player]) for player in self.names]
        return [wire.Positions(places), *game.schedule.release()]
