"""Many players who act at one tick. A slice is made small here, so that a dozen are a crowd."""

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import FREQ, Events, Table, scratch_folder
from zappy.game import events as ev
from zappy.game.engine import agenda
from zappy.replay.reader import Replay
from zappy.replay.verify import verify

CROWD = 12


class CrowdTests(SynchronousTestCase):
    def gather(self, command, **settings):
        table = Table(clients=CROWD + 1, **settings)
        table.heard = Events()
        table.server.subscribe(table.heard)
        crowd = [table.join(at=(0, 0)) for _ in range(CROWD)]
        for player in crowd:
            player.send(command)
        return table, crowd

    def take_one_turn(self, table):
        """Let the command's time pass, and run only the timer that answers it."""
        table.reactor.rightNow += 8 / FREQ
        (call,) = [c for c in table.reactor.calls if "command" in getattr(c.func, "__name__", "")]
        table.reactor.calls.remove(call)
        call.called = 1
        call.func()

    def test_slices_change_neither_the_events_nor_the_lines(self):
        for clock in ("realtime", "lockstep"):
            for command in ("Broadcast hi", "Eject"):
                games = []
                for work in (10**9, 20):
                    self.patch(agenda, "SLICE_WORK", work)
                    table, crowd = self.gather(command, clock=clock, start_ms=0, join_ms=0)
                    table.wait(20)
                    games.append((list(table.heard), [player.lines() for player in crowd]))
                self.assertEqual(games[0], games[1])
                self.assertTrue(all({"ok", "ko"} & set(lines) for lines in games[1][1]))

    def test_no_batch_holds_much_more_than_a_slice(self):
        self.patch(agenda, "SLICE_WORK", 20)
        table, _ = self.gather("Broadcast hi")
        sizes = []
        table.heard.events = lambda batch: sizes.append(sum(type(e) is ev.Spoke for e in batch))
        table.wait(20)
        self.assertEqual((sum(sizes), max(sizes)), (CROWD, 2))

    def test_inputs_in_the_middle_of_a_tick_wait_for_its_end_and_the_replay_verifies(self):
        self.patch(agenda, "SLICE_WORK", 20)
        path = scratch_folder(self) / "game.zr"
        table, crowd = self.gather("Broadcast hi", record=path)
        self.take_one_turn(table)
        self.assertEqual(sum("ok" in player.lines() for player in crowd), 2)
        crowd[0].send("Player_nbr")
        crowd[-1].hang_up()
        stayer, fickle = table.connect(), table.connect()
        stayer.send("blue")
        fickle.send("blue")
        fickle.hang_up()
        self.assertEqual(stayer.lines(), ["WELCOME"])
        self.assertEqual(sum(type(event) is ev.Spoke for event in table.heard), 2)

        table.wait(10)
        self.assertEqual(crowd[0].lines(), ["message 0, hi"] * (CROWD - 2) + [str(CROWD - 1)])
        self.assertEqual(stayer.lines(), [str(CROWD), "10 10"])
        self.assertEqual(len(table.world.teams["blue"].players), 1)
        table.server.stopService()
        verify(Replay(path))

    def test_an_operator_or_a_shutdown_finishes_the_tick_first(self):
        self.patch(agenda, "SLICE_WORK", 20)
        for interrupt in (lambda t: t.console("/pause true"), lambda t: t.server.finish()):
            path = scratch_folder(self) / "game.zr"
            table, crowd = self.gather("Broadcast hi", record=path)
            self.take_one_turn(table)
            interrupt(table)
            self.assertTrue(all("ok" in player.lines() for player in crowd))
            table.server.stopService()
            verify(Replay(path))

    def test_a_broadcast_that_would_fill_the_output_of_all_its_listeners_gets_ko(self):
        table, crowd = self.gather("Broadcast " + "x" * 500, max_total_output=48_000)
        table.wait(20)
        answers = [line for each in crowd for line in each.lines() if len(line) == 2]
        self.assertEqual(answers, ["ok"] * 2 + ["ko"] * (CROWD - 2))
