"""Reads what any server sends a GUI, as events. Servers differ, so it forgives what it can."""

import re
from collections.abc import Callable

from zappy.game import events as ev
from zappy.game.elevation import TOP_LEVEL
from zappy.game.geometry import FACINGS
from zappy.game.picture import Picture
from zappy.game.resources import NOTHING, Resource
from zappy.game.settings import MAX_SIDE

MAX_TEAMS = 1000
#: Players, eggs and rituals, each.
MAX_THINGS = 50_000

_NUMBER = re.compile(rb"#?(-?\d{1,9})")
_ABOUT_A_PLAYER = (b"ppo", b"plv", b"pin", b"pex", b"pgt", b"pdr", b"pfk", b"pdi", b"pbc")
_STOCK = len(Resource)


class MapTooLarge(Exception):
    pass


class GUIReader:
    """Keeps `picture`, from the first `msz` on. A line that makes no sense is skipped."""

    def __init__(self) -> None:
        self.picture = Picture(0, 0, 100, False, [], [], {}, {})
        #: Whether this server writes `#` before a number, and so will want it in requests.
        self.writes_hash = False
        self._time = 0
        self._rituals: dict[tuple[int, int], ev.RitualStarted] = {}
        #: For each line: how many numbers it starts with, and what reads them and the rest.
        self._readers: dict[bytes, tuple[int, Callable[..., ev.Event | None]]] = {
            b"msz": (2, self._size),
            b"tna": (0, self._team),
            b"sgt": (1, self._frequency),
            b"sst": (1, self._frequency),
            b"bct": (2 + _STOCK, self._tile),
            b"pnw": (5, self._joined),
            b"ppo": (4, self._moved),
            b"plv": (2, self._level),
            b"pin": (3 + _STOCK, self._inventory),
            b"pex": (1, lambda _, n: ev.Ejected(self._time, n)),
            b"pgt": (2, lambda _, n, r: ev.Took(self._time, n, Resource(r))),
            b"pdr": (2, lambda _, n, r: ev.Dropped(self._time, n, Resource(r))),
            b"pfk": (1, lambda _, n: ev.ForkStarted(self._time, n)),
            b"pdi": (1, lambda _, n: ev.Gone(self._time, n, ev.Cause.UNKNOWN)),
            b"pbc": (1, self._spoke),
            b"pic": (3, self._ritual_started),
            b"pie": (3, self._ritual_ended),
            b"enw": (4, self._egg_laid),
            b"ebo": (1, self._egg_gone),
            b"edi": (1, self._egg_gone),
            b"smg": (0, lambda text: ev.ViewersTold(self._time, text)),
            b"seg": (0, lambda name: ev.GameOver(self._time, _name(name), ev.Ending.UNKNOWN)),
        }

    def read(self, line: bytes, time: int) -> ev.Event | None:
        """Return what changed, if anything did. Raises `MapTooLarge`."""
        word, _, rest = line.partition(b" ")
        if word not in self._readers:
            return None
        self._time = time
        count, reader = self._readers[word]
        *words, text = [*rest.split(None, count), b""][: count + 1]
        numbers = [int(match[1]) for match in map(_NUMBER.fullmatch, words) if match]
        if len(numbers) < count:
            return None
        self.writes_hash |= word == b"pnw" and rest.startswith(b"#")
        if word in _ABOUT_A_PLAYER and numbers[0] not in self.picture.players:
            # The classic server reports an egg's death as a player's.
            event = self._egg_gone(text, numbers[0]) if word == b"pdi" else None
        else:
            try:
                event = reader(text, *numbers)
            except ValueError:
                return None
        if event is not None:
            self.picture.apply(event)
        return event

    def _check_place(self, x: int, y: int, facing: int = FACINGS[0], level: int = 1) -> None:
        on_map = 0 <= x < self.picture.width and 0 <= y < self.picture.height
        if not (on_map and facing in FACINGS and 1 <= level <= TOP_LEVEL):
            raise ValueError

    def _size(self, _: bytes, width: int, height: int) -> None:
        if max(width, height) > MAX_SIDE:
            raise MapTooLarge(f"its map is {width}x{height}, and the limit is {MAX_SIDE} a side")
        if not self.picture.stocks and min(width, height) > 0:
            self.picture.width, self.picture.height = width, height
            self.picture.stocks = [NOTHING] * (width * height)

    def _team(self, name: bytes) -> None:
        teams = self.picture.team_names
        if _name(name) not in teams:
            if len(teams) >= MAX_TEAMS:
                raise ValueError
            teams.append(_name(name))

    def _frequency(self, _: bytes, frequency: int) -> ev.Event | None:
        changed = 0 < frequency != self.picture.frequency
        return ev.FrequencyChanged(self._time, frequency) if changed else None

    def _tile(self, _: bytes, x: int, y: int, *stock: int) -> ev.Event | None:
        self._check_place(x, y)
        changed = stock != self.picture.stock(x, y)
        return ev.TileChanged(self._time, x, y, stock) if changed else None

    def _joined(self, team: bytes, n: int, x: int, y: int, facing: int, level: int) -> ev.Event:
        self._check_place(x, y, facing, level)
        if len(self.picture.players) >= MAX_THINGS:
            raise ValueError
        self._team(team)
        return ev.Joined(self._time, n, _name(team), x, y, facing, level, NOTHING, ev.NOBODY, 0)

    def _moved(self, _: bytes, n: int, x: int, y: int, facing: int) -> ev.Event | None:
        self._check_place(x, y, facing)
        old = self.picture.players[n]
        changed = (x, y, facing) != (old.x, old.y, old.facing)
        return ev.Moved(self._time, n, x, y, facing) if changed else None

    def _level(self, _: bytes, n: int, level: int) -> ev.Event | None:
        self._check_place(0, 0, level=level)
        changed = level != self.picture.players[n].level
        return ev.LevelChanged(self._time, n, level) if changed else None

    def _inventory(self, _: bytes, n: int, x: int, y: int, *stock: int) -> ev.Event | None:
        changed = stock != self.picture.players[n].inventory
        return ev.InventoryChanged(self._time, n, x, y, stock) if changed else None

    def _spoke(self, text: bytes, n: int) -> ev.Event:
        speaker = self.picture.players[n]
        return ev.Spoke(self._time, n, speaker.x, speaker.y, text, {})

    def _ritual_started(self, rest: bytes, x: int, y: int, level: int) -> ev.Event:
        self._check_place(x, y)
        known = self.picture.players
        players = [number for number in map(int, _NUMBER.findall(rest)) if number in known]
        if not players or len(self._rituals) >= MAX_THINGS:
            raise ValueError
        # Servers disagree on whether `level` is the old one or the new.
        ritual = ev.RitualStarted(self._time, x, y, known[players[0]].level, players[0], players)
        self._rituals[x, y] = ritual
        return ritual

    def _ritual_ended(self, _: bytes, x: int, y: int, success: int) -> ev.Event | None:
        if (ritual := self._rituals.pop((x, y), None)) is None:
            return None
        players = [number for number in ritual.players if number in self.picture.players]
        outcome = (players, [], "") if success else ([], players, "the server gives no reason")
        return ev.RitualEnded(self._time, x, y, ritual.level, ritual.caller, *outcome)

    def _egg_laid(self, _: bytes, egg: int, parent: int, x: int, y: int) -> ev.Event:
        self._check_place(x, y)
        if len(self.picture.eggs) >= MAX_THINGS:
            raise ValueError
        layer = self.picture.players.get(parent)
        return ev.EggLaid(self._time, egg, layer.team if layer else "", parent, x, y)

    def _egg_gone(self, _: bytes, egg: int) -> ev.Event | None:
        return ev.EggBroken(self._time, egg) if egg in self.picture.eggs else None


def _name(text: bytes) -> str:
    return text.strip().decode(errors="replace")[:255]
