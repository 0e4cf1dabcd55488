"""Socket-free play: bots against the engine, through the real wire bytes, as fast as they go."""

import sys
from collections import deque
from collections.abc import Callable, Sequence

from zappy.bots.brain import MAX_CONNECTIONS, Brain
from zappy.bots.player import Strategy
from zappy.bots.seeds import Seeds
from zappy.game.commands import Reason
from zappy.game.engine import Game
from zappy.game.events import Event
from zappy.game.settings import GameSettings
from zappy.game.units import TICKS_PER_UNIT
from zappy.wire.ai_commands import CommandReader
from zappy.wire.ai_feed import AIFeed
from zappy.wire.dialects import DIALECTS, Dialect

#: What it costs to call a teammate, as a new process would take a while to start.
JOIN_UNITS = 30

# A bot that only ever gets instant answers would hold game time still for ever.
_MAX_WRITES_AT_ONE_TIME = 100_000


class _Seat:
    def __init__(self, dialect: Dialect, player: int, brain: Brain, game: Game) -> None:
        self.dialect = dialect
        self._player = player
        self._brain = brain
        self._game = game

    def send(self, data: bytes) -> None:
        self._brain.feed(data)
        if self._brain.finished:
            self._game.leave(self._player, "its bot returned")

    def close(self) -> None:
        self._brain.disconnected()


class Simulation:
    """Thinking takes no game time. An exception in a bot comes out of `run`."""

    def __init__(self, settings: GameSettings, dialect: Dialect | None = None) -> None:
        self.game = Game(settings)
        dialect = dialect or DIALECTS[self.game.world.rules.dialect]
        self.observers: list[Callable[[Sequence[Event]], None]] = []
        self._seeds = Seeds(settings.seed)
        self._dialect = dialect
        self._reader = CommandReader(dialect)
        self._feed = AIFeed(settings.width, settings.height, sys.maxsize)
        self._written: deque[tuple[int, bytes]] = deque()
        self._arrivals: deque[tuple[int, str, Strategy]] = deque()

    @property
    def units(self) -> int:
        return self.game.units

    def has_players(self, team: str) -> bool:
        """Now or soon, in a game that goes on."""
        return self.game.world.winner is None and self._connections(team) > 0

    def _connections(self, team: str) -> int:
        return self.game.teams[team].connected + sum(each[1] == team for each in self._arrivals)

    def join(self, team: str, strategy: Strategy, level: int = 1) -> int | Reason:
        """Add a player now. Its bot starts with the next `run`, believing that it has `level`."""
        player = self.game.join(team)
        if isinstance(player, Reason):
            return player

        def write(data: bytes) -> None:
            if brain.player is not None:
                self._written.append((player, data))

        def start_client() -> None:
            if self._connections(team) < MAX_CONNECTIONS:
                self._arrivals.append((self.game.now + JOIN_UNITS * TICKS_PER_UNIT, team, strategy))

        brain = Brain(strategy, team, self._seeds, write, start_client, self._dialect)
        brain.starting_level = level
        brain.feed(self._dialect.greeting + b"\n")
        self._feed.seats[player] = _Seat(self._dialect, player, brain, self.game)
        return player

    def run(self, units: int) -> None:
        """Play for this many more units, or until the game is over or nobody is left."""
        game = self.game
        end = game.now + units * TICKS_PER_UNIT
        self._settle()
        while game.now < end and (game.players or self._arrivals):
            if game.world.paused or (deadline := game.next_deadline()) is None:
                return
            game.advance(min(end, deadline, self._arrivals[0][0] if self._arrivals else end))
            while self._arrivals and self._arrivals[0][0] <= game.now:
                # A newcomer may inherit a player, and must not get what was meant for nobody.
                self._publish()
                self.join(*self._arrivals.popleft()[1:])
            self._settle()

    def _publish(self) -> None:
        events = self.game.take_events()
        self._feed.observe(events)
        for observe in self.observers:
            observe(events)

    def _settle(self) -> None:
        game = self.game
        for _ in range(_MAX_WRITES_AT_ONE_TIME):
            if game.world.events:
                self._publish()
            elif self._written:
                player, data = self._written.popleft()
                for line in data.split(b"\n")[:-1]:
                    game.submit(player, self._reader.read(line.removesuffix(b"\r")))
            else:
                return
        raise RuntimeError("a bot keeps sending commands that take no time, so time cannot pass")
