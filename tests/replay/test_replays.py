import base64
import contextlib
import json
import random
import zlib

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st
from twisted.trial.unittest import SynchronousTestCase

from tests.game import strategies as games
from tests.helpers import ROOT, Peer, Table, capture_log, scratch_folder
from tests.processes import LOOPBACK, Program, Socket, call, run
from zappy.game import events as ev
from zappy.game.actions import ActionError
from zappy.game.picture import Picture
from zappy.replay import format
from zappy.replay.explain.report import explain_game
from zappy.replay.explain.transcript import transcript
from zappy.replay.reader import Replay, ReplayError
from zappy.replay.verify import Difference, possible_cause, verify
from zappy.server.observers.recording import ServerRecorder
from zappy.server.playback import PlaybackFactory

SAMPLE = ROOT / "tests/released/9616707/version-1.zr"

steps = st.lists(
    st.one_of(
        st.tuples(st.just("join"), st.sampled_from(games.TEAMS)),
        st.tuples(
            st.just("submit"), games.players, st.lists(games.commands, min_size=1, max_size=12)
        ),
        st.tuples(st.just("hang up"), games.players),
        st.tuples(st.just("operate"), games.actions),
        st.tuples(st.just("wait"), st.floats(0, 20)),
    ),
    min_size=15,
    max_size=50,
)


def frame(kind, time, content):
    body = zlib.compress(content)
    head = format.FRAME_HEAD.pack(kind, time, len(body))
    return head + format.CHECKSUM.pack(zlib.crc32(head)) + body


class Recorded(SynchronousTestCase):
    def record(self, **settings):
        self.path = scratch_folder(self) / "game.zr"
        table = Table(wild=True, result=self.path.with_suffix(".json"), **settings)
        self.recorder = ServerRecorder(self.path, table.server.settings.dialect_name, table.reactor)
        table.server.subscribe(self.recorder)
        return table

    def finish(self, table):
        table.server.stopService()
        return Replay(self.path)

    def failed_ritual(self):
        table = self.record()
        caller, thief = table.join(at=(1, 1)), table.join("blue", at=(1, 1), level=4)
        table.console("noRefill true")
        table.put((1, 1), linemate=1, deraumere=1, sibur=1, phiras=1, thystame=0)
        thief.send("Incantation", "Take linemate", "Take thystame", "Broadcast \x1b[2J")
        caller.send("Incantation")
        table.wait(1300)
        return table


