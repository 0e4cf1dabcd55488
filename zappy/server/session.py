"""One game and everybody who hears of it."""

from collections.abc import Callable, Iterable
from heapq import heappop, heappush
from itertools import count

from zappy.game.actions import SetPaused
from zappy.game.commands import Reason
from zappy.game.engine import Game
from zappy.game.units import TICKS_PER_UNIT
from zappy.server.interfaces import Client, IGameObserver
from zappy.wire.ai_feed import AIFeed


class Session:
    def __init__(self, game: Game, max_client_output: int) -> None:
        self.game = game
        self.observers: list[IGameObserver] = []
        #: Hears how many seconds after its deadline each batch of replies was made.
        self.on_lateness: Callable[[float], None] | None = None
        #: Hears which players were just sent a line.
        self.on_sent: Callable[[Iterable[int]], None] | None = None
        #: Hears of a new player before the player's first command.
        self.on_joined: Callable[[int], None] | None = None
        #: True while a callback runs at a game time that is fixed in advance.
        self.punctual = False
        #: True once the game is being shut down.
        self.halted = False
        self._ai_feed = AIFeed(game.world.width, game.world.height, max_client_output)
        self._alarms: list[tuple[int, int, Callable[[], None]]] = []
        self._sequence = count()
        self._publishing = False

    def join(self, client: Client, team: str) -> None:
        # A newcomer may inherit a player, and must not get what was meant for nobody.
        self.publish()
        outcome = self.game.join(team)
        if isinstance(outcome, Reason):
            client.refused(team, outcome)
            return
        self._ai_feed.seats[outcome] = client
        if (on_joined := self.on_joined) is not None:
            self.call_punctually(lambda: on_joined(outcome))
        client.admitted(outcome, team)

    def at(self, time: int, callback: Callable[[], None]) -> None:
        """Call back at exactly that tick, when all that has happened has been published."""
        heappush(self._alarms, (time, next(self._sequence), callback))

    def next_alarm(self) -> int | None:
        return self._alarms[0][0] if self._alarms else None

    def advance(self, time: int, whatever_the_speed: bool = False) -> None:
        game, alarms = self.game, self._alarms
        while alarms and alarms[0][0] <= time:
            game.advance(alarms[0][0])
            if game.now < alarms[0][0]:
                return
            self.publish()
            frequency = game.world.frequency
            self.call_punctually(heappop(alarms)[2])
            # `time` was worked out for a clock that ran on as it was.
            if self.halted or (game.world.frequency != frequency and not whatever_the_speed):
                time = game.now
        game.advance(time)

    def step(self, units: int) -> None:
        """Run a paused game for a while, and pause it again."""
        game = self.game
        game.operate(SetPaused(False))
        self.advance(game.now + units * TICKS_PER_UNIT, whatever_the_speed=True)
        if game.world.winner is None:
            game.operate(SetPaused(True))

    def publish(self) -> None:
        """Tell the players, then the observers, all that has happened."""
        # Being told may cause more events; they must wait for the earlier ones.
        if self._publishing:
            return
        self._publishing = True
        try:
            while self.game.world.events:
                events = self.game.take_events()
                told = self._ai_feed.observe(events)
                if self.on_sent is not None:
                    self.on_sent(told)
                for observer in self.observers:
                    observer.observe(events)
        finally:
            self._publishing = False

    def call_punctually(self, callback: Callable[[], None]) -> None:
        before, self.punctual = self.punctual, True
        try:
            callback()
        finally:
            self.punctual = before
