"""The server, apart from its ports: a game, its clock and the connections to it."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace

from twisted.application.service import Service
from twisted.internet.defer import Deferred, gatherResults
from twisted.internet.interfaces import IReactorTime
from twisted.logger import Logger
from twisted.python.failure import Failure
from zope.interface import implementer

from zappy.game.engine import Game
from zappy.game.events import Event
from zappy.net.errors import EXIT_FAILURE
from zappy.net.pool import Pool
from zappy.replay.result import Result, describe_result
from zappy.server.game_log import GameLog
from zappy.server.gui_feed import GUIFeed
from zappy.server.interfaces import IClock, IGameObserver
from zappy.server.lockstep.clock import LockstepClock
from zappy.server.realtime import RealTimeClock
from zappy.server.session import Session
from zappy.server.settings import ServerSettings
from zappy.server.tally import Tally

# Short enough to type again.
_RANDOM_SEEDS = 10**9

_log = Logger("zappy.server")


@implementer(IGameObserver)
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
        #: Connections that a restart leaves alone, and a shutdown closes too.
        self.other_pools: list[Pool] = []
        self.gui_feed = GUIFeed()
        self.started = False
        #: What greets each connection that came before the start.
        self.early_arrivals: dict[Callable[[], None], None] = {}
        #: These outlive a restart, and hear of every game.
        self.observers: list[IGameObserver] = [self.gui_feed]
        self.on_new_game: list[Callable[[], None]] = []
        #: Called once a game: when it is won, or else at a restart or the shutdown.
        self.on_result: list[Callable[[Result], None]] = []
        self.games = 0
        self._make_game()

    def _make_game(self) -> None:
        settings = self.settings
        seed = secrets.randbelow(_RANDOM_SEEDS) if settings.seed is None else settings.seed
        self.games += 1
        self.game = Game(settings.game_settings(seed))
        self.session = Session(self.game, settings.max_client_output)
        lockstep = settings.clock == "lockstep"
        with_digest = lockstep or bool(settings.record or settings.result)
        self._tally = Tally(self.game, settings.clock, with_digest)
        self._concluded = False
        self._doubts: dict[str, str] = {}
        self.session.observers += [self._tally, GameLog(self.game.world, settings.verbose), self]
        self.clock: IClock = (
            LockstepClock(self.session, settings, self.reactor, self._crash)
            if lockstep
            else RealTimeClock(self.session, self.reactor, self._crash)
        )

    def result(self) -> Result:
        """So far."""
        timing = self.clock.timing()
        return self._tally.result(replace(timing, doubts=[*timing.doubts, *self._doubts.values()]))

    def interfere(self, how: str) -> None:
        """Note a deed that the same seed would not repeat, unless a script did it."""
        if not self.session.punctual and self.settings.clock == "lockstep":
            self._doubts.setdefault(how, f"{how}, at unit {self.game.units}")

    def halt(self) -> None:
        """Stop the game where it is, for good."""
        if not self.session.halted and self.game.world.winner is None:
            self.interfere("the game was cut short")
        self.session.halted = True
        self.clock.stop()

    def observe(self, events: Sequence[Event]) -> None:
        for observer in self.observers:
            observer.observe(events)
        if self.game.world.winner is not None and not self.game.world.events:
            self._conclude()

    def _conclude(self) -> None:
        if not self._concluded:
            self._concluded = True
            result = self.result()
            if any(team.joined for team in result.teams):
                for line in describe_result(result):
                    _log.info("{line}", line=line)
            for callback in self.on_result:
                callback(result)

    def startService(self) -> None:
        super().startService()  # type: ignore[no-untyped-call]
        self._open_game()

    def stopService(self) -> Deferred[list[None]]:
        super().stopService()  # type: ignore[no-untyped-call]
        _log.info("Server shutting down.")
        self._close_game()
        return gatherResults([pool.close_all() for pool in (self.pool, *self.other_pools)])

    def restart(self) -> None:
        """Send the clients away, since their protocols know no second game, and begin anew."""
        self._close_game()
        if self.started:
            for channel in list(self.pool.channels):
                channel.close()
        self.started = False
        self._make_game()
        for callback in self.on_new_game:
            callback()
        self._open_game()

    def _open_game(self) -> None:
        game = self.game.settings
        _log.info(
            "Rules {game.rules}, dialect {dialect}, seed {game.seed}: "
            "map {game.width}x{game.height}, freq {game.frequency}, "
            "{teams}, slots {game.slots}, clock {clock}",
            clock=self.settings.clock,
            game=game,
            dialect=self.settings.dialect_name,
            teams=f"teams {list(game.teams)}",
        )
        if self.settings.auto_start:
            self.start_game()
        else:
            _log.info("Nobody is greeted until /start")

    def finish(self) -> None:
        """End the game as it stands, and give its result."""
        self.halt()
        self._conclude()

    def _close_game(self) -> None:
        self.finish()
        self.session.observers.clear()

    def start_game(self) -> None:
        self.started = True
        self.clock.start()
        waiting, self.early_arrivals = self.early_arrivals, {}
        for greet in waiting:
            greet()

    def _crash(self, failure: Failure) -> None:
        _log.failure("A bug in the game stops the server", failure)
        self.exit_with(EXIT_FAILURE)
