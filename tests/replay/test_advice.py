"""`replay explain` on teams that each have one weakness."""

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import Table, scratch_folder
from zappy.replay.explain.accounts import column_totals, table_of
from zappy.replay.explain.advice import best_changes
from zappy.replay.explain.comparison import compare
from zappy.replay.explain.obstacles import DelayCause
from zappy.replay.explain.reading import GameReading
from zappy.replay.explain.report import explain_game
from zappy.replay.reader import Replay

NEST, AWAY = (1, 1), (5, 5)


class Games(SynchronousTestCase):
    def begin(self, **settings):
        self.path = scratch_folder(self) / "game.zr"
        self.table = Table(record=self.path, teams=("red", "blue"), **settings)
        return self.table

    def repeat(self, command, units, *peers, every=7):
        for _ in range(units // every):
            for peer in peers:
                peer.send(command)
            self.table.wait(every)

    def ritual(self, peer):
        peer.send("Incantation")
        self.table.wait(300)

    def end(self):
        self.table.server.finish()
        return Replay(self.path)

    def pair_of_level_2(self, apart=False):
        table = self.begin()
        table.put(NEST, linemate=1, deraumere=1, sibur=1)
        return table.join(at=NEST, level=2), table.join(at=AWAY if apart else NEST, level=2)


class AdviceTests(Games):
    def assert_advised(self, cause, cost, unit, evidence):
        replay = self.end()
        game = GameReading(replay)
        ledger, (first, *others) = game.ledgers["red"], best_changes(game, "red")
        self.assertEqual((first.cause, first.unit), (cause, unit))
        self.assertAlmostEqual(first.cost, cost, delta=3)
        self.assertIn(evidence, " ".join([first.evidence, *first.more]))
        self.assertEqual([each for each in others if each.cost > cost / 2], [])
        total = sum(column_totals(table_of(ledger)))
        self.assertEqual(total, replay.duration // 1000)

    def test_a_team_without_a_weakness_gets_no_advice(self):
        self.ritual(self.pair_of_level_2()[0])
        self.assertIn("No one change", "\n".join(explain_game(self.end())))

    def test_it_finds_no_stone(self):
        self.repeat("Forward", 140, self.begin().join())
        self.assert_advised(DelayCause.STONES_NOT_FOUND, 140, 0, "lacked 1 linemate")

    def test_it_keeps_the_stone_in_its_pocket(self):
        self.begin().put(NEST, linemate=1)
        peer = self.table.join(at=NEST)
        self.repeat("Take linemate", 7, peer)
        self.repeat("Left", 140, peer)
        self.assert_advised(DelayCause.STONES_NOT_LAID, 140, 7, "1,1 lacked 1 linemate")

    def test_it_never_calls_the_ritual(self):
        self.repeat("Left", 140, *self.pair_of_level_2())
        self.assert_advised(DelayCause.RITUAL_NOT_CALLED, 140, 0, "had all that a ritual needs")

    def test_waiting_for_more_players_than_needed_is_not_a_failure_to_call(self):
        peers = [*self.pair_of_level_2(), self.table.join(at=AWAY, level=2)]
        self.repeat("Left", 140, *peers)
        self.table.console("/tp 2 1 1")
        self.ritual(peers[0])
        evidence = (
            "3 players of level 2 (it later raised a group that large; the ritual needs only 2)"
        )
        self.assert_advised(DelayCause.PLAYERS_APART, 140, 0, evidence)

    def test_the_player_whom_the_others_wait_for_is_named_with_the_food_it_took(self):
        peers = [*self.pair_of_level_2(), self.table.join(at=AWAY, level=2)]
        self.table.put(AWAY, food=2)
        self.repeat("Take food", 14, peers[2])
        self.repeat("Left", 126, *peers)
        self.table.console("/tp 2 1 1")
        self.ritual(peers[0])
        evidence = "until unit 140, when only #2 was still away, and had taken 2 food meanwhile"
        self.assert_advised(DelayCause.PLAYERS_APART, 126, 0, evidence)

    def test_its_players_do_not_meet(self):
        self.repeat("Left", 140, *self.pair_of_level_2(apart=True))
        self.assert_advised(DelayCause.PLAYERS_APART, 140, 0, "no tile had 2 players")

    def test_it_plays_alone(self):
        self.repeat("Left", 140, self.begin().join(level=4))
        self.assert_advised(DelayCause.TOO_FEW_PLAYERS, 140, 0, "1 of the 4 players")

    def test_one_player_runs_ahead(self):
        self.repeat("Left", 140, self.begin().join(level=2), self.table.join())
        self.assert_advised(DelayCause.PLAYERS_BEHIND, 140, 0, "1 of the 2 players of level 2")

    def test_it_hoards_food(self):
        self.begin().put(NEST, food=50)
        self.repeat("Take food", 280, self.table.join(at=NEST))
        self.assert_advised(DelayCause.FOOD, 280, 280, "took food while it had 49")

    def test_food_that_it_needs_is_not_held_against_it(self):
        self.begin().put(NEST, food=50, linemate=1)
        peer = self.table.join(at=NEST)
        self.table.console("/setInventory 0 food 1")
        self.repeat("Take food", 56, peer)
        self.ritual(peer)
        self.assertEqual(best_changes(GameReading(self.end()), "red"), [])

    def test_it_connects_its_teammates_late(self):
        self.begin().put(NEST, linemate=1)
        self.repeat("Left", 140, leader := self.table.join(at=NEST))
        self.table.join(at=NEST)
        self.ritual(leader)
        self.assert_advised(DelayCause.TOO_FEW_PLAYERS, 140, 0, "1 of the 2 players")

    def test_stones_for_later_rituals_count_as_finding_stones(self):
        self.begin().put(NEST, linemate=1, sibur=10)
        self.repeat("Take sibur", 70, peer := self.table.join(at=NEST))
        self.ritual(peer)
        self.assert_advised(DelayCause.STONES_NOT_FOUND, 70, 7, "found a sibur")

    def test_it_sleeps_between_commands(self):
        self.repeat("Forward", 420, self.begin().join(), every=42)
        self.assert_advised(DelayCause.NO_COMMAND, 315, 7, "no command for 35.0 units")

    def test_it_takes_what_is_not_there(self):
        self.repeat("Take sibur", 140, self.begin().join())
        self.assert_advised(DelayCause.REFUSED_COMMAND, 140, 7, "Take sibur: there is none")

    def test_its_ritual_is_spoiled(self):
        for team, command, cause in (
            ("red", "Take sibur", DelayCause.SPOILED_BY_TEAMMATE),
            ("blue", "Eject", DelayCause.SPOILED_BY_OPPONENT),
        ):
            caller, _ = self.pair_of_level_2()
            self.table.join(team, at=NEST).send(command)
            self.ritual(caller)
            self.assert_advised(cause, 300, 0, f"#2 of {team}")

    def test_its_partner_starves(self):
        caller, _ = self.pair_of_level_2()
        self.table.console("/setInventory 1 food 1", "/noFood false")
        self.table.wait(126)
        self.repeat("Left", 700, caller)
        self.assert_advised(DelayCause.PLAYERS_STARVED, 700, 126, "1 of the 2 players")

    def test_a_team_that_died_out_is_shown_its_first_costly_death(self):
        first, _ = self.pair_of_level_2()
        self.table.join()
        foods = (f"/setInventory {number} food {food}" for number, food in enumerate((3, 2, 1)))
        self.table.console(*foods, "/noFood false")
        self.repeat("Left", 350, first)
        self.table.wait(50)
        self.assertEqual(
            list(explain_game(self.end()))[3:5],
            [
                "  1. Keep your players fed: all 378 units were lost.",
                "     Look at unit 252: #1 starved at level 2; "
                "the last player was gone at unit 378.",
            ],
        )

    def test_thinking_that_a_lockstep_game_hides_is_priced(self):
        for seconds, is_told in ((1 / 8, True), (1 / 128, False)):
            peer = self.begin(clock="lockstep", start_ms=0, clients=1).join()
            self.table.server.clock.stop_waiting_for("blue")
            for _ in range(20):
                self.table.reactor.advance(seconds)
                peer.send("Left")
                self.table.reactor.advance(0)
            text = "\n".join(explain_game(self.end()))
            self.assertEqual("would cost about 80 more units" in text, is_told, text)
            self.assertEqual("school" in text, is_told)

    def test_deaths_of_one_kind_are_one_line(self):
        table = self.begin()
        for _ in range(6):
            table.join()
        table.console(*(f"/setInventory {n} food 1" for n in range(6)), "/noFood false")
        table.wait(130)
        lines = list(explain_game(self.end()))
        self.assertEqual(lines[3], "  1. Keep your players fed: all 126 units were lost.")
        (deaths,) = (line for line in lines if "starved; team" in line)
        self.assertIn("and 5 more like it", deaths)

    def failures(self):
        lines = list(explain_game(self.end()))
        return lines[lines.index("Failed rituals") + 1 : lines.index("Deaths") - 1]

    def test_each_of_two_overlapping_rituals_is_blamed_on_what_happened_during_it(self):
        caller, _ = self.pair_of_level_2()
        beginner, thief = self.table.join(at=NEST), self.table.join("blue", at=NEST, level=3)
        caller.send("Incantation")
        self.repeat("Take sibur", 7, thief)
        self.table.wait(3)
        beginner.send("Incantation")
        self.repeat("Take linemate", 7, thief)
        self.table.wait(300)
        first, second = (line.split("; ")[1:] for line in self.failures())
        theft = "#3 of blue took a linemate at unit 17"
        self.assertEqual(first, ["#3 of blue took a sibur at unit 7", theft])
        self.assertEqual(second, [theft])

    def test_only_the_theft_that_left_a_ritual_short_is_named_after_any_number_of_others(self):
        table = self.begin()
        table.put(NEST, linemate=3, sibur=21)
        caller = table.join(at=NEST)
        mate, thief = table.join(at=NEST, level=3), table.join("blue", at=NEST, level=3)
        caller.send("Incantation")
        self.repeat("Take sibur", 21 * 7, thief)
        self.repeat("Take linemate", 14, mate)
        self.repeat("Take linemate", 7, thief)
        table.wait(300)
        (failure,) = self.failures()
        self.assertEqual(failure.split("; ")[1:], ["#2 of blue took a linemate at unit 168"])
        causes = GameReading(Replay(self.path)).ledgers["red"].failed_rituals
        self.assertEqual(list(+causes), [DelayCause.SPOILED_BY_OPPONENT])

    def test_a_command_that_is_under_way_at_the_end_is_not_idling(self):
        peer = self.begin().join()
        self.table.wait(10)
        peer.send("Fork")
        self.table.wait(30)
        busy, idle = (line.split(None, 1)[1] for line in list(explain_game(self.end()))[-2:])
        self.assertEqual((busy, idle), ("30  unfinished commands", "10  idle"))

    def test_false_starts_are_one_line_while_the_same_thing_lacks(self):
        caller, _ = self.pair_of_level_2(apart=True)
        self.repeat("Incantation", 14, caller)
        self.table.join(at=NEST, level=2)
        self.repeat("Take sibur", 7, caller)
        self.repeat("Incantation", 7, caller)
        players, stones = self.failures()
        self.assertIn("found 1 (and 1 more like it", players)
        self.assertTrue(stones.endswith("1 sibur short"), stones)


class DecisiveTests(Games):
    """A team of six, with one fault that keeps it from winning."""

    def six(self, **settings):
        self.begin(**settings)
        return [self.table.join(at=(n, n), level=2) for n in range(6)]

    def changes(self, replay=None):
        changes = best_changes(GameReading(replay or self.end()), "red")
        return ["\n".join([each.title, each.evidence, *each.more]) for each in changes]

    def test_players_that_hang_come_first_with_the_lines_that_they_got(self):
        talker, *others = self.six()
        for peer in (talker, *others):
            peer.send("Broadcast hi" if peer is talker else "Left")
        self.repeat("Take food", 1400, talker)
        (first, *rest) = self.changes()
        self.assertIn("#1 #2 #3 #4 #5 fell silent for good: 5 of its 6", first)
        self.assertRegex(first, r"> Left\n.*< message \d, hi\n.*< ok\n.*together with a message")
        self.assertNotIn("food", "".join(rest))

    def test_no_cause_is_given_for_a_silence_that_the_wire_does_not_explain(self):
        quiet, *others = self.six()
        quiet.send("Left")
        self.repeat("Left", 1400, *others)
        first = self.changes()[0]
        self.assertIn("#0 fell silent", first)
        self.assertNotIn("message", first)

    def test_a_follower_that_waits_for_its_ritual_has_not_fallen_silent(self):
        caller, _ = self.pair_of_level_2()
        self.repeat("Left", 1400, caller)
        self.ritual(caller)
        self.assertNotIn("silent", "".join(self.changes()))

    def test_one_that_starves_and_leaves_five_comes_first(self):
        peers = self.six()
        self.table.console(*(f"/setInventory {n} food {1 if n == 4 else 50}" for n in range(6)))
        self.table.console("/noFood false")
        self.repeat("Left", 126, *peers)
        self.repeat("Left", 700, *peers[:4], peers[5])
        first = self.changes()[0]
        self.assertIn("for its last 700 units it could not win", first)
        self.assertIn("#4 starved at level 2 (it never took food), which left 5", first)

    def test_a_loss_that_was_made_good_is_not_held_against_it(self):
        peers = self.six(clients=7)
        peers.pop().hang_up()
        self.repeat("Left", 70, *peers)
        self.repeat("Left", 700, *peers, self.table.join())
        self.assertNotIn("could not win", "".join(self.changes()))

    def test_many_ejections_are_among_the_three(self):
        peers, rival = self.six(), self.table.join("blue", at=AWAY)
        self.table.put((0, 0), food=99)
        for _ in range(18):
            self.table.console("/tp 5 5 5")
            for peer in peers:
                peer.send("Take food")
            self.repeat("Eject", 7, rival)
        changes = self.changes()
        self.assertEqual(len(changes), 3)
        self.assertIn("blue pushed them 18 times\n#5 was ejected", changes[-1])

    def test_a_team_that_never_sets_a_stone_down_is_told_so_first(self):
        peers = self.six()
        self.table.console(*(f"/setInventory 0 {s} 1" for s in ("linemate", "deraumere", "sibur")))
        self.table.console("/tp 1 0 0")
        peers[0].send("Incantation")
        self.repeat("Left", 1050, *peers)
        self.assertIn("Send Set: no player ever did\nthe tile 0,0 lacked", self.changes()[0])

    def test_what_a_team_stalled_on_comes_before_the_food_that_it_took_meanwhile(self):
        peers = self.six()
        for number, peer in enumerate(peers):
            self.table.put((number, number), food=200)
            peer.send("Set food", "Incantation")
        self.repeat("Take food", 1050, *peers)
        first, second = self.changes()[:2]
        self.assertIn("Find the stones sooner: 1050 of the 1050 units that it stayed at", first)
        self.assertIn("less time on food", second)

    def test_calling_is_advised_only_to_a_team_that_does_not(self):
        for command, told, untold in (
            ("Left", "never broadcast", "stood still"),
            ("Broadcast come", "#0 stood still and broadcast 18 times", "never"),
        ):
            caller, other = self.pair_of_level_2(apart=True)
            for _ in range(20):
                caller.send(command)
                self.repeat("Forward", 7, other)
            first = self.changes()[0]
            self.assertIn(told, first)
            self.assertNotIn(untold, first)

    def test_the_time_before_the_first_call_is_not_blamed_on_those_who_then_come(self):
        caller, other = self.pair_of_level_2(apart=True)
        self.repeat("Left", 280, caller, other)
        for _ in range(10):
            other.send("Left")
            self.repeat("Broadcast come", 7, caller)
        first, second = self.changes()
        self.assertRegex(
            first, "Call your players together sooner: 301 units\n.*nobody was calling"
        )
        self.assertIn("Bring your players together sooner: 49 units", second)

    def test_a_team_that_calls_in_vain_is_told_that_before_the_commands_it_never_came_to(self):
        self.begin().put(NEST, linemate=1)
        caller, *others = [self.table.join(at=(n, n)) for n in range(1, 7)]
        for _ in range(150):
            caller.send("Broadcast come")
            self.repeat("Left", 7, *others)
        first, second = self.changes()
        self.assertIn("one player stood and called, with 1 of level 1 on its tile", first)
        self.assertIn("Send Incantation", second)

    def test_idling_for_most_of_the_game_comes_before_the_hunger_that_it_brings(self):
        peers = self.six()
        self.table.console("/noFood false")
        self.repeat("Left", 1260, *peers, every=42)
        self.assertRegex(
            "|".join(self.changes()), "(?s)^Keep your players busy.*Keep your players fed"
        )

    def test_stones_that_a_teammate_takes_up_again_are_named(self):
        self.begin()
        first, second = (self.table.join(at=NEST, level=2) for _ in range(2))
        self.table.console(*(f"/setInventory 0 {s} 10" for s in ("linemate", "deraumere", "sibur")))
        for _ in range(10):
            for commands in (("Set sibur", "Left"), ("Left", "Take sibur")):
                first.send(commands[0])
                self.repeat(commands[1], 7, second)
        self.assertIn("set down 10 stones, and #1 took 10 of them up again", self.changes()[0])

    def test_whoever_takes_a_spare_stone_is_not_blamed_for_a_failed_ritual(self):
        caller, _ = self.pair_of_level_2()
        self.table.put(NEST, phiras=1, linemate=1, deraumere=1, sibur=1)
        self.table.join("blue", at=NEST).send("Take phiras")
        caller.send("Incantation")
        self.table.wait(10)
        self.table.console("/kill 1")
        self.table.wait(290)
        self.assertIn("conditions true until it ends", self.changes()[0])

    def test_a_crash_comes_before_all_else_with_its_whole_report(self):
        self.repeat("Left", 140, *self.six())
        self.table.join("blue")
        replay, report = self.end(), [f"line {n}" for n in range(30)]
        team = replay.result.teams[1]
        team.trouble, team.last_output, team.trouble_at = "it exited at unit 7", report, 7
        lines = list(explain_game(replay))
        self.assertEqual(lines[2], "What blue should change first")
        self.assertEqual(lines[4], "     Look at unit 7: it exited.")
        self.assertEqual(lines[5:35], [f"     | {line}" for line in report])
        self.assertEqual(lines[35], f"     $ zappy view {self.path} --unit 7")


class ComparisonTests(Games):
    def game(self, delay):
        peers = self.pair_of_level_2()
        self.repeat("Left", 14 + delay, *peers)
        self.ritual(peers[0])
        return self.end()

    def test_it_shows_where_two_games_part_and_what_that_cost(self):
        text = "\n".join(compare(self.game(70), self.game(0), None))
        self.assertIn("same game until unit 14", text)
        self.assertIn("in the second, #0 sent Incantation", text)
        self.assertIn("70 fewer units at level 2, under 'idling'", text)

    def test_equal_games_and_other_settings_are_told_apart(self):
        self.assertIn(
            "They are the same game, event for event.", compare(self.game(0), self.game(0), None)
        )
        self.begin(seed=2).join()
        self.assertIn("seed 2 and 1", "\n".join(compare(self.end(), self.game(0), None)))
