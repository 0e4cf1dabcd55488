"""Packaging, and the suite itself."""

import ast
import os
import re
import shutil
import subprocess
import sys
import zipfile

from packaging.version import Version
from twisted.trial import runner
from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import ROOT, scratch_folder, slow
from tests.processes import LOOPBACK, TIMEOUT, Program, Socket, run
from zappy import __version__
from zappy.replay.reader import Replay

# Without `site`, an editable install of the checkout is invisible.
ISOLATED_TWISTD = """
import sys
sys.path.append({libraries!r})
from twisted.scripts.twistd import run
import zappy
print("zappy is", zappy.__file__, flush=True)
run()
"""
#: The start of a call that waits, and then any length but 0.
SLEEP = re.compile(
    r"(\w+\.)*(sleep\(|wait_for_timeout\(|select\((\[\], ){3}"
    r"|deferLater\(reactor, |Event\(\)\.wait\()(?!0[,)])"
)


class PackagingTests(SynchronousTestCase):
    def test_the_plugin_folder_does_not_hide_twisted(self):
        self.assertEqual(list((ROOT / "twisted").rglob("__init__.py")), [])

    @slow
    def test_twistd_finds_the_plugin_in_a_wheel_built_from_the_sdist(self):
        folder = scratch_folder(self)
        source = folder / "source"
        for name in ("zappy", "twisted"):
            shutil.copytree(ROOT / name, source / name)
        for name in ("setup.py", "pyproject.toml", "README.md", "LICENSE"):
            shutil.copy(ROOT / name, source)
        built = run("python", "-m", "build", "--no-isolation", "-o", folder, source, cwd=folder)
        self.assertEqual(built.returncode, 0, built.stderr)
        with zipfile.ZipFile(next(folder.glob("zappy_twisted-*.whl"))) as wheel:
            self.assertNotIn("twisted/plugins/dropin.cache", wheel.namelist())
            wheel.extractall(folder / "site")
        libraries = next(path for path in sys.path if path.endswith("site-packages"))
        server = Program(
            self,
            *("python", "-S", "-c", ISOLATED_TWISTD.format(libraries=libraries)),
            *("-n", "zappy", *LOOPBACK),
            env=os.environ | {"PYTHONPATH": str(folder / "site")},
        )
        self.assertIn(str(folder / "site"), server.expect("zappy is (.*)")[1])
        self.assertEqual(Socket(self, server.port()).join("red").ask("Left"), "ok")


class ReleaseTests(SynchronousTestCase):
    def test_the_version_is_above_every_releases_and_leads_the_changelog(self):
        released = {Replay(path).header.release for path in ROOT.glob("tests/released/*/*.zr")}
        self.assertGreater(Version(__version__), max(map(Version, released)))
        headings = re.findall("^## (.*)", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)
        self.assertEqual(headings[0], __version__)


def sleeps_in(code):
    """Return the calls that only let real time pass. A bot's code is a string, and may sleep."""
    calls = (ast.unparse(each) for each in ast.walk(ast.parse(code)) if isinstance(each, ast.Call))
    return [each for each in calls if SLEEP.match(each)]


class SuiteTests(SynchronousTestCase):
    def test_no_test_sleeps(self):
        found = {path: sleeps_in(path.read_bytes()) for path in ROOT.glob("tests/**/*.py")}
        self.assertEqual({path: calls for path, calls in found.items() if calls}, {})

    def test_a_sleep_is_found_under_its_other_names(self):
        sleeps = [
            "time.sleep(0.1)",
            "select.select([], [], [], 1.5)",
            "self.page.wait_for_timeout(9)",
            "deferLater(reactor, 1)",
            "threading.Event().wait(1)",
        ]
        others = ["asyncio.sleep(0)", "select.select([pipe], [], [], 60)", "deferLater(clock, 1)"]
        self.assertEqual(sleeps_in("\n".join(sleeps + others)), sleeps)

    @slow
    def test_trial_and_pytest_find_the_same_number_of_tests(self):
        flags = ("--collect-only", "-q", "--assert=plain", "-p", "no:cacheprovider")
        collected = subprocess.run(
            [sys.executable, "-m", "pytest", *flags],
            cwd=ROOT,
            capture_output=True,
            text=True,
            timeout=TIMEOUT,
        )
        suite = runner.TestLoader().loadByName("tests", recurse=True)
        self.assertEqual(collected.stdout.count("::test"), suite.countTestCases())
