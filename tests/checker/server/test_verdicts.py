"""How failures are traced to their causes, gone past, and ranked."""

import re

from twisted.trial.unittest import SynchronousTestCase

from tests.checker.server.bench import Bench, Host, Wire
from tests.checker.server.bugs import BUGS
from zappy.base.errors import UserError
from zappy.checker.ranking import rank
from zappy.checker.report.contents import Report
from zappy.checker.report.text import as_text
from zappy.checker.server.checks.deep import game
from zappy.checker.server.launch.recognition import recognise
from zappy.checker.server.stage import player
from zappy.checker.server.stage.run import ServerRun
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.server.target import Setup
from zappy.checker.variant import Choice


def lines_of(results):
    report = Report(list(results.values()), 1, Choice().assumed)
    return [line for line, _ in as_text(report, lambda _: "")]


def run_checks(bugs, *checks, **known):
    with Bench() as bench:
        for name in bugs.split():
            BUGS[name].plant(bench)
        return bench.check(*checks, **known)


def rewriting(pattern, replacement):
    def from_server(wire, data):
        wire.to_client(re.sub(pattern, replacement, data, flags=re.MULTILINE))

    return Bench(wire=type("Rewriting", (Wire,), {"from_server": from_server}))


def with_verdict(results, verdict):
    return [name for name, each in results.items() if each.verdict == verdict]


def causes(results):
    return [each.id for each in rank(list(results.values()))]


class GoingOnTests(SynchronousTestCase):
    def test_a_missing_bracket_is_one_cause_and_blocks_nothing(self):
        results = rewriting(rb"^(\[ player.*) \]$", rb"\1").check("look", "eject", "always")
        self.assertEqual(causes(results), ["look.format"])
        self.assertEqual(results["look.format"].cause, "the closing bracket is missing")
        self.assertEqual([each.id for each in results.values() if each.blocked_by], [])

    def test_rows_that_are_always_mirrored_block_nothing(self):
        results = run_checks("view_is_mirrored", "look", "sound")
        self.assertEqual(with_verdict(results, "fail"), ["look.sides"])
        self.assertEqual(with_verdict(results, "skip"), [])

    def test_rows_that_are_mirrored_for_two_facings_block_nothing(self):
        class Partly(Wire):
            def from_server(self, data):
                player = self.host.world.players.get(self.protocol.player)
                if player and player.facing in (2, 3):
                    data = re.sub(
                        rb"(?m)^(\[ player.*),(.*),(.*),(.*) \]$", rb"\1,\4,\3,\2 ]", data
                    )
                self.to_client(data)

        results = Bench(wire=Partly).check("look", "resources.density", "eject.direction")
        self.assertEqual(with_verdict(results, "fail"), ["look.sides"])
        self.assertEqual(with_verdict(results, "skip"), [])

    def test_a_failure_behind_a_habit_is_repeated_with_the_check_that_found_the_habit(self):
        results = run_checks("view_is_mirrored sound_stops_at_the_edge", "look", "sound.wraps")
        self.assertEqual(results["sound.wraps"].repeat_with, ("look.sides",))

    def test_numbers_after_graphic_block_nothing(self):
        results = run_checks("graphic_gets_a_players_welcome", "gui.accepted", "gui.greeting")
        self.assertEqual([each.verdict for each in results.values()], ["note", "pass"])

    def test_a_check_whose_player_starves_is_played_again_in_a_slower_game(self):
        class Sluggish(Wire):
            def from_client(self, data):
                self.clock.callLater(0.1, self.to_server, data)

        [result] = Bench(wire=Sluggish).check("resources.kinds").values()
        self.assertEqual((result.verdict, result.attempts), ("pass", 2))

    def test_a_busy_computer_does_not_hide_a_fork_that_adds_no_slot(self):
        class Stalled(Host):
            def stalled_seconds(self):
                return 0.8 * self.clock.seconds()

        with Bench(host=Stalled) as bench:
            BUGS["fork_lays_no_egg"].plant(bench)
            self.assertEqual(causes(bench.check("eggs.fork-adds-slot")), ["eggs.fork-adds-slot"])

    def test_a_report_is_expected_in_the_servers_own_spelling(self):
        def bare_and_wrong(match):
            return b"pdr 0 0" if match[0].startswith(b"pdr") else b""

        [result] = rewriting(rb"^pdr .*|#", bare_and_wrong).check("gui.objects").values()
        self.assertRegex(result.expected, r"^`pdr 0 [1-6]`$")

    def test_a_cap_on_slots_is_kept_to(self):
        class Capped(Host):
            def read_flags(self, flags):
                if int(flags["clients"][0]) > 10:
                    raise ValueError("at most 10 slots")
                return super().read_flags(flags)

        results = Bench(host=Capped).check("flags", "commands.moves", most_clients=10)
        self.assertEqual(with_verdict(results, "note"), ["flags.many-slots"])
        self.assertEqual(len(with_verdict(results, "pass")), len(results) - 1)


