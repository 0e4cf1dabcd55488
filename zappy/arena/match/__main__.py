"""Starts a game's process. A short match is mostly start-up, so that is kept lean."""

import gc
import os
import sys

if __name__ == "__main__":
    # Imports leave no garbage to collect, and the exit has nothing to tidy.
    gc.disable()
    # Twisted's reactor would load TLS, for a quarter of the start. A port that needs it still can.
    sys.modules["OpenSSL"] = None  # type: ignore[assignment]
    import twisted.internet.reactor  # noqa: F401

    del sys.modules["OpenSSL"]
    from zappy.arena.match.play.game_process import main

    gc.freeze()
    gc.enable()
    main()
    sys.stdout.flush()
    os._exit(0)
