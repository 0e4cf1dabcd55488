"""Books each moment of one team's game to a level and a cause.

The level is the highest that the team has reached. While its ritual is in progress, time goes to
that. Otherwise it is shared among the players who are at work, and each one's share goes to the
team's obstacle, unless it turns out to have been spent on food, on a stone for a later ritual, on
a pause or on a refused command.

The obstacle depends on how many rose together later. So the game is first cut into periods, and
`settle` books them once it is over. Times are ticks.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from zappy.game.resources import Resource
from zappy.game.rules.elevation import TOP_LEVEL, shortfall
from zappy.game.rules.sets import Rules
from zappy.game.units import TICKS_PER_UNIT
from zappy.game.view import WorldView
from zappy.replay.explain.lives import Life
from zappy.replay.explain.obstacles import DelayCause, Situation, Tile, find_obstacle

#: A player with no command for longer than this is waiting on purpose, not pausing.
LONGEST_PAUSE = 60 * TICKS_PER_UNIT
#: Food up to this much for each player is a sensible reserve.
RESERVE = 10
#: A player that stands still is still calling, if its last call is no older than this.
_BETWEEN_CALLS = 300 * TICKS_PER_UNIT
_SHORT_OF_LEADERS = (DelayCause.PLAYERS_BEHIND, DelayCause.PLAYERS_STARVED)


class Example(NamedTuple):
    """The best moment at which to see a cause."""

    #: What ranks it among others. For an obstacle, the length of the stretch that begins then.
    weight: int
    time: int
    detail: str
    #: The one player whom all the others waited for at the stretch's end, if there is one.
    latecomer: int | None = None
    is_a_stretch: bool = False


@dataclass(eq=False)
class _Ritual:
    level: int
    since: int
    #: If it failed, why.
    failure: DelayCause | None = None


@dataclass(slots=True)
class _Period:
    """A time for which the team stands much as it did at its start."""

    start: int
    situation: Situation
    at_work: int
    ritual: _Ritual | None
    #: When the last command ended, if nobody is at work.
    idle_since: int
    end: int = 0
    #: The ticks of single players that have turned out to be spent on something else.
    claims: dict[DelayCause, int] = field(default_factory=dict)


class Ledger:
    """The ticks that one team spent, by level and cause, with an example of each cause."""

    def __init__(self, team: str, world: WorldView, rules: Rules) -> None:
        self.team = team
        self.level = 1
        self.level_since = 0
        #: All its players in the order of their coming, and those that it has now.
        self.lives: list[Life] = []
        self.living: dict[int, Life] = {}
        #: The teammate that has called last.
        self.caller: Life | None = None
        #: By level and cause.
        self.ticks: dict[int, dict[DelayCause, float]] = defaultdict(lambda: defaultdict(float))
        self.examples: dict[DelayCause, Example] = {}
        #: By level: for how long each obstacle stood, whatever the players did meanwhile.
        self.obstacles: dict[int, Counter[DelayCause]] = defaultdict(Counter)
        #: By level: the longest stretch of each obstacle.
        self.stretches: dict[int, dict[DelayCause, Example]] = defaultdict(dict)
        self.failed_rituals: Counter[DelayCause] = Counter()
        self._world = world
        self._rules = rules
        self._starved: Counter[int] = Counter()
        #: By level: how many players its first such ritual raised.
        self._parties: dict[int, int] = {}
        self._rituals: dict[Tile, _Ritual] = {}
        self._periods: list[_Period] = []
        self._open: _Period | None = None
        self._stone_examples: dict[int, Example] = {}

    def total(self, cause: DelayCause) -> int:
        """Return the units booked to a cause, over all levels."""
        return round(sum(row[cause] for row in self.ticks.values()) / TICKS_PER_UNIT)

    @property
    def units(self) -> int:
        """For how long it had a player."""
        return sum(map(self.total, DelayCause))

    @property
    def ended(self) -> int:
        """When it last had a player."""
        return self._periods[-1].end if self._periods else 0

    @property
    def food_taken(self) -> int:
        return sum(len(life.food_times) for life in self.lives)

    @property
    def spare_food(self) -> int:
        """What its players had beyond a reserve, as they left or the game ended."""
        return sum(max(0, life.figure.inventory[Resource.FOOD] - RESERVE) for life in self.lives)

    # While the game is read

    def begin_period(self, now: int) -> None:
        """Note how the team stands, once all the events of that tick are in."""
        if self._open is not None:
            self._open.end, self._open = now, None
        if not (lives := self.living.values()):
            return
        since, level, world = now - LONGEST_PAUSE, self.level, self._world
        at_work = [
            x for x in lives if x.pending or x.idle_since > since or x.ritual_since is not None
        ]
        figures = [life.figure for life in lives]
        leaders = {each.id: (each.x, each.y) for each in figures if each.level == level}
        stocks = {tile: world.stock(*tile) for tile in leaders.values()}
        bystanders = None
        if self._rules.ritual_shortfall is not shortfall:
            bystanders = Counter((p.x, p.y) for p in world.players.values() if p.level != level)
        inventories, starved = [each.inventory for each in figures], self._starved
        caller = (
            self.caller if self.caller and self.caller.is_calling(now, _BETWEEN_CALLS) else None
        )
        situation = Situation(
            *(level, inventories, leaders, stocks, bystanders, starved.total(), starved[level]),
            is_calling=caller is not None,
            callers_tile=leaders.get(caller.number) if caller else None,
        )
        ritual = max(self._rituals.values(), key=lambda r: r.level) if self._rituals else None
        idle_since = 0 if at_work else max(life.idle_since for life in lives)
        self._open = _Period(now, situation, len(at_work), ritual, idle_since, end=now)
        self._periods.append(self._open)

    def claim(self, since: int, until: int, cause: DelayCause) -> None:
        """One player has spent this time, which has only just ended, on something else."""
        for period in reversed(self._periods):
            end = until if period is self._open or period.end > until else period.end
            if end > (start := since if since > period.start else period.start):
                period.claims[cause] = period.claims.get(cause, 0) + end - start
            if period.start <= since:
                return

    def is_best_example(self, cause: DelayCause, weight: int) -> bool:
        return cause not in self.examples or weight > self.examples[cause].weight

    def note_example(self, cause: DelayCause, example: Example) -> None:
        if self.is_best_example(cause, example.weight):
            self.examples[cause] = example

    def note_stone(self, example: Example) -> None:
        """A stone for a later ritual counts as a search only if the team goes on to rise."""
        if example.weight > self._stone_examples.setdefault(self.level, example).weight:
            self._stone_examples[self.level] = example

    def lost(self, life: Life) -> None:
        del self.living[life.number]
        self._starved[life.figure.level] += life.has_starved
        if self.caller is life:
            self.caller = None

    def ritual_started(self, tile: Tile, level: int, time: int) -> None:
        self._rituals.setdefault(tile, _Ritual(level, time))

    def ritual_succeeded(self, tile: Tile, level: int, raised: int) -> None:
        self._parties.setdefault(level, raised)
        self._rituals.pop(tile, None)

    def ritual_failed(self, tile: Tile, cause: DelayCause, why: str) -> None:
        if (ritual := self._rituals.pop(tile, None)) is not None:
            ritual.failure = cause
            self.failed_rituals[cause] += 1
            detail = f"a ritual began at {tile[0]},{tile[1]}, and failed: {why}"
            # The highest is the one that counted most.
            self.note_example(cause, Example(ritual.level, ritual.since, detail))

    # Once it is over

    def settle(self, now: int) -> None:
        if self._open is not None:
            self._open.end = now
        stretch: tuple[DelayCause, int, int, str] | None = None
        ever_calls = any(life.call_times for life in self.lives)
        for period in (each for each in self._periods if each.end > each.start):
            level, ritual = period.situation.level, period.ritual
            ticks, length = self.ticks[level], period.end - period.start
            if ritual and ritual.level >= min(level, TOP_LEVEL - 1):
                ticks[ritual.failure or DelayCause.RITUAL] += length
                stretch = None
                continue
            cause, detail, latecomer = find_obstacle(
                period.situation, self._parties.get(level, 0), ever_calls, self._rules
            )
            if stretch is None or stretch[:2] != (cause, level):
                stretch = (cause, level, period.start, detail)
            since, detail = stretch[2:]
            example = Example(period.end - since, since, detail, latecomer, is_a_stretch=True)
            self._note_obstacle(cause, level, example)
            if ritual and cause in _SHORT_OF_LEADERS:
                ticks[ritual.failure or cause] += length
            elif period.at_work:
                self._share_out(period, cause)
            else:
                ticks[DelayCause.NO_COMMAND] += length
                since, detail = period.idle_since, "no player had a command"
                self.note_example(DelayCause.NO_COMMAND, Example(period.end - since, since, detail))
            if period.at_work:
                self.obstacles[level][cause] += length
        for level, example in self._stone_examples.items():
            if level in self._parties:
                self.note_example(DelayCause.STONES_NOT_FOUND, example)
        self._periods = self._periods[-1:]

    def _note_obstacle(self, cause: DelayCause, level: int, example: Example) -> None:
        self.note_example(cause, example)
        if example.weight >= self.stretches[level].get(cause, example).weight:
            self.stretches[level][cause] = example

    def _share_out(self, period: _Period, obstacle: DelayCause) -> None:
        level = period.situation.level
        ticks, left = self.ticks[level], float(period.end - period.start)
        for cause, claimed in period.claims.items():
            if cause is not DelayCause.STONES_NOT_FOUND or level in self._parties:
                ticks[cause] += (share := min(left, claimed / period.at_work))
                left -= share
        ticks[obstacle] += left
