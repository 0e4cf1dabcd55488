"""Matches with bots that have the habits and accidents of other people's."""

import contextlib
import json
import os
import signal
import socket
import ssl

import psutil
from twisted.internet.task import Clock

from tests.arena.matches import Matches
from tests.arena.test_matches import JOIN, LIVE, PATIENT
from tests.processes import Program, Socket, call, starting_with
from zappy.arena.match.manifest import from_argument
from zappy.arena.match.play.umpire import StallWatch

CONNECT = """
import socket, sys
link = socket.create_connection(("127.0.0.1", int(sys.argv[2])))
link.recv(99)
"""
# The first time, it tells the test which process it is and holds the game; later it just plays.
GATE = """
if not os.path.exists("gate"):
    os.mkdir("gate")
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if not os.fork():
        os.setsid()
        open("pipe", "w").write(str(os.getpid()))
    signal.pause()
"""
# The date jumps by an hour once this file is there, as it does when a laptop's lid is opened.
LAPTOP = """
import os, time
date, woken = time.time, os.path.abspath("woken")
time.time = lambda: date() + 3600 * os.path.exists(woken)
"""
LISTENER = """
from zappy.bots import Message
async def play(player):
    if player.free_slots:
        await player.call_teammate()
        while True:
            await player.broadcast("hi")
            await player.fork()
    while True:
        if isinstance(await player.next_event(), Message):
            await player.left()
"""


class TimingTests(Matches):
    def test_a_kit_bot_that_awaits_an_event_is_waiting_and_not_thinking(self):
        (self.folder / "listener.py").write_text(LISTENER)
        flags = ("listener.py", "-c", 2, "--max-units", 300)
        lockstep, auto = self.match(*flags, *PATIENT), self.match(*flags)
        for result, clock in ((lockstep, "lockstep"), (auto, "auto")):
            facts = (result["clock"], result["units"], result["not_reproducible_because"])
            self.assertEqual(facts, (clock, 300, []))


class VerdictTests(Matches):
    def test_a_failed_handshake_is_described(self):
        reasons = {
            CONNECT + "link.send(b'Team1\\n'); link.recv(9)": "asked for the team 'Team1'",
            CONNECT + "link.send(b'bot')": "sent 'bot' with no newline after it",
            CONNECT: "never sent a team's name",
        }
        for why, said in zip(reasons.values(), self.forfeits(reasons), strict=True):
            self.assertIn(why, said)

    def test_a_crash_is_named_first_with_what_c_printed_though_the_players_stay(self):
        # The child keeps the socket open, and plays on once its parent is gone.
        code = """
import ctypes
dead, alive = os.pipe()
if os.fork():
    c = ctypes.CDLL(None)
    c.printf(b"last words\\n")
    os.kill(os.getpid(), signal.SIGSEGV)
os.close(alive)
os.read(dead, 1)
"""
        (self.folder / "m.toml").write_text(
            f"command = '{self.bot(JOIN + code + LIVE)}'\nenv = {{ PYTHONUNBUFFERED = '' }}"
        )
        (team,) = self.match("m.toml", "--record", "g.zr")["teams"]
        self.assertRegex(team["forfeit"], "^one of its processes was killed by SIGSEGV.*starved")
        self.assertEqual(team["last_output"][-1], "last words")
        shown = call("zappy", "replay", "info", self.folder / "g.zr").stdout
        self.assertRegex(shown, r"(?s)\(all_out\).*out: one of.*SIGSEGV.*\| last words")

    def test_a_drop_by_the_server_is_named_first(self):
        code = JOIN + "try: ask('x' * 70_000)\nexcept OSError: pass"
        forfeit = self.match(self.bot(code))["teams"][0]["forfeit"]
        self.assertRegex(forfeit, r"^the server dropped one of its connections.*\(max_line\); then")

    def test_an_executable_that_opens_sockets_is_a_program_whatever_it_imports(self):
        path = self.folder / "ai.py"
        for code, is_kit in {
            "from socket import *": False,
            "import sys, socket\ndef play(link): pass": False,
            "from zappy.bots import *\nasync def play(player): pass": True,
        }.items():
            path.write_text(f"#!/usr/bin/env python3\n{code}\n")
            path.chmod(0o755)
            self.assertEqual(from_argument("ai.py", self.folder).is_kit, is_kit, code)


