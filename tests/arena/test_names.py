import io
import os
from contextlib import redirect_stdout
from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st
from twisted.trial.unittest import SynchronousTestCase

from tests.arena.made_up import CLASS
from zappy.arena.report.names import columns, short_names
from zappy.arena.report.standings import Standing
from zappy.arena.report.terminal import show_ranking

SCHOOL = "B-YEP-400-{}-4-1-zappy-{}".format
KINDS = {
    "a shared start, beside a bundled bot": {
        CLASS[6]: "…group-07",
        CLASS[15]: "…group-16",
        "forager": "forager",
    },
    "a shared end": {
        "ann-zappy-2026-final-version": "ann…",
        "bob-zappy-2026-final-version": "bob…",
    },
    "a difference in the middle": {
        "Epitech Paris Alpha zappy 2026": "…Alpha…",
        "Epitech Paris Bravo zappy 2026": "…Bravo…",
    },
    "two families": {
        SCHOOL("PAR", "group-1"): "…PAR…group-1",
        SCHOOL("PAR", "group-10"): "…PAR…group-10",
        SCHOOL("LYN", "group-1"): "…LYN…group-1",
        SCHOOL("LYN", "group-2"): "…LYN…group-2",
    },
    "people": {
        SCHOOL("PAR", "alice.martin"): "…alice.martin",
        SCHOOL("PAR", "alain.dupont"): "…alain.dupont",
    },
    "one word of 60 letters": {
        "W" * 30 + "a" + "W" * 29: "…a" + "W" * 15 + "…",
        "W" * 30 + "b" + "W" * 29: "…b" + "W" * 15 + "…",
    },
    "wide letters": {
        "北京大学计算机科学与技术系第一组": "…学与技术系第一组",
        "北京大学计算机科学与技术系第二组": "…学与技术系第二组",
    },
    "an accent": {
        SCHOOL("PAR", "Zoe\u0301"): "…zappy-Zoe\u0301",
        SCHOOL("PAR", "Zoe"): "…zappy-Zoe",
    },
}


class NameTests(SynchronousTestCase):
    def test_a_name_keeps_what_tells_it_from_the_others(self):
        for kind, labels in KINDS.items():
            self.assertEqual(short_names(labels), labels, kind)

    @settings(max_examples=20)
    @given(st.lists(st.text("ab-…#2组", min_size=1, max_size=30), unique=True), st.integers(8, 20))
    def test_any_names_that_differ_get_labels_that_differ_and_fit(self, names, width):
        labels = short_names(names + ["a" * n + "b" * (20 - n) for n in range(20)], width)
        self.assertEqual(len(set(labels.values())), len(labels))
        self.assertLessEqual(max(map(columns, labels.values())), width)

    def test_a_terminal_of_80_columns_has_a_line_for_each_bot(self):
        rows = [Standing(10, bot, 25.0, 8.3, 10, 0, 10, 0, None, 8, 1, 2) for bot in CLASS]
        output = io.StringIO()
        output.isatty = lambda: True
        with redirect_stdout(output), mock.patch.dict(os.environ, COLUMNS="80", TERM="dumb"):
            show_ranking(rows, ("won", "drawn", "lost", "forfeited"))
        self.assertRegex(output.getvalue(), r"Rating +Level +Won +Drawn +Lost +Forfeited +Flukes")
        self.assertRegex(output.getvalue(), r"10 +…group-07 +25.0 ± 8.3 +8 +10 +0 +10 +0 +3\n")
