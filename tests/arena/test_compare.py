"""`zappy compare`, and the statistics of `zappy match --games`."""

import json
import random
import signal
import subprocess
from collections import Counter

from twisted.trial.unittest import SynchronousTestCase

from tests.arena.events import game
from tests.arena.game_clock.bots import JOIN
from tests.helpers import scratch_folder
from tests.processes import Program, call
from zappy.arena.compare.sequential import interval
from zappy.arena.compare.verdict import Judge, Showing, Verdict
from zappy.arena.report.match_text import describe_game, on_shared_rituals
from zappy.arena.report.statistics import summarise

MAX_UNITS = 30_000


def won(units):
    return Showing(True, round(units), 8, 6, round(units))


def stalled(level):
    return Showing(False, MAX_UNITS, level, 2, 1000)


def judged(draw_pair, most=300):
    judge = Judge(MAX_UNITS)
    for pairs in range(1, most + 1):
        judge.add(*draw_pair())
        if judge.verdict is not Verdict.UNDECIDED:
            return judge.verdict, pairs
    return Verdict.UNDECIDED, most


class JudgeTests(SynchronousTestCase):
    def setUp(self):
        self.dice = random.Random(1)

    def erratic(self, speed=1):
        if self.dice.random() < 0.2:
            return stalled(self.dice.randint(2, 7))
        return won(self.dice.lognormvariate(9, 0.2) / speed)

    def test_equal_bots_are_seldom_called_different_though_every_pair_is_looked_at(self):
        runs = [judged(lambda: (self.erratic(), self.erratic()), 100)[0] for _ in range(150)]
        self.assertLessEqual(runs.count(Verdict.BETTER) + runs.count(Verdict.WORSE), 150 * 0.05)

    def test_a_plain_gap_is_known_after_a_few_pairs_on_either_side(self):
        self.assertEqual(judged(lambda: (stalled(3), stalled(4))), (Verdict.BETTER, 8))
        self.assertEqual(judged(lambda: (won(29_000), stalled(7))), (Verdict.WORSE, 8))

    def test_the_same_games_make_no_difference(self):
        self.assertEqual(judged(lambda: 2 * [self.erratic()]), (Verdict.NO_DIFFERENCE, 50))

    def test_slight_gains_on_most_seeds_do_not_outweigh_losing_the_rest(self):
        news = iter([stalled(5), *4 * [won(6900)]] * 60)
        self.assertEqual(judged(lambda: (won(7000), next(news)))[0], Verdict.WORSE)

    def test_an_interval_holds_the_true_difference_and_is_unknown_for_a_few_pairs(self):
        runs = ([self.dice.gauss(500, 300) for _ in range(20)] for _ in range(20))
        ends = Counter(0 < low < 500 < high < 1000 for low, high in map(interval, runs))
        self.assertEqual(ends, {True: 20})
        self.assertIsNone(interval([1, 2, 3]))
        self.assertEqual(interval([1], limit=1)[1], 1)


