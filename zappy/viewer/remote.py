"""Watches any Zappy server through the GUI protocol, and comes back when it restarts."""

from collections.abc import Sequence
from typing import Any, cast

from twisted.application.internet import ClientService, backoffPolicy
from twisted.internet.defer import Deferred
from twisted.internet.interfaces import IAddress, IPushProducer
from twisted.internet.protocol import Factory, connectionDone
from twisted.internet.task import LoopingCall
from twisted.logger import Logger
from twisted.protocols.basic import LineOnlyReceiver
from twisted.python.failure import Failure
from zope.interface import implementer

from zappy.base.text import quote
from zappy.game.rules.sets import MEAL_UNITS
from zappy.game.units import TICKS_PER_UNIT
from zappy.net.connections.protocol import tls_failure, why_unreachable
from zappy.net.ports.endpoints import Network
from zappy.net.reactor import IReactor
from zappy.server.speed import SpeedControl
from zappy.viewer.history import GameHistory
from zappy.viewer.requests import BEAT_SECONDS, GREETING, RequestPlanner
from zappy.viewer.source import ISource
from zappy.wire.dialects import GRAPHIC, KO
from zappy.wire.gui_forms import REFUSALS
from zappy.wire.gui_reader import GUIReader, MapTooLarge

#: After so long without a byte from the server, the page says so.
SILENCE_SECONDS = 4

#: A game with players is no longer called live once nothing in it has changed for this long.
_STILL_SECONDS, _STILL_UNITS = 2, 21
_RETRY_SECONDS = 1
#: A server that has not greeted us after so long is sent `GRAPHIC` all the same.
_WELCOME_SECONDS = 2
# The lines that follow `GRAPHIC` have no last one, so a pause or a limit ends them.
_GREETING_PAUSE_SECONDS = 0.3
_GREETING_SECONDS = 10
#: For so long `msz` is asked for, before the tiles must tell the map's size.
_SIZE_SECONDS = 3
#: A frequency that the server has not taken up after so long is taken for refused.
_SPEED_SECONDS = 2
_REFUSAL_SHOWN_SECONDS = 6

_log = Logger("zappy.viewer")


