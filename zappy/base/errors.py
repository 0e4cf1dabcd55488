"""How a program here fails when the mistake is its user's."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from zappy.base.text import printable

#: The status that the school fixes for every error.
EXIT_FAILURE = 84


class UserError(Exception):
    """Its message names the cause in one line, and needs no traceback."""


class SettingError(UserError, ValueError):
    """A setting has a value that it cannot have."""


@contextmanager
def exiting_on_user_error(program: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        print(f"{program}: {printable(str(error))}", file=sys.stderr)
        raise SystemExit(EXIT_FAILURE) from None