class BlameTests(SynchronousTestCase):
    """A check fails only for its own rule."""

    def test_a_turn_that_is_unanswered_for_one_facing_fails_the_moves(self):
        class Mute(Wire):
            def from_client(self, data):
                player = self.host.world.players.get(self.protocol.player)
                if not (data == b"Left\n" and player.facing == 1):
                    self.to_server(data)

        for seed in range(4):
            results = Bench(seed=seed, wire=Mute).check("commands.moves", "look.size")
            self.assertEqual(with_verdict(results, "fail"), ["commands.moves"])

    def test_a_reply_that_is_lost_while_a_scene_is_set_is_not_that_checks_fault(self):
        class Forgetful(Wire):
            lines = 0

            def from_client(self, data):
                self.lines += 1
                if self.lines != 7:
                    self.to_server(data)

        results = Bench(wire=Forgetful).check("look.size", "robustness.one-thread")
        lost = results.pop("always.one-reply")
        self.assertEqual({each.blocked_by for each in results.values()}, {lost.id})
        self.assertRegex(lost.got, r"^nothing for .*, during (look.size|robustness.one-thread)")
        self.assertEqual(len(lost.repeat_with), 1)

    def test_a_hang_up_on_a_player_that_may_have_starved_is_no_verdict(self):
        class Abrupt(Wire):
            def from_client(self, data):
                self.close() if data == b"Forward\n" else self.to_server(data)

        for life, verdict in ((1000, "fail"), (100, "skip")):
            self.patch(player, "_SURE_LIFE_UNITS", life)
            self.assertEqual(
                Bench(wire=Abrupt).check("sound.wraps")["sound.wraps"].verdict, verdict
            )

    def test_an_empty_line_after_each_message_is_one_cause(self):
        bench = rewriting(rb"^message .*\n", rb"\g<0>\n")
        results = bench.check("sound", "robustness.format-string")
        self.assertEqual(with_verdict(results, "fail"), ["always.player-lines"])
        self.assertIn("keeps its newline", results["always.player-lines"].cause)

    def test_a_stray_line_is_not_put_down_to_a_death_that_never_comes(self):
        bench = rewriting(rb"^(dead\n|message .*\n)", lambda m: (m[0] + b"?\n") * (m[0] > b"e"))
        results = bench.check("sound.heard", "hunger.death")
        self.assertEqual(sorted(causes(results)), ["always.player-lines", "hunger.death"])

    def test_a_stray_line_is_not_put_down_to_what_blocks_a_check_from_afar(self):
        bench = rewriting(
            rb"^\[ (player|food).*",
            lambda m: b"[ player,, ]" if m[1] == b"player" else b"message 1, x\n" + m[0],
        )
        results = bench.check("look.size", "sound.straight", "commands.inventory")
        self.assertEqual(sorted(causes(results)), ["always.audience", "look.size"])

    def test_a_greeting_of_tiles_alone_is_not_called_nothing(self):
        [result] = rewriting(rb"^(msz|sgt|tna|enw) .*\n", b"").check("gui.greeting").values()
        self.assertEqual(result.got, "`bct` lines, but no `msz`")


class LeewayTests(SynchronousTestCase):
    """What no subject forbids is no failure, in long play either."""

    def test_a_speaker_that_hears_itself_after_its_ok(self):
        class Echoing(Wire):
            def from_client(self, data):
                if data.startswith(b"Broadcast "):
                    self.clock.callLater(0.071, self.to_client, b"message 0, " + data[10:])
                self.to_server(data)

        self.assertEqual(causes(Bench(wire=Echoing).check("random.play", episodes=5)), [])

    def test_a_pie_for_a_refusal_and_a_word_for_the_winners(self):
        class Talkative(Wire):
            def from_server(self, data):
                for wire in self.host.wires if data == b"ko\n" else ():
                    if (
                        wire.protocol.player is None
                        and wire.client.name == "GUI"
                        and self.is_calling
                    ):
                        wire.to_client(b"pie 0 0 0\n")
                self.to_client(data.replace(b"level: 8\n", b"level: 8\nend\n"))

            def from_client(self, data):
                self.is_calling = data == b"Incantation\n"
                self.to_server(data)

        self.assertEqual(causes(Bench(wire=Talkative).check("levels")), [])

    def test_a_slot_count_before_the_ko_is_a_refusal(self):
        results = rewriting(rb"^ko\n", b"0\nko\n").check("handshake")
        self.assertEqual(causes(results), [])
        self.assertIn("It sends `0` before the `ko`", results["handshake.full-team"].message)

    def test_too_few_slots_for_a_check_are_no_failure(self):
        results = Bench().check("sound.heard", "robustness.disconnect-busy", most_clients=2)
        self.assertEqual({each.verdict for each in results.values()}, {"skip"})


