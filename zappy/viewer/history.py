"""One game's history, as a browser takes it.

It is cut into segments, each a head and the events that follow it, in JSON. The head holds all
that a page needs of the time before, so a tab shows any unit from one segment, and shows the same
by whichever route it came. Only players' logs are too large for that; the head says in which
segment each goes on. Closed segments are kept packed, the oldest being forgotten past a budget.
"""

import secrets
import zlib
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from zappy.game import events as ev
from zappy.game.actions import SetHunger, SetPaused
from zappy.game.commands import Verb
from zappy.game.narration import EXPLANATIONS
from zappy.game.picture import CHANGES, Picture
from zappy.game.resources import Resource
from zappy.game.rules.elevation import REQUIREMENTS, TOP_LEVEL, WINNERS_NEEDED, mismatch
from zappy.game.rules.sets import MEAL_UNITS, STANDARD, Rules
from zappy.game.units import TICKS_PER_UNIT
from zappy.game.view import WorldView
from zappy.replay.result import Result
from zappy.viewer.caption import Caption
from zappy.viewer.news import ARRIVALS, Looked, News, PrintedLine, Reporter, TeamsNamed
from zappy.viewer.outcome import ShownMistake, ending_of, mistakes_of

LIVE_BUDGET_BYTES = 48 * 1024 * 1024
SEGMENT_TICKS = 500 * TICKS_PER_UNIT
SEGMENT_BYTES = 256 * 1024
#: The feed keeps so many rows of each topic.
FEED_ROWS = 50
#: The logs of so many players who are gone can still be found.
REMEMBERED_DEPARTURES = 1000
MAX_MARKS = 2000
MAX_SAMPLES = 400

_MAX_SEGMENTS = 20_000
_GZIP = 31
_MARKED_TOPICS = ("rituals", "deaths", "pauses", "end")
_UNSHOWN = frozenset({ev.Join, ev.Leave, ev.Submit, ev.PlayersTold})
_REMEMBERED = frozenset({ev.LevelChanged, ev.Joined, ev.Hatched, ev.Gone, ev.GameOver})
_SHOWN_ACTS = (SetHunger, SetPaused)
_LIFE: set[type[Any]] = {*ARRIVALS, ev.Abandoned, ev.Gone, ev.LevelChanged, PrintedLine}
_RITUALS: set[type[Any]] = {ev.RitualStarted, ev.RitualEnded}
_REPLIES: set[type[Any]] = {ev.Overflowed, ev.Pushed, Looked, *ev.Reply.__subclasses__()}
# Another server tells no replies, so there a player's log shows their effects.
_EFFECTS: set[type[Any]] = {ev.Moved, ev.Took, ev.Dropped, ev.Spoke, ev.Ejected, ev.ForkStarted}

encode = msgspec.json.Encoder().encode


@dataclass
class Segment:
    index: int
    start: int
    head: bytes
    #: Runs of events in JSON, without brackets.
    chunks: list[bytes] = field(default_factory=list)
    size: int = 0

    def events(self, first_chunk: int = 0) -> bytes:
        return b"[%b]" % b",".join(self.chunks[first_chunk:])

    def packed(self) -> bytes:
        text = b'{"head":%b,"events":%b}' % (self.head, self.events())
        return zlib.compress(text, 1, _GZIP)


class ChartSample(NamedTuple):
    time: int
    #: For each team: best living level, players, food carried.
    teams: list[tuple[int, int, int]]


