"""Starts a game's process. This imports little, so it can run before the job is known."""

import subprocess
import sys


def spawn_game_process() -> "subprocess.Popen[bytes]":
    """Return a process that waits for a job, and ends if its standard input does."""
    # Its own session, so that Ctrl-C reaches only us and it can end its bots in good order.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "zappy.arena.match"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
    )


#: Processes that were started ahead, and load their code while we load ours.
spares: "list[subprocess.Popen[bytes]]" = []
