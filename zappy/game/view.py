"""The read-only side of a world, which a live game and a picture of one both provide."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from msgspec import Struct

from zappy.game.commands import Command
from zappy.game.events import RitualStarted
from zappy.game.resources import Stock
from zappy.game.rules.sets import Rules
from zappy.game.settings import GameSettings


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


class PlayerView(Figure, eq=False):
    """A player, with what only its server knows."""

    running: Command | None = None
    #: Commands that count against the queue's limit, the running one included.
    held: int = 0
    #: Whether a ritual holds it.
    frozen: bool = False
    #: When all that it has begun will be over, and the ticks that it was idle before.
    busy_until: int = 0
    idle: int = 0

    @property
    def waiting(self) -> bool:
        """Whether the next word is the server's."""
        return self.held > 0 or self.frozen

    def idle_ticks(self, now: int) -> int:
        return self.idle + max(0, now - self.busy_until)


class WorldView(Protocol):
    """What an onlooker can know. Teams, players and eggs are in order of creation."""

    @property
    def width(self) -> int: ...
    @property
    def height(self) -> int: ...
    @property
    def frequency(self) -> int: ...
    @property
    def lists_reversed(self) -> bool: ...
    @property
    def winner(self) -> str | None: ...
    @property
    def team_names(self) -> Sequence[str]: ...
    @property
    def players(self) -> Mapping[int, Figure]: ...
    @property
    def eggs(self) -> Mapping[int, Egg]: ...
    @property
    def stocks(self) -> Sequence[Stock]:
        """Column by column."""

    @property
    def hunger(self) -> bool: ...
    @property
    def meals(self) -> Mapping[int, int]:
        """For each player who is getting hungry, the tick of its last meal or its birth."""

    @property
    def rituals(self) -> Sequence[RitualStarted]:
        """Those in progress, oldest first."""

    def stock(self, x: int, y: int) -> Stock: ...


class TeamView(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def players(self) -> Mapping[int, PlayerView]: ...
    @property
    def eggs(self) -> Mapping[int, Egg]: ...
    @property
    def connected(self) -> int:
        """Its players that have a client."""

    @property
    def best_level(self) -> int:
        """The highest level that any of its players has reached."""

    @property
    def best_since(self) -> int:
        """The tick at which one first did."""


class GameView(WorldView, Protocol):
    """What the host of a game can know. `Game.view` is the one way in from other packages."""

    @property
    def settings(self) -> GameSettings: ...
    @property
    def rules(self) -> Rules: ...
    @property
    def now(self) -> int:
        """In ticks."""

    @property
    def units(self) -> int: ...
    @property
    def paused(self) -> bool: ...
    @property
    def egg_refused(self) -> bool:
        """Whether a Fork has ever met the limit on eggs."""

    @property
    def teams(self) -> Mapping[str, TeamView]: ...
    @property
    def players(self) -> Mapping[int, PlayerView]: ...

    def has_client(self, number: int) -> bool: ...
    def free_slots(self, team: str) -> int: ...
    def life_left(self, number: int) -> int: ...
    def is_busy_at(self, number: int, tick: float) -> bool: ...
    def next_command_deadline(self) -> int | None: ...
