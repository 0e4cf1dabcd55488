"""The lines that an AI receives, read in the spelling of any dialect."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from zappy.game.resources import Resource, Stock
from zappy.game.rules.sets import MEAL_UNITS
from zappy.game.values import RawBytes, Value
from zappy.wire.dialects import DIALECTS, KO, OK, Dialect

#: One tile of a Look: players, visible eggs, resources.
Sight = tuple[int, int, Stock]


@dataclass(frozen=True, eq=False)
class Message(Value):
    """Another player's broadcast."""

    #: 0 on this tile; otherwise 1 ahead, 3 left, 5 behind, 7 right, and the diagonals between.
    direction: int
    #: The bytes as they came. To compare them with a `str`, use `string`.
    raw_bytes: bytes

    @property
    def string(self) -> str:
        """The text as a `str`. An opponent may send any bytes; what is not UTF-8 reads U+FFFD."""
        return self.raw_bytes.decode(errors="replace")

    # A type checker finds this mistake only if it does not see the property.
    if not TYPE_CHECKING:

        @property
        def text(self) -> None:
            # `case Message(text=...)` would take an AttributeError for a mere mismatch.
            raise TypeError("a Message has no `text`; use `string` for a str, or `raw_bytes`")


@dataclass(frozen=True, eq=False)
class Ejected(Value):
    """Another player pushed this one off its tile."""

    #: The side that it came from, numbered like a message's.
    direction: int


@dataclass(frozen=True, eq=False)
class RitualStarted(Value):
    """This player is frozen in a ritual. Not every dialect says so."""


@dataclass(frozen=True, eq=False)
class Elevated(Value):
    """This player rose to `level`."""

    level: int


@dataclass(frozen=True, eq=False)
class Died(Value):
    """This player is dead. It is the last event."""


@dataclass(frozen=True, eq=False)
class RitualFailed(Value):
    """A ritual that held this player ended without raising it."""


@dataclass(frozen=True, eq=False)
class UnknownLine(Value):
    """A line that fits nothing that was asked, such as an operator's `/send_ais`."""

    line: bytes


#: A line that answers no command.
Notice = Message | Ejected | RitualStarted | Elevated | Died
#: Whatever happens to a player without its asking.
Event = Notice | RitualFailed | UnknownLine

FREE_SLOTS = re.compile(rb"\s*(-?\d{1,9})\s*")
MAP_SIZE = re.compile(rb"\s*(\d{1,9})\s+(\d{1,9})\s*")
NUMBER = re.compile(rb"\d{1,9}")
POSITION = re.compile(rb"\d{1,9},\d{1,9}")

_AMOUNT = re.compile(rb"\d")
#: An Inventory has its first amount within so many bytes, so a long Look need not be searched.
_FIRST_AMOUNT_WITHIN = 48
_NEGATIVE = re.compile(rb"-\d+")
_LOOSE_MESSAGE = re.compile(rb"\s*message[ :]*(\d) *[,: ] ?(.*)", re.DOTALL | re.IGNORECASE)


def _loosely(template: bytes) -> bytes:
    """Return a regular expression for a dialect's line, with any spacing and an optional colon."""
    words = re.split(rb"[ :]+", template)
    return rb"[ :]*".join(map(re.escape, words)).replace(b"%d", rb"(\d)")


