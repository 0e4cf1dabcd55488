"""Real matches between real processes."""

import os
import signal

import msgspec
import psutil

from tests.arena.matches import Matches
from tests.processes import Program, call, wait_until_ended
from zappy import __version__
from zappy.arena.match.cluster import play_on_worker
from zappy.arena.match.job import Job, MatchRules
from zappy.arena.match.manifest import from_argument
from zappy.base.errors import UserError
from zappy.replay.reader import Replay

JOIN = """
import os, signal, socket, sys
file = socket.create_connection(("127.0.0.1", int(sys.argv[2]))).makefile("rw", buffering=1)
def ask(line):
    file.write(line + "\\n")
    file.flush()
    return file.readline().strip()
file.readline()
# One write, since teammates print to the same log.
sys.stdout.write(" ".join([ask("GRAPHIC"), ask("idle"), ask(sys.argv[4]), file.readline()]))
"""
LIVE = "while ask('Left') == 'ok': pass\n"
PATIENT = ("--clock", "lockstep", "--think-ms", 0, "--join-ms", 0)
DETACH = """
if not os.fork():
    os.setsid()
    if not os.fork():
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        with open("pipe", "w") as pipe:
            print(os.getpid(), file=pipe)
        signal.pause()
    os._exit(0)
signal.pause()
"""


