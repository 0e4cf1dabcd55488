"""Starts a game's process. A short match is mostly start-up, so that is kept lean."""

import gc
import os
import sys

if __name__ == "__main__":
    # Imports leave no garbage to collect, and the exit has nothing to tidy.
    gc.disable()
    from zappy.arena.match.play.game_process import main

    gc.freeze()
    gc.enable()
    main()
    sys.stdout.flush()
    os._exit(0)
