"""Starts the process of a game. It imports little, so that a command can do this first of all."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_started_ahead: list["subprocess.Popen[bytes]"] = []


def game_process() -> "subprocess.Popen[bytes]":
    """Return a process that waits for its job. Any thread may call this."""
    try:
        return _started_ahead.pop()
    except IndexError:
        return _start()


@contextmanager
def one_started_ahead() -> Iterator[None]:
    """Let the block's first game load on another core, while the block is still loading itself."""
    _started_ahead.append(_start())
    try:
        yield
    finally:
        while _started_ahead:
            with _started_ahead.pop() as unused:
                unused.kill()


def _start() -> "subprocess.Popen[bytes]":
    # Its own session, so that Ctrl-C reaches only us and it can end its bots in good order.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "zappy.arena.match"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
    )
