"""What a check is handed: a server, clients on demand, and time in the game's units."""

from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from twisted.internet.task import deferLater

from zappy.checker.stage.connection import ClientConnection, Transcript
from zappy.checker.stage.replies import Replies
from zappy.checker.target import Flags, Server, Setup, Target, Variant
from zappy.checker.verdicts import Fault, Inconclusive, Line, NotApplicable, ServerExit, quoted
from zappy.net.reactor import IReactor
from zappy.wire.dialects import DIALECTS

T = TypeVar("T")

#: How much later than due a line may come on a quiet computer, before it counts as missing.
PATIENCE_SECONDS = 1.5
STALLED = "the computer was too busy to let the server keep its time"

_MAX_PATIENCE_SECONDS = 15
_RECENT_SECONDS = 10
#: Over fewer units, the patience alone covers a clock that runs slow.
_LONG_UNITS = 40
_MOST_SLOWDOWN = 5
_PERIOD_SECONDS, _NOTICEABLE_SECONDS = 0.05, 0.005


class LoadMeter:
    """Measures how busy the computer is, by how late the checker's own timer fires."""

    def __init__(self, reactor: IReactor) -> None:
        self._reactor = reactor
        #: When the timer fired, and how late.
        self._delays: deque[tuple[float, float]] = deque(maxlen=2000)
        self._timer = reactor.callLater(_PERIOD_SECONDS, self._fired)

    def worst_delay(self, since: float) -> float:
        """Return the longest that the checker has been kept waiting since then, in seconds."""
        worst = max(0.0, float(self._reactor.seconds() - self._timer.getTime()))
        for time, delay in reversed(self._delays):
            if time < since:
                break
            worst = max(worst, delay)
        return worst

    def stop(self) -> None:
        self._timer.cancel()

    def _fired(self) -> None:
        now = self._reactor.seconds()
        if (delay := now - self._timer.getTime()) > _NOTICEABLE_SECONDS:
            self._delays.append((now, delay))
        self._timer = self._reactor.callLater(_PERIOD_SECONDS, self._fired)


