"""The results of a run, for a terminal, for a script and for CI."""

import textwrap
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from xml.etree import ElementTree

import msgspec

from zappy.base.text import printable
from zappy.checker.verdicts import CheckResult, Direction, Exchange, Verdict

#: Gives the command that repeats one check, from its id.
Repeater = Callable[[str], str]
#: A line, and the style in which a terminal shows it.
Styled = tuple[str, str]

#: By this, a JUnit file is known as one of ours.
JUNIT_MARK = b'<testsuites name="zappy check"'

_WIDTH = 100
_MOST_LISTED = 10
_ARROWS = {Direction.SENT: "->", Direction.RECEIVED: "<-", Direction.EVENT: "  "}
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
    return f"{entry.client:{name_width}} {_ARROWS[entry.direction]} {entry.text}"


def describe_failure(result: CheckResult, repeater: Repeater) -> list[str]:
    """Return the lines that explain a failure, without its heading."""
    lines = _wrapped("  rule", result.rule) + _wrapped("  flags", result.flags)
    name_width = max((len(each.client) for each in result.transcript), default=0)
    lines += [f"  {each.seconds:7.3f} s {_entry(each, name_width)}" for each in result.transcript]
    lines += _wrapped("  expected", result.expected) + _wrapped("  got", result.got)
    lines += _wrapped("  likely", result.cause)
    if crash := result.crash:
        if crash.last_input:
            lines.append(f"  last in   {_entry(crash.last_input)}")
        output = [printable(line) for line in crash.output] or ["(none)"]
        lines += [f"  {'' if index else 'output':10}{line}" for index, line in enumerate(output)]
    ids = ",".join(filter(None, (result.seen_in, result.id)))
    return [*lines, f"  repeat    {printable(repeater(ids))}"]


def _counts(results: Sequence[CheckResult]) -> str:
    counts = Counter(result.verdict for result in results)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])


def _listed(names: list[str]) -> str:
    if len(names) <= _MOST_LISTED:
        return ", ".join(names)
    groups = dict.fromkeys(name.partition(".")[0] for name in names)
    return f"{len(names)} checks of {', '.join(groups)}"


def as_text(results: Sequence[CheckResult], seconds: float, repeater: Repeater) -> Iterator[Styled]:
    """Yield the skips, the notes, the failures and the summary: what matters most comes last."""
    skipped: dict[str, list[str]] = {}
    for result in results:
        if result.verdict is Verdict.SKIP:
            skipped.setdefault(result.message, []).append(result.id)
    for reason, names in skipped.items():
        for line in _wrapped("SKIP", f"{_listed(names)}: {reason}", 6):
            yield line, _STYLES[Verdict.SKIP]
    notes = [result for result in results if result.verdict is Verdict.NOTE]
    for result in notes:
        for line in _wrapped("NOTE", f"{result.id}: {result.message}", 6):
            yield line, _STYLES[Verdict.NOTE]
    if skipped or notes:
        yield "", ""
    for result in results:
        if result.verdict is Verdict.FAIL:
            yield f"FAIL  {result.id}", _STYLES[Verdict.FAIL]
            yield from ((line, "") for line in (*describe_failure(result, repeater), ""))
    for group, members in groupby(results, lambda result: result.group):
        own = list(members)
        failed = [each.id.partition(".")[2] for each in own if each.verdict is Verdict.FAIL]
        style = _STYLES[Verdict.FAIL] if failed else ""
        yield f"{group:12}{_counts(own):34}{', '.join(failed)}".rstrip(), style
    worst = Verdict.FAIL if any(each.verdict is Verdict.FAIL for each in results) else Verdict.PASS
    noun = "check" if len(results) == 1 else "checks"
    yield "", ""
    yield f"{len(results)} {noun} in {seconds:.0f} s: {_counts(results)}", _STYLES[worst]


def as_json(results: Sequence[CheckResult], seconds: float) -> str:
    counts = Counter(result.verdict for result in results)
    summary = {verdict.value: counts[verdict] for verdict in Verdict}
    document = {"checks": results, "summary": summary, "seconds": round(seconds, 1)}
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
