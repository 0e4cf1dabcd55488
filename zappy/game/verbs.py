"""The kinds of command. They stand apart from `Command`, which needs msgspec, for the kit."""

from enum import StrEnum, auto


class Verb(StrEnum):
    FORWARD = auto()
    RIGHT = auto()
    LEFT = auto()
    LOOK = auto()
    INVENTORY = auto()
    TAKE = auto()
    SET = auto()
    CONNECT_NBR = auto()
    PLAYER_NBR = auto()
    PLAYER_POS = auto()
    BROADCAST = auto()
    EJECT = auto()
    FORK = auto()
    INCANTATION = auto()
    UNKNOWN = auto()
