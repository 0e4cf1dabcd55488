"""The auto clock on a fake wall clock, with processes that do as each test says."""

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import FREQ, Events, Table
from zappy.game.events import Submit
from zappy.server.clocks.pacing import Activity

MS = 1 / 1024


class Processes:
    def __init__(self, doing):
        self.doing, self.cpu, self.is_launcher, self.grown = doing, 0, False, False

    def has_grown(self):
        grown, self.grown = self.grown, False
        return grown

    def activity(self):
        return self.doing

    def cpu_seconds(self):
        return self.cpu

    def sleeps_long(self):
        return self.is_launcher


class Auto(Table):
    def __init__(self, *teams, doing=None, clock="auto", **settings):
        """Each team that is named gets a player. With `doing`, their processes can be seen."""
        names = tuple(dict.fromkeys(teams))
        defaults = {"clients": teams.count(teams[0]), "rules": "reference"}
        super().__init__(wild=True, clock=clock, teams=names, **defaults | settings)
        self.server.subscribe(events := Events())
        self.events = events
        self.processes = {name: Processes(doing) for name in names}
        for name in names if doing else ():
            self.pace(name).processes = self.processes[name]
        self.peers = [self.connect() for _ in teams]
        for peer, team in zip(self.peers, teams, strict=True):
            peer.send(team)
        self.seconds(0)
        for peer in self.peers:
            peer.data()

    def pace(self, team="red"):
        return self.server.clock.teams[team]

    def seconds(self, seconds):
        self.reactor.pump([0] + [MS] * round(seconds / MS))

    @property
    def units(self):
        return self.server.view.units

    def timing(self, index=0):
        team = self.server.result().teams[index]
        return team.paced_because or team.timing


class LockstepTeamTests(SynchronousTestCase):
    def test_a_team_that_keeps_the_rules_gets_the_lockstep_game_however_it_is_starved(self):
        def play(**settings):
            table = Auto("red", "red", **settings)
            for wait in (0.01, 3, 0.2):
                table.seconds(wait)
                for peer in table.peers:
                    peer.send("Forward", "Look")
                table.seconds(0.1)
            return table.server.result()

        auto, lockstep = play(doing=Activity.WORKING), play(clock="lockstep", think_ms=0)
        self.assertEqual((auto.digest, auto.reproducible), (lockstep.digest, True))

    def test_each_habit_makes_a_team_paced_and_is_named(self):
        for doing, why in (
            (Activity.NAPPING, "#0 of red slept when it could act"),
            (Activity.WAITING, "#0 of red stayed silent when it could act"),
        ):
            table = Auto("red", doing=doing)
            table.seconds(0.03)
            self.assertIn(why, table.timing())
        table = Auto("red", "red", doing=Activity.WORKING)
        table.peers[0].send("Left")
        table.peers[0].send("Left")
        self.assertIn("wrote while it had commands pending", table.timing())

    def test_the_budget_is_processor_time(self):
        table = Auto("red", doing=Activity.WORKING)
        table.seconds(2)
        self.assertEqual(table.timing(), "lockstep")
        table.processes["red"].cpu = 1
        table.seconds(0.01)
        self.assertIn("ran out of --think-ms", table.timing())

    def test_a_slow_thinker_is_paced_before_a_waiting_team_gives_up(self):
        table = Auto("red", "blue", doing=Activity.WORKING)
        table.pace("red").gives_up_after = 5
        impatient, slow = table.peers
        impatient.send("Fork")
        for _ in range(6):
            slow.send("Left")
            table.seconds(0.8)
        self.assertEqual((impatient.lines(), table.timing(0)), (["ok"], "lockstep"))
        self.assertIn("blue thought for longer than red waits", table.timing(1))

    def test_a_launcher_that_sleeps_beside_a_free_slot_keeps_real_time(self):
        table = Auto("red", doing=Activity.WORKING, clients=2, join_ms=0)
        table.processes["red"].is_launcher = True
        table.peers[0].send(*["Fork"] * 10)
        table.seconds(1)
        self.assertIn(table.units, range(FREQ - 7, FREQ + 22))

    def test_a_new_process_is_waited_for_though_earlier_cues_brought_nobody(self):
        table = Auto("red", doing=Activity.WORKING, clients=2)
        table.seconds(0.6)
        table.processes["red"].grown = True
        table.peers[0].send("Left")
        table.seconds(0.25)
        table.connect().send("red")
        self.assertEqual(
            (table.units, len(table.world.players), table.timing()), (0, 2, "lockstep")
        )

    def test_the_next_reply_waits_until_the_last_has_been_read(self):
        table = Auto("red", doing=Activity.WORKING)
        table.peers[0].send("Left", "Left")
        table.seconds(0.01)
        self.assertEqual(table.peers[0].lines(), ["ok"])
        table.processes["red"].doing = Activity.WAITING
        table.seconds(0.004)
        self.assertEqual(table.peers[0].lines(), ["ok"])

    def test_a_resting_client_holds_nobody_up_until_its_next_line(self):
        for clock in ("auto", "lockstep"):
            table = Auto("red", "red", clock=clock)
            talker, listener = table.peers
            read = len("WELCOME\n0\n10 10\n")
            listener.send(f"\0rest {read}")
            talker.send("Left", "Broadcast hi", "Left")
            table.seconds(0)
            listener.send(f"\0rest {read}")
            self.assertEqual(table.units, 14)
            listener.send(f"\0rest {read + len(listener.data())}")
            self.assertEqual((table.units, table.server.result().reproducible), (21, True))


