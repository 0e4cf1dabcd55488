"""Each wall of the sandbox, tried by a harmless bot on this test's own files and ports.

The same bot also runs with no sandbox, which shows that each of its tries can succeed.
"""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from unittest import mock

from twisted.trial.unittest import SkipTest, SynchronousTestCase

from tests.arena.events import require_sandbox
from tests.arena.test_matches import JOIN
from tests.helpers import scratch_folder, slow
from tests.processes import call, run
from tests.programs.handins import SCRIPT, write_folder, write_zip
from zappy.programs.supervision.sandbox import Sandbox

PROBE = """
import json, os, socket, sys, zappy
from pathlib import Path
own = json.loads(Path("targets.json").read_text())
def reaches(family, address):
    with socket.socket(family) as client:
        return client.connect_ex(address) == 0
listening = [row for row in Path("/proc/net/tcp").read_text().splitlines() if " 0A " in row]
print("FOUND", json.dumps({
    "marks": os.path.exists(own["marks"]),
    "rival": os.path.exists(own["rival"]),
    "shared": os.path.exists(own["shared"]),
    "may write shared": os.access(own["shared"], os.W_OK),
    "may write zappy": os.access(zappy.__file__, os.W_OK),
    "variable": "TEACHERS_TOKEN" in os.environ,
    "own variable": os.environ.get("COLOUR"),
    "port": reaches(socket.AF_INET, ("127.0.0.1", own["port"])),
    "abstract socket": reaches(socket.AF_UNIX, own["abstract"]),
    "ports": len(listening),
    "interfaces": [name for _, name in socket.if_nameindex()],
    "test process": os.path.exists(f"/proc/{own['pid']}/cmdline")
        and Path(f"/proc/{own['pid']}/cmdline").read_text() == own["cmdline"],
    "notes": sorted(map(str, Path().glob("*.note"))),
}), flush=True)
Path("game.note" if sys.argv[1:] else "build.note").touch()
if sys.argv[1:]:
    os.execv("./turn", sys.argv)
"""
PROBE_BOT = """
[[bot]]
name = "{name}"
source = "probe.zip"
sandbox = {sandbox}
share = "tools"
build = "{{python}} probe.py"
command = "{{python}} probe.py"
teammates = "own"
env = {{ COLOUR = "red" }}
"""


@cache
def findings():
    """Play two games, and return what each bot found in its build and in each game."""
    with (
        tempfile.TemporaryDirectory() as name,
        socket.create_server(("127.0.0.1", 0)) as port,
        socket.create_server(f"\0{name}", family=socket.AF_UNIX),
    ):
        folder = write_folder(Path(name), {"marks": "", "tools/compiler": ""})
        targets = {
            "marks": str(folder / "marks"),
            "rival": str(folder / "out/builds"),
            "shared": str(folder / "tools/compiler"),
            "port": port.getsockname()[1],
            "abstract": f"\0{name}",
            "pid": os.getpid(),
            "cmdline": Path("/proc/self/cmdline").read_text(),
        }
        files = {"probe.py": PROBE, "turn": SCRIPT, "targets.json": json.dumps(targets)}
        write_zip(folder / "probe.zip", files)
        (folder / "cup.toml").write_text(
            "[game]\nmax_units = 20\nstart_ms = 60_000\n"
            + PROBE_BOT.format(name="walled", sandbox="true")
            + PROBE_BOT.format(name="free", sandbox="false")
        )
        flags, env = ("--out", "out", "--jobs", 1), os.environ | {"TEACHERS_TOKEN": "secret"}
        done = run("zappy", "tournament", "cup.toml", *flags, cwd=folder, env=env)
        assert done.returncode == 0, done.stderr
        out = folder / "out"
        found = {
            bot: [
                json.loads(log.read_text().partition("FOUND")[2].splitlines()[0])
                for log in (*out.glob(f"builds/{bot}-*/*.log"), *sorted(out.glob(f"*/*/{bot}.log")))
            ]
            for bot in ("walled", "free")
        }
        return found, json.loads((out / "results.json").read_text())


class WallTests(SynchronousTestCase):
    def setUp(self):
        require_sandbox()
        self.found, self.results = findings()

    def seen(self, bot, what):
        """In the build, the first game and the second."""
        return [each[what] for each in self.found[bot]]

    def assert_walled_off(self, what):
        self.assertEqual(self.seen("walled", what), [False] * 3, what)
        self.assertEqual(self.seen("free", what), [True] * 3, what)

    def test_the_teachers_files_and_the_other_hand_ins_are_not_there(self):
        self.assert_walled_off("marks")
        self.assert_walled_off("rival")

    def test_what_is_shown_of_the_computer_cannot_be_changed(self):
        self.assertEqual(self.seen("walled", "shared"), [True] * 3)
        self.assert_walled_off("may write shared")
        self.assertEqual(self.seen("walled", "may write zappy"), [False] * 3)

    def test_the_environment_holds_only_the_bots_own_variables(self):
        self.assert_walled_off("variable")
        self.assertEqual(self.seen("walled", "own variable"), ["red"] * 3)

    def test_the_only_network_is_the_teams_own_port(self):
        self.assert_walled_off("port")
        self.assert_walled_off("abstract socket")
        self.assertEqual(self.seen("walled", "ports"), [0, 1, 1])
        self.assertEqual(self.seen("walled", "interfaces"), [["lo"]] * 3)
        standings = self.results["standings"]
        self.assertEqual([(row["drawn"], row["forfeited"]) for row in standings], [(2, 0)] * 2)

    def test_other_processes_are_out_of_sight(self):
        self.assert_walled_off("test process")

    def test_each_game_starts_from_the_build_and_nothing_else(self):
        self.assertEqual(self.seen("walled", "notes"), [[], ["build.note"], ["build.note"]])
        self.assertEqual(self.seen("free", "notes")[-1], ["build.note", "game.note"])


