"""Reads a replay into a ledger for each team, and lays a ledger out as a table."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator

from zappy.game import events as ev
from zappy.game.rules.sets import RULES, STANDARD
from zappy.game.units import TICKS_PER_UNIT
from zappy.replay.explain.disturbances import Disturbances
from zappy.replay.explain.ledger import Ledger
from zappy.replay.explain.obstacles import DelayCause
from zappy.replay.reader import Replay

#: The titles of the table's columns, in order.
COLUMNS = list(dict.fromkeys(cause.column for cause in DelayCause))

#: The game is looked at this often, or once a unit if that is less.
_SAMPLES = 4000
_TURNING_POINTS = (ev.RitualStarted, ev.RitualEnded, ev.LevelChanged, ev.Joined, ev.Gone)
_WIDTH = 13

#: For each level, the units of each column.
Table = dict[int, list[int]]


def read_ledgers(replay: Replay) -> dict[str, Ledger]:
    """Read a replay, and return a ledger for each team that had a player."""
    settings, world = replay.header.settings, replay.opening()
    rules = RULES.get(settings.rules, STANDARD)
    parties, turning_points = _survey(replay)
    ledgers = {team: Ledger(team, world, rules, parties[team]) for team in settings.teams}
    disturbances = Disturbances(world)
    units = max(1, replay.duration // TICKS_PER_UNIT // _SAMPLES)
    # Steps as long as most commands would always meet them at the same point.
    step = (units + (units % 7 == 0)) * TICKS_PER_UNIT
    now = 0

    def pass_time(until: int) -> None:
        nonlocal now
        while now < until:
            end = min(now + step, turning_points[bisect(turning_points, now)])
            for ledger in ledgers.values():
                ledger.pass_time(now, end - now)
            now = end

    for event in replay.events():
        pass_time(event.time)
        disturbed = disturbances.take(event)
        if isinstance(event, ev.Joined):
            ledgers[event.team].take_own(event, event.player)
        elif (player := world.players.get(getattr(event, "player", ev.NOBODY))) is not None:
            ledgers[player.team].take_own(event, player.id)
        elif isinstance(event, ev.RitualStarted):
            for ledger in ledgers.values():
                ledger.ritual_started(event)
        elif isinstance(event, ev.RitualEnded):
            for ledger in ledgers.values():
                ledger.ritual_ended(event, disturbed)
        world.apply(event)
    pass_time(replay.duration)
    return {team: ledger for team, ledger in ledgers.items() if ledger.has_joined}


def _survey(replay: Replay) -> tuple[dict[str, dict[int, int]], list[int]]:
    """Return how many players each team's first ritual of each level raised, and the times that
    no step may pass over."""
    turning_points = []
    parties: dict[str, dict[int, int]] = {team: {} for team in replay.header.settings.teams}
    world = replay.opening()
    for event in replay.events(world):
        if isinstance(event, _TURNING_POINTS):
            turning_points.append(event.time)
        if isinstance(event, ev.RitualEnded):
            for team, count in Counter(world.players[n].team for n in event.raised).items():
                parties[team].setdefault(event.level, count)
    return parties, [*turning_points, replay.duration]


def table_of(ledger: Ledger) -> Table:
    """Lay a ledger out in units. The running total is rounded, so that the cells add up."""
    table: Table = {}
    exact = shown = 0
    for level, ticks in sorted(ledger.ticks.items()):
        row = table[level] = []
        for column in COLUMNS:
            # Whole ticks, so that what rebooking left of an empty cell cannot tip the rounding.
            exact += round(sum(ticks[cause] for cause in DelayCause if cause.column == column))
            row.append(round(exact / TICKS_PER_UNIT) - shown)
            shown += row[-1]
    return table


def column_totals(table: Table) -> list[int]:
    return [sum(row[index] for row in table.values()) for index in range(len(COLUMNS))]


def table_lines(table: Table, signed: bool = False) -> Iterator[str]:
    titles = [title.rpartition(" ") for title in COLUMNS]
    yield " " * 14 + "".join(f"{above:>{_WIDTH}}" for above, _, _ in titles).rstrip()
    yield "  level  units" + "".join(f"{below:>{_WIDTH}}" for _, _, below in titles)
    for label, row in (*table.items(), ("all", column_totals(table))):
        total, *cells = (f"{n:{'+' * signed}}" if n else "-" for n in (sum(row), *row))
        yield f"  {label:>5}{total:>7}" + "".join(f"{cell:>{_WIDTH}}" for cell in cells)
