"""Reads a command line into a class of annotated settings, and lays out its help.

Only the standard library is used, since a packed bot carries this. So the class may be a dataclass
as well as a `Struct`. Its `HELP_GROUPS`, if it has any, sort the flags under headings:
`{"The map": "width height"}`.
"""

import argparse
import inspect
import os
import re
import textwrap
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, is_dataclass
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any, Generic, NamedTuple, NoReturn, TypeVar, get_args, get_origin

from zappy.base.errors import SettingError, UserError
from zappy.base.files import is_os_string, is_outsized
from zappy.base.text import suggestion

T = TypeVar("T")
_Parse = Callable[[str, Path], object]

MAX_SEED = 2**53 - 1  # the most that a JSON reader is sure to keep exact
SWITCH_WORDS = {"on": True, "true": True, "yes": True, "off": False, "false": False, "no": False}

_WHOLE_NUMBER = re.compile(r"-?[0-9]{1,30}")
_CLOSING_REMARK = re.compile(r"(.*) \(([^()]*)\)")
# A range that goes further is only noise in the help. The error for a bad value still states it.
_WIDEST_SHOWN_RANGE = 10_000
_HELP_COLUMN = 30

_fill = partial(textwrap.fill, width=80, break_on_hyphens=False, break_long_words=False)


@dataclass(frozen=True, eq=False)
class Setting:
    """What a setting is for, how its flag is written, and which values it allows."""

    help: str
    short: str | None = None
    metavar: str = "N"
    within: tuple[int, int] | None = None
    choices: Collection[str] | None = None
    #: Makes the value, or each of a list, from (text, folder). Raises `ValueError`.
    parse: _Parse | None = None
    #: Makes completion offer files and these words. It offers files for a `Path` anyway.
    files_or: Collection[str] | None = None
    #: Whether a list's flag takes all the words after it, even where arguments could follow.
    greedy: bool = False


class Argument(Setting):
    """A setting that is given by its place, without a flag. It is taken as it was typed."""


class Field(NamedTuple):
    """One setting of a group, with its type and default. It checks the values given for it."""

    name: str
    #: bool, int, str, Path or tuple (of str), or whatever the setting's `parse` makes.
    kind: type
    setting: Setting
    optional: bool
    default: object

    @property
    def flags(self) -> list[str]:
        if isinstance(self.setting, Argument):
            return [self.setting.metavar]
        long = "--" + self.name.replace("_", "-")
        return [self.setting.short, long] if self.setting.short else [long]

    @property
    def expected(self) -> str:
        if self.setting.within:
            return "a whole number from {} to {}".format(*self.setting.within)
        if self.setting.choices:
            return "one of " + ", ".join(self.setting.choices)
        kinds: dict[type, str] = {bool: "true or false", tuple: "a list of strings", Path: "a path"}
        return kinds.get(self.kind, "a string")

    def read(self, given: object, where: str, folder: Path) -> Any:
        """Check a value from a flag, a file or a program. A relative path starts at `folder`."""
        if (given is None and self.optional) or (self.kind is Path and isinstance(given, Path)):
            return given
        if isinstance(self.setting, Argument) and not self.setting.choices:
            return self.kind(given)
        if is_outsized(given):
            raise SettingError(f"{where} must be {self.expected}, not a value so long or deep")
        if self.setting.parse is not None:
            return self._parsed(self.setting.parse, given, where, folder)
        value = given
        if isinstance(given, str):
            if self.kind is int and _WHOLE_NUMBER.fullmatch(given):
                value = int(given)
            elif self.kind is bool:
                value = SWITCH_WORDS.get(given.lower())
            elif self.kind is Path and is_os_string(given):
                return folder / os.path.expanduser(given)
        elif isinstance(given, int) and str(given) in (self.setting.choices or ()):
            value = str(given)
        elif isinstance(given, list | tuple) and all(isinstance(item, str) for item in given):
            value = tuple(given)
        has_kind = isinstance(value, self.kind) and isinstance(value, bool) == (self.kind is bool)
        if not (has_kind and self._allows(value)):
            raise SettingError(f"{where} must be {self.expected}, not {given!r}")
        return value

    def _parsed(self, parse: _Parse, given: object, where: str, folder: Path) -> object:
        values = []
        for item in given if self.kind is tuple and isinstance(given, list | tuple) else [given]:
            try:
                values.append(item if is_dataclass(item) else parse(str(item), folder))
            except ValueError as error:
                raise SettingError(f"{where} {item}: {error}") from None
        return tuple(values) if self.kind is tuple else values[0]

    def _allows(self, value: Any) -> bool:
        if self.setting.within:
            return bool(self.setting.within[0] <= value <= self.setting.within[1])
        return self.setting.choices is None or value in self.setting.choices


@cache
def fields_of(group: type) -> dict[str, Field]:
    fields = {}
    for name, parameter in inspect.signature(group).parameters.items():
        if get_origin(parameter.annotation) is Annotated:
            hint, setting = get_args(parameter.annotation)
            # `tuple[str, ...]` gives tuple, and `int | None` gives int.
            kind = hint if get_origin(hint) is tuple else (*get_args(hint), hint)[0]
            kind = get_origin(kind) or kind
            optional = type(None) in get_args(hint)
            fields[name] = Field(name, kind, setting, optional, parameter.default)
    return fields


