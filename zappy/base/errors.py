"""How a program here fails when the mistake is its user's."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from zappy.base.text import printable

#: The status that the school fixes for every error.
EXIT_FAILURE = 84


class UserError(Exception):
    """An error whose message names the cause in one line, and needs no traceback."""


class SettingError(UserError, ValueError):
    """A setting has a value that it cannot have."""


@contextmanager
def exiting_on_user_error(program: str) -> Iterator[None]:
    """End the process with one line, and no traceback, if the block meets a mistake of the user's.

    A locale that cannot spell a file's name is one too. That error is no `UserError`, so that
    nothing on its way here can take it for the fault of somebody's program.
    """
    try:
        yield
        return
    except UserError as error:
        why = str(error)
    except UnicodeEncodeError as error:
        why = (
            f"{error.object[-100:]!r} is no {error.encoding} text, which this locale needs for "
            "files' names and commands; use a UTF-8 locale, as with LC_ALL=C.UTF-8"
        )
    print(f"{program}: {printable(why)}", file=sys.stderr)
    raise SystemExit(EXIT_FAILURE)
