"""Shows where two games differ: in their settings, their first event, and their use of time."""

from collections.abc import Iterator
from itertools import zip_longest
from operator import sub

from msgspec import structs

from zappy.base.errors import UserError
from zappy.game import events as ev
from zappy.game.narration import describe_command, narrate
from zappy.game.units import TICKS_PER_UNIT
from zappy.replay.explain.accounts import COLUMNS, table_lines, table_of
from zappy.replay.explain.ledger import Ledger
from zappy.replay.explain.reading import GameReading
from zappy.replay.reader import Replay

_NO_UNITS = [0] * len(COLUMNS)


def compare(first: Replay, second: Replay, team: str | None) -> Iterator[str]:
    """Yield the lines that compare two games. Teams pair up by name, or else in their order."""
    for label, replay in (("First", first), ("Second", second)):
        winner = replay.result and replay.result.winner
        outcome = f"{winner} won" if winner else "nobody had won"
        yield f"{label}: {replay.path}, where {outcome} at unit {replay.duration // TICKS_PER_UNIT}"
    yield from _first_difference(first, second)
    pairs = _pairs(GameReading(first).ledgers, GameReading(second).ledgers)
    if not (pairs := [pair for pair in pairs if team in (None, pair[0].team, pair[1].team)]):
        raise UserError("no team played in both games" if team is None else f"{team} has no match")
    for before, after in pairs:
        yield from ("", *_difference(before, after))


def _pairs(first: dict[str, Ledger], second: dict[str, Ledger]) -> list[tuple[Ledger, Ledger]]:
    same = [(first[team], second[team]) for team in first if team in second]
    before = [ledger for team, ledger in first.items() if team not in second]
    after = [ledger for team, ledger in second.items() if team not in first]
    return same + list(zip(before, after, strict=False))


def _first_difference(first: Replay, second: Replay) -> Iterator[str]:
    before, after = (structs.asdict(replay.header.settings) for replay in (first, second))
    names = dict(zip(before["teams"], after["teams"], strict=False))
    before["teams"], after["teams"] = len(before["teams"]), len(after["teams"])
    if changed := [f"{k} {before[k]} and {after[k]}" for k in before if before[k] != after[k]]:
        yield f"Their settings differ ({', '.join(changed)}), so the bots are not the only cause."
        return
    for one, other in zip_longest(first.events(), second.events()):
        # Another version of a bot often has another name.
        if hasattr(one, "team") and hasattr(other, "team") and names.get(one.team) == other.team:
            other = structs.replace(other, team=one.team)
        if one != other:
            unit = min(event.time for event in (one, other) if event) // TICKS_PER_UNIT
            yield f"They are the same game until unit {unit}. Then:"
            yield f"  in the first, {_describe(one)}"
            yield f"  in the second, {_describe(other)}"
            return
    yield "They are the same game, event for event."


def _describe(event: ev.Event | None) -> str:
    match event:
        case None:
            return "the recording ends"
        case ev.Submit(_, player, command):
            what = f"#{player} sent {describe_command(command)}"
        case ev.Join(_, team):
            what = f"a client asked to join {team}"
        case ev.Leave(_, player):
            what = f"#{player} left"
        case _:
            what = narrate(event) or "nobody acts, and the game goes on"
    return f"{what} (unit {event.time / TICKS_PER_UNIT:g})"


def _difference(before: Ledger, after: Ledger) -> Iterator[str]:
    old, new = table_of(before), table_of(after)
    change = {
        level: list(map(sub, new.get(level, _NO_UNITS), old.get(level, _NO_UNITS)))
        for level in sorted(old | new)
    }
    yield f"Units of {after.team} in the second game, less those of {before.team} in the first"
    yield from table_lines(change, signed=True)
    if before.level != after.level:
        yield f"  It reached level {before.level} in the first, and {after.level} in the second."
    cells = [
        (abs(units), units, level, title)
        for level, row in change.items()
        for title, units in zip(COLUMNS, row, strict=True)
        if units and level in old and level in new
    ]
    if cells:
        size, units, level, title = max(cells)
        more = "more" if units > 0 else "fewer"
        yield f"  The largest change: {size} {more} units at level {level}, under '{title}'."
