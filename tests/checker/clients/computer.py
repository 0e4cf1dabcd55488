"""A computer in memory and on a fake clock, with ports, sockets, and coroutines for programs."""

import signal
import traceback
from itertools import count

from twisted.internet.address import IPv4Address
from twisted.internet.defer import Deferred
from twisted.internet.error import ConnectionDone
from twisted.internet.task import deferLater
from twisted.python.failure import Failure

from tests.checker.fake_time import End, FastClock
from zappy.checker.clients.program_log import ProgramLog


class Port:
    def __init__(self, computer, number, factory):
        self._computer, self.number, self.factory = computer, number, factory

    def getHost(self):
        return IPv4Address("TCP", "127.0.0.1", self.number)

    def stopListening(self):
        self._computer.ports.pop(self.number, None)


class Computer(FastClock):
    """The checker's reactor."""

    def __init__(self):
        super().__init__()
        self.ports, self.sockets = {}, []
        self.numbers = count(5000)

    def listenTCP(self, number, factory, backlog, interface):
        port = Port(self, next(self.numbers), factory)
        self.ports[port.number] = port
        return port

    def unread_bytes(self, *wanted):
        return {each.ports: len(each.unread) for each in self.sockets}


class Socket:
    """A program's end of a connection."""

    def __init__(self, computer, port):
        self._computer = computer
        self.ports = (next(computer.numbers), port.number)
        self.unread, self.is_at_end, self.is_open, self._reader = b"", False, True, None
        self._protocol = port.factory.buildProtocol(None)
        self._own_end = End(computer, self._to_server, self._tear_down)
        self._far_end = far = End(computer, self._arrived, self._tear_down)
        far.peerAddr, far.hostAddr = (IPv4Address("TCP", "127.0.0.1", n) for n in self.ports)
        computer.sockets.append(self)
        self._protocol.makeConnection(far)

    def send(self, data):
        self._own_end.write(data)

    async def receive(self, most):
        """Return what has come, or nothing at the end."""
        if not (self.unread or self.is_at_end):
            self._reader = Deferred()
            await self._reader
        data, self.unread = self.unread[:most], self.unread[most:]
        return data

    def close(self):
        self._reader = None
        self._own_end.loseConnection()

    def _to_server(self, data):
        if not self.is_at_end:
            self._protocol.dataReceived(data)

    def _arrived(self, data):
        self.unread += data
        # A moment later, so that what was written together is read together.
        self._computer.callLater(0, self._wake)

    def _wake(self):
        if self._reader and (self.unread or self.is_at_end):
            reader, self._reader = self._reader, None
            reader.callback(None)

    def _tear_down(self):
        if not self.is_at_end:
            self.is_at_end, self._far_end.connected = True, False
            self._computer.sockets.remove(self)
            self._protocol.connectionLost(Failure(ConnectionDone()))
            self._wake()


class Exit(Exception):
    """Ends a process with a status, which is negative for a signal."""


def segfault():
    raise Exit(-signal.SIGSEGV)


class Process:
    """A sound client of the school's kind. A subclass has `main`, and a bug overrides a part."""

    usage = "USAGE: -p port -n name -h machine"
    #: The status after an error, the end of its lines, and the size of its buffer.
    failure, newline, read_size = 84, b"\n", 4096
    #: The share of a core that it uses.
    load = 0

    def __init__(self, family, words):
        self.family, self.words, self.clock = family, words, family.computer
        self.socket, self.pending, self.is_running = None, b"", True

    async def live(self):
        try:
            await self.pause(0.05)
            self.connect(self.read_flags())
            await self.main()
        except Exit as error:
            self.end(*error.args)
        except Exception:
            self.print(traceback.format_exc())
            self.end(1)

    def end(self, status):
        if self.is_running:
            self.is_running = False
            self.family.log.exited(status)
            if self.socket is not None:
                self.socket.close()

    def print(self, text):
        self.family.log.printed(f"{text}\n".encode())

    def give_up(self, why):
        self.print(why)
        raise Exit(self.failure)

    async def pause(self, seconds):
        await deferLater(self.clock, seconds)
        if not self.is_running:
            await self.hang()

    async def hang(self):
        await Deferred()

    async def spin(self):
        self.family.processor_use()
        self.load = 1
        await self.hang()

    def read_flags(self):
        self.flags = dict(zip(self.words[::2], self.words[1::2], strict=False))
        if not self.flags.get("-p", "").isdigit():
            self.give_up(self.usage)
        return int(self.flags["-p"])

    def connect(self, number):
        if number not in self.clock.ports:
            self.no_server()
        self.socket = Socket(self.clock, self.clock.ports[number])

    def no_server(self):
        self.give_up("no server is there")

    def send(self, line):
        self.socket.send(line + self.newline)

    async def read(self):
        return await self.socket.receive(self.read_size) or await self.server_is_gone()

    async def server_is_gone(self):
        raise Exit(0)

    async def line(self):
        while b"\n" not in self.pending:
            self.pending += await self.read()
        line, self.pending = self.pending.split(b"\n", 1)
        return line


class Family:
    """Implements `ClientProcesses`."""

    def __init__(self, bench, words, now):
        self.bench, self.computer, self._words = bench, bench.computer, words
        self.log, self.members = ProgramLog(now), []
        self._cpu_seconds, self._measured_at = 0, self.computer.now

    @property
    def is_running(self):
        return any(each.is_running for each in self.members)

    def start(self):
        self.members.append(self.bench.program(self, self._words))
        Deferred.fromCoroutine(self.members[-1].live())

    def raise_if_stopped(self):
        pass

    def processor_use(self):
        load, now = sum(each.load for each in self.members if each.is_running), self.computer.now
        self._cpu_seconds += load * (now - self._measured_at)
        self._measured_at = now
        return self._cpu_seconds, load >= 1

    async def stop(self):
        self.log.is_closed = True
        for each in self.members:
            each.end(-signal.SIGKILL)
