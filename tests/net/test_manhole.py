"""The manhole, met by the real `ssh` on loopback and by scripted clients in memory."""

import fcntl
import os
import pty
import re
import shutil
import signal
import struct
import sys
import termios
from functools import cached_property
from types import SimpleNamespace

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from twisted.conch.ssh.common import NS
from twisted.conch.ssh.keys import Key
from twisted.conch.ssh.service import SSHService
from twisted.conch.ssh.transport import SSHClientTransport
from twisted.internet import reactor
from twisted.internet.address import IPv4Address
from twisted.internet.defer import Deferred, succeed
from twisted.internet.protocol import ProcessProtocol
from twisted.internet.task import Clock
from twisted.internet.testing import StringTransport
from twisted.logger import LogLevel, formatEvent, globalLogPublisher
from twisted.protocols.policies import WrappingFactory
from twisted.trial.unittest import SkipTest, SynchronousTestCase, TestCase

from tests.helpers import capture_log, scratch_folder
from zappy.base.errors import UserError
from zappy.net.manhole.editor import Editor
from zappy.net.manhole.factory import HOST_KEY_NAME, ManholeFactory
from zappy.net.manhole.login import FAILURE, MAX_REQUESTS, REQUEST, SUCCESS
from zappy.net.manhole.transport import (
    LOGIN_TIMEOUT,
    MAX_LOGIN_BYTES,
    MAX_OPERATORS,
    MAX_STRANGERS,
)

SSH = shutil.which("ssh")
KEYS = {
    "ed25519": ed25519.Ed25519PrivateKey.generate(),
    "ecdsa": ec.generate_private_key(ec.SECP256R1()),
    "rsa": rsa.generate_private_key(65537, 2048),
}
UNLISTED = ed25519.Ed25519PrivateKey.generate()


def public(key):
    encoded = key.public_key().public_bytes(
        serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH
    )
    return encoded.decode()


def private(key):
    return key.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.OpenSSH,
        serialization.NoEncryption(),
    )


LINE = public(KEYS["ed25519"])


class Fixture:
    def setUp(self):
        self.folder = scratch_folder(self)
        self.authorized = self.folder / "authorized_keys"
        self.authorized.write_text("".join(f"{public(key)} a comment\n" for key in KEYS.values()))
        self.state = self.folder / "state"
        self.log = capture_log(self)
        self.ran = []
        self.game = SimpleNamespace(teams=["red", "blue"], tick=0)

    def restart(self):
        self.game = SimpleNamespace(teams=["green"])

    def make(self, clock=None):
        return ManholeFactory(
            clock or Clock(),
            authorized_keys=self.authorized,
            state_dir=self.state,
            names=lambda: {"game": self.game, "restart": self.restart},
            banner="Welcome.\nTry game.",
            on_code=lambda who, source: self.ran.append((who, source)),
        )


class KeyFileTests(Fixture, SynchronousTestCase):
    def refusal(self):
        message = str(self.assertRaises(UserError, self.make))
        self.assertNotIn("\n", message)
        return message

    def test_an_unusable_file_is_refused_with_its_cause_and_line(self):
        for text, cause in [
            ("# nobody\n", "no usable authorized key"),
            ("\nhello\n", "line 2: this is not an OpenSSH public key"),
            (LINE[:40], "line 1: this key is damaged"),
            ("ssh-dss AAAAB3", "line 1: ssh-dss keys are not supported"),
            (public(rsa.generate_private_key(65537, 1024)), "line 1: an RSA key needs"),
            (private(UNLISTED).decode(), "line 1: this is a private key"),
            (f'{LINE}\nfrom="a b",restrict {LINE}', "line 2: options are not supported"),
        ]:
            self.authorized.write_text(text)
            self.assertIn(cause, self.refusal())

    def test_a_missing_file_is_refused(self):
        self.authorized.unlink()
        self.assertIn("authorized_keys: No such file", self.refusal())

    def test_a_file_saved_on_windows_reads_the_same(self):
        self.authorized.write_bytes(f"{LINE}\r\n\r\n# café\r\n".encode("utf-8-sig"))
        self.make()
        self.assertEqual(self.log, [])
        self.authorized.write_text(LINE, encoding="utf-16")
        self.assertIn("save it as UTF-8", self.refusal())

    def test_the_host_key_is_private_and_made_once(self):
        self.assertEqual(self.make().publicKeys, self.make().publicKeys)
        self.assertEqual(self.state.stat().st_mode & 0o777, 0o700)
        self.assertEqual((self.state / HOST_KEY_NAME).stat().st_mode & 0o777, 0o600)

    def test_a_damaged_host_key_is_refused(self):
        self.make()
        for data in (b"", private(UNLISTED)[:150], private(KEYS["rsa"])):
            (self.state / HOST_KEY_NAME).write_bytes(data)
            self.assertIn("is damaged", self.refusal())

    def test_a_host_key_that_others_can_read_is_refused(self):
        self.make()
        (self.state / HOST_KEY_NAME).chmod(0o644)
        self.assertIn("chmod", self.refusal())

    def test_a_state_folder_that_is_a_file_is_refused(self):
        self.state.touch()
        self.assertIn("cannot keep the SSH host key", self.refusal())


