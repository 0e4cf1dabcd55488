"""The report for a script, and for CI."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from xml.etree import ElementTree

import msgspec

from zappy.base.text import printable
from zappy.checker.ranking import rank
from zappy.checker.report.contents import Repeater, Report
from zappy.checker.report.text import describe_failure
from zappy.checker.verdicts import CheckResult, Verdict

#: By this, a JUnit file is known as one of ours.
JUNIT_MARK = b'<testsuites name="zappy check"'


def as_json(report: Report) -> str:
    results, game = report.results, report.game
    counts = Counter(result.verdict for result in results)
    document = {
        "checks": results,
        "summary": {verdict.value: counts[verdict] for verdict in Verdict},
        "seconds": round(report.seconds, 1),
        "is_complete": not counts[Verdict.SKIP],
        "mend_first": rank(results),
        "rules": game.rules.name,
        "dialect": game.dialect.name,
        "role": report.role,
        "remarks": report.remarks,
    }
    return msgspec.json.format(msgspec.json.encode(document)).decode()


def as_junit(results: Sequence[CheckResult], repeater: Repeater) -> bytes:
    """Return a suite for each group. A note is a test that passes, with its text as the output."""
    root = ElementTree.Element("testsuites", name="zappy check")
    for group, members in groupby(results, lambda result: result.group):
        own = list(members)
        counts = Counter(result.verdict for result in own)
        suite = ElementTree.SubElement(
            root,
            "testsuite",
            name=group,
            tests=str(len(own)),
            failures=str(counts[Verdict.FAIL]),
            errors="0",
            skipped=str(counts[Verdict.SKIP]),
        )
        for result in own:
            case = ElementTree.SubElement(
                suite, "testcase", classname=group, name=result.id, time=f"{result.seconds:.2f}"
            )
            if result.verdict is Verdict.FAIL:
                message = printable(f"expected {result.expected}; got {result.got}")
                failure = ElementTree.SubElement(case, "failure", message=message)
                failure.text = "\n".join(describe_failure(result, repeater))
            elif result.verdict is Verdict.SKIP:
                ElementTree.SubElement(case, "skipped", message=printable(result.message))
            elif result.verdict is Verdict.NOTE:
                ElementTree.SubElement(case, "system-out").text = printable(result.message)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"
