from collections import Counter
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st
from twisted.trial.unittest import SynchronousTestCase

from zappy.arena.report.statistics import sign_test, win_rate_interval
from zappy.arena.tournament.formats import FORMATS, Meeting, double_elimination, swiss, swiss_scores
from zappy.arena.tournament.plan import Stage
from zappy.arena.tournament.stages import _next_games


def referee(choose, played):
    def play(round_):
        for series in round_:
            series.games["only"] = SimpleNamespace(winner=choose(series.bots))
        played.extend(round_)

    return play


def field(size):
    return [f"bot{number:02}" for number in range(size)]


class FormatTests(SynchronousTestCase):
    @given(st.sampled_from(sorted(FORMATS)), st.integers(2, 20), st.randoms(use_true_random=False))
    def test_the_strongest_wins_from_any_seed_and_everybody_is_ranked(self, name, size, random):
        bots = random.sample(field(size), size)
        ranking = FORMATS[name](bots, referee(min, []), None)
        self.assertEqual((ranking[0], sorted(ranking)), ("bot00", field(size)))

    @given(st.integers(2, 20), st.randoms(use_true_random=False))
    def test_a_bracket_puts_everybody_but_the_winner_out_after_exactly_two_losses(
        self, size, random
    ):
        played = []
        ranking = double_elimination(field(size), referee(random.choice, played), None)
        losses = Counter(bot for series in played for bot in series.bots if bot != series.winner)
        self.assertEqual([losses[bot] for bot in ranking[1:]], [2] * (size - 1))
        self.assertLess(losses[ranking[0]], 2)

    @given(st.integers(6, 20), st.randoms(use_true_random=False))
    def test_swiss_has_no_rematch_and_no_second_bye(self, size, random):
        played = []
        swiss(field(size), referee(random.choice, played), 3)
        self.assertEqual(len({frozenset(series.bots) for series in played}), 3 * (size // 2))
        self.assertGreaterEqual(
            min(Counter(b for series in played for b in series.bots).values()), 2
        )

    def test_a_bye_is_a_win_in_the_swiss_table(self):
        played = []
        swiss(field(3), referee(min, played), 1)
        scores = swiss_scores(field(3), played).values()
        self.assertEqual([(each.points, each.byes) for each in scores], [(2, 0), (0, 0), (2, 1)])

    def test_a_best_of_five_plays_only_the_games_that_it_needs(self):
        for winners, more in (
            ("", 3),
            ("aaa", 0),
            ("aab", 1),
            ("aabb", 1),
            ("aa-", 1),
            ("aa--", 0),
            ("ab---", 0),
        ):
            games = {n: SimpleNamespace(winner=winner) for n, winner in enumerate(winners)}
            self.assertEqual(
                len(_next_games(Stage(best_of=5), Meeting("", ("a", "b"), games))), more, winners
            )

    def test_statistics_match_the_textbook(self):
        self.assertEqual([round(end, 3) for end in win_rate_interval(8, 10)], [0.490, 0.943])
        self.assertEqual(
            [sign_test(*split) for split in ((9, 1), (5, 5), (0, 0))], [22 / 1024, 1, 1]
        )
