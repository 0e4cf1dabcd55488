"""The report as one page that needs no other file, with a GUI's screenshots in it."""

from base64 import b64encode
from itertools import groupby

from zappy.arena.report.files import render
from zappy.base.text import printable
from zappy.checker.ranking import rank
from zappy.checker.report import text
from zappy.checker.report.contents import Repeater, Report

PAGE_FILE = "index.html"
#: By this, a page is known as one of ours.
PAGE_MARK = b'<meta name="generator" content="zappy check">'


def as_page(
    report: Report, title: str, repeater: Repeater, template: str = "check.html", **more: object
) -> bytes:
    """Another `template` extends the usual one, and is given `more`."""
    results = report.results
    causes = list(enumerate(rank(results), 1))
    return render(
        template,
        "zappy.checker.report",
        report=report,
        title=printable(title),
        by_id={each.id: each for each in results},
        causes=causes,
        areas=[(area, list(own)) for area, own in groupby(causes, lambda each: each[1].area)],
        groups=[(name, list(own)) for name, own in groupby(results, lambda each: each.group)],
        summary=[line for line, _ in text.summary(results, report.seconds)],
        repeater=repeater,
        text=text,
        safe=printable,
        base64=lambda data: b64encode(data).decode(),
        **more,
    )
