"""The bots' own output, as the replay of a match stores it."""

from zappy.replay.format import Printed
from zappy.replay.reader import Replay


def printed_lines(replay: Replay) -> list[Printed]:
    """Return the lines in the order of time."""
    return [line for _, note in replay.notes() for line in note.printed]


def lines_of_player(replay: Replay, player: int, team: str) -> list[Printed]:
    """Return those that the player printed, or may have."""
    lines = printed_lines(replay)
    return [line for line in lines if line.team == team and line.player in (None, player)]