@implementer(IPushProducer)
class _Watcher(LineOnlyReceiver):
    """One connection to a server, as a GUI. It turns the lines that come into a `GameHistory`."""

    delimiter = b"\n"
    # Our own server can be set to pass on a broadcast of 16 MiB.
    MAX_LENGTH = 17 * 1024 * 1024

    def __init__(self, source: "RemoteSource") -> None:
        self._source = source
        self._seconds = source.reactor.seconds
        self._reader = GUIReader()
        self.requests = RequestPlanner(self._reader)
        self._history: GameHistory | None = None
        self._connected_at = self._heard_at = self._counted_at = self._seconds()
        self._changed_at = self._connected_at
        #: When `GRAPHIC` was sent, and when the latest line came that belongs in a greeting.
        self._introduced_at: float | None = None
        self._greeted_at = self._connected_at
        #: The place in the first `bct`, and whether it has come again.
        self._first_tile: list[bytes] | None = None
        self._map_repeats = False
        self._greeting_is_over = self._has_answered = self._is_backed_up = self._gave_up = False
        self._ticks = 0.0
        #: The frequency that a tab asked for and when, until the server takes it up.
        self._wanted_speed: tuple[int, float] | None = None
        self._beat = LoopingCall(self._on_beat)
        self._beat.clock = source.reactor

    def connectionMade(self) -> None:
        self._source.watcher = self
        self._socket = cast(Any, self.transport)
        self._socket.registerProducer(self, True)
        self._beat.start(BEAT_SECONDS, now=False)

    def status(self) -> tuple[str, str] | None:
        """Return the state and a note, or None while there is no game to show."""
        if self._history is None:
            return None
        if self._history.ended:
            return "over", ""
        if (silence := self._seconds() - self._heard_at) > SILENCE_SECONDS:
            return "silent", f"Nothing has come from {self._source.address} for {silence:.0f} s."
        if self._wanted_speed is not None:
            overdue = self._seconds() - self._wanted_speed[1] - _SPEED_SECONDS
            if 0 < overdue < _REFUSAL_SHOWN_SECONDS:
                return "running", f"{self._source.address} did not let this GUI change the speed."
        if self._stands_still_for(MEAL_UNITS):
            why = "No player has moved or eaten for longer than a meal lasts"
            return "paused?", f"{why}, so the game seems to be paused."
        if self._stands_still_for(_STILL_UNITS):
            return "still", "Nothing changes: the game is paused, or its players are idle."
        return "running", ""

    def _stands_still_for(self, units: int) -> bool:
        """The protocol has no word for a pause, so only the lack of changes can show one."""
        picture = self._reader.picture
        seconds = _STILL_SECONDS + units / picture.frequency
        return bool(picture.players) and self._seconds() - self._changed_at > seconds

    def set_frequency(self, frequency: int) -> None:
        self.requests.frequency = frequency
        self._wanted_speed = frequency, self._seconds()

    def awaited(self) -> str:
        if self._introduced_at is None:
            return "to say WELCOME"
        return "to send the map" if self._reader.picture.stocks else "to send the map's size (msz)"

    def dataReceived(self, data: bytes) -> None:
        self._count_time()
        self._heard_at = self._seconds()
        super().dataReceived(data)  # type: ignore[no-untyped-call]
        self._flush()

    def lineReceived(self, line: bytes) -> None:
        word = line.strip().partition(b" ")[0].decode(errors="replace")
        if self._introduced_at is None:
            if line.strip(b"\r\0 ") not in (b"WELCOME", b"BIENVENUE"):
                self._reader.note("welcome", f"began with {quote(line)} in place of WELCOME")
            self._introduce()
        elif word == KO.decode() and not (self._greeting_is_over or self._reader.understood):
            self._give_up("answered ko to GRAPHIC: it lets no GUI in on this port")
        elif word in REFUSALS:
            self.requests.refusals += 1
        else:
            if self._history is None and word in GREETING:
                self._prolong_greeting(word, line)
            # No server sends it unasked, unless the frequency changes.
            self._has_answered |= word == "sgt" and self._history is not None
            try:
                self._reader.read(line, int(self._ticks))
            except MapTooLarge as why:
                self._give_up(f"cannot be shown: {why}")

    def _prolong_greeting(self, word: str, line: bytes) -> None:
        """Count a line as part of the greeting, unless the server is sending its map once more."""
        if word == "bct":
            place = line.split()[1:3]
            self._map_repeats |= place == self._first_tile
            self._first_tile = self._first_tile or place
        if not self._map_repeats:
            self._greeted_at = self._seconds()

    def lineLengthExceeded(self, line: bytes) -> None:
        self._give_up(f"sent more than {self.MAX_LENGTH // 2**20} MiB without a newline")

    def _introduce(self) -> None:
        self._introduced_at = self._greeted_at = self._seconds()
        self.sendLine(GRAPHIC)

    def _count_time(self) -> None:
        """Count game time from our arrival, since the protocol has no clock.

        Time stands still while a server that used to answer does not.
        """
        seconds, picture = self._seconds(), self._reader.picture
        stopped = self._has_answered and seconds - self._heard_at > SILENCE_SECONDS / 2
        stopped |= self._stands_still_for(MEAL_UNITS)
        if self._history is not None and picture.winner is None and not stopped:
            self._ticks += (seconds - self._counted_at) * picture.frequency * TICKS_PER_UNIT
        self._counted_at = seconds

    def _on_beat(self) -> None:
        if self._introduced_at is None:
            if self._seconds() > self._connected_at + _WELCOME_SECONDS:
                self._reader.note("welcome", "did not say WELCOME")
                self._introduce()
            return
        self._count_time()
        self._reader.pass_time(int(self._ticks))
        if self._history is None:
            self._begin_if_greeted(self._seconds() - self._introduced_at)
        is_over = self._reader.picture.winner is not None
        if self._greeting_is_over and not (is_over or self._is_backed_up or self._gave_up):
            self._socket.write(b"".join(line + b"\n" for line in self.requests.next_beat()))
        self._flush()

    def _begin_if_greeted(self, waited: float) -> None:
        reader = self._reader
        paused = self._seconds() - self._greeted_at >= _GREETING_PAUSE_SECONDS
        # A slow server gets a second to begin its greeting.
        if not ((paused and (reader.understood or waited > 1)) or waited > _GREETING_SECONDS):
            return
        self._greeting_is_over = True
        if not reader.picture.stocks and waited > _SIZE_SECONDS:
            try:
                reader.guess_size()
            except MapTooLarge as why:
                self._give_up(f"cannot be shown: {why}")
        if reader.picture.stocks:
            reader.take_events()
            self._history = GameHistory(reader.picture, None, self._source.address)
            self._source.history, self._source.problem = self._history, ""

    def _flush(self) -> None:
        events, picture = self._reader.take_events(), self._reader.picture
        self._source.report(self._reader.oddities)
        if events:
            self._changed_at = self._seconds()
        if self._wanted_speed is not None and self._wanted_speed[0] == picture.frequency:
            self._wanted_speed = None
        if self._history is not None:
            self._history.learn_teams(picture.team_names)
            self._history.add(events, int(self._ticks))
            if picture.winner is not None:
                self._history.end(None)

    def _give_up(self, why: str) -> None:
        self._gave_up = True
        self._source.fail(f"{self._source.address} {why}.")
        self._socket.abortConnection()

    def pauseProducing(self) -> None:
        self._is_backed_up = True
        self._reader.note("unread", "has stopped reading what the GUI sends")

    def resumeProducing(self) -> None:
        self._is_backed_up = False

    def stopProducing(self) -> None:
        self._is_backed_up = True

    def connectionLost(self, reason: Failure = connectionDone) -> None:
        source = self._source
        self._beat.stop()
        source.watcher = None
        if why := tls_failure(reason):
            source.fail(f"{why}.")
        elif self._history is None and not (self._gave_up or source.is_quitting):
            if self._reader.picture.stocks:
                # What little it sent before it went is still worth a look.
                self._begin_if_greeted(_GREETING_SECONDS + 1)
                self._flush()
            else:
                source.fail(f"{source.address} closed the connection, and sent no map.")


