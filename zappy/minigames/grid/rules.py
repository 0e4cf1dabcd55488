"""Names, places and pairs. Nothing here knows a socket or a clock."""

from __future__ import annotations

from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

SIZE = 9
LONGEST_NAME = 32

#: Packets have no escapes, so a name cannot hold what separates their parts.
_RESERVED = ("0x", "AND", ",", "<", ">")


class GridCell(NamedTuple):
    x: int
    y: int

    def step(self, dx: int, dy: int) -> GridCell:
        """The cell so far away, stopping at the edges."""
        return GridCell(min(max(self.x + dx, 0), SIZE - 1), min(max(self.y + dy, 0), SIZE - 1))


def name_fault(name: str) -> str | None:
    """Return why nobody may have this name, or None if it is allowed."""
    if not name.strip():
        return "a name cannot be blank"
    if len(name) > LONGEST_NAME:
        return f"a name has at most {LONGEST_NAME} characters"
    if not name.isprintable():
        return "a name cannot contain control characters"
    return next((f"a name cannot contain '{each}'" for each in _RESERVED if each in name), None)


@dataclass(eq=False)
class GridPlayer:
    name: str
    cell: GridCell
    opponent: GridPlayer | None = field(default=None, repr=False)
    #: Its client has said that it waits for the game.
    ready: bool = False
    playing: bool = False
    knows_opponent: bool = False


class GridLobby:
    """The players who are logged in. It pairs them as they come, and knows where each stands."""

    def __init__(self, chance: Random) -> None:
        self.players: dict[str, GridPlayer] = {}
        self._chance = chance
        self._unpaired: GridPlayer | None = None

    def join(self, name: str) -> GridPlayer | None:
        """Log a player in and pair it. Return None if the name is taken or not allowed."""
        if name in self.players or name_fault(name):
            return None
        cell = GridCell(self._chance.randrange(SIZE), self._chance.randrange(SIZE))
        self.players[name] = player = GridPlayer(name, cell)
        self._pair(player)
        return player

    def _pair(self, player: GridPlayer) -> None:
        player.opponent = other = self._unpaired
        if other is None:
            self._unpaired = player
        else:
            other.opponent = player
            self._unpaired = None

    def start(self, player: GridPlayer) -> tuple[GridPlayer, ...]:
        """Start this player's game, if it has one to start. Return those who must be told."""
        other = player.opponent
        if other is None or player.playing:
            return ()
        player.playing = other.playing = True
        return other, player

    def leave(self, player: GridPlayer) -> None:
        """Free the name. An opponent whose game had not started is paired anew."""
        del self.players[player.name]
        if self._unpaired is player:
            self._unpaired = None
        elif player.opponent is not None and not player.playing:
            self._pair(player.opponent)

    def move(self, player: GridPlayer, name: str, cell: GridCell) -> None:
        if name == player.name and all(0 <= each < SIZE for each in cell):
            player.cell = cell

    def locate(self, asker: GridPlayer | None, name: str) -> GridCell | None:
        """Return a player's cell. An opponent who has left stays, whoever has the name now."""
        if asker is not None and asker.opponent is not None and asker.opponent.name == name:
            return asker.opponent.cell
        player = self.players.get(name)
        return None if player is None else player.cell

    def others(self, name: str) -> list[str]:
        """Return the names of everybody else, in joining order.

        The opponent comes first, since a client has no other way to learn who that is.
        """
        opponent = self.players[name].opponent if name in self.players else None
        players = sorted(self.players.values(), key=lambda each: each is not opponent)
        return [each.name for each in players if each.name != name]

    def introduce(self, asker: GridPlayer) -> str | None:
        """Return the opponent's name, if there is one to give.

        One who has left is still named once: the original client asks once, and needs a name.
        """
        other = asker.opponent
        if other is None or (asker.knows_opponent and self.players.get(other.name) is not other):
            return None
        asker.knows_opponent = asker.playing
        return other.name
