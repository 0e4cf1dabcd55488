"""One team under the virtual clock: its processes, its connections and its own time."""

import select
import socket
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from twisted.internet.address import IPv4Address

from zappy.server.clocks.links import READ_BYTES, Link
from zappy.server.clocks.links import Caller as Caller

#: Given who asks, returns since when a player of theirs has had nothing to do, or None.
IdleSince = Callable[[Caller], int | None]

#: A client that the server has sent away has this many nanoseconds to read its last lines.
_LINGER = 5_000_000_000
#: A server in real time wakes once a millisecond at best. So a message that comes this shortly
#: before a reply shares its packet, and a bot that cannot take that must fail here too.
_SENT_TOGETHER = 1_000_000


class TeamProcesses(Protocol):
    """Processes that live on game time. Times are nanoseconds since the team was started."""

    #: What the team does that rules the game's clock out, once that has been noticed.
    obstacle: str | None
    #: Who last had a turn of their own, which is when a bot connects.
    connecting: Caller | None

    @property
    def generation(self) -> int:
        """Changes whenever a thread has begun or ended."""

    @property
    def is_starting(self) -> bool:
        """Whether a process has been asked for, and the reactor must run for it to come."""

    def set_time(self, now: int) -> None: ...

    def is_at_rest(self) -> bool:
        """Return whether nothing more will happen until a line comes or a thread is woken."""

    def note_waiting_threads(self) -> None:
        """Take note of the threads that wait just now, though the team is not at rest."""

    def processor_time(self) -> int: ...

    def inspect(self) -> None:
        """Look for an `obstacle` more closely than `is_at_rest` does."""

    def wake_some(self, idle_since: IdleSince) -> bool:
        """End some of the waits that are due, and return whether there were any."""

    def next_deadline(self, idle_since: IdleSince) -> int | None:
        """Return when the next wait is due. Time moves on after this call."""

    def told(self, process: int) -> None:
        """The process has been sent a line."""

    def wrote(self, process: int | None, idle_since: IdleSince) -> None:
        """A line is about to come from this process."""


@dataclass(eq=False)
class VirtualTeam:
    """Accepts a team's connections on `listener`, and reads and writes them when the clock asks.

    `free_in` says how long it is until a player's command ends. For an idle player it is 0 or
    less, and for one that is busy for an unknown time it is None.

    A team that `reads_in_order` serves its connections in the order in which they were written
    to, so all its lines can be sent at once. Otherwise each process gets one at a time.
    """

    processes: TeamProcesses
    listener: socket.socket
    factory: Any
    free_in: Callable[[int], int | None]
    reads_in_order: bool

    def __post_init__(self) -> None:
        self.now = 0
        #: What it had used when the game's beginning, with all its loading, was over.
        self.processor_time_at_first = 0
        #: Whether it may be running, since something has been done to it.
        self.is_stirred = True
        #: Whether the clock has gone on without its rest.
        self.is_overloaded = False
        #: By descriptor, in order of arrival.
        self._links: dict[int, Link] = {}
        self._lingering: dict[Link, int] = {}
        self._poller = select.epoll()
        self.listener.setblocking(False)
        self._poller.register(self.listener, select.EPOLLIN)

    @property
    def has_a_player(self) -> bool:
        """Whether its processes have one. A person in the same team does not count."""
        links = self._links.values()
        return any(link.protocol.player is not None and not link.is_lost for link in links)

    def processor_time_in_play(self) -> int:
        return self.processes.processor_time() - self.processor_time_at_first

    def deliver(self) -> bool:
        """Send some of the lines that wait, and return whether there were any."""
        told: set[int | None] = set()
        for link in [link for link in self._links.values() if link.has_output]:
            if self.reads_in_order or not (link.process in told or self._reply_is_near(link)):
                self.processes.set_time(self.now)
                if link.deliver(self.now):
                    told.add(link.process)
                    if link.process is not None:
                        self.processes.told(link.process)
                if link.is_lost:
                    self._lingering[link] = self.now + _LINGER
        self.is_stirred |= bool(told)
        return bool(told)

    def wake(self) -> bool:
        """End some of the waits that are due, and return whether there were any."""
        self.processes.set_time(self.now)
        has_woken = self.processes.wake_some(self._idle_since)
        self.is_stirred |= has_woken
        return has_woken

    def receive(self) -> None:
        """Take in what the team has sent. It must be at rest, so that this is all of it."""
        if not (ready := {file for file, _ in self._poller.poll(0, len(self._links) + 1)}):
            return
        for file, link in list(self._links.items()):
            if file not in ready or not link.is_readable_at(self.now):
                continue
            self.processes.wrote(link.process, self._idle_since)
            if (data := link.receive(self.now)) is None:
                self._close(link)
            else:
                # After a full read the client may have been waiting for room, and goes on.
                self.is_stirred |= len(data) == READ_BYTES
        if self.listener.fileno() in ready:
            self._accept()

    def time_to_next_deadline(self) -> int | None:
        """Return how long it is until something is due. Time moves on after this call."""
        for link in [link for link, until in self._lingering.items() if until <= self.now]:
            self._close(link)
            self.is_stirred = True
        deadlines = [link.held_until for link in self._links.values() if link.held_until > self.now]
        if (deadline := self.processes.next_deadline(self._idle_since)) is not None:
            deadlines.append(deadline)
        return max(0, min(deadlines) - self.now) if deadlines else None

    def close(self) -> None:
        for link in list(self._links.values()):
            link.deliver(self.now)
            self._close(link)
        self._poller.close()
        self.listener.close()

    def _reply_is_near(self, link: Link) -> bool:
        player = link.protocol.player
        return player is not None and 0 < (self.free_in(player) or 0) <= _SENT_TOGETHER

    def _accept(self) -> None:
        # One at a time, each after a rest: a thread may be waiting for room to connect.
        self.is_stirred = True
        try:
            connection, address = self.listener.accept()
        except OSError:
            self.is_stirred = False
            return
        if (protocol := self.factory.buildProtocol(IPv4Address("TCP", *address))) is None:
            connection.close()
            return
        link = Link(connection, self.processes.connecting, self.now)
        self._links[link.fileno()] = link
        self._poller.register(link, select.EPOLLIN)
        link.protocol = protocol
        protocol.makeConnection(link)

    def _close(self, link: Link) -> None:
        self._poller.unregister(link)
        del self._links[link.fileno()]
        self._lingering.pop(link, None)
        link.close()

    def _idle_since(self, asker: Caller) -> int | None:
        """Return since when a player of the asker's has been idle. One with no connection of its
        own may be working for any of its process's players, or of the team's."""
        links = [link for link in self._links.values() if not link.is_lost]
        links = [link for link in links if link.process == asker.process] or links
        own = [link for link in links if link.caller == asker] or links
        free_in = (
            link.opened_at - self.now if player is None else self.free_in(player)
            for link in own
            for player in [link.protocol.player]
        )
        return min((self.now + n for n in free_in if n is not None and n <= 0), default=None)
