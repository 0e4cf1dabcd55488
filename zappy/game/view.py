"""The read-only side of a world, which a live game and a picture of one both provide."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from msgspec import Struct

from zappy.game.resources import Stock


class Egg(Struct, frozen=True, gc=False):
    id: int
    team: str
    parent: int
    x: int
    y: int
    #: It is a player now, and stays listed until a client claims it.
    hatched: bool = False


class Figure(Struct):
    """What can be seen of a player."""

    id: int
    team: str
    x: int
    y: int
    facing: int
    level: int
    inventory: Stock


class WorldView(Protocol):
    """Teams, players and eggs are in order of creation."""

    width: int
    height: int
    frequency: int
    lists_reversed: bool
    winner: str | None

    @property
    def team_names(self) -> Sequence[str]: ...

    @property
    def players(self) -> Mapping[int, Figure]: ...

    @property
    def eggs(self) -> Mapping[int, Egg]: ...

    @property
    def stocks(self) -> Sequence[Stock]:
        """Column by column."""

    def stock(self, x: int, y: int) -> Stock: ...
