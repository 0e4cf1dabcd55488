"""A daemon, operated with the real `zappy admin` and the real `ssh`."""

import configparser
import json
import os
import pty
import re
import shlex
import shutil
import socket
import ssl
import subprocess
import urllib.request

import psutil
from twisted.trial.unittest import SkipTest, SynchronousTestCase

from tests.helpers import ROOT, scratch_folder
from tests.processes import (
    BIN,
    LOOPBACK,
    TIMEOUT,
    Program,
    Socket,
    call,
    end_daemon,
    run,
    wait_until_ended,
)
from zappy.net.security.keys import KeyFolder


def make_ssh_key(path):
    if not shutil.which("ssh"):
        raise SkipTest("OpenSSH's client is not installed")
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    return path


class Daemon:
    """The launcher returns only once the daemon has started, so its log is there to read."""

    def __init__(self, test, folder, *flags):
        self.folder = folder
        test.addCleanup(self.stop)
        started = run("twistd", "zappy", *flags, cwd=folder)
        test.assertEqual((started.returncode, started.stderr), (0, ""))

    @property
    def log(self):
        return (self.folder / "twistd.log").read_text()

    def port(self, label, nth=0):
        return int(re.findall(rf"{label} on \S+:(\d+)", self.log)[nth])

    def stop(self):
        end_daemon(self.folder / "twistd.pid")


class SecureServerTests(SynchronousTestCase):
    def setUp(self):
        self.folder = folder = scratch_folder(self)
        self.key = make_ssh_key(folder / "id")
        self.assertEqual(call("zappy", "keys", "keys", cwd=folder).returncode, 0)
        # However slow the machine, the player must not starve.
        (folder / "no-hunger.txt").write_text("0 /noFood true\n")
        self.daemon = Daemon(
            self,
            folder,
            *(*LOOPBACK, "--tls-cert", "keys/server.pem", "--listen", "tls:0"),
            *("--admin", "tls:0", "--admin-ca", "keys/ca.pem", "--admin-token-file", "keys/token"),
            *("--manhole", 0, "--authorized-keys", "id.pub", "--state-dir", "state"),
            *("--web-port", 0, "--log-file", "log.json", "--log-format", "json"),
            *("--script", "no-hunger.txt"),
        )
        self.ai = Socket(self, self.daemon.port("Listening")).join("red")

    def admin(self, *words, how=("--cert", "keys/operator.pem"), ca="keys/ca.pem"):
        port = self.daemon.port("Admin")
        return run("zappy", "admin", "-p", port, "--ca", ca, *how, *words, cwd=self.folder)

    def ssh(self, command, *options):
        options = options or (f"IdentityFile={self.key}",)
        common = ("IdentitiesOnly=yes", "IdentityAgent=none", "BatchMode=yes", "LogLevel=ERROR")
        hosts = ("StrictHostKeyChecking=accept-new", f"UserKnownHostsFile={self.folder}/hosts")
        flags = [f"-o{each}" for each in (*options, *common, *hosts)]
        target = ["-p", str(self.daemon.port("Manhole")), "127.0.0.1", command]
        return subprocess.run(
            ["ssh", "-n", "-F", "/dev/null", *flags, *target],
            capture_output=True,
            text=True,
            timeout=TIMEOUT,
        )

    def test_pause_inspect_change_resume(self):
        self.assertEqual(self.admin("pause").stdout, "paused\n")
        (player,) = json.loads(
            self.admin("players", "--json", how=("--token-file", "keys/token")).stdout
        )
        self.assertEqual(
            self.admin("setTile", "thystame", 9, player["x"], player["y"]).returncode, 0
        )
        self.assertIn("<Team red: 1 players, 5 eggs>", self.ssh("game.teams").stdout)
        self.assertEqual(
            self.ssh(f"setTile('phiras', 8, {player['x']}, {player['y']})").returncode, 0
        )
        self.ai.send("Look")
        self.admin("resume")
        own_tile = self.ai.read().split(",")[0].split()
        self.assertGreaterEqual(own_tile.count("thystame"), 9)
        self.assertGreaterEqual(own_tile.count("phiras"), 8)

        failed = self.admin("kill", 9)
        self.assertEqual((failed.returncode, failed.stderr), (1, "error: there is no player 9\n"))
        lines = map(json.loads, (self.folder / "log.json").read_text().splitlines())
        audit = {
            (each["who"].split(" at ")[0], each["command"]) for each in lines if "command" in each
        }
        self.assertLessEqual({("operator (certificate)", "pause"), ("token 1", "players")}, audit)
        self.assertIn("ran in the manhole: game.teams", self.daemon.log)
        self.assertNotIn((self.folder / "keys/token").read_text().strip(), self.daemon.log)

    def test_strangers_get_nothing_and_disturb_no_player(self):
        folder = self.folder
        (folder / "wrong-token").write_text("0123456789abcdefgh")
        KeyFolder(folder / "other").add_operator("operator", days=1)
        KeyFolder(folder / "keys").add_operator("expired", days=-1)
        for how, cause in (
            ((), "neither a token nor a certificate"),
            (("--token-file", "wrong-token"), "token is wrong"),
            (("--cert", "other/operator.pem"), "unknown ca"),
            (("--cert", "keys/expired.pem"), "expired"),
            (("--cert", "keys/server.pem"), "unsupported certificate"),
        ):
            result = self.admin("kill", 0, how=how)
            self.assertEqual((result.returncode, result.stdout), (84, ""))
            self.assertIn(cause, result.stderr)
        self.assertIn(
            "server's certificate is refused", self.admin("kill", 0, ca="other/ca.pem").stderr
        )

        with socket.create_connection(("127.0.0.1", self.daemon.port("Admin")), TIMEOUT) as plain:
            plain.sendall(b"login " + (folder / "keys/token").read_bytes() + b"kill 0\n")
            self.assertNotIn(b"ZAPPY", plain.makefile("rb").read())
        for option in (
            f"IdentityFile={make_ssh_key(folder / 'stranger')}",
            "PreferredAuthentications=password",
        ):
            result = self.ssh("kill(0)", option)
            self.assertEqual((result.returncode, result.stdout), (255, ""))
            self.assertIn("Permission denied (publickey)", result.stderr)

        self.assertEqual(self.ai.ask("Left"), "ok")
        self.assertEqual(self.daemon.log.count("got no access"), 7)
        self.assertNotIn("Traceback", self.daemon.log)

    def test_tls_players_metrics_and_a_clean_end(self):
        port = self.daemon.port("Listening", 1)
        trust = ssl.create_default_context(cafile=self.folder / "keys/ca.pem")
        secure = Socket(
            self, port, lambda plain: trust.wrap_socket(plain, server_hostname="localhost")
        )
        self.assertEqual(secure.join("blue").ask("Player_nbr"), "1")
        flags = ("bot", "-p", port, "-h", "127.0.0.1", "-n", "green")
        self.assertIn(
            "refused the team", run("zappy", *flags, "--ca", self.folder / "keys/ca.pem").stderr
        )
        self.assertIn("certificate is refused", run("zappy", *flags, "--tls").stderr)

        fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
        web = f"http://127.0.0.1:{self.daemon.port('Web')}"
        self.assertEqual(fetch(f"{web}/healthz").read(), b"ok\n")
        self.assertIn(b'zappy_players{level="1",team="blue"} 1.0', fetch(f"{web}/metrics").read())

        self.admin("send_ais", "bye")
        daemon = psutil.Process(int((self.folder / "twistd.pid").read_text()))
        daemon.terminate()
        self.assertEqual([secure.read(), secure.read(), self.ai.read()], ["bye", None, "bye"])
        secure.close(), self.ai.close()
        self.assertEqual(wait_until_ended([daemon]), [])
        self.assertFalse((self.folder / "twistd.pid").exists())


