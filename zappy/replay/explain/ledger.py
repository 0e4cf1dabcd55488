"""Books each moment of one team's game to a level and a cause.

The level is the highest that the team has reached. While its ritual is in progress, time goes to
that. Otherwise it is shared among the players who are at work, and each one's share goes to the
team's obstacle, unless it turns out to have been spent on food, on a stone for a later ritual, on
a pause or on a refused command.
"""

from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from typing import NamedTuple

from zappy.game import events as ev
from zappy.game.commands import Reason
from zappy.game.narration import describe_command, why_refused
from zappy.game.resources import Resource
from zappy.game.rules.elevation import TOP_LEVEL
from zappy.game.rules.sets import Rules
from zappy.game.units import TICKS_PER_UNIT
from zappy.game.view import WorldView
from zappy.replay.explain.disturbances import Disturbance
from zappy.replay.explain.obstacles import DelayCause, Obstacle, find_obstacle, is_needed_later

#: A player with no command for longer than this is waiting on purpose, not pausing.
_LONGEST_PAUSE = 60 * TICKS_PER_UNIT
#: A look, four moves and the taking: as much of the way to a food as counts as gathering it.
_WAY_TO_FOOD = 42 * TICKS_PER_UNIT
#: Food up to this much for each player is a sensible reserve.
_RESERVE = 10
_FOUND_OUT_LATER = (DelayCause.FOOD, DelayCause.NO_COMMAND, DelayCause.REFUSED_COMMAND)
_SHORT_OF_LEADERS = (DelayCause.PLAYERS_BEHIND, DelayCause.PLAYERS_STARVED)


class Example(NamedTuple):
    """The best moment at which to see a cause."""

    #: Of the stretch that begins then, in ticks. The longest is kept.
    length: int
    time: int
    detail: str


class Death(NamedTuple):
    time: int
    player: int
    level: int


@dataclass
class _Share:
    time: int
    level: int
    cause: DelayCause
    ticks: float


@dataclass
class _Worker:
    idle_since: int
    #: When it last took something or set it down.
    handled_at: int
    pending: int = 0
    in_ritual: bool = False
    shares: deque[_Share] = field(default_factory=deque)

    def answered(self, time: int, commands: int = 1) -> None:
        self.pending, self.idle_since = max(0, self.pending - commands), time


class _Stretch(NamedTuple):
    """A time for which the team's obstacle stays the same."""

    cause: DelayCause
    level: int
    since: int
    detail: str
    #: What each player has taken since then.
    food_taken: Counter[int]


@dataclass
class _Ritual:
    level: int
    since: int
    shares: list[_Share] = field(default_factory=list)


