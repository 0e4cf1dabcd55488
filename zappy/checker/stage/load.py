"""Measures how busy the computer is, by how late the checker's own timer fires."""

from collections import deque

from zappy.net.reactor import IReactor

_PERIOD_SECONDS = 0.05
_NOTICEABLE_SECONDS = 0.005


class LoadMeter:
    def __init__(self, reactor: IReactor) -> None:
        self._reactor = reactor
        #: When the timer fired, and how late.
        self._delays: deque[tuple[float, float]] = deque(maxlen=2000)
        self._timer = reactor.callLater(_PERIOD_SECONDS, self._fired)

    def worst_delay(self, since: float) -> float:
        """Return the longest that the checker has been kept waiting since then, in seconds."""
        worst = max(0.0, float(self._reactor.seconds() - self._timer.getTime()))
        for time, delay in reversed(self._delays):
            if time < since:
                break
            worst = max(worst, delay)
        return worst

    def stop(self) -> None:
        self._timer.cancel()

    def _fired(self) -> None:
        now = self._reactor.seconds()
        if (delay := now - self._timer.getTime()) > _NOTICEABLE_SECONDS:
            self._delays.append((now, delay))
        self._timer = self._reactor.callLater(_PERIOD_SECONDS, self._fired)
