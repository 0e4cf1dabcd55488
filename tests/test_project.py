"""Packaging, and the suite itself."""

import os
import re
import shutil
import subprocess
import sys
import zipfile

from packaging.version import Version
from twisted.trial import runner
from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import ROOT, scratch_folder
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


class PackagingTests(SynchronousTestCase):
    def test_the_plugin_folder_does_not_hide_twisted(self):
        self.assertEqual(list((ROOT / "twisted").rglob("__init__.py")), [])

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


class SuiteTests(SynchronousTestCase):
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
