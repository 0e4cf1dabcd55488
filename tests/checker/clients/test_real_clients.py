"""`zappy check` on an AI and on a GUI that are real processes."""

import base64
import io
import json
import re
import shutil
import sys
from unittest import skipIf, skipUnless

from PIL import Image
from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import scratch_folder
from tests.processes import run
from zappy.programs.game_clock.preload import why_unavailable

CLIENT = """\
#!{python}
import socket, sys
flags = dict(zip(sys.argv[1::2], sys.argv[2::2]))
link = socket.create_connection((flags["-h"], int(flags["-p"])))
lines = link.makefile("rb")
lines.readline()
"""
AI = """
link.sendall(flags["-n"].encode() + b"\\n")
lines.readline(), lines.readline()
while True:
    link.sendall(b"Forward\\n")
    while (line := lines.readline().decode()).startswith("message"):
        pass
    if not line:
        break
"""
GUI = """
from Xlib.display import Display
display = Display()
screen = display.screen()
screen.root.create_window(0, 0, 300, 200, 0, screen.root_depth, background_pixel=0xFF0000).map()
display.sync()
link.sendall(b"GRAPHIC\\n")
for line in lines:
    if line.startswith(b"pnw"):
        sys.exit("<b>no players, please</b>")
"""


def write_client(folder, name, code):
    (path := folder / name).write_text(CLIENT.format(python=sys.executable) + code)
    path.chmod(0o755)
    return path


class RealAITests(SynchronousTestCase):
    def test_a_crash_is_shown_with_its_traceback_and_the_way_to_repeat_it(self):
        folder = scratch_folder(self)
        write_client(folder, "main.py", AI)
        words = ["./main.py", "--role", "ai", "--only", "company.not-utf8"]
        done = run("zappy", "check", *words, cwd=folder)
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertIn("it failed with UnicodeDecodeError", done.stdout)
        self.assertRegex(done.stdout, r"last in   player #0 <- message \d, caf\\xe9")
        self.assertIn(f"repeat    zappy check {' '.join(words)}\n", done.stdout)

    @skipIf(why_unavailable(), "needs the game's clock")
    def test_the_crash_of_a_child_that_the_ai_reaps_is_seen(self):
        forks = "import os\nif os.fork():\n    os.wait(), sys.exit()\n"
        bot = write_client(scratch_folder(self), "zappy_ai", f"{forks}{AI}os.kill(os.getpid(), 11)")
        done = run("zappy", "check", bot, "--only", "end.server-closes", "--json")
        [result] = json.loads(done.stdout)["checks"]
        self.assertEqual(
            (result["got"], result["crash"]["output"]), ("it was killed by SIGSEGV", [])
        )

    def test_a_module_that_is_not_installed_is_no_verdict_on_the_ai(self):
        (bot := scratch_folder(self) / "zappy_ai").write_text(f"#!{sys.executable}\nimport absent")
        bot.chmod(0o755)
        done = run("zappy", "check", bot)
        self.assertEqual((done.returncode, done.stdout), (84, ""))
        self.assertIn("it needs the Python module absent", done.stderr)


@skipUnless(shutil.which("Xvfb"), "needs Xvfb")
class RealGUITests(SynchronousTestCase):
    def test_the_page_stands_alone_with_a_screenshot_and_the_guis_words_as_text(self):
        folder = scratch_folder(self)
        gui = write_client(folder, "zappy_gui", GUI)
        only = ("--only", "start.watches,tour.opening")
        done = run("zappy", "check", gui, *only, "--out", folder / "report", "--json")
        report = json.loads(done.stdout)
        self.assertEqual([each["verdict"] for each in report["checks"]], ["pass", "fail"])
        self.assertEqual((report["role"], done.returncode), ("gui", 1))
        [page] = (each.read_text() for each in (folder / "report").iterdir())
        self.assertIn("&lt;b&gt;no players, please", page)
        self.assertEqual(re.findall(r'(?:src|href)="(?!data:|#)', page), [])
        [encoded] = re.findall(r'webp;base64,([^"]+)', page)
        picture = Image.open(io.BytesIO(base64.b64decode(encoded)))
        self.assertEqual(picture.size, (300, 200))
        self.assertEqual([round(each / 255) for each in picture.getpixel((9, 9))], [1, 0, 0])
