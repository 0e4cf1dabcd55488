"""Lists what went wrong in a game, for everybody or for one team or player."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from zappy.game import events as ev
from zappy.game.commands import Reason, Verb
from zappy.game.narration import EXPLANATIONS, describe_command, narrate
from zappy.game.resources import missing
from zappy.game.rules.elevation import REQUIREMENTS
from zappy.game.rules.sets import Rules
from zappy.game.units import TICKS_PER_UNIT
from zappy.game.view import WorldView
from zappy.replay.explain.disturbances import Disturbance, harmful
from zappy.replay.explain.lives import Life

#: Each list keeps this many entries, and counts the rest.
MAX_ENTRIES = 10_000
_DISTURBANCES_SHOWN = 5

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


class _Entry(NamedTuple):
    time: int
    text: str
    #: Of entries of one kind, the first is shown and the rest are counted.
    kind: object
    #: Those whom it is about.
    players: Sequence[int] = ()


@dataclass
class _Group:
    first: _Entry
    last: int
    more: int = 0


def _grouped(entries: Iterable[_Entry]) -> Iterator[str]:
    groups: dict[object, _Group] = {}
    left_out = 0
    for entry in sorted(entries, key=lambda each: each.time):
        if (group := groups.get(entry.kind)) is not None:
            group.last, group.more = entry.time, group.more + 1
        elif len(groups) == MAX_ENTRIES:
            left_out += 1
        else:
            groups[entry.kind] = _Group(entry, entry.time)
    for group in groups.values():
        again = f" (and {group.more} more like it, until unit {group.last // TICKS_PER_UNIT})"
        unit = group.first.time // TICKS_PER_UNIT
        yield f"  [unit {unit}] {group.first.text}{again * bool(group.more)}"
    if left_out:
        yield f"  and {left_out} more; choose a --team or --player"
    if not groups:
        yield "  none"


class Story:
    """Keeps a game's progress and failed rituals, and lists them beside what its lives show."""

    def __init__(self, world: WorldView, rules: Rules) -> None:
        self._world = world
        self._rules = rules
        self._risen: list[_Entry] = []
        self._failures: list[_Entry] = []

    def level_changed(self, event: ev.LevelChanged) -> None:
        team = self._world.players[event.player].team
        text = f"#{event.player} of {team} reached level {event.level}"
        self._risen.append(_Entry(event.time, text, (team, event.level), [event.player]))

    def false_start(self, event: ev.Refused) -> None:
        world = self._world
        at = world.players[event.player]
        text = f"#{at.id} of {at.team} could not begin at {at.x},{at.y}: {event.detail}"
        held = {number for each in world.rituals for number in each.players}
        lacks = self._lacks(at.x, at.y, at.level, world.players.keys() - held)
        self._failures.append(_Entry(event.time, text, (at.team, at.level, lacks), [at.id]))

    def ritual_ended(self, event: ev.RitualEnded, disturbed: list[Disturbance]) -> None:
        if not (event.failed or event.shortfall):
            return
        disturbed = harmful(event, disturbed, self._world)[:_DISTURBANCES_SHOWN]
        teams = frozenset(self._world.players[number].team for number in event.failed)
        culprits = frozenset((each.team, each.resource is None) for each in disturbed)
        lacks = self._lacks(event.x, event.y, event.level, event.raised + event.failed)
        kind = (teams, event.level, bool(event.shortfall) and lacks, culprits)
        text = "; ".join([narrate(event) or "", *map(str, disturbed)])
        self._failures.append(_Entry(event.time, text, kind, event.failed))

    def lines(self, lives: Sequence[Life], ended: int, is_everybody: bool) -> Iterator[str]:
        """Yield the lists for these lives, in a game that ended at that tick."""
        numbers = {life.number for life in lives}

        def theirs(entries: list[_Entry]) -> list[_Entry]:
            return [each for each in entries if is_everybody or numbers.intersection(each.players)]

        firsts = {each.kind: each for each in reversed(theirs(self._risen))}
        gone = [life for life in lives if life.fate]
        for title, lines in (
            ("Progress", _grouped(reversed(firsts.values()))),
            ("Failed rituals", _grouped(theirs(self._failures))),
            ("Deaths", _grouped(_fate(life) for life in gone if not life.has_hung_up)),
            ("Departures", _grouped(_fate(life) for life in gone if life.has_hung_up)),
            ("Silent for good", _grouped(_silence(x) for x in lives if x.fell_silent(ended))),
            ("Refusals", _refusal_lines(lives)),
            ("What the players did with their time", self._time_lines(lives, ended)),
        ):
            yield from ("", title, *lines)

    def _lacks(self, x: int, y: int, level: int, eligible: Iterable[int]) -> tuple[bool, bool]:
        """Return whether a tile has the wrong number of players for a ritual, and too few stones.

        Where rituals bind their players, only the `eligible` ones count.
        """
        if (need := REQUIREMENTS.get(level)) is None:
            return False, False
        players, rules = self._world.players, self._rules
        counted = map(players.get, eligible if rules.ritual_binds else players)
        peers = len([p for p in counted if p and p.x == x and p.y == y and p.level == level])
        wrong_number = rules.ritual_shortfall(level, peers, need.stones, 0)
        return bool(wrong_number), any(missing(need.stones, self._world.stock(x, y)))

    def _time_lines(self, lives: Sequence[Life], ended: int) -> Iterator[str]:
        by_team: dict[str, Counter[str]] = {}
        for life in lives:
            by_team.setdefault(life.figure.team, Counter()).update(self._time_spent(life, ended))
        for team, spent in by_team.items():
            yield f"  {team}: {spent.total() // TICKS_PER_UNIT} units of its players' lives"
            for activity, ticks in (+spent).most_common():
                yield f"    {ticks / spent.total():>4.0%} {ticks // TICKS_PER_UNIT:>8}  {activity}"

    def _time_spent(self, life: Life, ended: int) -> Counter[str]:
        spent, durations = life.ritual_ticks.copy(), self._rules.durations
        for verb, count in life.done.items():
            if verb is not Verb.INCANTATION:
                ticks = count * durations.get(verb, 0) * TICKS_PER_UNIT
                spent[_ACTIVITIES.get(verb, "asking")] += ticks
        for (command, _), count in life.refused.items():
            if command.verb not in (Verb.INCANTATION, Verb.FORK):
                spent["refused commands"] += count * durations.get(command.verb, 0) * TICKS_PER_UNIT
        lifetime = (ended if life.ended is None else life.ended) - life.born
        rest = max(0, lifetime - spent.total())
        if life.pending and life.ritual_since is None:
            busy = life.born + lifetime - max(life.busy_since, life.idle_since)
            spent["unfinished commands"] = min(rest, busy)
        spent["idle"] = rest - spent["unfinished commands"]
        return spent


