"""The checks of a GUI catch each planted bug, and leave sound GUIs alone."""

from twisted.trial.unittest import SynchronousTestCase

from tests.checker.clients.bench import ClientBench, not_passed
from tests.checker.clients.computer import segfault
from tests.checker.clients.gui_bugs import GUI_BUGS, SoundGUI, is_first_time
from zappy.checker.roles import checks_of
from zappy.checker.verdicts import CannotStart
from zappy.programs.roles import Role


def check(program, *names):
    return ClientBench(Role.GUI, program).check(*names)


class PlantedGUIBugTests(SynchronousTestCase):
    def test_each_check_has_a_bug(self):
        covered = {bug.check for bug in GUI_BUGS.values()}
        self.assertEqual([each.id for each in checks_of(Role.GUI) if each.id not in covered], [])


GUI_BUGS.add_tests(PlantedGUIBugTests, Role.GUI)


class SoundGUITests(SynchronousTestCase):
    def test_a_sound_gui_passes_every_check(self):
        results = check(SoundGUI)
        self.assertEqual(list(results), [each.id for each in checks_of(Role.GUI)])
        self.assertEqual(not_passed(results), {})

    def test_a_gui_may_take_long_to_load_and_stay_open_without_its_server(self):
        class IsLeisurely(SoundGUI):
            async def load_pictures(self):
                await self.pause(10)

            async def server_is_gone(self):
                await self.hang()

        self.assertEqual(not_passed(check(IsLeisurely, "tour.players", "end")), {})

    def test_each_step_has_a_screenshot_and_what_it_should_show(self):
        bench = ClientBench(Role.GUI, SoundGUI)
        bench.check("tour.edges", keeps_screenshots=True)
        shots = bench.run.screenshots["tour.edges"]
        self.assertGreater(len({each.image for each in shots}), 1)
        self.assertTrue(all(each.should_show and each.image[8:12] == b"WEBP" for each in shots))


class GUIBlameTests(SynchronousTestCase):
    def test_a_crash_names_its_line(self):
        result = check(GUI_BUGS["KnowsNoErrors"].program, "tour.server")["tour.server"]
        self.assertEqual(result.crash.last_input.text, "sbp")

    def test_a_bad_request_is_repeated_with_the_scene_that_brought_it(self):
        class AsksAfterAPush(SoundGUI):
            def on_pex(self, number):
                self.send(b"ppo Pid:" + number)

        results = check(AsksAfterAPush, "tour.eject", "tour.crowd", "requests")
        self.assertEqual(results["requests.well-formed"].repeat_with, ("tour.eject",))

    def test_the_stream_leaves_out_a_scene_that_fails_anyway(self):
        names = ("tour.server", "stream.joined")
        results = check(GUI_BUGS["KnowsNoErrors"].program, *names)
        self.assertEqual([results[each].verdict for each in names], ["fail", "pass"])

    def test_the_stream_is_not_blamed_for_a_crash_that_plain_lines_bring_too(self):
        class DamagesItsHeap(SoundGUI):
            has_heard = False

            def on_pex(self, number):
                if is_first_time(self) or self.has_heard:
                    segfault()

            def on_pbc(self, *words):
                self.has_heard = True

        results = check(DamagesItsHeap, "tour.eject", "stream.split")
        self.assertEqual(results["stream.split"].blocked_by, "always.no-crash")
        self.assertEqual(results["always.no-crash"].seen_in, "tour.eject")

    def test_a_crash_that_came_once_counts_though_another_check_fails_in_the_same_way(self):
        class CrashesTwice(GUI_BUGS["FreesTheWorldTwice"].program):
            def on_pex(self, number):
                if is_first_time(self):
                    segfault()

        last = check(CrashesTwice, "tour.eject", "end.after-victory", "always")["always.no-crash"]
        self.assertEqual((last.verdict, last.seen_in), ("fail", "tour.eject"))

    def test_a_gui_that_waits_at_a_menu_gets_no_verdict(self):
        class WaitsForAClick(SoundGUI):
            async def live(self):
                self.family.canvas.shown = "menu"

        results = check(WaitsForAClick, "start.watches", "tour.players")
        self.assertEqual({each.verdict for each in results.values()}, {"skip"})
        self.assertIn("waits at a menu", results["start.watches"].message)

    def test_a_crash_after_a_word_on_opengl_is_the_guis_own(self):
        class CrashesAfterItsBanner(SoundGUI):
            def read_flags(self):
                self.print("INFO: GL: OpenGL version 3.3 loaded")
                segfault()

        self.assertIn("SIGSEGV", check(CrashesAfterItsBanner, "start.watches")["start.watches"].got)

    def test_a_stall_names_the_last_step_that_it_read(self):
        class StopsAfterAPush(SoundGUI):
            is_pushed = False

            def on_pex(self, number):
                self.is_pushed = True

            async def read(self):
                return await (self.hang() if self.is_pushed else super().read())

        self.assertNotIn("All is removed", check(StopsAfterAPush, "tour.eject")["tour.eject"].got)

    def test_what_this_computer_lacks_is_no_failure(self):
        for words, lacking in (
            ("error while loading shared libraries: libsfml.so.2.5: no such file", "libsfml.so"),
            ("GLFW error: GLX: No GLXFBConfigs returned", "a screen with the graphics"),
        ):

            class Lacks(SoundGUI):
                def read_flags(self, words=words):
                    self.give_up(words)

            error = self.assertRaises(CannotStart, check, Lacks, "tour.players")
            self.assertIn(lacking, str(error.lacking))
