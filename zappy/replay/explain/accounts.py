"""Lays a team's ledger out as a table."""

from collections.abc import Iterator

from zappy.game.units import TICKS_PER_UNIT
from zappy.replay.explain.ledger import Ledger
from zappy.replay.explain.obstacles import DelayCause

#: The titles of the table's columns, in order.
COLUMNS = list(dict.fromkeys(cause.column for cause in DelayCause))

_WIDTH = 13

#: For each level, the units of each column.
Table = dict[int, list[int]]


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
