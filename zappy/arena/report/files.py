"""Renders pages, JSON and CSV."""

import csv
import io
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files

import jinja2
import msgspec

from zappy.arena.report.match_text import describe_ending
from zappy.arena.worth import FLUKES

_OWN = "zappy.arena.report"
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")  # noqa: RUF001


def short_version(version: str | None) -> str:
    """`git:` or `sha256:` and the first ten digits."""
    kind, _, digits = (version or "").partition(":")
    return f"{kind}:{digits[:10]}" if digits else ""


@cache
def _templates(package: str) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(each) for each in (package, _OWN)]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"short_version": short_version, "ending": describe_ending}
    environment.globals["FLUKES"] = FLUKES
    return environment


def render(template: str, package: str = _OWN, /, **values: object) -> bytes:
    """Fill in a template of that package, which may build on those of this one."""
    return _templates(package).get_template(template).render(values).encode()


def template_file(name: str) -> bytes:
    """Return a file that lies among the templates and is not one, such as a script."""
    return (files(_OWN) / "templates" / name).read_bytes()


def as_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"


def as_csv(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    # With the byte-order mark, Excel reads UTF-8; with the apostrophe, a name is no formula.
    writer = csv.writer(text := io.StringIO())
    writer.writerow(heading)
    for row in rows:
        writer.writerow(
            f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
            for cell in row
        )
    return text.getvalue().encode("utf-8-sig")
