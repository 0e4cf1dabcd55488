"""`zappy play` itself, in the system's Chromium."""

import re
import signal
import sys
from unittest import skipIf

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import scratch_folder, slow
from tests.processes import LOOPBACK, Socket, run, starting_with
from tests.viewer.browser import MARKUP, BrowserCase
from zappy.game import events as ev
from zappy.programs.game_clock.preload import why_unavailable
from zappy.replay.reader import Replay

#: It loads for a while, and then calls every few units for as long as it lives.
CALLER = """
import socket, sys, time
wait = time.sleep
wait(0.3)
link = socket.create_connection(("127.0.0.1", int(sys.argv[2])))
server, out = link.makefile("r"), open(link.fileno(), "w", 1)
server.readline(), print(sys.argv[4], file=out), server.readline(), server.readline()
while True:
    print("Broadcast hello", file=out)
    while (line := server.readline()) != "ok\\n":
        if "stop" in line or not line:
            raise RuntimeError("told to stop")
"""
#: A while after it hears `now` it finds the other player of a 2 by 2 map, ejects, and then hangs.
PUSHER = """
import socket, sys, time
link = socket.create_connection(("127.0.0.1", int(sys.argv[2])))
server, out = link.makefile("r"), open(link.fileno(), "w", 1)
server.readline(), print(sys.argv[4], file=out), server.readline(), server.readline()
while "now" not in server.readline():
    pass
def ask(line):
    print(line, file=out)
    return server.readline()
ask("Fork")
while ask("Look").split(",")[0].count("player") < 2:
    ask("Forward"), ask("Right")
ask("Eject")
time.sleep(9999)
"""
NO_CLOCK = """from zappy.programs.game_clock import preload
preload.why_unavailable = lambda: "there is no compiler" """


class PlayCase(BrowserCase):
    def play(self, *arguments, **options):
        self.program = self.start("zappy", "play", *arguments, "--no-open", **options)
        self.page.goto(self.program.expect(r"http://\S+")[0])
        self.settle()

    def settle(self):
        self.expect("#field").to_have_attribute("aria-busy", "false")

    def keys(self, *keys):
        for key in keys:
            self.press(key)
            self.settle()

    def press_until(self, key, selector, text):
        for _ in range(200):
            if text in self.page.text_content(selector):
                return
            self.keys(key)
        self.shows(selector, text)

    def type(self, line):
        self.page.keyboard.type(f"\n{line}\n")
        self.keys("Escape")

    def sent(self):
        return self.page.locator("#wire .sent:not(.automatic) samp").all_inner_texts()

    def end(self):
        """Press Ctrl-C, and return the replay."""
        self.check_and_close()
        self.program.process.send_signal(signal.SIGINT)
        self.assertEqual(self.program.finish(), 0, self.program.output)
        self.assertNotIn("Traceback", self.program.output)
        return Replay(self.program.folder / "game.zr")


