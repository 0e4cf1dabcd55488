"""Files that people write, and files that they keep."""

import os
import tomllib
from pathlib import Path
from typing import Any

from zappy.net.errors import UserError

MAX_TEXT_BYTES = 16 * 1024 * 1024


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


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid TOML: {error}") from None


def default_state_dir() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "zappy"


def check_new_file(flag: str, path: Path) -> None:
    try:
        path.touch(exist_ok=False)
        path.unlink()
    except FileExistsError:
        raise UserError(f"{flag}: {path} exists, and is never overwritten") from None
    except OSError as error:
        raise UserError(f"{flag}: cannot write {path}: {error.strerror}") from None


def write_new_file(path: Path, data: bytes, mode: int) -> None:
    """It has its mode from the first moment. Raises `OSError`, also if it exists."""
    with os.fdopen(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, mode), "wb") as file:
        file.write(data)
