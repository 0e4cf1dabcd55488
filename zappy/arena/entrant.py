"""A bot, as a match needs to know it, from whichever way its owner describes it."""

import os
import re
import shlex
import symtable
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from msgspec import Struct, structs

from zappy.arena.command import PLACEHOLDER, USUAL_FLAGS, read_command
from zappy.bots.strategies import STRATEGIES
from zappy.net.errors import UserError
from zappy.net.files import read_text, read_toml
from zappy.net.settings import Setting, values_from_table
from zappy.net.text import suggestion
from zappy.server import game_flags as flags

MAX_NAME = 60
OWN, PER_SLOT = "own", "per-slot"

_KIT = [
    "{python}",
    "-P",
    "-m",
    "zappy",
    "bot",
    *USUAL_FLAGS,
    "--seed",
    "{seed}",
    "--dialect",
    "{dialect}",
    "--strategy",
]


class Entrant(Struct, frozen=True, kw_only=True):
    name: str
    command: list[str]
    folder: str | None = None
    env: dict[str, str] = {}
    teammates: str = OWN
    dialect: str | None = None
    #: A kit bot's file, whose path ends the command, for a computer that lacks it.
    source: str | None = None


class _Manifest(Struct, kw_only=True):
    name: Annotated[str | None, Setting("")] = None
    strategy: Annotated[str | None, Setting("")] = None
    command: Annotated[str | None, Setting("")] = None
    folder: Annotated[Path | None, Setting("")] = None
    env: Annotated[tuple[str, ...], Setting("")] = ()
    teammates: Annotated[str, Setting("", choices=(OWN, PER_SLOT))] = OWN
    dialect: flags.DialectName = None


def from_argument(text: str, folder: Path, teammates: str = OWN) -> Entrant:
    """A strategy's name, a kit bot's file, a manifest, or a command. Raises `UserError`."""
    path = folder / text
    if text.lower().endswith(".toml") and not PLACEHOLDER.search(text):
        return from_table(read_toml(path), path)
    if text in STRATEGIES:
        return _kit_bot(text, folder)
    if text.endswith(".py") and os.path.isfile(path):  # noqa: PTH113
        if not os.access(path, os.X_OK) or _uses_the_kit(read_text(path), path):
            return _kit_bot(text, folder)
        text = shlex.quote(str(path.absolute()))
    return structs.replace(_program(text, folder), teammates=teammates)


def from_table(table: dict[str, Any], path: Path, section: str = "") -> Entrant:
    """A manifest's table, in the file at `path`. Raises `UserError`."""
    where = f"{path}, {section}" if section else str(path)
    table = dict(table)
    if isinstance(env := table.get("env"), dict):
        table["env"] = [f"{name}={value}" for name, value in env.items()]
    if isinstance(words := table.get("command"), list):
        table["command"] = shlex.join(map(str, words))
    manifest = _Manifest(**values_from_table(_Manifest, table, path, section))
    folder = manifest.folder or path.absolute().parent
    try:
        if not folder.is_dir():
            raise UserError(f"there is no folder {folder}")
        if (manifest.strategy is None) == (manifest.command is None):
            raise UserError("give either command or strategy")
        if bad := [each for each in manifest.env if not re.fullmatch(r"[^=\0]+=[^\0]*", each)]:
            raise UserError(f"env must hold NAME=VALUE, not {bad[0]!r}")
        bot = (
            _kit_bot(manifest.strategy, folder)
            if manifest.strategy
            else _program(manifest.command or "", folder)
        )
        name = manifest.name if manifest.name is not None else bot.name if section else path.stem
        if not (0 < len(name) <= MAX_NAME and name.isprintable() and name == name.strip()):
            raise UserError(
                f"a name is 1 to {MAX_NAME} printable characters, with no space at either end, "
                f"not {name[: 2 * MAX_NAME]!r}"
            )
    except (UserError, OSError) as error:
        raise UserError(f"{where}: {error}") from None
    variables = dict(each.split("=", 1) for each in manifest.env)
    return structs.replace(
        bot, name=name, env=variables, teammates=manifest.teammates, dialect=manifest.dialect
    )


def told_apart(entrants: Sequence[Entrant]) -> list[Entrant]:
    """A name that is taken gets a number."""
    named: dict[str, Entrant] = {}
    for entrant in entrants:
        names = [entrant.name, *(f"{entrant.name}-{n}" for n in range(2, len(entrants) + 2))]
        name = next(each for each in names if each not in named)
        named[name] = structs.replace(entrant, name=name)
    return list(named.values())


def _kit_bot(strategy: str, folder: Path) -> Entrant:
    if strategy in STRATEGIES:
        return Entrant(name=strategy, command=[*_KIT, strategy])
    if not strategy.endswith(".py"):
        raise UserError(f"there is no strategy {strategy!r}{suggestion(strategy, STRATEGIES)}")
    path = (folder / strategy).absolute()
    if not _uses_the_kit(source := read_text(path), path):
        raise UserError(
            f"{strategy} does not define async def play(player); "
            f"if it is a program, give the command 'python3 {strategy}'"
        )
    return Entrant(
        name=_name_from(path.stem),
        command=[*_KIT, str(path)],
        folder=str(folder.absolute()),
        source=source,
    )


def _uses_the_kit(source: str, path: Path) -> bool:
    """Without running it, since it may be a stranger's."""
    try:
        names = symtable.symtable(source, str(path), "exec").get_identifiers()
    except SyntaxError as error:
        raise UserError(f"{path}, line {error.lineno}: {error.msg}") from None
    return "play" in names or "import *" in source


def _program(text: str, folder: Path) -> Entrant:
    words = read_command(text, folder)
    # `python3 main.py` is better known as main.
    script = next((word for word in words[1:2] if re.fullmatch(r"[^-{].*\.\w+", word)), words[0])
    return Entrant(name=_name_from(Path(script).stem), command=words, folder=str(folder.absolute()))


def _name_from(stem: str) -> str:
    return "".join(filter(str.isprintable, stem))[:MAX_NAME].strip() or "bot"
