"""Settings that are declared once, for the flags, the TOML file, the help and validation.

A group of settings is a subclass of `Settings` whose fields are annotated with a `Setting`. Its
`HELP_GROUPS`, if it has any, sort the flags under headings: `{"The map": "width height"}`.
"""

import argparse
import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, is_dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar, get_args, get_origin

import msgspec

from zappy.base.errors import SettingError, UserError
from zappy.base.files import is_os_string, is_outsized, read_toml
from zappy.base.flags import Argument as Argument
from zappy.base.flags import Parser
from zappy.base.flags import Setting as Setting
from zappy.base.text import suggestion

S = TypeVar("S", bound=msgspec.Struct)

MAX_SEED = 2**53 - 1  # the most that a JSON reader is sure to keep exact
SWITCH_WORDS = {"on": True, "true": True, "yes": True, "off": False, "false": False, "no": False}

_WHOLE_NUMBER = re.compile(r"-?[0-9]{1,30}")
_CLOSING_REMARK = re.compile(r"(.*) \(([^()]*)\)")
# A range that goes further is only noise in the help. The error for a bad value still states it.
_WIDEST_SHOWN_RANGE = 10_000

Jobs = Annotated[
    int | None, Setting("how many games to play at once (default: one per core)", within=(1, 1024))
]
ListeningPort = Annotated[
    int, Setting("listen on this port; 0 picks a free one", "-p", "PORT", (0, 65535))
]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@dataclass(frozen=True)
class _Field:
    """One setting of a group, with its type and default. It checks the values given for it."""

    name: str
    #: bool, int, str, Path or tuple (of str), or whatever the setting's `parse` makes.
    kind: type
    setting: Setting
    optional: bool
    default: object

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def flags(self) -> list[str]:
        if isinstance(self.setting, Argument):
            return [self.setting.metavar]
        return [self.setting.short, self.flag] if self.setting.short else [self.flag]

    @property
    def expected(self) -> str:
        if self.setting.within:
            return "a whole number from {} to {}".format(*self.setting.within)
        if self.setting.choices:
            return "one of " + ", ".join(self.setting.choices)
        kinds: dict[type, str] = {bool: "true or false", tuple: "a list of strings"}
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
        if (
            not isinstance(value, self.kind)
            or isinstance(value, bool) != (self.kind is bool)
            or not self._allows(value)
        ):
            raise SettingError(f"{where} must be {self.expected}, not {given!r}")
        return value

    def _parsed(
        self, parse: Callable[[str, Path], object], given: object, where: str, folder: Path
    ) -> object:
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
def _fields(group: type[msgspec.Struct]) -> dict[str, _Field]:
    fields = {}
    for info in msgspec.structs.fields(group):
        if get_origin(info.type) is not Annotated:
            continue
        hint, setting = get_args(info.type)
        # `tuple[str, ...]` gives tuple, and `int | None` gives int.
        kind = tuple if get_origin(hint) is tuple else (*get_args(hint), hint)[0]
        optional = type(None) in get_args(hint)
        fields[info.name] = _Field(info.name, kind, setting, optional, info.default)
    return fields


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """A group of settings that checks its values as it is made, and raises `SettingError`."""

    def __post_init__(self) -> None:
        for name, field in _fields(type(self)).items():
            msgspec.structs.force_setattr(self, name, field.read(getattr(self, name), name, Path()))


def combined(first: type[Settings], *others: type[Settings]) -> Any:
    """Return a base class with the fields of several groups; a Struct can inherit from only one."""
    fields = [(f.name, f.type, f.default) for each in others for f in msgspec.structs.fields(each)]
    return msgspec.defstruct("Combined", fields, bases=(first,), kw_only=True)


def narrowed(settings: Settings, group: type[S], **changes: Any) -> S:
    """Return `group`, filled with those of the `settings` that it has too."""
    shared = set(settings.__struct_fields__) & set(group.__struct_fields__)
    return group(**{name: getattr(settings, name) for name in shared} | changes)


def _help(field: _Field, default: object, nargs: object) -> str:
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


