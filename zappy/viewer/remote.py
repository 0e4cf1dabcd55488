"""Watches any Zappy server through the GUI protocol, and comes back when it restarts."""

from typing import Any

from twisted.application.internet import ClientService, backoffPolicy
from twisted.internet.interfaces import IAddress
from twisted.internet.protocol import Factory, connectionDone
from twisted.internet.task import LoopingCall
from twisted.protocols.basic import LineOnlyReceiver
from twisted.python.failure import Failure
from zope.interface import implementer

from zappy.game import events as ev
from zappy.game.units import TICKS_PER_UNIT
from zappy.net.errors import tls_failure
from zappy.viewer.chronicle import Chronicle
from zappy.viewer.source import ISource
from zappy.wire.dialects import GRAPHIC, KO
from zappy.wire.gui_reader import GUIReader, MapTooLarge

# Some servers never report refills, meals or pushes, so we ask, at this many lines a second.
_ASKED_A_SECOND = 2000
_PLAYERS_A_BEAT = 4
_BEAT_SECONDS = 0.1
_RETRY_SECONDS = 1


class _Watcher(LineOnlyReceiver):
    delimiter = b"\n"
    MAX_LENGTH = 17 * 1024 * 1024

    def __init__(self, source: "RemoteSource") -> None:
        self._source = source
        self._reader = GUIReader()
        self._chronicle: Chronicle | None = None
        self._greeted = False
        self._sizes_heard = 0
        self._events: list[ev.Event] = []
        self._ticks = 0.0
        self._last_seconds = self._next_map = 0.0
        self._unasked: list[int] = []
        self._beat = LoopingCall(self._ask)
        self._beat.clock = source.reactor

    def connectionMade(self) -> None:
        self._source.note = f"Waiting for {self._source.address} to greet us."

    def lineReceived(self, line: bytes) -> None:
        line = line.removesuffix(b"\r")
        if not self._greeted:
            self._greeted = True
            self.sendLine(GRAPHIC)
        elif line == KO and self._chronicle is None:
            self._give_up("does not let GUIs in on this port")
        else:
            try:
                self._read(line)
            except MapTooLarge as error:
                self._give_up(f"cannot be shown: {error}")

    def _read(self, line: bytes) -> None:
        event = self._reader.read(line, self._now())
        if self._chronicle is not None:
            if event is not None:
                self._events.append(event)
            if isinstance(event, ev.Ejected):
                for pushed in line.split()[2:]:
                    self.sendLine(b"ppo " + pushed)
        elif line.startswith(b"msz") and self._reader.picture.stocks:
            # The greeting has no last line, but the answer to a request comes after it.
            self._sizes_heard += 1
            if self._sizes_heard == 1:
                self.sendLine(b"msz")
            else:
                self._begin()

    def dataReceived(self, data: bytes) -> None:
        super().dataReceived(data)  # type: ignore[no-untyped-call]
        self.hand_over()

    def hand_over(self) -> None:
        if self._chronicle is not None:
            events, self._events = self._events, []
            self._chronicle.add(events, self._now())

    def _now(self) -> int:
        """The protocol has no clock, so game time is counted here, from our arrival."""
        seconds = self._source.reactor.seconds()
        picture = self._reader.picture
        if self._chronicle is not None and picture.winner is None:
            self._ticks += (seconds - self._last_seconds) * picture.frequency * TICKS_PER_UNIT
        self._last_seconds = seconds
        return int(self._ticks)

    def _begin(self) -> None:
        self._chronicle = Chronicle(self._reader.picture, None, self._source.address)
        self._source.chronicle, self._source.watcher = self._chronicle, self
        self._beat.start(_BEAT_SECONDS, now=False)

    def _ask(self) -> None:
        picture = self._reader.picture
        if picture.winner is not None:
            return
        if self._last_seconds >= self._next_map:
            self._next_map = self._last_seconds + max(1, len(picture.stocks) / _ASKED_A_SECOND)
            self.sendLine(b"mct")
        self._unasked = self._unasked or list(picture.players)
        for number in self._unasked[-_PLAYERS_A_BEAT:]:
            if number in picture.players:
                self.sendLine(b"pin %b%d" % (b"#" * self._reader.writes_hash, number))
        del self._unasked[-_PLAYERS_A_BEAT:]
        self.hand_over()

    def _give_up(self, why: str) -> None:
        self._source.problem = f"{self._source.address} {why}."
        assert self.transport is not None
        self.transport.loseConnection()

    def connectionLost(self, reason: Failure = connectionDone) -> None:
        source = self._source
        if self._beat.running:
            self._beat.stop()
            source.problem = ""
        source.problem = tls_failure(reason) or source.problem
        source.watcher, source.note = None, ""


@implementer(ISource)
class RemoteSource(Factory[_Watcher]):
    noisy = False
    #: Whether it works is the server's decision.
    can_set_speed = True

    def __init__(self, endpoint: Any, address: str, reactor: Any) -> None:
        self.address = address
        self.reactor = reactor
        self.chronicle: Chronicle | None = None
        self.watcher: _Watcher | None = None
        self.note = self.problem = ""
        steady = backoffPolicy(_RETRY_SECONDS, _RETRY_SECONDS, 1, lambda: 0)
        self.service = ClientService(endpoint, self, steady, reactor)

    def buildProtocol(self, addr: IAddress | None) -> _Watcher:
        return _Watcher(self)

    def poll(self) -> tuple[str, str]:
        if self.watcher is not None and self.chronicle is not None:
            return "running" if self.chronicle.world.winner is None else "over", ""
        note = self.problem or self.note or f"No answer from {self.address}. Trying again…"
        return "waiting" if self.chronicle is None else "disconnected", note

    def set_frequency(self, frequency: int) -> None:
        if self.watcher is not None:
            self.watcher.sendLine(b"sst %d" % frequency)
            self.watcher.sendLine(b"sgt")
