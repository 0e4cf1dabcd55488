"""How a program here fails when the mistake is its user's."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from zappy.net.text import printable

if TYPE_CHECKING:
    from twisted.python.failure import Failure

#: The status that the school fixes for every error.
EXIT_FAILURE = 84


class UserError(Exception):
    """Its message names the cause in one line, and needs no traceback."""


@contextmanager
def exiting_on_user_error(program: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        print(f"{program}: {printable(str(error))}", file=sys.stderr)
        raise SystemExit(EXIT_FAILURE) from None


def tls_failure(reason: "Failure") -> str | None:
    """What went wrong, if it was TLS that ended a connection."""
    if type(reason.value).__module__.startswith(("OpenSSL", "service_identity")):
        # OpenSSL's error holds a list of (library, function, reason).
        match getattr(reason.value, "args", ()):
            case ([(_, _, str(why)), *_],):
                return f"TLS failed: {why}"
        return f"TLS failed: {reason.value}"
    return None


def why_lost(reason: "Failure") -> str:
    return tls_failure(reason) or "the server closed it"