@implementer(ISource)
class RemoteSource(Factory[_Watcher]):
    """The game of a server at another address. Its `service` keeps reconnecting to that.

    It is that service's endpoint too, to keep the cause of a failure, which `ClientService` drops.
    """

    noisy = False

    def __init__(
        self, endpoint: Any, address: str, reactor: IReactor, speed_from: Sequence[Network] = ()
    ) -> None:
        """Tabs on this computer and in `speed_from` may ask the server for another speed."""
        # The server sees only our address, so it cannot tell a stranger's tab from our user's.
        self.speed = SpeedControl(
            self.set_frequency, reactor, speed_from, verb="asked the server for the frequency"
        )
        self.address = address
        self.reactor = reactor
        self.history: GameHistory | None = None
        self.watcher: _Watcher | None = None
        #: Why the last connection gave no game.
        self.problem = ""
        self.is_quitting = False
        self._reported: set[str] = set()
        self._endpoint = endpoint
        #: How it stands while there is no connection.
        self._note = f"Connecting to {address}…"
        steady = backoffPolicy(_RETRY_SECONDS, _RETRY_SECONDS, 1, lambda: 0)
        self.service = ClientService(cast(Any, self), self, steady, reactor)

    def connect(self, factory: Any) -> Deferred[Any]:
        attempt: Deferred[Any] = self._endpoint.connect(factory)
        return attempt.addErrback(self._unreachable)

    def _unreachable(self, failure: Failure) -> Failure:
        note = f"Cannot reach {self.address}: {why_unreachable(failure)}. Trying again…"
        if note != self._note:
            _log.warn("{note}", note=note)
        self._note = note
        return failure

    def buildProtocol(self, addr: IAddress | None) -> _Watcher:
        self._note = f"{self.address} closed the connection. Trying again…"
        return _Watcher(self)

    def quit(self) -> None:
        """Call it as the program ends, so that the server is not blamed for the lost connection."""
        self.is_quitting = True
        self.speed.flush_log()

    def report(self, oddities: dict[str, str]) -> None:
        """Log each kind once, however often the viewer reconnects."""
        for kind, oddity in oddities.items():
            if kind not in self._reported:
                hint = " The viewer makes the best of it; `zappy check` tells more."
                _log.warn("{text}", text=f"The server {oddity}.{'' if self._reported else hint}")
                self._reported.add(kind)

    def fail(self, problem: str) -> None:
        if problem != self.problem:
            _log.warn("{problem} `zappy check` tells more about a server.", problem=problem)
        self.problem = problem

    def poll(self) -> tuple[str, str]:
        if self.watcher is None:
            note = self._note
        elif status := self.watcher.status():
            return status
        else:
            note = f"Waiting for {self.address} {self.watcher.awaited()}."
        return "waiting" if self.history is None else "disconnected", self.problem or note

    def set_frequency(self, frequency: int) -> None:
        if self.watcher is not None:
            self.watcher.set_frequency(frequency)