class Ledger:
    """The ticks that one team spent, by level and cause, with an example of each cause."""

    def __init__(self, team: str, world: WorldView, rules: Rules, parties: dict[int, int]) -> None:
        """`parties` has the number of players that the team's first ritual of each level raised."""
        self._parties = parties
        self.team = team
        self.level = 1
        #: By level and cause.
        self.ticks: dict[int, dict[DelayCause, float]] = defaultdict(lambda: defaultdict(float))
        self.examples: dict[DelayCause, Example] = {}
        self.starved: Counter[int] = Counter()
        #: When its last player starved, unless another has joined since.
        self.died_out_at: int | None = None
        #: The first death among the highest of those that starved.
        self.worst_death: Death | None = None
        self.food_taken = 0
        #: The lifetimes of all its players, added up.
        self.player_ticks = 0
        self.has_joined = False
        self._world = world
        self._rules = rules
        self._workers: dict[int, _Worker] = {}
        self._rituals: dict[tuple[int, int], _Ritual] = {}
        self._spare_food_gone = 0
        self._stretch: _Stretch | None = None

    def total(self, cause: DelayCause) -> int:
        """Return the units booked to a cause, over all levels."""
        return round(sum(row[cause] for row in self.ticks.values()) / TICKS_PER_UNIT)

    @property
    def units(self) -> int:
        """For how long it had a player."""
        return sum(map(self.total, DelayCause))

    @property
    def spare_food(self) -> int:
        """What its players had beyond a reserve, as they left or the game ended."""
        return self._spare_food_gone + sum(map(self._spare_food_of, self._workers))

    def _spare_food_of(self, number: int) -> int:
        return max(0, self._world.players[number].inventory[Resource.FOOD] - _RESERVE)

    # Time

    def pass_time(self, now: int, ticks: int) -> None:
        """Book the time from `now` on, during which the world stays much as it is."""
        if not self._workers:
            return
        self.player_ticks += ticks * len(self._workers)
        players = [self._world.players[number] for number in self._workers]
        party = self._parties.get(self.level, 0)
        obstacle = find_obstacle(self.level, players, self.starved, party, self._world, self._rules)
        ritual = max(self._rituals.values(), key=lambda each: each.level, default=None)
        if ritual and ritual.level >= min(self.level, TOP_LEVEL - 1):
            ritual.shares.append(self._book(now, DelayCause.RITUAL, ticks))
            self._stretch = None
            return
        self._follow_stretch(obstacle, now, ticks)
        if ritual and obstacle.cause in _SHORT_OF_LEADERS:
            ritual.shares.append(self._book(now, obstacle.cause, ticks))
            return
        at_work = [
            worker
            for worker in self._workers.values()
            if worker.pending or worker.in_ritual or now - worker.idle_since < _LONGEST_PAUSE
        ]
        for worker in at_work:
            worker.shares.append(self._book(now, obstacle.cause, ticks / len(at_work)))
            while worker.shares[0].time < now - _LONGEST_PAUSE:
                worker.shares.popleft()
        if not at_work:
            self._book(now, DelayCause.NO_COMMAND, ticks)
            since = max(worker.idle_since for worker in self._workers.values())
            detail = "no player had a command"
            self._note_example(DelayCause.NO_COMMAND, now + ticks - since, since, detail)

    def _book(self, now: int, cause: DelayCause, ticks: float) -> _Share:
        self.ticks[self.level][cause] += ticks
        return _Share(now, self.level, cause, ticks)

    def _rebook(self, share: _Share, cause: DelayCause) -> None:
        self.ticks[share.level][share.cause] -= share.ticks
        self.ticks[share.level][cause] += share.ticks
        share.cause = cause

    def _rebook_since(self, worker: _Worker, time: int, cause: DelayCause) -> None:
        for share in worker.shares:
            if share.time >= time and share.cause not in _FOUND_OUT_LATER:
                self._rebook(share, cause)

    def _follow_stretch(self, obstacle: Obstacle, now: int, ticks: int) -> None:
        if self._stretch is None or self._stretch[:2] != (obstacle.cause, self.level):
            self._stretch = _Stretch(obstacle.cause, self.level, now, obstacle.detail, Counter())
        cause, _, since, detail, food_taken = self._stretch
        if (late := obstacle.latecomer) is not None:
            detail += f". #{late} was still away at unit {now // TICKS_PER_UNIT}"
            if food_taken[late]:
                detail += f", and had taken {food_taken[late]} food meanwhile"
        self._note_example(cause, now + ticks - since, since, detail)

    def _note_example(self, cause: DelayCause, length: int, time: int, detail: str) -> None:
        if cause not in self.examples or length > self.examples[cause].length:
            self.examples[cause] = Example(length, time, detail)

    # Events, each before the world has taken it in

    def take_own(self, event: ev.Event, number: int) -> None:
        """Follow an event about one of the team's players."""
        time = event.time
        if isinstance(event, ev.Joined):
            self._workers[number] = _Worker(time, time)
            self.has_joined, self.died_out_at = True, None
        if (worker := self._workers.get(number)) is None:
            return
        match event:
            case ev.Submit():
                pause = time - worker.idle_since
                if not (worker.pending or worker.in_ritual) and 0 < pause < _LONGEST_PAUSE:
                    self._rebook_since(worker, worker.idle_since, DelayCause.NO_COMMAND)
                    detail = f"#{number} had no command for {pause / TICKS_PER_UNIT:.1f} units"
                    self._note_example(DelayCause.NO_COMMAND, pause, worker.idle_since, detail)
                worker.pending += 1
            case ev.Reply():
                worker.answered(time)
                if isinstance(event, ev.Refused) and event.reason is not Reason.RITUAL_UNMET:
                    self._refused(event, worker)
            case ev.Overflowed():
                worker.answered(time, event.count)
            case ev.Took(resource=Resource.FOOD):
                self.food_taken += 1
                if self._stretch is not None:
                    self._stretch.food_taken[number] += 1
                since = max(worker.handled_at, time - _WAY_TO_FOOD)
                self._rebook_since(worker, since, DelayCause.FOOD)
                worker.handled_at = time
                food = self._world.players[number].inventory[Resource.FOOD]
                detail = f"#{number} took food while it had {food}"
                self._note_example(DelayCause.FOOD, food, time, detail)
            case ev.Took():
                self._took_stone(event, worker)
            case ev.Dropped():
                worker.handled_at = time
            case ev.LevelChanged():
                self.level = max(self.level, event.level)
            case ev.Gone(cause=ev.Cause.STARVED):
                del self._workers[number]
                level = self._world.players[number].level
                self.starved[level] += 1
                if self.worst_death is None or level > self.worst_death.level:
                    self.worst_death = Death(time, number, level)
                self.died_out_at = None if self._workers else time
            case ev.Gone() | ev.Abandoned():
                self._spare_food_gone += self._spare_food_of(number)
                del self._workers[number]

    def _took_stone(self, event: ev.Took, worker: _Worker) -> None:
        """Book the way to a stone as a search, if the team went on to rise and needs it later."""
        players = [self._world.players[number] for number in self._workers]
        stone = event.resource
        if self.level in self._parties and is_needed_later(stone, self.level, players):
            self._rebook_since(worker, worker.handled_at, DelayCause.STONES_NOT_FOUND)
            detail = f"#{event.player} found a {stone.label}, with {len(players)} in the team"
            length = event.time - worker.handled_at
            self._note_example(DelayCause.STONES_NOT_FOUND, length, event.time, detail)
        worker.handled_at = event.time

    def _refused(self, event: ev.Refused, worker: _Worker) -> None:
        if ticks := self._rules.durations.get(event.command.verb, 0) * TICKS_PER_UNIT:
            self._rebook_since(worker, event.time - ticks, DelayCause.REFUSED_COMMAND)
            command, why = describe_command(event.command), why_refused(event)
            detail = f"#{event.player} got ko for {command}: {why}"
            self._note_example(DelayCause.REFUSED_COMMAND, 0, event.time, detail)

    def ritual_started(self, event: ev.RitualStarted) -> None:
        if event.caller in self._workers:
            self._workers[event.caller].answered(event.time)
        for worker in filter(None, map(self._workers.get, event.frozen)):
            worker.in_ritual = True
            self._rituals.setdefault((event.x, event.y), _Ritual(event.level, event.time))

    def ritual_ended(self, event: ev.RitualEnded, disturbed: list[Disturbance]) -> None:
        for worker in filter(None, map(self._workers.get, event.raised + event.failed)):
            worker.in_ritual, worker.idle_since = False, event.time
        ritual = self._rituals.pop((event.x, event.y), None)
        if ritual is None or any(number in self._workers for number in event.raised):
            return
        culprit = next((each for each in disturbed if each.team != self.team), None)
        cause = DelayCause.SPOILED_BY_OPPONENT if culprit else DelayCause.SPOILED_BY_TEAMMATE
        if (culprit := culprit or next(iter(disturbed), None)) is None:
            cause = DelayCause.FAILED_OTHERWISE
        for share in ritual.shares:
            self._rebook(share, cause)
        why = "; ".join(filter(None, (event.shortfall, str(culprit or ""))))
        detail = f"a ritual began at {event.x},{event.y}, and failed: {why or 'all had left'}"
        self._note_example(cause, 0, ritual.since, detail)