class StartUpTests(SynchronousTestCase):
    def test_an_unsafe_or_incomplete_set_up_is_refused(self):
        for flags, cause in {
            "--admin 0.0.0.0:0": "plain text",
            "--admin 0": "needs --admin-token-file or --admin-ca",
            "--listen tls:0": "needs --tls-cert",
            "--manhole 0": "needs --authorized-keys",
            "--listen tcp:0:team=green": "not in this game",
        }.items():
            result = run("zappy", "serve", *LOOPBACK, *flags.split())
            self.assertEqual(result.returncode, 84)
            self.assertRegex(result.stderr, rf"\A.*{cause}.*\n\Z")

    def test_a_unix_socket_is_private_and_its_prompt_completes(self):
        folder = scratch_folder(self)
        with socket.socket(socket.AF_UNIX) as stale:
            stale.bind(str(folder / "s"))
        server = Program(self, "zappy", "serve", *LOOPBACK, "--admin", "unix:s", cwd=folder)
        server.expect("Admin on")
        self.assertEqual((folder / "s").stat().st_mode & 0o777, 0o600)
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        command = [BIN / "zappy", "admin", "--socket", folder / "s"]
        state = os.environ | {"XDG_STATE_HOME": str(folder)}
        with subprocess.Popen(command, stdin=terminal, stdout=terminal, env=state) as client:
            os.close(terminal)
            for keys in (b"setT\tthy\t3 0 0\n", b"exit\n"):
                shown = b""
                while not shown.endswith(b"zappy> "):
                    shown += os.read(keyboard, 1)
                os.write(keyboard, keys)
        self.assertEqual(client.returncode, 0)
        server.expect(rf"uid {os.getuid()} .* ran: setTile thystame 3 0 0")
        self.assertIn("setTile", (folder / "zappy/admin-history").read_text())

    def test_the_systemd_unit_starts_the_class_example(self):
        folder = scratch_folder(self)
        KeyFolder(folder / "keys").add_server(["localhost"], days=1)
        KeyFolder(folder / "keys").add_token()
        shutil.copy(f"{make_ssh_key(folder / 'id')}.pub", folder / "authorized_keys")
        example = (ROOT / "conf/class.toml").read_text().replace("0.0.0.0", "127.0.0.1")
        (folder / "class.toml").write_text(re.sub(r"\b(42\d\d|2222|8080)\b", "0", example))
        unit = configparser.ConfigParser()
        unit.read(ROOT / "conf/zappy.service")
        command = re.sub("/etc/zappy|/var/lib/zappy", str(folder), unit["Service"]["ExecStart"])
        server = Program(self, *shlex.split(command.removeprefix("/opt/zappy/bin/")), "-p", 0)
        usual, red, gui = (server.port(f"{name} on") for name in ("Listening", "Team red", "GUIs"))
        server.type("/start")
        server.expect("started")
        for port, name, answer in (
            (usual, "red", "ko"),
            (usual, "GRAPHIC", "ko"),
            (red, "blue", "ko"),
            (red, "red", "2"),
            (gui, "GRAPHIC", "msz 30 30"),
        ):
            client = Socket(self, port)
            self.assertEqual([client.read(), client.ask(name)], ["WELCOME", answer])
