"""`zappy bench`, and the loading of a bot's file."""

import io
import shlex
from contextlib import chdir, redirect_stderr, redirect_stdout

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import scratch_folder
from tests.processes import run
from zappy.base.errors import UserError
from zappy.bots import bench
from zappy.bots.loading import load_strategy
from zappy.cli.ai.bench import main
from zappy.game.settings import GameSettings
from zappy.replay.reader import Replay
from zappy.replay.verify import verify


class BenchTests(SynchronousTestCase):
    def setUp(self):
        self.folder = scratch_folder(self)

    def bot(self, source, name="bot.py"):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(source)
        return str(self.folder / name)

    def bench(self, *flags):
        """Return the status, and all that was printed."""
        output = io.StringIO()
        with chdir(self.folder), redirect_stdout(output), redirect_stderr(output):
            return main("zappy bench", [*map(str, flags), "--jobs", "1"]), output.getvalue()

    def test_the_printed_command_records_the_lost_game_each_time(self):
        flags = ("--strategy", "idle", "-x", 7, "--seed", 4, "--games", 2, "--max-units", 60)
        for name in ("seed-4.zr", "seed-4-2.zr"):
            *_, record, explain = self.bench(*flags)[1].splitlines()
            self.assertEqual(explain, f"  zappy replay explain {name}")
            self.bench(*shlex.split(record)[2:])
            verify(replay := Replay(self.folder / name))
            settings = replay.header.settings
            self.assertEqual((settings.seed, settings.width, replay.result.units), (4, 7, 60))

    def test_several_games_get_a_replay_each_and_none_is_overwritten(self):
        flags = ("--strategy", "idle", "--games", 2, "--max-units", 9, "--record", "a.zr")
        self.bench(*flags)
        self.assertEqual({each.name for each in self.folder.iterdir()}, {"a-1.zr", "a-2.zr"})
        self.assertIn("a-1.zr exists", str(self.assertRaises(UserError, self.bench, *flags)))

    def test_a_breakpoint_opens_the_debugger_with_one_job_and_asks_for_that_otherwise(self):
        bot = self.bot("async def play(player):\n    breakpoint()\n    await player.look()\n")
        flags = ("zappy", "bench", "--strategy", bot, "--games", 1, "--jobs")
        debugged = run(*flags, 1, input="p player.team\ncontinue\n")
        self.assertEqual(debugged.returncode, 0)
        self.assertIn("(Pdb) 'ours'", debugged.stdout)
        games = bench.play_many(GameSettings(), [bot], 100, range(2), 2)
        self.assertIn("give --jobs 1", str(self.assertRaises(UserError, list, games)))

    def test_a_bots_exception_is_reported_with_its_seed(self):
        bot = self.bot("async def play(player):\n    await player.look()\n    1 / 0\n")
        status, output = self.bench("--strategy", bot, "--games", 2, "--seed", 5)
        self.assertEqual(status, 84)
        self.assertRegex(output, r"(?s)With seed 5.*bot.py\", line 3.*ZeroDivisionError")

    def test_a_player_that_leaves_at_once_is_counted(self):
        bot = self.bot("async def play(player):\n    await player.left()\n")
        self.assertIn("most players at once: 1", self.bench("--strategy", bot, "--games", 1)[1])

    def test_each_bot_has_its_own_neighbours_afresh_in_each_game(self):
        for version in ("old", "new"):
            self.bot(f"games = [{version!r}]", f"{version}/helper.py")
            check = f"async def play(player):\n    assert helper.games.pop() == {version!r}"
            self.bot(f"import helper\n{check}", f"{version}/bot.py")
        bots = ("--strategy", "new/bot.py", "--against", "old/bot.py")
        self.assertEqual(self.bench(*bots, "--games", 2)[0], 0)

    def test_an_opponents_crash_is_reported_and_is_no_loss(self):
        bot = self.bot("import sys\nasync def play(player):\n    sys.exit(3)\n")
        outcome = bench.play_one(GameSettings(), ["idle", bot], 100, 1)
        self.assertEqual(outcome.units, 100)
        self.assertIn("SystemExit: 3", outcome.error)

    def test_a_bot_that_never_awaits_is_stopped_at_its_line(self):
        bot = self.bot("async def play(player):\n    while True: sum(range(99))\n")
        self.patch(bench, "STUCK_SECONDS", 0.3)
        for jobs in (1, 2):
            games = bench.play_many(GameSettings(), [bot], 100, range(50), jobs)
            self.assertIn("bot.py, line 2", str(self.assertRaises(UserError, list, games)))

    def test_a_bad_strategy_is_named(self):
        for name, cause in (
            (self.bot("x = 1"), "must define: async def play"),
            (self.bot("\nimport nope", "other.py"), "line 2: Mod"),
            ("champ", "did you mean champion"),
        ):
            self.assertIn(cause, str(self.assertRaises(UserError, load_strategy, name)))
