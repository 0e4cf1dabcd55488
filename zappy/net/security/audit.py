"""The record of who steers a server: its operators, and its clients where they may."""

from twisted.internet.interfaces import IReactorTime
from twisted.logger import Logger, LogLevel

from zappy.base.text import printable
from zappy.net.security.origin import Origin
from zappy.net.timer import Timer

PERIOD_SECONDS = 10
ADDRESSES_A_PERIOD = 10

audit_log = Logger("zappy.audit")


def audit(who: str, command: str, verb: str = "ran") -> None:
    """Log what an operator did, with its control characters escaped."""
    who, command = printable(who), printable(command)
    audit_log.info("audit: {who} {verb}: {command}", who=who, verb=verb, command=command)


class ThrottledAudit:
    """Logs something that clients can repeat at will, in a bounded number of lines.

    In each period, an address's first line is logged at once, and its last at the period's end,
    with a count. Addresses beyond `ADDRESSES_A_PERIOD` share one such last line.
    """

    def __init__(self, reactor: IReactorTime, level: LogLevel) -> None:
        self._level = level
        self._period = Timer(reactor)
        self._addresses: set[object] = set()
        #: For each address, how many lines were held back, and the last of them.
        self._held: dict[object, tuple[int, Origin, str]] = {}

    def write(self, origin: Origin, text: str) -> None:
        if not self._period.pending:
            self._period.start(PERIOD_SECONDS, self.flush)
        is_new = origin.address not in self._addresses
        if is_new and len(self._addresses) < ADDRESSES_A_PERIOD:
            self._addresses.add(origin.address)
            self._emit(origin, text)
        else:
            key = "the others" if is_new else origin.address
            count = self._held[key][0] if key in self._held else 0
            self._held[key] = (count + 1, origin, text)

    def flush(self) -> None:
        """End the period now, and log what was held back."""
        self._period.cancel()
        for count, origin, text in self._held.values():
            self._emit(origin, text if count == 1 else f"{text} (the last of {count} such lines)")
        self._held.clear()
        self._addresses.clear()

    def _emit(self, origin: Origin, text: str) -> None:
        audit_log.emit(self._level, "{text}", text=text, peer=origin.peer)