class RecordingTests(Recorded):
    @settings(max_examples=60)
    @given(games.game_settings, st.sampled_from(["realtime", "lockstep"]), steps)
    def test_the_replay_of_any_game_verifies(self, game, clock, steps):
        table = self.record(
            **{name: getattr(game, name) for name in ("width", "height", "rules", "seed")},
            clients=game.clients,
            match_duration=game.match_duration,
            clock=clock,
            start_ms=0,
        )
        peers = []
        for kind, *details in steps:
            chosen = (
                peers[details[0] % len(peers)] if peers and kind in ("submit", "hang up") else None
            )
            if kind == "join":
                peers.append(table.connect())
                peers[-1].send(details[0])
            elif kind == "submit" and chosen and chosen.protocol.player is not None:
                table.server.clock.submit(chosen.protocol, details[1])
            elif kind == "hang up" and chosen:
                peers.remove(chosen)
                chosen.hang_up()
            elif kind == "operate":
                with contextlib.suppress(ActionError):
                    table.server.clock.operate(details[0])
            elif kind == "wait":
                table.reactor.pump([0.25] * int(details[0] * 4) + [details[0] % 0.25])
        replay = self.finish(table)
        self.assertEqual(table.exits, [])
        self.assertEqual(verify(replay).digest, replay.result.digest)
        picture = replay.opening()
        list(replay.events(picture))
        if table.world.winner is None:
            self.assertEqual(picture, Picture.of(table.world))
        self.assertIn("Refusals", list(explain_game(replay)))

    def test_all_but_the_last_second_is_on_disk_and_any_cut_opens(self):
        table = self.record()
        table.join().send("Left")
        table.wait(32)
        self.assertIn(ev.Done, map(type, Replay(self.path).events()))
        table.wait(1000)
        whole = list(self.finish(table).events())
        data = self.path.read_bytes()
        opening = Replay(self.path).frames[1]
        for size in range(opening.offset + opening.size, len(data), 7):
            self.path.write_bytes(data[:size])
            replay = Replay(self.path)
            self.assertIsNone(replay.result)
            self.assertEqual(list(replay.events()), whole[: verify(replay).events])

    def test_a_full_disk_stops_the_recording_and_not_the_game(self):
        table, log = self.record(), capture_log(self)
        peer = table.join()
        self.recorder._writer._file.close()
        self.recorder._writer._file = open("/dev/full", "wb")  # noqa: PTH123, SIM115
        table.wait(32)
        peer.send("Left")
        table.wait(32)
        self.assertEqual((peer.lines(), table.exits), (["ok"], []))
        self.assertRegex(log[-1], "the game goes on: No space left")

    def test_the_size_limit_ends_the_recording_and_not_the_game(self):
        path, log = scratch_folder(self) / "game.zr", capture_log(self)
        table = Table(record=path, max_record=1, max_broadcast_rate=0)
        peer, dice = table.join(), random.Random(1)
        for _ in range(30):
            peer.send(b"Broadcast " + base64.b64encode(dice.randbytes(45_000)))
            table.wait(7)
        self.assertEqual(peer.lines(), ["ok"] * 30)
        table.server.stopService()
        self.assertTrue(2**19 < path.stat().st_size <= 2**20)
        replay = Replay(path)
        self.assertIsNone(replay.result)
        self.assertIn("limit of 1 MiB", replay.notes()[-1][1].text)
        self.assertGreater(verify(replay).events, 30)
        self.assertEqual(sum("limit of 1 MiB (max_record)" in line for line in log), 1)

    def test_a_snapshot_is_left_out_if_it_repeats_the_last_or_outweighs_the_events(self):
        for side, change, kinds in ((10, False, b"STT"), (10, True, b"SST"), (150, True, b"STT")):
            table = self.record(width=side, height=side)
            if change:
                table.put((0, 0), food=99)
            table.console("/pause", "/step 2500")
            replay = self.finish(table)
            self.assertEqual(b"".join(f.kind for f in replay.frames if f.kind in b"ST"), kinds)
            self.assertEqual(
                (verify(replay).digest, replay.duration), (replay.result.digest, 2_500_000)
            )
            self.assertTrue(self.path.read_bytes().startswith(b"ZAPPY-REPLAY 2\n"))

    def test_a_folder_keeps_each_game_that_somebody_joined_under_its_teams_names(self):
        folder = scratch_folder(self) / "games"
        for _ in range(2):
            table = Table(record_dir=folder)
            table.console('/restart "Équipe Zoé" ../b')
            table.join("../b")
            table.console("/restart")
            table.server.stopService()
        self.assertEqual(len(paths := list(folder.iterdir())), 2)
        for path in paths:
            self.assertRegex(path.name, r"^\d{4}-\d\d-\d\d-\d{6}-Équipe_Zoé-vs-_b(-2)?\.zr$")
            self.assertEqual(verify(Replay(path)).digest, Replay(path).result.digest)

    def test_restart_opens_the_next_free_number(self):
        table = self.record()
        self.path.with_name("game-2.zr").write_text("precious")
        table.console("restart")
        table.join()
        self.assertEqual(self.finish(table).result.teams[0].joined, 0)
        self.assertEqual(Replay(self.path.with_name("game-3.zr")).result.teams[0].joined, 1)
        self.assertEqual(self.path.with_name("game-2.zr").read_text(), "precious")

    def test_a_change_by_hand_is_found_and_the_manhole_is_named(self):
        table = self.record()
        peer = table.join()
        table.wait(10)
        self.recorder.note(format.MANHOLE_USED)
        table.world.players[0].level = 2
        peer.send("Look")
        table.wait(10)
        replay = self.finish(table)
        difference = self.assertRaises(Difference, verify, replay)
        self.assertIn("first difference at unit 17", str(difference))
        self.assertIn("manhole at unit 10", possible_cause(replay, difference))


