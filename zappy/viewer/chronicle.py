"""One game's history, as a browser takes it.

It is cut into segments, each a snapshot and the events that follow it, in JSON. A tab can thus
show any moment from one segment, and needs to hold only a few. Closed segments are kept packed,
the oldest being forgotten past a budget.
"""

import secrets
import zlib
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec

from zappy.game import events as ev
from zappy.game.commands import Verb
from zappy.game.elevation import REQUIREMENTS, TOP_LEVEL, WINNERS_NEEDED, mismatch
from zappy.game.narration import EXPLANATIONS
from zappy.game.picture import Picture
from zappy.game.rules import MEAL_UNITS, STANDARD, Rules
from zappy.game.units import TICKS_PER_UNIT
from zappy.game.view import WorldView
from zappy.viewer.overview import Overview

LIVE_BUDGET_BYTES = 48 * 1024 * 1024
SEGMENT_TICKS = 500 * TICKS_PER_UNIT
SEGMENT_BYTES = 256 * 1024
SHOWN_TEXT_BYTES = 300

_MAX_SEGMENTS = 20_000
_GZIP = 31
_UNSHOWN = frozenset({ev.Join, ev.Leave, ev.Submit, ev.Operate})
_NEEDS_A_LOOK = frozenset(
    {ev.Saw, ev.Spoke, ev.Proclaimed, ev.Joined, ev.Hatched, ev.Ate, ev.Gone}
    | {ev.RitualStarted, ev.RitualEnded, ev.GameOver}
)

encode = msgspec.json.Encoder().encode


@dataclass
class Segment:
    index: int
    start: int
    snapshot: bytes
    #: Runs of events in JSON, without brackets.
    chunks: list[bytes] = field(default_factory=list)
    size: int = 0

    def events(self, first_chunk: int = 0) -> bytes:
        return b"[%b]" % b",".join(self.chunks[first_chunk:])

    def packed(self) -> bytes:
        text = b'{"snapshot":%b,"events":%b}' % (self.snapshot, self.events())
        return zlib.compress(text, 1, _GZIP)


class Chronicle:
    def __init__(
        self, world: WorldView, rules: Rules | None, title: str, budget: float = LIVE_BUDGET_BYTES
    ) -> None:
        """`world` must be up to date after each batch. Another server's `rules` are None."""
        self.id = secrets.token_hex(6)
        self.world = world
        self.now = 0
        self.overview = Overview(world)
        self.facts = _facts(world, rules, title)
        #: Start and gzipped JSON of the closed segments, which end just before `open`.
        self.closed: deque[tuple[int, bytes]] = deque()
        self._room = budget
        self._teams = {player.id: player.team for player in world.players.values()}
        self._last_meals: dict[int, int] = {}
        self._rituals: list[ev.RitualStarted] = []
        self.open = self._new_segment(0)
        #: Kept whole a while longer, for tabs that have not had its end.
        self.previous: Segment | None = None
        self.overview.sample(0)

    @property
    def first_index(self) -> int:
        return self.open.index - len(self.closed)

    def add(self, events: Sequence[ev.Event], now: int) -> None:
        """`now` is the time that `world` has reached."""
        self.now = now
        shown = [
            self._noted(event) if type(event) in _NEEDS_A_LOOK else event
            for event in events
            if type(event) not in _UNSHOWN
        ]
        segment = self.open
        if shown:
            segment.chunks.append(encode(shown)[1:-1])
            segment.size += len(segment.chunks[-1])
        self.overview.sample(now, final=self.world.winner is not None)
        # A segment is worth its snapshot only once it holds a fair share of events.
        aged = now - segment.start >= SEGMENT_TICKS and segment.size > len(segment.snapshot) // 4
        if aged or segment.size > max(SEGMENT_BYTES, len(segment.snapshot)):
            self.close_segment()

    def close_segment(self) -> None:
        self.closed.append((self.open.start, self.open.packed()))
        self._room -= len(self.closed[-1][1])
        while self._room < 0 or (len(self.closed) > _MAX_SEGMENTS and self._room < float("inf")):
            self._room += len(self.closed.popleft()[1])
        self.previous, self.open = self.open, self._new_segment(self.open.index + 1)

    def _new_segment(self, index: int) -> Segment:
        state = {
            "picture": Picture.of(self.world),
            "meals": self._last_meals,
            "rituals": self._rituals,
        }
        return Segment(index, self.now, encode(state))

    def _noted(self, event: ev.Event) -> ev.Event:
        """Remember what snapshots need, and leave out what no tab shows."""
        match event:
            case ev.Saw():
                return ev.Done(event.time, event.player, event.command)
            case ev.Ate():
                self._last_meals[event.player] = event.time
            case ev.Spoke(time, player, x, y, text):
                return ev.Spoke(time, player, x, y, text[:SHOWN_TEXT_BYTES], {})
            case ev.Joined() | ev.Hatched():
                self._teams[event.player] = event.team
                self._last_meals[event.player] = event.time
            case ev.Gone():
                self.overview.mark(event, self._teams)
                self._teams.pop(event.player, None)
                self._last_meals.pop(event.player, None)
            case ev.RitualStarted():
                self._rituals = [*self._others(event), event]
            case ev.RitualEnded():
                self._rituals = self._others(event)
                self.overview.mark(event, self._teams)
            case ev.GameOver():
                self.overview.mark(event, self._teams)
        return event

    def _others(self, ritual: ev.RitualStarted | ev.RitualEnded) -> list[ev.RitualStarted]:
        same = (ritual.x, ritual.y, ritual.caller)
        return [each for each in self._rituals if (each.x, each.y, each.caller) != same]


def _facts(world: WorldView, rules: Rules | None, title: str) -> dict[str, object]:
    return {
        "title": title,
        "width": world.width,
        "height": world.height,
        "explained": rules is not None,
        "ritualUnits": (rules or STANDARD).durations[Verb.INCANTATION],
        "exactRituals": (rules or STANDARD).ritual_shortfall is mismatch,
        "mealUnits": MEAL_UNITS,
        "lastMealKills": (rules or STANDARD).last_meal_kills,
        "topLevel": TOP_LEVEL,
        "winnersNeeded": WINNERS_NEEDED,
        "requirements": {level: need._asdict() for level, need in REQUIREMENTS.items()},
        "reasons": {str(reason): text for reason, text in EXPLANATIONS.items()},
    }
