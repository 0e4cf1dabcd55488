"""What a check is handed: a server, clients on demand, and time in the game's units."""

from dataclasses import replace

from zappy.checker.run import CheckScene
from zappy.checker.server.monitor.monitor import Monitor
from zappy.checker.server.stage.connection import ClientConnection, Transcript
from zappy.checker.server.stage.replies import Replies
from zappy.checker.server.stage.run import ServerRun
from zappy.checker.server.target import HIGH_FREQUENCY, Flags, Server, Setup
from zappy.checker.verdicts import (
    Exchange,
    Fault,
    Habit,
    Inconclusive,
    Line,
    NotAsked,
    ProgramExit,
    quoted,
)

#: How much later than due a line may come on a quiet computer, before it counts as missing.
PATIENCE_SECONDS = 1.5
STALLED = "the computer was too busy to let the server keep its time"

_MAX_PATIENCE_SECONDS = 15
_RECENT_SECONDS = 10
#: Over fewer units, the patience alone covers a clock that runs slow.
_LONG_UNITS = 40
_MOST_SLOWDOWN = 5


class ServerScene(CheckScene):
    """Serves a series of checks. It starts a server when one of them first connects."""

    run: ServerRun

    def __init__(self, run: ServerRun, setup: Setup, attempt: int = 1) -> None:
        super().__init__(run, attempt)
        if Habit.NEEDS_SQUARE_MAPS in run.habits:
            setup = replace(setup, height=setup.width)
        setup = replace(setup, clients=min(setup.clients, run.most_clients or setup.clients))
        self.setup = run.target.fixed_setup or setup
        #: Those of the latest server that it has started.
        self.flags: Flags = {}
        #: The ids of the checks that the present server has served, the running one last.
        self.checks_played: list[str] = []
        #: Whether several players fetch things at once, so that one may find a tile emptied.
        self.has_rivals = False
        self.rules, self.dialect = run.game.rules, run.game.dialect
        self.is_classic = run.game.is_classic
        #: Whether the server was already up, so that others may be playing on it.
        self.is_shared = run.target.fixed_setup is not None
        self.replies = Replies(self.dialect)
        self.transcript = Transcript()
        self.monitor = Monitor(self)
        self.server: Server | None = None
        #: Whether the server has greeted a client, so that it counts as hung if it stops doing so.
        self.has_greeted = False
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
        #: A client that showed the server to be alive, and is the next that a check gets.
        self._spare: ClientConnection | None = None
        #: At each connection: the time, and the server's `stalled_seconds`.
        self._stalls: list[tuple[float, float]] = []

    def begin(self, check: str, most_seconds: float) -> None:
        """Make ready for the check with that id."""
        self.notes, self.story, self.has_rivals = [], None, False
        self.checks_played = [*self.checks_played, check] if self.server else [check]
        self.transcript.recent.clear()
        self.give_up_at = self.now + most_seconds

    # Time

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

    def hurry_if_safe(self) -> None:
        """Play a long scene at a high frequency, if the server has shown that it can.

        A repeat is played at the usual one, so that no verdict rests on the hurry alone.
        """
        is_able = "flags.high-frequency" in self.run.passes
        if is_able and not self.has_failed("timing.under-load") and self.attempt == 1:
            self.setup = replace(self.setup, freq=HIGH_FREQUENCY)

    async def wait(self, units: float) -> None:
        await self.pause(self.seconds(units))

    # Verdicts

    def latest_lines(self) -> tuple[Exchange, ...]:
        return tuple(self.transcript.recent)

    def note_spelling(self, line: Line, usual: bytes, clients: str) -> None:
        if line.text != usual:
            self.note(f"It writes {quoted(line.text)} for {quoted(usual)}, which trips {clients}.")

    def modern_only(self) -> None:
        self.only_if(not self.is_classic)

    def only_if(self, is_asked: bool) -> None:
        if not is_asked:
            raise NotAsked(f"the {self.rules.name} rules do not ask for it")

    def replace_faults_of_stories(self, old: Fault | None, new: Fault) -> None:
        """A story that a crash has cut short is that crash to every check that judges it."""
        for story, outcome in self._stories.items():
            if old is not None and outcome is old:
                self._stories[story] = new

    # Clients

    def new_connection(self, name: str) -> ClientConnection:
        self.connections.append(
            ClientConnection(self.run.reactor, self.transcript, name, self.monitor)
        )
        return self.connections[-1]

    async def start_server(self, flags: Flags, port_is_taken: bool = False) -> None:
        asked_at, most = self.now, self.run.most_clients
        if most and flags.get("clients") == Setup().flags()["clients"]:
            flags = {**flags, "clients": [str(most)]}
        self.server = await self.run.target.start(flags, port_is_taken)
        self.monitor = Monitor(self)
        self.size = (self.setup.width, self.setup.height)
        # Programs start a few at a time, and the wait for a turn is none of the check's own time.
        self.give_up_at += self.now - asked_at
        self.flags = {} if self.is_shared else {name: each for name, each in flags.items() if each}

    async def connect(self, name: str = "client") -> ClientConnection:
        if self.server is None:
            await self.start_server(self.setup.flags())
        spare, self._spare = self._spare, None
        if spare is not None and not spare.is_closed:
            spare.name = name
            self.connections.append(spare)
            return spare
        connection = self.new_connection(name)
        if not await self.dial(connection):
            got = "the server does not accept one"
            raise Fault("a connection", got, blame="handshake.greeting")
        return connection

    async def dial(self, connection: ClientConnection) -> bool:
        """Return whether the server, which has been started, accepts the connection."""
        assert self.server is not None
        if is_accepted := await self.server.connect(connection):
            self._stalls.append((self.now, self.server.stalled_seconds()))
        return is_accepted

    async def greeted(self, name: str = "client") -> ClientConnection:
        """Connect, and read the greeting."""
        connection = await self.connect(name)
        expected, since, blame = quoted(self.dialect.greeting), self.now, "handshake.greeting"
        if (line := await connection.read(self.deadline())) is None:
            raise connection.silence(expected, since, blame=blame)
        if line.text != self.dialect.greeting:
            raise Fault(expected, line, blame=blame)
        self.has_greeted = self.run.has_greeted = True
        return connection

    async def call_in(self) -> ClientConnection | None:
        """Return a new client that has not yet been read from, or None if none can connect.

        It is kept for the next check, since some servers crash when a nameless client leaves.
        """
        if self._spare is None:
            self.connections.remove(newcomer := self.new_connection("newcomer"))
            self._spare = newcomer if await self.dial(newcomer) else None
        return self._spare

    def keep_if_classic(self, connection: ClientConnection) -> None:
        """Keep it open: under the classic rules, the next client would inherit its player."""
        if self.is_classic:
            self.parked.append(connection)

    async def ending(self, seconds: float) -> ProgramExit | None:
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
        for connection in filter(None, (*self.connections, *self.parked, self._spare)):
            connection.reset()
            if connection.transport is not None and connection.transport.connected:
                connection.transport.abortConnection()
        self.connections, self.parked, self.players_joined = [], [], 0
        self._stalls, self._spare, self.has_greeted = [], None, False
        self.transcript.last_input = None
        self.is_over = False
