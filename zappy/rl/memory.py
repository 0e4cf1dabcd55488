"""What one player knows, and the observation and action mask that are made from it.

Training and a bot on a real server both feed this one class, with nothing but what a server
tells a client. That is why a policy sees the same in both.

An observation is made for every decision, so its parts are kept as the bytes of their float32
values and only joined. That is several times quicker than assigning to a NumPy array.
"""

from array import array
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from math import isqrt
from operator import itemgetter
from struct import Struct

import numpy as np

from zappy.game.commands import Command, Verb
from zappy.game.events import Sight
from zappy.game.resources import NOTHING, Resource, Stock, added
from zappy.game.rules.elevation import REQUIREMENTS, TOP_LEVEL, shortfall
from zappy.game.rules.geometry import NORTH, cone
from zappy.game.rules.sets import MEAL_UNITS, RULES, Rules
from zappy.rl.actions import Action, ActionTable, Words
from zappy.rl.layout import Floats, Layout, Mask, Part, squash, unsquash

DEFAULT_SIGHT = 3
#: The amounts that an observation stores as 0.5: ten food, or one of a stone.
ITEM_HALVES = (10, *[1] * (len(Resource) - 1))

_DIRECTIONS = 9
_LOOK_AGE_HALF, _INVENTORY_AGE_HALF, _POSITION_HALF = 21, MEAL_UNITS, 10
#: A tile's counts are: 1 if it was seen, other players, eggs, and then the resources.
_PLAYERS, _FIRST_RESOURCE = 1, 3
_UNSEEN = array("f", [0] * (_FIRST_RESOURCE + len(Resource))).tobytes()
_CACHED = 2**14

_FLOAT32, _INT8 = np.dtype(np.float32), np.dtype(np.int8)
_pack_three = Struct("3f").pack
# A bytearray's `join` gives a bytearray, so the array on top of it can be written to.
_join = bytearray().join


def _floats(values: Iterable[float]) -> bytes:
    return array("f", values).tobytes()


def _one_hot(position: int | None, size: int) -> bytes:
    return _floats(each == position for each in range(size))


_LEVELS = {level: _one_hot(level - 1, TOP_LEVEL) for level in range(1, TOP_LEVEL + 1)}


@lru_cache(_CACHED)
def _flags(bits: int, size: int) -> bytes:
    values = array("f", [0]) * size
    while bits:
        highest = bits.bit_length() - 1
        values[highest] = 1
        bits ^= 1 << highest
    return values.tobytes()


@lru_cache(_CACHED)
def _tile(sight: Sight) -> bytes:
    players, eggs, stock = sight
    return _floats(map(squash, (1, players, eggs, *stock)))


def _counts(tile: bytes) -> list[int]:
    return [round(unsquash(value)) for value in array("f", tile)]


@lru_cache(_CACHED)
def _changed(tile: bytes, column: int, change: int | None) -> bytes:
    """Return the tile with one count changed, or emptied for None. An unseen tile stays so."""
    if tile == _UNSEEN:
        return tile
    counts = _counts(tile)
    counts[column] = 0 if change is None else max(0, counts[column] + change)
    return _floats(map(squash, counts))


@lru_cache(_CACHED)
def _ground_mask(tile: bytes, level: int) -> bytes:
    """Return whether each Take, and then an Incantation, may succeed on this tile."""
    if tile == _UNSEEN:
        return bytes([True] * len(Resource) + [level in REQUIREMENTS])
    counts = _counts(tile)
    stock = tuple(counts[_FIRST_RESOURCE:])
    return bytes([*map(bool, stock), not shortfall(level, 1 + counts[_PLAYERS], stock)])


@lru_cache(_CACHED)
def _pocket(items: Stock) -> tuple[bytes, bytes]:
    """Return the items as they stand in an observation, and whether each can be set down."""
    return _floats(map(squash, items, ITEM_HALVES)), bytes(map(bool, items))


class Interface:
    """What a policy is trained for: the shape of its observations, and its actions."""

    def __init__(self, rules: Rules, words: Sequence[str], sight: int) -> None:
        self.actions = ActionTable(rules, words)
        side, count = 2 * sight + 1, len(self.actions.names)
        self.layout = Layout(
            tiles=Part((side, side, _FIRST_RESOURCE + len(Resource)), half=1),
            level=Part((TOP_LEVEL,)),
            items=Part((len(Resource),), ITEM_HALVES),
            last_action=Part((count,)),
            failed=Part(()),
            since_look=Part((), _LOOK_AGE_HALF),
            since_inventory=Part((), _INVENTORY_AGE_HALF),
            slot_free=Part(()),
            team_size=Part((), half=1),
            position=Part((2,), _POSITION_HALF),
            pushed=Part((_DIRECTIONS,)),
            heard=Part((len(words) + 1, _DIRECTIONS)),
        )
        self._words = {word.encode(): number for number, word in enumerate(words)}
        self.news_size = _DIRECTIONS * (len(words) + 2)
        self.last_actions = {n: _one_hot(n, count) for n in (None, *range(count))}

        # The tiles lie row by row from the farthest ahead, with the player in the middle.
        span = range(-sight, sight + 1)
        places = {(x, y): (y + sight) * side + x + sight for y in span for x in span}
        self.here = places[0, 0]
        self.unseen_row = [_UNSEEN] * side
        self.unseen_tiles = self.unseen_row * side
        self.turns = {
            Verb.LEFT: itemgetter(*(places[y, -x] for x, y in places)),
            Verb.RIGHT: itemgetter(*(places[-y, x] for x, y in places)),
        }
        #: Where each tile of a Look belongs.
        self.look_places = [places[offset] for offset in cone(NORTH, sight)]
        self._key = (rules.name, tuple(words), sight)

    def sound(self, text: bytes) -> int:
        """Return the bit of `Memory.news` for this text, heard from direction 0."""
        return 1 << _DIRECTIONS * (1 + self._words.get(text.strip(), len(self._words)))

    def __reduce__(self) -> tuple[object, ...]:
        # It never changes, so copies of an environment share it.
        return interface_for, self._key


