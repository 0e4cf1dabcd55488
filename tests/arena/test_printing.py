from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import Table
from zappy.arena.match.play.printing import MOST_LINES, Printing


class PrintingTests(SynchronousTestCase):
    def setUp(self):
        self.table = Table()
        self.printing = Printing("red", self.table.server.view, {4000: 1}.get)

    def printed(self, data):
        self.printing.feed(data)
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

    def test_a_flood_ends_with_a_line_that_says_so(self):
        lines = self.printed(b"x\n" * (MOST_LINES + 5))
        self.assertEqual(len(lines), MOST_LINES + 1)
        self.assertIn("no more than", lines[-1][2])
        self.assertEqual(self.printed(b"x\n"), [])
