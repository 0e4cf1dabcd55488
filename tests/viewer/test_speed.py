"""Which tabs may change the speed of the game that they watch."""

import json
from ipaddress import ip_network

from twisted.internet.task import Clock
from twisted.trial.unittest import SynchronousTestCase
from wsproto import ConnectionType, WSConnection
from wsproto.events import BytesMessage, Request, TextMessage

from tests.helpers import Peer, Table, capture_log, transport_from
from zappy.net.web import BoundedSite
from zappy.viewer.remote import RemoteSource
from zappy.viewer.site import Viewer
from zappy.viewer.source import LiveSource

STRANGER = "10.0.0.2"


class Tab:
    """A page's WebSocket, from the given address."""

    def __init__(self, source, reactor, address, headers=()):
        site = BoundedSite(Viewer(source, reactor), reactor)
        self._peer = Peer(site.buildProtocol(None), transport_from(address))
        self._socket = WSConnection(ConnectionType.CLIENT)
        self._send(Request("10.0.0.1", "/live", extra_headers=list(headers)))
        self._socket.receive_data(self._peer.data())
        update = next(each for each in self._socket.events() if isinstance(each, BytesMessage))
        self.shows_the_control = json.loads(update.data)["canSetSpeed"]

    def _send(self, event):
        self._peer.protocol.dataReceived(self._socket.send(event))

    def ask_for(self, frequency):
        self._send(TextMessage(f"freq {frequency}"))


class OwnServerTests(SynchronousTestCase):
    def outcome(self, address, headers=(), **settings):
        """Return whether the tab has the control, and the speed after it has asked for 64."""
        table = Table(**settings)
        table.server.subscribe(source := LiveSource(table.server))
        tab = Tab(source, table.reactor, address, headers)
        tab.ask_for(64)
        return tab.shows_the_control, table.world.frequency

    def test_a_tab_on_this_computer_changes_the_speed(self):
        log = capture_log(self)
        self.assertEqual(self.outcome("127.0.0.1"), (True, 64))
        self.assertIn("A browser at 127.0.0.1:5000 set the frequency to 64", log)

    def test_a_tab_elsewhere_does_so_only_if_the_operator_allows_it(self):
        log = capture_log(self)
        self.assertEqual(self.outcome(STRANGER), (False, 32))
        self.assertIn("--gui-speed-from 10.0.0.2 allows it", log[-1])
        self.assertEqual(self.outcome(STRANGER, gui_speed_from=[STRANGER]), (True, 64))

    def test_a_tab_behind_a_proxy_is_not_on_this_computer_whatever_it_claims(self):
        for header in (b"Forwarded", b"X-Forwarded-For", b"X-Real-IP"):
            self.assertEqual(self.outcome("127.0.0.1", [(header, b"127.0.0.1")]), (False, 32))
        proxied = [(b"X-Forwarded-For", STRANGER.encode())]
        self.assertEqual(self.outcome("127.0.0.1", proxied, gui_speed_from=["127.0.0.1"])[1], 64)


class OtherServerTests(SynchronousTestCase):
    """`zappy view`, whose server takes every request for one of the viewer's own."""

    def connect(self, *speed_from):
        self.clock = Clock()
        self.source = RemoteSource(None, "there", self.clock, list(map(ip_network, speed_from)))
        self.server = Peer(self.source.buildProtocol(None))
        self.server.send("WELCOME", "msz 1 1", "sgt 100", "bct 0 0 0 0 0 0 0 0 0", "tna a")
        self.server.send("pnw #0 0 0 1 1 a")
        self.wait(0.6)

    def wait(self, seconds, answer_to_sst="sbp"):
        """Play the server, and return what it is asked meanwhile."""
        answers = {
            "sst 64": answer_to_sst,
            "mct": "bct 0 0 0 0 0 0 0 0 0",
            "plv #0": "plv #0 1",
            "pin #0": "pin #0 0 0 9 0 0 0 0 0 0",
        }
        asked = []
        for _ in range(round(10 * seconds)):
            self.clock.advance(0.1001)
            asked += (lines := self.server.lines())
            self.server.send(*(answers[line] for line in lines if line in answers))
        return asked

    def is_passed_on(self, address):
        Tab(self.source, self.clock, address).ask_for(64)
        return "sst 64" in self.wait(0.2)

    def test_only_a_tab_on_this_computer_is_passed_on(self):
        self.connect()
        self.assertFalse(self.is_passed_on(STRANGER))
        self.assertTrue(self.is_passed_on("127.0.0.1"))

    def test_the_user_allows_another(self):
        self.connect(STRANGER)
        self.assertTrue(self.is_passed_on(STRANGER))

    def test_the_page_says_for_a_while_that_the_server_refused(self):
        self.connect()
        self.source.set_frequency(64)
        self.wait(3)
        self.assertEqual(self.source.poll()[1], "there did not let this GUI change the speed.")
        self.wait(6)
        self.assertNotIn("speed", self.source.poll()[1])

    def test_it_says_nothing_if_the_server_agreed_and_somebody_changed_it_again(self):
        self.connect()
        self.source.set_frequency(64)
        self.wait(1, "sst 64")
        self.server.send("sst 5")
        self.wait(2)
        self.assertEqual(self.source.poll(), ("running", ""))

    def test_refused_speeds_do_not_change_how_it_writes_players(self):
        self.connect()
        asked = []
        for _ in range(15):
            self.source.set_frequency(64)
            asked += self.wait(0.3)
        self.assertEqual({line for line in asked if line.startswith("pin")}, {"pin #0"})
