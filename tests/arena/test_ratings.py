import math

from hypothesis import given
from hypothesis import strategies as st
from twisted.trial.unittest import SynchronousTestCase

from tests.arena.events import game
from zappy.arena.ratings import SCALE, START, START_UNCERTAINTY, chance, outcomes_of, rate


def rated(games, names="AB"):
    return rate(names, outcomes_of(games))


class RatingTests(SynchronousTestCase):
    def test_twelve_wins_rate_above_the_eight_that_followed_them(self):
        ratings = rated([game("AB", "A")] * 12 + [game("AB", "B")] * 8)
        self.assertEqual([round(ratings[bot].mean, 1) for bot in "AB"], [26.2, 23.8])

    @given(st.lists(st.tuples(st.permutations("ABCD"), st.booleans()), max_size=20), st.data())
    def test_the_order_of_games_and_of_bots_changes_nothing(self, draws, data):
        games = [game(names[:2], names[0] if is_won else None) for names, is_won in draws]
        self.assertEqual(rated(games, "ABCD"), rated(data.draw(st.permutations(games)), "DCBA"))

    def test_many_games_give_the_lead_that_predicts_their_share_of_wins(self):
        ratings = rated([game("AB", "A")] * 3000 + [game("AB", "B")] * 1000)
        self.assertAlmostEqual(ratings["A"].mean - ratings["B"].mean, SCALE * math.log(3), places=1)
        self.assertLess(ratings["A"].uncertainty, 0.3)

    def test_an_unbeaten_bots_rating_is_where_the_games_and_the_start_balance(self):
        ratings = rated([game("AB", "A")] * 50)
        pull = 50 * (1 - chance(ratings["A"].mean - ratings["B"].mean)) / SCALE
        self.assertAlmostEqual(pull, (ratings["A"].mean - START) / START_UNCERTAINTY**2, places=4)

    def test_draws_move_nobody_and_a_bot_with_no_game_stays_unknown(self):
        ratings = rated([game("AB", None)] * 4, "ABC")
        self.assertEqual({rating.mean for rating in ratings.values()}, {START})
        self.assertAlmostEqual(ratings["C"].uncertainty, START_UNCERTAINTY)
        self.assertLess(ratings["A"].uncertainty, START_UNCERTAINTY * 0.6)

    def test_a_game_of_three_counts_as_one_for_each_and_orders_the_losers(self):
        self.assertEqual(
            list(outcomes_of([game("ABC", "C")])),
            [("A", "B", 1, 0.5), ("A", "C", 0, 0.5), ("B", "C", 0, 0.5)],
        )

    @given(st.lists(st.permutations("ABC"), max_size=30), st.integers(1, 5))
    def test_versions_without_a_game_move_no_rating_and_are_less_certain(self, draws, versions):
        outcomes = list(outcomes_of(game(names[:2], names[0]) for names in draws))
        line = ["A", *(f"A{number}" for number in range(versions))]
        before = rate("ABC", outcomes)
        after = rate([*line, "B", "C"], outcomes, dict(zip(line[1:], line, strict=False)))
        for name, rating in after.items():
            self.assertAlmostEqual(rating.mean, before[name[0]].mean, places=3)
        self.assertGreater(after[line[-1]].uncertainty, before["A"].uncertainty)

    def test_a_new_version_is_soon_rated_by_its_own_games(self):
        games = [game("AB", "B")] * 30 + [game("NB", "N")] * 30
        ratings = rate("ABN", outcomes_of(games), {"N": "A"})
        self.assertGreater(ratings["N"].mean - ratings["B"].mean, SCALE)
        self.assertLess(ratings["A"].mean - ratings["B"].mean, -SCALE)
