import io
import os
import re
import sys
from contextlib import redirect_stderr
from unittest import mock

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import scratch_folder
from tests.processes import call
from zappy.cli.shared import progress
from zappy.cli.shared.progress import ProgressDisplay


class Terminal(io.StringIO):
    def isatty(self):
        return True

    def lines(self):
        return re.sub(r"\x1b\[[?\d;]*\w", "", self.getvalue()).splitlines()


class ProgressTests(SynchronousTestCase):
    def on_a_terminal(self, act, **options):
        with (
            mock.patch.dict(os.environ, TERM="xterm", COLUMNS="30"),
            redirect_stderr(terminal := Terminal()),
            ProgressDisplay(**options) as display,
        ):
            act(display)
        return terminal.lines()

    def test_a_long_path_that_is_printed_meanwhile_stays_whole(self):
        line = f"ann forfeits its games (see {'/folder' * 9}/build.log)"
        self.assertIn(
            line, self.on_a_terminal(lambda _: print(line, file=sys.stderr), details=list)
        )

    def test_its_own_line_is_cut_to_the_terminal(self):
        lines = self.on_a_terminal(lambda display: display.show("x" * 99), logs=False)
        self.assertEqual(max(map(len, lines)), 30)

    def test_what_a_bot_prints_stands_apart(self):
        def act(display):
            display.show("Playing")
            print("hello", file=sys.stderr)

        self.assertIn("Playing hello", "\n".join(self.on_a_terminal(act)))

    def test_a_log_gets_progress_unless_the_answer_is_json(self):
        self.patch(progress, "_SECONDS_BETWEEN_LOGGED_LINES", -1)
        bench = (
            "zappy",
            "bench",
            "--strategy",
            "idle",
            "--games",
            1,
            "--jobs",
            1,
            "--max-units",
            1,
        )
        folder = scratch_folder(self)
        self.assertIn("Games played: 1 of 1", call(*bench, cwd=folder).stderr)
        self.assertEqual(call(*bench, "--json", cwd=folder).stderr, "")
