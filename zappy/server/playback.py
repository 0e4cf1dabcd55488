"""Plays a replay to GUIs. Each gets the game from its start, at a speed of its own."""

from twisted.internet.interfaces import IAddress, IReactorTime
from twisted.internet.protocol import ServerFactory
from twisted.internet.task import LoopingCall
from twisted.logger import Logger

from zappy.base.text import printable
from zappy.game import events as ev
from zappy.game.picture import Picture
from zappy.game.units import TICKS_PER_UNIT
from zappy.net.connections.limits import Limits
from zappy.net.connections.pool import Pool
from zappy.replay.reader import Replay, ReplayError
from zappy.server.gui_serving import GUIServing
from zappy.wire.dialects import DIALECTS, EPITECH
from zappy.wire.gui_lines import gui_lines_for

BEATS_A_SECOND = 50

_log = Logger("zappy.replay")


class PlaybackProtocol(GUIServing):
    """Serves one GUI a replay, from a picture of the world that only it sees."""

    role = "a GUI"
    world: Picture

    def __init__(self, factory: "PlaybackFactory") -> None:
        super().__init__(factory.pool)
        self._factory = factory
        self.spelling = gui_lines_for(factory.dialect)
        self.world = factory.replay.opening()
        self._events = factory.replay.events()
        #: None while the recorded frequency holds.
        self._chosen_frequency = factory.frequency
        self.world.frequency = factory.frequency or self.world.frequency
        self._next: ev.Event | None = None
        self._time = 0
        self._beat = LoopingCall(lambda: self.channel.guard(self._play))
        self._beat.clock = factory.pool.reactor

    def opened(self) -> None:
        self.channel.send(self._factory.dialect.greeting + b"\n")
        self.begin_handshake("say GRAPHIC")

    def began_to_watch(self) -> None:
        self.stream(self.spelling.greeting(self.world))
        self._beat.start(1 / BEATS_A_SECOND, now=False)

    def set_frequency(self, frequency: int) -> None:
        self._chosen_frequency = self.world.frequency = frequency
        self.send(self.spelling.notifications([ev.FrequencyChanged(self._time, frequency)]))

    def closed(self, why: str) -> None:
        if self._beat.running:
            self._beat.stop()

    def _play(self) -> None:
        # A recording can wait for a slow GUI.
        if self.channel.backlog:
            return
        self._time += self.world.frequency * TICKS_PER_UNIT // BEATS_A_SECOND
        due = []
        try:
            while event := self._next or next(self._events, None):
                self._next = event if event.time > self._time else None
                if self._next:
                    break
                if not (self._chosen_frequency and isinstance(event, ev.FrequencyChanged)):
                    self.world.apply(event)
                    due.append(event)
            else:
                self._beat.stop()
        except ReplayError as error:
            _log.error("{error}", error=printable(str(error)))
            self._beat.stop()
        if text := self.spelling.notifications(due):
            self.channel.send(text)


class PlaybackFactory(ServerFactory[PlaybackProtocol]):
    """Serves one replay to GUIs. Raises `ReplayError` at once if its opening is damaged."""

    noisy = False

    def __init__(self, replay: Replay, frequency: int | None, reactor: IReactorTime) -> None:
        replay.opening()
        self.replay = replay
        self.frequency = frequency
        self.dialect = DIALECTS.get(replay.header.dialect, EPITECH)
        # Each connection holds a world of its own.
        self.pool = Pool(reactor, Limits(max_connections=64))

    def buildProtocol(self, addr: IAddress | None) -> PlaybackProtocol:
        return PlaybackProtocol(self)
