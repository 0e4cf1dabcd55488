"""Process-wide arrangements for a server."""

import atexit
import os
import resource
import sys
import time
from contextlib import suppress
from typing import Any

from twisted.internet.error import ReactorNotRunning

# Descriptors for listeners, logs, replays and operators, however many clients come.
_RESERVED_DESCRIPTORS = 96


def use_monotonic_time(reactor: Any) -> None:
    """Twisted's timers follow the wall clock, so setting the date would stall or rush them."""
    if reactor.seconds is time.time:
        offset = time.time() - time.monotonic()
        reactor.seconds = lambda: time.monotonic() + offset


def make_room_for(connections: int) -> int:
    """Raise the limit on open files as far as needed and allowed. Return how many now fit."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = connections + _RESERVED_DESCRIPTORS
    if soft == resource.RLIM_INFINITY or soft >= wanted:
        return connections
    raised = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    # macOS has a lower ceiling than the one that it reports.
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
        soft = raised
    return max(1, soft - _RESERVED_DESCRIPTORS)


def stop(reactor: Any, status: int) -> None:
    """Shut down in good order, then exit with `status`."""
    if status:
        # twistd and twist have no way to take a status. By the time this runs, twistd has
        # removed its pidfile.
        atexit.register(_exit, status)
    with suppress(ReactorNotRunning):
        reactor.stop()


def _exit(status: int) -> None:
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(status)
