"""The group's AI on the group's server, with their GUI watching: in memory, on a fake clock."""

from functools import partial
from pathlib import Path
from unittest import mock

from twisted.trial.unittest import SynchronousTestCase

from tests.checker.clients import ai_bugs
from tests.checker.clients.bench import ClientBench
from tests.checker.clients.computer import segfault
from tests.checker.clients.gui_bugs import SoundGUI
from tests.checker.server.bench import Bench, Wire
from zappy.checker.clients.scene import ClientRunner
from zappy.checker.inspection import Inspection, Wishes
from zappy.checker.repository import together
from zappy.checker.repository.checks import TOGETHER
from zappy.checker.repository.scene import RepositoryRun, RepositoryScene
from zappy.checker.server.stage.run import ServerRun
from zappy.programs.roles import Role


def play(wire=Wire, ai=ai_bugs.SoundAI, gui=SoundGUI):
    """Return the results for the server, the AI and the GUI."""
    server, ais, guis = Bench(wire=wire), ClientBench(Role.AI, ai), ClientBench(Role.GUI, gui)
    computer = server.clock = guis.computer = ais.computer

    class InMemory(Inspection):
        screens = guis

        async def start_server(self, command):
            return ServerRun(computer, server, server.game)

    inspection = InMemory(computer, Wishes(), Path(), lambda text: None)
    run = RepositoryRun(computer, server.game, inspection, None, {}, [], ais, guis, set(Role))
    runner = ClientRunner(run, partial(RepositoryScene, run), 1, TOGETHER.checks)
    with mock.patch.object(together, "unread_bytes", computer.unread_bytes):
        return computer.run(runner.run())


def verdicts(results):
    return [each.verdict for each in results]


class TogetherTests(SynchronousTestCase):
    def test_three_sound_programs_pass(self):
        self.assertEqual(verdicts(play()), ["pass"] * 3)

    def test_a_servers_crash_is_not_put_down_to_its_clients(self):
        class DiesOfARitual(Wire):
            def from_client(self, data):
                self.host.crash() if b"Incantation" in data else self.to_server(data)

        server, ai, gui = play(wire=DiesOfARitual)
        self.assertEqual(server.transcript[-1].text, "Incantation")
        self.assertEqual((ai.blocked_by, gui.blocked_by), ("together.server",) * 2)

    def test_an_ai_that_crashes_or_hangs_fails(self):
        class Hangs(ai_bugs.SoundAI):
            async def eat(self):
                await self.hang()

        for program, words in (
            (ai_bugs.CrashesAtLevel2, "the AI failed with IndexError"),
            (Hangs, "no player sent anything"),
        ):
            results = play(ai=program)
            self.assertEqual(verdicts(results), ["pass", "fail", "pass"])
            self.assertIn(words, results[1].got)

    def test_an_ai_that_gives_up_before_its_first_command_has_its_last_words_shown(self):
        class GivesUp(ai_bugs.SoundAI):
            async def main(self):
                await self.line()
                self.give_up("a bad slot count")

        result = play(ai=GivesUp)[1]
        self.assertEqual(result.got, "no command from any player; the AI exited with status 84")
        self.assertIn("a bad slot count", result.crash.output)

    def test_a_gui_that_crashes_fails(self):
        class DiesOfAMessage(SoundGUI):
            def on_pbc(self, *values):
                segfault()

        results = play(gui=DiesOfAMessage)
        self.assertEqual(verdicts(results), ["pass", "pass", "fail"])
        self.assertIn("SIGSEGV", results[2].got)

    def test_a_gui_that_reads_nothing_does_not_watch(self):
        class Sleeps(SoundGUI):
            async def load_pictures(self):
                await self.hang()

        self.assertIn("read nothing", play(gui=Sleeps)[2].got)
