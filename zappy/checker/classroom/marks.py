"""Counts a group's verdicts, with what failed apart from what that, or this computer, kept from
being judged. How much each is worth is the teacher's to say."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

from zappy.checker.catalogue import Check
from zappy.checker.classroom.findings import Assessment
from zappy.checker.inspection import ROLE_SEPARATOR
from zappy.checker.ranking import rank
from zappy.checker.verdicts import CheckResult, Verdict
from zappy.programs.roles import Role

#: The repository's own checks, and then each program's.
PARTS = ("repository", *map(str, Role))


class Outcome(StrEnum):
    PASSED = auto()
    FAILED = auto()
    #: It could not be run because another check failed, so it says nothing more about the group.
    BLOCKED = auto()
    #: This computer lacks what it takes, or the check reached no verdict for another reason.
    NO_VERDICT = auto()


@dataclass(frozen=True)
class Marks:
    """One group's row."""

    name: str
    assessment: Assessment | None
    #: Why it has not been assessed, or not wholly.
    trouble: str | None
    #: With one for each check that never ran.
    results: list[CheckResult]

    def count(self, outcome: Outcome, part: str | None = None) -> int:
        return sum(
            outcome_of(each) is outcome and part in (None, part_of(each)) for each in self.results
        )

    @property
    def is_checked(self) -> bool:
        return bool(self.results)

    @property
    def has_failed(self) -> bool:
        trial = self.assessment.trial if self.assessment else None
        is_own_fault = trial is not None and trial.plays is False and not trial.needs
        return is_own_fault or bool(self.count(Outcome.FAILED))

    @property
    def unjudged_because(self) -> list[str]:
        """Why each program that got no checks got none, where that is no failure of its own."""
        gates = (each for each in self.results if each.group in ("build", "starts"))
        return [
            f"{each.id}: {each.message}" for each in gates if each.is_undecided and each.attempts
        ]

    def as_row(self) -> dict[str, object]:
        """Return the columns of marks.csv. A count that is not known is None, and never 0."""
        known, solo = self.assessment, self.assessment.solo if self.assessment else None
        trial = known.trial if known else None
        row: dict[str, object] = {"group": self.name, "version": known and known.version}
        for part in (None, *PARTS):
            for outcome in Outcome:
                column = f"{part}_{outcome}" if part else str(outcome)
                row[column] = self.count(outcome, part) if self.is_checked else None
        failed = (each.id for each in self.results if each.verdict is Verdict.FAIL)
        blockers = Counter(each.blocked_by for each in self.results if each.blocked_by)
        return row | {
            "causes": len(rank(self.results)) if self.is_checked else None,
            "plays": trial and ("yes" if trial.plays else "unknown" if trial.needs else "no"),
            "players": trial.players if trial and trial.connects else None,
            "level_alone": solo and solo.team.level,
            "units_to_win_alone": solo.units if solo and solo.has_won else None,
            "why_it_does_not_play": trial and trial.why,
            "failed_checks": " ".join(failed),
            "blocked_by": " ".join(blockers),
            "no_verdict_because": "; ".join(filter(None, [self.trouble, *self.unjudged_because])),
        }


def part_of(result: CheckResult) -> str:
    role, has_role, _ = result.id.partition(ROLE_SEPARATOR)
    return role if has_role else PARTS[0]


def outcome_of(result: CheckResult) -> Outcome:
    if result.verdict is Verdict.SKIP:
        return Outcome.BLOCKED if result.blocked_by else Outcome.NO_VERDICT
    return Outcome.FAILED if result.verdict is Verdict.FAIL else Outcome.PASSED


def marks_of(
    name: str, assessment: Assessment | None, trouble: str | None, asked: Sequence[Check]
) -> Marks:
    """`asked` has every check that a whole repository would get."""
    if assessment is None or assessment.findings is None:
        return Marks(name, assessment, trouble or "it has not been checked yet", [])
    results = assessment.findings.results
    if not assessment.has_files:
        results = [_no_files(assessment)]
    return Marks(name, assessment, trouble, [*results, *_never_run(results, asked)])


def _no_files(assessment: Assessment) -> CheckResult:
    return CheckResult(
        id="hand-in",
        group="hand-in",
        verdict=Verdict.FAIL,
        rule="The hand-in can be unpacked.",
        expected="a repository",
        got=assessment.build.problem or "",
        attempts=1,
        seconds=0,
    )


def _never_run(results: Sequence[CheckResult], asked: Sequence[Check]) -> Iterator[CheckResult]:
    """Yield a skip for each check of a program that was not built, or did not start."""
    checked = {part_of(each) for each in results if each.id != "hand-in"}
    failed = [each.id for each in results if each.verdict is Verdict.FAIL]
    for check in asked:
        skip = CheckResult(
            id=check.id, group="", verdict=Verdict.SKIP, rule=check.rule, attempts=0, seconds=0
        )
        if (part := part_of(skip)) in checked:
            continue
        gates = ("hand-in", f"build.{part}", f"starts.{part}")
        skip.group = check.id.partition(".")[0]
        skip.blocked_by = next((each for each in gates if each in failed), "")
        skip.is_undecided = not skip.blocked_by
        absent = f"there is no zappy_{part} that starts on this computer"
        skip.message = f"blocked by {skip.blocked_by}" if skip.blocked_by else absent
        yield skip
