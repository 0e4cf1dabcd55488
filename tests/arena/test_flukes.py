"""What the public pages say of levels, and of games that a crash or a head count decided."""

import csv
import json
from contextlib import closing

from twisted.trial.unittest import SynchronousTestCase

from tests.arena.events import BRACKET, bots
from tests.arena.made_up import by_crash, by_head_count, first_wins, played
from tests.helpers import scratch_folder
from zappy.arena.folder import TOURNAMENT, ResultsFolder
from zappy.arena.report.board import board_html
from zappy.arena.report.page import write_report
from zappy.arena.report.standings import verdict


class FlukeTests(SynchronousTestCase):
    def test_every_file_marks_them_and_counts_them_for_the_winner(self):
        plays = {"1-1-1": by_crash, "1-2-1": by_head_count, "1-3-1": first_wins}
        text = bots("ann", "bob", "cy") + "[[stage]]\ngames = 1"
        progress = played(self, text, lambda fixture: plays[fixture.key](fixture))
        with closing(ResultsFolder(folder := scratch_folder(self), TOURNAMENT)) as results:
            write_report(progress, results, False)

        def rows(name):
            return list(csv.reader((folder / name).read_text("utf-8-sig").splitlines()))

        self.assertEqual([r[-1] for r in rows("games.csv")], ["fluke", "crash", "head_count", ""])
        heading, ann, bob, cy = (row[-3:] for row in rows("standings.csv"))
        self.assertEqual(heading, ["level", "won_by_crash", "won_by_head_count"])
        self.assertEqual([ann, bob, cy], [["8", "1", "1"], ["8", "0", "0"], ["7", "0", "0"]])
        (stage,) = json.loads((folder / "results.json").read_text())["stages"]
        flukes = [game["fluke"] for each in stage["series"] for game in each["games"].values()]
        self.assertEqual(flukes, ["crash", "head_count", None])
        page = (folder / "index.html").read_text("utf-8")
        for words in (">by a crash<", ">by a head count<", "Decided by a crash."):
            self.assertEqual(page.count(words), 1, words)
        self.assertIn("A crash or a head count at level 1 decided every game that it won.", page)
        self.assertIn(b">by a crash<", board_html(progress, "1-2-1"))

    def test_the_verdict_says_when_one_decided_the_final(self):
        for play, ending in (
            (first_wins, "against bob."),
            (by_crash, "against bob. A crash decided it."),
            (by_head_count, "against bob. A head count at level 1 decided it."),
        ):
            said = verdict(played(self, bots("ann", "bob") + BRACKET, play))
            self.assertEqual(said, f"ann wins, 1–0 in the final {ending}")
