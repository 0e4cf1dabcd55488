"""The connections that share one set of limits."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from twisted.internet.defer import Deferred, succeed
from twisted.internet.interfaces import IReactorTime

from zappy.net.connections.limits import Limits

if TYPE_CHECKING:
    from zappy.net.connections.channel import Channel

SHUTDOWN_SECONDS = 1


class Pool:
    """Holds a server's connections to their common limits: their number and their backlog."""

    def __init__(self, reactor: IReactorTime, limits: Limits, shares: int = 1) -> None:
        """Each connection names its share, and each of the `shares` gets an equal part."""
        self._shares = shares
        self._by_share: Counter[str | None] = Counter()
        #: For each share, why a connection of it was first dropped.
        self.first_drops: dict[str | None, str] = {}
        self.reactor = reactor
        self.limits = limits
        self.capacity = limits.max_connections
        #: In order of arrival.
        self.channels: dict[Channel, None] = {}
        self.backlog = 0
        #: Dropped clients, by cause.
        self.drops: Counter[str] = Counter()
        self._by_host: Counter[str | None] = Counter()
        self._emptied: list[Deferred[None]] = []

    def why_full(self, share: str | None) -> str | None:
        """Return why one more connection of that share would be refused, or None."""
        most = max(1, self.capacity // self._shares)
        if self._by_share[share] >= most or len(self.channels) >= self.capacity:
            whose = "the server" if self._shares == 1 else "its port"
            return f"{whose} has its limit of {most} connections"
        return None

    def note_drop(self, share: str | None, why: str, cause: str) -> None:
        self.drops[cause] += 1
        self.first_drops.setdefault(share, why)

    def admit(self, channel: Channel) -> None:
        """Count the connection, or drop it."""
        most = self.limits.max_per_address
        if why := self.why_full(channel.share):
            channel.drop(why, "max_connections")
        elif channel.host is not None and 0 < most <= self._by_host[channel.host]:
            channel.drop(f"its address has its limit of {most} connections", "max_per_address")
        else:
            self.channels[channel] = None
            self._by_host[channel.host] += 1
            self._by_share[channel.share] += 1

    def release(self, channel: Channel) -> None:
        if channel in self.channels:
            del self.channels[channel]
            self._by_host[channel.host] -= 1
            self._by_share[channel.share] -= 1
            if not self._by_host[channel.host]:
                del self._by_host[channel.host]
        while self._emptied and not self.channels:
            self._emptied.pop().callback(None)

    def count_backlog(self, change: int) -> None:
        self.backlog += change
        most = self.limits.max_total_output
        while change > 0 and self.backlog > most:
            by_share: Counter[str | None] = Counter()
            for channel in self.channels:
                by_share[channel.share] += channel.backlog
            largest = max(self.channels, key=lambda each: (by_share[each.share], each.backlog))
            why = f"all unsent output passed {most} bytes, and its backlog was the largest"
            largest.drop(why, "max_total_output")

    def close_all(self) -> Deferred[None]:
        """Close every connection. This fires when each has had its last lines, or its time."""
        for channel in list(self.channels):
            channel.close(SHUTDOWN_SECONDS)
        if not self.channels:
            return succeed(None)
        self._emptied.append(Deferred())
        return self._emptied[-1]
