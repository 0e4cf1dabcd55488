"""What a player can ask for, and why it can be refused."""

from enum import StrEnum, auto

from msgspec import Struct

from zappy.game.resources import Resource
from zappy.game.verbs import Verb as Verb


class Reason(StrEnum):
    """The kinds of refusal. Replays and metrics carry these values."""

    UNKNOWN_COMMAND = auto()
    BAD_ARGUMENTS = auto()
    UNKNOWN_RESOURCE = auto()
    NOT_ON_TILE = auto()
    NOT_CARRIED = auto()
    NOTHING_TO_EJECT = auto()
    RITUAL_IN_PROGRESS = auto()
    TOO_MANY_EGGS = auto()
    QUEUE_FULL = auto()
    RITUAL_UNMET = auto()
    LEFT_THE_RITUAL = auto()
    UNKNOWN_TEAM = auto()
    TEAM_FULL = auto()
    GAME_OVER = auto()
    TOO_LOUD = auto()


class Command(Struct, frozen=True, gc=False, omit_defaults=True):
    """One line from a player.

    A bad line is a command too, since its `ko` must come in its turn. Its `flaw` says what
    is wrong, and its `text` quotes the start of the line.
    """

    verb: Verb
    resource: Resource | None = None
    text: bytes = b""
    flaw: Reason | None = None
