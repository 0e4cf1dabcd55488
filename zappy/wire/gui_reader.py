"""Reads what any server sends a GUI, as events.

Servers differ, and many that students write bend the protocol. The reader makes the best of each
line, and keeps one sentence on each kind of oddity. It sends nothing: where it would like to ask
about a player, it enters the question in `questions`.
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
from zappy.wire.gui_forms import REFUSALS, GUILine, read_gui_line
from zappy.wire.gui_rituals import RitualFollower
from zappy.wire.reading import PADDING

MAX_TEAMS = 1000
#: Players and eggs, each.
MAX_THINGS = 50_000
#: Of the lines that come before the map's size, so many bytes wait for it.
MAX_EARLY_BYTES = 4 * 1024 * 1024
#: The team of a player who moves without having been announced.
UNKNOWN_TEAM = "(team not told)"

_ABOUT_A_PLAYER = ("plv", "pin", "pex", "pgt", "pdr", "pfk", "pbc")
_NEEDS_NO_MAP = ("msz", "tna", "sgt", "sst")
_STOCK = len(Resource)
# More comes only of an unsigned count that went below 0.
_MOST_AMOUNT = 999_999_999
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
        self.understood: set[str] = set()
        #: By kind, what the server did that it should not. Each reads on from "The server".
        self.oddities: dict[str, str] = {}
        #: Requests that would settle something, each a word and a player.
        self.questions: set[tuple[str, int]] = set()
        #: Those pairs of which a line has come. Whoever waits for answers clears it.
        self.heard: set[tuple[str, int]] = set()
        self._time = 0
        self._line = b""
        self._events: list[ev.Event] = []
        #: The lines that came before the map's size. Of those on one tile, only the last is kept.
        self._early: dict[object, bytes] = {}
        self._early_bytes = self._untold_moves = 0
        self._departed: deque[int] = deque(maxlen=1000)
        self._maybe_pushed: set[int] = set()
        self._rituals = RitualFollower(self.picture, self._emit, self.note, self.questions)
        #: For each line: how many numbers it cannot do without, and what takes it with those.
        self._readers: dict[str, tuple[int, Callable[..., object]]] = {
            "msz": (2, self._size),
            "tna": (0, lambda line: self._add_team(line.text)),
            "sgt": (1, self._frequency),
            "sst": (1, self._frequency),
            "bct": (2, self._tile),
            "pnw": (5, lambda line, *numbers: self._joined(line.text, *numbers)),
            "ppo": (4, self._position),
            "plv": (2, self._level),
            "pin": (1, self._inventory),
            "pex": (1, self._ejected),
            "pgt": (2, lambda _, n, r: self._handled(ev.Took, n, r)),
            "pdr": (2, lambda _, n, r: self._handled(ev.Dropped, n, r)),
            "pfk": (1, lambda _, n: self._emit(ev.ForkStarted(self._time, n))),
            "pdi": (1, self._gone),
            "pbc": (1, self._spoke),
            "pic": (3, self._ritual_started),
            "pie": (2, self._ritual_ended),
            "enw": (4, self._egg_laid),
            "eht": (1, lambda *_: None),
            "ebo": (1, self._egg_gone),
            "edi": (1, self._egg_gone),
            "smg": (0, lambda line: self._emit(ev.ViewersTold(self._time, line.text))),
            "seg": (0, self._game_over),
        }

    @property
    def hides_moves(self) -> bool:
        """Whether players keep turning up where no `ppo` had put them."""
        return self._untold_moves >= _UNTOLD_MOVES

    def read(self, line: bytes, time: int) -> None:
        """Take in one line. Raises `MapTooLarge`."""
        self._time, self._line = time, line.strip(PADDING)
        told = read_gui_line(line).value
        if not (word := told.word) or word in REFUSALS or self.picture.winner is not None:
            return
        if word not in self._readers:
            self.note("unknown", f"sent {quote(self._line)}, which is not in the GUI protocol")
        elif self.picture.stocks or word in _NEEDS_NO_MAP:
            try:
                self._interpret(told)
            except ValueError:
                self.note(f"bad {word!r}", f"sent {quote(self._line)}, which cannot be right")
        elif self._early_bytes < MAX_EARLY_BYTES:
            key = told.numbers[:2] if word == "bct" else len(self._early)
            self._early_bytes += len(self._line) - len(self._early.get(key, b""))
            self._early[key] = self._line

    def pass_time(self, time: int) -> None:
        """End the rituals whose time is up."""
        if self.picture.winner is None:
            self._rituals.pass_time(time)

    def guess_size(self) -> None:
        """Take the map's size from the tiles told so far, if any were. Raises `MapTooLarge`."""
        places = [key for key in self._early if isinstance(key, tuple)]
        if places := [place for place in places if len(place) == 2 and min(place) >= 0]:
            self._size(None, max(x for x, _ in places) + 1, max(y for _, y in places) + 1)

    def take_events(self) -> list[ev.Event]:
        """Return what changed since the last call."""
        events, self._events = self._events, []
        return events

    def note(self, kind: str, oddity: str) -> None:
        self.oddities.setdefault(kind, oddity)

    def _emit(self, event: ev.Event) -> None:
        self.picture.apply(event)
        self._events.append(event)

    def _interpret(self, line: GUILine) -> None:
        word, numbers = line.word, line.numbers
        count, reader = self._readers[word]
        if len(numbers) < count:
            raise ValueError
        if word in _ABOUT_A_PLAYER and numbers[0] not in self.picture.players:
            return
        reader(line, *numbers[:count])
        self.understood.add(word)
        if word in ("ppo", "plv", "pin"):
            self.questions.discard((word, numbers[0]))
            self.heard.add((word, numbers[0]))
        self.writes_hash |= word == "pnw" and self._line.split(None, 1)[1].startswith(b"#")

    def _check_place(self, x: int, y: int, facing: int = NORTH, level: int = 1) -> None:
        on_map = 0 <= x < self.picture.width and 0 <= y < self.picture.height
        if not (on_map and 1 <= level <= TOP_LEVEL):
            raise ValueError
        if facing not in FACINGS:
            self.note("facing", f"sent {quote(self._line)}, but a player faces 1, 2, 3 or 4")

    def _stock(self, line: GUILine, first: int) -> tuple[int, ...]:
        """Return the amounts that start at a line's number with the index `first`."""
        amounts = line.numbers[first:]
        if not amounts or (line.text and len(amounts) <= _STOCK) or max(amounts) > _MOST_AMOUNT:
            raise ValueError
        if len(amounts) != _STOCK or min(amounts) < 0:
            self.note("amounts", f"sent {quote(self._line)}, which should end in seven amounts")
        return tuple(max(0, amount) for amount in [*amounts, *NOTHING][:_STOCK])

    def _size(self, _: object, width: int, height: int) -> None:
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

    def _add_team(self, name: bytes) -> None:
        teams = self.picture.team_names
        if _name(name) not in teams:
            if len(teams) >= MAX_TEAMS or not _name(name):
                raise ValueError
            teams.append(_name(name))

    def _frequency(self, _: object, frequency: int) -> None:
        if not 0 < frequency <= 100 * MAX_FREQUENCY:
            raise ValueError
        if frequency != self.picture.frequency:
            self._emit(ev.FrequencyChanged(self._time, frequency))

    def _tile(self, line: GUILine, x: int, y: int) -> None:
        self._check_place(x, y)
        if (stock := self._stock(line, 2)) != self.picture.stock(x, y):
            self._emit(ev.TileChanged(self._time, x, y, stock))

    def _joined(self, team: bytes, n: int, x: int, y: int, facing: int, level: int) -> None:
        self._check_place(x, y, facing, max(1, level))
        if len(self.picture.players) >= MAX_THINGS:
            raise ValueError
        team = team or UNKNOWN_TEAM.encode()
        self._add_team(team)
        known = self.picture.players.get(n)
        if known and known.team == _name(team):
            # Some servers tell every GUI of all the players whenever one more GUI connects.
            self._move(n, x, y, facing)
            self._level(None, n, max(1, level))
        else:
            figure = (n, _name(team), x, y, _facing(facing), max(1, level), NOTHING)
            self._emit(ev.Joined(self._time, *figure, ev.NOBODY, 0))

    def _position(self, _: object, n: int, x: int, y: int, facing: int) -> None:
        self._check_place(x, y, facing)
        if n in self.picture.players:
            self._move(n, x, y, facing)
        elif n not in self._departed:
            self.note("unannounced", f"sent {quote(self._line)} for a player that had no `pnw`")
            self._joined(b"", n, x, y, facing, 1)
            self.questions.add(("plv", n))

    def _move(self, n: int, x: int, y: int, facing: int) -> None:
        self._maybe_pushed.discard(n)
        old = self.picture.players[n]
        if (x, y, _facing(facing)) != (old.x, old.y, old.facing):
            self._emit(ev.Moved(self._time, n, x, y, _facing(facing)))

    def _level(self, _: object, n: int, level: int) -> None:
        self._check_place(0, 0, level=level)
        if level != self.picture.players[n].level:
            self._emit(ev.LevelChanged(self._time, n, level))

    def _inventory(self, line: GUILine, n: int) -> None:
        player = self.picture.players[n]
        if len(line.numbers) == 1 + _STOCK:
            x, y, stock = player.x, player.y, self._stock(line, 1)
            self.note("no place", f"sent {quote(self._line)}, which lacks the player's X and Y")
        else:
            x, y = line.numbers[1:3]
            self._check_place(x, y)
            stock = self._stock(line, 3)
        if (x, y) != (player.x, player.y):
            self._untold_moves += n not in self._maybe_pushed
            if self.hides_moves:
                self.note("moves", "sends no `ppo` when a player moves, so the viewer asks")
            self._move(n, x, y, player.facing)
            self.questions.add(("ppo", n))
        if stock != player.inventory:
            self._emit(ev.InventoryChanged(self._time, n, x, y, stock))

    def _handled(self, kind: type[ev.Took | ev.Dropped], n: int, resource: int) -> None:
        # The classic server reports a failed attempt too, with a number that is no resource.
        if 0 <= resource < _STOCK:
            self._emit(kind(self._time, n, Resource(resource)))

    def _ejected(self, _: object, n: int) -> None:
        self._emit(ev.Ejected(self._time, n))
        players = self.picture.players
        for other in players.values():
            if (other.x, other.y) == (players[n].x, players[n].y) and other.id != n:
                self._maybe_pushed.add(other.id)
                self.questions.add(("ppo", other.id))

    def _gone(self, _: object, n: int) -> None:
        if n in self.picture.players:
            self._departed.append(n)
            self._maybe_pushed.discard(n)
            for word in ("ppo", "plv", "pin"):
                self.questions.discard((word, n))
                self.heard.discard((word, n))
            self._emit(ev.Gone(self._time, n, ev.Cause.UNKNOWN))
        else:
            # The classic server reports an egg's death as a player's.
            self._egg_gone(None, n)

    def _spoke(self, line: GUILine, n: int) -> None:
        speaker = self.picture.players[n]
        self._emit(ev.Spoke(self._time, n, speaker.x, speaker.y, line.text, {}))

    def _ritual_started(self, line: GUILine, x: int, y: int, _level: int) -> None:
        self._check_place(x, y)
        self._rituals.begin(self._time, x, y, list(line.numbers[3:]))

    def _ritual_ended(self, line: GUILine, x: int, y: int) -> None:
        self._check_place(x, y)
        verdict = b" ".join([*(b"%d" % each for each in line.numbers[2:]), line.text]).strip()
        success = _SUCCESS.match(verdict)
        if not (success or _FAILURE.match(verdict)):
            raise ValueError
        if verdict not in (b"0", b"1"):
            self.note("verdict", f"sent {quote(self._line)}, which should end in 1 or 0")
        self._rituals.end(self._time, x, y, bool(success))

    def _egg_laid(self, _: object, egg: int, parent: int, x: int, y: int) -> None:
        self._check_place(x, y)
        if len(self.picture.eggs) >= MAX_THINGS:
            raise ValueError
        layer = self.picture.players.get(parent)
        self._emit(ev.EggLaid(self._time, egg, layer.team if layer else "", parent, x, y))

    def _egg_gone(self, _: object, egg: int) -> None:
        if egg in self.picture.eggs:
            self._emit(ev.EggBroken(self._time, egg))

    def _game_over(self, line: GUILine) -> None:
        self._emit(ev.GameOver(self._time, _name(line.text) or UNKNOWN_TEAM, ev.Ending.UNKNOWN))


def _facing(number: int) -> int:
    return number if number in FACINGS else NORTH


def _name(text: bytes) -> str:
    return text.strip().decode(errors="replace")[:255]
