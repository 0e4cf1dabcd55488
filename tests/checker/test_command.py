"""`zappy check` as its users run it, on real programs."""

import json
import shlex
import signal
import socket
import sys
from xml.etree import ElementTree

import psutil
from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import ROOT, scratch_folder, slow
from tests.processes import BIN, LOOPBACK, Program, run, wait_until_ended
from zappy.base.errors import UserError
from zappy.checker.repository.checks import REPOSITORY_CHECKS
from zappy.checker.roles import checks_of, role_of
from zappy.checker.server.checks import select
from zappy.checker.server.launch.program import read_command
from zappy.programs.roles import Role

#: Accepts clients, and runs a test's own lines for each.
SERVER = """\
#!{python} -S
import os, signal, socket, subprocess, sys, time
{before}
listener = socket.create_server(("127.0.0.1", int(sys.argv[sys.argv.index("-p") + 1])))
while True:
    client, _ = listener.accept()
    {serve}
"""


def check(*arguments, **options):
    return run("zappy", "check", *arguments, **options)


class CommandTests(SynchronousTestCase):
    def setUp(self):
        self.folder = scratch_folder(self) / "my project"
        self.folder.mkdir()

    def server(self, *lines, before=""):
        path, serve = self.folder / "zappy_server", "\n    ".join(lines)
        path.write_text(SERVER.format(python=sys.executable, before=before, serve=serve))
        path.chmod(0o755)
        return path

    def only_result(self, server, check_id):
        done = check(server, "--only", check_id, "--json")
        [result] = json.loads(done.stdout)["checks"]
        self.assertEqual(done.returncode, int(result["verdict"] == "fail"), done.stderr)
        return result

    def test_a_command_with_placeholders_passes(self):
        command = (
            f"{shlex.quote(str(BIN / 'zappy_server'))} --interface 127.0.0.1 --port={{port}} "
            "-x {width} -y {height} -n {teams} -c {clients} -f {freq}"
        )
        result = self.only_result(command, "handshake.map-size")
        self.assertEqual((result["group"], result["verdict"]), ("handshake", "pass"))

    def test_a_server_that_is_up_gets_the_checks_that_need_no_start(self):
        server = Program(self, "zappy_server", *LOOPBACK, "-n", "a", "b", "-f", 50)
        address = ("-h", "127.0.0.1", "-p", server.port(), "-n", "a", "b")
        done = check(*address, "--only", "gui.sgt,flags.empty-map")
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertIn("SKIP  flags.empty-map: it needs to start the server", done.stdout)
        self.assertIn(": 1 pass, 1 skip", done.stdout)

    def test_a_crash_gives_the_signal_the_input_the_output_and_the_way_to_repeat_it(self):
        server = self.server(
            "client.send(b'WELCOME\\n'); client.recv(99)",
            "print('last <words> \\x1b[2J', flush=True); os.kill(os.getpid(), signal.SIGSEGV)",
        )
        junit = self.folder / "results.xml"
        done = check(server, "--only", "handshake.welcome", "--junit", junit)
        self.assertEqual(done.returncode, 1)
        [failure] = ElementTree.parse(junit).iterfind("testsuite/testcase/failure")
        for text in (done.stdout, failure.text):
            self.assertIn("it was killed by SIGSEGV", text)
            self.assertIn("last in   player A -> red", text)
            self.assertIn("output    last <words>", text)
            self.assertNotIn("\x1b", text)
            repeat = shlex.split(text.partition("  repeat ")[2].splitlines()[0])
            self.assertEqual(repeat, ["zappy", "check", str(server), "--only", "handshake.welcome"])

    @slow
    def test_of_a_memory_report_the_faulty_line_is_shown(self):
        server = self.server(
            "print('==7==ERROR: AddressSanitizer: SEGV\\n  #0 in send_tile map.c:12')",
            "print('Shadow byte legend\\n' * 300, flush=True); os._exit(1)",
        )
        output = self.only_result(server, "handshake.greeting")["crash"]["output"]
        self.assertEqual(output[1], "  #0 in send_tile map.c:12")

    def test_a_line_without_end_is_cut_off(self):
        server = self.server(
            "try:", "    while True: client.send(b'W' * 65536)", "except OSError: pass"
        )
        self.assertIn("a line of more than", self.only_result(server, "handshake.greeting")["got"])

    def test_standard_input_stays_open(self):
        server = self.server(
            "import select",
            "is_at_end = select.select([sys.stdin], [], [], 0)[0]",
            "client.send(b'EOF\\n' if is_at_end else b'WELCOME\\n'); client.close()",
        )
        self.assertEqual(self.only_result(server, "handshake.greeting")["verdict"], "pass")

    def test_an_interrupted_run_leaves_no_process_behind(self):
        with socket.create_server(("127.0.0.1", 0)) as news:
            news.settimeout(60)
            server = self.server(
                "signal.signal(signal.SIGTERM, signal.SIG_IGN)",
                "child = subprocess.Popen(['sleep', '300'], start_new_session=True)",
                f"news = socket.create_connection({news.getsockname()})",
                "news.send(b'%d %d' % (os.getpid(), child.pid)); time.sleep(300)",
            )
            checker = Program(self, "zappy", "check", server)
            with news.accept()[0] as connection:
                family = [psutil.Process(int(pid)) for pid in connection.recv(99).split()]
        checker.process.send_signal(signal.SIGINT)
        self.assertNotEqual(checker.finish(), 0)
        self.assertNotIn("Traceback", checker.output)
        self.assertEqual(wait_until_ended(family), [])

    def test_a_program_that_exits_at_once_gets_status_84_and_its_words(self):
        done = check("sh -c 'echo no libzappy.so; exit 3'")
        self.assertEqual((done.returncode, done.stdout), (84, ""))
        self.assertIn("status 3 before it greeted a client, and said: no libzappy.so", done.stderr)

    def test_a_server_that_goes_into_the_background_is_told_so(self):
        done = check(self.server("client.send(b'WELCOME\\n')", before="os.fork() and os._exit(0)"))
        self.assertEqual(done.returncode, 84)
        self.assertIn("went into the background", done.stderr)

    def test_a_cap_on_slots_is_found_and_kept_to(self):
        refusal = "int(sys.argv[sys.argv.index('-c') + 1]) > 10 and sys.exit(84)"
        server = self.server("client.send(b'WELCOME\\n'); client.close()", before=refusal)
        self.assertIn("checked with 10", self.only_result(server, "flags.many-slots")["message"])

    def test_a_french_server_is_recognised_though_another_dialect_was_given(self):
        command = f"{shlex.quote(str(BIN / 'zappy'))} serve --rules classic"
        done = check(command, "--dialect", "42", "--only", "commands.moves", "--json")
        outcome = json.loads(done.stdout)
        self.assertEqual((outcome["rules"], outcome["dialect"]), ("classic", "french"))
        self.assertEqual(outcome["summary"]["pass"], 1)


