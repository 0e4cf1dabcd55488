"""What the fuzzer has found, and that its targets still run."""

from twisted.trial.unittest import SynchronousTestCase

from fuzz.replays import framed, unpacked_recording
from fuzz.targets import TARGETS
from tests.helpers import scratch_folder
from tests.processes import call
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
