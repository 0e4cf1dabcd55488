"""Everything that happens in a game, in three families.

Inputs are what the game was told; each stands in the stream before its consequences, so the
stream alone is enough to play the game again. Replies answer one player's command. Changes
are what a viewer sees. Every event is complete in itself, and `time` is in ticks.
"""

from enum import StrEnum, auto

from msgspec import Struct

from zappy.game.actions import Action
from zappy.game.commands import Command, Reason
from zappy.game.resources import Resource, Stock

#: One tile of a Look: players, visible eggs, resources.
Sight = tuple[int, int, Stock]

#: The parent of an egg that no player laid, and the caller of a ritual that none called.
NOBODY = -1


class Cause(StrEnum):
    """Why a player is gone."""

    STARVED = auto()
    KILLED = auto()
    DISCONNECTED = auto()
    #: The GUI protocol does not say.
    UNKNOWN = auto()


class Ending(StrEnum):
    ELEVATION = auto()
    TIME_LIMIT = auto()
    RULING = auto()
    #: The GUI protocol does not say.
    UNKNOWN = auto()


class Event(Struct, tag=True, gc=False):
    time: int


# Inputs


class Join(Event):
    team: str


class Leave(Event):
    player: int
    why: str


class Submit(Event):
    player: int
    command: Command


class Operate(Event):
    action: Action


Input = Join | Leave | Submit | Operate


# Replies


class Reply(Event):
    player: int
    command: Command


class Done(Reply):
    """The command was carried out, and its answer is `ok`."""


class Refused(Reply):
    reason: Reason
    detail: str = ""


class Saw(Reply):
    tiles: list[Sight]


class Carrying(Reply):
    inventory: Stock
    #: Units until the player starves.
    life: int


class Counted(Reply):
    count: int


class Located(Reply):
    x: int
    y: int


class Ignored(Reply):
    """The queue was full, and the rules give no answer."""


class Overflowed(Event):
    """The turn has come of `count` commands that found the queue full."""

    player: int
    count: int


# Changes


class Joined(Event):
    player: int
    team: str
    x: int
    y: int
    facing: int
    level: int
    inventory: Stock
    egg: int
    slots_left: int


class Adopted(Joined):
    """A client took over a player that had none."""


class Hatched(Event):
    """An egg became a player with the same number and no client."""

    player: int
    team: str
    x: int
    y: int
    facing: int
    inventory: Stock


class Abandoned(Event):
    """The player's client is gone, and the player stays."""

    player: int
    why: str


class Moved(Event):
    player: int
    x: int
    y: int
    facing: int


class Pushed(Moved):
    #: The side that the player came from.
    direction: int
    pusher: int


class Ejected(Event):
    """The player pushed whoever shared its tile."""

    player: int


class Took(Event):
    player: int
    resource: Resource


class Dropped(Event):
    player: int
    resource: Resource


class InventoryChanged(Event):
    player: int
    x: int
    y: int
    inventory: Stock


class Ate(InventoryChanged):
    """The player had its meal, which used up one food."""


class TileChanged(Event):
    x: int
    y: int
    stock: Stock


class Spoke(Event):
    player: int
    x: int
    y: int
    text: bytes
    #: The direction that each listener heard.
    heard: dict[int, int]


class Proclaimed(Spoke):
    """The operator spoke, under a player number of its own."""


class ForkStarted(Event):
    player: int


class EggLaid(Event):
    egg: int
    team: str
    parent: int
    x: int
    y: int


class EggBroken(Event):
    egg: int


class RitualStarted(Event):
    x: int
    y: int
    level: int
    caller: int
    players: list[int]
    #: Those who are told and frozen, where that is not all of them.
    held: list[int] | None = None

    @property
    def frozen(self) -> list[int]:
        return self.players if self.held is None else self.held


class RitualEnded(Event):
    x: int
    y: int
    level: int
    caller: int
    raised: list[int]
    #: Living participants who were not raised: all on failure, else those off the tile.
    failed: list[int]
    #: What the ritual lacked; empty on success.
    shortfall: str


class LevelChanged(Event):
    player: int
    level: int


class Gone(Event):
    player: int
    cause: Cause
    detail: str = ""
    #: Ticks that it spent with nothing to do.
    idle: int = 0
    #: Whether it hatched and never had a client, so that viewers know it only as an egg.
    unclaimed: bool = False


class FrequencyChanged(Event):
    frequency: int


class PlayersTold(Event):
    text: bytes


class ViewersTold(Event):
    text: bytes


class GameOver(Event):
    winner: str
    ending: Ending
    #: Those who are told that they are dead.
    dismissed: tuple[int, ...] = ()
