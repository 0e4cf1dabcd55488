"""Reads a server's lines generously, so that one odd spelling does not block every other check.

The checks of spelling then compare a line with the way that its dialect writes the same thing.
"""

import re
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from zappy.checker.verdicts import Fault, Line, quoted
from zappy.game.resources import Resource, Stock
from zappy.wire.dialects import DIALECTS, Dialect

_NUMBER = rb"-?\d{1,9}"
_LIST = re.compile(rb"[\[{](.*)[\]}]", re.DOTALL)
_ENTRY = re.compile(rb"\s*([a-z]+)\s*:?\s*(%b)\s*" % _NUMBER)
_MESSAGE = re.compile(rb"message[ :]*(%b)[ ,:]*(.*)" % _NUMBER, re.DOTALL | re.IGNORECASE)


class Kind(Enum):
    """The lines that can come to a player at any moment."""

    MESSAGE = auto()
    PUSHED = auto()
    RITUAL_STARTED = auto()
    ELEVATED = auto()
    DEAD = auto()


class Notice(NamedTuple):
    kind: Kind
    line: Line
    #: A direction or a level.
    number: int = 0
    text: bytes = b""


class Tile(NamedTuple):
    players: int
    eggs: int
    stock: Stock

    def has_stones_of(self, other: "Tile") -> bool:
        """Whether this could be `other` seen later, since refills only add."""
        return all(now >= then for now, then in zip(self.stock[1:], other.stock[1:], strict=True))


def numbers(text: bytes, count: int) -> list[int] | None:
    """Return the numbers of a line that consists of just so many."""
    words = text.split()
    if len(words) == count and all(re.fullmatch(_NUMBER, word) for word in words):
        return [int(word) for word in words]
    return None


def _loosely(template: bytes) -> re.Pattern[bytes]:
    words = map(re.escape, re.split(rb"[ :]+", template))
    return re.compile(rb"[ :]*".join(words).replace(b"%d", b"(%b)" % _NUMBER), re.IGNORECASE)


class Grammar:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        # A school's subject and its reference server share their commands, but not each reply.
        spellings = [dialect, *(d for d in DIALECTS.values() if d.verbs == dialect.verbs)]
        self._notices = {
            _loosely(template): kind
            for each in spellings
            for template, kind in (
                (each.pushed, Kind.PUSHED),
                (each.elevated, Kind.ELEVATED),
                (each.ritual_started, Kind.RITUAL_STARTED),
                (each.dead, Kind.DEAD),
            )
            if template is not None
        }
        self._words = (dialect.player, dialect.egg, *dialect.resources)

    def notice(self, line: Line) -> Notice | None:
        if match := _MESSAGE.fullmatch(line.text):
            return Notice(Kind.MESSAGE, line, int(match[1]), match[2])
        for pattern, kind in self._notices.items():
            if match := pattern.fullmatch(line.text):
                return Notice(kind, line, int(match[1]) if pattern.groups else 0)
        return None

    def is_list(self, line: Line) -> bool:
        return _LIST.fullmatch(line.text) is not None

    def is_inventory(self, line: Line) -> bool:
        return self.is_list(line) and re.search(rb"\d", line.text) is not None

    def tiles(self, line: Line) -> list[Tile]:
        """Read the reply to Look. Raises `Fault`."""
        blame = "look.format"
        if not (match := _LIST.fullmatch(line.text)):
            example = self.dialect.look % b" tile, tile, ..."
            raise Fault(f"a list such as {quoted(example)}", line, blame=blame)
        tiles = []
        for words in map(bytes.split, match[1].split(b",")):
            for word in words:
                if word not in self._words:
                    fused = re.fullmatch(b"(?:%b)+" % b"|".join(self._words), word)
                    cause = "two words were written with no space between them" if fused else ""
                    expected = "only the names of players, eggs and resources"
                    raise Fault(expected, f"the word {quoted(word)}", cause, blame=blame, at=line)
            players, eggs, *stock = map(words.count, self._words)
            tiles.append(Tile(players, eggs, tuple(stock)))
        return tiles

    def amounts(self, line: Line) -> Stock:
        """Read the reply to Inventory. Raises `Fault`."""
        match = _LIST.fullmatch(line.text)
        entries = (
            [_ENTRY.fullmatch(each) for each in match[1].rstrip(b", ").split(b",")] if match else []
        )
        found = {entry[1]: int(entry[2]) for entry in entries if entry}
        if not all(entries) or not found.keys() >= set(self.dialect.resources):
            example = self.spell_amounts((10, *[0] * (len(Resource) - 1)))
            raise Fault(
                f"all seven amounts, as in {quoted(example)}", line, blame="commands.inventory"
            )
        return tuple(found[word] for word in self.dialect.resources)

    def spell_amounts(self, stock: Stock) -> bytes:
        dialect = self.dialect
        entries = (
            dialect.inventory_entry % pair for pair in zip(dialect.resources, stock, strict=True)
        )
        return dialect.inventory % dialect.inventory_separator.join(entries)

    def spell_tiles(self, tiles: list[Tile]) -> bytes:
        dialect, texts = self.dialect, []
        for tile in tiles:
            counts = zip(
                (dialect.player, *dialect.resources, dialect.egg),
                (tile.players, *tile.stock, tile.eggs),
                strict=True,
            )
            words = [word for word, count in counts for _ in range(count)]
            texts.append(dialect.tile_indent + b" ".join(words) if words else b"")
        return dialect.look % dialect.tile_separator.join(texts)


grammar_of = cache(Grammar)
