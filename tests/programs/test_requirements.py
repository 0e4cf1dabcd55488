"""Which Python packages are installed for a hand-in. pip is played by a function here."""

import sys

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import scratch_folder
from tests.programs.handins import write_folder
from zappy.arena.intake.remedies import remedy_for
from zappy.base.errors import UserError
from zappy.programs.blame import Unusable
from zappy.programs.handin.failures import FailedBuild
from zappy.programs.handin.requirements import declared_requirements, install
from zappy.programs.supervision.last_words import Lack, LackKind


class DeclaredTests(SynchronousTestCase):
    def declared(self, files):
        return declared_requirements(write_folder(scratch_folder(self), files))

    def test_only_the_ais_own_lists_count(self):
        files = {
            "requirements.txt": "a\n-r more/base.in\n-r ../outside.txt\n-r requirements.txt",
            "more/base.in": "b",
            "ai/pyproject.toml": "[project]\ndependencies = ['c>=1']",
            "ai/Pipfile": "[packages]\nd = '*'\n[dev-packages]\nno = '*'",
            "ia/pyproject.toml": "[tool.poetry.dependencies]\npython = '^3'\ne = '^2'",
            "pyproject.toml": "not [ toml",
            **dict.fromkeys(("gui/requirements.txt", "docs/requirements.txt"), "no"),
            **dict.fromkeys(("bonus/ai/requirements.txt", "requirements-dev.txt"), "no"),
        }
        self.assertEqual(sorted(self.declared(files)), ["a", "b", "c>=1", "d", "e"])

    def test_a_list_reads_the_same_however_it_was_saved(self):
        text = "# tools\nnumpy==2.0  # pinned\n\npygame \\\n  --hash=sha256:00"
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            for ending in ("\n", "\r\n"):
                folder = scratch_folder(self)
                data = text.replace("\n", ending).encode(encoding)
                (folder / "requirements.txt").write_bytes(data)
                self.assertEqual(declared_requirements(folder), ["numpy==2.0", "pygame"])


class InstallTests(SynchronousTestCase):
    def install(self, lines, complain=lambda wanted: None):
        self.asked = []

        def run_pip(words):
            self.assertIn("--only-binary :all:", " ".join(words))
            self.asked.append(wanted := words[words.index("--") + 1 :])
            said = complain(["-vv"] * ("-vv" in words) + wanted)
            return said and FailedBuild("pip install", "exited with status 1", said.splitlines())

        return install(lines, sys.executable, run_pip)

    def test_pip_gets_names_and_never_an_address_a_file_or_an_option(self):
        odd = ["-i http://u:secret@x/", "-e .", "./own", "a @ http://x/a.zip", "a.tar.gz", "git+x"]
        odd.append("a; python_version ~= 'x'")
        packages = self.install([*odd, "socket", "numpy>=2; os_name == 'posix'"])
        self.assertEqual(self.asked, [['numpy>=2; os_name == "posix"']])
        self.assertEqual(len(packages.remarks), len(odd))
        self.assertNotIn("secret", str(packages))

    def test_a_version_without_a_wheel_is_let_go_and_a_package_without_any_is_left_out(self):
        def complain(wanted):
            missing = [each for each in wanted if each in ("Py_Game==1.0", "python-apt")]
            return (missing and f"ERROR: No matching distribution found for {missing[0]}") or None

        packages = self.install(["Py_Game==1.0", "python-apt", "six==1.16"], complain)
        self.assertEqual(packages.installed, ["Py_Game", "six==1.16"])
        self.assertEqual(len(packages.remarks), 2)

    def test_a_package_without_wheels_is_not_to_be_asked_for_again(self):
        def complain(wanted):
            return "ERROR: No matching distribution found for Py_Game" * ("Py_Game" in wanted)

        packages = self.install(["Py_Game", "six"], lambda wanted: complain(wanted) or None)
        declared, other = (
            remedy_for(Lack(LackKind.PYTHON_PACKAGE, name), scratch_folder(self), packages, None)
            for name in ("py.game", "rich")
        )
        self.assertIn("install py.game on this computer yourself", declared)
        self.assertEqual(other, 'give it the key requirements = ["six", "rich"]')

    def test_only_what_pip_names_gives_way(self):
        for error in (
            "ERROR: Could not find a version that satisfies the requirement deep (from bar)\n"
            "ERROR: No matching distribution found for deep",
            "ERROR: Cannot install bar==1 and bar==2 because of conflicting dependencies",
            "ERROR: No matching distribution found for deep",
        ):
            packages = self.install(["foo==1", "bar"], lambda w, e=error: e * ("bar" in w) or None)
            self.assertEqual(packages.installed, ["foo==1"])

    def test_an_index_that_is_too_slow_is_the_hosts_trouble(self):
        slow = FailedBuild("pip install", "took more than 300 s", ["Downloading big.whl"], None)
        error = self.assertRaises(UserError, install, ["big"], sys.executable, lambda _: slow)
        self.assertNotIsInstance(error, Unusable)
        self.assertIn("`pip install` took more than 300 s", str(error))

    def test_an_index_that_refuses_is_the_hosts_trouble(self):
        def complain(wanted):
            refusal = "Could not fetch URL http://index/zz/: 403 Client Error - skipping"
            return refusal if "-vv" in wanted else "ERROR: No matching distribution found for zz"

        self.assertRaises(UserError, self.install, ["zz"], complain)

    def test_an_index_that_does_not_answer_is_the_hosts_trouble_unless_all_is_installed(self):
        def complain(wanted):
            return "Retrying (Retry(total=0)) after… No matching distribution found for x"

        error = self.assertRaises(UserError, self.install, ["no-such-package"], complain)
        self.assertIn("cannot reach its index to install no-such-package", str(error))
        self.assertEqual(self.install(["Twisted"], complain).remarks, [])
