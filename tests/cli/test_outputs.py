"""A command replaces only a file of its own making."""

import io
import shutil
from contextlib import redirect_stdout

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import ROOT, scratch_folder
from zappy.base.errors import UserError
from zappy.checker.report.files import as_junit
from zappy.cli import check
from zappy.cli.watching import replay


class OutputTests(SynchronousTestCase):
    def setUp(self):
        self.folder = scratch_folder(self)
        self.replay = shutil.copy(ROOT / "tests/released/9616707/version-1.zr", self.folder)

    def html(self, *flags):
        with redirect_stdout(io.StringIO()):
            return replay.main("zappy replay", ["html", self.replay, *map(str, flags)])

    def junit(self, path):
        """It names no server that can run, so it stops once the report's file is accepted."""
        arguments = ["--junit", str(path), "./no-such-server"]
        return str(self.assertRaises(UserError, check.main, "zappy check", arguments))

    def test_a_replays_page_replaces_only_a_replays_page(self):
        (page := self.folder / "version-1.html").write_text("<!doctype html>My own page")
        for flags in ((), ("-o", page), ("-o", self.replay)):
            self.assertIn("not overwritten", str(self.assertRaises(UserError, self.html, *flags)))
        self.assertEqual(page.read_text(), "<!doctype html>My own page")
        page.unlink()
        self.assertEqual((self.html(), self.html()), (0, 0))

    def test_a_junit_report_replaces_only_a_report_of_ours(self):
        path = self.folder / "report.xml"
        for text in ("#!/bin/sh\n", '<testsuites name="pytest tests">'):
            path.write_text(text)
            self.assertIn("not overwritten", self.junit(path))
            self.assertEqual(path.read_text(), text)
        for data in (b"", as_junit([], str)):
            path.write_bytes(data)
            self.assertIn("there is no file ./no-such-server", self.junit(path))
