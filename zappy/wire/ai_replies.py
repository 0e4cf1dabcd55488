"""The lines that an AI receives, read in the spelling of any dialect."""

import re
from dataclasses import dataclass
from functools import lru_cache

from zappy.game.events import Sight
from zappy.game.resources import Resource, Stock
from zappy.game.rules import MEAL_UNITS
from zappy.wire.dialects import DIALECTS, OK, Dialect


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

FREE_SLOTS = re.compile(rb"\s*(\d{1,9})\s*")
MAP_SIZE = re.compile(rb"\s*(\d{1,9})\s+(\d{1,9})\s*")
NUMBER = re.compile(rb"\d{1,9}")
POSITION = re.compile(rb"\d{1,9},\d{1,9}")

_MESSAGE = re.compile(rb"message (\d),(.*)", re.DOTALL)
_EJECTED = re.compile(rb"(?:eject|deplacement|moving):? ?(\d)(?:\D.*)?")
_ELEVATED = re.compile(rb"(?:Elevation underway )?(?:[Cc]urrent level|niveau actuel) ?: ?(\d)\s*")
_ENTRY = re.compile(rb"([a-z]+):? *(\d{1,9})")
_NOTICES: dict[bytes | None, Notice] = {
    **{dialect.ritual_started: RitualStarted() for dialect in DIALECTS.values()},
    **{dialect.dead: Died() for dialect in DIALECTS.values()},
}
#: Where each word counts in a tile's figures: players, eggs, then the resources.
_COLUMNS = {
    word: column
    for dialect in DIALECTS.values()
    for column, word in enumerate((dialect.player, dialect.egg, *dialect.resources))
}


def read_notice(line: bytes, dialect: Dialect) -> Notice | None:
    """Read a line that answers no command; None for any other."""
    if line == OK or is_list(line):
        return None
    if match := _MESSAGE.fullmatch(line):
        spaced = b", " in dialect.message
        return Message(int(match[1]), match[2].removeprefix(b" ") if spaced else match[2])
    if match := _EJECTED.fullmatch(line):
        return Ejected(int(match[1]))
    if match := _ELEVATED.fullmatch(line):
        return Elevated(int(match[1]))
    return _NOTICES.get(line.strip())


def is_list(line: bytes) -> bool:
    return line.startswith((b"[", b"{"))


def is_inventory(line: bytes) -> bool:
    return is_list(line) and _ENTRY.search(line) is not None


def announces_rituals(listing: bytes) -> bool:
    """Whether a Look or Inventory reply is in a dialect that says when a ritual starts."""
    return listing.startswith((b"[ ", b"{"))


@lru_cache(maxsize=4096)
def _read_tile(text: bytes) -> Sight:
    figures = [0] * (2 + len(Resource))
    for word in text.split():
        if word in _COLUMNS:
            figures[_COLUMNS[word]] += 1
    return figures[0], figures[1], tuple(figures[2:])


def read_look(line: bytes, dialect: Dialect) -> list[Sight]:
    """The looker is counted, whether or not the server lists it."""
    (players, eggs, stock), *others = map(_read_tile, line.strip(b"[]{} \r").split(b","))
    return [(max(1, players + (not dialect.looker_is_listed)), eggs, stock), *others]


def read_inventory(line: bytes, dialect: Dialect) -> Stock:
    """Food is in items, whatever the server counts."""
    amounts = {_COLUMNS.get(word): int(amount) for word, amount in _ENTRY.findall(line)}
    food, *stones = (amounts.get(2 + resource, 0) for resource in Resource)
    return -(-food // MEAL_UNITS) if dialect.food_as_life else food, *stones
