from twisted.internet.task import LoopingCall
from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import FREQ, Events, Table, capture_log


def timers(table):
    return [type(call.func) for call in table.reactor.getDelayedCalls()]


class RealTimeTests(SynchronousTestCase):
    def test_with_no_command_pending_the_looping_call_alone_feeds_and_refills(self):
        table = Table()
        table.console("/noFood false", "/noRefill false")
        ai = table.join()
        ai.send("Left")
        self.assertEqual(len(timers(table)), 2)
        table.wait(7)
        for _ in range(126):
            self.assertEqual(timers(table), [LoopingCall])
            table.reactor.advance(1 / FREQ)
        self.assertEqual(table.world.players[0].inventory[0], 9)
        self.assertEqual(table.world.board.totals[0], 50)

    def test_the_heartbeat_is_every_unit_but_at_most_50_a_second(self):
        for freq, interval in ((1, 1), (32, 1 / 32), (10_000, 1 / 32)):
            [call] = Table(freq=freq).reactor.getDelayedCalls()
            self.assertEqual(call.func.interval, interval)

    def test_what_falls_due_while_the_server_works_goes_into_the_same_write(self):
        table, writes = Table(), []
        ai = table.join()
        ai.transport.write = writes.append

        def work_for_ten_units(_):
            table.reactor.rightNow += 10 / FREQ

        ai.send("Left", "Left", "Left")
        table.world.agenda.plan(7000, work_for_ten_units, None, for_world=True)
        table.wait(7)
        self.assertEqual(writes, [b"ok\nok\n"])

    def test_a_departure_takes_its_timer_along(self):
        table = Table()
        ai = table.join()
        ai.send("Fork")
        ai.hang_up()
        self.assertEqual(timers(table), [LoopingCall])

    def test_a_bug_in_the_game_stops_the_server_whatever_woke_it(self):
        for waker in ("heartbeat", "input"):
            table = Table()
            ai = table.join()
            table.world.agenda.plan(1, lambda _: 1 / 0, None, for_world=True)
            table.reactor.advance(1 / FREQ if waker == "heartbeat" else 0.001)
            ai.send("Left")
            self.assertEqual(table.exits, [84])
            self.assertEqual(len(self.flushLoggedErrors(ZeroDivisionError)), 1)
            self.assertEqual(timers(table), [])

    def test_a_bug_in_an_observer_is_logged_once_a_game_and_stops_nothing(self):
        table, broken, later = Table(), Events(), Events()
        table.server.subscribe(broken)
        table.server.subscribe(later)
        broken.began = broken.events = broken.ended = lambda _: 1 / 0
        for _ in range(2):
            broken.wake_at = 3000
            ai = table.join()
            ai.send("Left")
            table.wait(7)
            self.assertEqual((ai.lines(), type(later[-1]).__name__), (["ok"], "Done"))
            self.assertEqual(len(self.flushLoggedErrors(ZeroDivisionError)), 1)
            table.console("/restart")
        self.flushLoggedErrors(ZeroDivisionError)
        self.assertEqual(table.exits, [])

    def test_a_bug_in_an_observer_that_steers_the_game_stops_the_server(self):
        table, broken = Table(), Events()
        table.server.subscribe(broken)
        broken.steers, broken.wake_at, broken.woken = True, 3000, lambda: 1 / 0
        table.wait(4)
        self.assertEqual(table.exits, [84])
        self.assertEqual(len(self.flushLoggedErrors(ZeroDivisionError)), 1)

    def test_a_reply_is_timed_from_its_command_not_from_a_shared_tick(self):
        table = Table()
        ai = table.join()
        table.reactor.advance(0.5 / FREQ)
        ai.send("Inventory")
        table.reactor.advance(0.99 / FREQ)
        self.assertEqual(ai.lines(), [])
        table.reactor.advance(0.02 / FREQ)
        self.assertEqual(len(ai.lines()), 1)

    def test_a_change_of_frequency_keeps_the_games_age(self):
        table = Table(freq=10)
        table.reactor.pump([1 / 16] * 160)
        table.console("/setFreq 100")
        table.reactor.pump([1 / 16] * 160)
        self.assertEqual(table.server.view.now, 1_100_000)

    def test_a_pause_keeps_the_time_left_and_holds_instant_commands(self):
        table = Table()
        busy, idle = table.join(), table.join()
        busy.send("Left")
        table.wait(5)
        self.assertEqual(table.console("/pause"), ["paused"])
        self.assertEqual(idle.ask("dance"), [])
        table.wait(100)
        self.assertEqual(table.connect().ask("blue"), ["WELCOME", "5", "10 10"])
        self.assertEqual(table.console("/pause"), ["resumed"])
        self.assertEqual(idle.lines(), ["ko"])
        table.wait(1)
        self.assertEqual(busy.lines(), [])
        table.wait(1)
        self.assertEqual(busy.lines(), ["ok"])

    def test_a_stall_slows_the_game_instead_of_starving_it(self):
        log = capture_log(self)
        table = Table(wild=True)
        ai = table.join()
        table.reactor.advance(3600)
        self.assertEqual((ai.lines(), table.server.view.now), ([], 9000))
        self.assertIn("fell behind", log[-1])
        table.wait(3)
        self.assertEqual(table.server.view.now, 12_000)

    def test_the_match_ends_on_time_and_leaves_no_timer(self):
        table = Table(match_duration=10)
        ai, gui = table.join(level=2), table.watch()
        table.wait(10 * FREQ - 1)
        self.assertEqual(gui.lines(), [])
        table.wait(1)
        self.assertEqual((gui.lines(), ai.lines(), ai.closed), (["seg red"], [], True))
        ai.hang_up()
        self.assertEqual(timers(table), [])

    def test_without_auto_start_nothing_happens_until_start(self):
        table = Table(auto_start=False)
        early, gone = table.connect(), table.connect()
        gone.hang_up()
        self.assertEqual(early.ask("blue"), [])
        table.reactor.advance(100)
        table.console("/start")
        self.assertEqual(early.ask("red"), ["WELCOME", "5", "10 10"])
        self.assertEqual((table.server.view.now, gone.lines()), (0, []))


class BatchingTests(SynchronousTestCase):
    def test_commands_that_come_while_the_timer_is_due_are_never_answered_early(self):
        table = Table()
        busy, late = table.join(), table.join()
        busy.send("Left")
        # The clock passes the deadline, and a socket is served before the timer.
        table.reactor.rightNow += 7.5 / 32
        late.send("Inventory")
        late.send("Nonsense")
        table.reactor.advance(0)
        self.assertEqual((busy.lines(), late.lines()), (["ok"], []))
        table.reactor.advance(0.99 / 32)
        self.assertEqual(late.lines(), [])
        table.reactor.advance(0.02 / 32)
        self.assertEqual([line[:2] for line in late.lines()], ["[ ", "ko"])
