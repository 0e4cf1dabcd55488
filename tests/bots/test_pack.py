"""`zappy pack`, and a bot over real sockets."""

import io
import os
import socket
import subprocess
import sys
import zipfile
from contextlib import chdir, redirect_stderr, redirect_stdout

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import scratch_folder
from tests.processes import TIMEOUT
from zappy.base.errors import UserError
from zappy.cli.ai.pack import main

PLAY = "async def play(player): pass\n"

TEAM = {
    "my-bot.py": """
import os
from zappy.bots import *
from parts import words
if __name__ == "__main__":
    import pytest

async def play(player):
    from loose.deep import late
    print(words.GREETING, end="")
    if player.free_slots:
        await player.call_teammate()
    await player.broadcast(f"{late.WORD}{RITUALS[2].players}:{os.getpid()}")
    print("!")
    await player.forward()
""",
    "parts/__init__.py": "",
    "parts/words.py": "from .inner import GREETING",
    "parts/inner.py": "GREETING = 'hello'",
    "parts/test_words.py": "import pytest",
    "loose/deep/late.py": "WORD = 'pair'",
}


class PackCase(SynchronousTestCase):
    def pack(self, files, *extras):
        """Pack the first of these files, and return the warnings."""
        self.folder = getattr(self, "folder", None) or scratch_folder(self)
        for name, source in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(source)
        self.packed, warnings = self.folder / "zappy_ai", io.StringIO()
        with chdir(self.folder), redirect_stdout(io.StringIO()), redirect_stderr(warnings):
            main("zappy pack", [next(iter(files)), *extras])
        return warnings.getvalue()

    def names(self):
        with zipfile.ZipFile(self.packed) as archive:
            return {name for name in archive.namelist() if not name.endswith("/")}


class ContentTests(PackCase):
    def test_it_holds_what_the_bot_imports_and_no_bundled_strategy(self):
        self.assertEqual(self.pack(TEAM), "")
        own = {name.removeprefix("bot/") for name in self.names() if name.startswith("bot/")}
        self.assertEqual(own, TEAM.keys() - {"parts/test_words.py"})
        self.assertEqual([name for name in self.names() if "strateg" in name], [])
        self.assertTrue(os.access(self.packed, os.X_OK))
        self.assertTrue(self.packed.read_bytes().startswith(b"#!/usr/bin/env python3\n"))

    def test_an_import_that_cannot_be_packed_is_named_with_its_line(self):
        for source, cause in {
            "import numpy.linalg": "numpy is neither in Python's standard library",
            "def f():\n  import msgspec": "msgspec is neither",
            "from zappy.bots import Scene": "zappy.bots.Scene is not in the part",
            "from zappy.bots import ScenePlayer": "zappy.bots.ScenePlayer is not in the part",
            "from zappy.bots import simulation": "zappy.bots.simulation is not in the part",
            "from zappy.bots.strategies.moves import gather": "never packed",
            "from . import other": "a relative import",
            "def (": "invalid syntax",
        }.items():
            files = {"bot.py": "import helper\n" + PLAY, "helper.py": source}
            message = str(self.assertRaises(UserError, self.pack, files))
            self.assertRegex(message, rf"^helper.py, line {source.count(chr(10)) + 1}: .*{cause}")
            self.assertFalse(self.packed.exists())

    def test_what_may_differ_when_packed_is_a_warning(self):
        source = "try: import msgspec\nexcept ImportError: pass\nhere = __file__\n"
        warnings = self.pack({"bot.py": source + PLAY, "plugin.py": ""}, "plugin.py")
        self.assertRegex(warnings, r"line 3: only .py files.*\n.*line 1: msgspec")
        self.assertIn("bot/plugin.py", self.names())

    def test_it_replaces_an_earlier_pack_and_nothing_else(self):
        self.pack({"old.py": PLAY})
        self.pack({"new.py": PLAY})
        self.assertIn("bot/new.py", self.names())
        self.packed.write_text("my own launcher")
        self.assertRaises(UserError, self.pack, {"new.py": PLAY})
        self.assertEqual(self.packed.read_text(), "my own launcher")


class PlayTests(PackCase):
    """The packed file runs without site-packages, against a scripted server."""

    def start(self, *flags, **variables):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.listener.settimeout(TIMEOUT)
        self.addCleanup(self.listener.close)
        address = ["-p", str(self.listener.getsockname()[1]), "-h", "127.0.0.1"]
        bot = subprocess.Popen(
            [sys.executable, "-I", "-S", self.packed, *address, *flags],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            # As in a match, so that no timer runs and the machine's speed does not matter.
            env={"ZAPPY_SAY_RESTS": "1", **variables},
        )
        self.addCleanup(bot.communicate)
        self.addCleanup(bot.kill)
        return bot

    def seat(self, free_slots):
        """Serve one player of the TEAM to its death, leaving its socket open.

        Return its port, and the process number that it broadcast.
        """
        connection, (_, port) = self.listener.accept()
        connection.settimeout(TIMEOUT)
        lines = connection.makefile()
        self.addCleanup(connection.close)
        self.addCleanup(lines.close)
        connection.sendall(b"WELCOME\n")
        self.assertEqual(next(lines), "red\n")
        connection.sendall(b"%d\n10 10\n" % free_slots)
        for line in lines:
            if line.startswith("Broadcast pair2:"):
                process = line.partition(":")[2]
            answer = {"Con": "1", "Bro": "OK", "Inv": "[ food 9 ]", "For": "dead"}[line[:3]]
            connection.sendall(f"{answer}\n".encode())
        return port, process

    def test_a_team_plays_in_one_process_or_in_one_each(self):
        self.pack(TEAM)
        for flags, processes in ((), 1), (("--solo",), 2):
            bot = self.start("-n", "red", *flags, ZAPPY_MARK_OUTPUT="1")
            players = [self.seat(1), self.seat(0)]
            output, warnings = bot.communicate(timeout=TIMEOUT)
            self.assertEqual(bot.returncode, 0)
            self.assertEqual(len({process for _, process in players}), processes)
            summary = "red has no player left. Of 2, the best had levels 1, 1"
            marked = [f"@{port} hello!" for port, _ in players]
            self.assertEqual(output.splitlines(), [*marked, summary])
            self.assertEqual(warnings.count("the server wrote 'OK'"), 1, warnings)

    def test_a_mistake_gives_the_schools_status(self):
        self.pack({"bot.py": PLAY})
        bot = self.start()
        errors = bot.communicate(timeout=TIMEOUT)[1]
        self.assertEqual(
            (bot.returncode, errors), (84, "zappy_ai: -n must name the team to play for\n")
        )
