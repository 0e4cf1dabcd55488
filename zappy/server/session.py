"""One game and everybody who hears of it."""

from collections.abc import Callable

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
        self._ai_feed = AIFeed(game.world.width, game.world.height, max_client_output)
        #: Hears how many seconds after its deadline each batch of replies was made.
        self.on_lateness: Callable[[float], None] | None = None
        self._publishing = False

    def join(self, client: Client, team: str) -> None:
        outcome = self.game.join(team)
        if isinstance(outcome, Reason):
            client.refused(team, outcome)
        else:
            self._ai_feed.seats[outcome] = client
            client.admitted(outcome, team)

    def step(self, units: int) -> None:
        """Run a paused game for a while, and pause it again."""
        game = self.game
        game.operate(SetPaused(False))
        game.advance(game.now + units * TICKS_PER_UNIT)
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
                self._ai_feed.observe(events)
                for observer in self.observers:
                    observer.observe(events)
        finally:
            self._publishing = False
