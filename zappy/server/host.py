"""The server, apart from its ports: a game, its clock and the connections to it."""

import secrets
from collections.abc import Callable

from twisted.application.service import Service
from twisted.internet.defer import Deferred
from twisted.internet.interfaces import IReactorTime
from twisted.logger import Logger
from twisted.python.failure import Failure

from zappy.game.engine import Game
from zappy.net.errors import EXIT_FAILURE
from zappy.net.pool import Pool
from zappy.server.game_log import GameLog
from zappy.server.gui_feed import GUIFeed
from zappy.server.interfaces import IClock
from zappy.server.realtime import RealTimeClock
from zappy.server.session import Session
from zappy.server.settings import ServerSettings

# Short enough to type again.
_RANDOM_SEEDS = 10**9

_log = Logger("zappy.server")


class GameServer(Service):
    """Hosts a game for the connections that `AIFactory` and `GUIFactory` make."""

    def __init__(
        self, settings: ServerSettings, reactor: IReactorTime, exit_with: Callable[[int], None]
    ) -> None:
        """`exit_with` is called with a status when the server asks for its process to end."""
        self.settings = settings
        self.reactor = reactor
        self.exit_with = exit_with
        self.pool = Pool(reactor, settings)
        self.gui_feed = GUIFeed()
        self.started = False
        #: What greets each connection that came before the start.
        self.early_arrivals: dict[Callable[[], None], None] = {}
        seed = secrets.randbelow(_RANDOM_SEEDS) if settings.seed is None else settings.seed
        self.game = Game(settings.game_settings(seed))
        self.session = Session(self.game, settings.max_client_output)
        self.session.observers += [self.gui_feed, GameLog(settings.verbose)]
        self.clock: IClock = RealTimeClock(self.session, reactor, self._crash)

    def startService(self) -> None:
        super().startService()  # type: ignore[no-untyped-call]
        game = self.game.settings
        _log.info(
            "Rules {game.rules}, dialect {dialect}, seed {game.seed}: "
            "map {game.width}x{game.height}, freq {game.frequency}, "
            "{game.slots} slots each for {teams}",
            game=game,
            dialect=self.settings.dialect,
            teams=", ".join(game.teams),
        )
        if self.settings.auto_start:
            self.start_game()
        else:
            _log.info("Nobody is greeted until /start")

    def stopService(self) -> Deferred[None]:
        super().stopService()  # type: ignore[no-untyped-call]
        _log.info("Server shutting down.")
        self.clock.stop()
        return self.pool.close_all()

    def start_game(self) -> None:
        self.started = True
        self.clock.start()
        waiting, self.early_arrivals = self.early_arrivals, {}
        for greet in waiting:
            greet()

    def _crash(self, failure: Failure) -> None:
        _log.failure("A bug in the game stops the server", failure)
        self.exit_with(EXIT_FAILURE)
