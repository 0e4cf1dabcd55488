"""The connections that share one set of limits."""

from __future__ import annotations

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
        self._emptied: list[Deferred[None]] = []

    def admit(self, channel: Channel) -> str | None:
        """Return why the connection is refused, if it is."""
        if len(self.channels) >= self.capacity:
            return f"the server has its limit of {self.capacity} connections (max_connections)"
        self.channels[channel] = None
        return None

    def release(self, channel: Channel) -> None:
        self.channels.pop(channel, None)
        while self._emptied and not self.channels:
            self._emptied.pop().callback(None)

    def count_backlog(self, change: int) -> None:
        self.backlog += change
        most = self.limits.max_total_output
        while change > 0 and self.backlog > most:
            max(self.channels, key=lambda channel: channel.backlog).drop(
                f"all unsent output passed {most} bytes, and its backlog was the largest "
                "(max_total_output)"
            )

    def close_all(self) -> Deferred[None]:
        """Fires when every client has had its last lines, or a short time to take them."""
        for channel in list(self.channels):
            channel.close(SHUTDOWN_SECONDS)
        if not self.channels:
            return succeed(None)
        self._emptied.append(Deferred())
        return self._emptied[-1]
