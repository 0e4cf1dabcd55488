"""Plays a team over TCP: one process, one connection and one brain for each player."""

from twisted.internet.defer import Deferred
from twisted.internet.interfaces import IAddress, IStreamClientEndpoint
from twisted.internet.protocol import Factory, Protocol, connectionDone
from twisted.logger import Logger
from twisted.python.failure import Failure

from zappy.bots.brain import MAX_CONNECTIONS, Brain, ServerError
from zappy.bots.player import Strategy
from zappy.bots.seeds import Seeds
from zappy.net.errors import why_lost
from zappy.wire.dialects import Dialect

_log = Logger("zappy.bots")


class BotProtocol(Protocol):
    def __init__(self, team: "TeamFactory") -> None:
        self._team = team
        self._failure: Failure | None = None

    def connectionMade(self) -> None:
        assert self.transport is not None
        if set_no_delay := getattr(self.transport, "setTcpNoDelay", None):
            set_no_delay(True)
        team = self._team
        self._brain = Brain(
            team.strategy, team.name, team.seeds, self.transport.write, team.connect, team.dialect
        )

    def dataReceived(self, data: bytes) -> None:
        assert self.transport is not None
        try:
            self._brain.feed(data)
        except Exception:
            self._failure = Failure()
        if self._failure is not None or self._brain.finished:
            self.transport.loseConnection()

    def connectionLost(self, reason: Failure = connectionDone) -> None:
        try:
            self._brain.disconnected()
        except Exception:
            self._failure = Failure()
        player = self._brain.player
        if player is None:
            closed = ServerError(
                f"the connection ended before the player had joined: {why_lost(reason)}"
            )
            self._team.could_not_join(self._failure or Failure(closed))
        else:
            self._team.left(player.level, self._failure)


class TeamFactory(Factory[BotProtocol]):
    noisy = False

    def __init__(
        self,
        endpoint: IStreamClientEndpoint,
        strategy: Strategy,
        name: str,
        seed: int,
        dialect: Dialect | None = None,
    ) -> None:
        self.strategy = strategy
        self.name = name
        self.dialect = dialect
        self.seeds = Seeds(seed)
        #: The level at which each player left.
        self.levels: list[int] = []
        self.crashes = 0
        self._endpoint = endpoint
        self._live = 0
        self._done: Deferred[None] = Deferred()

    def buildProtocol(self, addr: IAddress | None) -> BotProtocol:
        return BotProtocol(self)

    def play(self) -> Deferred[None]:
        """Fires when the last player is gone. Fails if the first could not join."""
        self.connect()
        return self._done

    def connect(self) -> None:
        if self._live < MAX_CONNECTIONS:
            self._live += 1
            self._endpoint.connect(self).addErrback(self.could_not_join)

    def could_not_join(self, failure: Failure) -> None:
        # A teammate may lose its slot to another client; the team plays on.
        if self._live == 1 and not self.levels:
            self._done.errback(failure)
        else:
            self._connection_ended()

    def left(self, level: int, failure: Failure | None) -> None:
        self.levels.append(level)
        if failure is not None:
            self.crashes += 1
            _log.failure("A player's bot failed", failure)
        self._connection_ended()

    def _connection_ended(self) -> None:
        self._live -= 1
        if not self._live:
            self._done.callback(None)
