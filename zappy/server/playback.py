"""Plays a replay to GUIs. Each gets the game from its start, at a speed of its own."""

from twisted.internet.interfaces import IAddress, IReactorTime
from twisted.internet.protocol import ServerFactory
from twisted.internet.task import LoopingCall
from twisted.logger import Logger

from zappy.base.text import printable
from zappy.game import events as ev
from zappy.game.actions import SetFrequency
from zappy.game.units import TICKS_PER_UNIT
from zappy.net.connections.limits import Limits
from zappy.net.connections.pool import Pool
from zappy.net.connections.protocol import LineProtocol
from zappy.replay.reader import Replay, ReplayError
from zappy.wire.ai_commands import BLANKS
from zappy.wire.dialects import DIALECTS, EPITECH, GRAPHIC, KO
from zappy.wire.gui_lines import lines_in
from zappy.wire.gui_requests import answer

BEATS_A_SECOND = 50

_log = Logger("zappy.replay")


class PlaybackProtocol(LineProtocol):
    role = "a GUI"

    def __init__(self, factory: "PlaybackFactory") -> None:
        super().__init__(factory.pool)
        self._factory = factory
        self._spelling = lines_in(factory.dialect.gui)
        self._world = factory.replay.opening()
        self._events = factory.replay.events()
        #: None while the recorded frequency holds.
        self._chosen_frequency = factory.frequency
        self._world.frequency = factory.frequency or self._world.frequency
        self._next: ev.Event | None = None
        self._time = 0
        self._beat = LoopingCall(lambda: self.channel.guard(self._play))
        self._beat.clock = factory.pool.reactor
        self._watching = False

    def opened(self) -> None:
        self.channel.send(self._factory.dialect.greeting + b"\n")
        self.begin_handshake("say GRAPHIC")

    def line_received(self, line: bytes) -> None:
        if self._watching:
            self._answer(line)
        elif line.strip(BLANKS) == GRAPHIC:
            self._watching = True
            self.end_handshake()
            self.channel.stream(self._spelling.greeting(self._world))
            self._beat.start(1 / BEATS_A_SECOND, now=False)
        else:
            self.channel.send(KO + b"\n")

    def closed(self, why: str) -> None:
        if self._beat.running:
            self._beat.stop()

    def _answer(self, line: bytes) -> None:
        reply = answer(self._spelling, self._world, line)
        if isinstance(reply, bytes):
            self.channel.send(reply)
        elif isinstance(reply, SetFrequency):
            self._chosen_frequency = self._world.frequency = reply.frequency
            self.channel.send(
                self._spelling.notifications([ev.FrequencyChanged(self._time, reply.frequency)])
            )
        else:
            self.channel.stream(reply)

    def _play(self) -> None:
        # A recording can wait for a slow GUI.
        if self.channel.backlog:
            return
        self._time += self._world.frequency * TICKS_PER_UNIT // BEATS_A_SECOND
        due = []
        try:
            while event := self._next or next(self._events, None):
                self._next = event if event.time > self._time else None
                if self._next:
                    break
                if not (self._chosen_frequency and isinstance(event, ev.FrequencyChanged)):
                    self._world.apply(event)
                    due.append(event)
            else:
                self._beat.stop()
        except ReplayError as error:
            _log.error("{error}", error=printable(str(error)))
            self._beat.stop()
        if text := self._spelling.notifications(due):
            self.channel.send(text)


class PlaybackFactory(ServerFactory[PlaybackProtocol]):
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