class RecognitionTests(SynchronousTestCase):
    def recognised(self, bench, choice=(None, None)):
        scene = ServerScene(ServerRun(bench.clock, bench, Choice().assumed), Setup())
        scene.begin("", 60)

        async def ask():
            return await recognise(scene, await scene.connect(), Choice(*choice))

        game = bench.clock.run(ask())
        return game.rules.name, game.dialect.name

    def test_each_schools_dialect_is_recognised_with_its_rules(self):
        for rules, dialect in (
            ("reference", "epitech"),
            ("classic", "french"),
            ("classic", "french-subject"),
            ("classic", "42"),
            ("01-edu", "01-edu"),
        ):
            self.assertEqual(self.recognised(Bench(rules, dialect)), (rules, dialect))

    def test_rules_that_were_given_are_kept(self):
        found = self.recognised(Bench("classic"), ("classic-minimum", "42"))
        self.assertEqual(found, ("classic-minimum", "french"))

    def test_a_faulty_inventory_does_not_hide_the_language(self):
        bench = Bench("classic", wire=rewriting(rb",thystame \d+", b"").wire)
        self.assertEqual(self.recognised(bench), ("classic", "french"))


class RankingTests(SynchronousTestCase):
    def test_crashes_come_first_then_rules_then_the_gui_then_flags(self):
        bugs = "twin_teams_are_taken eggs_go_unreported look_is_quick long_line_crashes"
        checks = ["robustness.long-line", "timing.look", "gui.fork", "flags.duplicate-teams"]
        results = run_checks(bugs, *checks)
        self.assertEqual(causes(results), checks)
        lines = lines_of(results)
        ranked = lines[lines.index("Mend first") :]
        self.assertEqual([each.split()[1] for each in ranked if re.match(r" +\d\. ", each)], checks)

    def test_one_cause_is_one_entry_with_what_it_fails_and_blocks(self):
        results = Bench(wire=Deaf).check("gui.msz", "gui.bct", "gui.sgt", "gui.same-world")
        [cause] = rank(list(results.values()))
        self.assertEqual((cause.id, cause.also_fails), ("gui.msz", ["gui.bct", "gui.sgt"]))
        self.assertEqual(cause.blocks, ["gui.same-world"])

    def test_related_checks_that_fail_in_different_ways_are_two_entries(self):
        bench = rewriting(rb"^(suc|sbp)\n", lambda match: b"ko\n" * (match[1] == b"suc"))
        results = bench.check("gui.unknown-request", "gui.bad-parameter")
        self.assertEqual(causes(results), list(results))

    def test_a_run_with_a_skip_says_that_it_is_incomplete(self):
        for checks, is_said in ((["gui.msz"], False), (["gui.msz", "gui.same-world"], True)):
            results = Bench(wire=Deaf).check("gui.bct", *checks)
            text = " ".join(lines_of(results))
            self.assertEqual("incomplete" in text, is_said)

    def test_a_fault_of_the_monitor_is_reported_though_its_check_was_not_chosen(self):
        results = run_checks("guis_hear_broadcasts", "gui.broadcast")
        self.assertEqual(list(results), ["gui.broadcast", "always.audience"])
        self.assertEqual(results["always.audience"].repeat_with, ("gui.broadcast",))

    def test_checks_that_the_rules_do_not_ask_for_are_left_out(self):
        self.assertEqual(list(Bench("01-edu").check("gui", "commands.moves")), ["commands.moves"])
        self.assertEqual(Bench("01-edu").check("gui.msz")["gui.msz"].verdict, "skip")


class Deaf(Wire):
    """Answers each of a GUI's requests with `ko`."""

    def from_client(self, data):
        is_request = data[:3] in (b"msz", b"bct", b"sgt")
        self.to_client(b"ko\n") if is_request else self.to_server(data)


