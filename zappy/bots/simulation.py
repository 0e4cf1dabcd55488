"""Socket-free play: bots against the engine, through the real wire bytes, as fast as they go."""

import sys
from collections import deque

from zappy.bots.kit.brain import MAX_CONNECTIONS, Brain, Seeds
from zappy.bots.kit.player import Strategy
from zappy.game.commands import Reason
from zappy.game.settings import GameSettings
from zappy.game.units import TICKS_PER_UNIT
from zappy.session.session import Session
from zappy.wire.ai_commands import CommandReader
from zappy.wire.dialects import DIALECTS, Dialect

#: What it costs to call a teammate, as a new process would take a while to start.
JOIN_UNITS = 30

# A bot that only ever gets instant answers would hold game time still for ever.
_MAX_WRITES_AT_ONE_TIME = 100_000
_EVERY_PLAYER = range(sys.maxsize)


class _Connection:
    """Stands in for a socket. What the game sends waits in `mail` for the bot's turn."""

    def __init__(self, dialect: Dialect, mail: deque[tuple["_Connection", bytes | None]]) -> None:
        self.dialect = dialect
        self.player: int | None = None
        self.brain: Brain
        self._mail = mail

    def admitted(self, player: int, team: str) -> None:
        self.player = player

    def refused(self, team: str, reason: Reason) -> None:
        """`Session.join` returns the reason too."""

    def send(self, data: bytes) -> None:
        self._mail.append((self, data))

    def close(self) -> None:
        self._mail.append((self, None))


class Simulation:
    """Plays kit bots in a `Session`. Thinking takes no game time, and a bot's exception comes out
    of `run`."""

    def __init__(
        self, settings: GameSettings, dialect: Dialect | None = None, with_digest: bool = False
    ) -> None:
        self.session = Session(settings, with_digest=with_digest)
        self.view = self.session.view
        self.dialect = dialect or DIALECTS[self.view.rules.dialect]
        self._seeds = Seeds(settings.seed)
        self._reader = CommandReader(self.dialect)
        self._mail: deque[tuple[_Connection, bytes | None]] = deque()
        self._written: deque[tuple[int, bytes]] = deque()
        self._arrivals: deque[tuple[int, str, Strategy]] = deque()

    def has_players(self, team: str) -> bool:
        """Return whether the game goes on, and the team has a player or one on its way."""
        return self.view.winner is None and self._connections(team) > 0

    def _connections(self, team: str) -> int:
        return self.view.teams[team].connected + sum(each[1] == team for each in self._arrivals)

    def join(self, team: str, strategy: Strategy, level: int = 1) -> int | Reason:
        """Add a player now. Its bot starts with the next `run`, believing that it has `level`."""
        connection = _Connection(self.dialect, self._mail)

        def write(data: bytes) -> None:
            if brain.player is not None and connection.player is not None:
                self._written.append((connection.player, data))

        def start_client() -> None:
            if self._connections(team) < MAX_CONNECTIONS:
                self._arrivals.append((self.view.now + JOIN_UNITS * TICKS_PER_UNIT, team, strategy))

        game = (self.dialect, self.view.rules)
        brain = connection.brain = Brain(strategy, team, self._seeds, write, start_client, *game)
        brain.starting_level = level
        brain.feed(self.dialect.greeting + b"\n")
        return self.session.join(connection, team)

    def run(self, units: int) -> None:
        """Play for this many more units, or until the game is over or nobody is left."""
        view, arrivals = self.view, self._arrivals
        end = view.now + units * TICKS_PER_UNIT
        self._settle()
        while view.now < end and (view.players or arrivals) and not (view.paused or view.winner):
            limit = min(end, arrivals[0][0]) if arrivals else end
            self.session.run_until_asked(_EVERY_PLAYER, limit)
            while arrivals and arrivals[0][0] <= view.now:
                self._deliver_mail()
                self.join(*arrivals.popleft()[1:])
            self._settle()

    def _deliver_mail(self) -> None:
        while self._mail:
            connection, data = self._mail.popleft()
            if data is None:
                connection.brain.disconnected()
                continue
            connection.brain.feed(data)
            if connection.brain.finished and connection.player is not None:
                self.session.leave(connection.player, "its bot returned")

    def _settle(self) -> None:
        """Let the bots and the game answer each other until time must pass."""
        for _ in range(_MAX_WRITES_AT_ONE_TIME):
            self.session.publish()
            if self._mail:
                self._deliver_mail()
            elif self._written:
                player, data = self._written.popleft()
                lines = (line.removesuffix(b"\r") for line in data.split(b"\n")[:-1])
                self.session.submit(player, [self._reader.read(line) for line in lines])
            else:
                return
        raise RuntimeError("a bot keeps sending commands that take no time, so time cannot pass")
