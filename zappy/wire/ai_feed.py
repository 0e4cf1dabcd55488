"""Turns a game's events into the lines that each AI is sent."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

from zappy.game import events as ev
from zappy.wire.dialects import EPITECH, KO, OK, Dialect

_CACHED_TILES = 8192
_CACHED_TILE_BYTES = 256


class Seat(Protocol):
    """Where one player's lines go."""

    dialect: Dialect

    def send(self, data: bytes) -> None: ...

    def close(self) -> None: ...


@dataclass
class EmptySeat:
    """For a player without a client. It keeps the latest lines, and nobody need read them."""

    dialect: Dialect = EPITECH
    heard: bytes = b""

    def send(self, data: bytes) -> None:
        self.heard = data

    def close(self) -> None:
        pass


class _TileTexts(dict[ev.Sight, bytes]):
    """Spelling tiles is most of the cost of a Look, and few distinct tiles occur."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect

    def __missing__(self, sight: ev.Sight) -> bytes:
        dialect = self._dialect
        players, eggs, stock = sight
        words = [dialect.player] * players
        for word, amount in zip(dialect.resources, stock, strict=True):
            words += [word] * amount
        words += [dialect.egg] * eggs
        text = dialect.tile_indent + b" ".join(words) if words else b""
        if len(text) <= _CACHED_TILE_BYTES:
            if len(self) >= _CACHED_TILES:
                self.clear()
            self[sight] = text
        return text


_tile_texts = cache(_TileTexts)


def _look(dialect: Dialect, event: ev.Saw) -> bytes:
    tiles = event.tiles
    if not dialect.looker_is_listed:
        tiles = [(tiles[0][0] - 1, *tiles[0][1:]), *tiles[1:]]
    return spell_look(dialect, tiles)


def spell_look(dialect: Dialect, tiles: Iterable[ev.Sight]) -> bytes:
    return dialect.look % dialect.tile_separator.join(map(_tile_texts(dialect).__getitem__, tiles))


def _inventory(dialect: Dialect, event: ev.Carrying) -> bytes:
    amounts = (event.life, *event.inventory[1:]) if dialect.food_as_life else event.inventory
    return inventory_format(dialect) % amounts


@cache
def inventory_format(dialect: Dialect) -> bytes:
    """Return the reply to Inventory, with `%d` for each of the seven amounts."""
    entries = (dialect.inventory_entry.replace(b"%b", word) for word in dialect.resources)
    return dialect.inventory % dialect.inventory_separator.join(entries)


#: The commonest of the events that no AI hears of, to pass over them quickly.
_UNHEARD = frozenset({ev.Submit, ev.Moved, ev.TileChanged, ev.InventoryChanged})
#: The events that send one line to `event.player`: the same in every dialect, or not.
_WORDS: dict[type[ev.Event], bytes] = {ev.Done: OK, ev.Refused: KO}
_LINES: dict[type[ev.Event], Callable[[Dialect, Any], bytes]] = {
    ev.Saw: _look,
    ev.Carrying: _inventory,
    ev.Counted: lambda _, event: b"%d" % event.count,
    ev.Located: lambda _, event: b"%d,%d" % (event.x, event.y),
    ev.Pushed: lambda dialect, event: dialect.pushed % event.direction,
}


class AIFeed:
    """Gives each seat one write for a batch of events, and closes it when its player is gone."""

    def __init__(self, width: int, height: int, max_write: int) -> None:
        """`max_write` is the size past which a write gets its client dropped in any case."""
        self.seats: dict[int, Seat] = {}
        self._size = b"%d %d" % (width, height)
        self._max_refusals = max_write // len(KO) + 1
        self._lines: defaultdict[int, list[bytes]] = defaultdict(list)
        self._leaving: list[int] = []
        #: Of all who have ever joined.
        self._message_patterns: set[bytes] = set()
        self._handlers: dict[type[ev.Event], Callable[[Any], None]] = {
            ev.Joined: self._joined,
            ev.Adopted: self._joined,
            ev.Hatched: lambda event: self.seats.__setitem__(event.player, EmptySeat()),
            ev.Abandoned: self._abandoned,
            ev.Overflowed: self._overflowed,
            ev.Spoke: self._spoke,
            ev.Proclaimed: self._spoke,
            ev.RitualStarted: self._ritual_started,
            ev.RitualEnded: self._ritual_ended,
            ev.PlayersTold: self._told,
            ev.Gone: self._gone,
            ev.GameOver: self._game_over,
        }

    def observe(self, events: Iterable[Any]) -> Iterable[int]:
        """Return who was sent a line. Every player that the events name must have a seat."""
        seats, lines, handlers = self.seats, self._lines, self._handlers
        for event in events:
            kind = type(event)
            if kind in _UNHEARD:
                continue
            if kind in _WORDS:
                lines[event.player].append(_WORDS[kind])
            elif kind in _LINES:
                player = event.player
                lines[player].append(_LINES[kind](seats[player].dialect, event))
            elif kind in handlers:
                handlers[kind](event)
        if lines:
            self._lines = defaultdict(list)
            for player, batch in lines.items():
                batch.append(b"")
                seats[player].send(b"\n".join(batch))
        while self._leaving:
            if (seat := seats.pop(self._leaving.pop(), None)) is not None:
                seat.close()
        return lines

    def _joined(self, event: ev.Joined) -> None:
        self._message_patterns.add(self.seats[event.player].dialect.message)
        self._lines[event.player] += (b"%d" % event.slots_left, self._size)

    def _overflowed(self, event: ev.Overflowed) -> None:
        count = min(event.count, self._max_refusals)
        self._lines[event.player].append((KO + b"\n") * (count - 1) + KO)

    def _spoke(self, event: ev.Spoke) -> None:
        seats, lines = self.seats, self._lines
        if len(self._message_patterns) == 1:
            # As nearly always, nine lines serve all the listeners.
            (pattern,) = self._message_patterns
            spelled = [pattern % (direction, event.text) for direction in range(9)]
            for player, direction in event.heard.items():
                lines[player].append(spelled[direction])
        else:
            for player, direction in event.heard.items():
                lines[player].append(seats[player].dialect.message % (direction, event.text))

    def _ritual_started(self, event: ev.RitualStarted) -> None:
        for player in event.frozen:
            if (line := self.seats[player].dialect.ritual_started) is not None:
                self._lines[player].append(line)

    def _ritual_ended(self, event: ev.RitualEnded) -> None:
        for player in event.raised:
            self._lines[player].append(self.seats[player].dialect.elevated % (event.level + 1))
        for player in event.failed:
            self._lines[player].append(KO)

    def _told(self, event: ev.PlayersTold) -> None:
        for player in self.seats.keys() - self._leaving:
            self._lines[player].append(event.text)

    def _abandoned(self, event: ev.Abandoned) -> None:
        self.seats[event.player].close()
        self.seats[event.player] = EmptySeat()

    def _game_over(self, event: ev.GameOver) -> None:
        for player in event.dismissed:
            self._lines[player].append(self.seats[player].dialect.dead)
        self._leaving.extend(self.seats)

    def _gone(self, event: ev.Gone) -> None:
        if event.cause is not ev.Cause.DISCONNECTED:
            self._lines[event.player].append(self.seats[event.player].dialect.dead)
        self._leaving.append(event.player)
