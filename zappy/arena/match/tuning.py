"""What a match learns about a team's timing, and carries from one try at its game to the next.

A process's clock can be set only as it starts. So every team first runs untouched. If its sleeps
hold the game up, the game is begun again with that team's clock faster; and if that does it any
harm, once more without.
"""

from collections.abc import Iterable

from zappy.programs import faketime
from zappy.programs.activity import ProcessTree
from zappy.replay.result import TeamResult
from zappy.server.clocks.pacing import TeamPace

#: A team must have held the game for this many seconds, and for this share of real time.
_WORTH_A_RESTART = 0.4
_SLOW_SHARE = 1 / 12

_ONLY_ON_LINUX = (
    "A bot here was slow to answer. Only on Linux can a match see whether it sleeps, and shorten "
    "its sleeps. On this system, a higher --freq makes its games shorter."
)


class Tuning:
    def __init__(self, name: str) -> None:
        self.speed = 1
        #: Whether libfaketime would have helped, had it been installed.
        self.lacks_faketime = False
        self._name = name
        self._limit = faketime.SpeedLimit()
        self._surveys = 0

    def follow(self, pace: TeamPace, tree: ProcessTree) -> None:
        """Begin a try, in which the clock knows the team as `pace`."""
        self._pace, self._tree = pace, tree
        pace.processes, pace.speed = tree, self.speed

    def review(self, now: float, played: float, to_play: float, is_troubled: bool) -> str | None:
        """Return why the game should be begun again, having changed `speed`; or None.

        `played` and `to_play` are in seconds of real time, the second at most.
        """
        pace, limit = self._pace, self._limit
        limit.survey(self._tree, self.speed)
        pace.gives_up_after = limit.patience / self.speed
        if self.speed > 1:
            return self._review_faster(is_troubled)
        has_timers = pace.naps > 0 or (limit.has_threads and pace.spins(now))
        is_slow = pace.held_seconds > max(_WORTH_A_RESTART, played * _SLOW_SHARE)
        if not (has_timers and is_slow and to_play > 2 * pace.held_seconds) or is_troubled:
            return None
        if limit.most == 1 or not limit.check_linking(self._tree, 1):
            return None
        if faketime.library() is None:
            self.lacks_faketime = True
            return None
        self.speed = limit.most
        return f"the waits of {self._name} held the game up, so its clock was made faster"

    def _review_faster(self, is_troubled: bool) -> str | None:
        limit = self._limit
        self._surveys += 1
        if self._surveys % 5 == 0:
            limit.check_linking(self._tree, self.speed)
        if is_troubled:
            limit.lower(1, "it failed under that clock")
        if limit.most >= self.speed:
            return None
        self.speed = limit.most
        return f"a clock so fast was not safe for {self._name}: {limit.why}"


def advice_on_speed(
    tunings: Iterable[Tuning], teams: Iterable[TeamResult], sees_processes: bool
) -> str | None:
    """Return what the user can do to get such a game over sooner, if there is anything."""
    if not sees_processes:
        return _ONLY_ON_LINUX if any(team.timing == "paced" for team in teams) else None
    return faketime.HOW_TO_INSTALL if any(each.lacks_faketime for each in tunings) else None