class SeriesTests(SynchronousTestCase):
    def test_the_games_of_one_map_are_one_trial(self):
        summary = summarise("ab", [game(("a", "b"), "a", seed // 2) for seed in range(8)])
        self.assertEqual((summary.maps, summary.p_value, summary.significant), (4, 0.125, False))
        self.assertAlmostEqual(summary.bots[0].interval[0], 0.51, places=2)

    def test_a_win_at_the_losers_level_says_what_told_them_apart(self):
        result = game(("a", "b"), "a", 1)
        self.assertTrue(next(describe_game(result, "out")).endswith("(seed 1)"))
        result.teams[0].level, result.teams[0].players_at_level = result.teams[1].level, 2
        self.assertIn("the same level, with more players", next(describe_game(result, "out")))

    def test_rituals_that_teams_share_are_told_unless_chance_explains_them(self):
        result = game(("a", "b"), "a", 1)
        for result.rituals, result.shared_rituals, is_told in ((7, 6, True), (90, 2, False)):
            self.assertEqual(bool(list(on_shared_rituals([result]))), is_told)


class CommandTests(SynchronousTestCase):
    #: With a stone under its feet, a bot that calls the ritual is at level 2 within the game.
    FLAGS = ("--max-units", 310, "--script", "stone.txt", "--teammates", "own", "--seed", 1)

    def setUp(self):
        self.folder = scratch_folder(self)
        (self.folder / "stone.txt").write_text("0 /tp 0 1 1\n0 /setTile linemate 1 1 1\n")

    def write_bot(self, command):
        code = f"#!/usr/bin/env python3\n{JOIN}while ask({command!r}): pass\n"
        (self.folder / "main.py").write_text(code)
        (self.folder / "Makefile").write_text("zappy_ai:\n\tinstall main.py zappy_ai\n")

    def git(self, *words):
        who = ("-c", "user.name=A", "-c", "user.email=a@example.org")
        subprocess.run(["git", *who, *words], cwd=self.folder, check=True, capture_output=True)

    def test_a_working_copy_that_is_worse_than_its_commit_fails_and_its_worst_seed_opens(self):
        self.write_bot("Incantation")
        for words in (["init"], ["add", "."], ["commit", "-m", "first"]):
            self.git(*words)
        self.write_bot("Left")
        done = call("zappy", "compare", "HEAD", ".", *self.FLAGS, "--json", cwd=self.folder)
        self.assertEqual(done.returncode, 1, done.stderr)
        answer = json.loads(done.stdout)
        self.assertEqual((answer["verdict"], answer["pairs"]), ("worse", 8))
        self.assertEqual(answer["measures"]["level"]["difference"], -1)
        self.assertIn("Playing from seed 1", done.stderr)
        kept = {str(p.relative_to(self.folder)) for p in self.folder.glob("zappy-results/*/seed-*")}
        self.assertEqual(kept, {each["folder"] for each in answer["results"]} - {None})
        replay = f"{answer['worst_seeds'][0]['folder']}/new.zr"
        report = call("zappy", "replay", "explain", replay, cwd=self.folder).stdout
        self.assertRegex(report, r"\$ zappy match \S+/new.toml .* --seed \d .*--stop-at \d")

    def test_beside_a_file_a_ref_means_that_file_and_one_that_does_not_play_is_no_verdict(self):
        (self.folder / "my bot.py").write_text("async def play(player): pass\nraise OSError('old')")
        for words in (["init"], ["add", "."], ["commit", "-m", "first"]):
            self.git(*words)
        (self.folder / "my bot.py").write_text("async def play(player): await player.left()")
        done = call("zappy", "compare", "HEAD", "my bot.py", "--jobs", 1, cwd=self.folder)
        self.assertEqual(done.returncode, 84)
        self.assertRegex(done.stderr, "the old version does not play.*OSError: old")

    def test_ctrl_c_gives_the_answer_so_far(self):
        flags = ("--max-units", 10, "--out", self.folder / "out", "--json")
        run = Program(self, "zappy", "compare", "idle", "idle", *flags)
        run.expect("Playing from seed")
        run.process.send_signal(signal.SIGINT)
        self.assertEqual(run.finish(), 130)
        answer = json.loads(run.output[run.output.index("{") :])
        self.assertEqual((answer["verdict"], answer["interrupted"]), ("undecided", True))

    def test_what_names_no_version_or_two_is_refused(self):
        self.write_bot("Left")
        for words in (["init", "-b", "main.py"], ["add", "."], ["commit", "-m", "first"]):
            self.git(*words)
        for text, why in (("HEAD~1", "git knows no such commit"), ("main.py", "is a git ref too")):
            done = call("zappy", "compare", text, ".", cwd=self.folder)
            self.assertEqual(done.returncode, 84)
            self.assertIn(why, done.stderr)