class Answers(SSHService):
    name = b"ssh-userauth"

    def __init__(self):
        self.numbers = []

    def packetReceived(self, messageNum, packet):
        self.numbers.append(messageNum)


class ScriptedClient(SSHClientTransport):
    """Sends the requests that `ssh` is too well-behaved to send."""

    def __init__(self, server):
        self.server = server
        self.answers = Answers()
        self.makeConnection(StringTransport())
        self.pump()

    def verifyHostKey(self, hostKey, fingerprint):
        return succeed(True)

    def connectionSecure(self):
        self.requestService(self.answers)

    def pump(self):
        while self.transport.value() or self.server.transport.value():
            for source, target in ((self, self.server), (self.server, self)):
                data = source.transport.value()
                source.transport.clear()
                target.dataReceived(data)

    def ask(self, number, payload):
        self.answers.numbers.clear()
        self.sendPacket(number, payload)
        self.pump()
        return self.answers.numbers

    def log_in(self, key=KEYS["ed25519"], signer=None, algorithm=b"ssh-ed25519", user=b"alice"):
        request = NS(user) + NS(b"ssh-connection") + NS(b"publickey") + b"\x01"
        request += NS(algorithm) + NS(Key(key).blob())
        signed = NS(self.sessionID) + bytes([REQUEST]) + request
        return self.ask(REQUEST, request + NS(Key(signer or key).sign(signed, algorithm)))


class GateTests(Fixture, SynchronousTestCase):
    def setUp(self):
        super().setUp()
        self.clock = Clock()

    @cached_property
    def factory(self):
        # Not in `setUp`, after which trial forgets the factory's warning filter.
        return self.make(self.clock)

    def connect(self, host="127.0.0.1"):
        server = self.factory.buildProtocol(IPv4Address("TCP", host, 5555))
        server.makeConnection(StringTransport())
        return server

    def client(self):
        return ScriptedClient(self.connect())

    def test_a_password_is_refused_and_not_logged(self):
        client = self.client()
        request = NS(b"alice") + NS(b"ssh-connection") + NS(b"password") + b"\0" + NS(b"secret")
        self.assertEqual(client.ask(REQUEST, request), [FAILURE])
        client.server.connectionLost()
        self.assertEqual(
            self.log,
            ["Refused a manhole login as alice at 127.0.0.1:5555: only public keys are accepted"],
        )

    def test_a_listed_key_needs_its_own_signature(self):
        client = self.client()
        self.assertEqual(client.log_in(signer=UNLISTED), [FAILURE])
        self.assertEqual(client.log_in(), [SUCCESS])

    def test_a_signature_for_another_connection_is_refused(self):
        client = self.client()
        client.sessionID = self.client().sessionID
        self.assertEqual(client.log_in(), [FAILURE])

    def test_sha1_signatures_are_refused(self):
        client = self.client()
        self.assertEqual(client.log_in(KEYS["rsa"], algorithm=b"ssh-rsa"), [FAILURE])
        self.assertEqual(client.log_in(KEYS["rsa"], algorithm=b"rsa-sha2-256"), [SUCCESS])

    def test_no_session_opens_before_the_login(self):
        for number, payload in [(90, NS(b"session") + bytes(12)), (5, NS(b"ssh-connection"))]:
            client = self.client()
            self.assertEqual(client.ask(number, payload), [])
            self.assertTrue(client.server.transport.disconnecting)

    def test_guesses_are_limited(self):
        client = self.client()
        for _ in range(MAX_REQUESTS):
            self.assertEqual(client.log_in(UNLISTED), [FAILURE])
        self.assertEqual(client.log_in(), [])

    def test_a_user_name_is_escaped_in_the_log(self):
        self.client().log_in(user=b"{x}\n\x1b")
        self.assertTrue(self.log[0].startswith(r"{x}\n\x1b (key SHA256:"), self.log)

    def test_a_revoked_key_stops_working_at_once(self):
        self.assertEqual(self.client().log_in(), [SUCCESS])
        self.authorized.write_text(public(UNLISTED))
        self.assertEqual(self.client().log_in(), [FAILURE])
        self.authorized.unlink()
        self.assertEqual(self.client().log_in(UNLISTED), [FAILURE])

    def test_a_bad_line_added_later_is_skipped_and_reported_once(self):
        self.connect()
        self.authorized.write_text(f"restrict {public(UNLISTED)}\n{LINE}\n")
        self.assertEqual(self.client().log_in(UNLISTED), [FAILURE])
        self.assertEqual(self.client().log_in(), [SUCCESS])
        self.assertEqual(sum("line 1: options" in line for line in self.log), 1)

    def test_only_a_login_stops_the_timeout(self):
        silent, operator = self.connect(), self.client()
        operator.log_in()
        self.clock.advance(LOGIN_TIMEOUT)
        self.assertTrue(silent.transport.disconnected)
        self.assertFalse(operator.server.transport.disconnecting)

    def test_a_flood_displaces_only_itself(self):
        early = self.client()
        flood = [self.connect("127.0.0.2") for _ in range(3 * MAX_STRANGERS)]
        self.assertEqual(sum(not each.transport.disconnected for each in flood), MAX_STRANGERS - 1)
        self.assertEqual(early.log_in(), [SUCCESS])

    def test_idlers_do_not_keep_an_operator_out(self):
        for _ in range(MAX_STRANGERS):
            self.connect()
        self.assertEqual(self.client().log_in(), [SUCCESS])

    def test_operators_are_limited_until_one_leaves(self):
        clients = [self.client() for _ in range(MAX_OPERATORS + 1)]
        self.assertEqual([each.log_in() for each in clients], [[SUCCESS]] * MAX_OPERATORS + [[]])
        clients[0].server.connectionLost()
        self.assertEqual(self.client().log_in(), [SUCCESS])

    def test_a_stranger_that_sends_nonsense_or_too_much_is_dropped(self):
        for number, payload in [(REQUEST, b"\0"), (2, NS(bytes(MAX_LOGIN_BYTES)))]:
            client = self.client()
            client.ask(number, payload)
            self.assertTrue(client.server.transport.disconnected)