class EncodingTests(SynchronousTestCase):
    def test_a_run_of_events_of_any_length_is_their_encodings_joined(self):
        event = ev.Ejected(1, 2)
        for count in (0, 15, 16, 2**16 - 1, 2**16):
            encoded = format.encode_all([event] * count)
            self.assertTrue(encoded == format.ENCODER.encode(event) * count, count)


class ReadingTests(Recorded):
    def refusal(self, data):
        path = scratch_folder(self) / "bad.zr"
        path.write_bytes(data)
        return str(self.assertRaises(ReplayError, lambda: Replay(path).check()))

    def test_a_released_replay_of_version_1_opens_whole(self):
        replay = Replay(SAMPLE)
        self.assertEqual((replay.result.winner, replay.result.units), ("red", 1300))
        self.assertEqual({type(e) for e in replay.events()} - set(format.EVENT_TYPES), set())
        self.assertGreaterEqual(len({type(e) for e in replay.events()}), 31)
        self.assertEqual(verify(replay).events, sum(1 for _ in replay.events()))

    def test_bad_files_are_told_apart(self):
        good = SAMPLE.read_bytes()
        opening = Replay(SAMPLE).frames[1]
        start = good[: opening.offset + opening.size]
        for data, cause in (
            (b"", "not a Zappy replay"),
            (good.replace(b"REPLAY 1", b"REPLAY 3", 1), "newer release"),
            (good[:40], "ends before the game begins"),
            (start + frame(b"E", 0, bytes(33 << 20)), "past the limit of 32 MiB"),
            (start + frame(b"E", 1 << 60, b"\x90"), "out of order"),
            (start + frame(b"E", 0, msgspec.msgpack.encode([ev.Moved(0, 5, 0, 0, 1)])), "player"),
        ):
            self.assertIn(cause, self.refusal(data))

    def test_what_a_newer_release_added_is_not_called_damage(self):
        good, sample = SAMPLE.read_bytes(), Replay(SAMPLE)
        header, opening = sample.frames[:2]
        snapshot = good[header.offset + header.size : opening.offset + opening.size]
        encode = msgspec.msgpack.encode
        for release, verdict in (("0.1.0", "is damaged"), ("10.2", "newer release (10.2;")):
            fields = msgspec.to_builtins(sample.header) | {"release": release}
            for changes, rest in (
                ({"settings": "another shape"}, b""),
                ({}, frame(b"X", 0, b"")),
                ({}, frame(b"E", 0, encode([{"type": "Teleported", "time": 0}]))),
                ({}, frame(b"E", 0, encode([ev.LevelChanged(0, 0, 9)]))),
            ):
                start = b"ZAPPY-REPLAY 1\n" + frame(b"H", 0, encode(fields | changes))
                self.assertIn(verdict, self.refusal(start + snapshot + rest))

    def test_a_flipped_bit_anywhere_is_noticed(self):
        good = SAMPLE.read_bytes()
        for at in range(len(format.MAGIC) + 2, Replay(SAMPLE).frames[-1].offset, 41):
            self.assertIn(
                "damaged", self.refusal(good[:at] + bytes([good[at] ^ 16]) + good[at + 1 :])
            )

    def test_explain_gives_the_reasons(self):
        replay = self.finish(self.failed_ritual())
        text = "\n".join(explain_game(replay))
        for expected in (
            "#1 of blue could not begin at 1,1: needs 4 players of level 4, found 1; 1 sibur short",
            "failed for #0: 1 linemate short; #1 of blue took a linemate at unit 7",
            "[unit 1260] #0 starved; team red, level 1; it never took food",
            "1  there is none on the tile: Take thystame (1)",
            "24%      300  failed rituals",
        ):
            self.assertIn(expected, text)
        self.assertNotIn("  blue:", "\n".join(explain_game(replay, team="red")))
        self.assertEqual(
            [line.split(None, 1)[1].split("    (")[0] for line in transcript(replay, 0)][2:6],
            ["> Incantation", "< Elevation underway", "< message 0, \x1b[2J", "< ko"],
        )

    def test_a_gui_sees_in_the_replay_what_one_saw_live(self):
        table = self.record()
        live = table.watch()
        table.join().send("Forward", "Fork", "Broadcast hi")
        table.wait(1300)
        factory = PlaybackFactory(self.finish(table), None, table.reactor)
        gui = Peer(factory.buildProtocol(None))
        self.assertEqual(gui.ask("red", "GRAPHIC"), ["WELCOME", "ko", *live.greeting])
        table.reactor.advance(0)
        self.assertEqual(gui.ask("sst 5000"), ["sst 5000"])
        table.reactor.pump([0.02] * 20)
        self.assertEqual(gui.lines(), live.lines())