def values_from_table(
    group: type[msgspec.Struct], table: dict[str, Any], path: Path, section: str = ""
) -> dict[str, Any]:
    """Check the settings that a TOML table of the file at `path` gives."""
    fields = _fields(group)
    where = f"{path}, {section}" if section else str(path)
    values = {}
    for key, given in table.items():
        name = key.replace("-", "_")
        if isinstance(given, dict):
            raise UserError(f"{where}: settings stand at the top level; remove the [{key}] line")
        if name not in fields:
            raise UserError(f"{where}: unknown setting {key!r}{suggestion(name.lower(), fields)}")
        if name in values:
            raise UserError(f"{where}: {name} is set twice")
        values[name] = fields[name].read(given, f"{where}: {key}", path.absolute().parent)
    return values


class SettingsParser(Parser, Generic[S]):
    """Reads a command line into a `group` of settings, whose own defaults `defaults` replace.

    `with_config` is for servers. It adds `--config FILE`, and so that a flag can undo what the file
    says, a switch then takes `on` or `off`. A list takes several values at once there too. Other
    commands cannot allow either, since the flag would swallow an argument that follows it.
    """

    def __init__(
        self,
        program: str,
        description: str,
        group: type[S],
        defaults: Mapping[str, object] = {},
        with_config: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(program, description, **options)
        self._group = group
        self._given_defaults = defaults
        self._with_config = with_config
        self.help_groups = getattr(group, "HELP_GROUPS", {})
        if with_config:
            self.add_argument("-h", action="help", help=argparse.SUPPRESS)
            purpose = "read the settings from this file; a flag wins over it"
            self.add_argument("--config", type=Path, metavar="FILE.toml", help=purpose, files=True)
        for field in _fields(group).values():
            self._add(field, defaults.get(field.name, field.default))

    def _add(self, field: _Field, default: object) -> None:
        setting = field.setting
        options: dict[str, Any] = {"metavar": setting.metavar, "default": argparse.SUPPRESS}
        options["words"] = setting.choices or setting.files_or or ()
        options["files"] = field.kind is Path or setting.files_or is not None
        if isinstance(setting, Argument):
            many, one = ("+", None) if default is msgspec.NODEFAULT else ("*", "?")
            options["nargs"] = many if field.kind is tuple else one
            self.add_argument(field.name, help=setting.help, **options)
            return
        if field.kind is bool and self._with_config:
            options.update(nargs="?", const=True, metavar="on|off", words=("on", "off"))
        elif field.kind is bool:
            options.update(action="store_const", const=True, metavar=None)
        elif field.kind is tuple:
            options.update(nargs="+" if self._with_config or setting.greedy else 1, action="extend")
        self.add_argument(*field.flags, help=_help(field, default, options.get("nargs")), **options)
        if "_" in field.name:
            self.add_argument(f"--{field.name}", help=argparse.SUPPRESS, **options)

    def parse(self, arguments: Sequence[str]) -> S:
        """Return the settings: flags win over the file, and that over the defaults."""
        flags, values = super().parse(arguments), dict(self._given_defaults)
        if self._with_config and flags.config:
            values |= values_from_table(self._group, read_toml(flags.config), flags.config)
        for name, field in _fields(self._group).items():
            if hasattr(flags, name):
                where = "/".join(field.flags)
                # Absolute at once, since a daemon changes its folder later.
                values[name] = field.read(getattr(flags, name), where, Path.cwd())
        return self._group(**values)


def parse_settings(defaults: S, arguments: Sequence[str], program: str, description: str) -> S:
    """Read a server's command line on top of `defaults`. A mistake raises `UserError`."""
    values = msgspec.structs.asdict(defaults)
    return SettingsParser(program, description, type(defaults), values, True).parse(arguments)


def as_flags(settings: msgspec.Struct, names: str) -> list[str]:
    """Return the flags that repeat the named settings, leaving out those at their default."""
    words = []
    for field in (_fields(type(settings))[name] for name in names.split()):
        if (value := getattr(settings, field.name)) != field.default:
            words += [field.flag, str(value)]
    return words