class PacedTeamTests(SynchronousTestCase):
    def paced(self, *teams, doing, **settings):
        table = Auto(*teams, doing=Activity.NAPPING, **settings)
        table.seconds(0.03)
        table.processes["red"].doing = doing
        return table

    def test_time_passes_while_it_sleeps_at_the_speed_of_its_own_clock(self):
        for speed, least, most in ((1, FREQ - 7, FREQ + 21), (10, 5 * FREQ, 10 * FREQ)):
            table = self.paced("red", doing=Activity.NAPPING)
            table.pace().speed = speed
            table.seconds(1)
            self.assertIn(table.units, range(least, most))

    def test_its_work_is_free_until_the_game_would_fall_behind_real_time(self):
        table = self.paced("red", doing=Activity.WORKING)
        table.peers[0].send("Inventory")
        table.seconds(0.01)
        table.pace().speed, before = 25, table.units
        table.seconds(0.25)
        self.assertEqual(table.units, before)
        table.seconds(4.5)
        self.assertGreater(table.units, 4 * FREQ)

    def test_a_silent_player_costs_nothing_while_lines_keep_coming(self):
        table = self.paced("red", "red", doing=Activity.WAITING)
        before = table.units
        table.peers[0].send(*["Broadcast hi"] * 10)
        table.seconds(0.05)
        self.assertGreaterEqual(table.units, before + 70)

    def test_a_team_that_speaks_from_its_sleep_is_not_trusted_to_wait(self):
        table = self.paced("red", "red", doing=Activity.WAITING)
        table.seconds(1)
        before = table.units
        table.peers[0].send(*["Broadcast hi"] * 10)
        table.seconds(0.25)
        self.assertLessEqual(table.units, before + 14)

    def test_answers_that_arrive_together_all_count_from_the_same_unit(self):
        table = self.paced("red", "red", "red", doing=Activity.NAPPING)
        table.pace().speed = 25
        table.reactor.rightNow += 1
        for peer in table.peers:
            peer.send("Inventory")
        self.assertEqual(len({e.time for e in table.events if type(e) is Submit}), 1)

    def test_a_plain_server_is_never_much_slower_than_real_time(self):
        table = Auto("red")
        for _ in range(10):
            table.seconds(0.5)
            table.peers[0].send("Left")
        self.assertIn("more slowly than real time", table.timing())
        self.assertGreater(table.units, 4 * FREQ)