class CommandTests(Recorded):
    def test_a_bot_in_another_process_plays_the_same_game_twice(self):
        results = []
        for _ in range(2):
            flags = ("--clock", "lockstep", "--seed", 3, "-n", "red", "-c", 2, "-x", 10, "-y", 10)
            files = ("--record", "g.zr", "--result", "r.json", "--think-ms", 0, "--join-ms", 0)
            server = Program(
                self, "zappy", "serve", *LOOPBACK, *flags, *files, "--start-ms", 60_000
            )
            run("zappy", "bot", "-p", server.port(), "-n", "red", "-h", "127.0.0.1")
            server.expect("The replay is in")
            server.type("/quit")
            server.finish()
            results.append(json.loads((server.folder / "r.json").read_text()))
        self.assertEqual([(r["winner"], r["reproducible"]) for r in results], [("red", None)] * 2)
        self.assertEqual(results[0]["digest"], results[1]["digest"])
        path = server.folder / "g.zr"
        self.assertIn(results[0]["digest"], call("zappy", "replay", "verify", path).stdout)
        self.assertEqual(
            json.loads(call("zappy", "replay", "info", "--json", path).stdout)["result"], results[1]
        )
        self.assertIn(
            "never overwritten", run("zappy", "serve", *LOOPBACK, "--record", path).stderr
        )

    def test_statuses_and_escaping(self):
        table = self.failed_ritual()
        table.world.board.add(0, 0, 6, 1)
        table.wait(800)
        replay = self.finish(table)
        self.assertIn(
            r"< message 0, \x1b[2J",
            call("zappy", "replay", "explain", self.path, "--player", 0).stdout,
        )
        self.assertEqual(call("zappy", "replay", "verify", self.path).returncode, 1)
        header = msgspec.structs.replace(replay.header, rules_version=99)
        rest = self.path.read_bytes()[replay.frames[0].offset + replay.frames[0].size :]
        self.path.write_bytes(
            b"ZAPPY-REPLAY 1\n" + frame(b"H", 0, msgspec.msgpack.encode(header)) + rest
        )
        other = call("zappy", "replay", "verify", self.path)
        self.assertEqual((other.returncode, other.stdout[:13]), (2, "cannot verify"))
        gui = Socket(
            self, Program(self, "zappy", "replay", "serve", SAMPLE, "-p", 0, "-f", 9000).port()
        )
        gui.send("GRAPHIC")
        self.assertEqual(gui.read_until("seg"), "seg red")
