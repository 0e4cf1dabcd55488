from twisted.internet.testing import MemoryReactor
from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import Table, scratch_folder
from zappy.arena.match.play.printing import MOST_LINES, Printing
from zappy.programs.supervision.output import ProgramOutput


class PrintingTests(SynchronousTestCase):
    def setUp(self):
        self.table = Table()
        self.output = ProgramOutput(MemoryReactor(), scratch_folder(self) / "log", print, 2)
        self.addCleanup(self.output.close)
        self.printing = Printing("red", self.table.server.view, {4000: 1}.get, self.output.shared)

    def printed(self, data, terminal=None):
        self.printing.feed(terminal or self.output.shared, data)
        return [(line.time // 1000, line.player, line.text) for line in self.printing.take()]

    def test_a_line_has_a_player_only_where_that_is_known(self):
        self.table.join()
        self.assertEqual(self.printed(b"\x1b[31malone\r\nha"), [(0, 0, "alone")])
        self.table.join()
        self.table.console("/pause", "/step 7")
        self.assertEqual(
            self.printed(b"lf\n@4000 mine\n@5 nobody's\n"),
            [(7, None, "half"), (7, 1, "mine"), (7, None, "@5 nobody's")],
        )

    def test_what_a_process_prints_before_it_joins_is_its_players_and_a_launchers_is_nobodys(self):
        child, launcher = self.output.new_terminal(), self.output.new_terminal()
        self.assertIsNone(self.output.new_terminal())
        self.table.join()
        self.assertEqual(self.printed(b"loading\nha", child) + self.printed(b"go\n", launcher), [])
        self.table.console("/pause", "/step 7")
        child.players = [3]
        self.printing.note_newcomers()
        self.assertEqual(self.printed(b"lf\n", child), [(7, 3, "loading"), (7, 3, "half")])
        self.table.console("/step 100")
        child.players = [3, 4]
        self.assertEqual(self.printed(b"who\n", child), [(107, None, "who"), (0, None, "go")])

    def test_a_flood_ends_with_a_line_that_says_so(self):
        lines = self.printed(b"x\n" * (MOST_LINES + 5))
        self.assertEqual(len(lines), MOST_LINES + 1)
        self.assertIn("no more than", lines[-1][2])
        self.assertEqual(self.printed(b"x\n"), [])
