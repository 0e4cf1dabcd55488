"""The server, apart from its ports: a game, its clock and the connections to it."""

import secrets
from collections.abc import Callable, Sequence

from twisted.application.service import Service
from twisted.internet.defer import Deferred, gatherResults
from twisted.internet.interfaces import IReactorTime
from twisted.logger import Logger
from twisted.python.failure import Failure

from zappy.base.errors import EXIT_FAILURE, UserError
from zappy.base.settings import narrowed
from zappy.base.text import printable
from zappy.game.actions import SetFrequency
from zappy.game.events import Event
from zappy.game.settings import GameSettings
from zappy.net.connections.channel import Channel
from zappy.net.connections.pool import Pool
from zappy.replay.result import Result
from zappy.server.clocks.base import GameClock
from zappy.server.clocks.lockstep import LockstepClock
from zappy.server.clocks.realtime import RealTimeClock
from zappy.server.clocks.settings import LOCKSTEP, REAL_TIME
from zappy.server.clocks.virtual import VirtualClock
from zappy.server.mistakes.finder import MistakeFinder
from zappy.server.observers.game_log import GameLog
from zappy.server.settings import ServerSettings
from zappy.server.speed import SpeedControl
from zappy.session.session import Observer, Session
from zappy.wire.gui_lines import GUILines

# Short enough to type again.
_RANDOM_SEEDS = 10**9

_log = Logger("zappy.server")


class GUIFeed(Observer):
    """Sends the game's notifications to every GUI, each in its own spelling."""

    def __init__(self) -> None:
        self.channels: dict[Channel, GUILines] = {}

    def events(self, events: Sequence[Event]) -> None:
        if self.channels:
            texts = {each: each.notifications(events) for each in set(self.channels.values())}
            for channel, spelling in list(self.channels.items()):
                if text := texts[spelling]:
                    channel.send(text)


