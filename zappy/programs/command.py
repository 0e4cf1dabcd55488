"""The command that starts somebody's program, checked before any verdict depends on it."""

import os
import re
import shlex
import shutil
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from zappy.base.errors import UserError
from zappy.base.files import is_os_string
from zappy.base.text import suggestion
from zappy.programs.blame import Unusable
from zappy.programs.stand_ins import SCHOOL_NAMES, is_stand_in

_FILLED = ("port", "team", "host", "seed", "rules", "dialect", "python")
PLACEHOLDER = re.compile(rf"\{{({'|'.join(_FILLED)})\}}")
USUAL_FLAGS = ["-p", "{port}", "-n", "{team}", "-h", "{host}"]

_SHELL_WORDS = {"&&", "||", "|", "&", ">", ">>", "<", "2>", "2>&1"}


class MissingProgram(Unusable):
    """The file that a command starts is not there."""

    def __init__(self, program: str, folder: Path, hint: str = "") -> None:
        detail = f"there is no file {program} in {folder}; has it been built?{hint}"
        super().__init__("its program is missing", detail)
        self.program = program


def split_words(text: str) -> list[str]:
    """Return the words of a command as a shell would split them. Raises `UserError`."""
    try:
        return shlex.split(text)
    except ValueError as error:
        raise UserError(f"cannot read the command {text!r}: {error}") from None


def without_a_shell(words: Sequence[str], other_remedy: str = "") -> list[str]:
    """Return a command's words with a leading `~` spelt out. Raises `UserError` if it cannot run.

    A command that needs a shell is told to go into a script, or else to use `other_remedy`.
    """
    if not (words and words[0] and is_os_string(" ".join(words))):
        raise UserError("the command is empty or holds a NUL")
    if _SHELL_WORDS.intersection(words) or re.match(r"\w+=", words[0]):
        text = " ".join(words)
        raise UserError(f"no shell runs the command {text!r}; put it in a script{other_remedy}")
    return [os.path.expanduser(words[0]), *words[1:]]


def split_command(text: str) -> list[str]:
    """Return a bot's command, with the usual flags if none is for the port. Raises `UserError`."""
    words = without_a_shell(split_words(text), ", or give a manifest its folder and env")
    for word in words:
        if re.fullmatch(r"([-\w]+=)?\{\w+\}", word) and not PLACEHOLDER.search(word):
            known = ", ".join(f"{{{name}}}" for name in _FILLED)
            raise UserError(f"nothing is filled in for {word}; there are {known}")
    return words if any("{port}" in word for word in words) else words + USUAL_FLAGS


def find_program(
    program: str, folder: Path, bundled: Collection[str] = (), search_path: str | None = None
) -> str:
    """Return the first word of a command, spelt so that it starts what its author means.

    A program in `folder` comes before one of the same name on the PATH, and a program that Zappy
    installs is never taken from there. Raises `Unusable` if the author's file cannot be started,
    and another `UserError` if this computer lacks a program.
    """
    if program == "{python}":
        return program
    local, hint = folder / program, ""
    if "/" not in program and not shutil.which(local):
        found = shutil.which(program, path=search_path)
        if found and not is_stand_in(found):
            return program
        if found:
            hint = f" The {program} on the PATH is Zappy's own: {found}"
        elif not (os.path.lexists(local) or program.endswith(".py") or program in SCHOOL_NAMES):
            hint = suggestion(program, bundled)
            kinds = "bundled bot, bot file or " if bundled else ""
            raise UserError(f"{program!r} is no {kinds}executable program{hint}")
    if shutil.which(local):
        _check_first_line(program, local)
        return program if "/" in program else f"./{program}"
    if os.path.isdir(local):
        raise Unusable("its program is a folder", f"{program} is a folder; name the program in it")
    if os.path.exists(local):
        detail = f"{program} is not executable; run chmod +x on it"
        raise Unusable("its program is not executable", detail)
    if Path(program).is_absolute():
        raise UserError(f"there is no file {program}; has it been built?")
    raise MissingProgram(program, folder, hint)


def _check_first_line(program: str, path: Path) -> None:
    """Raise `Unusable` for a script's bad first line, for which the system names a wrong cause."""
    flaw = None
    with suppress(OSError), path.open("rb") as file:
        line = file.readline(256)
        if line.startswith(b"#!") and line.endswith(b"\r\n"):
            flaw = "has Windows line endings; save it with LF"
        elif not line.startswith(b"#!") and path.suffix in (".sh", ".py"):
            flaw = "needs a first line that starts with #!"
    if flaw:
        raise Unusable(f"its program {flaw}", f"{program} {flaw}")
