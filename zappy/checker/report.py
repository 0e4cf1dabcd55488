"""The results of a run, for a terminal, for a script and for CI."""

import textwrap
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from xml.etree import ElementTree

import msgspec

from zappy.base.text import printable
from zappy.checker.ranking import RankedCause, rank
from zappy.checker.target import Variant
from zappy.checker.verdicts import Area, CheckResult, Direction, Exchange, Verdict

#: Gives the command that repeats a failure.
Repeater = Callable[[CheckResult], str]
#: A line, and the style in which a terminal shows it.
Styled = tuple[str, str]

#: By this, a JUnit file is known as one of ours.
JUNIT_MARK = b'<testsuites name="zappy check"'

_WIDTH = 100
_MOST_LISTED = 10
_ARROWS = {Direction.SENT: "->", Direction.RECEIVED: "<-", Direction.EVENT: "  "}
_HEADINGS = {
    Area.STABILITY: "Crashes and hangs",
    Area.RULES: "The game's rules",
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
    return [*lines, f"  repeat    {printable(repeater(result))}"]


def _counts(results: Sequence[CheckResult]) -> str:
    counts = Counter(result.verdict for result in results)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])


def _listed(names: list[str]) -> str:
    if len(names) <= _MOST_LISTED:
        return ", ".join(names)
    groups = dict.fromkeys(name.partition(".")[0] for name in names)
    return f"{len(names)} checks of {', '.join(groups)}"


def as_text(results: Sequence[CheckResult], seconds: float, repeater: Repeater) -> Iterator[Styled]:
    """Yield the skips, the notes, the failures, the summary and what to mend first."""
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
    causes, by_id = rank(results), {each.id: each for each in results}
    for cause in causes:
        yield f"FAIL  {cause.id}", _STYLES[Verdict.FAIL]
        lines = describe_failure(by_id[cause.id], repeater)
        for other in map(by_id.__getitem__, cause.also_fails):
            lines += _wrapped("  also", f"{other.id}: expected {other.expected}; got {other.got}")
        yield from ((line, "") for line in (*lines, ""))
    for group, members in groupby(results, lambda result: result.group):
        own = list(members)
        is_failed = any(each.verdict is Verdict.FAIL for each in own)
        yield f"{group:12}{_counts(own)}", _STYLES[Verdict.FAIL] * is_failed
    yield "", ""
    yield from _summary(results, seconds)
    if causes:
        yield "", ""
        yield "Mend first", "bold"
    for area, members_of_area in groupby(enumerate(causes, 1), lambda each: each[1].area):
        yield f"  {_HEADINGS[area]}", "bold"
        for place, cause in members_of_area:
            yield from ((line, "") for line in _list_entry(place, cause, by_id[cause.id]))


def _checks(count: int) -> str:
    return f"{count} check" + "s" * (count != 1)


def _summary(results: Sequence[CheckResult], seconds: float) -> Iterator[Styled]:
    verdicts = Counter(each.verdict for each in results)
    worst = next((each for each in (Verdict.FAIL, Verdict.SKIP) if verdicts[each]), Verdict.PASS)
    style = _STYLES[Verdict.NOTE if worst is Verdict.SKIP else worst]
    yield f"{_checks(len(results))} in {seconds:.0f} s: {_counts(results)}", style
    if skips := verdicts[Verdict.SKIP]:
        rules = "its rule" if skips == 1 else "their rules"
        text = f"This run is incomplete: {_checks(skips)} could not tell whether it keeps {rules}."
        yield text, _STYLES[Verdict.NOTE]


def _list_entry(place: int, cause: RankedCause, result: CheckResult) -> list[str]:
    reach = [f"fails {_checks(len(cause.also_fails))} more"] * bool(cause.also_fails)
    reach += [f"blocks {_checks(len(cause.blocks))}"] * bool(cause.blocks)
    heading = f"{place:6}. {cause.id}" + f" ({', '.join(reach)})" * bool(reach)
    got = textwrap.shorten(result.got, _WIDTH - 20, placeholder=" …")
    expected = textwrap.shorten(result.expected, _WIDTH - 20, placeholder=" …")
    gist = f"expected {expected}; got {got}"
    if cause.area is Area.STABILITY and result.crash:
        gist = result.got
    elif result.cause:
        gist = f"likely: {result.cause}"
    return [heading, *_wrapped("", gist, 8)]


def as_json(results: Sequence[CheckResult], seconds: float, game: Variant) -> str:
    counts = Counter(result.verdict for result in results)
    document = {
        "checks": results,
        "summary": {verdict.value: counts[verdict] for verdict in Verdict},
        "seconds": round(seconds, 1),
        "is_complete": not counts[Verdict.SKIP],
        "mend_first": rank(results),
        "rules": game.rules.name,
        "dialect": game.dialect.name,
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
