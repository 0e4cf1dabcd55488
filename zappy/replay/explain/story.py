"""Lists what went wrong in a game, for everybody or for one team or player."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from zappy.game import events as ev
from zappy.game.commands import Reason, Verb
from zappy.game.narration import EXPLANATIONS, describe_command, narrate
from zappy.game.resources import Resource, missing
from zappy.game.rules.elevation import REQUIREMENTS
from zappy.game.rules.sets import RULES, STANDARD
from zappy.game.units import TICKS_PER_UNIT
from zappy.replay.explain.disturbances import Disturbance, Disturbances
from zappy.replay.reader import Replay

#: Each list keeps this many entries, and counts the rest.
MAX_ENTRIES = 10_000

_ACTIVITIES = {
    Verb.FORWARD: "walking",
    Verb.RIGHT: "turning",
    Verb.LEFT: "turning",
    Verb.LOOK: "looking",
    Verb.TAKE: "taking",
    Verb.SET: "setting down",
    Verb.BROADCAST: "broadcasting",
    Verb.EJECT: "ejecting",
    Verb.FORK: "forking",
}


@dataclass
class _Life:
    team: str
    born: int
    level: int = 1
    last_food: int | None = None
    #: When its present ritual began.
    ritual_since: int | None = None
    spent: Counter[str] = field(default_factory=Counter)


@dataclass
class _Group:
    first: int
    text: str
    last: int
    more: int = 0


class _Entries:
    """Entries in order of time. Of those of one kind, the first is shown and the rest counted."""

    def __init__(self) -> None:
        self._groups: dict[object, _Group] = {}
        self._left_out = 0

    def add(self, time: int, text: str, kind: object = None) -> None:
        if (group := self._groups.get(kind or text)) is not None:
            group.last = time
            group.more += 1
        elif len(self._groups) == MAX_ENTRIES:
            self._left_out += 1
        else:
            self._groups[kind or text] = _Group(time, text, time)

    def lines(self) -> Iterator[str]:
        for group in self._groups.values():
            again = f" (and {group.more} more like it, until unit {group.last // TICKS_PER_UNIT})"
            yield f"  [unit {group.first // TICKS_PER_UNIT}] {group.text}{again * bool(group.more)}"
        if self._left_out:
            yield f"  and {self._left_out} more; choose a --team or --player"
        if not self._groups:
            yield "  none"


class Story:
    """Reads a replay into lists of progress, failed rituals, deaths, refusals and time spent."""

    def __init__(self, replay: Replay, team: str | None = None, player: int | None = None) -> None:
        self.players_met = 0
        self._team, self._player = team, player
        self._rules = RULES.get(replay.header.settings.rules, STANDARD)
        self._lives: dict[int, _Life] = {}
        self._climb, self._failures = _Entries(), _Entries()
        self._deaths, self._departures = _Entries(), _Entries()
        self._best: Counter[str] = Counter()
        self._refusals: Counter[tuple[str, str]] = Counter()
        self._spent: dict[str, Counter[str]] = {}
        self._picture = replay.opening()
        self._disturbances = Disturbances(self._picture)
        for event in replay.events(self._picture):
            self._take(event)
        for number in list(self._lives):
            self._close(number, replay.duration)

    def lines(self) -> Iterator[str]:
        for title, lines in (
            ("Progress", self._climb.lines()),
            ("Failed rituals", self._failures.lines()),
            ("Deaths", self._deaths.lines()),
            ("Departures", self._departures.lines()),
            ("Refusals", self._refusal_lines()),
            ("What the players did with their time", self._time_lines()),
        ):
            yield from ("", title, *lines)

    def _take(self, event: ev.Event) -> None:
        number = getattr(event, "player", ev.NOBODY)
        disturbed = self._disturbances.take(event)
        if isinstance(event, ev.Joined | ev.Hatched):
            if self._team in (None, event.team) and self._player in (None, number):
                self._lives.setdefault(number, _Life(event.team, event.time))
                self.players_met += 1
        elif isinstance(event, ev.RitualStarted):
            for life in filter(None, map(self._lives.get, event.frozen)):
                life.ritual_since = event.time
        elif isinstance(event, ev.RitualEnded):
            self._ritual_ended(event, disturbed)
        if number in self._lives:
            self._take_own(event, number, self._lives[number])

    def _take_own(self, event: ev.Event, number: int, life: _Life) -> None:
        match event:
            case ev.Ignored():
                self._refusals["any command, unanswered", EXPLANATIONS[Reason.QUEUE_FULL]] += 1
            case ev.Overflowed():
                self._refusals["any command", EXPLANATIONS[Reason.QUEUE_FULL]] += event.count
            case ev.Reply():
                self._answered(event, life)
            case ev.Took(resource=Resource.FOOD):
                life.last_food = event.time
            case ev.LevelChanged():
                life.level = event.level
                if event.level > self._best[life.team]:
                    self._best[life.team] = event.level
                    text = f"#{number} of {life.team} reached level {event.level}"
                    self._climb.add(event.time, text)
            case ev.Abandoned():
                self._departures.add(event.time, narrate(event) or "", (life.team, event.why))
            case ev.Gone():
                left = event.cause is ev.Cause.DISCONNECTED
                kind = (life.team, life.level, event.cause, event.detail, life.last_food is None)
                entries = self._departures if left else self._deaths
                entries.add(event.time, _fate(event, life), kind)
                self._close(number, event.time)

    def _answered(self, event: ev.Reply, life: _Life) -> None:
        verb = event.command.verb
        activity = _ACTIVITIES.get(verb, "asking")
        if isinstance(event, ev.Refused):
            what = describe_command(event.command) if verb is not Verb.BROADCAST else "Broadcast"
            if len(self._refusals) >= MAX_ENTRIES:
                what = verb.capitalize()
            self._refusals[what, EXPLANATIONS[event.reason]] += 1
            if event.reason is Reason.RITUAL_UNMET:
                at = self._picture.players[event.player]
                text = f"#{at.id} of {at.team} could not begin at {at.x},{at.y}: {event.detail}"
                held = {number for each in self._picture.rituals for number in each.players}
                lacks = self._lacks(at.x, at.y, at.level, self._picture.players.keys() - held)
                self._failures.add(event.time, text, (at.team, at.level, lacks))
            if verb in (Verb.INCANTATION, Verb.FORK):
                return
            activity = "refused commands"
        life.spent[activity] += self._rules.durations.get(verb, 0) * TICKS_PER_UNIT

    def _ritual_ended(self, event: ev.RitualEnded, disturbed: list[Disturbance]) -> None:
        for numbers, activity in ((event.raised, "rituals"), (event.failed, "failed rituals")):
            for life in filter(None, map(self._lives.get, numbers)):
                _leave_ritual(life, activity, event.time)
        everybody = self._team is None and self._player is None
        if any(each in self._lives for each in event.failed) or (everybody and event.shortfall):
            teams = frozenset(self._picture.players[number].team for number in event.failed)
            culprits = frozenset((each.team, each.resource is None) for each in disturbed)
            lacks = self._lacks(event.x, event.y, event.level, event.raised + event.failed)
            kind = (teams, event.level, bool(event.shortfall) and lacks, culprits)
            text = "; ".join([narrate(event) or "", *map(str, disturbed)])
            self._failures.add(event.time, text, kind)

    def _lacks(self, x: int, y: int, level: int, eligible: Iterable[int]) -> tuple[bool, bool]:
        """Return whether a tile has the wrong number of players for a ritual, and too few stones.

        Where rituals bind their players, only the `eligible` ones count.
        """
        if (need := REQUIREMENTS.get(level)) is None:
            return False, False
        players, rules = self._picture.players, self._rules
        counted = map(players.get, eligible if rules.ritual_binds else players)
        peers = sum((p.x, p.y, p.level) == (x, y, level) for p in counted if p)
        wrong_number = rules.ritual_shortfall(level, peers, need.stones, 0)
        return bool(wrong_number), any(missing(need.stones, self._picture.stock(x, y)))

    def _close(self, number: int, time: int) -> None:
        life = self._lives.pop(number)
        _leave_ritual(life, "unfinished rituals", time)
        life.spent["idle"] = max(0, time - life.born - life.spent.total())
        self._spent.setdefault(life.team, Counter()).update(life.spent)

    def _refusal_lines(self) -> list[str]:
        by_reason: dict[str, Counter[str]] = {}
        for (what, why), count in self._refusals.items():
            by_reason.setdefault(why, Counter())[what] = count
        return [
            f"  {counts.total():>6}  {why}: "
            + ", ".join(f"{what} ({count})" for what, count in counts.most_common(5))
            for why, counts in sorted(by_reason.items(), key=lambda item: -item[1].total())
        ] or ["  none"]

    def _time_lines(self) -> Iterator[str]:
        for team, spent in self._spent.items():
            yield f"  {team}: {spent.total() // TICKS_PER_UNIT} units of its players' lives"
            for activity, ticks in (+spent).most_common():
                yield f"    {ticks / spent.total():>4.0%} {ticks // TICKS_PER_UNIT:>8}  {activity}"


def _leave_ritual(life: _Life, activity: str, time: int) -> None:
    if life.ritual_since is not None:
        life.spent[activity] += time - life.ritual_since
        life.ritual_since = None


def _fate(event: ev.Gone, life: _Life) -> str:
    fate = f"{narrate(event)}; team {life.team}, level {life.level}"
    if event.cause is not ev.Cause.STARVED:
        return fate
    if life.last_food is None:
        return f"{fate}; it never took food"
    units = (event.time - life.last_food) // TICKS_PER_UNIT
    return f"{fate}; it last took food {units} units before"
