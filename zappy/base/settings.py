"""Settings that are declared once, for the flags, the TOML file, the help and validation.

A group of settings is a subclass of `Settings` whose fields are annotated with a `Setting`.
"""

import argparse
import os
import sys
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec

from zappy.base.errors import UserError
from zappy.base.files import MAX_DEPTH, MAX_DIGITS, is_outsized, read_text
from zappy.base.flags import MAX_SEED as MAX_SEED
from zappy.base.flags import Argument as Argument
from zappy.base.flags import Field, Parser, fields_of
from zappy.base.flags import Setting as Setting
from zappy.base.text import suggestion

S = TypeVar("S", bound=msgspec.Struct)

_CONFIG = Setting("read the settings from this file; a flag wins over it", metavar="FILE.toml")
Jobs = Annotated[
    int | None, Setting("how many games to play at once (default: one per core)", within=(1, 1024))
]
ListeningPort = Annotated[
    int, Setting("listen on this port; 0 picks a free one", "-p", "PORT", (0, 65535))
]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """A group of settings that checks its values as it is made, and raises `SettingError`."""

    def __post_init__(self) -> None:
        for name, field in fields_of(type(self)).items():
            msgspec.structs.force_setattr(self, name, field.read(getattr(self, name), name, Path()))


def combined(first: type[Settings], *others: type[Settings]) -> Any:
    """Return a base class with the fields of several groups; a Struct can inherit from only one."""
    fields = [(f.name, f.type, f.default) for each in others for f in msgspec.structs.fields(each)]
    return msgspec.defstruct("Combined", fields, bases=(first,), kw_only=True)


def narrowed(settings: Settings, group: type[S], **changes: Any) -> S:
    """Return `group`, filled with those of the `settings` that it has too."""
    shared = set(settings.__struct_fields__) & set(group.__struct_fields__)
    return group(**{name: getattr(settings, name) for name in shared} | changes)


def read_toml(path: Path) -> dict[str, Any]:
    """Read a TOML file that a person wrote. Raises `UserError`."""
    try:
        table = tomllib.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid TOML: {error}") from None
    for key, value in table.items():
        if is_outsized(value):
            raise UserError(
                f"{path}: {key[:60]} holds a number of more than {MAX_DIGITS} digits, "
                f"or tables and lists nested more than {MAX_DEPTH} deep"
            )
    return table


def place_in(path: Path, section: str) -> str:
    return f"{path}, {section}" if section else str(path)


def values_from_table(
    group: type[msgspec.Struct], table: dict[str, Any], path: Path, section: str = ""
) -> dict[str, Any]:
    """Check the settings that a TOML table of the file at `path` gives."""
    fields, where = fields_of(group), place_in(path, section)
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


class ServerParser(Parser[S]):
    """Adds `--config FILE`. So that a flag can undo what the file says, a switch takes `off`."""

    greedy = True

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.add_argument("-h", action="help", help=argparse.SUPPRESS)
        self._add(Field("config", Path, _CONFIG, optional=True, default=None), None)

    def _values(self, given: dict[str, Any]) -> dict[str, Any]:
        if "config" not in given:
            return super()._values(given)
        path = Path(given["config"])
        return values_from_table(self._group, read_toml(path), path) | super()._values(given)


def parse_settings(defaults: S, arguments: Sequence[str], program: str, description: str) -> S:
    """Read a server's command line on top of `defaults`. A mistake raises `UserError`."""
    values = msgspec.structs.asdict(defaults)
    return ServerParser(program, description, type(defaults), values).parse(arguments)


def as_flags(settings: msgspec.Struct, names: str) -> list[str]:
    """Return the flags that repeat the named settings, leaving out those at their default."""
    words = []
    for field in (fields_of(type(settings))[name] for name in names.split()):
        if (value := getattr(settings, field.name)) != field.default:
            words += [field.flags[-1]] if value is True else [field.flags[-1], str(value)]
    return words
