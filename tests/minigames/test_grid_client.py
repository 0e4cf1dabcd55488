import asyncio
import select
import socket

from twisted.trial.unittest import SynchronousTestCase

from tests.minigames.test_grid_server import Server
from tests.processes import LOOPBACK, TIMEOUT, Program
from zappy.base.errors import UserError
from zappy.cli.minigames.grid import main
from zappy.minigames.grid.app import GridApp, describe
from zappy.minigames.grid.client import ClientPhase, GridClient, GridConnection


class MemoryLink:
    def __init__(self, server):
        self.peer = server.connect()
        self.send = self.peer.protocol.dataReceived

    def receive(self):
        if self.peer.closed:
            raise UserError("lost the connection: the server closed it")
        return self.peer.data()


class ScriptedLink:
    def __init__(self, answers):
        self.answers = answers
        self.reads = []
        self.sent = []

    def send(self, packet):
        self.sent.append(packet)
        self.reads += self.answers.get(packet, [])

    def receive(self):
        return self.reads.pop(0) if self.reads else b""


def tick(client, times=40):
    for _ in range(times):
        client.tick()


def logged_in(link):
    session = GridClient(link)
    session.log_in("Ann")
    return session


def shown(app, selector):
    return str(app.query_one(selector).render())


class ScreenTests(SynchronousTestCase):
    def test_a_game_from_the_name_to_a_lost_connection(self):
        server = Server()
        bob = server.join("[b]Bob")
        bob.say("0x52AND0AND[b]Bob")
        app = GridApp(GridClient(MemoryLink(server)), tick_seconds=None)

        async def play():
            async with app.run_test() as pilot:
                entry = app.query_one("Input")
                for name, why in (("a,b", "cannot contain ','"), ("[b]Bob", "[b]Bob is taken")):
                    entry.value = name
                    await pilot.press("enter")
                    tick(app)
                    self.assertIn(why, shown(app, "#status"))
                entry.value = ""
                await pilot.press("z", "q", "enter")
                tick(app)
                self.assertIn("Waiting", shown(app, "#status"))
                server.host.lobby.players["zq"].cell = server.host.lobby.players["[b]Bob"].cell
                bob.say("0x555044")
                tick(app)
                self.assertEqual(shown(app, "#status"), "O zq   M [b]Bob")
                self.assertNotIn("M", shown(app, "#board"))
                await pilot.press("z", "s", "down", "w", "q", "a", "left", "d", "right", "d")
                tick(app)
                rows = [". . M . . . . . .", ". . . O . . . . .", *[". . . . . . . . ."] * 7]
                self.assertEqual(shown(app, "#board").split("\n"), rows)
                self.assertEqual(bob.say("0x4zq"), b"0x43AND1")
                bob.hang_up()
                tick(app)
                self.assertIn("has left", shown(app, "#status"))
                server.host.stopService()
                tick(app)

        asyncio.run(play())
        self.assertIn("lost the connection", str(app.return_value))


class SessionTests(SynchronousTestCase):
    def test_the_original_servers_answers(self):
        link = ScriptedLink(
            {
                b"0x1Ann": [b"0x17965730x466f", b"756e64"],
                b"0x4Ann": [b"0x49A", b"ND5"],
                b"0x3Ann": [b"Bob, Cat"],
                b"0x4Bob": [b"0x4<6>AND<1>"],
            }
        )
        session = logged_in(link)
        for ticks in range(1, 40):
            before = len(link.sent)
            session.tick()
            self.assertLessEqual(len(link.sent), before + 1, ticks)
        self.assertEqual((session.opponent, session.opponent_cell), ("Bob", (6, 1)))
        self.assertIn(b"0x58AND5ANDAnn", link.sent)

    def test_a_bare_list_from_our_server(self):
        server = Server(bare_list=True)
        bob = server.join("Bob")
        bob.say("0x555044")
        session = logged_in(MemoryLink(server))
        tick(session)
        bob.hang_up()
        tick(session, 400)
        self.assertEqual(describe(session), "O Ann   M Bob")

    def test_a_silent_or_foreign_server(self):
        for reads, why in (([], "no answer for 15 s"), ([b"WELCOME\n"], "does not speak")):
            session = logged_in(ScriptedLink({b"0x1Ann": reads}))
            self.assertIn(why, str(self.assertRaises(UserError, tick, session, 400)))


class SocketTests(SynchronousTestCase):
    def test_twistd_hosts_a_game_until_it_stops(self):
        server = Program(self, "twistd", "-n", "--pidfile=", "zappy-grid", *LOOPBACK)
        address = ("127.0.0.1", server.port())
        ann, bob = (socket.create_connection(address, TIMEOUT) for _ in range(2))
        self.addCleanup(ann.close)
        self.addCleanup(bob.close)
        bob.sendall(b"0x1Bob0x555044")
        session = logged_in(GridConnection(ann))
        session.tick()
        server.expect("'Ann' logged in")
        session.tick()
        self.assertIs(session.phase, ClientPhase.WAITING)
        server.expect(" play")
        bob.close()
        server.process.terminate()
        while select.select([ann], [], [], TIMEOUT)[0] and ann.recv(999):
            pass
        self.assertIn("lost the connection", str(self.assertRaises(UserError, tick, session)))
        ann.close()
        server.finish()
        self.assertNotIn("Traceback", server.output)

    def test_a_refused_connection(self):
        with socket.socket() as unused:
            unused.bind(("127.0.0.1", 0))
            port = str(unused.getsockname()[1])
            error = self.assertRaises(UserError, main, "grid", ["-h", "127.0.0.1", "-p", port])
        self.assertEqual(str(error), f"cannot reach 127.0.0.1 port {port}: Connection refused")
