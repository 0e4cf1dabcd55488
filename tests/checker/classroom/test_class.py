"""`zappy check class.toml`."""

import csv
import io
import json
import tarfile

import msgspec
from twisted.trial.unittest import SynchronousTestCase

from tests.arena.events import require_sandbox
from tests.helpers import scratch_folder
from tests.processes import call
from tests.programs.handins import SCRIPT, write_folder
from zappy import __version__
from zappy.arena.feedback.contents import BuildFeedback
from zappy.arena.intake.trial import Trial
from zappy.arena.match.cluster import do_on_worker
from zappy.checker.classroom.confined import Examination, examine
from zappy.checker.classroom.findings import Assessment, Findings
from zappy.checker.classroom.marks import marks_of
from zappy.checker.inspection import Wishes
from zappy.checker.repository import whole
from zappy.checker.verdicts import CheckResult, Verdict
from zappy.programs.supervision.sandbox import Sandbox

#: Says what it could reach, and refuses to start.
PRYING_SERVER = """#!/bin/sh
cat {secret} 2>/dev/null
echo '{{"findings": {{}}}}' 2>/dev/null >/proc/1/fd/3 && echo forged
echo "nothing to see"; exit 84
"""


def result(name, verdict, **facts):
    group = name.partition(".")[0]
    return CheckResult(
        id=name, group=group, verdict=verdict, rule="", attempts=1, seconds=0, **facts
    )


class MarksTests(SynchronousTestCase):
    asked = whole.select(["server/handshake", "gui/start"], False).listed()

    def row(self, results, trouble=None, has_files=True):
        assessment = Assessment(
            name="ann",
            version=None,
            basis="",
            software="",
            build=BuildFeedback(),
            trial=Trial(name="ann", plays=False),
            has_files=has_files,
            findings=None if results is None else Findings(results=results),
        )
        return marks_of("ann", assessment, trouble, self.asked).as_row()

    def test_what_failed_is_apart_from_what_it_blocked_and_from_what_this_computer_lacks(self):
        lacking = result("build.gui", Verdict.SKIP, is_undecided=True, message="it needs SFML")
        row = self.row([result("build.server", Verdict.FAIL), lacking])
        server, gui = (sum(e.id.startswith(role) for e in self.asked) for role in ("ser", "gui"))
        self.assertEqual((row["failed"], row["failed_checks"]), (1, "build.server"))
        self.assertEqual((row["server_blocked"], row["server_no_verdict"]), (server, 0))
        self.assertEqual((row["gui_blocked"], row["gui_no_verdict"]), (0, gui))
        self.assertEqual(row["no_verdict_because"], "build.gui: it needs SFML")

    def test_a_group_that_was_not_checked_has_no_counts_and_not_zeros(self):
        row = self.row(None, "the disk is full")
        self.assertEqual((row["passed"], row["failed"]), (None, None))
        self.assertEqual(row["no_verdict_because"], "the disk is full")

    def test_an_archive_that_does_not_open_is_one_failure_that_blocks_all(self):
        row = self.row([], has_files=False)
        self.assertEqual((row["failed"], row["blocked"]), (1, len(self.asked)))


class ClassTests(SynchronousTestCase):
    def setUp(self):
        require_sandbox()
        self.folder = scratch_folder(self)

    def check(self):
        only = ("--only", "build.ai,server/handshake", "--jobs", 2)
        done = call("zappy", "check", "class.toml", "--out", "m", *only, cwd=self.folder)
        self.assertEqual(done.returncode, 1, done.stderr)
        rows = csv.DictReader(io.StringIO((self.folder / "m/marks.csv").read_text("utf-8-sig")))
        return done.stdout, {row["group"]: row for row in rows}

    def test_each_group_gets_marks_and_a_page_and_a_second_run_checks_only_what_has_changed(self):
        files = {
            "class.toml": "[game]\nmax_units = 50\nclients = 1\n[[bots]]\nsources = 'in/*'\n"
            "teammates = 'own'",
            "secret": "the teacher's own",
            "in/ann/ai/zappy_ai": SCRIPT,
            "in/ann/zappy_server": PRYING_SERVER.format(secret=self.folder / "secret"),
            "in/=bob.zip": "no archive",
        }
        write_folder(self.folder, files)
        _, rows = self.check()
        ann = rows["ann"]
        self.assertEqual((ann["plays"], ann["failed_checks"]), ("yes", "starts.server"))
        self.assertEqual((ann["server_failed"], ann["blocked_by"]), ("0", "starts.server"))
        self.assertEqual(rows["'=bob"]["failed_checks"], "hand-in")
        page = (self.folder / "m/feedback/ann.html").read_text()
        for words in ("nothing to see", "ai/zappy_ai was taken", "Alone on the map"):
            self.assertIn(words, page)
        self.assertNotRegex(page, f'teacher&#39;s own|forged|bob|{self.folder}|href="[^#d]')
        write_folder(self.folder, {"in/=bob.zip": "still none", "in/cy.zip": "late"})
        said, again = self.check()
        self.assertIn("3 of 3 hand-ins are checked, 2 of them in an earlier run", said)
        self.assertEqual(again["ann"], ann)

    def test_a_worker_builds_and_checks_what_is_sent_to_it(self):
        rule = "all:\n\t@echo 'server/main.c:1: error: no'; false\n"
        with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as tar:
            tar.add(write_folder(self.folder, {"Makefile": rule}), ".")
        spec = Examination(
            wishes=Wishes(),
            names=["build.server"],
            sandbox=Sandbox(),
            env={},
            build_network=False,
            build_seconds=600,
            most_bytes=2**20,
            ai=None,
            ai_has_keys=False,
        )
        answer = do_on_worker(__version__, examine, msgspec.json.encode(spec), packed.getvalue())
        (found,) = json.loads(answer)["results"]
        self.assertEqual(found["verdict"], "fail")
        self.assertIn("server/main.c:1: error: no", found["crash"]["output"])
