"""Packs a bot, its neighbouring modules and the kit's core into one executable zip archive."""

import ast
import io
import shutil
import sys
import tempfile
import zipapp
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import zappy
from zappy.base.errors import UserError
from zappy.base.files import writing
from zappy.bots.imports import OLDEST_PYTHON, Import, files_of, imports_in, parse
from zappy.bots.launch import BOT_FOLDER

_KIT_ROOT = Path(zappy.__file__).parents[1]
_NOT_PACKED = ("zappy.bots.Scene", "zappy.bots.ScenePlayer")
_NOTICE_NAME = "NOTICE"

# Any Python can run this far, and say what is wrong.
_MAIN = """\
import sys

if sys.version_info < {oldest}:
    sys.stderr.write("this bot needs Python {oldest[0]}.{oldest[1]} or later\\n")
    sys.exit(84)

from zappy.bots.launch import run_packed

run_packed({module!r})
"""

_NOTICE = f"""\
Written by `zappy pack`. {BOT_FOLDER}/ holds its author's own code.
zappy/ is the bot kit of zappy-twisted {zappy.__version__}, under the MIT License.

"""


@dataclass
class Contents:
    """The part of an archive that is the user's."""

    #: The name under which the bot's file is imported.
    module: str
    #: By their paths in the archive's folder for the bot.
    files: dict[Path, Path]
    #: What may not work as it does unpacked.
    warnings: list[str] = field(default_factory=list)


def gather(bot: Path, extras: Sequence[Path] = ()) -> Contents:
    """Follow the imports of the bot and of further files. Raises `UserError` if one cannot go."""
    folder = bot.absolute().parent
    is_free = bot.stem not in (*sys.stdlib_module_names, "zappy", "__main__")
    module = bot.stem if is_free and "." not in bot.stem else "zappy_user_bot"
    contents = Contents(module, {Path(f"{module}.py"): bot})
    for extra in extras:
        if not extra.resolve().is_relative_to(folder.resolve()) or extra.suffix != ".py":
            raise UserError(f"{extra} is not a .py file in the folder of {bot}, or below it")
        dotted = ".".join(extra.resolve().relative_to(folder.resolve()).with_suffix("").parts)
        if not (names := files_of(dotted.removesuffix(".__init__"), folder)):
            raise UserError(f"there is no file {extra}")
        contents.files.update({name: bot.parent / name for name in names})
    unread = list(contents.files)
    while unread:
        path = contents.files[name := unread.pop(0)]
        tree = parse(path)
        contents.warnings += _warnings_about(path, tree)
        for each in imports_in(tree, name):
            for found in _neighbours(each, path, folder, contents.warnings):
                if found not in contents.files:
                    contents.files[found] = bot.parent / found
                    unread.append(found)
    return contents


def _neighbours(wanted: Import, importer: Path, folder: Path, warnings: list[str]) -> list[Path]:
    """Return the user's files that one import needs; none for the kit or the standard library."""
    top = wanted.module.partition(".")[0]
    where = f"{importer}, line {wanted.line}"
    if not top:
        problem = "a relative import works only inside a package; import the neighbour by its name"
    elif top == "zappy":
        names, kit = wanted.names, _kit_files()
        outside = [n for n in names if n in _NOT_PACKED or not kit >= set(files_of(n, _KIT_ROOT))]
        if not outside:
            return []
        problem = f"{outside[0]} is not in the part of the kit that is packed"
        if outside[0].split(".")[:3] == ["zappy", "bots", "strategies"]:
            problem = f"{outside[0]} belongs to the bundled strategies, which are never packed"
    elif found := [file for name in wanted.names for file in files_of(name, folder)]:
        return found
    elif top in sys.stdlib_module_names or (folder / top).is_dir():
        return []
    else:
        problem = (
            f"{top} is neither in Python's standard library nor a .py file beside the bot, "
            "and a packed bot has nothing else"
        )
    if not wanted.is_optional:
        raise UserError(f"{where}: {problem}")
    warnings.append(f"{where}: {problem}. The import is in a `try`, so it is left to fail")
    return []


def _warnings_about(path: Path, tree: ast.Module) -> Iterator[str]:
    advice = {
        "__file__": "only .py files are packed, and none can be opened beside __file__",
        "import_module": "give `zappy pack` the files that are imported by a computed name",
    }
    for node in ast.walk(tree):
        word = getattr(node, "id", None) or getattr(node, "attr", None)
        if isinstance(node, ast.expr) and word in advice:
            yield f"{path}, line {node.lineno}: {advice.pop(word)}"


@cache
def _kit_files() -> set[Path]:
    """Return the installed kit's source files that starting a bot imports."""
    unread = files_of("zappy.bots.launch", _KIT_ROOT)
    files = set(unread)
    while unread:
        name = unread.pop()
        for each in imports_in(parse(_KIT_ROOT / name), name):
            if each.module.startswith("zappy") and not each.is_in_function:
                found = {file for name in each.names for file in files_of(name, _KIT_ROOT)} - files
                files |= found
                unread += found
    return files


def write_archive(contents: Contents, target: Path) -> None:
    """Write the packed bot. Raises `UserError` if it cannot, or would replace another file."""
    if (target.exists() or target.is_symlink()) and not _was_packed(target):
        raise UserError(f"{target} exists and was not made by zappy pack, so it is not overwritten")
    if not target.parent.is_dir():
        raise UserError(f"cannot write {target}: there is no folder {target.parent}")
    sources = {name: _KIT_ROOT / name for name in _kit_files()}
    sources |= {BOT_FOLDER / name: path for name, path in contents.files.items()}
    # The kit's licence asks that its text go with every copy.
    licence = distribution("zappy-twisted").read_text("licenses/LICENSE") or ""
    archive = io.BytesIO()
    with writing(target), tempfile.TemporaryDirectory(prefix="zappy-pack-") as scratch:
        for name, path in sources.items():
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, scratch / name)
        main = _MAIN.format(oldest=OLDEST_PYTHON, module=contents.module)
        Path(scratch, "__main__.py").write_text(main, encoding="utf-8")
        Path(scratch, _NOTICE_NAME).write_text(_NOTICE + licence, encoding="utf-8")
        zipapp.create_archive(scratch, archive, "/usr/bin/env python3", compressed=True)
    draft = target.with_name(f".{target.name}.packing")
    try:
        draft.write_bytes(archive.getvalue())
        draft.chmod(0o755)
        draft.replace(target)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise UserError(f"cannot write {target}: {error.strerror}") from None


def _was_packed(path: Path) -> bool:
    if path.is_file():
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            return {_NOTICE_NAME, "zappy/bots/launch.py"} <= set(archive.namelist())
    return False
