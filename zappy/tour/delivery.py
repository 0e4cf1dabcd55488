"""Hard cases for a GUI's reader: lines cut in two, lines in bunches, and too many lines."""

from collections import deque
from collections.abc import Callable, Iterator
from random import Random

from twisted.internet.interfaces import IReactorTime

from zappy.net.timer import Timer
from zappy.tour.stage import TourStage
from zappy.wire.gui_lines import BCT

# Longer than a frame at 60 a second, or a GUI would mostly read both parts together.
SPLIT_SECONDS = 0.02
JOIN_SECONDS = 0.5

#: A split packet takes at least this part of what waits, so that a busy GUI does not fall behind.
_SHARE_A_PACKET = 20
_MOST_WAITING_BYTES = 1 << 20


class Delivery:
    """Writes the same bytes in the same order, and decides only where each packet ends."""

    def __init__(
        self, write: Callable[[bytes], None], clock: IReactorTime, split: bool, join: bool
    ) -> None:
        self._write = write
        self._split = split
        self._join = join
        self._chance = Random(0)
        self._waiting = bytearray()
        self._written = 0
        self._mid_line = False
        #: Each with the count of written bytes that it waits for.
        self._callbacks: deque[tuple[int, Callable[[], None]]] = deque()
        self._timer = Timer(clock)

    def send(self, lines: bytes) -> None:
        self._waiting += lines
        if not (self._split or self._join) or len(self._waiting) > _MOST_WAITING_BYTES:
            self._write_first(len(self._waiting))
        self._plan_packet()

    def when_sent(self, then: Callable[[], None]) -> None:
        """Call `then` once all that was given to `send` so far is written."""
        if self._waiting:
            self._callbacks.append((self._written + len(self._waiting), then))
        else:
            then()

    def stop(self) -> None:
        self._waiting.clear()
        self._callbacks.clear()
        self._timer.cancel()

    def _plan_packet(self) -> None:
        if self._waiting and not self._timer.pending:
            self._timer.start(JOIN_SECONDS if self._join else SPLIT_SECONDS, self._send_packet)

    def _send_packet(self) -> None:
        self._write_first(self._place_to_cut() if self._split else len(self._waiting))
        self._plan_packet()

    def _place_to_cut(self) -> int:
        """Return a place inside a line that is still whole, or the end if there is none."""
        waiting = self._waiting
        least = len(waiting) - 1 if self._join else len(waiting) // _SHARE_A_PACKET
        start = waiting.rfind(b"\n", 0, least) + 1
        if start == 0 and self._mid_line:
            start = waiting.find(b"\n") + 1
        newline = waiting.find(b"\n", start)
        return self._chance.randint(start + 1, newline) if newline > start else len(waiting)

    def _write_first(self, count: int) -> None:
        if packet := bytes(self._waiting[:count]):
            del self._waiting[:count]
            self._written += count
            self._mid_line = not packet.endswith(b"\n")
            self._write(packet)
        while self._callbacks and self._callbacks[0][0] <= self._written:
            self._callbacks.popleft()[1]()


def true_lines(stage: TourStage) -> Iterator[bytes]:
    """Yield for ever lines that repeat what a GUI knows already, each true as it is made."""
    view, spelling = stage.view, stage.spelling
    while True:
        for index in range(len(view.stocks)):
            yield BCT % (*divmod(index, view.height), *view.stocks[index])
        for number in list(view.players):
            if stage.shows_player(number):
                player = view.players[number]
                yield spelling.ppo % (number, player.x, player.y, player.facing)