class LongPlayTests(SynchronousTestCase):
    def test_a_failure_of_random_play_is_cut_down_to_an_episode_that_repeats_it(self):
        [first] = run_checks("push_cancels_a_fork", "random.play").values()
        self.assertIn(f"in episode {first.seed}", first.expected)
        self.assertGreater(first.seed, 1)
        self.assertLessEqual(len({each.client for each in first.transcript}), 2)
        [again] = run_checks(
            "push_cancels_a_fork", "random.play", seed=first.seed, episodes=1
        ).values()
        self.assertEqual((again.verdict, again.expected), ("fail", first.expected))

    def test_random_play_goes_on_past_what_a_fixed_check_has_found(self):
        results = run_checks("push_is_reversed", "eject.direction", "random.play")
        self.assertEqual([each.verdict for each in results.values()], ["fail", "note"])

    def test_a_climb_that_stops_passes_nothing(self):
        results = run_checks("fourth_ritual_asks_too_much", "levels")
        self.assertEqual(with_verdict(results, "pass"), [])

    def test_bots_that_get_stuck_pass_nothing_and_say_where(self):
        self.patch(game, "_LONGEST_SECONDS", 9)
        for result in Bench().check("deep.game", "deep.views").values():
            self.assertTrue(result.is_undecided)
            self.assertRegex(result.message, r"reached only level \d.*Last lines of the foremost")


class CrashTests(SynchronousTestCase):
    def test_trouble_of_this_computer_ends_the_run(self):
        class Exhausted(Bench):
            async def start(self, flags, port_is_taken=False):
                if flags["freq"] == ["25"]:
                    raise UserError("no port is free")
                return await super().start(flags, port_is_taken)

        self.assertRaises(UserError, Exhausted().check, "timing.moves", "random.play")

    def test_a_server_that_accepts_nobody_any_more_fails_no_crash(self):
        class Closed(Host):
            async def connect(self, client):
                return len(self.wires) < 1 and await super().connect(client)

        results = Bench(host=Closed).check("commands.moves", "robustness.no-crash")
        self.assertIn("accepted no new client", results["robustness.no-crash"].got)

    def test_a_hang_is_one_cause_and_fails_no_crash(self):
        results = run_checks("death_ends_in_an_endless_loop", "hunger", "robustness.no-crash")
        self.assertEqual(causes(results), ["hunger.death"])
        self.assertEqual(results["robustness.no-crash"].verdict, "fail")

    def test_no_crash_does_not_pass_on_a_server_that_greets_nobody(self):
        results = rewriting(rb"(?s).+", b"").check("handshake.greeting", "robustness.no-crash")
        self.assertEqual(results["robustness.no-crash"].blocked_by, "handshake.greeting")

    def test_a_server_that_fails_on_oblong_maps_is_checked_on_square_ones(self):
        results = run_checks("oblong_map_crashes", "handshake", "look")
        failed = results.pop("handshake.oblong-map")
        self.assertEqual(failed.flags, "-x 13 -y 11 -n red blue -c 20 -f 100")
        self.assertEqual({each.verdict for each in results.values()}, {"pass"})

    def test_a_failure_on_a_map_that_was_made_square_is_repeated_on_such_a_map(self):
        bugs = "oblong_map_crashes eggs_go_unreported"
        results = run_checks(bugs, "handshake.oblong-map", "gui.fork")
        self.assertEqual(results["gui.fork"].repeat_with, ("handshake.oblong-map",))

    def test_a_crash_comes_with_the_last_input_and_output(self):
        [result] = run_checks("tile_off_the_map_crashes", "gui.bad-parameter").values()
        self.assertEqual(result.crash.what, "was killed by SIGSEGV")
        self.assertEqual(result.crash.last_input.text, "bct 999 999")
        self.assertEqual(result.crash.output, ["its last words"])

    def test_a_crash_that_another_failure_shows_is_not_reported_twice(self):
        results = run_checks("long_line_crashes", "robustness")
        last = results["robustness.no-crash"]
        self.assertEqual((last.verdict, last.same_cause_as), ("fail", "robustness.long-line"))

    def test_a_crash_between_two_checks_says_after_which(self):
        results = run_checks("last_command_is_freed_twice", "commands.moves")
        last = results["robustness.no-crash"]
        self.assertEqual((last.verdict, last.seen_in), ("fail", "commands.moves"))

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
        [result] = run_checks("ko_without_end", "commands.unknown").values()
        self.assertIn("Dance", [each.text for each in result.transcript])
