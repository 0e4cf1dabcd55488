"""Command lines whose help is grouped by topic, and whose mistakes are one line long."""

import argparse
import textwrap
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from zappy.base.errors import UserError
from zappy.base.text import suggestion

_WIDTH = 80
_HELP_COLUMN = 30


@dataclass(frozen=True, eq=False)
class Setting:
    """What a setting is for, how its flag is written, and which values it allows."""

    help: str
    short: str | None = None
    metavar: str = "N"
    within: tuple[int, int] | None = None
    choices: Collection[str] | None = None
    #: Makes the value, or each of a list, from (text, folder). Raises `ValueError`.
    parse: Callable[[str, Path], object] | None = None
    #: Makes completion offer files and these words. It offers files for a `Path` anyway.
    files_or: Collection[str] | None = None
    #: Whether a list's flag takes all the words after it, even where arguments could follow.
    greedy: bool = False


class Argument(Setting):
    """A setting that is given by its place, without a flag. It is taken as it was typed."""


class Parser(argparse.ArgumentParser):
    """Parses a command line, and raises a one-line `UserError` for a mistake in it.

    It takes no abbreviations, and leaves `-h` free to mean the host. In the description and the
    epilog, a paragraph with an indented line stays as it is written, which suits examples.
    The help is laid out here, since argparse's differs between Pythons.
    """

    def __init__(self, prog: str, description: str, **options: Any) -> None:
        super().__init__(
            prog, description=description, add_help=False, allow_abbrev=False, **options
        )
        #: For each heading of the help, the names of its settings with spaces between them.
        self.help_groups: Mapping[str, str] = {}
        #: For each argument, the words that completion offers, and whether it offers files.
        self.offers: dict[argparse.Action, tuple[Collection[str], bool]] = {}
        self.add_argument("--help", "-help", action="help", help="show this help and exit")

    def add_argument(
        self, *names: str, words: Collection[str] = (), files: bool = False, **options: Any
    ) -> argparse.Action:
        argument = super().add_argument(*names, **options)
        self.offers[argument] = words, files
        return argument

    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message} (see {self.prog} --help)")

    def parse(self, arguments: Sequence[str]) -> Any:
        if list(arguments) == ["-h"]:
            arguments = ["--help"]
        parsed, strays = self.parse_known_intermixed_args(arguments)
        if strays and strays[0].startswith("-"):
            flag = strays[0].partition("=")[0]
            known = [name for each in self.offers for name in each.option_strings]
            self.error(f"unknown option {flag}{suggestion(flag, known)}")
        if strays:
            self.error(f"unexpected word {strays[0]!r}")
        return parsed

    def format_usage(self) -> str:
        if self.usage:
            return f"usage: {self.usage % {'prog': self.prog}}\n"
        words = [_values(each) for each in self.offers if not each.option_strings]
        return " ".join(["usage:", self.prog, "[options]", *words]) + "\n"

    def format_help(self) -> str:
        shown = [each for each in self.offers if each.help != argparse.SUPPRESS]
        flags = {each.dest: each for each in (*shown[1:], shown[0]) if each.option_strings}
        sections = {"Arguments": [each for each in shown if not each.option_strings]}
        for heading, names in self.help_groups.items():
            sections[heading] = [flags.pop(name) for name in names.split()]
        sections["Other options" if self.help_groups else "Options"] = list(flags.values())
        description = (self.description or "").replace("%(prog)s", self.prog)
        parts = [self.format_usage().rstrip(), *_paragraphs(description)]
        for heading, arguments in sections.items():
            if arguments:
                parts.append("\n".join([f"{heading}:", *map(_entry, arguments)]))
        return "\n\n".join([*parts, *_paragraphs(self.epilog)]) + "\n"


class CommandLine(NamedTuple):
    """A command's parser and its work. They are kept apart, as completion needs only the first."""

    make_parser: Callable[[str], Parser]
    run: Callable[[Any], int]

    def __call__(self, program: str, arguments: Sequence[str]) -> int:
        return self.run(self.make_parser(program).parse(arguments))


def _fill(text: str, first_indent: str = "", indent: str = "") -> str:
    return textwrap.fill(
        text,
        _WIDTH,
        initial_indent=first_indent,
        subsequent_indent=indent,
        break_on_hyphens=False,
        break_long_words=False,
    )


def _paragraphs(text: str | None) -> list[str]:
    paragraphs = filter(None, (text or "").strip("\n").split("\n\n"))
    return [each if "\n " in f"\n{each}" else _fill(each) for each in paragraphs]


def _values(argument: argparse.Action) -> str:
    """Return how an argument's values are written: `FILE`, `[FILE]` or `NAME...`."""
    name = str(argument.metavar or argument.dest.upper())
    forms: dict[object, str] = {0: "", "?": "[{}]", "+": "{}...", "*": "[{}...]"}
    return forms.get(argument.nargs, "{}").format(name)


def _entry(argument: argparse.Action) -> str:
    values = _values(argument) if argument.option_strings else _values(argument).strip("[.]")
    head = "  " + f"{', '.join(argument.option_strings)} {values}".strip()
    text, indent = (argument.help or "").replace("%%", "%"), " " * _HELP_COLUMN
    if len(head) + 2 > _HELP_COLUMN:
        return f"{head}\n{_fill(text, indent, indent)}".rstrip()
    return _fill(text, head.ljust(_HELP_COLUMN), indent) or head
