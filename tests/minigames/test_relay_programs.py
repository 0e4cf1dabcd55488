"""The plugin, the library and the command, on loopback."""

import os
import re
import socket
import ssl

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import ROOT, scratch_folder
from tests.processes import LOOPBACK, Program, run
from zappy.minigames.relay import Refusal, RelayError, join
from zappy.net.security.keys import KeyFolder


class ProgramTests(SynchronousTestCase):
    def test_the_documented_example_and_tls(self):
        keys = scratch_folder(self)
        KeyFolder(keys).add_server(["127.0.0.1"], days=1)
        flags = ["--listen", "tls:0:interface=127.0.0.1", "--tls-cert", keys / "server.pem"]
        server = Program(self, "twistd", "-n", "zappy-relay", *LOOPBACK, *flags, "--tick-ms", 1)
        plain, secure = server.port(), server.port()

        page = (ROOT / "docs/small-games/relay.md").read_text()
        code, output = re.findall(r"```(?:python|text)\n(.*?)```", page, re.DOTALL)
        self.assertEqual(run("python", "-c", code, plain).stdout, output)
        server.expect("Player 1 left")

        server.run_beside(self.play_over_tls(server, secure, keys / "ca.pem"))
        server.finish()
        self.assertNotIn("Traceback", server.output)

    async def play_over_tls(self, server, port, authority):
        with self.assertRaises(RelayError) as caught:
            await join("Ann", "127.0.0.1", port, ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
        self.assertIn("certificate is refused", str(caught.exception))
        tls = ssl.create_default_context(cafile=authority)
        async with await join("Ann", "127.0.0.1", port, tls) as ann:
            ann.start()
            self.assertEqual(await ann.place("here"), {2: "here"})
            with self.assertRaises(Refusal) as caught:
                await join("Bob", "127.0.0.1", port, tls)
            self.assertEqual(caught.exception.reason, "started")
            server.process.terminate()
            with self.assertRaises(RelayError):
                async for _ in ann.frames():
                    pass

    def test_the_host_starts_the_server_and_it_outlasts_the_host(self):
        keyboard, terminal = os.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        wide = os.environ | {"COLUMNS": "120", "LINES": "24"}
        host = Program(self, "zappy", "relay", "--serve", *LOOPBACK, stdin=terminal, env=wide)
        port = int(host.expect(r"Others run: zappy relay -h 127.0.0.1 -p (\d+)")[1])

        async def visit():
            async with await join("Bob", "127.0.0.1", port) as bob:
                os.write(keyboard, b"\r")
                self.assertEqual(list(await bob.place([0, 0])), [1, 2])
                os.write(keyboard, b"\x03")
                async for frame in bob.frames():
                    if frame.left:
                        break
                host.expect("The server runs on")

        host.run_beside(visit())
        self.assertEqual(host.finish(), 0)

    def test_no_server_is_one_line(self):
        with socket.socket() as unheard:
            unheard.bind(("127.0.0.1", 0))
            port = unheard.getsockname()[1]
            done = run("zappy", "relay", "-h", "127.0.0.1", "-p", port)
        message = f"zappy relay: cannot reach 127.0.0.1 port {port}: Connection refused\n"
        self.assertEqual((done.returncode, done.stderr), (84, message))
