import csv
import json
from collections import Counter

from twisted.trial.unittest import SynchronousTestCase

from tests.arena.events import BRACKET, PRINTED, Event, bots
from zappy.arena.report.page import REPORT_FILES
from zappy.arena.report.tables import stage_table

BROKEN = "[[bot]]\nname = '{}'\ncommand = './missing'\n"
SWISS = "[[stage]]\nformat = 'swiss'\ngames = 1\n"


def places(event):
    return {row["bot"]: row["place"] for row in json.loads(event.read("results.json"))["standings"]}


class ClaimTests(SynchronousTestCase):
    def drawn(self, text):
        self.event = Event(self, text)
        self.event.choose = lambda names: None
        return self.event.tournament()

    def test_bots_that_drew_everything_share_the_first_place(self):
        self.assertIn("No winner: ann, bob and cy are level.", self.drawn(bots("ann", "bob", "cy")))
        self.assertEqual(places(self.event), {"ann": 1, "bob": 1, "cy": 1})

    def test_a_drawn_final_says_that_seeding_decided_it(self):
        said = self.drawn(bots("ann", "bob") + BRACKET)
        self.assertIn("only as the better seed: the final against bob ended 0–0", said)
        self.assertIn("decided by seeding", self.event.read("index.html"))

    def test_a_cut_between_level_bots_is_put_down_to_seeding(self):
        self.drawn(bots("ann", "bob", "cy") + "[[stage]]\n" + BRACKET + "top = 2")
        self.assertIn("seeding alone let ann and bob go on", self.event.read("index.html"))

    def test_each_stage_has_its_own_table(self):
        event = Event(self, bots("di", "cy", "bob", "ann") + "[[stage]]\n" + BRACKET + "top = 2")
        event.tournament()
        league, bracket = (stage_table(each).rows for each in event.progress().stages)
        self.assertEqual(league[:2], [(1, "ann", ["3", "6"]), (2, "bob", ["2", "4"])])
        self.assertEqual(bracket, [(1, "ann", ["2", "–"]), (2, "bob", ["0", "Final"])])
        self.assertEqual(places(event), {"ann": 1, "bob": 2, "cy": 3, "di": 4})

    def test_the_report_stands_after_ctrl_c_and_names_no_winner(self):
        event = Event(self, bots("ann", "bob", "cy"))
        event.stop_after = 4
        self.assertRaises(KeyboardInterrupt, event.tournament)
        self.assertIn("Not finished: 4 of at least 6 games.", event.read("index.html"))
        self.assertNotIn("<script", event.read("index.html"))
        event.stop_after = None
        self.assertIn("6 games, 4 of them from an earlier run", event.tournament())

    def test_the_report_is_rewritten_after_each_game(self):
        event, seen = Event(self, bots("ann", "bob")), []
        event.choose = lambda names: seen.append(event.read("games.csv").count("game 1-"))
        event.tournament()
        self.assertEqual(seen, [0, 1])

    def test_broken_bots_lose_without_playing_and_change_no_rating(self):
        event = Event(self, BROKEN.format("al") + BROKEN.format("bo") + bots("cy", "di"))
        said = event.tournament()
        self.assertIn("al forfeits its games: there is no file ./missing", said)
        self.assertEqual(list(event.played.values()), [["cy", "di"], ["di", "cy"]])
        self.assertEqual(places(event), {"cy": 1, "di": 2, "al": 3, "bo": 3})
        rows = {row["bot"]: row for row in json.loads(event.read("results.json"))["standings"]}
        self.assertEqual([rows["al"][key] for key in ("rating", "drawn", "forfeited")], [25, 0, 6])
        self.assertLess(rows["di"]["rating"], 25)
        self.assertNotIn(str(event.folder), event.read("index.html"))

    def test_printed_lines_are_published_only_when_asked(self):
        for heading, is_asked in (("", False), ("publish_output = true\n", True)):
            event = Event(self, heading + bots("ann", "bob"))
            event.tournament()
            published = "".join(map(event.read, REPORT_FILES))
            found = (PRINTED in published, '.log"' in event.read("index.html"))
            self.assertEqual((*found, event.jobs[0].record_output), (is_asked,) * 3)


class BrokenBotTests(SynchronousTestCase):
    def test_a_bye_gives_a_broken_bot_nothing(self):
        event = Event(self, f"{bots(*'abcd')}{BROKEN.format('z')}{SWISS}rounds = 1")
        event.choose = lambda names: None
        self.assertIn("No winner: a, b, c and d are level.", event.tournament())
        last = stage_table(event.progress().stages[0]).rows[-1]
        self.assertEqual(last, (5, "z", ["0", "0", "0", "1"]))

    def test_in_every_format_it_is_placed_behind_all_that_play_whatever_its_seed(self):
        for stages in (
            f"{SWISS}rounds = 1",
            SWISS,
            BRACKET,
            f"{SWISS}rounds = 1\n{BRACKET}top = 4",
        ):
            for first, last in ((BROKEN.format("z"), ""), ("", BROKEN.format("z"))):
                event = Event(self, first + bots(*"abcd") + last + stages)
                event.tournament()
                self.assertEqual([b for b, place in places(event).items() if place == 5], ["z"])

    def test_it_takes_nobodys_place_in_a_first_stage_with_a_cut(self):
        event = Event(self, BROKEN.format("z") + bots(*"abc") + BRACKET + "top = 2")
        event.tournament()
        self.assertEqual(event.progress().stages[0].bots, ["a", "b"])

    def test_it_gets_no_bye_in_a_bracket(self):
        event = Event(self, BROKEN.format("z") + bots(*"ab") + BRACKET)
        event.tournament()
        self.assertEqual(event.progress().stages[0].meetings[0].bots, ("b", "z"))

    def test_a_bot_that_never_joins_a_game_keeps_no_point_from_its_bye(self):
        event = Event(self, f"{bots(*'abz')}{SWISS}rounds = 2")
        event.never_join = {"z"}
        event.tournament()
        self.assertEqual(stage_table(event.progress().stages[0]).rows[-1][:2], (3, "z"))
        self.assertEqual(stage_table(event.progress().stages[0]).rows[-1].figures[0], "0")


class FreeForAllTests(SynchronousTestCase):
    def play(self, names, keys):
        event = Event(self, f"{bots(*names)}[[stage]]\nformat = 'free-for-all'\n{keys}")
        event.tournament()
        return event

    def test_each_bot_has_every_side_of_one_map(self):
        event = self.play("cab", "")
        self.assertEqual(["".join(each) for each in event.played.values()], ["cab", "abc", "bca"])
        self.assertEqual(len({job.seed for job in event.jobs}), 1)
        self.assertEqual(
            stage_table(event.progress().stages[0]).rows,
            [(1, "a", ["1.00", "3"]), (2, "b", ["0.50", "0"]), (3, "c", ["0.00", "0"])],
        )
        row = next(csv.DictReader(event.read("games.csv").splitlines()))
        self.assertEqual((row["first"], row["second"], row["team 3"]), ("c", "a", "b"))

    def test_everybody_plays_each_round_in_even_groups_that_change(self):
        event = self.play("abcdefghij", "teams = 4\nrounds = 2\ngames = 1")
        groups = list(event.played.values())
        self.assertEqual(sorted(map(len, groups)), [3, 3, 3, 3, 4, 4])
        self.assertEqual(set(Counter(bot for group in groups for bot in group).values()), {2})
        self.assertEqual(len(set(map(frozenset, groups))), 6)
