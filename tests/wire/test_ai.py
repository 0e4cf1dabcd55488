from hypothesis import given
from hypothesis import strategies as st
from twisted.trial.unittest import SynchronousTestCase

from zappy.game.commands import Command, Reason, Verb
from zappy.game.resources import Resource
from zappy.wire import ai_replies
from zappy.wire.ai_commands import CommandReader, write_command
from zappy.wire.ai_replies import Ejected, Message
from zappy.wire.dialects import EPITECH
from zappy.wire.gui_forms import read_gui_line
from zappy.wire.reading import Flaw

read = CommandReader(EPITECH).read
replies = ai_replies.reader_for(EPITECH)


class CommandTests(SynchronousTestCase):
    def test_good_lines(self):
        for line, command in {
            b"Forward": Command(Verb.FORWARD),
            b" \tForward \t": Command(Verb.FORWARD),
            b"Take \t sibur ": Command(Verb.TAKE, Resource.SIBUR),
            b"Broadcast  a  b\t\xff ": Command(Verb.BROADCAST, text=b" a  b\t\xff "),
            b'Broadcast "open': Command(Verb.BROADCAST, text=b'"open'),
        }.items():
            self.assertEqual(read(line), command)

    def test_bad_lines(self):
        for line, verb, flaw in (
            (b"", Verb.UNKNOWN, Reason.UNKNOWN_COMMAND),
            (b"forward", Verb.UNKNOWN, Reason.UNKNOWN_COMMAND),
            (b"Broadcast a\0b", Verb.UNKNOWN, Reason.UNKNOWN_COMMAND),
            (b"Forward x", Verb.FORWARD, Reason.BAD_ARGUMENTS),
            (b"Broadcast  ", Verb.BROADCAST, Reason.BAD_ARGUMENTS),
            (b"Take", Verb.TAKE, Reason.BAD_ARGUMENTS),
            (b"Take food x", Verb.TAKE, Reason.BAD_ARGUMENTS),
            (b"Set FOOD", Verb.SET, Reason.UNKNOWN_RESOURCE),
        ):
            self.assertEqual(read(line), Command(verb, text=line, flaw=flaw))

    @given(st.sampled_from([b"", b"Take ", b"Broadcast ", b"Look"]), st.binary(max_size=12))
    def test_any_line_is_a_command_and_a_good_one_can_be_written_back(self, start, rest):
        command = read(start + rest)
        if command.flaw is None:
            self.assertEqual(read(write_command(EPITECH, command)), command)


class ReplyTests(SynchronousTestCase):
    def test_both_spellings_of_look(self):
        for line in (b"[ player food food egg, sibur,, ]", b"[player food food egg,sibur,,]"):
            self.assertEqual(
                replies.look(line),
                [(1, 1, (2, 0, 0, 0, 0, 0, 0)), (0, 0, (0, 0, 0, 1, 0, 0, 0))]
                + [(0, 0, (0,) * 7)] * 2,
            )

    def test_both_spellings_of_inventory(self):
        for line in (b"[ food 10, sibur 2 ]", b"[food: 10, sibur: 2]"):
            self.assertEqual(replies.inventory(line), (10, 0, 0, 2, 0, 0, 0))

    def test_notices(self):
        for line, notice in {
            b"message 3,  dead\r\xff": ai_replies.Message(3, b" dead\r\xff"),
            b"eject: 5": ai_replies.Ejected(5),
            b"Elevation underway": ai_replies.RitualStarted(),
            b"Current level: 2": ai_replies.Elevated(2),
            b"Elevation underway Current level: 8": ai_replies.Elevated(8),
            b"dead": ai_replies.Died(),
            b"ko": None,
        }.items():
            self.assertEqual(replies.read_notice(line), (notice, None))

    def test_an_odd_line_gives_its_best_sense_and_what_was_odd(self):
        food, full = (
            (1, 0, 0, 0, 0, 0, 0),
            b"linemate 0, deraumere 0, sibur 0, mendiane 0, phiras 0",
        )
        for read, line, value, oddity in (
            (replies.read_notice, b"Eject 5\r", Ejected(5), (Flaw.SPELLING, b"eject: 5")),
            (replies.read_notice, b"eject: 5 1", Ejected(5), (Flaw.WRONG_FORM, b"eject: 5")),
            (replies.read_notice, b"eject: 12", Ejected(12), (Flaw.OUT_OF_RANGE, b"eject: 12")),
            (
                replies.read_notice,
                b"message 3 a",
                Message(3, b"a"),
                (Flaw.SPELLING, b"message 3, a"),
            ),
            (
                replies.read_look,
                b"[playerfood]",
                ((1, 0, food),),
                (Flaw.FUSED_WORDS, b"playerfood"),
            ),
            (replies.read_look, b"[food gold]", ((0, 0, food),), (Flaw.UNKNOWN_WORD, b"gold")),
            (replies.read_look, b"[ food", ((0, 0, food),), (Flaw.WRONG_FORM, b"")),
            (replies.read_inventory, b"[1 Food]", food, (Flaw.WRONG_FORM, b"")),
            (replies.read_inventory, b"[food 1, %b]" % full, food, (Flaw.INCOMPLETE, b"")),
            (replies.read_inventory, b"[food 1, %b, thystame 0]" % full, food, None),
            (
                replies.read_inventory,
                b"[food -1, %b, thystame 0]" % full,
                (-1, *food[1:]),
                (Flaw.OUT_OF_RANGE, b""),
            ),
            (read_gui_line, b"pbc #3 4 a", ("pbc", (3,), b"4 a"), None),
            (read_gui_line, b"pic 1 2 3 #4 5", ("pic", (1, 2, 3, 4, 5), b""), None),
            (read_gui_line, b"sgt 2.0", ("sgt", (2,), b""), (Flaw.WRONG_FORM, b"")),
            (read_gui_line, b"pie 1 2 ko", ("pie", (1, 2), b"ko"), (Flaw.WRONG_FORM, b"")),
            (read_gui_line, b"pqr 1", ("pqr", (), b"1"), (Flaw.UNKNOWN_WORD, b"pqr")),
        ):
            self.assertEqual(read(line), (value, oddity), line)
