"""A server's output into pipes and terminals that misbehave."""

import os
import pty
import signal
import subprocess
import termios

from twisted.internet.task import Clock
from twisted.trial.unittest import SkipTest, SynchronousTestCase

from tests.helpers import capture_log
from tests.processes import LOOPBACK, TIMEOUT, Program, Socket, starting_with
from zappy.net.stdio import output
from zappy.net.stdio.output import NonBlockingStream, lost_lines

LINE = "x" * 99 + "\n"


class OutputTests(SynchronousTestCase):
    def setUp(self):
        self.reactor, self.log = Clock(), capture_log(self)
        self.addCleanup(lost_lines.clear)

    def open(self, target, encoding="utf-8"):
        stream = open(target, "w", encoding=encoding)  # noqa: PTH123, SIM115
        self.addCleanup(stream.close)
        return NonBlockingStream(stream, "out", self.reactor)

    def pipe(self, encoding="utf-8"):
        reading, writing = os.pipe()
        os.set_blocking(reading, False)
        reader = open(reading, "rb", buffering=0)  # noqa: PTH123, SIM115
        self.addCleanup(reader.close)
        return reader, self.open(writing, encoding)

    def test_an_unread_pipe_loses_whole_lines_past_the_limit_and_the_log_counts_them(self):
        self.patch(output, "MAX_WAITING_BYTES", 50_000)
        reader, out = self.pipe()
        for _ in range(5000):
            out.write(LINE)
        received = b""
        while data := reader.read(1 << 20):
            received += data
            self.reactor.advance(1)
        lost = 5000 - received.count(b"\n")
        self.assertEqual(received.decode(), LINE * (5000 - lost))
        self.assertGreater(lost, 3000)
        self.assertEqual(lost_lines["out"], lost)
        self.assertEqual(self.log, [f"out did not take {lost} lines; they are lost"])
        self.assertEqual(self.reactor.getDelayedCalls(), [])
        out.write("again\n")
        self.assertEqual(reader.read(100), b"again\n")

    def test_a_stopped_terminal_gets_its_lines_when_it_goes_on(self):
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        out = self.open(terminal)
        termios.tcflow(terminal, termios.TCOOFF)
        out.write("hello\n")
        termios.tcflow(terminal, termios.TCOON)
        self.reactor.advance(1)
        self.assertEqual(os.read(keyboard, 5), b"hello")
        self.assertTrue(os.get_blocking(terminal))

    def test_a_closed_pipe_is_said_once(self):
        reader, out = self.pipe()
        reader.close()
        out.writelines([LINE, LINE])
        self.reactor.advance(1)
        self.assertEqual(self.log, ["Cannot write to out, and the game goes on: Broken pipe"])
        self.assertEqual(lost_lines["out"], 2)

    def test_a_full_disk_is_named(self):
        if not os.access("/dev/full", os.W_OK):
            raise SkipTest("this system has no /dev/full")
        self.open("/dev/full").write(LINE)
        self.reactor.advance(1)
        self.assertIn("No space left", *self.log)

    def test_what_the_encoding_lacks_is_escaped(self):
        reader, out = self.pipe("latin-1")
        out.write("é€\n")
        self.assertEqual(reader.read(100), b"\xe9\\u20ac\n")


class LauncherTests(SynchronousTestCase):
    def test_a_server_whose_output_nobody_reads_plays_on_and_obeys_a_signal(self):
        # Nobody is going to read its last lines, so it need not wait for that.
        hasty = starting_with(self, "from zappy.net.stdio import output; output.LAST_SECONDS = 0")
        options = {"stdin": subprocess.DEVNULL, "env": hasty}
        for launcher in ("zappy serve", "twistd -n zappy", "twist --log-format=text zappy"):
            server = Program(self, *launcher.split(), *LOOPBACK, "-v", **options)
            client = Socket(self, server.port())
            client.read()
            client.send(*["no such team"] * 1000)
            self.assertEqual({client.read() for _ in range(1000)}, {"ko"})
            client.close()
            server.process.send_signal(signal.SIGTERM)
            self.assertIn(server.process.wait(TIMEOUT), (0, -signal.SIGTERM))
