"""What the fuzzer has found, and that its targets still run."""

from types import SimpleNamespace

from twisted.trial.unittest import SynchronousTestCase

from fuzz.common import STRETCH
from fuzz.replays import framed, unpacked_recording
from fuzz.targets import TARGETS
from tests.helpers import scratch_folder
from tests.processes import call
from zappy.arena.folder import ASSESSMENTS, CHECK, LEDGER, ResultsFolder
from zappy.base.errors import UserError
from zappy.checker.classroom.assessor import Assessor
from zappy.programs.handin.making import make_the_ai
from zappy.programs.handin.requirements import by_name, declared_requirements
from zappy.programs.supervision.last_words import CRASH_REPORT, memory_report
from zappy.replay import format


class FuzzTests(SynchronousTestCase):
    def test_no_seed_is_a_finding(self):
        for name, target in TARGETS.items():
            self.assertTrue(target.seeds, name)
            for seed in target.seeds:
                target.run(seed)

    def test_a_result_may_count_idle_units_and_list_no_player(self):
        frames = unpacked_recording()
        result = frames[-1][2]
        result["clock"] = "realtime"
        result["teams"][0] |= {"idle_units": 5, "idle_units_by_player": {}}
        path = scratch_folder(self) / "game.zr"
        path.write_bytes(framed(frames))
        self.assertIn("idle for 5 units\n", call("zappy", "replay", "info", path).stdout)

    def assert_damaged_by(self, changes, why):
        """Follow the first player's arrival with a changed copy of that event."""
        frames = unpacked_recording()
        events = next(content for kind, _, content in frames if kind == format.Kind.EVENTS)
        at = next(at for at, event in enumerate(events) if event["type"] == "Joined")
        events.insert(at + 1, events[at] | changes)
        path = scratch_folder(self) / "game.zr"
        path.write_bytes(framed(frames))
        done = call("zappy", "replay", "explain", path, "--player", 0)
        self.assertEqual(
            (done.returncode, done.stderr), (84, f"zappy replay: {path} is damaged: {why}\n")
        )

    def test_an_overflow_of_no_commands_is_damage(self):
        overflow = {"type": "Overflowed", "count": -(2**63)}
        self.assert_damaged_by(overflow, "a queue overflows by less than one command")

    def test_a_change_of_team_is_damage(self):
        self.assert_damaged_by({"team": "blue"}, "a living player changes its team")

    def test_a_browsers_message_may_be_nested_without_end(self):
        TARGETS["play"].run(b'\0\0\2{"a":%b[%b' % (STRETCH, STRETCH))

    def test_a_crash_report_is_known_by_words_that_stand_close_together(self):
        """Without a bound, a line that repeats a report's first word takes quadratic time."""
        report = b"==1==%bERROR: AddressSanitizer"
        self.assertTrue(memory_report(report % b"\x1b[1m\x1b[31m"))
        self.assertFalse(memory_report(report % (b"a" * 1000)))
        for far_apart in (report, b"thread '%b' panicked at"):
            self.assertIsNone(CRASH_REPORT.search(far_apart % (b"a" * 1000)))

    def test_a_build_may_leave_a_loop_of_links_where_the_old_ai_was(self):
        folder = scratch_folder(self)
        for name in ("Makefile", "main.c", "zappy_ai"):
            (folder / name).write_bytes(b"\x7fELF")

        def build(step):
            (folder / "zappy_ai").unlink(missing_ok=True)
            (folder / "zappy_ai").symlink_to("zappy_ai")

        self.assertEqual(make_the_ai(folder, build).candidates, [])

    def test_a_ledger_that_is_no_text_is_damaged(self):
        folder = scratch_folder(self)
        (folder / LEDGER).write_bytes(b'{"\xff": []}')
        with self.assertRaisesRegex(UserError, "is damaged"):
            ResultsFolder(folder, CHECK)

    def test_a_stored_assessment_that_cannot_be_read_is_made_again(self):
        results = SimpleNamespace(path=scratch_folder(self))
        plan = SimpleNamespace(entries={"a": SimpleNamespace(source="a")})
        assessor = Assessor(plan, None, [], results, None, None, lambda what: max)
        (results.path / ASSESSMENTS).mkdir()
        for damaged in (b'{"name": "\xff"}', b'{"a": ' + b"[" * 100_000):
            (results.path / ASSESSMENTS / f"{assessor.stems['a']}.json").write_bytes(damaged)
            assessor.read_stored([])
        self.assertEqual(assessor.assessments, {})

    def test_requirements_that_cannot_be_read_are_passed_over(self):
        folder = scratch_folder(self)
        (folder / "pyproject.toml").write_text("a = " + "9" * 5000)
        (folder / "loop").symlink_to("loop")
        (folder / "requirements.txt").write_text("-r loop\nnumpy\n-r 0\n")
        for number in range(1100):
            (folder / str(number)).write_text(f"-r {number + 1}")
        self.assertEqual(declared_requirements(folder), ["numpy"])

    def test_a_requirement_that_no_command_can_hold_is_no_name(self):
        for text in ("a===\0", r"a; os_name == '\0'", r"a; os_name == '\ud800'"):
            self.assertIsNone(by_name(text), ascii(text))

    def test_explaining_ends_though_time_runs_backwards(self):
        TARGETS["replay"].run(bytes.fromhex("06fbfbfbb8b8fbfbfbfbfb0384040406060006"))

    def test_explaining_survives_a_command_from_a_player_without_a_client(self):
        TARGETS["replay"].run(bytes.fromhex("2604017e0600"))

    def test_an_excerpt_survives_a_sound_from_no_direction(self):
        TARGETS["replay"].run(bytes.fromhex("07fbfb0100c9fff9"))
