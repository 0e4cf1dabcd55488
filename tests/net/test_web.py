"""The web port's limits."""

from twisted.internet.task import Clock
from twisted.internet.testing import StringTransport
from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import Peer
from zappy.net import web


def get(path, *headers):
    return b"\r\n".join([b"GET /%b HTTP/1.1" % path, *(headers or [b"Host: a"]), b"", b""])


class SmallBuffer(StringTransport):
    """Pauses its producer at each write past a size, as Twisted's sockets do."""

    def write(self, data):
        super().write(data)
        if len(self.value()) > 1000:
            self.producer.pauseProducing()


class WebTests(SynchronousTestCase):
    def setUp(self):
        self.reactor, root = Clock(), web.Root()
        root.putChild(b"big", web.ComputedPage("text/plain", lambda _: b"x" * 5000))
        root.putChild(
            b"host", web.ComputedPage("text/plain", lambda r: r.getHeader("Host").encode())
        )
        self.site = web.BoundedSite(root, self.reactor)

    def connect(self, request=b""):
        peer = Peer(self.site.buildProtocol(None), SmallBuffer())
        peer.protocol.dataReceived(request)
        return peer

    def test_pipelined_requests_are_answered_only_as_the_answers_are_read(self):
        peer = self.connect(get(b"big") * 5)
        for _ in range(5):
            self.reactor.advance(0)
            self.assertEqual(peer.data().count(b"200 OK"), 1)
            peer.resume_reading()
        self.reactor.advance(0)
        self.assertEqual(peer.data(), b"")

    def test_pipelined_requests_take_a_turn_each(self):
        peer = self.connect(get(b"host") * 3)
        self.assertEqual(peer.transport.value().count(b"200 OK"), 1)
        self.reactor.advance(0)
        self.assertEqual(peer.data().count(b"200 OK"), 3)

    def test_unread_answers_have_one_limit_for_all(self):
        self.patch(web, "MAX_UNSENT_BYTES", 12_000)
        peers = [self.connect(get(b"big")) for _ in range(5)]
        self.assertEqual(sum(not peer.dropped for peer in peers), 2)

    def test_a_newcomer_displaces_the_longest_idle_connection_but_no_websocket(self):
        tabs = [self.connect() for _ in range(web.MAX_WEBSOCKETS + 1)]
        for tab in tabs:
            tab.protocol.write(b"HTTP/1.1 101 Switching Protocols\r\n\r\n")
        self.assertEqual([tab.dropped for tab in tabs], [False] * web.MAX_WEBSOCKETS + [True])
        idle = [self.connect() for _ in range(200)]
        self.assertIn(b"200 OK", self.connect(get(b"host")).data())
        kept = web.MAX_CONNECTIONS - web.MAX_WEBSOCKETS - 1
        self.assertEqual([peer.dropped for peer in idle], [True] * (200 - kept) + [False] * kept)
        self.assertFalse(any(tab.dropped for tab in tabs[:-1]))

    def test_a_header_that_is_not_utf8_can_be_read(self):
        answer = self.connect(get(b"host", b"Host: \xff")).data()
        self.assertTrue(answer.endswith("\N{REPLACEMENT CHARACTER}".encode()))
