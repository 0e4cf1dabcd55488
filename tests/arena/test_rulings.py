import json

from twisted.trial.unittest import SynchronousTestCase

from tests.arena.events import BRACKET, Event, bots
from zappy.base.errors import UserError


class RulingTests(SynchronousTestCase):
    def setUp(self):
        self.event = Event(self, bots("ann", "bob", "cy", "di") + BRACKET)
        self.assertIn("ann wins, 1–0 in the final against bob.", self.event.tournament())

    def overrule(self, key, winner, reason="a <late> start"):
        return self.event.tournament("--overrule", key, "--winner", winner, "--reason", reason)

    def refusal(self, *flags):
        return str(self.assertRaises(UserError, self.event.tournament, *flags))

    def test_later_rounds_follow_an_overruled_game(self):
        said = self.overrule("1-1-1", "di")
        progress = self.event.progress()
        upper = [each.bots for each in progress.stages[0].meetings if each.round == "Upper round 2"]
        self.assertEqual(upper, [("bob", "di")])
        self.assertIn("these games no longer count: 1-3-1, 1-4-1, 1-5-1", said)
        self.assertEqual(self.event.played["1-3-1.2"], ["ann", "cy"])
        self.assertEqual(progress.results["1-1-1"].winner, "di")
        self.assertEqual(progress.record.games["1-1-1"].winner, "ann")
        page = self.event.read("index.html")
        for words in ("was overruled", "a &lt;late&gt; start", "Games that do not count"):
            self.assertIn(words, page)
        (ruling,) = json.loads(self.event.read("results.json"))["rulings"]
        self.assertEqual((ruling["game"], ruling["reason"]), ("1-1-1", "a <late> start"))

    def test_undoing_a_ruling_brings_the_first_games_back_unplayed(self):
        before = list(self.event.progress().results)
        self.overrule("1-1-1", "di")
        self.overrule("1-1-1", "ann", "on appeal")
        self.assertEqual((self.event.jobs, list(self.event.progress().results)), ([], before))

    def test_a_game_is_played_again_on_its_map_and_with_its_sides(self):
        first = self.event.progress().results["1-2-1"]
        self.event.tournament("--again", "game 1-2-1")
        self.assertEqual(self.event.played, {"1-2-1.2": ["bob", "cy"]})
        self.assertEqual(self.event.jobs[0].seed, first.seed)
        self.assertIn('played again, as <a href="#game-1-2-1.2">', self.event.read("index.html"))

    def test_each_further_again_plays_the_game_once_more(self):
        for number in (2, 3, 4):
            self.event.tournament("--again", "1-2-1")
            self.assertEqual(list(self.event.played), [f"1-2-1.{number}"])

    def test_a_final_that_is_lost_the_second_time_calls_for_a_second_final(self):
        self.event.choose = max
        self.assertIn("bob wins", self.event.tournament("--again", "1-6-1"))
        self.assertEqual(list(self.event.played), ["1-6-1.2", "1-7-1"])

    def test_the_same_command_goes_on_after_ctrl_c_and_rules_once(self):
        self.event.stop_after = 0
        self.assertRaises(KeyboardInterrupt, self.event.tournament, "--again", "1-2-1")
        self.assertIn("is to be played again", self.event.read("index.html"))
        self.event.stop_after = None
        self.assertIn("an earlier run, which broke off", self.event.tournament("--again", "1-2-1"))
        for _ in range(2):
            self.overrule("1-6-1", "ann")
        rulings = self.event.progress().record.rulings
        self.assertEqual([each.kind for each in rulings], ["again", "overrule"])

    def test_a_final_that_is_ruled_a_draw_goes_by_seeding_and_says_so(self):
        said = self.event.tournament("--overrule", "1-6-1", "--draw", "--reason", "power cut")
        self.assertIn("ann is placed first only as the better seed", said)

    def test_a_mistaken_ruling_is_refused_and_not_stored(self):
        self.event.tournament("--again", "1-2-1")
        why = ("--reason", "x")
        for flags, cause in (
            (("--again", "9-1-1"), "no game '9-1-1' has been played"),
            (("--overrule", "1-2-1", "--draw", *why), "no longer counts"),
            (("--overrule", "1-1-1", "--winner", "bob", *why), "was between ann and di"),
            (("--overrule", "1-1-1", "--winner", "di"), "needs --reason"),
            (("--overrule", "1-1-1", "--draw", "--reason", "a\nb"), "one line"),
            (("--winner", "di"), "go with --overrule"),
        ):
            self.assertIn(cause, self.refusal(*flags))
        self.assertEqual(len(self.event.progress().record.rulings), 1)
