import io

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import Table, capture_log
from zappy.game.picture import Picture
from zappy.server.console.commands import COMMANDS
from zappy.server.console.syntax import CommandError
from zappy.server.console.terminal import Terminal


class ConsoleTests(SynchronousTestCase):
    def setUp(self):
        self.table = Table()
        self.ai = self.table.join(at=(5, 5), facing=1)
        self.gui = self.table.watch()

    def test_what_each_command_tells_the_clients(self):
        for line, to_ai, to_gui in (
            ('/send_ais "a b"', ['"a b"'], []),
            ("/send_guis é", [], ["smg é"]),
            ("/setTile linemate 2 1 2", [], ["bct 1 2 0 2 0 0 0 0 0"]),
            ("tp #0 1 2", [], ["ppo #0 1 2 1"]),
            ("/setinventory 0 sibur 3", [], ["pin #0 1 2 10 0 0 3 0 0 0"]),
            ("/setFreq 64", [], ["sst 64"]),
            ("/fork blue 7 8", [], ["enw #12 #-1 7 8"]),
            (
                "/broadcast hi 0 2",
                ["message 3, hi"],
                ["pnw #1 0 2 1 1 server", "pbc #1 hi", "pdi #1"],
            ),
            ("/incantate 1 1 2", ["Elevation underway"], ["pic 1 2 1 #0"]),
            ("/setLevel 0 4", [], ["plv #0 4"]),
            ("/eject 0 east", ["eject: 3"], ["ppo #0 2 2 1"]),
            ("/eject 0", ["eject: 5"], ["ppo #0 2 1 1"]),
            ("/kill 0", ["dead"], ["pdi #0"]),
        ):
            self.table.console(line)
            self.assertEqual((self.ai.lines(), self.gui.lines()), (to_ai, to_gui), line)

    def test_what_each_command_prints(self):
        console = self.table.console
        self.table.put((0, 1), food=2, sibur=1)
        self.assertEqual(console("/tile 0 1"), ["0,1: 2 food, 1 sibur"])
        self.assertEqual(console("/map")[:2], ["0,0: nothing", "0,1: 2 food, 1 sibur"])
        self.assertEqual(
            console("/clients"), ["192.168.1.1:54321 player #0 of red", "127.0.0.1:5000 a GUI"]
        )
        self.assertEqual(len(console("/help")), len(COMMANDS))
        self.assertEqual(console("", "  "), [])

    def test_quit_asks_for_status_0(self):
        self.table.console("/quit")
        self.assertEqual(self.table.exits, [0])

    def test_a_mistake_names_its_cause_and_changes_nothing(self):
        before = Picture.of(self.table.world)
        for line, message in {
            "/tpp 0 1 1": "unknown command '/tpp'; did you mean /tp?",
            "/tp 0 1": "usage: /tp id x y",
            "/tp 0 a 1": "x must be a whole number, not 'a'",
            "/tp 0 1 10": "y must be from 0 to 9, not 10",
            "/tile -1 0": "x must be from 0 to 9, not -1",
            "/kill 7": "there is no player 7",
            "/setLevel 0 9": "the level must be from 1 to 8, not 9",
            "/setTile food -1 0 0": "the quantity must be from 0 to 10000, not -1",
            "/setFreq 0": "the frequency must be from 1 to 10000, not 0",
            "/noFood maybe": "true|false must be true or false, not 'maybe'",
            "/fork green 0 0": "there is no team 'green'",
            "/incantate 1 5 5": "the ritual cannot start: 1 linemate short",
            '/send_guis "a': "a quote is not closed",
            "/start": "the game has started already",
            "/setClientsNb 0": "nb must be at least 1, not 0",
        }.items():
            self.assertEqual(
                str(self.assertRaises(CommandError, self.table.console, line)), message
            )
        self.assertEqual((Picture.of(self.table.world), self.gui.lines()), (before, []))

    def test_the_terminal_prints_errors_as_text_and_goes_on(self):
        output = io.StringIO()
        terminal = Terminal(self.table.server, output)
        for line in (b"\x1b[2J\xff", b"x" * 65537, b"\xef\xbb\xbf/tile 0 0"):
            terminal.line_received(line)
        self.assertEqual(
            output.getvalue().splitlines(),
            [
                r"error: unknown command '\x1b[2J\udcff'; try /help",
                "error: the line is longer than 65536 bytes (max_line)",
                "0,0: nothing",
            ],
        )


class LogTests(SynchronousTestCase):
    def play(self, **settings):
        table = Table(**settings)
        log = capture_log(self)
        table.connect().send("green")
        ai = table.join(at=(1, 1))
        ai.send(b"{x}\x1b[2J", "Take food", "Incantation")
        table.wait(7)
        table.put((1, 1), linemate=1)
        ai.send("Incantation", *["Left"] * 11)
        table.put((1, 1), linemate=0)
        table.wait(370)
        table.console("/setInventory 0 food 0", "/noFood false")
        table.wait(126)
        return log

    def test_verbose_explains_every_ko_failed_ritual_and_death(self):
        log = [line for line in self.play(verbose=True) if "] Mistake" not in line]
        del log[1]
        self.assertEqual(
            log,
            [
                "192.168.1.1:54321 got ko for the name 'green': no such team",
                r"[unit 0] #0 got ko for '{x}\x1b[2J': "
                "no such command in this dialect or under these rules",
                "[unit 7] #0 got ko for Take food: there is none on the tile",
                "[unit 7] #0 got ko for Incantation: 1 linemate short",
                "[unit 7] a level 1 ritual began at 1,1 with #0",
                "[unit 307] the level 1 ritual at 1,1 failed for #0: 1 linemate short",
                "[unit 377] #0 got ko for 1 more: 10 commands were already pending",
                "[unit 503] #0 starved",
            ],
        )

    def test_otherwise_they_are_not_logged(self):
        self.assertEqual(self.play(), [])