class EditorTests(SynchronousTestCase):
    def setUp(self):
        self.drawn = []
        self.editor = Editor(self.drawn.append, lambda dotted: [], 10)
        self.editor.begin(">>> ")

    def test_keys_edit_the_line_even_when_they_come_in_pieces(self):
        for keys, line in [
            ("ac\x1b[Db", "abc"),
            ("bé\x7f\x01a\x05c", "abc"),
            ("xab\x1b[H\x1b[3~\x1bOCc\x0b", "ac"),
            ("one two \x17x", "one x"),
            ("no\x15yes\x1b[15~\x00\x1b", "yes"),
            ("new\x1b[A\x1b[A\x1b[B\x1b[B", "new"),
            ("\x1b[A\x1b[A", "yes"),
            ("\tx", "    x"),
        ]:
            lines = [line for key in keys + "\r\n" for line in self.editor.feed(key)]
            self.assertEqual(lines, [line])
            self.editor.begin(">>> ")

    def test_a_wrapped_line_of_wide_characters_is_redrawn_from_its_first_row(self):
        list(self.editor.feed("日本語日\x01"))
        self.assertEqual(self.drawn[-1], "\x1b[1A\r\x1b[J>>> 日本語日\x1b[1A\r\x1b[4C")


class Ssh(ProcessProtocol):
    def __init__(self):
        self.out = self.err = b""
        self.status = None
        self.ended = False
        self._searched = 0
        self._changed = Deferred()

    def childDataReceived(self, childFD, data):
        if childFD == 1:
            self.out += data
        else:
            self.err += data
        self._wake()

    def processEnded(self, reason):
        self.status, self.ended = reason.value.exitCode, True
        self._wake()

    def _wake(self):
        changed, self._changed = self._changed, Deferred()
        changed.callback(None)

    async def expect(self, text):
        while (found := self.out.find(text.encode(), self._searched)) < 0:
            assert not self.ended, f"no {text!r} in {self.out!r} {self.err!r}"
            await self._changed
        self._searched = found + len(text.encode())

    async def ask(self, keys, answer):
        self.transport.write(keys.encode())
        await self.expect(answer)

    async def finish(self):
        while not self.ended:
            await self._changed
        return self.status, self.out.decode()

    def kill(self):
        if self.transport.pid is not None:
            self.transport.signalProcess("KILL")
        return Deferred.fromCoroutine(self.finish())


