"""Runs the checker against our own server, in memory and on a fake clock."""

from contextlib import ExitStack
from itertools import count
from signal import Signals

from twisted.internet.error import ConnectionDone
from twisted.python.failure import Failure

from tests.checker.fake_time import End, FastClock
from zappy.checker.server.checks import WATCHFUL_CHECKS, select
from zappy.checker.server.runner import ServerRunner
from zappy.checker.server.stage.run import ServerRun
from zappy.checker.server.target import ALONE, Usage
from zappy.checker.variant import Variant
from zappy.checker.verdicts import ProgramExit
from zappy.game.rules.sets import RULES
from zappy.programs.supervision.supervised import describe_exit
from zappy.server.ai import AIFactory
from zappy.server.gui import GUIFactory
from zappy.server.service import GameServer
from zappy.server.settings import ServerSettings
from zappy.wire.dialects import DIALECTS


class Wire:
    """A connection between a client of the checker and our server. A bug can subclass it."""

    def __init__(self, host, client):
        self.host, self.clock, self.client = host, host.clock, client
        self.protocol = host.factory.buildProtocol(None)
        self.is_open = True
        self._ends = (
            End(self.clock, lambda data: self.is_open and self.from_client(data), self.client_left),
            End(self.clock, lambda data: self.is_open and self.from_server(data), self.server_left),
        )
        client.makeConnection(self._ends[0])
        self.protocol.makeConnection(self._ends[1])

    def from_client(self, data):
        self.to_server(data)

    def from_server(self, data):
        self.to_client(data)

    def client_left(self):
        self.close()

    def server_left(self):
        self.close()

    def to_server(self, data):
        if self.is_open:
            self.protocol.dataReceived(data)

    def to_client(self, data):
        if self.is_open and data:
            self.client.dataReceived(data)

    def close(self):
        if self.is_open:
            self.is_open = False
            for end in self._ends:
                end.connected = False
            self.protocol.connectionLost(Failure(ConnectionDone()))
            self.client.connectionLost(Failure(ConnectionDone()))


class Host:
    """One life of our server."""

    usage_text = "USAGE: ./zappy_server -p port -x width -y height -n name1 name2 ..."

    def __init__(self, bench, flags, port_is_taken):
        self.clock, self.bench = bench.clock, bench
        self.ending = self.server = None
        self.wires = []
        self.printed = []
        try:
            if ALONE in flags:
                raise ValueError(self.usage_text)
            if port_is_taken:
                raise ValueError("the port is in use")
            settings = self.read_flags(flags)
        except ValueError as error:
            self.printed = [str(error)]
            self.ending = ProgramExit("exited with status 84", 84, self.printed)
            return
        self.server = GameServer(settings, self.clock, lambda status: None)
        self.factory = AIFactory(self.server, GUIFactory(self.server))
        self.server.startService()

    def read_flags(self, flags):
        values = {name: words[0] for name, words in flags.items() if name not in ("teams", "port")}
        bench = self.bench
        return ServerSettings(
            **values, teams=tuple(flags["teams"]), seed=next(bench.seeds), **bench.settings
        )

    @property
    def world(self):
        return self.server.session.game.world

    async def connect(self, client):
        if self.ending is None:
            self.wires.append(self.bench.wire(self, client))
        return self.ending is None

    def usage(self):
        return Usage(0, 0, False)

    def threads(self):
        return [{1: 0}]

    def output(self):
        return self.printed

    last_words = output

    def stalled_seconds(self):
        return 0

    def crash(self, signal="SIGSEGV"):
        status = -Signals[signal]
        self.ending = self.ending or ProgramExit(describe_exit(status), status, ["its last words"])
        self.halt()

    def halt(self):
        for wire in self.wires:
            wire.close()
        if self.server is not None and self.server.running:
            self.server.stopService()

    async def stop(self):
        self.halt()


class Bench(ExitStack):
    """The target: starts a `host` for each scene, and a `wire` for each connection."""

    fixed_setup = None
    has_school_flags = True
    is_wrapped = False

    def __init__(self, rules="reference", dialect=None, seed=1, host=Host, wire=Wire):
        super().__init__()
        self.clock = FastClock()
        self.game = Variant(RULES[rules], DIALECTS[dialect or RULES[rules].dialect])
        self.settings = {"rules": rules, "dialect": dialect}
        self.seeds = count(1000 * seed)
        self.host, self.wire = host, wire

    def patch(self, patcher):
        """Keep it on until the bench's `with` ends."""
        self.enter_context(patcher)

    async def start(self, flags, port_is_taken=False):
        return self.host(self, flags, port_is_taken)

    def check(self, *names, deep=False, **known):
        """Return the results by id. The keywords are fields of the `Run`."""
        run = ServerRun(self.clock, self, self.game, **known)
        runner = ServerRunner(run, select(names, deep), WATCHFUL_CHECKS)
        return {result.id: result for result in self.clock.run(runner.run())}