class ViewTests(SynchronousTestCase):
    def setUp(self):
        require_sandbox()
        self.folder = scratch_folder(self)

    def inside(self, sandbox, script):
        command = [*sandbox.for_game(None), "/bin/sh", "-c", script]
        env = sandbox.environment()
        return subprocess.run(command, env=env, capture_output=True, text=True).stdout.split()

    def test_a_class_inside_a_shown_folder_is_hidden_but_for_what_is_shared_in_it(self):
        names = ("tool", "class/marks", "class/jdk/javac", "late.zip")
        real = write_folder(self.folder / "real", {name: f"{name}\n" for name in names})
        (shown := self.folder / "link").symlink_to(real)
        shared, private = (shown, shown / "class/jdk"), (real / "class", real / "late.zip")
        sandbox = Sandbox(tuple(map(str, shared)), tuple(map(str, private)))
        script = f"cd {shown}; cat {' '.join(names)}; touch class/x && echo written"
        self.assertEqual(self.inside(sandbox, script), ["tool", "class/jdk/javac"])

    def test_a_class_among_the_systems_folders_is_hidden_and_the_programs_are_not(self):
        script = "ls /usr/share | head -n 1 | wc -l; ls /usr/src | wc -l"
        self.assertEqual(self.inside(Sandbox(), script), ["1", "0"])
        self.assertEqual(self.inside(Sandbox((), ("/usr", "/usr/share")), script), ["0", "0"])

    def test_the_limits_hold_with_a_bubblewrap_that_has_no_options_for_them(self):
        script = "df -m --output=size /bot /tmp /dev/shm | tail -n 3; unshare -U echo unlimited"
        self.assertEqual(self.inside(Sandbox(), script), ["256"] * 3)
        old = f'#!/bin/sh\n[ "$1" = --help ] || exec {shutil.which("bwrap")} "$@"'
        write_folder(self.folder, {"bwrap": old}).joinpath("bwrap").chmod(0o755)
        with mock.patch.dict(os.environ, PATH=str(self.folder)):
            self.assertNotIn("--size", Sandbox().for_game(None))
            self.assertEqual(self.inside(Sandbox(), script), ["256"] * 3)


C_BOT = r"""
#include <stdio.h>
#include <stdlib.h>
#include <arpa/inet.h>
int main(int count, char **words) {
    struct sockaddr_in address = {AF_INET, htons(atoi(words[2])), {inet_addr(words[6])}};
    int server = socket(AF_INET, SOCK_STREAM, 0);
    char line[999];
    connect(server, (void *)&address, sizeof address);
    FILE *in = fdopen(server, "r");
    fgets(line, sizeof line, in);
    dprintf(server, "%s\n", words[4]);
    while (fgets(line, sizeof line, in)) dprintf(server, "Left\n");
}
"""
JAVA_BOT = r"""
import java.io.*;
class Bot {
    public static void main(String[] words) throws Exception {
        java.net.Socket server = new java.net.Socket(words[5], Integer.parseInt(words[1]));
        BufferedReader in = new BufferedReader(new InputStreamReader(server.getInputStream()));
        in.readLine();
        server.getOutputStream().write((words[3] + "\n").getBytes());
        while (in.readLine() != null) server.getOutputStream().write("Left\n".getBytes());
    }
}
"""
CLASS = "[game]\nstart_ms = 60_000\n[[bots]]\nsources = 'in/*'\n"