class OwnGameTests(PlayCase):
    def test_a_person_rises_starves_and_joins_again_while_time_waits(self):
        # A map of one tile has one of each resource.
        self.play("-c", 1, "--record", "game.zr", "-x", 1, "-y", 1)
        self.shows("#ritual", "This tile has all that it needs")
        self.keys("Digit2", "r")
        self.shows("#news", "Incantation failed: 1 linemate short.")
        self.type("take food")
        self.shows(
            "#news", "no such command in this dialect or under these rules. Write 'Take food'."
        )
        self.keys("Shift+Digit2", "r")
        self.shows("#level", "2")
        self.expect("#look .seen").to_have_count(9)
        self.shows("#ritual", "This tile lacks 1 player of level 2")
        self.keys(*["Shift+Digit1"] * 7)
        self.press_until(".", "#state", "out")
        self.page.click("[data-action=join]")
        self.shows("#level", "1")
        self.shows("#life", "1,134 units to live")
        self.settle()
        replay = self.end()
        deaths = [each for each in replay.events() if isinstance(each, ev.Gone)]
        self.assertEqual((deaths[0].cause, deaths[0].idle), (ev.Cause.STARVED, 0))
        *_, newcomer = (each for each in replay.events() if isinstance(each, ev.Joined))
        # The jump in which it starved, and then a Look and an Inventory.
        self.assertLessEqual(newcomer.time - deaths[0].time, 7000)
        self.assertEqual(replay.duration, newcomer.time + 8000)
        self.assertEqual(replay.result.teams[0].mistakes, [])

    def beside_the_caller(self, **options):
        (bot := scratch_folder(self) / "caller.py").write_text(CALLER)
        flags = ("--teammates", "own", "-x", 1, "-y", 1, "--record", "game.zr")
        self.play("--ally", f"{sys.executable} {bot}", *flags, **options)
        self.keys(".")
        self.shows("#sounds", "on your tile hello")
        self.page.keyboard.type("bstop\n")
        self.settle()
        self.press_until("Space", "#notes", "is out")
        self.shows("#notes", "RuntimeError: told to stop")
        self.keys("ArrowLeft")
        self.assertEqual(self.sent()[-1], "Left")
        return self.end()

    @skipIf(why_unavailable(), "needs the game's clock")
    def test_an_ally_lives_on_the_games_clock_and_its_crash_is_told(self):
        replay = self.beside_the_caller()
        self.assertEqual(replay.header.clock, "virtual")
        self.assertEqual(replay.duration % 1000, 0)

    @skipIf(why_unavailable(), "needs the game's clock")
    def test_a_push_out_of_a_ritual_and_a_bot_that_hangs_are_told(self):
        (bot := scratch_folder(self) / "pusher.py").write_text(PUSHER)
        # With this seed the person starts alone, on a linemate.
        self.play(f"{sys.executable} {bot}", "--teammates", "own", "-x", 2, "-y", 2, "--seed", 8)
        self.type("Broadcast now")
        self.keys("r")
        self.shows("#news", "The ritual failed: you were pushed off its tile.")
        self.shows("#notes", re.compile(r"has sent nothing for \d+ units"))

    @slow
    @skipIf(why_unavailable(), "needs the game's clock")
    def test_a_game_that_must_begin_again_keeps_its_replay(self):
        obstacle = "import subprocess; subprocess.Popen(['/bin/sleep', '99'], env={})"
        bot = scratch_folder(self) / "parent.py"
        bot.write_text(CALLER.replace('raise RuntimeError("told to stop")', obstacle))
        self.play(f"{sys.executable} {bot}", "--teammates", "own", "--record", "game.zr")
        self.page.keyboard.type("bstop\n")
        self.press_until("Space", "#notes", "own clocks run on")
        self.assertEqual(self.end().header.clock, "realtime")
        self.assertIn("game-1.zr", self.program.output)
        first = Replay(self.program.folder / "game-1.zr")
        self.assertIn(b"stop", [each.text for each in first.events() if isinstance(each, ev.Spoke)])

    @slow
    def test_without_the_games_clock_the_game_pauses_for_the_person(self):
        replay = self.beside_the_caller(env=starting_with(self, NO_CLOCK))
        self.assertEqual(replay.header.clock, "realtime")
        pauses = [e for e in replay.events() if isinstance(e, ev.Operate) and e.action.paused]
        self.assertGreater(len(pauses), 5)


class TouchTests(PlayCase):
    viewport = {"width": 390, "height": 740}
    is_touched = True

    def test_taps_play_on_another_server_which_gives_no_reasons(self):
        server = self.start("zappy", "serve", *LOOPBACK, "-x", 9, "-y", 9, "-f", 1000, "-s", "on")
        server.type("noFood true", "noRefill true")
        port = server.port()
        self.play("-p", port, "-n", "red", "-h", "127.0.0.1")
        for part in ("#look", "#stock", "#pad", "#ritual"):
            self.assert_in_view(part)
        self.page.uncheck("#refresh")
        taps = ["[data-seen='1']", "[data-verb=set][data-resource='6']"]
        for target in (*taps, *(f"[data-action={each}]" for each in ("fork", "look"))):
            self.settle()
            self.page.tap(target)
        self.settle()
        self.assertEqual(
            self.sent(), ["red", "Forward", "Left", "Forward", "Set thystame", "Fork", "Look"]
        )
        self.shows("#wire", "Set thystame failed. The protocol gives no reason.")
        Socket(self, port).join("blue").send(f"Broadcast {MARKUP}")
        self.shows("#sounds", MARKUP)
        self.assertEqual(self.page.evaluate("document.documentElement.scrollWidth"), 390)


class RefusalTests(SynchronousTestCase):
    def test_flags_that_do_not_go_together_and_a_server_that_is_not_there(self):
        for arguments, message in (
            (("-p", 1, "-n", "red", "forager"), "forager is for a game of your own"),
            (("-p", 1, "-n", "red", "-h", "127.0.0.1"), "nothing listens on that port"),
        ):
            outcome = run("zappy", "play", *arguments, "--no-open")
            self.assertEqual((outcome.returncode, outcome.stdout), (84, ""))
            self.assertIn(message, outcome.stderr)
