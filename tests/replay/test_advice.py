"""`replay explain` on teams that each have one weakness."""

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import Table, scratch_folder
from zappy.replay.explain.accounts import column_totals, read_ledgers, table_of
from zappy.replay.explain.advice import best_changes
from zappy.replay.explain.comparison import compare
from zappy.replay.explain.obstacles import DelayCause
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
        ledger = read_ledgers(replay)["red"]
        first, *others = best_changes(ledger)
        self.assertEqual((first.cause, first.unit), (cause, unit))
        self.assertAlmostEqual(first.cost, cost, delta=3)
        self.assertIn(evidence, first.evidence)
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
        evidence = "#2 was still away at unit 139, and had taken 2 food meanwhile"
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
        self.assertEqual(best_changes(read_ledgers(self.end())["red"]), [])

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
        self.pair_of_level_2()
        self.table.join()
        foods = (f"/setInventory {number} food {food}" for number, food in enumerate((3, 2, 1)))
        self.table.console(*foods, "/noFood false")
        self.table.wait(400)
        self.assertEqual(
            list(explain_game(self.end()))[1:3],
            [
                "  1. Keep your players fed: all 378 units were lost.",
                "     Look at unit 252: #1 starved at level 2; the last player did at unit 378.",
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
        self.assertEqual(lines[1], "  1. Keep your players fed: all 126 units were lost.")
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

    def test_false_starts_are_one_line_while_the_same_thing_lacks(self):
        caller, _ = self.pair_of_level_2(apart=True)
        self.repeat("Incantation", 14, caller)
        self.table.join(at=NEST, level=2)
        self.repeat("Take sibur", 7, caller)
        self.repeat("Incantation", 7, caller)
        players, stones = self.failures()
        self.assertIn("found 1 (and 1 more like it", players)
        self.assertTrue(stones.endswith("1 sibur short"), stones)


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
