"""Reads what any server sends a GUI, as events.

Servers differ, and many that students write bend the protocol. The reader makes the best of each
line, and keeps one sentence on each kind of oddity. It sends nothing: where it would like to ask
about a player, it enters the question in `doubts`.
"""

import re
from collections import deque
from collections.abc import Callable

from zappy.base.text import quote
from zappy.game import events as ev
from zappy.game.picture import Picture
from zappy.game.resources import NOTHING, Resource
from zappy.game.rules.elevation import TOP_LEVEL
from zappy.game.rules.geometry import FACINGS, NORTH
from zappy.game.settings import MAX_SIDE
from zappy.game.units import MAX_FREQUENCY
from zappy.wire.gui_rituals import RitualFollower

MAX_TEAMS = 1000
#: Players and eggs, each.
MAX_THINGS = 50_000
#: Of the lines that come before the map's size, so many bytes wait for it.
MAX_EARLY_BYTES = 4 * 1024 * 1024
#: The team of a player who moves without having been announced.
UNKNOWN_TEAM = "(team not told)"
#: The ways in which a server says no to a request.
REFUSALS = (b"sbp", b"suc", b"ko")

_NUMBER = re.compile(rb"#?(-?\d{1,9})(?:\.\d+)?,?")
_ABOUT_A_PLAYER = (b"plv", b"pin", b"pex", b"pgt", b"pdr", b"pfk", b"pbc")
_NEEDS_NO_MAP = (b"msz", b"tna", b"sgt", b"sst")
_STOCK = len(Resource)
_BLANK = b" \t\r\0"
_SUCCESS = re.compile(rb"[1-9]|ok|true|success|current level|niveau actuel", re.IGNORECASE)
_FAILURE = re.compile(rb"0|-1|ko|false|fail", re.IGNORECASE)
# One move that only an answer reveals may be a push, which not every server reports.
_UNTOLD_MOVES = 3


class MapTooLarge(Exception):
    pass