class Counted(WrappingFactory):
    """Lets a test wait until the server has seen each connection end."""

    _emptied = None

    def unregisterProtocol(self, p):
        super().unregisterProtocol(p)
        if not self.protocols and self._emptied is not None:
            reactor.callLater(0, self._emptied.callback, None)
            self._emptied = None

    def idle(self):
        if not self.protocols:
            return succeed(None)
        self._emptied = Deferred()
        return self._emptied


class OpenSSHTests(Fixture, TestCase):
    timeout = 30

    def setUp(self):
        if SSH is None:
            raise SkipTest("OpenSSH's ssh is not installed")
        super().setUp()
        self.noise = []
        globalLogPublisher.addObserver(self.observe)
        self.addCleanup(globalLogPublisher.removeObserver, self.observe)
        self.listener = Counted(self.make(reactor))
        self.port = reactor.listenTCP(0, self.listener, interface="127.0.0.1")
        self.addCleanup(self.port.stopListening)
        self.addCleanup(self.listener.idle)

    def tearDown(self):
        self.assertEqual(self.noise, [])
        self.assertEqual([each["message"] for each in self.flushWarnings()], [])

    def observe(self, event):
        if event["log_level"] >= LogLevel.warn and event.get("log_namespace") != "zappy.audit":
            self.noise.append(formatEvent(event))

    def ssh(self, *options, command=None, key=KEYS["ed25519"], **spawning):
        identity = self.folder / "identity"
        identity.touch(0o600)
        identity.write_bytes(private(key))
        settings = [
            f"UserKnownHostsFile={self.folder / 'known_hosts'}",
            "GlobalKnownHostsFile=/dev/null",
            "StrictHostKeyChecking=accept-new",
            "IdentitiesOnly=yes",
            "IdentityAgent=none",
            "BatchMode=yes",
        ]
        arguments = [SSH, "-F", "/dev/null", "-i", str(identity), *options]
        arguments += [f"-o{each}" for each in settings]
        arguments += ["-p", str(self.port.getHost().port), "alice@127.0.0.1"]
        arguments += [command] if command else []
        client = Ssh()
        reactor.spawnProcess(client, SSH, arguments, env={"TERM": "xterm"}, **spawning)
        self.addCleanup(client.kill)
        return client

    def pipe(self, script):
        client = self.ssh("-T")
        client.transport.write(script.encode())
        client.transport.closeStdin()
        return client

    async def test_each_kind_of_key_runs_a_command(self):
        for key in KEYS.values():
            result = await self.ssh(command="game.teams", key=key).finish()
            self.assertEqual(result, (0, "['red', 'blue']\n"))

    async def test_a_visit_is_audited(self):
        await self.ssh(command="é = 1; print(é)").finish()
        await self.listener.idle()
        who = self.ran[0][0]
        self.assertRegex(who, r"^alice \(key SHA256:[\w+/]{43}\) at 127\.0\.0\.1:\d+$")
        self.assertEqual(self.ran, [(who, "é = 1"), (who, "print(é)")])
        self.assertEqual(
            self.log, [f"{who} logged in to the manhole", f"{who} logged out of the manhole"]
        )

    async def test_a_wrong_key_gets_nothing(self):
        self.assertEqual(await self.ssh(command="game", key=UNLISTED).finish(), (255, ""))
        await self.listener.idle()
        self.assertEqual(self.ran, [])
        [line] = self.log
        self.assertRegex(line, r"^Refused .* as alice .* key SHA256:\S+ is not authorized$")

    async def test_no_password_is_asked_for(self):
        client = self.ssh("-oPreferredAuthentications=password", command="game")
        self.assertEqual(await client.finish(), (255, ""))
        self.assertIn(b"Permission denied (publickey)", client.err)
        self.assertEqual(self.ran, [])

    async def test_old_algorithms_are_refused(self):
        for option in (
            "-oCiphers=aes128-cbc",
            "-oMACs=hmac-sha1",
            "-oKexAlgorithms=diffie-hellman-group14-sha1",
        ):
            client = self.ssh(option, command="game")
            self.assertEqual(await client.finish(), (255, ""))
            self.assertIn(b"no matching", client.err)

    async def test_forwarding_and_sftp_are_refused(self):
        here = f"127.0.0.1:{self.port.getHost().port}"
        for options, command, complaint in [
            (["-W", here], None, b"administratively prohibited"),
            (["-N", "-oExitOnForwardFailure=yes", "-R", f"0:{here}"], None, b"forwarding failed"),
            (["-s"], "sftp", b"subsystem request failed"),
        ]:
            client = self.ssh(*options, command=command)
            self.assertEqual(await client.finish(), (255, ""))
            self.assertIn(complaint, client.err)

    async def test_names_are_fresh_for_each_statement(self):
        client = self.ssh(command="old = game; restart(); old.teams + game.teams")
        self.assertEqual(await client.finish(), (0, "['red', 'blue', 'green']\n"))

    async def test_an_exception_gives_a_traceback_and_status_1(self):
        client = self.ssh(command="print('before'); 1 / 0; print('after')")
        self.assertEqual(await client.finish(), (1, "before\n"))
        self.assertEqual(re.findall(rb'File "(.*?)"', client.err), [b"<manhole>"])
        self.assertIn(b"ZeroDivisionError", client.err)

    async def test_the_server_and_its_stdin_outlive_any_exit(self):
        stdin = sys.stdin
        for command, status in [
            ("import sys; sys.exit(3)", 3),
            ("exit('why')", 1),
            ("raise KeyboardInterrupt", 1),
            ("input()", 1),
            ("print(1); )", 1),
        ]:
            self.assertEqual(await self.ssh(command=command).finish(), (status, ""))
        self.assertIs(sys.stdin, stdin)

    async def test_control_characters_arrive_escaped(self):
        self.game.teams = "é\x1b[2J\r\x9b\ud800\ta\nb"
        client = self.ssh(command="print(game.teams); raise ValueError(game.teams)")
        escaped = "é\\x1b[2J\\r\\x9b\\ud800\ta\nb\n"
        self.assertEqual(await client.finish(), (1, escaped))
        self.assertIn(escaped.encode(), client.err)

    async def test_output_larger_than_the_window_arrives_whole(self):
        client = self.ssh("-oRekeyLimit=1M", command="print('x' * 3_000_000); 1 / 0")
        status, output = await client.finish()
        self.assertEqual((status, len(output)), (1, 3_000_001))
        self.assertIn(b"ZeroDivisionError", client.err)

    async def test_a_piped_script_reads_as_a_file_does(self):
        function = "@staticmethod\ndef f():\n    x = '''\na'''\n\n    return x"
        script = f"\ufeff{function}\nif not f(): 1\nelse: f()\nfor n in (\n1,\n):\n    n"
        result = await self.pipe(script.replace("\n", "\r\n")).finish()
        self.assertEqual(result, (0, "'\\na'\n1\n"))
        self.assertEqual(self.ran[0][1], function)

    async def test_a_piped_script_stops_at_its_first_error(self):
        self.assertEqual(await self.pipe("1\nnothing\n2\n").finish(), (1, "1\n"))

    async def test_sessions_answer_at_once_and_keep_their_variables_apart(self):
        first = self.ssh("-T")
        await first.ask("mine = 6; mine\n", "6\n")
        self.assertEqual(await self.pipe("{'mine', '_'} & {*dir()}").finish(), (0, "set()\n"))
        await first.ask("mine + _\n", "12\n")

    async def test_the_prompt(self):
        client = self.ssh("-tt")
        await client.expect("Welcome.\r\nTry game.\r\n>>> ")
        await client.ask("for n in (20, 21):\r", "\r\n... ")
        await client.ask("\tn * 2\r\r", "40\r\n42\r\n>>> ")
        await client.ask("'é日'.upper()\r", "'É日'\r\n>>> ")
        await client.ask("\x1b[A\r", "'É日'\r\n>>> ")
        await client.ask("gam\t.t\t", "teams  tick\r\n")
        await client.ask("e\t\r", "['red', 'blue']\r\n>>> ")
        await client.ask("if n:\r    restart()\x03", "KeyboardInterrupt\r\n>>> ")
        await client.ask("1 / 0\r", "ZeroDivisionError: division by zero\r\n>>> ")
        await client.ask("\r# nothing\rprint(n, len(game.teams), end='')\r", "21 2\r\n>>> ")
        client.transport.write(b"\x04")
        self.assertEqual((await client.finish())[0], 0)

    async def test_exit_ends_the_prompt_with_status_0(self):
        client = self.ssh("-tt")
        client.transport.write(b"exit()\rrestart()\r")
        self.assertEqual((await client.finish())[0], 0)
        self.assertEqual([source for _, source in self.ran], ["exit()"])

    async def test_a_resized_window_redraws_the_line(self):
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        client = self.ssh("-tt", childFDs={0: terminal, 1: "r", 2: "r"})
        await client.expect(">>> ")
        os.write(keyboard, b"1234567890")
        await client.expect("1234567890")
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 10, 0, 0))
        os.kill(client.transport.pid, signal.SIGWINCH)
        await client.expect("\x1b[1A\r\x1b[J>>> 1234567890")
