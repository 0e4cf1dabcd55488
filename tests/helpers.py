"""A real server on a fake clock and fake transports."""

import os
import tempfile
from pathlib import Path

from twisted.internet.address import IPv4Address, IPv6Address
from twisted.internet.error import ConnectionDone
from twisted.internet.task import Clock
from twisted.internet.testing import StringTransport
from twisted.logger import formatEvent, globalLogPublisher
from twisted.python.failure import Failure

from zappy.game.resources import Resource
from zappy.server.ai import AIFactory
from zappy.server.console.commands import Console
from zappy.server.console.syntax import split_words
from zappy.server.gui import GUIFactory
from zappy.server.service import GameServer
from zappy.server.settings import ServerSettings
from zappy.session.session import Observer

ROOT = Path(__file__).parent.parent

# A power of two, so that the fake clock's floating-point seconds are exact.
FREQ = 32


def scratch_folder(test):
    folder = tempfile.TemporaryDirectory()
    test.addCleanup(folder.cleanup)
    return Path(folder.name)


def capture_log(test):
    """Return a list that fills with our own log's lines."""
    lines = []

    def observe(event):
        if event.get("log_namespace", "").startswith("zappy"):
            lines.append(formatEvent(event))

    globalLogPublisher.addObserver(observe)
    test.addCleanup(globalLogPublisher.removeObserver, observe)
    return lines


def transport_from(peer, to="10.0.0.1"):
    """Return a transport between two IP addresses: the client's, and the server's own."""
    kind = IPv6Address if ":" in peer else IPv4Address
    return StringTransport(kind("TCP", to, 4242), kind("TCP", peer, 5000))


class Events(Observer, list):
    """A list that fills with the events of whatever it is subscribed to."""

    def events(self, events):
        self += events


class Peer:
    """The far end of one connection."""

    def __init__(self, protocol, transport=None):
        self.protocol = protocol
        self.transport = transport or StringTransport()
        protocol.makeConnection(self.transport)

    def send(self, *lines):
        data = b"".join(
            (each.encode() if isinstance(each, str) else each) + b"\n" for each in lines
        )
        self.protocol.dataReceived(data)

    def data(self):
        data = self.transport.value()
        self.transport.clear()
        return data

    def lines(self):
        *lines, rest = self.data().decode(errors="backslashreplace").split("\n")
        assert rest == "", f"unfinished line {rest!r}"
        return lines

    def ask(self, *lines):
        self.send(*lines)
        return self.lines()

    def stop_reading(self):
        self.transport.producer.pauseProducing()

    def resume_reading(self):
        self.transport.producer.resumeProducing()

    def hang_up(self):
        self.protocol.connectionLost(Failure(ConnectionDone()))

    @property
    def closed(self):
        return self.transport.disconnecting

    @property
    def dropped(self):
        return self.transport.disconnected


class Table:
    """A started server. Unless `wild`, its map is bare and nobody gets hungry."""

    def __init__(self, wild=False, **settings):
        self.reactor = Clock()
        self.exits = []
        defaults = {"width": 10, "height": 10, "freq": FREQ, "seed": 1}
        self.server = GameServer(
            ServerSettings(**defaults | settings), self.reactor, self.exits.append
        )
        self.factory = AIFactory(self.server, GUIFactory(self.server))
        self.server.startService()
        if not wild:
            self.console("/noFood true", "/noRefill true")
            for index, stock in enumerate(self.world.stocks):
                x, y = divmod(index, self.world.height)
                self.console(*(f"/setTile {r.label} 0 {x} {y}" for r in Resource if stock[r]))

    @property
    def world(self):
        return self.server.session.game.world

    def console(self, *lines):
        execute = Console(self.server).execute
        return [output for line in lines for output in execute(split_words(line)).lines]

    def connect(self, transport=None):
        return Peer(self.factory.buildProtocol(None), transport)

    def join(self, team="red", at=None, facing=None, level=None):
        peer = self.connect()
        assert peer.ask(team)[1].isdigit()
        number = peer.protocol.player
        if at is not None:
            self.console(f"/tp {number} {at[0]} {at[1]}")
        if facing is not None:
            self.world.players[number].facing = facing
        if level is not None:
            self.console(f"/setLevel {number} {level}")
        return peer

    def watch(self, transport=None):
        """Connect a GUI, which is on the server's computer unless `transport` says otherwise."""
        peer = self.connect(transport or transport_from("127.0.0.1"))
        peer.send("GRAPHIC")
        self.reactor.advance(0)
        peer.greeting = peer.lines()[1:]
        return peer

    def put(self, at, **amounts):
        self.console(*(f"/setTile {name} {n} {at[0]} {at[1]}" for name, n in amounts.items()))

    def wait(self, units):
        """Let time pass a unit at a time, and a hair more for timers that are never early."""
        for _ in range(units):
            self.reactor.advance(1 / self.world.frequency)
        due = [call.getTime() - self.reactor.seconds() for call in self.reactor.getDelayedCalls()]
        for call, delay in zip(self.reactor.getDelayedCalls().copy(), due, strict=True):
            if delay < 1e-5 and call.active():
                call.reset(0)
        self.reactor.advance(0)


def slow(test):
    """Leave a test of several seconds out of `make test`, unless SLOW=1 asks for it, as CI does."""
    if os.environ.get("SLOW") != "1":
        test.skip = "it is slow; make test SLOW=1 runs it"
    return test
