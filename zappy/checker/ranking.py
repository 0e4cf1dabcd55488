"""Puts the failures of a run in the order in which to mend them, with one entry for each cause."""

from collections.abc import Sequence

from msgspec import Struct

from zappy.checker.verdicts import Area, CheckResult, Verdict


class RankedCause(Struct, frozen=True):
    """One thing to mend. `--json` prints these fields."""

    #: The failed check that shows it best.
    id: str
    area: Area
    #: The other checks that it most likely fails, and those that it blocks.
    also_fails: list[str]
    blocks: list[str]


def rank(results: Sequence[CheckResult]) -> list[RankedCause]:
    """Return the causes by their area, and within that by how many checks each holds up."""
    causes = []
    for result in results:
        if result.verdict is Verdict.FAIL and not result.same_cause_as:
            alike = [each.id for each in results if each.same_cause_as == result.id]
            blocks = [each.id for each in results if each.blocked_by in (result.id, *alike)]
            # A crash that only a mistyped flag sets off ends no game.
            is_at_start = bool(result.crash) and not result.transcript
            area = result.area or Area.RULES
            order = (list(Area).index(area), is_at_start, -len(alike) - len(blocks))
            causes.append((order, RankedCause(result.id, area, alike, blocks)))
    return [cause for _, cause in sorted(causes, key=lambda each: each[0])]
