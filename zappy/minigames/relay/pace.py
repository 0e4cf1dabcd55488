"""When a client's next tick is due. The caller tells the time."""


class Pace:
    """Spaces a client's ticks by the game's period, and lets one that is behind catch up.

    It goes by the clock. Stored frames do not show lag, since a client in step has some too.
    """

    def __init__(self, period: float, delay: int, now: float) -> None:
        self._period = period
        #: The others cannot have gone further than this without us.
        self._most_behind = (delay + 1) * period
        self._due = now

    def pause(self, now: float) -> float:
        """The seconds until the next tick; none for a client that is behind."""
        due = max(self._due, now - self._most_behind)
        self._due = due + self._period
        return max(0.0, due - now)

    def waited(self, since: float, now: float) -> None:
        """Time spent waiting for the others puts a client behind nobody, so it is not made up."""
        if now - since > self._period:
            self._due = now