class MatchTests(Matches):
    def test_the_champion_beats_the_forager_and_the_replay_verifies(self):
        result = self.match("forager", "champion", "--record", "g.zr")
        self.assertEqual(
            (result["winner"], result["reason"], result["seed"]), ("champion", "elevation", 1)
        )
        self.assertEqual((result["rules"], result["reproducible"]), ("reference", True))
        self.assertIn(
            result["digest"], call("zappy", "replay", "verify", self.folder / "g.zr").stdout
        )

    def test_bundled_bots_play_the_same_game_in_its_process_as_over_tcp(self):
        for bots in (("champion", "raider"), ("classicist", "idle", "--rules", "classic")):
            hosted, over_tcp = (
                self.match(*bots, "--max-units", 700, *clock)
                for clock in ((), ("--clock", "lockstep", "--think-ms", 0))
            )
            self.assertGreater(hosted["teams"][0]["joined"], 1)
            self.assertEqual(hosted["digest"], over_tcp["digest"])

    def test_a_script_can_kick_and_kill_bundled_bots_and_the_verdict_says_so(self):
        (self.folder / "s.txt").write_text("5 /kick 0\n5 /kill 1\n")
        teams = self.match("idle", "idle", "--script", "s.txt")["teams"]
        killed, kicked = sorted(team["forfeit"] for team in teams)
        self.assertIn("its last player was killed by the operator", killed)
        self.assertIn("the operator sent it away", kicked)

    def test_a_bundled_bot_is_not_blamed_for_the_slots_that_it_leaves(self):
        teams = self.match("idle", self.bot(JOIN + LIVE), "--max-units", 600)["teams"]
        kinds = [[mistake["kind"] for mistake in team["mistakes"]] for team in teams]
        self.assertEqual((kinds[0], "free_slots" in kinds[1]), ([], True))

    def test_the_replay_of_a_match_that_is_given_up_has_its_end(self):
        os.mkfifo(self.folder / "pipe")
        bot = self.bot(JOIN + "ask('Left'); open('pipe', 'w').close(); signal.pause()")
        for number in (signal.SIGINT, signal.SIGHUP):
            flags = (*PATIENT, "--teammates", "own", "--record", f"{number}.zr")
            runner = Program(self, "zappy", "match", bot, *flags, cwd=self.folder)
            (self.folder / "pipe").read_text()
            family = psutil.Process(runner.process.pid).children(recursive=True)
            runner.process.send_signal(number)
            self.assertEqual(wait_until_ended(family), [])
            result = Replay(self.folder / f"{number}.zr").result
            self.assertEqual((result.reason, result.units), ("unfinished", 7))

    def test_a_replay_that_reaches_its_limit_is_named_in_the_verdict(self):
        noise = "player.broadcast(player.random.randbytes(12_000).hex())"
        self.bot(f"async def play(player):\n    while True: await {noise}")
        flags = ("--record", "g.zr", "--max-record", 1, "--max-units", 800)
        said = call("zappy", "match", "bot.py", *flags, cwd=self.folder).stdout
        self.assertIn("The replay stops before the end: it reached its limit of 1 MiB", said)

    def test_a_per_slot_bot_gets_every_slot_and_nothing_else(self):
        result = self.match(
            self.bot(JOIN + LIVE), "idle", "--teammates", "per-slot", "-c", 3, "--max-units", 50
        )
        self.assertEqual(
            (result["winner"], result["reason"], result["units"]), ("bot", "unit_limit", 50)
        )
        self.assertEqual([team["joined"] for team in result["teams"]], [3, 1])
        self.assertEqual((self.folder / result["folder"] / "bot.log").read_text().count("ko ko"), 3)

    def test_a_bot_that_starts_no_teammate_is_found_out_and_one_that_starts_them_late_is_not(self):
        late = "for _ in range(150): ask('Left')\nif len(sys.argv) < 8:\n"
        late += "    os.fork() or os.execv(sys.executable, [sys.executable, *sys.argv, 'child'])\n"
        bots = self.bot(JOIN + LIVE, "single"), self.bot(JOIN + late + LIVE, "late")
        result = self.match(*bots, "-c", 2, "--max-units", 20, teammates="auto")
        facts = [(team["teammates"], team["joined"]) for team in result["teams"]]
        self.assertEqual(facts, [("found-per-slot", 2), ("own", 1)])

    def test_forfeits_say_why(self):
        forker = JOIN + "[os.fork() for _ in range(2)]; signal.pause()"
        hoarder = JOIN + "hoard = b'x' * 150_000_000; signal.pause()"
        for flags, reasons in {
            ("--max-processes", 3, "--max-memory", 100): {
                "raise SystemExit(3)": "never connected, and exited with status 3",
                JOIN + "ask('Left')": "no player and no process left",
                forker: "more than 3 proc",
                hoarder: "more than 100 MiB",
            },
            ("--teammates", "per-slot", "-c", 1): {
                "raise SystemExit(3)": "never connected, and exited",
            },
            ("-c", 1): {JOIN + "ask('Left'); file.close(); signal.pause()": "no free slot"},
            # This limit is on real time, and a second is the least that it can be.
            (*PATIENT, "--max-seconds", 1): {JOIN + "signal.pause()": "waiting for more than 1 s"},
        }.items():
            for why, said in zip(reasons.values(), self.forfeits(reasons, *flags), strict=True):
                self.assertIn(why, said)

    def test_equal_bots_draw_on_either_side_and_output_is_capped(self):
        noisy = self.bot("print('x' * 3_000_000 + 'END')" + JOIN + LIVE)
        summary = self.match(noisy, noisy, "--games", 2)
        self.assertEqual((summary["draws"], summary["significant"]), (2, False))
        self.assertEqual(
            [(r["teams"][0]["name"], r["reason"], r["units"]) for r in summary["results"]],
            [("bot", "all_out", 1260), ("bot-2", "all_out", 1260)],
        )
        log = (self.folder / summary["folder"] / "1/bot.log").read_text()
        self.assertLess(len(log), 530_000)
        self.assertIn("xEND", log)

    def test_no_process_outlives_the_runner(self):
        os.mkfifo(self.folder / "pipe")
        for number in (signal.SIGINT, signal.SIGKILL):
            runner = Program(
                self, "zappy", "match", self.bot(JOIN + DETACH), *PATIENT, cwd=self.folder
            )
            detached = int((self.folder / "pipe").read_text())
            family = psutil.Process(runner.process.pid).children(recursive=True)
            self.assertIn(detached, [each.pid for each in family])
            runner.process.send_signal(number)
            self.assertEqual(wait_until_ended(family), [])

    def test_an_executable_python_file_without_play_is_a_program(self):
        (self.folder / "main.py").write_text("#!/usr/bin/env python3\n")
        (self.folder / "main.py").chmod(0o755)
        entrant = from_argument("./main.py", self.folder)
        self.assertEqual(entrant.launch.words[:3], [str(self.folder / "main.py"), "-p", "{port}"])

    def test_a_crash_is_shown_and_a_kit_bot_runs_in_its_manifests_folder(self):
        (self.folder / "zappy.py").write_text("raise SystemExit('not the real package')")
        (home := self.folder / "home").mkdir()
        (home / "why").write_text("out of luck")
        (home / "b.py").write_text("async def play(p):\n    raise KeyError(open('why').read())")
        (home / "m.toml").write_text('strategy = "b.py"')
        flags = ("--games", 2, "--out", "new", "--record", "new/g.zr")
        shown = call("zappy", "match", "home/m.toml", "idle", *flags, cwd=self.folder).stdout
        self.assertIn("idle won 2 of 2", shown)
        self.assertRegex(shown, r"(?s)m failed in 2 games.*new/1/m.log.*KeyError: 'out of luck'")

    def test_a_worker_plays_the_bot_that_was_sent_and_not_its_own_older_copy(self):
        (self.folder / "b.py").write_text("async def play(p):\n    print('as sent')")
        entrant = from_argument("b.py", self.folder)
        (self.folder / "b.py").write_text("async def play(p):\n    print('stale')")
        job = Job(entrants=[entrant], rules=MatchRules(), seed=1, folder="")
        _, files = play_on_worker(__version__, msgspec.json.encode(job))
        self.assertIn(b"as sent", files["b.log"])

    def test_a_bad_bot_is_refused_before_any_game(self):
        (self.folder / "a.toml").write_text('comand = "x"')
        (self.folder / "b.toml").write_text('command = "true"\nstrategy = "idle"')
        (self.folder / "typo.py").write_text("async def play(player):\n    await (\n")
        (self.folder / "socket_bot.py").write_text("import socket")
        for name, script in {"crlf.sh": b"#!/bin/sh\r\n", "bare.sh": b"true\n"}.items():
            (self.folder / name).write_bytes(script)
            (self.folder / name).chmod(0o755)
        for text, cause in {
            "champoin": "did you mean champion",
            "./missing -p {port}": "there is no file ./missing",
            "nope.py": "there is no file nope.py",
            "./a.toml -v": "chmod +x",
            "./crlf.sh": "Windows line endings",
            "./bare.sh": "starts with #!",
            "cd x && ./ai": "no shell runs",
            "A=1 true": "no shell runs",
            "true -p {prot}": "nothing is filled in for {prot}",
            "typo.py": "typo.py, line 2",
            "socket_bot.py": "'python3 socket_bot.py'",
            "true 'x": "cannot read the command",
            "a.toml": "did you mean command",
            "b.toml": "either command or strategy",
        }.items():
            self.assertIn(
                cause, str(self.assertRaises(UserError, from_argument, text, self.folder))
            )
