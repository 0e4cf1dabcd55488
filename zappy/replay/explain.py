"""Says why a game went as it did, for everybody or for one team or player."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from zappy.game import events as ev
from zappy.game.commands import Reason, Verb
from zappy.game.narration import EXPLANATIONS, describe_command, narrate
from zappy.game.resources import Resource
from zappy.game.rules import RULES, STANDARD
from zappy.game.units import TICKS_PER_UNIT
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


class _Story:
    """Entries in order; one that repeats the last about the same subject is only counted."""

    def __init__(self) -> None:
        self._entries: list[tuple[int, str]] = []
        self._repeats: Counter[int] = Counter()
        self._latest: dict[object, int] = {}
        self._left_out = 0

    def add(self, time: int, text: str, subject: object = None) -> None:
        index = self._latest.get(subject)
        if index is not None and self._entries[index][1] == text:
            self._repeats[index] += 1
        elif len(self._entries) == MAX_ENTRIES:
            self._left_out += 1
        else:
            self._latest[subject] = len(self._entries)
            self._entries.append((time, text))

    def lines(self) -> Iterator[str]:
        for index, (time, text) in enumerate(self._entries):
            again = f" (and {self._repeats[index]} times more)" if index in self._repeats else ""
            yield f"  [unit {time // TICKS_PER_UNIT}] {text}{again}"
        if self._left_out:
            yield f"  and {self._left_out} more; choose a --team or --player"
        if not self._entries:
            yield "  none"


class Explanation:
    def __init__(self, replay: Replay, team: str | None = None, player: int | None = None) -> None:
        self.players_met = 0
        self._team, self._player = team, player
        self._durations = RULES.get(replay.header.settings.rules, STANDARD).durations
        self._lives: dict[int, _Life] = {}
        self._climb, self._failures = _Story(), _Story()
        self._deaths, self._departures = _Story(), _Story()
        self._best: Counter[str] = Counter()
        self._refusals: Counter[tuple[str, str]] = Counter()
        self._spent: dict[str, Counter[str]] = {}
        self._disturbances: dict[tuple[int, int], list[str]] = {}
        self._picture = replay.opening()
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
            ("Where the time went", self._time_lines()),
        ):
            yield from ("", title, *lines)

    def _take(self, event: ev.Event) -> None:
        number = getattr(event, "player", ev.NOBODY)
        if isinstance(event, ev.Joined | ev.Hatched):
            if self._team in (None, event.team) and self._player in (None, number):
                self._lives.setdefault(number, _Life(event.team, event.time))
                self.players_met += 1
        elif isinstance(event, ev.RitualStarted):
            self._ritual_started(event)
        elif isinstance(event, ev.RitualEnded):
            self._ritual_ended(event)
        elif self._disturbances:
            self._note_disturbance(event)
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
                    self._climb.add(
                        event.time, f"#{number} of {life.team} reached level {event.level}"
                    )
            case ev.Abandoned():
                self._departures.add(event.time, narrate(event) or "")
            case ev.Gone(cause=ev.Cause.DISCONNECTED) if self._player is None:
                # A team may send dozens away on purpose, so like departures are only counted.
                text = f"a level {life.level} player of {life.team} left ({event.detail})"
                self._departures.add(event.time, text, text)
                self._close(number, event.time)
            case ev.Gone():
                left = event.cause is ev.Cause.DISCONNECTED
                (self._departures if left else self._deaths).add(event.time, _fate(event, life))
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
                self._failures.add(event.time, text, event.player)
            if verb in (Verb.INCANTATION, Verb.FORK):
                return
            activity = "refused commands"
        life.spent[activity] += self._durations.get(verb, 0) * TICKS_PER_UNIT

    def _ritual_started(self, event: ev.RitualStarted) -> None:
        self._disturbances.setdefault((event.x, event.y), [])
        for number in event.players if event.held is None else event.held:
            if number in self._lives:
                self._lives[number].ritual_since = event.time

    def _note_disturbance(self, event: ev.Event) -> None:
        players = self._picture.players
        if isinstance(event, ev.Ejected):
            deed = "ejected"
        elif isinstance(event, ev.Took) and event.resource is not Resource.FOOD:
            deed = f"took a {event.resource.label}"
        else:
            return
        culprit = players[event.player]
        deeds = self._disturbances.get((culprit.x, culprit.y))
        if deeds is not None and len(deeds) < 5:
            deeds.append(
                f"#{culprit.id} of {culprit.team} {deed} at unit {event.time // TICKS_PER_UNIT}"
            )

    def _ritual_ended(self, event: ev.RitualEnded) -> None:
        deeds = self._disturbances.pop((event.x, event.y), [])
        for numbers, activity in ((event.raised, "rituals"), (event.failed, "failed rituals")):
            for life in filter(None, map(self._lives.get, numbers)):
                _leave_ritual(life, activity, event.time)
        everybody = self._team is None and self._player is None
        if any(each in self._lives for each in event.failed) or (everybody and event.shortfall):
            self._failures.add(event.time, "; ".join([narrate(event) or "", *deeds]))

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
    return (
        f"{fate}; it last took food {(event.time - life.last_food) // TICKS_PER_UNIT} units before"
    )
