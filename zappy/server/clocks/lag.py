"""Keeps a game on the virtual clock from taking longer than it would in real time.

Dozens of processes that each compute briefly can together need more than the computer has. In real
time they would answer late. So once the game is behind the wall clock, it stops waiting for such a
team. A team that computes little is always waited for, since then the computer is to blame.
"""

import time
from collections.abc import Callable

_SECOND = 10**9
#: The game may fall this far behind, for teammates that take long to load.
_MOST_LAG = _SECOND
#: Its beginning, when most teammates load, is not counted at all.
_BEGINNING = 2 * _SECOND
#: Of one step's wall time, any more than this is taken for a stopped computer.
_LONGEST_STEP = _SECOND // 2
#: A team computes little if it takes less than one part in so many of a processor.
_LITTLE_IS_ONE_IN = 4


class Lag:
    """Measures how far a game is behind the wall clock. Times are in nanoseconds."""

    def __init__(self, wall_clock: Callable[[], int] = time.monotonic_ns) -> None:
        self._wall_clock = wall_clock
        self._moved_at = wall_clock()
        self._played = 0
        #: How far the game was behind when it last moved. It is negative for a game that is ahead.
        self._behind = 0

    @property
    def is_in_beginning(self) -> bool:
        return self._played < _BEGINNING

    def game_moved(self, length: int, is_counted: bool) -> None:
        if is_counted:
            self._played += length
            self._behind += self._since_last_move() - length
            if self.is_in_beginning:
                self._behind = min(self._behind, 0)
        self._moved_at = self._wall_clock()

    def is_too_much_for(self, processor_time: Callable[[], int]) -> bool:
        """Return whether to go on without a team that has used so much since the beginning."""
        if self.is_in_beginning or self._behind + self._since_last_move() <= _MOST_LAG:
            return False
        return processor_time() * _LITTLE_IS_ONE_IN > self._played - _BEGINNING

    def _since_last_move(self) -> int:
        return min(self._wall_clock() - self._moved_at, _LONGEST_STEP)
