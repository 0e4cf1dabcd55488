"""The report for a terminal."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from zappy.base.text import printable
from zappy.checker.ranking import RankedCause, rank
from zappy.checker.report.contents import Repeater, Report
from zappy.checker.verdicts import Area, CheckResult, Direction, Exchange, Verdict

#: A line, and the style in which a terminal shows it.
Styled = tuple[str, str]

_WIDTH = 100
_MOST_LISTED = 10
ARROWS = {Direction.SENT: "->", Direction.RECEIVED: "<-", Direction.EVENT: "  "}
HEADINGS = {
    Area.BUILD: "The build",
    Area.STABILITY: "Crashes and hangs",
    Area.RULES: "The game's rules",
    Area.PROTOCOL: "Reading and writing the protocol",
    Area.GUI: "The GUI's protocol",
    Area.FLAGS: "Flags",
}
_STYLES = {
    Verdict.PASS: "green",
    Verdict.FAIL: "bold red",
    Verdict.NOTE: "yellow",
    Verdict.SKIP: "dim",
}


def _wrapped(label: str, text: str, indent: int = 12) -> list[str]:
    return textwrap.wrap(
        printable(text),
        _WIDTH,
        initial_indent=label.ljust(indent),
        subsequent_indent=" " * indent,
        break_on_hyphens=False,
    )


def _entry(entry: Exchange, name_width: int = 0) -> str:
    return f"{entry.client:{name_width}} {ARROWS[entry.direction]} {entry.text}"


def describe_failure(result: CheckResult, repeater: Repeater) -> list[str]:
    """Return the lines that explain a failure, without its heading."""
    lines = _wrapped("  rule", result.rule) + _wrapped("  flags", result.flags)
    name_width = max((len(each.client) for each in result.transcript), default=0)
    lines += [f"  {each.seconds:7.3f} s {_entry(each, name_width)}" for each in result.transcript]
    lines += _wrapped("  expected", result.expected) + _wrapped("  got", result.got)
    lines += _wrapped("  likely", result.cause) + _wrapped("  to mend", result.advice)
    if crash := result.crash:
        if crash.last_input:
            lines.append(f"  last in   {_entry(crash.last_input)}")
        output = [printable(line) for line in crash.output] or ["(none)"]
        lines += [f"  {'' if index else 'output':10}{line}" for index, line in enumerate(output)]
    return [*lines, f"  repeat    {printable(repeater(result))}"]


def describe_counts(results: Sequence[CheckResult]) -> str:
    counts = Counter(result.verdict for result in results)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])


def _listed(names: list[str]) -> str:
    if len(names) <= _MOST_LISTED:
        return ", ".join(names)
    groups = dict.fromkeys(name.partition(".")[0] for name in names)
    return f"{len(names)} checks of {', '.join(groups)}"


def describe_skips(results: Sequence[CheckResult]) -> list[str]:
    """Return a line for each reason for a skip, with its checks."""
    skipped: dict[str, list[str]] = {}
    for result in results:
        if result.verdict is Verdict.SKIP:
            skipped.setdefault(result.message, []).append(result.id)
    return [f"{_listed(names)}: {reason}" for reason, names in skipped.items()]


def as_text(report: Report, repeater: Repeater) -> Iterator[Styled]:
    """Yield the skips, the notes, the failures, the summary and what to mend first."""
    results = report.results
    for skip in (skipped := describe_skips(results)):
        for line in _wrapped("SKIP", skip, 6):
            yield line, _STYLES[Verdict.SKIP]
    notes = [result for result in results if result.verdict is Verdict.NOTE]
    for result in notes:
        for line in _wrapped("NOTE", f"{result.id}: {result.message}", 6):
            yield line, _STYLES[Verdict.NOTE]
    if skipped or notes:
        yield "", ""
    causes, by_id = rank(results), {each.id: each for each in results}
    for cause in causes:
        yield f"FAIL  {cause.id}", _STYLES[Verdict.FAIL]
        lines = describe_failure(by_id[cause.id], repeater)
        for other in map(by_id.__getitem__, cause.also_fails):
            lines += _wrapped("  also", f"{other.id}: expected {other.expected}; got {other.got}")
        yield from ((line, "") for line in (*lines, ""))
    width = max([10, *(len(each.group) for each in results)]) + 2
    for group, members in groupby(results, lambda result: result.group):
        own = list(members)
        is_failed = any(each.verdict is Verdict.FAIL for each in own)
        yield f"{group:{width}}{describe_counts(own)}", _STYLES[Verdict.FAIL] * is_failed
    yield "", ""
    yield from summary(results, report.seconds)
    yield from ((line, "") for remark in report.remarks for line in _wrapped("", remark, 0))
    if causes:
        yield "", ""
        yield "Mend first", "bold"
    for area, members_of_area in groupby(enumerate(causes, 1), lambda each: each[1].area):
        yield f"  {HEADINGS[area]}", "bold"
        for place, cause in members_of_area:
            yield from ((line, "") for line in _list_entry(place, cause, by_id[cause.id]))


def _checks(count: int) -> str:
    return f"{count} check" + "s" * (count != 1)


def summary(results: Sequence[CheckResult], seconds: float) -> Iterator[Styled]:
    verdicts = Counter(each.verdict for each in results)
    worst = next((each for each in (Verdict.FAIL, Verdict.SKIP) if verdicts[each]), Verdict.PASS)
    style = _STYLES[Verdict.NOTE if worst is Verdict.SKIP else worst]
    yield f"{_checks(len(results))} in {seconds:.0f} s: {describe_counts(results)}", style
    if skips := verdicts[Verdict.SKIP]:
        yield (
            f"This run is incomplete: there is no verdict on {_checks(skips)}.",
            _STYLES[Verdict.NOTE],
        )


def describe_reach(cause: RankedCause) -> str:
    """Return how many other checks it holds up, in brackets, or nothing."""
    reach = [f"fails {_checks(len(cause.also_fails))} more"] * bool(cause.also_fails)
    reach += [f"blocks {_checks(len(cause.blocks))}"] * bool(cause.blocks)
    return f" ({', '.join(reach)})" * bool(reach)


def gist_of(result: CheckResult) -> str:
    """Return a failure in a sentence."""
    if result.area is Area.BUILD and result.cause:
        return f"{result.got}; {result.cause}"
    if result.crash and result.area in (Area.STABILITY, Area.BUILD):
        return result.got
    if result.cause:
        return f"likely: {result.cause}"
    got = textwrap.shorten(result.got, _WIDTH - 20, placeholder=" …")
    expected = textwrap.shorten(result.expected, _WIDTH - 20, placeholder=" …")
    return f"expected {expected}; got {got}"


def _list_entry(place: int, cause: RankedCause, result: CheckResult) -> list[str]:
    return [f"{place:6}. {cause.id}{describe_reach(cause)}", *_wrapped("", gist_of(result), 8)]