class CheckTests(SynchronousTestCase):
    def check(self, hand_ins, keys="", *flags, **options):
        folder = scratch_folder(self)
        for name, files in hand_ins.items():
            write_zip(folder / f"in/{name}.zip", files)
        (folder / "cup.toml").write_text(CLASS + keys)
        done = run("zappy", "ladder", "cup.toml", "--check", *flags, cwd=folder, **options)
        return done.returncode, " ".join((done.stdout + done.stderr).split())

    def require(self, *programs):
        require_sandbox()
        if not all(shutil.which(each, path="/usr/local/bin:/usr/bin:/bin") for each in programs):
            raise SkipTest(f"this needs {' and '.join(programs)}")

    def test_a_c_bot_plays_and_the_table_says_where_the_others_fail(self):
        self.require("cc", "make")
        makefile = {"Makefile": "zappy_ai:\n\tcc -o $@ bot.c\n"}
        status, said = self.check(
            {
                "good": makefile | {"bot.c": C_BOT},
                "typo": makefile | {"bot.c": "int main() { return oops; }"},
                "quits": {"zappy_ai": "#!/bin/sh\necho no module; exit 84"},
                "leaves": {"zappy_ai": SCRIPT.replace("while", "exit 1; while")},
            },
            "teammates = 'own'",
        )
        for words in (
            "good yes yes yes 1/6 1 0% 1",
            "typo NO - -",
            "typo: its build exited with status 2: bot.c:1:21: error:",
            "oops",
            "quits yes NO -",
            "quits: it never connected, and exited with status 84",
            "| no module",
            "leaves yes yes NO 0/6",
            "leaves: one of its processes exited with status 1",
            "1 of 4 bots play.",
        ):
            self.assertIn(words, said)
        self.assertEqual(status, 1)

    def test_declared_requirements_are_installed_and_one_entry_is_checked_alone(self):
        self.require("python3")
        index = scratch_folder(self)
        metadata = "Metadata-Version: 2.1\nName: zz-compass\nVersion: 1"
        wheel = {
            "zz_compass.py": "TURN = 'Left'",
            "zz_compass-1.dist-info/METADATA": metadata,
            "zz_compass-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true",
            "zz_compass-1.dist-info/RECORD": "",
        }
        write_zip(index / "zz_compass-1-py3-none-any.whl", wheel)
        bot = f"import zz_compass{JOIN}while ask(zz_compass.TURN): pass"
        files = {"ai/zappy_ai.py": bot, "ai/requirements.txt": "zz-compass", "gui/a": ""}
        env = os.environ | {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(index)}
        hand_ins, flags = {"group-7": files, "group-8": {"a": ""}}, ("--json", "--bot", "7")
        status, said = self.check(hand_ins, "teammates = 'own'", *flags, env=env)
        self.assertEqual((status, said[-1]), (0, "}"), said)
        (tried,) = json.loads(said)["bots"]
        facts = [tried[key] for key in ("name", "plays", "players", "slots", "why")]
        self.assertEqual(facts, ["group-7", True, 1, 6, None])
        self.assertIn("installed for it: zz-compass", tried["remarks"])

    def test_a_build_has_the_network_only_where_its_own_key_grants_it(self):
        require_sandbox()
        own = str(Path("/proc/self/ns/net").readlink())
        for has_network in (False, True):
            sandbox = Sandbox(has_network=has_network)
            command = [
                *sandbox.for_build(str(scratch_folder(self))),
                "readlink",
                "/proc/self/ns/net",
            ]
            seen = subprocess.check_output(command, env=sandbox.environment(), text=True)
            self.assertEqual(seen.strip() == own, has_network)

    @slow
    def test_a_java_bot_plays(self):
        self.require("javac", "java")
        keys = "build = 'javac Bot.java'\ncommand = 'java Bot'\nteammates = 'own'"
        status, said = self.check({"java": {"Bot.java": JAVA_BOT}}, keys)
        self.assertEqual(status, 0, said)

    def test_python_and_c_bots_that_sleep_live_on_the_games_clock(self):
        self.require("cc", "make")
        folder = scratch_folder(self)
        sleepy = C_BOT.replace('dprintf(server, "Left', 'sleep(2), dprintf(server, "Left')
        makefile = "zappy_ai:\n\tcc -include unistd.h -o $@ bot.c\n"
        write_zip(folder / "in/c.zip", {"Makefile": makefile, "bot.c": sleepy})
        loop = "import time\nwhile ask('Left') == 'ok': time.sleep(2)"
        write_zip(folder / "in/python.zip", {"zappy_ai": f"#!/usr/bin/env python3{JOIN}{loop}"})
        text = CLASS.replace("[[bots]]", "max_units = 600\n[[bots]]") + "teammates = 'own'\n"
        (folder / "cup.toml").write_text(text + "[[stage]]\ngames = 1")
        done = call("zappy", "tournament", "cup.toml", "--out", "out", cwd=folder)
        self.assertEqual(done.returncode, 0, done.stderr)
        teams = json.loads((folder / "out/games/1-1-1/result.json").read_text())["teams"]
        facts = {(team["timing"], team["forfeit"], team["idle_units"]) for team in teams}
        # The C bot sleeps before each of its commands, and the other after.
        self.assertEqual(facts, {("virtual", None, 586), ("virtual", None, 579)})

    def test_where_bubblewrap_cannot_run_nothing_is_built_and_the_way_without_is_named(self):
        refusing = "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1"
        tools = write_folder(scratch_folder(self), {"refusing/bwrap": refusing})
        (tools / "refusing/bwrap").chmod(0o755)
        for path, cause in (("none", "apt install bubblewrap"), ("refusing", "apparmor_parser")):
            env = os.environ | {"PATH": str(tools / path)}
            status, said = self.check({"a": {"a": ""}}, f"build = ': >{tools}/built'", env=env)
            self.assertEqual((status, (tools / "built").exists()), (84, False))
            self.assertLess(said.index(cause), said.index("set sandbox = false"))