class HostTroubleTests(Matches):
    def gated_match(self, **options):
        """Return the match, the detached child of its bot, its supervisor and its game process."""
        os.mkfifo(self.folder / "pipe")
        flags = (*PATIENT, "--teammates", "own", "--max-units", 20, "--json")
        bot = self.bot(JOIN + GATE + LIVE)
        match = Program(self, "zappy", "match", bot, *flags, cwd=self.folder, **options)
        detached = psutil.Process(int((self.folder / "pipe").read_text()))
        return match, detached, *detached.parents()[1:3]

    def assert_played_again(self, match, detached, why):
        self.assertEqual(match.finish(), 0)
        result = json.loads(match.output)
        self.assertIn(why, result["voided"][0])
        self.assertEqual((result["reason"], result["teams"][0]["forfeit"]), ("unit_limit", None))
        self.assertFalse(detached.is_running())

    def test_a_stopped_computer_voids_the_game(self):
        match, detached, _, _ = self.gated_match(env=starting_with(self, LAPTOP))
        (self.folder / "woken").touch()
        self.assert_played_again(match, detached, "the computer stopped the game")

    def test_time_in_which_the_games_process_had_no_turn_is_a_stall(self):
        watch = StallWatch(clock := Clock())
        clock.advance(3600)
        ran, stalled = watch.lap()
        self.assertEqual(ran, 0)
        self.assertApproximates(stalled, 3600, 60)

    def test_a_killed_supervisor_voids_the_game_and_leaves_no_process(self):
        match, detached, supervisor, _ = self.gated_match()
        supervisor.kill()
        self.assert_played_again(match, detached, "the supervisor of bot was killed")

    def test_signals_do_not_cut_a_supervisors_clean_up_short(self):
        match, detached, supervisor, _ = self.gated_match()
        with contextlib.suppress(psutil.NoSuchProcess):
            while True:
                supervisor.send_signal(signal.SIGTERM)
        self.assert_played_again(match, detached, "was killed")


class OnlookerTests(Matches):
    def test_a_printed_line_stands_before_the_command_that_followed_it(self):
        code = JOIN + "for n in range(9):\n    print('turn', n)\n    ask('Left')\n" + LIVE
        self.match(self.bot(code), "--record", "g.zr", "--max-units", 70)
        shown = call("zappy", "replay", "explain", self.folder / "g.zr", "--player", 0).stdout
        for turn in range(9):
            self.assertIn(f"{7 * turn:10.2f}  | turn {turn}\n{7 * turn:10.2f}  > Left", shown)

    def test_a_match_waits_for_a_gui_and_shows_it_the_game(self):
        path = self.folder / "gui"
        flags = ("--gui-listen", f"unix:{path}", "--max-units", 20, "--clock", "auto")
        match = Program(self, "zappy", "match", "forager", "idle", *flags, cwd=self.folder)
        match.expect("The game begins when a GUI connects")
        gui = self.enterContext(socket.socket(socket.AF_UNIX))
        gui.connect(str(path))
        gui.sendall(b"GRAPHIC\n")
        words = {line.split()[0] for line in self.enterContext(gui.makefile())}
        self.assertLessEqual({"WELCOME", "msz", "pnw"}, words)
        self.assertEqual(match.finish(), 0)

    def test_a_gui_can_watch_a_match_over_tls(self):
        call("zappy", "keys", "keys", cwd=self.folder)
        flags = ("--gui-listen", "tls:0:certKey=keys/server.pem", "--max-units", 20)
        match = Program(self, "zappy", "match", "idle", *flags, cwd=self.folder)
        port = int(match.expect(r"a GUI connects to 127.0.0.1:(\d+)\n")[1])
        trust = ssl.create_default_context(cafile=self.folder / "keys/ca.pem")
        gui = Socket(
            self, port, lambda plain: trust.wrap_socket(plain, server_hostname="localhost")
        )
        self.assertEqual((gui.read(), gui.ask("GRAPHIC")), ("WELCOME", "msz 20 20"))
        self.assertEqual(match.finish(), 0)
