"""The checks of an AI catch each planted bug, and leave sound AIs alone."""

from twisted.trial.unittest import SynchronousTestCase

from tests.checker.clients import ai_bugs
from tests.checker.clients.ai_bugs import AI_BUGS, SoundAI
from tests.checker.clients.bench import ClientBench, not_passed
from tests.checker.clients.computer import Exit, segfault
from zappy.checker.roles import checks_of
from zappy.programs.roles import Role


def check(program, *names, **fields):
    return ClientBench(Role.AI, program).check(*names, **fields)


class PlantedAIBugTests(SynchronousTestCase):
    def test_each_check_has_a_bug(self):
        covered = {bug.check for bug in AI_BUGS.values()}
        self.assertEqual([each.id for each in checks_of(Role.AI) if each.id not in covered], [])


AI_BUGS.add_tests(PlantedAIBugTests, Role.AI)


class SoundAITests(SynchronousTestCase):
    def test_a_sound_ai_passes_every_check(self):
        results = check(SoundAI)
        self.assertEqual(list(results), [each.id for each in checks_of(Role.AI)])
        self.assertEqual(not_passed(results), {})

    def test_commands_that_are_sent_ahead_by_design_are_no_loss_of_step(self):
        self.assertEqual(not_passed(check(ai_bugs.Pipelines, "tcp", "company.eject")), {})

    def test_an_ai_may_begin_to_send_commands_ahead_after_its_opening(self):
        class SpeedsUp(SoundAI):
            async def call_ritual(self):
                pass

            async def turn(self):
                if self.steps == 4:
                    self.socket.send(b"Inventory\n" * 3)
                await super().turn()

        results = not_passed(check(SpeedsUp, "tcp.pieces", "company.eject", "play.in-step"))
        self.assertEqual(
            [(each.id, each.verdict) for each in results.values()], [("play.in-step", "note")]
        )

    def test_an_error_that_is_printed_and_answered_with_status_84_is_no_crash(self):
        class PrintsItsErrors(SoundAI):
            def give_up(self, why):
                super().give_up(f"Traceback (most recent call last):\n  File\nOSError: {why}")

            async def server_is_gone(self):
                self.give_up("closed")

        self.assertEqual(not_passed(check(PrintsItsErrors, "flags", "start", "end")), {})

    def test_a_launcher_may_spend_a_slot_on_counting_them(self):
        class CountsFirst(SoundAI):
            async def read_welcome(self):
                await super().read_welcome()
                if len(self.family.members) == 1:
                    self.family.start()
                    raise Exit(0)

        self.assertEqual(not_passed(check(CountsFirst, "start.zero-slots")), {})

    def test_a_player_that_its_team_gives_up_is_a_note(self):
        class ReplacesAPushedPlayer(SoundAI):
            def is_aside(self, line):
                if line.startswith(b"eject:") and len(self.family.members) == 1:
                    self.family.start()
                    raise Exit(0)
                return super().is_aside(line)

        result = check(ReplacesAPushedPlayer, "company.eject")["company.eject"]
        self.assertEqual(result.verdict, "note")
        self.assertIn("The team played on", result.message)


class BlameTests(SynchronousTestCase):
    def failures(self, program, *names):
        results = check(program, *names).values()
        return [each.id for each in results if each.verdict == "fail" and not each.same_cause_as]

    def test_an_ai_that_hangs_by_itself_is_not_said_to_fail_what_was_staged(self):
        class HangsAtOnce(SoundAI):
            async def turn(self):
                await self.ask(b"Forward")
                while await self.news():
                    pass

        failures = self.failures(HangsAtOnce, "tcp.pieces", "company.eject", "play")
        self.assertEqual(failures, ["play.keeps-playing"])

    def test_an_ai_that_crashes_by_itself_gets_no_verdict_on_what_was_staged(self):
        class CrashesSoon(SoundAI):
            async def turn(self):
                await (super().turn() if self.steps < 6 else segfault())

        self.assertEqual(check(CrashesSoon, "tcp.pieces")["tcp.pieces"].is_undecided, True)
        results = check(CrashesSoon, "tcp.pieces", "play.no-crash")
        self.assertEqual(results["tcp.pieces"].blocked_by, "play.no-crash")

    def test_a_hang_or_a_slip_in_play_is_not_listed_under_the_games_rules(self):
        for bug, name, area in (
            (ai_bugs.HangsAfterSomeSteps, "play.keeps-playing", "stability"),
            (ai_bugs.ReadsOneLineOfItsRitual, "play.in-step", "protocol"),
        ):
            self.assertEqual(check(bug, name)[name].area, area)

    def test_a_slip_in_play_is_joined_only_to_what_came_before_it(self):
        class HasTwoBugs(ai_bugs.ReadsOneLineOfItsRitual, ai_bugs.TakesAPushForAReply):
            pass

        names = ["company.eject", "play.in-step"]
        self.assertEqual(self.failures(HasTwoBugs, *names), names)

    def test_an_ai_that_speaks_first_fails_only_the_late_greeting(self):
        failures = self.failures(ai_bugs.SpeaksFirst, "start", "tcp.late-greeting", "end")
        self.assertEqual(failures, ["tcp.late-greeting"])

    def test_a_crash_at_any_message_is_one_thing_to_mend(self):
        names = ("tcp.broadcast-between", "company.junk-broadcasts", "company.not-utf8")
        self.assertEqual(len(self.failures(ai_bugs.ParsesEveryMessage, *names)), 1)

    def test_an_ai_that_needs_its_welcome_in_two_reads_gets_the_other_checks(self):
        results = check(ai_bugs.ReadsTheWelcomeTwice, "tcp.welcome-together", "company.eject")
        self.assertEqual([each.verdict for each in results.values()], ["fail", "pass"])

    def test_a_slow_player_that_is_a_reply_behind_is_found(self):
        class Dawdles(ai_bugs.TakesAPushForAReply):
            async def ask(self, command):
                await self.pause(0.1)
                return await super().ask(command)

            async def call_ritual(self):
                pass

        self.assertEqual(self.failures(Dawdles, "company.eject", "tcp.pieces"), ["company.eject"])

    def test_a_threads_crash_is_named_and_not_the_time_out_that_follows_it(self):
        class ReadsInAThread(SoundAI):
            async def hear(self, text):
                if not text.isascii():
                    self.print("Traceback (most recent call last):\n  File\nUnicodeDecodeError")
                    await self.pause(5)
                    raise TimeoutError

        result = check(ReadsInAThread, "company.not-utf8")["company.not-utf8"]
        self.assertIn("failed with UnicodeDecodeError", result.got)

    def test_the_transcript_has_the_line_that_it_died_of(self):
        crash = check(ai_bugs.KnowsOnlyUTF8, "company.not-utf8")["company.not-utf8"].crash
        self.assertTrue(crash.last_input.text.endswith("caf\\xe9"), crash)
        self.assertIn("UnicodeDecodeError", crash.output[-1])
