"""Writes a class's marks: the teacher's page, marks.csv, and a page for each group."""

import shlex
from collections.abc import Mapping, Sequence

from zappy.arena.feedback.contents import page_of
from zappy.arena.folder import ResultsFolder
from zappy.arena.intake.event_file import EventPlan
from zappy.arena.intake.trial import TRIAL_UNITS
from zappy.arena.report.files import as_csv, render
from zappy.base.text import printable
from zappy.checker.classroom.marks import PARTS, Marks, Outcome
from zappy.checker.report.contents import Report
from zappy.checker.report.page import as_page
from zappy.checker.variant import Choice
from zappy.checker.verdicts import CheckResult
from zappy.replay.result import describe_mistake

INDEX_FILE, MARKS_FILE = "index.html", "marks.csv"


def write_marks(
    plan: EventPlan, table: Sequence[Marks], stems: Mapping[str, str], results: ResultsFolder
) -> None:
    rows = [each.as_row() for each in table]
    index = render(
        "class.html",
        "zappy.checker.report",
        plan=plan,
        table=table,
        parts=PARTS,
        outcomes=Outcome,
        pages={each.name: page_of(stems[each.name]) for each in table if each.is_checked},
        trial_units=TRIAL_UNITS,
        safe=printable,
    )
    marks = as_csv(list(rows[0]), (list(row.values()) for row in rows))
    results.write({INDEX_FILE: index, MARKS_FILE: marks})


def feedback_page(plan: EventPlan, marks: Marks) -> bytes:
    """Return a page that stands alone, and says nothing of any other group."""
    assessment = marks.assessment
    assert assessment is not None
    findings = assessment.findings
    assert findings is not None
    report = Report(marks.results, findings.seconds, Choice().assumed, "repository")
    report.remarks, report.screenshots = findings.remarks, findings.screenshots
    alone = assessment.solo.team.mistakes if assessment.solo else []
    mistakes = {each.kind: each for each in (*assessment.trial.mistakes, *alone)}.values()
    return as_page(
        report,
        marks.name,
        _in_their_repository,
        "group_check.html",
        plan=plan,
        assessment=assessment,
        marks=marks,
        outcomes=Outcome,
        mistakes=list(map(describe_mistake, mistakes)),
        trial_units=TRIAL_UNITS,
    )


def _in_their_repository(result: CheckResult) -> str:
    if result.group == "hand-in":
        return "zappy check"
    ids = ",".join(dict.fromkeys((*result.repeat_with, result.id)))
    seed = ["--seed", str(result.seed), "--episodes", str(result.episodes)] * bool(result.episodes)
    return shlex.join(["zappy", "check", "--only", ids, *seed])
