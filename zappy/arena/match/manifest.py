"""Makes an `Entrant` from whichever way its owner names a bot: a word, a file or a manifest."""

import os
import re
import shlex
import shutil
import symtable
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from msgspec import Struct, structs

from zappy.arena.match.entrant import (
    OWN,
    TEAMMATES_CHOICES,
    UNKNOWN,
    Bundled,
    Entrant,
    KitFile,
    Program,
)
from zappy.base.errors import UserError
from zappy.base.files import is_os_string, read_text
from zappy.base.settings import Setting, place_in, read_toml, values_from_table
from zappy.base.text import suggestion
from zappy.bots.strategies import STRATEGIES
from zappy.programs.blame import Unusable
from zappy.programs.command import PLACEHOLDER, MissingProgram, find_program, split_command
from zappy.programs.stand_ins import JUDGED_VARIABLE, OWN_PROGRAM, is_stand_in
from zappy.programs.supervision.sandbox import Sandbox
from zappy.wire.dialects import DialectName

MAX_NAME = 60

_NETWORKING = re.compile(r"^\s*(from|import)\s[^#\n]*\b(socket|asyncio|twisted)\b", re.MULTILINE)


class Manifest(Struct, kw_only=True):
    name: Annotated[str | None, Setting("")] = None
    strategy: Annotated[str | None, Setting("")] = None
    command: Annotated[str | None, Setting("")] = None
    folder: Annotated[Path | None, Setting("")] = None
    env: Annotated[tuple[str, ...], Setting("")] = ()
    teammates: Annotated[str, Setting("", choices=TEAMMATES_CHOICES)] = UNKNOWN
    dialect: DialectName = None


def from_argument(text: str, folder: Path, teammates: str = UNKNOWN) -> Entrant:
    """Return the bot that a strategy's name, a kit bot's file, a manifest or a command means."""
    path = folder / text
    if text.lower().endswith(".toml") and not PLACEHOLDER.search(text):
        manifest = read_manifest(read_toml(path), path)
        if teammates == OWN and manifest.teammates == UNKNOWN:
            manifest = structs.replace(manifest, teammates=OWN)
        try:
            return from_manifest(manifest, manifest.folder or path.absolute().parent)
        except (UserError, OSError) as error:
            raise UserError(f"{path}: {error}") from None
    if text in STRATEGIES:
        if shutil.which(folder.absolute() / text):
            raise UserError(
                f"{text} is both a bundled bot and a program here; write ./{text} for yours, "
                f'or a manifest with strategy = "{text}" for ours'
            )
        return _kit_bot(text, folder)
    if text.endswith(".py") and os.path.isfile(path):
        if not os.access(path, os.X_OK) or _is_no_program(read_text(path), text):
            return _kit_bot(text, folder)
        text = shlex.quote(str(path.absolute()))
    return structs.replace(_program(text, folder), teammates=teammates)


def read_manifest(table: dict[str, Any], path: Path, section: str = "") -> Manifest:
    """Check all that needs none of the bot's files, and fill in the name. Raises `UserError`."""
    table = dict(table)
    if isinstance(env := table.get("env"), dict):
        table["env"] = [f"{name}={value}" for name, value in env.items()]
    if isinstance(words := table.get("command"), list):
        table["command"] = shlex.join(map(str, words))
    manifest = Manifest(**values_from_table(Manifest, table, path, section))
    try:
        if (manifest.strategy is None) == (manifest.command is None):
            raise UserError("give either command or strategy")
        for variable in manifest.env:
            if not (is_os_string(variable) and variable.find("=") > 0):
                raise UserError(f"env must hold NAME=VALUE, not {variable!r}")
        if (strategy := manifest.strategy) is None:
            usual_name = _program_name(split_command(manifest.command or ""))
        elif strategy in STRATEGIES or (strategy.endswith(".py") and is_os_string(strategy)):
            usual_name = name_from(Path(strategy).stem)
        else:
            raise UserError(f"there is no strategy {strategy!r}{suggestion(strategy, STRATEGIES)}")
        name = manifest.name if manifest.name is not None else usual_name if section else path.stem
        if not (0 < len(name) <= MAX_NAME and name.isprintable() and name == name.strip()):
            raise UserError(
                f"a name is 1 to {MAX_NAME} printable characters, with no space at either end, "
                f"not {name[: 2 * MAX_NAME]!r}"
            )
    except UserError as error:
        raise UserError(f"{place_in(path, section)}: {error}") from None
    return structs.replace(manifest, name=name)