class Parser(argparse.ArgumentParser, Generic[T]):
    """Reads a command line into a `group` of settings. A mistake raises a one-line `UserError`.

    It takes no abbreviations, and leaves `-h` free to mean the host. In the description and the
    epilog, a paragraph with an indented line stays as it is written, which suits examples.
    The help is laid out here, since argparse's differs between Pythons.
    """

    #: Whether a switch takes `on` or `off`, and a list several values at once. A command that has
    #: arguments cannot allow either, since the flag would swallow one.
    greedy = False

    def __init__(
        self, prog: str, about: str, group: type[T], defaults: Mapping[str, Any] = {}, **more: Any
    ) -> None:
        about = about.replace("%(prog)s", prog)
        super().__init__(prog, description=about, add_help=False, allow_abbrev=False, **more)
        self._group = group
        self._declared = fields_of(group)  # type: ignore[arg-type]  # a class is hashable
        self._replaced_defaults = defaults
        self._help = self.add_argument("--help", "-help", action="help", help="show this help")
        self.fields: dict[argparse.Action, Field] = {}
        for field in self._declared.values():
            self._add(field, defaults.get(field.name, field.default))
        words = [_form(each) for each in self.fields if not each.option_strings]
        self.usage = self.usage or " ".join(["%(prog)s [options]", *words])

    def _add(self, field: Field, default: object) -> None:
        options: dict[str, Any] = {"metavar": field.setting.metavar, "default": argparse.SUPPRESS}
        if isinstance(field.setting, Argument):
            many, one = ("+", None) if default is inspect.Parameter.empty else ("*", "?")
            options.update(nargs=many if field.kind is tuple else one, help=field.setting.help)
            self.fields[self.add_argument(field.name, **options)] = field
            return
        if field.kind is bool and self.greedy:
            options.update(nargs="?", const=True, metavar="on|off")
        elif field.kind is bool:
            options.update(action="store_const", const=True, metavar=None)
        elif field.kind is tuple:
            options.update(nargs="+" if self.greedy or field.setting.greedy else 1, action="extend")
        text = _help(field, default, options.get("nargs"))
        self.fields[self.add_argument(*field.flags, help=text, **options)] = field
        if "_" in field.name:
            self.add_argument(f"--{field.name}", help=argparse.SUPPRESS, **options)

    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message} (see {self.prog} --help)")

    def parse(self, arguments: Sequence[str]) -> T:
        arguments = ["--help"] if list(arguments) == ["-h"] else arguments
        flags, strays = self.parse_known_intermixed_args(arguments)
        if strays and strays[0].startswith("-"):
            flag = strays[0].partition("=")[0]
            known = [name for each in (self._help, *self.fields) for name in each.option_strings]
            self.error(f"unknown option {flag}{suggestion(flag, known)}")
        if strays:
            self.error(f"unexpected word {strays[0]!r}")
        return self._group(**{**self._replaced_defaults, **self._values(vars(flags))})

    def _values(self, given: dict[str, Any]) -> dict[str, Any]:
        # A path is made absolute at once, since a daemon changes its folder later.
        return {
            name: field.read(given[name], "/".join(field.flags), Path.cwd())
            for name, field in self._declared.items()
            if name in given
        }

    def format_help(self) -> str:
        flags = {each.dest: each for each in (*self.fields, self._help) if each.option_strings}
        sections = {"Arguments": [each for each in self.fields if not each.option_strings]}
        for heading, names in getattr(self._group, "HELP_GROUPS", {}).items():
            sections[heading] = [flags.pop(name) for name in names.split()]
        sections["Other options" if len(sections) > 1 else "Options"] = list(flags.values())
        usage = str(self.usage) % {"prog": self.prog}
        parts = [f"usage: {usage}", *_paragraphs(self.description)]
        for heading, arguments in sections.items():
            if arguments:
                parts.append("\n".join([f"{heading}:", *map(_entry, arguments)]))
        return "\n\n".join([*parts, *_paragraphs(self.epilog)]) + "\n"


def _help(field: Field, default: object, nargs: object) -> str:
    """Return the setting's own words, then its values and its default in one pair of brackets."""
    setting, notes = field.setting, ["may be repeated"] if nargs == 1 else []
    if setting.choices:
        notes.append(field.expected)
    elif setting.within and setting.within[1] <= _WIDEST_SHOWN_RANGE:
        notes.append("{} to {}".format(*setting.within))
    text = setting.help
    if match := _CLOSING_REMARK.fullmatch(text):
        text = match[1]
        notes.append(match[2])
    if "default:" not in setting.help and default is not False and default not in (None, "", ()):
        words = default if isinstance(default, tuple) else ["on" if default is True else default]
        notes.append("default: " + " ".join(map(str, words)))
    return (f"{text} ({'; '.join(notes)})" if notes else text).replace("%", "%%")


def _paragraphs(text: str | None) -> list[str]:
    paragraphs = filter(None, (text or "").strip("\n").split("\n\n"))
    return [each if "\n " in f"\n{each}" else _fill(each) for each in paragraphs]


def _form(argument: argparse.Action) -> str:
    """Return how an argument's values are written: `FILE`, `[FILE]` or `NAME...`."""
    forms: dict[object, str] = {0: "", "?": "[{}]", "+": "{}...", "*": "[{}...]"}
    return forms.get(argument.nargs, "{}").format(argument.metavar)


def _entry(argument: argparse.Action) -> str:
    values = _form(argument) if argument.option_strings else _form(argument).strip("[.]")
    head = "  " + f"{', '.join(argument.option_strings)} {values}".strip()
    text, indent = str(argument.help).replace("%%", "%"), " " * _HELP_COLUMN
    fill = partial(_fill, text, subsequent_indent=indent)
    if len(head) + 2 > _HELP_COLUMN:
        return f"{head}\n{fill(initial_indent=indent)}"
    return fill(initial_indent=head.ljust(_HELP_COLUMN))
