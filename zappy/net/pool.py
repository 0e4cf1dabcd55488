"""The connections that share one set of limits."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from twisted.internet.defer import Deferred, succeed
from twisted.internet.interfaces import IReactorTime

from zappy.net.limits import Limits

if TYPE_CHECKING:
    from zappy.net.channel import Channel

SHUTDOWN_SECONDS = 1


class Pool:
    def __init__(self, reactor: IReactorTime, limits: Limits) -> None:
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

    def admit(self, channel: Channel) -> None:
        """Count the connection, or drop it."""
        most = self.limits.max_per_address
        if len(self.channels) >= self.capacity:
            why = f"the server has its limit of {self.capacity} connections"
            channel.drop(why, "max_connections")
        elif channel.host is not None and 0 < most <= self._by_host[channel.host]:
            channel.drop(f"its address has its limit of {most} connections", "max_per_address")
        else:
            self.channels[channel] = None
            self._by_host[channel.host] += 1

    def release(self, channel: Channel) -> None:
        if channel in self.channels:
            del self.channels[channel]
            self._by_host[channel.host] -= 1
            if not self._by_host[channel.host]:
                del self._by_host[channel.host]
        while self._emptied and not self.channels:
            self._emptied.pop().callback(None)

    def count_backlog(self, change: int) -> None:
        self.backlog += change
        most = self.limits.max_total_output
        while change > 0 and self.backlog > most:
            max(self.channels, key=lambda channel: channel.backlog).drop(
                f"all unsent output passed {most} bytes, and its backlog was the largest",
                "max_total_output",
            )

    def close_all(self) -> Deferred[None]:
        """Fires when every client has had its last lines, or a short time to take them."""
        for channel in list(self.channels):
            channel.close(SHUTDOWN_SECONDS)
        if not self.channels:
            return succeed(None)
        self._emptied.append(Deferred())
        return self._emptied[-1]
