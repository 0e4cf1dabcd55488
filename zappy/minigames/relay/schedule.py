"""Which frame an event falls in, and when a frame is final. No I/O and no clock."""

from collections.abc import Iterable
from typing import Any

from zappy.minigames.relay.wire import MAX_LINE, Rejected, RelayEvent, RelayFrame, weight

#: Room for all of a frame but its events.
_FRAME_OVERHEAD = 1024


class Schedule:
    """Collects the players' ticks, and gives each frame once nobody can add an event to it."""

    def __init__(self, players: Iterable[int], delay: int) -> None:
        self.delay = delay
        #: The last frame that each player has reported.
        self.reported = dict.fromkeys(players, 0)
        #: The last frame that is final.
        self.sent = 0
        #: A player who catches up can put delay + 1 ticks in one frame, which must fit a line.
        self.tick_bytes = (MAX_LINE - _FRAME_OVERHEAD) // (len(self.reported) * (delay + 1))
        self.pending: dict[int, list[RelayEvent]] = {}
        self._highest = 0
        self._left: list[int] = []

    @property
    def awaited(self) -> list[int]:
        """The players who hold up the next frame."""
        return [player for player, at in self.reported.items() if at + self.delay <= self.sent]

    def report(self, player: int, frame: int, events: list[Any]) -> None:
        """Take in a player's tick. Raises `Rejected` if it is out of order or too large."""
        # A tick follows the frame before it. So nobody can run ahead, which bounds `pending`.
        if frame != self.reported[player] + 1 or frame > self.sent + 1:
            raise Rejected("bad_frame")
        room = self.tick_bytes
        for event in events:
            room -= weight(player, event)
            if room < 0:
                raise Rejected("bad_message")
        self.reported[player] = frame
        self._highest = max(self._highest, frame)
        if events:
            due = self.pending.setdefault(self._highest + self.delay, [])
            due.extend(RelayEvent(player, event) for event in events)

    def remove(self, player: int) -> None:
        del self.reported[player]
        self._left.append(player)

    def release(self) -> list[RelayFrame]:
        """The frames that have become final."""
        frames = []
        while self.reported and not self.awaited:
            self.sent += 1
            events = sorted(self.pending.pop(self.sent, []), key=lambda event: event.id)
            frames.append(RelayFrame(self.sent, events, self._left))
            self._left = []
        return frames