class GameHost(Service):
    """Hosts one game after another for the connections that `AIFactory` and `GUIFactory` make.

    It opens no port. Inputs go to its `clock`, and `view` shows the game in progress.
    """

    def __init__(
        self, settings: ServerSettings, reactor: IReactorTime, exit_with: Callable[[int], None]
    ) -> None:
        """`exit_with` is called with a status when the server asks for its process to end."""
        self.settings = settings
        self.reactor = reactor
        self.exit_with = exit_with
        self.pool = Pool(reactor, settings, settings.shares)
        #: Connections that a restart leaves alone, and a shutdown closes too.
        self.other_pools: list[Pool] = []
        self.gui_feed = GUIFeed()
        self.speed = SpeedControl(
            self._set_frequency, reactor, settings.gui_speed_from, read_only=settings.gui_read_only
        )
        self.started = False
        #: What greets each connection that came before the start.
        self._early_arrivals: dict[Callable[[], None], None] = {}
        self.mistakes = MistakeFinder(
            reactor, lambda: self.clock.timers, settings.verbose, settings.finds_mistakes
        )
        self._observers: list[Observer] = [GameLog(settings.verbose), self.gui_feed, self.mistakes]
        self.games = 0
        #: For each team of the first game, the one that has its place and its ports now.
        self.successors: dict[str, str | None] = {team: team for team in settings.teams}
        self._make_game()

    def _make_game(self) -> None:
        settings = self.settings
        seed = secrets.randbelow(_RANDOM_SEEDS) if settings.seed is None else settings.seed
        self.games += 1
        game = narrowed(settings, GameSettings, seed=seed)
        clock, limit = settings.clock, settings.new_broadcast_limit()
        with_digest = clock != REAL_TIME or settings.keeps_records
        self.session = Session(
            game, clock, with_digest, settings.max_client_output, limit, self._observer_failed
        )
        self.view = self.session.view
        self._failed_observers: set[type[Observer]] = set()
        if clock == REAL_TIME:
            self.clock: GameClock = RealTimeClock(self.session, self.reactor, self._crash)
        elif clock == LOCKSTEP:
            self.clock = lockstep = LockstepClock(self.session, settings, self.reactor, self._crash)
            self.session.subscribe(lockstep)
        else:
            self.clock = VirtualClock(self.session, self.reactor, self._crash)
        for observer in self._observers:
            try:
                self.session.subscribe(observer)
            except UserError as error:
                why = printable(str(error))
                name = type(observer).__name__.lower()
                _log.warn("This game goes without its {name}: {why}", name=name, why=why)
            except Exception:
                self._observer_failed(observer)

    def _set_frequency(self, frequency: int) -> None:
        self.clock.operate(SetFrequency(frequency))

    def _observer_failed(self, observer: Observer) -> None:
        """Log an observer's exception. It stays subscribed: the next events may well suit it."""
        if type(observer) not in self._failed_observers:
            self._failed_observers.add(type(observer))
            text = "A bug in {name}. The game goes on, and this is logged once a game"
            _log.failure(text, name=type(observer).__name__)

    def subscribe(self, observer: Observer) -> None:
        """Have it follow the game in progress, and every game after a restart."""
        self.session.subscribe(observer)
        self._observers.append(observer)

    def unsubscribe(self, observer: Observer) -> None:
        self.session.unsubscribe(observer)
        self._observers.remove(observer)

    @property
    def state(self) -> str:
        if self.view.winner is not None or self.session.halted:
            return "over"
        if not self.started:
            return "waiting"
        return "paused" if self.view.paused else "running"

    def result(self) -> Result:
        """Return the result of the game as it stands."""
        return self.session.results.result()

    def finish(self, repeatable: bool = False) -> None:
        """End the game where it is. `repeatable` says that the same seed would end there too."""
        if not (repeatable or self.state == "over"):
            self.session.results.irreproducible("cut short", "the game was cut short")
        self.clock.stop()
        try:
            self.mistakes.conclude()
        except Exception:
            self._observer_failed(self.mistakes)
        self.session.finish()

    def startService(self) -> None:
        super().startService()  # type: ignore[no-untyped-call]
        self._open_game()

    def stopService(self) -> Deferred[list[None]]:
        super().stopService()  # type: ignore[no-untyped-call]
        self.speed.flush_log()
        _log.info("Server shutting down.")
        self.finish()
        return gatherResults([pool.close_all() for pool in (self.pool, *self.other_pools)])

    def restart(self, teams: Sequence[str] = ()) -> None:
        """Send the clients away, since their protocols know no second game, and begin anew.

        `teams` replace the present ones. Bad ones raise `SettingError`, and the game goes on.
        """
        settings = self.settings.with_teams(teams) if teams else self.settings
        self.finish()
        renamed = dict(zip(self.settings.teams, settings.teams, strict=False))
        self.successors = {team: now and renamed.get(now) for team, now in self.successors.items()}
        self.settings = settings
        for observer in self._observers:
            self.session.unsubscribe(observer)
        if self.started:
            for channel in list(self.pool.channels):
                channel.close()
        self.started = False
        self._make_game()
        self._open_game()

    def _open_game(self) -> None:
        game = self.view.settings
        opening = (
            f"Rules {game.rules}, dialect {self.settings.dialect_name}, seed {game.seed}: "
            f"map {game.width}x{game.height}, freq {game.freq}, teams {list(game.teams)}, "
            f"slots {game.clients}, clock {self.settings.clock}"
        )
        _log.info("{opening}", opening=opening)
        if self.settings.auto_start:
            self.start_game()
        else:
            _log.info("Nobody is greeted until /start")

    def start_game(self) -> None:
        self.started = True
        self.clock.start()
        self.greet_clients()

    def greet_clients(self) -> None:
        """From now on, greet each client as it connects, whether or not the clock runs."""
        self.started = True
        waiting, self._early_arrivals = self._early_arrivals, {}
        for greet in waiting:
            greet()

    def greet_when_started(self, greet: Callable[[], None]) -> None:
        if self.started:
            greet()
        else:
            self._early_arrivals[greet] = None

    def cancel_greeting(self, greet: Callable[[], None]) -> None:
        self._early_arrivals.pop(greet, None)

    def _crash(self, failure: Failure) -> None:
        _log.failure("A bug in the game stops the server", failure)
        self.exit_with(EXIT_FAILURE)