class GUIReader:
    """Keeps `picture`, from the time when the map's size is known."""

    def __init__(self) -> None:
        self.picture = Picture(0, 0, 100, False, [], [], {}, {})
        #: Whether this server writes `#` before a player's number.
        self.writes_hash = False
        #: The first words of the lines that made sense.
        self.understood: set[bytes] = set()
        #: By kind, what the server did that it should not. Each reads on from "The server".
        self.oddities: dict[str, str] = {}
        #: Requests that would settle something, each a word and a player.
        self.doubts: set[tuple[bytes, int]] = set()
        #: Those pairs of which a line has come. Whoever waits for answers clears it.
        self.heard: set[tuple[bytes, int]] = set()
        self._time = 0
        self._line = b""
        self._events: list[ev.Event] = []
        #: The lines that came before the map's size. Of those on one tile, only the last is kept.
        self._early: dict[object, bytes] = {}
        self._early_bytes = self._untold_moves = 0
        self._departed: deque[int] = deque(maxlen=1000)
        self._maybe_pushed: set[int] = set()
        self._rituals = RitualFollower(self.picture, self._emit, self.note, self.doubts)
        #: For each line: how many numbers it starts with, and what reads them and the rest.
        self._readers: dict[bytes, tuple[int, Callable[..., object]]] = {
            b"msz": (2, self._size),
            b"tna": (0, self._team),
            b"sgt": (1, self._frequency),
            b"sst": (1, self._frequency),
            b"bct": (2, self._tile),
            b"pnw": (5, self._joined),
            b"ppo": (4, self._position),
            b"plv": (2, self._level),
            b"pin": (1, self._inventory),
            b"pex": (1, self._ejected),
            b"pgt": (2, lambda _, n, r: self._handled(ev.Took, n, r)),
            b"pdr": (2, lambda _, n, r: self._handled(ev.Dropped, n, r)),
            b"pfk": (1, lambda _, n: self._emit(ev.ForkStarted(self._time, n))),
            b"pdi": (1, self._gone),
            b"pbc": (1, self._spoke),
            b"pic": (3, self._ritual_started),
            b"pie": (2, self._ritual_ended),
            b"enw": (4, self._egg_laid),
            b"eht": (1, lambda *_: None),
            b"ebo": (1, self._egg_gone),
            b"edi": (1, self._egg_gone),
            b"smg": (0, lambda text: self._emit(ev.ViewersTold(self._time, text))),
            b"seg": (0, self._game_over),
        }

    @property
    def hides_moves(self) -> bool:
        """Whether players keep turning up where no `ppo` had put them."""
        return self._untold_moves >= _UNTOLD_MOVES

    def read(self, line: bytes, time: int) -> None:
        """Take in one line. Raises `MapTooLarge`."""
        self._time, self._line = time, line.strip(_BLANK)
        word, _, rest = self._line.partition(b" ")
        if not word or word in REFUSALS or self.picture.winner is not None:
            return
        if word not in self._readers:
            self.note("unknown", f"sent {quote(self._line)}, which is not in the GUI protocol")
        elif self.picture.stocks or word in _NEEDS_NO_MAP:
            try:
                self._interpret(word, rest)
            except ValueError:
                self.note(f"bad {word!r}", f"sent {quote(self._line)}, which cannot be right")
        elif self._early_bytes < MAX_EARLY_BYTES:
            key = tuple(rest.split(None, 2)[:2]) if word == b"bct" else len(self._early)
            self._early_bytes += len(self._line) - len(self._early.get(key, b""))
            self._early[key] = self._line

    def pass_time(self, time: int) -> None:
        """End the rituals whose time is up."""
        if self.picture.winner is None:
            self._rituals.pass_time(time)

    def guess_size(self) -> None:
        """Take the map's size from the tiles told so far, if any were. Raises `MapTooLarge`."""
        places = [_numbers(list(key)) for key in self._early if isinstance(key, tuple)]
        if places := [place for place in places if len(place) == 2 and min(place) >= 0]:
            self._size(b"", max(x for x, _ in places) + 1, max(y for _, y in places) + 1)

    def take_events(self) -> list[ev.Event]:
        """Return what changed since the last call."""
        events, self._events = self._events, []
        return events

    def note(self, kind: str, oddity: str) -> None:
        self.oddities.setdefault(kind, oddity)

    def _emit(self, event: ev.Event) -> None:
        self.picture.apply(event)
        self._events.append(event)

    def _interpret(self, word: bytes, rest: bytes) -> None:
        count, reader = self._readers[word]
        *words, text = [*rest.split(None, count), b""][: count + 1]
        if len(numbers := _numbers(words)) < count:
            raise ValueError
        if word in _ABOUT_A_PLAYER and numbers[0] not in self.picture.players:
            return
        reader(text, *numbers)
        self.understood.add(word)
        if word in (b"ppo", b"plv", b"pin"):
            self.doubts.discard((word, numbers[0]))
            self.heard.add((word, numbers[0]))
        self.writes_hash |= word == b"pnw" and rest.startswith(b"#")

    def _check_place(self, x: int, y: int, facing: int = NORTH, level: int = 1) -> None:
        on_map = 0 <= x < self.picture.width and 0 <= y < self.picture.height
        if not (on_map and 1 <= level <= TOP_LEVEL):
            raise ValueError
        if facing not in FACINGS:
            self.note("facing", f"sent {quote(self._line)}, but a player faces 1, 2, 3 or 4")

    def _stock(self, text: bytes) -> tuple[int, ...]:
        amounts = _numbers(words := text.split(None, _STOCK + 1)[: _STOCK + 1])
        if not amounts or len(amounts) < len(words):
            raise ValueError
        if len(amounts) != _STOCK or min(amounts) < 0:
            self.note("amounts", f"sent {quote(self._line)}, which should end in seven amounts")
        return tuple(max(0, amount) for amount in [*amounts, *NOTHING][:_STOCK])

    def _size(self, _: bytes, width: int, height: int) -> None:
        if max(width, height) > MAX_SIDE:
            raise MapTooLarge(f"its map is {width}x{height}, and the limit is {MAX_SIDE} a side")
        if min(width, height) < 1:
            raise ValueError
        if not self.picture.stocks:
            self.picture.width, self.picture.height = width, height
            self.picture.stocks = [NOTHING] * (width * height)
            early, self._early = self._early, {}
            for line in early.values():
                self.read(line, self._time)

    def _team(self, name: bytes) -> None:
        teams = self.picture.team_names
        if _name(name) not in teams:
            if len(teams) >= MAX_TEAMS or not _name(name):
                raise ValueError
            teams.append(_name(name))

    def _frequency(self, _: bytes, frequency: int) -> None:
        if not 0 < frequency <= 100 * MAX_FREQUENCY:
            raise ValueError
        if frequency != self.picture.frequency:
            self._emit(ev.FrequencyChanged(self._time, frequency))

    def _tile(self, amounts: bytes, x: int, y: int) -> None:
        self._check_place(x, y)
        if (stock := self._stock(amounts)) != self.picture.stock(x, y):
            self._emit(ev.TileChanged(self._time, x, y, stock))

    def _joined(self, team: bytes, n: int, x: int, y: int, facing: int, level: int) -> None:
        self._check_place(x, y, facing, max(1, level))
        if len(self.picture.players) >= MAX_THINGS:
            raise ValueError
        team = team or UNKNOWN_TEAM.encode()
        self._team(team)
        known = self.picture.players.get(n)
        if known and known.team == _name(team):
            # Some servers tell every GUI of all the players whenever one more GUI connects.
            self._move(n, x, y, facing)
            self._level(b"", n, max(1, level))
        else:
            figure = (n, _name(team), x, y, _facing(facing), max(1, level), NOTHING)
            self._emit(ev.Joined(self._time, *figure, ev.NOBODY, 0))

    def _position(self, _: bytes, n: int, x: int, y: int, facing: int) -> None:
        self._check_place(x, y, facing)
        if n in self.picture.players:
            self._move(n, x, y, facing)
        elif n not in self._departed:
            self.note("unannounced", f"sent {quote(self._line)} for a player that had no `pnw`")
            self._joined(b"", n, x, y, facing, 1)
            self.doubts.add((b"plv", n))

    def _move(self, n: int, x: int, y: int, facing: int) -> None:
        self._maybe_pushed.discard(n)
        old = self.picture.players[n]
        if (x, y, _facing(facing)) != (old.x, old.y, old.facing):
            self._emit(ev.Moved(self._time, n, x, y, _facing(facing)))

    def _level(self, _: bytes, n: int, level: int) -> None:
        self._check_place(0, 0, level=level)
        if level != self.picture.players[n].level:
            self._emit(ev.LevelChanged(self._time, n, level))

    def _inventory(self, rest: bytes, n: int) -> None:
        player = self.picture.players[n]
        if len(rest.split(None, _STOCK)) == _STOCK:
            x, y, stock = player.x, player.y, self._stock(rest)
            self.note("no place", f"sent {quote(self._line)}, which lacks the player's X and Y")
        else:
            *place, amounts = rest.split(None, 2) or [b""]
            x, y = _numbers(place)
            self._check_place(x, y)
            stock = self._stock(amounts)
        if (x, y) != (player.x, player.y):
            self._untold_moves += n not in self._maybe_pushed
            if self.hides_moves:
                self.note("moves", "sends no `ppo` when a player moves, so the viewer asks")
            self._move(n, x, y, player.facing)
            self.doubts.add((b"ppo", n))
        if stock != player.inventory:
            self._emit(ev.InventoryChanged(self._time, n, x, y, stock))

    def _handled(self, kind: type[ev.Took | ev.Dropped], n: int, resource: int) -> None:
        # The classic server reports a failed attempt too, with a number that is no resource.
        if 0 <= resource < _STOCK:
            self._emit(kind(self._time, n, Resource(resource)))

    def _ejected(self, _: bytes, n: int) -> None:
        self._emit(ev.Ejected(self._time, n))
        players = self.picture.players
        for other in players.values():
            if (other.x, other.y) == (players[n].x, players[n].y) and other.id != n:
                self._maybe_pushed.add(other.id)
                self.doubts.add((b"ppo", other.id))

    def _gone(self, text: bytes, n: int) -> None:
        if n in self.picture.players:
            self._departed.append(n)
            self._maybe_pushed.discard(n)
            for word in (b"ppo", b"plv", b"pin"):
                self.doubts.discard((word, n))
                self.heard.discard((word, n))
            self._emit(ev.Gone(self._time, n, ev.Cause.UNKNOWN))
        else:
            # The classic server reports an egg's death as a player's.
            self._egg_gone(text, n)

    def _spoke(self, text: bytes, n: int) -> None:
        speaker = self.picture.players[n]
        self._emit(ev.Spoke(self._time, n, speaker.x, speaker.y, text, {}))

    def _ritual_started(self, rest: bytes, x: int, y: int, _level: int) -> None:
        self._check_place(x, y)
        self._rituals.begin(self._time, x, y, _numbers(rest.split(None, MAX_THINGS)))

    def _ritual_ended(self, verdict: bytes, x: int, y: int) -> None:
        self._check_place(x, y)
        success = _SUCCESS.match(verdict)
        if not (success or _FAILURE.match(verdict)):
            raise ValueError
        if verdict not in (b"0", b"1"):
            self.note("verdict", f"sent {quote(self._line)}, which should end in 1 or 0")
        self._rituals.end(self._time, x, y, bool(success))

    def _egg_laid(self, _: bytes, egg: int, parent: int, x: int, y: int) -> None:
        self._check_place(x, y)
        if len(self.picture.eggs) >= MAX_THINGS:
            raise ValueError
        layer = self.picture.players.get(parent)
        self._emit(ev.EggLaid(self._time, egg, layer.team if layer else "", parent, x, y))

    def _egg_gone(self, _: bytes, egg: int) -> None:
        if egg in self.picture.eggs:
            self._emit(ev.EggBroken(self._time, egg))

    def _game_over(self, name: bytes) -> None:
        self._emit(ev.GameOver(self._time, _name(name) or UNKNOWN_TEAM, ev.Ending.UNKNOWN))


def _numbers(words: list[bytes]) -> list[int]:
    return [int(match[1]) for match in map(_NUMBER.fullmatch, words) if match]


def _facing(number: int) -> int:
    return number if number in FACINGS else NORTH


def _name(text: bytes) -> str:
    return text.strip().decode(errors="replace")[:255]
