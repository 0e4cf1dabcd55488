"""Who is out of a match, and who has won, from facts alone."""

from twisted.trial.unittest import SynchronousTestCase

from zappy.arena.match.job import MatchRules
from zappy.arena.match.play.referee import Referee, TeamFacts
from zappy.arena.match.play.troubles import GameTime
from zappy.programs.supervision.supervised import ProgramCrash

PLAYING = TeamFacts(players=1, running=1)
SEGFAULT = ProgramCrash("one of its processes was killed by SIGSEGV", ["last words"], is_exit=True)
TRACEBACK = ProgramCrash("it printed a Python traceback", ["KeyError"], is_exit=False)


def at(seconds):
    return GameTime(seconds, int(seconds * 100))


class RefereeTests(SynchronousTestCase):
    def start(self, teammates="own", joined=True):
        self.referee = Referee({"red": teammates, "blue": "own"}, MatchRules(max_processes=5))
        self.red = self.referee.teams["red"]
        first = self.review(0, TeamFacts(free_slots=3), TeamFacts(free_slots=3))
        self.referee.teams["blue"].player_joined()
        if joined:
            self.red.player_joined()
            self.review(0, PLAYING._replace(running=3))
        return first

    def review(self, seconds, red, blue=PLAYING):
        return self.referee.review({"red": red, "blue": blue}, at(seconds))

    def test_a_bot_is_started_once_or_once_for_each_slot(self):
        self.assertEqual(self.start().starts, ["red", "blue"])
        self.assertEqual(self.review(1, PLAYING._replace(free_slots=2)).starts, [])
        self.assertEqual(self.start("per-slot").starts, ["red"] * 3 + ["blue"])
        self.assertEqual(self.review(1, TeamFacts(1, free_slots=2, running=3)).starts, [])
        self.assertEqual(self.review(2, TeamFacts(1, free_slots=9, running=3)).starts, ["red"] * 2)

    def test_a_bot_that_was_only_found_to_be_per_slot_may_take_its_first_egg_itself(self):
        egg = TeamFacts(3, free_slots=1, running=3)
        for takes_it in (True, False):
            self.start("found-per-slot")
            self.red.player_joined(), self.red.player_joined()
            self.assertEqual(self.review(5, egg), ([], [], True, None, True))
            if takes_it:
                self.red.player_joined()
            self.assertEqual(self.review(6, egg), (["red"] * (not takes_it), [], True, None, False))

    def test_starts_that_bring_no_player_come_to_an_end(self):
        self.start("per-slot", joined=False)
        decision = self.review(1, TeamFacts(free_slots=3, exits=[84]))
        self.assertEqual((decision.starts, decision.ending), ([], "forfeit"))
        self.assertEqual(self.red.forfeit, "it never connected, and exited with status 84")

    def test_the_game_waits_for_a_team_that_may_yet_join(self):
        for last_try, why in (
            (None, "it never connected in 15 s of the game's clock"),
            ("asked for 'Team1'", "it never joined its team 'red': it asked for 'Team1'"),
        ):
            self.start(joined=False)
            facts = TeamFacts(free_slots=3, running=1, last_try=last_try)
            self.assertEqual(self.review(15, facts)[:4], ([], [], False, None))
            self.assertEqual(self.review(16, facts)[:4], ([], ["red"], True, "forfeit"))
            self.assertEqual(self.red.forfeit, why)

    def test_a_team_with_no_player_is_out_once_nothing_can_bring_one(self):
        for facts, seconds, why in (
            (TeamFacts(free_slots=1), 0, "and no process left"),
            (TeamFacts(running=1), 0, "and no free slot left"),
            (
                TeamFacts(eggs=1, running=1),
                2.1,
                "left, and took no free slot in 2 s of the game's clock",
            ),
        ):
            self.start()
            self.red.died_at = at(10)
            self.assertEqual(self.review(10, facts).ending is None, seconds > 0)
            self.assertEqual(self.review(10 + seconds, facts).ending, "forfeit")
            self.assertEqual(
                self.red.forfeit, f"its last player starved, so it had no player {why}"
            )

    def test_nothing_is_decided_while_the_last_team_is_in_doubt(self):
        self.start()
        lingering = TeamFacts(free_slots=1, running=1)
        self.assertEqual(self.review(10, TeamFacts(), lingering)[:4], ([], ["red"], False, None))
        self.assertEqual(
            self.review(13, TeamFacts(), lingering)[:4], ([], ["blue"], True, "all_out")
        )

    def test_the_first_crash_is_named_at_the_unit_at_which_it_took_a_player(self):
        self.start()
        self.red.crashed(TRACEBACK, at(4))
        self.red.troubles.player_hung_up(at(5))
        self.red.crashed(SEGFAULT, at(5.2))
        self.red.crashed(TRACEBACK, at(6))
        self.review(7, PLAYING._replace(fault="it used more than 9 MiB"))
        trouble = f"{SEGFAULT.what} at unit 500"
        forfeit = f"{trouble}; then it used more than 9 MiB"
        self.assertEqual(self.red.fate[:3], (forfeit, trouble, ["last words"]))

    def test_an_exit_on_being_told_of_death_is_no_crash(self):
        self.start()
        self.red.died_at = at(5)
        self.red.crashed(SEGFAULT, at(5.5))
        self.assertIsNone(self.red.fate.trouble)

    def test_only_waiting_that_is_not_excused_counts_against_a_team(self):
        self.start()
        self.assertFalse(self.referee.waited({"red"}, 1000, excused=500))
        self.assertTrue(self.referee.waited({"red"}, 101, excused=0))
        self.review(1, PLAYING)
        self.assertEqual(self.red.forfeit, "it kept the game waiting for more than 600 s")

    def test_a_forfeit_ranks_below_any_standing_and_equals_draw(self):
        self.start()
        self.assertEqual(self.referee.end("unit_limit", {"red": (3, 1), "blue": (2, 6)}), "red")
        self.assertIsNone(self.referee.end("unit_limit", {"red": (2, 6), "blue": (2, 6)}))
        self.assertIsNone(self.referee.end("unit_limit", {"red": (7, 6)}))
        self.red.rule_out("it ran away")
        self.assertEqual(self.referee.end("forfeit", {"red": (7, 6), "blue": (1, 1)}), "blue")
