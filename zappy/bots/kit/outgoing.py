"""What a bot has written and its connection has not sent yet."""

from collections.abc import Callable

from zappy.bots.kit.quirks import Quirks

# Between two lines, for a server that loses all but the first line of a read. It may read only once
# a unit, and since a step takes 7, the gap costs the player nothing.
_GAP_UNITS = 3
LEAST_GAP_SECONDS = 0.01


class Outgoing:
    """Gives the bytes out at once or, if the server needs that, one line after another."""

    def __init__(self, quirks: Quirks) -> None:
        self.waiting = bytearray()
        self._quirks = quirks
        self._next_line_at = 0.0

    def write(self, data: bytes) -> None:
        if not self.waiting:
            # New commands come only when the server has answered the last, or is late.
            self._next_line_at = 0
        self.waiting += data

    def take(self, clock: Callable[[], float]) -> bytes:
        """Return what is to be sent now, by a clock in seconds; often nothing."""
        size = len(self.waiting)
        if size and self._quirks.remedies.lines_apart:
            if (now := clock()) < self._next_line_at:
                return b""
            gap = max(LEAST_GAP_SECONDS, _GAP_UNITS * self._quirks.unit_seconds)
            self._next_line_at = now + gap
            size = self.waiting.index(b"\n") + 1
        data = bytes(self.waiting[:size])
        del self.waiting[:size]
        return data