class Overview:
    """Keeps the marks on a game's timeline, and the samples behind its charts, within bounds."""

    def __init__(self, world: WorldView) -> None:
        self.marks: deque[News] = deque(maxlen=MAX_MARKS)
        self.marks_ever = 0
        self.samples: list[ChartSample] = []
        #: Ticks between samples. It doubles whenever every second sample is dropped.
        self.interval = 20 * TICKS_PER_UNIT
        self._world = world

    def note(self, news: News) -> None:
        if news.topic in _MARKED_TOPICS:
            self.marks.append(news)
            self.marks_ever += 1

    def sample(self, time: int, final: bool = False) -> None:
        """Take a sample, if one is due."""
        if self.samples and not final and time < self.samples[-1].time + self.interval:
            return
        totals = dict.fromkeys(self._world.team_names, (0, 0, 0))
        for player in self._world.players.values():
            level, players, food = totals[player.team]
            carried = player.inventory[Resource.FOOD]
            totals[player.team] = (max(level, player.level), players + 1, food + carried)
        if len(self.samples) >= MAX_SAMPLES:
            del self.samples[1::2]
            self.interval *= 2
        self.samples.append(ChartSample(time, list(totals.values())))


class _Memory:
    """What a page shows of the past, beside the world itself."""

    def __init__(self) -> None:
        self.feed: defaultdict[str, deque[News]] = defaultdict(lambda: deque(maxlen=FEED_ROWS))
        #: For each team and level, when a player of the team first had it.
        self.reached: defaultdict[str, dict[int, int]] = defaultdict(dict)
        #: For each player, the last segment with a line of its log. None stands for the printed
        #: lines that may be anybody's.
        self.trails: dict[int | None, int] = {}
        self._departed: deque[int] = deque()
        self._forgot_somebody = False

    def note_departure(self, player: int, world: WorldView) -> None:
        self._departed.append(player)
        if len(self._departed) > REMEMBERED_DEPARTURES:
            self._forgot_somebody = True
            # Some servers give a dead player's number to a new one.
            if (oldest := self._departed.popleft()) not in world.players:
                self.trails.pop(oldest, None)

    def head(self, world: Picture, start: int) -> bytes:
        return encode(
            {
                "time": start,
                "world": world,
                "feed": {topic: list(rows) for topic, rows in self.feed.items()},
                "reached": self.reached,
                "trails": {"any" if n is None else str(n): at for n, at in self.trails.items()},
                "forgotSomebody": self._forgot_somebody,
            }
        )


