"""The lines that an AI receives, read in the spelling of any dialect."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import product
from typing import TYPE_CHECKING

from zappy.game.resources import Resource, Stock
from zappy.game.rules.sets import MEAL_UNITS
from zappy.game.values import RawBytes, Value
from zappy.wire.dialects import DIALECTS, KO, OK, Dialect
from zappy.wire.reading import PADDING, Flaw, Oddity, Reading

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

NUMBER = re.compile(rb"\d{1,9}")
POSITION = re.compile(rb"\d{1,9},\d{1,9}")

_SIGNED = rb"-?\d{1,9}"
_DIGIT = re.compile(rb"\d")
#: An Inventory has its first amount within so many bytes, so a long Look need not be searched.
_FIRST_AMOUNT_WITHIN = 48
_NEGATIVE = re.compile(rb"-\d+")
_LOOSE_MESSAGE = re.compile(rb"message[ :]*(%b) *[,:]? ?(.*)" % _SIGNED, re.DOTALL | re.IGNORECASE)
_NO_NOTICE: Reading[Notice | None] = Reading(None)


def read_numbers(line: bytes, count: int) -> list[int] | None:
    """Return the numbers of a line that consists of just so many."""
    words = line.split(None, count)
    if len(words) == count and all(re.fullmatch(_SIGNED, word) for word in words):
        return list(map(int, words))
    return None


def _loosely(template: bytes, number: bytes) -> bytes:
    """Return a regular expression for a dialect's line, with any spacing and an optional colon."""
    words = re.split(rb"[ :]+", template)
    return rb"[ :]*".join(map(re.escape, words)).replace(b"%d", b"(%b)" % number)