@dataclass
class Run:
    """What all the scenes of one run share."""

    reactor: IReactor
    target: Target
    game: Variant
    #: Is told what a long check is doing, and given an empty text when that is over.
    on_activity: Callable[[str], None] = lambda text: None
    #: Findings that chance can cause once, but hardly twice.
    suspicions: set[object] = field(default_factory=set)
    #: Cleared once a player has failed to find another by ear, which then nobody tries again.
    sound_leads: bool = True
    #: Cleared once a player has seen nobody on its own tile.
    lists_looker: bool = True
    #: Cleared if the server fails on a map that is not square, which the other checks then avoid.
    takes_oblong_maps: bool = True
    has_connected: bool = False
    #: Every time that a server stopped by itself, with the id of the latest check on it.
    crashes: list[tuple[str, Fault]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.load = LoadMeter(self.reactor)


class CheckScene:
    """Serves a series of checks. It starts a server when one of them first connects."""

    def __init__(self, run: Run, setup: Setup, attempt: int = 1) -> None:
        self.run = run
        if not run.takes_oblong_maps:
            setup = replace(setup, height=setup.width)
        self.setup = run.target.fixed_setup or setup
        #: Those of the latest server that it has started.
        self.flags: Flags = {}
        self.attempt = attempt
        self.rules, self.dialect = run.game
        self.is_classic = run.game.is_classic
        #: Whether the server was already up, so that others may be playing on it.
        self.is_shared = run.target.fixed_setup is not None
        self.replies = Replies(self.dialect)
        self.transcript = Transcript()
        self.server: Server | None = None
        self.notes: list[str] = []
        #: The server's last word on the size of its map.
        self.size = (self.setup.width, self.setup.height)
        #: Whether Inventory has been seen to give food as units of life.
        self.food_is_life = False
        #: Whether the game is over, so that the server has a right to exit.
        self.is_over = False
        #: Whether any of its servers has been short of a core.
        self.was_stalled = False
        self.players_joined = 0
        self.connections: list[ClientConnection] = []
        #: Connections that outlast their check, since their players would not leave with them.
        self.parked: list[ClientConnection] = []
        self.give_up_at = 0.0
        self._stories: dict[object, Any] = {}
        #: At each connection: the time, and the server's `stalled_seconds`.
        self._stalls: list[tuple[float, float]] = []

    # Time

    @property
    def now(self) -> float:
        return float(self.run.reactor.seconds())

    def seconds(self, units: float) -> float:
        return units / self.setup.freq

    def units(self, seconds: float) -> float:
        return seconds * self.setup.freq

    def delay_since(self, time: float) -> float:
        """Return the seconds by which a busy computer may have delayed a line since then."""
        return 3 * self.run.load.worst_delay(time)

    def stall_since(self, time: float) -> float:
        """Return the most seconds for which the server can have lacked a core since then.

        A server that counts its time in turns of its loop may lose all of them from its clock.
        """
        if self.server is None or not self._stalls:
            return 0
        earlier = [stalled for at, stalled in self._stalls if at <= time] or [self._stalls[0][1]]
        return min(max(0, self.server.stalled_seconds() - earlier[-1]), self.now - time)

    def excuse_lateness(self, units: float, since: float) -> None:
        """Raise `Inconclusive` if a lack of cores could have made the server so many units late."""
        if 0 < self.seconds(units) <= self.stall_since(since):
            raise Inconclusive(STALLED)

    def deadline(self, units: float = 0) -> float:
        """Return the time at which a line that is due in so many units counts as missing."""
        if self.now > self.give_up_at:
            raise Inconclusive("it took too long")
        patience = PATIENCE_SECONDS * self.attempt + 2 * self.delay_since(
            self.now - _RECENT_SECONDS
        )
        if units >= _LONG_UNITS and self._stalls and self.now > (began := self._stalls[0][0]):
            units /= max(1 / _MOST_SLOWDOWN, 1 - self.stall_since(began) / (self.now - began))
        return self.now + 1.5 * self.seconds(units) + min(patience, _MAX_PATIENCE_SECONDS)

    async def pause(self, seconds: float) -> None:
        await deferLater(self.run.reactor, seconds)

    async def wait(self, units: float) -> None:
        await self.pause(self.seconds(units))

    # Verdicts

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def note_spelling(self, line: Line, usual: bytes, clients: str) -> None:
        if line.text != usual:
            self.note(f"It writes {quoted(line.text)} for {quoted(usual)}, which trips {clients}.")

    def modern_only(self) -> None:
        if self.is_classic:
            raise NotApplicable(f"the {self.rules.name} rules do not ask for it")

    async def once(self, story: Callable[["CheckScene"], Awaitable[T]]) -> T:
        """Play a scene that several checks judge, or return what came of it the first time."""
        if story not in self._stories:
            try:
                self._stories[story] = await story(self)
            except Fault as fault:
                fault.transcript = fault.transcript or tuple(self.transcript.recent)
                self._stories[story] = fault
            except Inconclusive as reason:
                self._stories[story] = reason
        if isinstance(outcome := self._stories[story], Exception):
            raise outcome
        return outcome  # type: ignore[no-any-return]

    def replace_faults_of_stories(self, old: Fault | None, new: Fault) -> None:
        """A story that a crash has cut short is that crash to every check that judges it."""
        for story, outcome in self._stories.items():
            if old is not None and outcome is old:
                self._stories[story] = new

    # Clients

    def new_connection(self, name: str) -> ClientConnection:
        self.connections.append(ClientConnection(self.run.reactor, self.transcript, name))
        return self.connections[-1]

    async def start_server(self, flags: Flags, port_is_taken: bool = False) -> None:
        asked_at = self.now
        self.server = await self.run.target.start(flags, port_is_taken)
        # Programs start a few at a time, and the wait for a turn is none of the check's own time.
        self.give_up_at += self.now - asked_at
        self.flags = {} if self.is_shared else {name: each for name, each in flags.items() if each}

    async def connect(self, name: str = "client") -> ClientConnection:
        if self.server is None:
            await self.start_server(self.setup.flags())
        connection = self.new_connection(name)
        if not await self.dial(connection):
            got = "the server does not accept one"
            raise Fault("a connection", got, blame="handshake.greeting")
        return connection

    async def dial(self, connection: ClientConnection) -> bool:
        """Return whether the server, which has been started, accepts the connection."""
        assert self.server is not None
        if is_accepted := await self.server.connect(connection):
            self.run.has_connected = True
            self._stalls.append((self.now, self.server.stalled_seconds()))
        return is_accepted

    async def greeted(self, name: str = "client") -> ClientConnection:
        """Connect, and read the greeting."""
        connection = await self.connect(name)
        expected, since, blame = quoted(self.dialect.greeting), self.now, "handshake.greeting"
        if (line := await connection.read(self.deadline())) is None:
            raise connection.silence(expected, since, blame=blame)
        if line.text != self.dialect.greeting:
            others = [each for each in DIALECTS.values() if each.greeting == line.text]
            cause = f"it plays another game: try --rules {others[0].usual_rules}" if others else ""
            raise Fault(expected, line, cause, blame=blame)
        return connection

    def keep_if_classic(self, connection: ClientConnection) -> None:
        """Keep it open: under the classic rules, the next client would inherit its player."""
        if self.is_classic:
            self.parked.append(connection)

    async def ending(self, seconds: float) -> ServerExit | None:
        """Return how the server has stopped, allowing so long for the news to arrive."""
        deadline = self.now + seconds
        while self.server and self.server.ending is None and self.now < deadline:
            await self.pause(0.05)
        return self.server.ending if self.server else None

    def hang_up(self) -> None:
        """End the connections of the check that has just run."""
        for connection in self.connections:
            if connection not in self.parked:
                connection.close()
        self.connections = []

    async def stop_server(self) -> None:
        """The next check gets a fresh server, and still knows what the stories have shown."""
        server, self.server = self.server, None
        if server is not None:
            await server.stop()
        for connection in (*self.connections, *self.parked):
            connection.reset()
            if connection.transport is not None and connection.transport.connected:
                connection.transport.abortConnection()
        self.connections, self.parked, self.players_joined = [], [], 0
        self._stalls = []
        self.transcript.last_input = None
        self.is_over = False
