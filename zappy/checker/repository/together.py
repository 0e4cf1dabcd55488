"""Plays the group's AI on the group's server, with their GUI watching.

Each client connects through a relay, which only takes notes.
"""

from collections import deque
from dataclasses import dataclass, field, replace
from typing import Any

from twisted.internet.defer import Deferred
from twisted.internet.protocol import Factory, Protocol, connectionDone
from twisted.python.failure import Failure

from zappy.checker.clients.processes import ClientProcesses
from zappy.checker.clients.program_log import ProgramLog
from zappy.checker.clients.scene import START_SECONDS
from zappy.checker.gui.screen import Screen, as_webp
from zappy.checker.repository.scene import RepositoryScene
from zappy.checker.server.target import Server, Setup, spell_flags
from zappy.checker.verdicts import Direction, Exchange, ProgramExit, Screenshot, shown
from zappy.game.rules.elevation import WINNERS_NEEDED
from zappy.net.connections.unread import unread_bytes
from zappy.net.ports.endpoints import LOOPBACK, Endpoint
from zappy.net.ports.listeners import Listener

#: Longer than a player's first life at the usual frequency.
GAME_SECONDS = 15

_TEAMMATES_SECONDS, _LOOKS = 3, 2
_KEPT_LINES, _KEPT_BYTES = 10, 4096
_SETUP = Setup(clients=WINNERS_NEEDED)


@dataclass(eq=False)
class RelayedLog:
    """What passed between one client and the server."""

    name: str
    lines: deque[Exchange] = field(default_factory=lambda: deque(maxlen=_KEPT_LINES))
    #: How many lines each end has written, and when it last wrote.
    counts: dict[Direction, int] = field(default_factory=lambda: dict.fromkeys(Direction, 0))
    times: dict[Direction, float] = field(default_factory=lambda: dict.fromkeys(Direction, 0.0))
    #: The first word of each line from the server, with the first transcript that ends in it.
    words: dict[bytes, tuple[Exchange, ...]] = field(default_factory=dict)
    #: When the client hung up, if it did so before the server.
    left_at: float | None = None
    is_closed: bool = False
    #: The client's port and the relay's, and how much the server has written.
    ports: tuple[int, int] = (0, 0)
    received_bytes: int = 0
    #: How much the client had read at each look at which more was waiting for it.
    lags: list[int] = field(default_factory=list)

    @property
    def has_stalled(self) -> bool:
        return len(self.lags) == _LOOKS and len(set(self.lags)) == 1

    @property
    def has_played(self) -> bool:
        """Whether it has sent more than its first line, and got more than a welcome."""
        return self.counts[Direction.SENT] > 1 and self.counts[Direction.RECEIVED] > 3

    def add(self, time: float, direction: Direction, line: bytes) -> None:
        self.lines.append(Exchange(time, self.name, direction, shown(line)))
        self.counts[direction] += 1
        self.times[direction] = time
        word = line.strip().partition(b" ")[0]
        if direction is Direction.RECEIVED and word.isalpha() and word not in self.words:
            self.words[word] = tuple(self.lines)


class _RelayEnd(Protocol):
    """Passes on all that it gets. `direction` is that of its bytes, as the client sees it."""

    transport: Any
    other: "_RelayEnd"

    def __init__(self, scene: RepositoryScene, log: RelayedLog, direction: Direction) -> None:
        self._scene, self._log, self._direction = scene, log, direction
        self._unfinished = b""

    def connectionMade(self) -> None:
        self.transport.setTcpNoDelay(True)
        if self._direction is Direction.SENT:
            self._log.ports = (self.transport.getPeer().port, self.transport.getHost().port)
        if self.other.transport is None:
            self.transport.pauseProducing()
        else:
            # So a program that reads nothing holds the other up, as it would without the relay.
            self.transport.registerProducer(self.other.transport, True)
            self.other.transport.registerProducer(self.transport, True)
            self.other.transport.resumeProducing()

    def dataReceived(self, data: bytes) -> None:
        *lines, rest = (self._unfinished + data).split(b"\n")
        self._unfinished = rest[:_KEPT_BYTES]
        self._log.received_bytes += len(data) * (self._direction is Direction.RECEIVED)
        for line in lines:
            self._log.add(self._scene.now, self._direction, line)
        self.other.transport.write(data)

    def connectionLost(self, reason: Failure = connectionDone) -> None:
        if not self._log.is_closed and self._direction is Direction.SENT:
            self._log.left_at = self._scene.now
        self._log.is_closed = True
        if self.other.transport is not None:
            self.other.transport.unregisterProducer()
            self.other.transport.loseConnection()


