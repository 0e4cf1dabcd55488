"""Each bug that is planted in our server is caught by the check meant for it."""

from twisted.trial.unittest import SynchronousTestCase

from tests.checker.bench import Bench, Wire
from tests.checker.bugs import BUGS
from zappy.checker import runner
from zappy.checker.checks import ALL_CHECKS
from zappy.checker.checks.deep import game


class PlantedBugTests(SynchronousTestCase):
    def run_checks(self, name, *checks):
        with Bench(BUGS[name].rules) as bench:
            BUGS[name].plant(bench)
            if checks and checks[0].startswith("deep."):
                self.shorten_games(bench, checks[0])
            return bench.check(*checks)

    def shorten_games(self, bench, check):
        """Each attempt at a deep check is a whole game, so play as little as will do."""
        # Other bugs show that a failure is tried again. A ritual's cost must be seen twice.
        self.patch(runner, "_MAX_ATTEMPTS", 2 if check == "deep.ritual-costs" else 1)
        # The bots take some 600 units for their first level, and 330 for each further one.
        self.patch(game, "_STALE_UNITS", 800)

        class Leaving(bench.wire):
            def to_client(self, data):
                super().to_client(data)
                if b"Current level: 6" in data:
                    for wire in self.host.wires:
                        if wire.protocol.player is not None:
                            wire.close()

        if check != "deep.victory":
            bench.wire = Leaving

    def test_each_check_has_a_bug(self):
        covered = {bug.check for bug in BUGS.values()}
        self.assertEqual([each.id for each in ALL_CHECKS if each.id not in covered], [])

    def test_a_bug_that_blocks_other_checks_gives_one_failure(self):
        results = self.run_checks("words_fuse").values()
        self.assertEqual([each.id for each in results if each.verdict == "fail"], ["look.format"])
        self.assertIn("look.format", [each.blocked_by for each in results])

    def test_a_server_that_fails_on_oblong_maps_is_checked_on_square_ones(self):
        results = self.run_checks("oblong_map_crashes", "handshake", "look")
        failed = results.pop("handshake.oblong-map")
        self.assertEqual(failed.flags, "-x 13 -y 11 -n red blue -c 20 -f 100")
        self.assertEqual({each.verdict for each in results.values()}, {"pass"})

    def test_a_crash_comes_with_the_last_input_and_output(self):
        [result] = self.run_checks("tile_off_the_map_crashes", "gui.bad-parameter").values()
        self.assertEqual(result.crash.what, "was killed by SIGSEGV")
        self.assertEqual(result.crash.last_input.text, "bct 999 999")
        self.assertEqual(result.crash.output, ["its last words"])

    def test_a_crash_that_another_failure_shows_is_not_reported_twice(self):
        results = self.run_checks("long_line_crashes", "robustness")
        self.assertEqual(results["robustness.no-crash"].blocked_by, "robustness.long-line")

    def test_a_crash_in_a_blocked_check_is_still_reported(self):
        with Bench() as bench:
            BUGS["tile_off_the_map_crashes"].plant(bench)

            class Mute(bench.wire):
                def from_server(self, data):
                    self.to_client(data.replace(b"suc\n", b""))

            bench.wire = Mute
            results = bench.check("gui.unknown-request", "gui.bad-parameter", "robustness.no-crash")
        self.assertEqual(results["gui.bad-parameter"].blocked_by, "gui.unknown-request")
        last = results["robustness.no-crash"]
        self.assertEqual((last.verdict, last.seen_in), ("fail", "gui.bad-parameter"))

    def test_a_crash_does_not_hide_the_flood_that_led_to_it(self):
        class Flooding(Wire):
            def from_client(self, data):
                self.to_client(b"seg red\n" * 9000) if data == b"msz\n" else self.to_server(data)

            def client_left(self):
                self.host.crash("SIGPIPE")

        results = Bench(wire=Flooding).check("gui.msz", "robustness.no-crash")
        self.assertIn("lines without end, such as `seg red`", results["gui.msz"].got)
        self.assertIn("SIGPIPE", results["robustness.no-crash"].got)

    def test_no_crash_does_not_pass_when_nothing_has_run(self):
        [result] = Bench().check("robustness.no-crash").values()
        self.assertEqual(result.verdict, "skip")

    def test_a_flood_leaves_its_cause_in_the_transcript(self):
        [result] = self.run_checks("ko_without_end", "commands.unknown").values()
        self.assertIn("Dance", [each.text for each in result.transcript])


def catches(name, bug):
    def test(self):
        # Alone, as the failure's own `--only` runs it.
        result = self.run_checks(name, bug.check, *bug.alongside)[bug.check]
        self.assertEqual(result.verdict, bug.verdict, result)
        said = result.message if bug.verdict == "note" else f"{result.expected} / {result.got}"
        self.assertIn(bug.says, said)

    return test


for name, bug in BUGS.items():
    setattr(PlantedBugTests, f"test_{name}", catches(name, bug))
