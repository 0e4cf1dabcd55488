"""How `zappy view` finds its server."""

from twisted.internet.protocol import Factory, Protocol
from twisted.internet.testing import MemoryReactorClock
from twisted.protocols.tls import TLSMemoryBIOFactory
from twisted.test import iosim
from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import scratch_folder
from zappy.base.errors import UserError
from zappy.cli.shared.client_flags import ServerAddress
from zappy.net.connections.protocol import tls_failure
from zappy.net.security import tls
from zappy.net.security.keys import KeyFolder


class Greeter(Protocol):
    heard = b""

    def connectionMade(self):
        self.transport.write(b"hello")

    def dataReceived(self, data):
        self.heard += data

    def connectionLost(self, reason):
        self.reason = reason


class AddressTests(SynchronousTestCase):
    def test_a_name_with_an_underscore_is_dialled(self):
        reactor = MemoryReactorClock()
        ServerAddress(host="zappy_server").endpoint(reactor).connect(Factory.forProtocol(Protocol))
        self.assertEqual([each[:2] for each in reactor.tcpClients], [("zappy_server", 4242)])

    def test_a_name_with_an_underscore_is_verified(self):
        folder, reactor = scratch_folder(self), MemoryReactorClock()
        KeyFolder(folder / "exact").add_server(["zappy_server"], days=1)
        KeyFolder(folder / "wild").add_server(["*.school.test"], days=1)
        greeters = Factory.forProtocol(Greeter)
        for host, shown, trusted, heard in (
            ("Zappy_Server", "exact", "exact", b"hello"),
            ("other_server", "exact", "exact", b""),
            ("zappy_server!", "exact", "exact", b""),
            ("zappy_server", "exact", "wild", b""),
            ("zappy_server", "exact", None, b""),
            ("zappy_server.school.test", "wild", "wild", b"hello"),
            ("zappy_server.a.school.test", "wild", "wild", b""),
            ("zappy_server", "wild", "wild", b""),
            ("zappy_server.school.test", "wild", "exact", b""),
        ):
            pem = folder / shown / "server.pem"
            options = tls.client_options(host, trusted and folder / trusted / "ca.pem")
            client = TLSMemoryBIOFactory(options, True, greeters, reactor).buildProtocol(None)
            server = tls.serve_tls(reactor, greeters, pem, pem).buildProtocol(None)
            greeter = client.wrappedProtocol
            ends = (server, iosim.makeFakeServer(server), client, iosim.makeFakeClient(client))
            iosim.connect(*ends, clock=reactor).flush()
            self.assertEqual(greeter.heard, heard, host)

    def test_a_refused_certificate_is_named_as_the_cause(self):
        folder, reactor = scratch_folder(self), MemoryReactorClock()
        KeyFolder(folder).add_server(["here"], days=1)
        greeters, pem = Factory.forProtocol(Greeter), folder / "server.pem"
        for host, authority, cause in (
            ("here", None, "certificate verify failed"),
            ("there", folder / "ca.pem", "there"),
            ("other_server", None, "certificate verify failed"),
            ("other_server", folder / "ca.pem", "is not for the name 'other_server'"),
        ):
            options = tls.client_options(host, authority)
            client = TLSMemoryBIOFactory(options, True, greeters, reactor).buildProtocol(None)
            server = tls.serve_tls(reactor, greeters, pem, pem).buildProtocol(None)
            greeter = client.wrappedProtocol
            ends = (server, iosim.makeFakeServer(server), client, iosim.makeFakeClient(client))
            iosim.connect(*ends, clock=reactor).flush()
            self.assertRegex(tls_failure(greeter.reason), f"^TLS failed: .*{cause}")

    def test_an_impossible_name_is_one_line(self):
        for host in ("a..b", "a b"):
            with self.assertRaisesRegex(UserError, "is no host name"):
                ServerAddress(host=host, tls=True).endpoint(MemoryReactorClock())