@cache
def interface_for(rules: str, words: Words, sight: int) -> Interface:
    return Interface(RULES[rules], words, sight)


class Memory:
    """One player's knowledge. An `age` is the units since the player joined."""

    def __init__(self, interface: Interface) -> None:
        self.level = 1
        self._interface = interface
        self._tiles = interface.unseen_tiles.copy()
        self._carry(NOTHING)
        self._meals = self._looked_at = self._inventory_at = 0
        #: Whether a slot is free, the team's size, x and y, as last told.
        self._figures = array("f", [0] * 4)
        #: A bit for each flag of the parts `pushed` and `heard`.
        self.news = 0
        self._refused = self._rose = False

    # Replies

    def done(self, command: Command) -> None:
        interface, verb = self._interface, command.verb
        if command.resource is not None:
            change = 1 if verb is Verb.TAKE else -1
            self._change_here(command.resource, -change)
            if self._items[command.resource] + change >= 0:
                self._carry(added(self._items, command.resource, change))
        elif verb in interface.turns:
            self._tiles = list(interface.turns[verb](self._tiles))
        elif verb is Verb.FORWARD:
            self._tiles = interface.unseen_row + self._tiles[: -len(interface.unseen_row)]
        elif verb is Verb.EJECT:
            self._tiles[interface.here] = _changed(self._tiles[interface.here], _PLAYERS, None)

    def refused(self, command: Command) -> None:
        self._refused = True
        if (resource := command.resource) is None:
            return
        if command.verb is Verb.TAKE:
            self._change_here(resource, None)
        elif self._items[resource]:
            self._carry(added(self._items, resource, -self._items[resource]))

    def saw(self, sights: Sequence[Sight], age: int) -> None:
        """Take in a Look, whose first tile counts the player itself."""
        tiles, here = self._tiles, self._interface.here
        for place, sight in zip(self._interface.look_places, sights, strict=False):
            tiles[place] = _tile(sight)
        tiles[here] = _changed(tiles[here], _PLAYERS, -1)
        self._looked_at = age
        # Nothing else tells the level of a staged or inherited player.
        rows = isqrt(len(sights))
        if rows * rows == len(sights) and rows - 1 in _LEVELS:
            self.level = rows - 1

    def carrying(self, items: Stock, age: int) -> None:
        self._carry(items)
        self._meals, self._inventory_at = age // MEAL_UNITS, age

    def told_slots(self, any_free: bool) -> None:
        self._figures[0] = any_free

    def told_team_size(self, players: int) -> None:
        self._figures[1] = squash(players)

    def located(self, x: int, y: int) -> None:
        self._figures[2:] = array("f", (squash(x, _POSITION_HALF), squash(y, _POSITION_HALF)))

    # What happens unasked

    def heard(self, direction: int, text: bytes) -> None:
        if direction < _DIRECTIONS:
            self.news |= self._interface.sound(text) << direction

    def pushed(self, direction: int) -> None:
        # Servers disagree on what the direction means, so it cannot move the map.
        self._tiles = self._interface.unseen_tiles.copy()
        if direction < _DIRECTIONS:
            self.news |= 1 << direction

    def elevated(self, level: int) -> None:
        self._rose = True
        if level in _LEVELS:
            self.level = level
        # The ritual has used up stones.
        self._tiles[self._interface.here] = _UNSEEN

    def observe(self, action: Action, age: int) -> tuple[Floats, Mask]:
        """Return the observation and the mask at the end of an action, and forget its news."""
        interface, tiles = self._interface, self._tiles
        if (meals := age // MEAL_UNITS) != self._meals:
            eaten = min(meals - self._meals, self._items[Resource.FOOD])
            self._carry(added(self._items, Resource.FOOD, -eaten))
            self._meals = meals
        since_look, since_inventory = age - self._looked_at, age - self._inventory_at
        values = _join(
            [
                *tiles,
                _LEVELS[self.level],
                self._item_values,
                interface.last_actions[action.number],
                _pack_three(
                    not self._rose if action.is_ritual else self._refused,
                    since_look / (since_look + _LOOK_AGE_HALF),
                    since_inventory / (since_inventory + _INVENTORY_AGE_HALF),
                ),
                self._figures,
                _flags(self.news, interface.news_size),
            ]
        )
        self.news, self._refused, self._rose = 0, False, False
        actions, ground = interface.actions, _ground_mask(tiles[interface.here], self.level)
        mask = _join((actions.mask_start, ground, self._set_mask, actions.mask_end))
        # `frombuffer` would give each array objects that the garbage collector must visit.
        observation = np.ndarray(interface.layout.size, _FLOAT32, values)
        return observation, np.ndarray(len(mask), _INT8, mask)

    def _carry(self, items: Stock) -> None:
        self._items = items
        self._item_values, self._set_mask = _pocket(items)

    def _change_here(self, resource: int, change: int | None) -> None:
        here = self._interface.here
        self._tiles[here] = _changed(self._tiles[here], _FIRST_RESOURCE + resource, change)
