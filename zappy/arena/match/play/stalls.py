"""Notices that this process has had no turn for a while, as when a laptop's lid was closed."""

import time
from typing import NamedTuple

from twisted.internet.interfaces import IReactorTime

#: A gap of more than so many seconds is a stall.
_SHORTEST_STALL = 1.1


class Lap(NamedTuple):
    """The seconds since the last look: either the process ran through them, or it was stalled."""

    ran: float
    stalled: float


class StallWatch:
    def __init__(self, reactor: IReactorTime) -> None:
        self._reactor = reactor
        self._last = self._clocks()

    def lap(self) -> Lap:
        last, self._last = self._last, self._clocks()
        passed, dated, worked = (new - old for new, old in zip(self._last, last, strict=True))
        stall = max(passed, dated) - worked
        return Lap(0, stall) if stall > _SHORTEST_STALL else Lap(passed, 0)

    def _clocks(self) -> tuple[float, float, float]:
        # The reactor's clock stands still while a laptop sleeps, and the date does not.
        return self._reactor.seconds(), time.time(), time.process_time()
