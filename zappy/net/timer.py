"""A timer that can be started again, and cancelled whether or not it runs."""

from collections.abc import Callable

from twisted.internet.interfaces import IReactorTime


class Timer:
    """Holds at most one planned call."""

    def __init__(self, reactor: IReactorTime) -> None:
        self._reactor = reactor
        #: Already false while the call is made. Not a property, since hot paths read it.
        self.pending = False

    @property
    def seconds_left(self) -> float:
        return max(0, self._call.getTime() - self._reactor.seconds()) if self.pending else 0

    def start(self, seconds: float, work: Callable[..., object], *args: object) -> None:
        """Plan to call `work` with `args`, in place of any call that is pending."""
        self.cancel()
        self._call = self._reactor.callLater(seconds, self._fire, work, args)
        self.pending = True

    def cancel(self) -> None:
        if self.pending:
            self.pending = False
            self._call.cancel()

    def _fire(self, work: Callable[..., object], args: tuple[object, ...]) -> None:
        self.pending = False
        work(*args)
