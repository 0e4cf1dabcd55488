"""Which of a team's crashes is told, and what it is said to have followed."""

from twisted.trial.unittest import SynchronousTestCase

from zappy.arena.match.play.troubles import GameTime, Troubles
from zappy.programs.supervision.last_words import last_crash_report
from zappy.programs.supervision.supervised import ProgramCrash

EXIT = ProgramCrash("it exited", ["ValueError: 'gather_at_3'"], is_exit=True)


def at(unit):
    return GameTime(unit / 100, unit)


class TroublesTests(SynchronousTestCase):
    def after(self, broadcasts, unit, text=b"hello"):
        troubles = Troubles()
        for spoke_at in broadcasts:
            troubles.rival_spoke(spoke_at, text)
        troubles.player_hung_up(at(unit))
        troubles.crashed(EXIT, at(unit + 5))
        return troubles

    def test_a_crash_right_after_a_rivals_broadcast_is_told_as_such(self):
        told = self.after([300], 307).told
        self.assertEqual(told, "it exited at unit 307, right after a rival's broadcast")
        self.assertEqual(self.after([300], 400).told, "it exited at unit 400")

    def test_beside_a_rival_that_never_stops_talking_only_a_quoted_text_counts(self):
        chatter = range(0, 1000, 7)
        self.assertFalse(self.after(chatter, 999).came_after_broadcast)
        self.assertTrue(self.after(chatter, 999, b"gather_at_3").came_after_broadcast)

    def test_a_launch_that_quits_does_not_hide_the_crash_that_takes_a_player(self):
        troubles = Troubles()
        troubles.crashed(EXIT, at(0))
        troubles.player_hung_up(at(100))
        for unit in (500, 900):
            troubles.player_hung_up(at(unit))
            troubles.crashed(EXIT, at(unit))
        self.assertEqual((troubles.told, troubles.players_crashed), ("it exited at unit 500", 2))

    def test_a_team_that_quits_in_good_order_at_a_rivals_broadcast_is_told_so_too(self):
        troubles = Troubles()
        troubles.rival_spoke(600, b"hello")
        troubles.player_hung_up(at(602))
        troubles.lost_its_last_player(at(602))
        self.assertEqual(troubles.told, "it hung up at unit 602, right after a rival's broadcast")

    def test_a_report_is_whole_with_its_chain_and_without_what_others_printed_into_it(self):
        head = "Traceback (most recent call last):"
        frames = [f'  File "a.py", line {number}, in f' for number in range(30)]
        chain = "During handling of the above exception, another exception occurred:"
        whole = [head, frames[0], "KeyError: 1", chain, head, *frames, "mine.Oops: no"]
        mixed = [*whole[:9], "going north", *whole[9:], "going south"]
        for mark in ("", "@4000 "):
            printed = "".join(f"{mark}{line}\n" for line in mixed)
            self.assertEqual(last_crash_report(printed.encode()), whole)

    def test_teammates_that_crash_together_give_one_report(self):
        lines = [
            "Traceback (most recent call last):",
            '  File "a.py", line 1',
            "    f()",
            "KeyError",
        ]
        older = "\n".join(lines).replace("a.py", "old.py")
        together = "\n".join(line for line in lines for _ in range(3))
        printed = f"{older}\n{together}\nstill playing\n".encode()
        self.assertEqual(last_crash_report(printed), lines[1::2])
        tidying = f"\nException ignored in: __del__\n{older.replace('KeyError', 'AttributeError')}"
        self.assertEqual(last_crash_report((older + tidying).encode())[-1], "KeyError")
        self.assertEqual(last_crash_report(older.encode() + b"\nmore" * 100), [])