class RefusalTests(SynchronousTestCase):
    def test_a_command_that_cannot_run_is_refused_with_its_cause(self):
        folder = scratch_folder(self)
        (folder / "plain").touch()
        for command, words in (
            (f"{folder}/absent", "has it been built"),
            (f"{folder}/plain", "chmod +x"),
            (str(folder), "is a folder"),
            ("make && ./zappy_server", "no shell"),
            ("sh -p {port}", "lacks {clients}"),
            ("sh {prot}", "has {prot}"),
            ("sh 'open", "cannot read"),
            (" ", "is empty"),
        ):
            self.assertIn(words, str(self.assertRaises(UserError, read_command, [command])))

    def test_an_empty_argument_is_passed_on(self):
        self.assertEqual(read_command(["sh --motd ''"])[1:], ["--motd", ""])

    def test_a_mistyped_id_gets_a_suggestion(self):
        self.assertIn("framing", str(self.assertRaises(UserError, select, ["framming"])))


class CatalogueTests(SynchronousTestCase):
    def catalogues(self):
        pages = {f"docs/{role}/check.md": checks_of(role, deep=True) for role in Role}
        return (pages | {"docs/check.md": REPOSITORY_CHECKS}).items()

    def test_ids_are_unique_and_each_need_is_one(self):
        for _, checks in self.catalogues():
            ids = {each.id for each in checks}
            self.assertEqual(len(ids), len(checks))
            self.assertEqual({need for each in checks for need in each.needs} - ids, set())

    def test_the_manual_has_a_row_for_each_group(self):
        for page, checks in self.catalogues():
            for group in {each.group for each in checks}:
                self.assertIn(f"| `{group}` |", (ROOT / page).read_text())


class RoleTests(SynchronousTestCase):
    def test_a_role_is_told_by_the_file_and_then_by_its_folders(self):
        for command, role in {
            "./zappy_ai": Role.AI,
            "server/zappy_gui": Role.GUI,
            "valgrind -q ./zappy_server": Role.SERVER,
            "python3 ia/main.py": Role.AI,
            "champion": Role.AI,
            "./run -p {port} -n {team}": Role.AI,
            "/home/gui/main": None,
            "./maintain": None,
        }.items():
            self.assertEqual(role_of(command.split()), role, command)
