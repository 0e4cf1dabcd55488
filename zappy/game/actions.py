"""What an operator can do to a game."""

from msgspec import Struct

from zappy.game.resources import Resource


class ActionError(ValueError):
    """The action makes no sense in this game, and changed nothing."""


class _Action(Struct, frozen=True, tag=True):
    pass


class SetPaused(_Action, frozen=True):
    paused: bool


class SetFrequency(_Action, frozen=True):
    frequency: int


class SetHunger(_Action, frozen=True):
    enabled: bool


class SetRefills(_Action, frozen=True, omit_defaults=True):
    enabled: bool
    #: False also stops what the classic rules scatter at a birth, a Take of food or a ritual.
    scatters: bool = True


class SetTile(_Action, frozen=True):
    resource: Resource
    amount: int
    x: int
    y: int


class Teleport(_Action, frozen=True, omit_defaults=True):
    player: int
    x: int
    y: int
    #: None leaves it as it is.
    facing: int | None = None


class Push(_Action, frozen=True):
    """Moves a player as somebody's Eject would, and tells it so."""

    player: int
    #: The way that it goes. None is the way that it faces.
    heading: int | None = None


class Kill(_Action, frozen=True):
    player: int


class SetLevel(_Action, frozen=True):
    player: int
    level: int


class SetInventory(_Action, frozen=True):
    player: int
    resource: Resource
    amount: int


class AddEgg(_Action, frozen=True):
    team: str
    x: int
    y: int


class BreakEgg(_Action, frozen=True):
    egg: int


class BroadcastFrom(_Action, frozen=True):
    text: bytes
    x: int
    y: int


class StartRitual(_Action, frozen=True):
    level: int
    x: int
    y: int


class TellPlayers(_Action, frozen=True):
    text: bytes


class TellViewers(_Action, frozen=True):
    text: bytes


class DeclareWinner(_Action, frozen=True):
    team: str


Action = (
    SetPaused
    | SetFrequency
    | SetHunger
    | SetRefills
    | SetTile
    | Teleport
    | Push
    | Kill
    | SetLevel
    | SetInventory
    | AddEgg
    | BreakEgg
    | BroadcastFrom
    | StartRitual
    | TellPlayers
    | TellViewers
    | DeclareWinner
)
