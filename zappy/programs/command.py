"""The command that starts a bot, checked before any game depends on it."""

import os
import re
import shlex
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from zappy.base.errors import UserError
from zappy.base.text import suggestion

_FILLED = ("port", "team", "host", "seed", "rules", "dialect", "python")
PLACEHOLDER = re.compile(rf"\{{({'|'.join(_FILLED)})\}}")
USUAL_FLAGS = ["-p", "{port}", "-n", "{team}", "-h", "{host}"]

_SHELL_WORDS = {"&&", "||", "|", "&", ">", ">>", "<", "2>", "2>&1"}


def split_command(text: str) -> list[str]:
    """Return its words, and the usual flags if none is for the port. Raises `UserError`."""
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise UserError(f"cannot read the command {text!r}: {error}") from None
    if not words or "\0" in text:
        raise UserError("a bot's command is empty or holds a NUL")
    if _SHELL_WORDS.intersection(words) or re.match(r"\w+=", words[0]):
        raise UserError(
            f"no shell runs the command {text!r}; put it in a script, or give a manifest "
            "its folder and env"
        )
    for word in words:
        if re.fullmatch(r"([-\w]+=)?\{\w+\}", word) and not PLACEHOLDER.search(word):
            known = ", ".join(f"{{{name}}}" for name in _FILLED)
            raise UserError(f"nothing is filled in for {word}; there are {known}")
    words[0] = os.path.expanduser(words[0])  # noqa: PTH111 (Path's raises)
    return words if any("{port}" in word for word in words) else words + USUAL_FLAGS


def check_program(
    program: str, folder: Path, bundled: Collection[str] = (), search_path: str | None = None
) -> None:
    """Raise `UserError` if the first word of a command names nothing that can be started."""
    if program == "{python}":
        return
    local = folder / program
    if found := shutil.which(local if "/" in program else program, path=search_path):
        _check_first_line(program, Path(found))
    elif shutil.which(local):
        raise UserError(f"{program} is not on the PATH; write ./{program}")
    elif os.path.isfile(local):  # noqa: PTH113 (Path's raises)
        raise UserError(f"{program} is not executable; run chmod +x on it")
    elif "/" in program or program.endswith(".py"):
        raise UserError(f"there is no file {program} in {folder}")
    else:
        hint = suggestion(program, bundled)
        raise UserError(f"{program!r} is no bundled bot, bot file or executable program{hint}")


def _check_first_line(program: str, path: Path) -> None:
    """The system's own errors for these two name the wrong cause, or none."""
    with suppress(OSError), path.open("rb") as file:
        line = file.readline(256)
        if line.startswith(b"#!") and line.endswith(b"\r\n"):
            raise UserError(f"{program} has Windows line endings; save it with LF")
        if not line.startswith(b"#!") and path.suffix in (".sh", ".py"):
            raise UserError(f"{program} needs a first line that starts with #!")
