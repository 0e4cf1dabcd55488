"""The lines that an AI receives, read in the spelling of any dialect."""

import re
from dataclasses import dataclass

from zappy.game.events import Sight
from zappy.game.resources import Resource, Stock
from zappy.wire.dialects import EPITECH


@dataclass(frozen=True)
class Message:
    """Another player's broadcast."""

    #: 0 on this tile; otherwise 1 ahead, 3 left, 5 behind, 7 right, and the diagonals between.
    direction: int
    text: bytes


@dataclass(frozen=True)
class Ejected:
    """Another player pushed this one off its tile."""

    #: The side that it came from, numbered like a message's.
    direction: int


@dataclass(frozen=True)
class RitualStarted:
    """This player is frozen in a ritual. Not every dialect says so."""


@dataclass(frozen=True)
class Elevated:
    level: int


@dataclass(frozen=True)
class Died:
    pass


#: A line that answers no command.
Notice = Message | Ejected | RitualStarted | Elevated | Died

_MESSAGE = re.compile(rb"message (\d), ?(.*)", re.DOTALL)
_EJECTED = re.compile(rb"eject:? ?(\d)\s*")
_ELEVATED = re.compile(rb"(?:Elevation underway )?Current level ?: ?(\d)\s*")
_ENTRY = re.compile(rb"([a-z]+):? *(\d{1,9})")
_RESOURCES = dict(zip(EPITECH.resources, Resource, strict=True))


def read_notice(line: bytes) -> Notice | None:
    """Read a line that answers no command; None for any other."""
    if match := _MESSAGE.fullmatch(line):
        return Message(int(match[1]), match[2])
    if match := _EJECTED.fullmatch(line):
        return Ejected(int(match[1]))
    if match := _ELEVATED.fullmatch(line):
        return Elevated(int(match[1]))
    if line.strip() == EPITECH.ritual_started:
        return RitualStarted()
    return Died() if line.strip() == EPITECH.dead else None


def is_list(line: bytes) -> bool:
    return line.startswith(b"[")


def is_inventory(line: bytes) -> bool:
    return is_list(line) and _ENTRY.search(line) is not None


def announces_rituals(listing: bytes) -> bool:
    """Whether a Look or Inventory reply is in a dialect that says when a ritual starts."""
    return listing.startswith(b"[ ")


def read_look(line: bytes) -> list[Sight]:
    tiles = (tile.split() for tile in line.strip(b"[]").split(b","))
    return [
        (words.count(EPITECH.player), words.count(EPITECH.egg), tuple(map(words.count, _RESOURCES)))
        for words in tiles
    ]


def read_inventory(line: bytes) -> Stock:
    amounts = dict(_ENTRY.findall(line))
    return tuple(int(amounts.get(word, 0)) for word in _RESOURCES)