class _Relay:
    """A port for one program, from which each connection goes on to the server."""

    def __init__(self, scene: RepositoryScene, server: Server, name: str) -> None:
        self.logs: list[RelayedLog] = []
        self._scene, self._server, self._name = scene, server, name
        self.listener = Listener(
            scene.run.reactor, Endpoint(), Factory.forProtocol(self._accept), ""
        )

    def _accept(self) -> _RelayEnd:
        self.logs.append(log := RelayedLog(f"{self._name} {len(self.logs) + 1}"))
        near, far = (
            _RelayEnd(self._scene, log, way) for way in (Direction.SENT, Direction.RECEIVED)
        )
        near.other, far.other = far, near

        async def connect() -> None:
            await self._scene.pause(0)
            if not await self._server.connect(far):
                log.is_closed = True
                near.transport.loseConnection()

        Deferred.fromCoroutine(connect())
        return near


@dataclass
class JointGame:
    """What happened while the three programs played together. Times are the reactor's."""

    flags: list[str]
    server_ending: ProgramExit | None = None
    players: list[RelayedLog] = field(default_factory=list)
    watchers: list[RelayedLog] = field(default_factory=list)
    #: None for a program that did not take part.
    ai: ProgramLog | None = None
    gui: ProgramLog | None = None
    #: When the AI began, and when the game was left or the server stopped.
    began_at: float = 0
    ended_at: float = 0
    screenshots: list[Screenshot] = field(default_factory=list)


async def play_together(scene: RepositoryScene) -> JointGame:
    run, inspection = scene.run, scene.run.inspection
    assert run.server is not None and run.ai is not None
    run.on_activity("the AI plays on the server")
    known = await inspection.start_server(run.server)
    known.load.stop()
    flags = replace(
        _SETUP, clients=min(_SETUP.clients, known.most_clients or _SETUP.clients)
    ).flags()
    server = await known.target.start(flags)
    game = JointGame(spell_flags(flags, known.game))
    for_ai, for_gui = _Relay(scene, server, "AI"), _Relay(scene, server, "GUI")
    game.players, game.watchers = for_ai.logs, for_gui.logs
    started: list[ClientProcesses] = []
    screen: Screen | None = None
    try:
        if run.gui is not None and known.game.dialect.has_gui:
            screen = await inspection.screens.take()
            started.append(
                run.gui.launch(["-p", str(for_gui.listener.number), "-h", LOOPBACK], screen.env)
            )
            game.gui = started[-1].log
            await _await_line(scene, started[-1], for_gui)
        team = _SETUP.teams[0]
        started.append(
            ai := run.ai.launch(["-p", str(for_ai.listener.number), "-n", team, "-h", LOOPBACK], {})
        )
        game.ai = ai.log
        await _await_line(scene, ai, for_ai)
        game.began_at = scene.now
        await _play(scene, game, server, ai, screen)
        for each in started:
            each.raise_if_stopped()
    finally:
        game.ended_at, game.server_ending = game.ended_at or scene.now, server.ending
        for log in (*game.players, *game.watchers):
            log.is_closed = True
        for each in started:
            await each.stop()
        await server.stop()
        for relay in (for_ai, for_gui):
            relay.listener.port.stopListening()
        if screen is not None:
            inspection.screens.give_back(screen)
        run.on_activity("")
    return game


async def _await_line(scene: RepositoryScene, processes: ClientProcesses, relay: _Relay) -> None:
    def has_written() -> bool:
        return any(each.counts[Direction.SENT] for each in relay.logs) or not processes.is_running

    await scene.wait_for(processes, has_written, START_SECONDS)


async def _play(
    scene: RepositoryScene,
    game: JointGame,
    server: Server,
    ai: ClientProcesses,
    screen: Screen | None,
) -> None:
    async def let_run(seconds: float) -> None:
        until = scene.now + seconds
        while scene.now < until and server.ending is None:
            game.ended_at = scene.now
            await scene.pause(0.1)

    def photograph(should_show: str) -> None:
        if screen is not None and scene.run.inspection.wishes.keeps_screenshots:
            game.screenshots.append(Screenshot(should_show, as_webp(screen.picture())))

    await let_run(_TEAMMATES_SECONDS)
    if screen is not None:
        screen.tidy_windows()
    # One run may be one player.
    for _ in range((WINNERS_NEEDED - 1) * (sum(each.has_played for each in game.players) == 1)):
        ai.start()
        await let_run(0.2)
    for _ in range(_LOOKS):
        await let_run((GAME_SECONDS - _TEAMMATES_SECONDS) / _LOOKS)
        for log in game.watchers:
            if unread := unread_bytes(log.ports).get(log.ports):
                log.lags.append(log.received_bytes - unread)
        playing = sum(each.has_played and not each.is_closed for each in game.players)
        size = f"{_SETUP.width} by {_SETUP.height}"
        photograph(
            f"The group's own game: a map of {size} tiles, with {playing} connected of team red."
        )
