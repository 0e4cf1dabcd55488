"""The commands that take a reader to a moment of a recorded game."""

import os
import shlex
from pathlib import Path

from zappy.replay.reader import Replay


def can_be_played_again(replay: Replay) -> bool:
    again, result = replay.header.again, replay.result
    is_repeatable = (
        result.reproducible is not False if result else replay.header.clock != "realtime"
    )
    return again is not None and is_repeatable and os.path.isdir(again.folder)


def command_for(replay: Replay, unit: int) -> str:
    """Return the match that stops at that unit, or else the viewer's command for it."""
    again = replay.header.again
    if again is None or not can_be_played_again(replay):
        return view_command(replay, unit)
    is_here = Path(again.folder).resolve() == Path.cwd()
    path = str(replay.path if is_here else replay.path.absolute())
    # A game cannot be held at its very end.
    unit = max(0, min(unit, replay.result.units - 1)) if replay.result else unit
    match = shlex.join(["zappy", "match", *again.words, "--same-as", path, "--stop-at", str(unit)])
    return match if is_here else f"cd {shlex.quote(again.folder)} && {match}"


def view_command(replay: Replay, unit: int | str) -> str:
    return shlex.join(["zappy", "view", str(replay.path), "--unit", str(unit)])
