"""The parts of a channel that only a real socket exercises."""

import socket
import threading

from twisted.internet import reactor
from twisted.internet.defer import Deferred
from twisted.internet.protocol import Factory
from twisted.internet.threads import deferToThreadPool
from twisted.python.threadpool import ThreadPool
from twisted.trial.unittest import TestCase

from zappy.net.connections.limits import Limits
from zappy.net.connections.pool import Pool
from zappy.net.connections.protocol import LineProtocol

# Far more than the kernel will take at once.
LINES = [b"%07d" % number * 1000 + b"\n" for number in range(2000)]


class Farewell(LineProtocol):
    """Answers its first line at length, and closes."""

    def line_received(self, line):
        for each in LINES:
            self.channel.send(each)
        self.factory.backlog = self.channel.backlog
        self.factory.no_delay = self.transport.getTcpNoDelay()
        self.channel.close(60)
        self.factory.queued.set()

    def closed(self, why):
        self.factory.closed.callback(why)


class SocketTests(TestCase):
    timeout = 60

    async def test_all_output_arrives_in_order_though_the_client_keeps_writing(self):
        pool = Pool(reactor, Limits(max_client_output=2**25))
        factory = Factory.forProtocol(lambda: Farewell(pool))
        factory.closed = Deferred()
        factory.queued = threading.Event()
        port = reactor.listenTCP(0, factory, interface="127.0.0.1")
        self.addCleanup(port.stopListening)

        def chatter():
            received = bytearray()
            with socket.create_connection(("127.0.0.1", port.getHost().port), 30) as client:
                client.sendall(b"hello\n")
                factory.queued.wait(30)
                while data := client.recv(65536):
                    received += data
                    client.sendall(b"more\n")
            return received

        threads = ThreadPool()
        threads.start()
        self.addCleanup(threads.stop)
        self.assertTrue(await deferToThreadPool(reactor, threads, chatter) == b"".join(LINES))
        await factory.closed
        self.assertGreater(factory.backlog, 0)
        self.assertEqual((pool.backlog, factory.no_delay), (0, True))