def from_manifest(manifest: Manifest, folder: Path, sandbox: Sandbox | None = None) -> Entrant:
    """Return the bot whose files are in `folder`.

    Raises `Unusable` if they cannot be started, and another `UserError` for the host's trouble.
    """
    if not folder.is_dir():
        raise Unusable("its folder is missing", f"there is no folder {folder}")
    if sandbox and manifest.strategy in STRATEGIES:
        sandbox = structs.replace(sandbox, shows_bundled_bots=True)
    if manifest.strategy:
        bot = _kit_bot(manifest.strategy, folder)
    else:
        bot = _program(manifest.command or "", folder, sandbox.search_path if sandbox else None)
    return structs.replace(
        bot,
        name=manifest.name or bot.name,
        env=bot.env | dict(each.split("=", 1) for each in manifest.env),
        teammates=OWN if bot.is_kit and manifest.teammates == UNKNOWN else manifest.teammates,
        dialect=manifest.dialect,
        sandbox=sandbox,
    )


def name_of_launch(entrant: Entrant) -> str:
    """Return the name that a bot has when its command or its file is given alone."""
    match entrant.launch:
        case Program(words):
            return _program_name(words)
        case Bundled(strategy) | KitFile(strategy):
            return name_from(Path(strategy).stem)


def told_apart(entrants: Sequence[Entrant]) -> list[Entrant]:
    """Return the entrants, with a number after each name that is taken."""
    named: dict[str, Entrant] = {}
    for entrant in entrants:
        names = [entrant.name, *(f"{entrant.name}-{n}" for n in range(2, len(entrants) + 2))]
        name = next(each for each in names if each not in named)
        named[name] = structs.replace(entrant, name=name)
    return list(named.values())


def _kit_bot(strategy: str, folder: Path) -> Entrant:
    if strategy in STRATEGIES:
        return Entrant(name=strategy, launch=Bundled(strategy))
    path = (folder / strategy).absolute()
    if not path.is_file():
        raise MissingProgram(strategy, folder)
    try:
        source = read_text(path)
    except UserError as error:
        if not os.access(path, os.R_OK):
            raise
        raise Unusable("its Python file cannot be read as text", str(error)) from None
    if not _uses_the_kit(source, strategy):
        fact = "does not define async def play(player)"
        remedy = f"if it is a program, give the command 'python3 {strategy}'"
        raise Unusable(f"its Python file {fact}", f"{strategy} {fact}; {remedy}")
    launch = KitFile(str(path), source)
    return Entrant(name=name_from(path.stem), launch=launch, folder=str(folder.absolute()))


def _uses_the_kit(source: str, name: str) -> bool:
    """Without running it, since it may be a stranger's."""
    try:
        names = symtable.symtable(source, name, "exec").get_identifiers()
    except SyntaxError as error:
        fact = f"its Python file has a syntax error in line {error.lineno}"
        raise Unusable(fact, f"{name}, line {error.lineno}: {error.msg}") from None
    except (RecursionError, MemoryError):
        why = "is nested too deeply for Python"
        raise Unusable(f"its file {why}", f"{name} {why}") from None
    return "play" in names or ("import *" in source and not _NETWORKING.search(source))


def _is_no_program(source: str, name: str) -> bool:
    """A kit bot opens no connection, so whatever does is a program, even if it has a `play`."""
    return _uses_the_kit(source, name) and not _NETWORKING.search(source)


def _program(text: str, folder: Path, search_path: str | None = None) -> Entrant:
    words = split_command(text)
    words[0] = find_program(words[0], folder, STRATEGIES, search_path)
    # Whoever gives the whole path of our own program means it.
    means_ours = any(Path(word).is_absolute() and is_stand_in(word) for word in words)
    return Entrant(
        name=_program_name(words),
        launch=Program(words),
        folder=str(folder.absolute()),
        env={} if means_ours else {JUDGED_VARIABLE: OWN_PROGRAM},
    )


def _program_name(words: Sequence[str]) -> str:
    # `python3 main.py` is better known as main.
    script = next((word for word in words[1:2] if re.fullmatch(r"[^-{].*\.\w+", word)), words[0])
    return name_from(Path(script).stem)


def name_from(stem: str) -> str:
    return "".join(filter(str.isprintable, stem))[:MAX_NAME].strip() or "bot"