class GameHistory:
    """Stores one game's events in segments, with its overview, for all the tabs that watch it."""

    def __init__(
        self,
        opening: WorldView,
        rules: Rules | None,
        title: str,
        caption: Caption | None = None,
        budget: float = LIVE_BUDGET_BYTES,
    ) -> None:
        """`rules` is None for another server's game, whose rules are not known."""
        self.id = secrets.token_hex(6)
        #: As the events so far have left it.
        self.world = Picture.of(opening)
        self.now = 0
        self.ended = False
        self.mistakes: list[ShownMistake] = []
        self.overview = Overview(self.world)
        self._caption = caption or Caption()
        self._logged = _LIFE | _RITUALS | (_EFFECTS if rules is None else _REPLIES)
        self.facts = rule_facts(rules) | {
            "width": opening.width,
            "height": opening.height,
            "explained": rules is not None,
            "reasons": {str(reason): text for reason, text in EXPLANATIONS.items()},
            "feedRows": FEED_ROWS,
            "title": title,
            "caption": self._caption,
            "logged": sorted(kind.__struct_config__.tag for kind in self._logged),
        }
        self._readers = Reporter(self.world).readers
        self._memory = _Memory()
        for player in opening.players.values():
            self._memory.reached[player.team][player.level] = 0
        self._ending = ev.Ending.UNKNOWN
        self._last_event_time = 0
        #: Start and gzipped JSON of the closed segments, which end just before `open`.
        self.closed: deque[tuple[int, bytes]] = deque()
        self._room = budget
        self.open = Segment(0, 0, self._memory.head(self.world, 0))
        #: Kept whole a while longer, for tabs that have not had its end.
        self.previous: Segment | None = None
        self.overview.sample(0)

    @property
    def first_index(self) -> int:
        return self.open.index - len(self.closed)

    def add(self, events: Iterable[ev.Event | PrintedLine], now: int) -> None:
        """Store events, up to the tick `now`. Nothing is added once the game has ended."""
        if self.ended:
            return
        self.now = now
        self._store(events)
        self.overview.sample(now)
        segment = self.open
        # A segment is worth its head only once it holds a fair share of events.
        aged = now - segment.start >= SEGMENT_TICKS and segment.size > len(segment.head) // 4
        if aged or segment.size > max(SEGMENT_BYTES, len(segment.head)):
            self.close_segment()

    def learn_teams(self, names: Sequence[str]) -> None:
        """Take in the teams that another server names late, before any player of theirs."""
        if len(names) > len(self.world.team_names) and not self.ended:
            self.world.team_names = list(names)
            self._store([TeamsNamed(self.now, list(names))])

    def end(self, result: Result | None) -> None:
        """Say how the game ended. Without a result, it is as its `GameOver` event said."""
        if self.ended:
            return
        self.ended = True
        reason, teams = (result.reason, result.teams) if result else (self._ending, [])
        self._store([ending_of(self.now, self.world, reason, teams, self._caption.name_of)])
        self.overview.sample(self.now, final=True)
        self.mistakes = mistakes_of(result) if result else []

    def close_segment(self) -> None:
        self.closed.append((self.open.start, self.open.packed()))
        self._room -= len(self.closed[-1][1])
        while self._room < 0 or (len(self.closed) > _MAX_SEGMENTS and self._room < float("inf")):
            self._room += len(self.closed.popleft()[1])
        start = self._last_event_time
        following = Segment(self.open.index + 1, start, self._memory.head(self.world, start))
        self.previous, self.open = self.open, following

    def _store(self, events: Iterable[Any]) -> None:
        readers, logged, trails = self._readers, self._logged, self._memory.trails
        segment, change_world = self.open, self.world.apply
        shown: list[Any] = []
        for event in events:
            kind = type(event)
            if kind in _UNSHOWN or (kind is ev.Operate and type(event.action) not in _SHOWN_ACTS):
                continue
            shown.append(told := readers[kind](event) if kind in readers else event)
            if type(told) is News:
                self._memory.feed[told.topic].append(told)
                self.overview.note(told)
            if kind in CHANGES:
                change_world(event)
                if kind in _REMEMBERED:
                    self._remember(event)
            if kind in _RITUALS:
                involved = event.players if kind is ev.RitualStarted else event.failed
                trails.update(dict.fromkeys(involved, segment.index))
            elif kind in logged:
                trails[event.player] = segment.index
        if shown:
            self._last_event_time = shown[-1].time
            segment.chunks.append(encode(shown)[1:-1])
            segment.size += len(segment.chunks[-1])

    def _remember(self, event: Any) -> None:
        if type(event) is ev.Gone:
            self._memory.note_departure(event.player, self.world)
        elif type(event) is ev.GameOver:
            self._ending = event.ending
        else:
            player = self.world.players[event.player]
            self._memory.reached[player.team].setdefault(player.level, event.time)


def rule_facts(rules: Rules | None) -> dict[str, object]:
    """Return what a page must know of the rules. Where they are unknown, it gets the usual ones."""
    assumed = rules or STANDARD
    return {
        "rules": rules and rules.name,
        "ritualUnits": assumed.durations[Verb.INCANTATION],
        "exactRituals": assumed.ritual_shortfall is mismatch,
        "ritualBinds": assumed.ritual_binds,
        "ritualOutlivesTheDead": assumed.ritual_outlives_the_dead,
        "mealUnits": MEAL_UNITS,
        "lastMealKills": assumed.last_meal_kills,
        "topLevel": TOP_LEVEL,
        "winnersNeeded": WINNERS_NEEDED,
        "requirements": {level: need._asdict() for level, need in REQUIREMENTS.items()},
    }
