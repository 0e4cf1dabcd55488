"""Files that people write, and files that they keep."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from zappy.base.errors import UserError

MAX_TEXT_BYTES = 16 * 1024 * 1024
MAX_DEPTH = 32
MAX_DIGITS = 100

_MARKED_WITHIN = 64 * 1024


def is_os_string(value: object) -> bool:
    """Return whether a value can be a path or a part of a command: text, not empty, with no NUL.

    Raises `UnicodeEncodeError` if the locale cannot spell it. Later on, Python would only say that
    there is no such file.
    """
    return isinstance(value, str) and bool(value) and b"\0" not in os.fsencode(value)


def read_text(path: Path) -> str:
    """Read a file that a person wrote."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    if len(text) > MAX_TEXT_BYTES:
        raise UserError(f"{path} is larger than {MAX_TEXT_BYTES // 2**20} MiB")
    if "\0" in text:
        raise UserError(f"{path} is not UTF-8 text; save it as UTF-8")
    return text


def is_outsized(value: object, depth: int = 1) -> bool:
    """Return whether a value is so long a number, or so deep, that Python may fail to print it."""
    if isinstance(value, dict | list | tuple):
        items = value.values() if isinstance(value, dict) else value
        return depth > MAX_DEPTH or any(is_outsized(item, depth + 1) for item in items)
    return isinstance(value, int) and abs(value) >= 10**MAX_DIGITS


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn an `OSError` into a `UserError` that names the file, as a full disk's error does not."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UserError(f"cannot write {error.filename or path}: {error.strerror}") from None


def default_state_dir() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "zappy"


def numbered(path: Path, number: int) -> Path:
    """Return the name of one game's file among several: `game-2.zr` for `game.zr` and 2."""
    return path.parent / f"{path.stem}-{number}{path.suffix}"


def new_files_for_games(flag: str, path: Path, games: int | None) -> list[Path]:
    """Return a file for each game, numbered from 1, or for `games` of None the path itself.

    Raises `UserError` if one of them exists or cannot be made.
    """
    paths = [path] if games is None else [numbered(path, n + 1) for n in range(games)]
    for each in paths:
        check_new_file(flag, each)
    return paths


def check_new_file(flag: str, path: Path) -> None:
    """Raise `UserError` unless the file that `flag` names can be made, and does not exist."""
    try:
        path.touch(exist_ok=False)
        path.unlink()
    except FileExistsError:
        raise UserError(f"{flag}: {path} exists, and is never overwritten") from None
    except OSError as error:
        raise UserError(f"{flag}: cannot write {path}: {error.strerror}") from None


def check_replaceable(path: Path, mark: bytes, what: str) -> None:
    """Raise `UserError` if writing to the path would lose a file that we did not make.

    Every file of ours, which `what` names, has `mark` near its start.
    """
    with writing(path):
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(_MARKED_WITHIN)
            if start and mark not in start:
                raise UserError(f"{path} exists and is not {what}, so it is not overwritten")


def write_new_file(path: Path, data: bytes, mode: int) -> None:
    """Make a file that has its mode from the first moment. Raises `OSError`, also if it exists."""
    descriptor = os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, mode)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
    except OSError as error:
        # Half a file would be in the way of the next try.
        path.unlink()
        raise OSError(error.errno, error.strerror, str(path)) from None
