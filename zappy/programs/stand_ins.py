"""Keeps Zappy's own programs from being judged in the place of a student's.

We install `zappy_ai` and `zappy_server` under the school's names, so a command or a script that
leaves out the `./` finds ours on the PATH. A command is checked before it runs. A script cannot be,
so what we judge gets a variable, and our programs refuse to stand in when they find it.
"""

import os
from contextlib import suppress
from pathlib import Path

from zappy.base.errors import UserError

SCHOOL_NAMES = ("zappy_ai", "zappy_server", "zappy_gui")
JUDGED_VARIABLE = "ZAPPY_JUDGED"
#: Its values. The user's own program may ask for a bundled bot by name, and a hand-in may not.
OWN_PROGRAM, HAND_IN = "program", "hand-in"


def is_stand_in(path: str | Path) -> bool:
    """Return whether this is a program that some install of Zappy put under a school's name."""
    with suppress(OSError):
        if Path(path).name in SCHOOL_NAMES and Path(path).is_file():
            with Path(path).open("rb") as file:
                return b"from zappy.cli.main import" in file.read(1024)
    return False


def refuse_to_stand_in(program: str) -> None:
    """Raise `UserError` if this process was started by a program that is being judged."""
    if JUDGED_VARIABLE in os.environ:
        raise UserError(
            f"this is Zappy's own {program}, and not the program that is being tried; "
            f"to run that one, write ./{program}"
        )


def is_in_a_hand_in() -> bool:
    return os.environ.get(JUDGED_VARIABLE) == HAND_IN