class ReplyReader:
    """Reads a server's lines. `reader_for` gives the one for a dialect.

    The greeting does not tell every dialect apart, so the others' words are understood too.
    """

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        # Where two disagree, the later entry holds.
        known = [*DIALECTS.values(), dialect]
        #: Where each word counts in a tile's figures: players, eggs, then the resources.
        self._columns = {
            word: column
            for each in known
            for column, word in enumerate((each.player, each.egg, *each.resources))
        }
        words = b"|".join(map(re.escape, sorted(self._columns, key=len, reverse=True)))
        self._word = re.compile(words)
        self._entry = re.compile(rb"(%b)[^\w,]*(\d{1,9})" % words)
        self._usual_list = re.compile(rb"(?:[][{}, ]|(?:%b)\b(?::? \d+)?)*+" % words)
        self._usual_notices = {
            template % number
            for each in known
            for template in (each.pushed, each.elevated)
            for number in range(9)
        }
        self._fixed: dict[bytes | None, Notice] = {
            **{each.ritual_started: RitualStarted() for each in known},
            **{each.dead: Died() for each in known},
        }
        self._numbered: dict[re.Pattern[bytes], Callable[[int], Notice]] = {
            **{re.compile(_loosely(each.pushed) + rb"(?:\D.*)?"): Ejected for each in known},
            **{re.compile(_loosely(each.elevated) + rb"\s*", re.I): Elevated for each in known},
        }
        heads = {each.message.partition(b"%b")[0].rstrip() for each in known}
        self._messages = [re.compile(_loosely(head) + b"(.*)", re.DOTALL) for head in heads]
        #: By the way that a list begins: whether that dialect says when a ritual starts.
        self._openings = {
            pattern.partition(b"%b")[0] + indent: each.ritual_started is not None
            for each in known
            for pattern, indent in ((each.look, each.tile_indent), (each.inventory, b""))
        }
        self._list_starts = tuple({opening.strip() for opening in self._openings})
        self._brackets = b"".join(each.look % b"" for each in known) + b" \r"
        self._tile = lru_cache(maxsize=4096)(self._read_tile)

    def notice(self, line: bytes) -> Notice | None:
        """Read a line that answers no command; None for any other."""
        if line == OK or self.is_list(line):
            return None
        for pattern in self._messages:
            if match := pattern.fullmatch(line):
                spaced = b" %b" in self._dialect.message
                text = match[2].removeprefix(b" ") if spaced else match[2]
                return Message(int(match[1]), RawBytes(text))
        for pattern, kind in self._numbered.items():
            if match := pattern.fullmatch(line):
                return kind(int(match[1]))
        return self._fixed.get(line.strip())

    def is_list(self, line: bytes) -> bool:
        return line.startswith(self._list_starts)

    def is_inventory(self, line: bytes) -> bool:
        return self.is_list(line) and self._has_amounts(line)

    def is_look(self, line: bytes) -> bool:
        return self.is_list(line) and not self._has_amounts(line)

    def _has_amounts(self, line: bytes) -> bool:
        return _AMOUNT.search(line, 0, _FIRST_AMOUNT_WITHIN) is not None

    def is_unusual(self, line: bytes, notice: Notice | None) -> bool:
        """Return whether a line that could be read is spelled as in no dialect."""
        if isinstance(notice, Ejected | Elevated):
            return line not in self._usual_notices
        return self.is_list(line) and not self._usual_list.fullmatch(line)

    def repaired(self, line: bytes) -> bytes:
        """Return what a server most likely meant by a line that could not be read."""
        line = line.strip(b" \t\r\0")
        if message := _LOOSE_MESSAGE.fullmatch(line):
            return self._dialect.message % (int(message[1]), message[2])
        for word in (OK, KO, *filter(None, self._fixed)):
            if line.lower() == word.lower():
                return word
        if _NEGATIVE.fullmatch(line):
            return b"0"
        if not self.is_list(line) and b"," in line and self._word.match(line):
            return self._dialect.inventory % line
        return line

    def announces_rituals(self, line: bytes) -> bool:
        """Return whether a reply is a list in a dialect that says when a ritual starts."""
        opening = max(filter(line.startswith, self._openings), key=len, default=b"")
        return self._openings.get(opening, False)

    def look(self, line: bytes) -> list[Sight]:
        """The looker is counted, whether or not the server lists it."""
        tiles = line.strip(self._brackets).split(self._dialect.tile_separator.strip())
        (players, eggs, stock), *others = map(self._tile, tiles)
        return [(max(1, players + (not self._dialect.looker_is_listed)), eggs, stock), *others]

    def inventory(self, line: bytes) -> Stock:
        """Food is in items, whatever the server counts."""
        entries = self._entry.findall(line) or self._loose_entries(line)
        amounts = {self._columns[word]: int(amount) for word, amount in entries}
        food, *stones = (amounts.get(2 + resource, 0) for resource in Resource)
        return -(-food // MEAL_UNITS) if self._dialect.food_as_life else food, *stones

    def _loose_entries(self, line: bytes) -> list[tuple[bytes, bytes]]:
        """Pair names with amounts in their order, so that `10 food` and `Food: 10` are read too."""
        return list(zip(self._word.findall(line.lower()), NUMBER.findall(line), strict=False))

    def _read_tile(self, text: bytes) -> Sight:
        figures = [0] * (2 + len(Resource))
        for word in text.split():
            # Some servers leave out the space between two things.
            for thing in [word] if word in self._columns else self._word.findall(word.lower()):
                figures[self._columns[thing]] += 1
        return figures[0], figures[1], tuple(figures[2:])


reader_for = cache(ReplyReader)