class ReplyReader:
    """Reads a server's lines, for bots and for the checker. `reader_for` gives one."""

    def __init__(self, dialect: Dialect, any_language: bool = True) -> None:
        """The greeting does not tell every dialect apart, so the others' words are understood too.

        Without `any_language`, only those of dialects that have the same commands are.
        """
        self._dialect = dialect
        # Where two disagree, the later entry holds.
        known = [d for d in DIALECTS.values() if any_language or d.verbs == dialect.verbs]
        known.append(dialect)
        #: Where each word counts in a tile's figures: players, eggs, then the resources.
        self._columns = {
            word: column
            for each in known
            for column, word in enumerate((each.player, each.egg, *each.resources))
        }
        words = b"|".join(map(re.escape, sorted(self._columns, key=len, reverse=True)))
        self._word = re.compile(words)
        self._entry = re.compile(rb"(%b)[^\w,]*?(%b)" % (words, _SIGNED))
        between = re.escape(dialect.inventory_entry[2:-2] + b" \t:")
        self._plain_entry = re.compile(rb"\s*(%b|[a-z]+)[%b]*%b\s*" % (words, between, _SIGNED))
        self._notices: list[tuple[re.Pattern[bytes], bytes, Callable[..., Notice]]] = [
            (re.compile(_loosely(template, _SIGNED) + rb"(?!\d)", re.IGNORECASE), template, kind)
            for each in reversed(known)
            for template, kind in (
                (each.pushed, Ejected),
                (each.elevated, Elevated),
                (each.ritual_started, RitualStarted),
                (each.dead, Died),
            )
            if template is not None
        ]
        self._usual_notices: dict[bytes, Reading[Notice | None]] = {
            template % numbers: Reading(kind(*numbers))
            for pattern, template, kind in self._notices
            for numbers in product(range(10), repeat=pattern.groups)
        }
        heads = {each.message.partition(b"%b")[0].rstrip() for each in known}
        self._messages = [re.compile(_loosely(h, rb"\d") + b"(.*)", re.DOTALL) for h in heads]
        #: By the way that a list begins: whether that dialect says when a ritual starts.
        self._openings = {
            pattern.partition(b"%b")[0] + indent: each.ritual_started is not None
            for each in known
            for pattern, indent in ((each.look, each.tile_indent), (each.inventory, b""))
        }
        # Other dialects' brackets are an odd spelling, and still make a list.
        lists = {form for d in (*DIALECTS.values(), dialect) for form in (d.look, d.inventory)}
        self._list_starts = tuple({form[:1] for form in lists})
        self._list_ends = tuple({form[-1:] for form in lists})
        self._tile = lru_cache(maxsize=4096)(self._read_tile)
        # The kit asks for a list's value and for its oddity one after the other.
        self.read_look = lru_cache(maxsize=1)(self._read_look)
        self.read_inventory = lru_cache(maxsize=64)(self._read_inventory)

    def read_notice(self, line: bytes) -> Reading[Notice | None]:
        """Read a line that answers no command. For any other, the value is None."""
        if line == OK or self.is_list(line):
            return _NO_NOTICE
        for pattern in self._messages:
            if match := pattern.fullmatch(line):
                spaced = b" %b" in self._dialect.message
                text = match[2].removeprefix(b" ") if spaced else match[2]
                return Reading(Message(int(match[1]), RawBytes(text)))
        return self._usual_notices.get(line) or self._read_odd_notice(line.strip(PADDING))

    def _read_odd_notice(self, line: bytes) -> Reading[Notice | None]:
        if match := _LOOSE_MESSAGE.fullmatch(line):
            direction, text = int(match[1]), RawBytes(match[2])
            usual = self._dialect.message % (direction, text)
            return Reading(Message(direction, text), _odd(Flaw.SPELLING, usual, direction))
        for pattern, template, kind in self._notices:
            # A push is still a push if more follows its direction.
            if match := pattern.match(line) if kind is Ejected else pattern.fullmatch(line):
                numbers = tuple(map(int, match.groups()))
                flaw = Flaw.SPELLING if match.end() == len(line) else Flaw.WRONG_FORM
                return Reading(kind(*numbers), _odd(flaw, template % numbers, *numbers))
        return _NO_NOTICE

    def is_list(self, line: bytes) -> bool:
        return line.startswith(self._list_starts)

    def is_inventory(self, line: bytes) -> bool:
        return self.is_list(line) and self._has_amounts(line)

    def is_look(self, line: bytes) -> bool:
        return self.is_list(line) and not self._has_amounts(line)

    def _has_amounts(self, line: bytes) -> bool:
        return _DIGIT.search(line, 0, _FIRST_AMOUNT_WITHIN) is not None

    def is_odd_list(self, line: bytes) -> bool:
        """Return whether a line is a list with more amiss than amounts that are left out."""
        if self.is_inventory(line):
            return self.read_inventory(line).oddity not in (None, Oddity(Flaw.INCOMPLETE))
        return self.is_list(line) and self.read_look(line).oddity is not None

    def repaired(self, line: bytes) -> bytes:
        """Return what a server most likely meant by a reply that could not be read."""
        line = line.strip(PADDING)
        if line.lower() in (OK, KO):
            return line.lower()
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
        """Return a bot's view, in which it is counted whether or not the server lists it."""
        (players, eggs, stock), *others = self.read_look(line).value
        return [(max(1, players + (not self._dialect.looker_is_listed)), eggs, stock), *others]

    def inventory(self, line: bytes) -> Stock:
        """Return what a bot carries. Food is in items, whatever the server counts."""
        food, *stones = (max(0, amount) for amount in self.read_inventory(line).value)
        return -(-food // MEAL_UNITS) if self._dialect.food_as_life else food, *stones

    def _inside(self, line: bytes) -> Reading[bytes]:
        """Return what stands between a list's brackets."""
        line = line.strip(PADDING)
        opens, closes = line.startswith(self._list_starts), line.endswith(self._list_ends)
        oddity = None if opens and closes else Oddity(Flaw.WRONG_FORM)
        return Reading(line[opens : len(line) - closes], oddity)

    def _read_look(self, line: bytes) -> Reading[tuple[Sight, ...]]:
        inside, oddity = self._inside(line)
        tiles = map(self._tile, inside.split(self._dialect.tile_separator.strip()))
        sights, oddities = zip(*tiles, strict=True)
        return Reading(sights, oddity or next(filter(None, oddities), None))

    def _read_tile(self, text: bytes) -> Reading[Sight]:
        figures, oddity = [0] * (2 + len(Resource)), None
        for word in text.split():
            things = [word] if word in self._columns else self._word.findall(word.lower())
            if oddity is None and things != [word]:
                is_fused = b"".join(things) == word
                oddity = Oddity(Flaw.FUSED_WORDS if is_fused else Flaw.UNKNOWN_WORD, word)
            for thing in things:
                figures[self._columns[thing]] += 1
        return Reading((figures[0], figures[1], tuple(figures[2:])), oddity)

    def _read_inventory(self, line: bytes) -> Reading[Stock]:
        # Failing the usual entries, pair names and amounts in their order, as for `10 Food`.
        pairs = self._entry.findall(line) or zip(
            self._word.findall(line.lower()), NUMBER.findall(line), strict=False
        )
        amounts = {self._columns[word]: int(amount) for word, amount in pairs}
        stock = tuple(amounts.get(2 + resource, 0) for resource in Resource)
        inside, oddity = self._inside(line)
        comma = self._dialect.inventory_separator.strip()
        entries = [self._plain_entry.fullmatch(e) for e in inside.rstrip(comma + b" ").split(comma)]
        columns = {self._columns.get(entry[1]) for entry in entries if entry}
        is_whole = columns.issuperset(2 + resource for resource in Resource)
        if not all(entries):
            oddity = oddity or Oddity(Flaw.WRONG_FORM)
        elif None in columns:
            oddity = oddity or Oddity(Flaw.UNKNOWN_WORD if is_whole else Flaw.WRONG_FORM)
        elif not is_whole or min(stock) < 0:
            oddity = oddity or Oddity(Flaw.OUT_OF_RANGE if is_whole else Flaw.INCOMPLETE)
        return Reading(stock, oddity)


def _odd(flaw: Flaw, usual: bytes, number: int = 0) -> Oddity:
    return Oddity(flaw if 0 <= number <= 9 else Flaw.OUT_OF_RANGE, usual)


reader_for = cache(ReplyReader)
