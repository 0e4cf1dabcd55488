"""Whose a printed line is, and holding a match for a person."""

import re
import shlex

from tests.arena.game_clock.bots import JOIN, LIVE, ClockedMatches
from tests.processes import Program, call
from zappy.replay.reader import Replay

#: Three processes, each of which counts its steps aloud. `HABIT` stands for what else it does.
FAMILY = f"""
import os
me = 0 if os.fork() else 1 if os.fork() else 2
print("born", me)
{JOIN}
def step(count):
    reply = ask(random.choice(["Left", "Forward"]))
    print("step of", me)
    HABIT
    return reply
count = 0
while step(count := count + 1): pass
"""
FLAGS = ("--max-units", 100, "--teammates", "own", "--seed", 1)


class DebuggingTests(ClockedMatches):
    def family(self, habit="pass"):
        return self.bot(FAMILY.replace("HABIT", habit))

    def talk(self, *arguments):
        return Program(self, "zappy", *arguments, cwd=self.folder)

    def test_each_line_and_a_crash_are_their_players_and_the_report_leads_to_the_moment(self):
        self.match(self.family("if (me, count) == (2, 5): 1 / 0"), *FLAGS[:2], "--record", "g.zr")
        replay = Replay(self.folder / "g.zr")
        said = {(x.player, x.text[-1]) for x in replay.printed() if x.text[:4] in ("born", "step")}
        self.assertEqual(sorted(player for player, _ in said), [0, 1, 2])
        victim = next(player for player, me in said if me == "2")
        report = call("zappy", "replay", "explain", "g.zr", cwd=self.folder).stdout
        pattern = (
            rf"1\. Mend the crash of #{victim}\.\n.*\n(?:.*\|.*\n)+.*ZeroDiv.*\n(.*\n)+? +\$ (.*)"
        )
        match = self.talk(*shlex.split(re.search(pattern, report)[2])[1:])
        match.expect(rf"(?s)stands at unit 35.*the game of g.zr.*#{victim} of bot, process")
        match.type(f"/debug {victim}", "p me, count", "continue")
        self.assertEqual(match.finish(), 0)
        self.assertRegex(match.output, r"(?s)\(2, 5\).*Up to unit 100 it is the game of g.zr")

    def test_crashes_are_named_though_a_parent_hides_them_or_the_team_ends_with_them(self):
        for fault, told in (("1 / 0", "traceback"), ("os.kill(os.getpid(), 11)", "SIGSEGV")):
            code = f"import os\nif os.fork(): os.wait(), os._exit(0)\n{JOIN}\nask('Left')\n{fault}"
            (team,) = self.match(self.bot(code))["teams"]
            self.assertRegex(team["forfeit"], f"{told} at unit 7; then it had no player")
            self.assertEqual(team["trouble_player"], 0)

    def test_a_command_that_answers_a_line_at_once_is_not_said_to_have_waited(self):
        (self.folder / "s.txt").write_text("12 /eject 0\n")
        result = self.match(self.bot(JOIN + LIVE), "--max-units", 150, "--script", "s.txt")
        self.assertIn("It had just got 'eject: 5'", result["teams"][0]["mistakes"][0]["first"])

    def test_a_breakpoint_holds_the_game_and_leaves_it_the_same(self):
        usual = self.match(self.family(), *FLAGS[:2])["digest"]
        match = self.talk(
            "match", self.family("if me == count == 1: breakpoint()"), *FLAGS, "--json"
        )
        match.expect(r"#\d of bot is in the debugger at unit 7")
        match.type("p reply * 2", "continue")
        self.assertEqual(match.finish(), 0)
        self.assertRegex(match.output, rf"(?s)'okok'.*{usual}")

    def test_a_debugger_that_is_slow_to_load_costs_no_game_time(self):
        slow = "from time import *\nend = thread_time() + 0.3\nwhile thread_time() < end: pass"
        (self.folder / "pdb.py").write_text(slow)
        bot = self.bot(f"{JOIN}\nask('Left')\nimport pdb\n{LIVE}")
        self.assertEqual(self.match(bot, *FLAGS[:2])["teams"][0]["idle_units"], 0)

    def test_a_breakpoint_works_in_real_time_and_is_passed_over_when_nobody_is_there(self):
        bot = self.bot(f"{JOIN}\nsys.stdin.read()\nbreakpoint()\nwhile ask('Left'): pass")
        match = self.talk("match", bot, *FLAGS[2:], "--max-units", 50, "--clock", "realtime")
        match.type("p 6 * 7", "continue")
        self.assertEqual(match.finish(), 0)
        self.assertRegex(match.output, r"(?s)\n42\n.*1 alive")
        (result,) = self.match(bot, *FLAGS[:2], "--games", 1)["results"]
        self.assertIsNone(result["teams"][0]["trouble"])
        self.assertIn("was told to go on", result["advice"])

    def test_a_script_and_the_console_change_a_held_game_and_it_is_no_longer_the_same(self):
        (self.folder / "s.txt").write_text("3 /eject 0 east\n5 /kill 9\n")
        bot = self.bot(f"{JOIN}\nwhile reply := ask('Left'): print(reply)")
        result = self.match(bot, *FLAGS[:2], "--script", "s.txt", "--record", "g.zr")
        self.assertIn("line 2: never ran", result["advice"])
        self.assertIn("eject:", [x.text[:6] for x in Replay(self.folder / "g.zr").printed()])
        match = self.talk("match", bot, *FLAGS, "--stop-at", 2, "--same-as", "g.zr")
        match.type("/restart", "/step 8", "/quit")
        self.assertEqual(match.finish(), 0)
        self.assertRegex(match.output, r"(?s)not for a match.*at unit 10.*the two part at unit 3")
