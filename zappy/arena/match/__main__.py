"""Starts a game's process. A short match is mostly start-up, so that is kept lean."""

import gc
import os
import sys

if __name__ == "__main__":
    # No match uses TLS. Twisted does without it if this import fails, and loads much sooner.
    sys.modules["OpenSSL"] = None  # type: ignore[assignment]
    gc.disable()
    from zappy.arena.match.play.game_process import main

    gc.enable()
    main()
    sys.stdout.flush()
    os._exit(0)
