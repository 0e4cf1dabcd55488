"""Crashes are read from what programs in several languages print."""

from twisted.trial.unittest import SynchronousTestCase

from zappy.checker.clients.program_log import ProgramLog
from zappy.programs.supervision.last_words import what_is_lacking

TRACEBACK = b'Traceback (most recent call last):\n  File "ai.py", line 3, in read\n'


def log_of(*pieces, status=1):
    log = ProgramLog(lambda: 0)
    for piece in pieces:
        log.printed(piece)
    log.exited(status)
    return log


class ProgramLogTests(SynchronousTestCase):
    def test_nodes_error_is_named_with_its_line(self):
        frames = (
            b"\x1b[90m    at hear (ai.js:9:1)\x1b[39m\n" + b"    at emit (node:events:5:2)\n" * 9
        )
        crash = log_of(b"ai.js:9\n^\n\nTypeError: it is null\n", frames).crash()
        self.assertEqual(crash.what, "failed with TypeError")
        self.assertEqual(crash.output[:2], ["TypeError: it is null", "    at hear (ai.js:9:1)"])

    def test_tracebacks_that_threads_write_into_each_other_still_name_an_error(self):
        crash = log_of(TRACEBACK, TRACEBACK, b"BrokenPipeError" * 2, b": gone\n").crash()
        self.assertEqual(crash.what, "failed with BrokenPipeError")

    def test_a_report_without_a_place_is_a_crash_too(self):
        self.assertTrue(log_of(b"thread 'main' panicked at src/main.rs:2\n").crash().has_report)

    def test_at_an_exit_the_status_tells_whether_an_error_was_caught(self):
        logs = (log_of(TRACEBACK, b"EOFError\n", status=each) for each in (0, 84, 1, -11))
        self.assertEqual([bool(log.crash_at_exit()) for log in logs], [False, False, True, True])

    def test_a_missing_package_is_told_from_a_missing_file_of_its_own(self):
        lines = (
            "Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'three'",
            "Cannot find module './a'",
        )
        self.assertEqual(
            [str(what_is_lacking([each])) for each in lines], ["the Node package three", "None"]
        )
