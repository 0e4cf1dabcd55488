"""What a command answers: lines for a person, and a value for a program."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Report:
    lines: Iterable[str] = ()
    #: None when the lines are all that there is to say.
    value: object = None

    def __iter__(self) -> Iterator[str]:
        return iter(self.lines)

    def as_value(self) -> object:
        return {"message": "\n".join(self.lines)} if self.value is None else self.value


class FollowEvents(Report):
    """Asks whoever shows reports to show the game's events, until its next command."""


def columns(rows: list[dict[str, object]], when_empty: str) -> Report:
    """The rows' keys are the headings."""
    if not rows:
        return Report([when_empty], rows)
    cells = [list(rows[0]), *([str(cell) for cell in row.values()] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return Report(("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells), rows)