def _count_refusals(lives: Iterable[Life]) -> Counter[tuple[str, str]]:
    """Return how often each command was refused, for each reason."""
    counts: Counter[tuple[str, str]] = Counter()
    for life in lives:
        for (command, reason), count in life.refused.items():
            is_brief = command.verb is Verb.BROADCAST or len(counts) >= MAX_ENTRIES
            what = command.verb.capitalize() if is_brief else describe_command(command)
            counts[what, EXPLANATIONS[reason]] += count
        counts["any command, unanswered", EXPLANATIONS[Reason.QUEUE_FULL]] += life.ignored
        counts["any command", EXPLANATIONS[Reason.QUEUE_FULL]] += life.overflowed
    return +counts


def _refusal_lines(lives: Iterable[Life]) -> list[str]:
    by_reason: dict[str, Counter[str]] = {}
    for (what, why), count in _count_refusals(lives).items():
        by_reason.setdefault(why, Counter())[what] = count
    return [
        f"  {counts.total():>6}  {why}: "
        + ", ".join(f"{what} ({count})" for what, count in counts.most_common(5))
        for why, counts in sorted(by_reason.items(), key=lambda item: -item[1].total())
    ] or ["  none"]


def describe_last_food(life: Life) -> str:
    if not life.food_times:
        return "it never took food"
    units = ((life.ended or 0) - life.food_times[-1]) // TICKS_PER_UNIT
    return f"it last took food {units} units before"


def _fate(life: Life) -> _Entry:
    event, team, level = life.fate, life.figure.team, life.figure.level
    assert event is not None
    if isinstance(event, ev.Abandoned):
        return _Entry(event.time, narrate(event) or "", (team, event.why))
    text = f"{narrate(event)}; team {team}, level {level}"
    if life.has_starved:
        text += f"; {describe_last_food(life)}"
    return _Entry(event.time, text, (team, level, event.cause, event.detail, not life.food_times))


def _silence(life: Life) -> _Entry:
    until = "it starved" if life.has_starved else "the game ended"
    text = f"#{life.number} of {life.figure.team} sent nothing more until {until}"
    return _Entry(life.last_answered, text, life)
