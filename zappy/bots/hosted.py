"""Plays a team of our own bots inside a server's process, where they need no sockets.

A bot that thinks would hold the whole server up, so this is for bundled bots in lockstep.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from zappy.bots.kit.brain import MAX_CONNECTIONS, Brain, Seeds
from zappy.bots.kit.player import Strategy
from zappy.game.commands import Reason
from zappy.net.connections.channel import CLOSED_BY_CLIENT
from zappy.net.timer import Timer
from zappy.server.host import GameHost
from zappy.wire.ai_commands import CommandReader
from zappy.wire.dialects import Dialect

#: After so many, the server's other work gets a turn.
_DELIVERIES_A_TURN = 500


class _Connection:
    """Stands in for a socket. What the game sends waits here for the bot's turn."""

    brain: Brain

    def __init__(self, dialect: Dialect, on_news: Callable[["_Connection"], None]) -> None:
        self.dialect = dialect
        self.player: int | None = None
        self.unread = dialect.greeting + b"\n"
        self.written = bytearray()
        self.is_closed = False
        self._on_news = on_news

    def admitted(self, player: int, team: str) -> None:
        self.player = player

    def refused(self, team: str, reason: Reason) -> None:
        self.close()

    def send(self, data: bytes) -> None:
        if not (self.unread or self.is_closed):
            self._on_news(self)
        self.unread += data

    def close(self) -> None:
        if not (self.unread or self.is_closed):
            self._on_news(self)
        self.is_closed = True


@dataclass(eq=False)
class HostedTeam:
    """One team in the server's present game. It plays the same game as it would over TCP."""

    server: GameHost
    name: str
    strategy: Strategy
    dialect: Dialect
    #: Gets what a bot has raised, and its player then leaves. If None, the exception goes on.
    on_error: Callable[[Exception], None] | None = None
    on_last_player_gone: Callable[[], None] = lambda: None

    def __post_init__(self) -> None:
        self._clock, self._rules = self.server.clock, self.server.view.rules
        self._seeds = Seeds(self.server.view.settings.seed)
        self._read = CommandReader(self.dialect).read
        self._connections: dict[_Connection, None] = {}
        self._with_news: deque[_Connection] = deque()
        self._turn = Timer(self.server.reactor)
        self._clock.expect_only_calls(self.name)

    def add_player(self) -> None:
        if len(self._connections) < MAX_CONNECTIONS:
            connection = _Connection(self.dialect, self._note_news)
            bot = (self.strategy, self.name, self._seeds)
            write, game = connection.written.extend, (self.dialect, self._rules)
            connection.brain = Brain(*bot, write, self.add_player, *game)
            self._connections[connection] = None
            self._note_news(connection)

    def leave(self) -> None:
        """Take every player out of the game."""
        for connection in list(self._connections):
            self._hang_up(connection)
        self._with_news.clear()
        self._turn.cancel()

    def _note_news(self, connection: _Connection) -> None:
        if not (self._with_news or self._turn.pending):
            self._turn.start(0, self._take_turn)
        self._with_news.append(connection)

    def _take_turn(self) -> None:
        for _ in range(_DELIVERIES_A_TURN):
            if not self._with_news:
                return
            self._deliver(self._with_news.popleft())
        self._turn.start(0, self._take_turn)

    def _deliver(self, connection: _Connection) -> None:
        brain = connection.brain
        data, connection.unread = connection.unread, b""
        try:
            brain.feed(data)
        except Exception as error:
            self._hang_up(connection)
            if self.on_error is None:
                raise
            self.on_error(error)
            return
        lines = bytes(connection.written).split(b"\n")[:-1]
        connection.written.clear()
        if connection.is_closed or brain.finished:
            self._hang_up(connection)
        elif connection.player is None:
            self._clock.join(connection, self.name)
        elif lines:
            self._clock.submit(connection, list(map(self._read, lines)))
        elif brain.is_resting:
            self._clock.rest(connection)

    def _hang_up(self, connection: _Connection) -> None:
        was_open, connection.is_closed = not connection.is_closed, True
        del self._connections[connection]
        connection.brain.disconnected()
        if was_open:
            self._clock.leave(connection, CLOSED_BY_CLIENT)
        if not self._connections:
            self.on_last_player_gone()
