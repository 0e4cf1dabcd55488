"""The real server, on a fake clock and fake transports."""

import json
import pickle
import random

from hypothesis import given, settings
from hypothesis import strategies as st
from twisted.internet.task import Clock
from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import Peer
from zappy.minigames.relay import RelayError, wire
from zappy.minigames.relay.client import Pace
from zappy.minigames.relay.server import RelayServer
from zappy.minigames.relay.session import MAX_QUEUED_EVENTS, RelayClientState
from zappy.minigames.relay.settings import RelaySettings


class Client(Peer):
    def say(self, kind, **fields):
        self.send(json.dumps({"type": kind, **fields}))

    def heard(self):
        return [json.loads(line) for line in self.lines()]

    def answer(self, kind, **fields):
        self.data()
        self.say(kind, **fields)
        return self.heard()

    def tick(self, frame, *events):
        self.say("tick", id=self.id, frame=frame, events=events)

    def frames(self):
        return {each["frame"]: each for each in self.heard() if each["type"] == "frame"}


class Relay:
    def __init__(self, **settings):
        self.clock = Clock()
        self.server = RelayServer(RelaySettings(seed=123, **settings), self.clock)

    def connect(self):
        return Client(self.server.buildProtocol(None))

    def join(self, name="Ann"):
        client = self.connect()
        client.id = client.answer("join", name=name)[0]["id"]
        return client

    def play(self, count):
        clients = [self.join() for _ in range(count)]
        clients[0].say("start")
        for client in clients:
            client.say("position", position=[0, 0])
        for client in clients:
            client.data()
        return clients


def error(reason):
    return [{"type": "error", "reason": reason}]


def frame(number, events=(), left=()):
    events = [{"id": player, "event": event} for player, event in events]
    return {"type": "frame", "frame": number, "events": events, "left": list(left)}


class LobbyTests(SynchronousTestCase):
    def test_from_join_to_the_first_frames(self):
        ann = Relay(delay=2).connect()
        self.assertEqual(
            ann.answer("join", name="Ann", unknown=1),
            [
                {"type": "welcome", "id": 1},
                {"type": "players", "host": 1, "players": [{"id": 1, "name": "Ann"}]},
            ],
        )
        self.assertEqual(
            ann.answer("start"),
            [{"type": "started", "tick_ms": 50, "delay": 2, "seed": 123, "tick_bytes": 21504}],
        )
        positions = {"type": "positions", "positions": [{"id": 1, "position": [4, 2]}]}
        self.assertEqual(ann.answer("position", position=[4, 2]), [positions, frame(1), frame(2)])

    def test_refusals(self):
        relay = Relay(max_players=1)

        def check(name, reason):
            client = relay.connect()
            answer = client.answer("join", name=name)
            self.assertEqual(answer, [{"type": "refused", "reason": reason}])
            self.assertTrue(client.closed)

        for name in ("", " ", "a" * 25, "a\x1b[2J"):
            check(name, "bad_name")
        ann = relay.join()
        check("Bob", "full")
        ann.say("start")
        check("Bob", "started")

    def test_the_lowest_id_is_host(self):
        relay = Relay()
        ann, bob = relay.join(), relay.join()
        self.assertEqual(bob.answer("start"), error("not_host"))
        ann.hang_up()
        self.assertEqual(bob.heard()[0]["host"], 2)
        self.assertEqual(bob.answer("start")[0]["type"], "started")

    def test_messages_out_of_place(self):
        relay = Relay()
        self.assertEqual(relay.connect().answer("start"), error("bad_state"))
        ann = relay.join()
        self.assertEqual(ann.answer("join", name="Ann"), error("bad_state"))
        self.assertEqual(ann.answer("position", position=0), error("bad_state"))
        ann.say("start")
        self.assertEqual(ann.answer("start"), error("bad_state"))
        self.assertEqual(ann.answer("tick", id=1, frame=1, events=[]), error("bad_state"))
        self.assertEqual(ann.answer("position", position="x" * 2000), error("bad_message"))
        ann.say("position", position=None)
        self.assertEqual(ann.answer("position", position=0), error("bad_state"))
        self.assertEqual(ann.answer("tick", id=2, frame=1, events=[]), error("bad_message"))
        self.assertEqual(ann.answer("tick", id=1, frame=2, events=[]), error("bad_frame"))

    def test_game_after_game(self):
        relay = Relay()
        for ids in ([1, 2], [3, 4], [5, 6]):
            clients = relay.play(2)
            self.assertEqual([client.id for client in clients], ids)
            for client in clients:
                client.tick(1, "go")
            self.assertEqual(clients[0].heard(), [frame(4, [(each, "go") for each in ids])])
            for client in clients:
                client.hang_up()
            self.assertEqual(relay.clock.getDelayedCalls(), [])

    def test_a_client_that_never_joins_is_dropped(self):
        relay = Relay()
        silent, ann = relay.connect(), relay.join()
        relay.clock.advance(30)
        self.assertEqual((silent.dropped, ann.dropped), (True, False))

    def test_a_player_without_a_position_times_out(self):
        relay = Relay(delay=1)
        ann, bob = relay.join(), relay.join()
        ann.say("start")
        ann.answer("position", position=0)
        relay.clock.advance(10)
        _, positions, first = ann.heard()
        self.assertEqual(positions["positions"], [{"id": 1, "position": 0}])
        self.assertEqual(first, frame(1, left=[2]))
        self.assertTrue(bob.closed)


class FrameTests(SynchronousTestCase):
    def test_events_run_beyond_the_most_advanced_client(self):
        ann, bob = Relay().play(2)
        bob.tick(1)
        bob.tick(2, "b")
        self.assertEqual(ann.heard(), [])
        ann.tick(1, "a1")
        ann.tick(2, "a2")
        self.assertEqual(bob.heard(), [frame(4), frame(5, [(1, "a1"), (1, "a2"), (2, "b")])])

    def test_the_events_of_a_player_who_left_still_run(self):
        ann, bob = Relay().play(2)
        bob.tick(1)
        bob.tick(2, "last")
        bob.hang_up()
        ann.tick(1)
        ann.tick(2)
        self.assertEqual(ann.heard()[1:], [frame(4, left=[2]), frame(5, [(2, "last")])])

    def test_talking_does_not_put_off_the_timeout(self):
        relay = Relay()
        ann, bob = relay.play(2)
        ann.tick(1)
        relay.clock.advance(9)
        bob.answer("tick", id=2, frame=7, events=[])
        relay.clock.advance(1)
        self.assertEqual(bob.heard(), error("timeout"))
        self.assertEqual(ann.frames(), {4: frame(4, left=[2])})
        bob.hang_up()
        self.assertEqual((ann.heard(), ann.closed), ([], False))

    def test_the_fullest_frame_fits_a_line(self):
        relay = Relay()
        clients = relay.play(8)
        size = relay.server.lobby.game.tick_bytes - wire.weight(1, "")
        self.assertEqual(
            clients[0].answer("tick", id=1, frame=1, events=["x" * (size + 1)]),
            error("bad_message"),
        )
        for client in clients:
            for number in range(1, 5):
                client.tick(number, "x" * size)
        self.assertTrue(50_000 < max(map(len, clients[0].lines())) < wire.MAX_LINE)


class MemoryTests(SynchronousTestCase):
    def test_a_client_that_runs_ahead_of_one_that_lags(self):
        relay = Relay()
        runner, _ = relay.play(2)
        sizes = []
        for number in range(1, 1000):
            runner.tick(number, "x" * 1000)
            runner.tick(5, "x" * 1000)
            sizes.append(len(pickle.dumps(relay.server.lobby.game)))
        self.assertEqual(set(sizes[3:]), {sizes[3]})
        self.assertEqual(runner.heard()[-1:], error("bad_frame"))
        self.assertEqual(relay.server.pool.backlog, 0)

    def test_a_client_that_ticks_and_never_reads(self):
        relay = Relay(max_client_output=10_000)
        ann, deaf = relay.play(2)
        deaf.stop_reading()
        for number in range(1, 50):
            ann.tick(number, "x" * 1000)
            deaf.tick(number)
            self.assertLessEqual(relay.server.pool.backlog, 10_000)
            if deaf.dropped:
                break
        self.assertEqual((deaf.dropped, ann.dropped), (True, False))


class Link:
    """The library's session, behind a network that delays and splits at will."""

    def __init__(self, relay, chance):
        self.peer = relay.connect()
        self.chance = chance
        self.session = RelayClientState()
        self.up = wire.encode(wire.JoinLobby("Ann"))
        self.down = b""
        self.placed = self.ticked = False
        self.sent = 0
        self.applied = []

    def step(self):
        cut = self.chance.choice((1, 7, 60, 10_000))
        match self.chance.randrange(3):
            case 0:
                data, self.up = self.up[:cut], self.up[cut:]
                self.peer.protocol.dataReceived(data)
            case 1:
                self.down += self.peer.data()
                data, self.down = self.down[:cut], self.down[cut:]
                self.session.feed(data)
            case 2:
                self.act()

    def act(self):
        session = self.session
        if session.terms and not self.placed:
            self.placed = True
            self.up += wire.encode(wire.Position(session.id))
        elif session.positions and not self.ticked:
            for _ in range(self.chance.randrange(3)):
                session.send(self.sent)
                self.sent += 1
            self.ticked = True
            self.up += wire.encode(session.tick())
        elif session.unapplied:
            self.ticked = False
            self.applied.append(session.unapplied.popleft())


class LockstepTests(SynchronousTestCase):
    def test_all_clients_apply_identical_frames(self):
        for seed in range(60):
            self.check(seed)

    def check(self, seed):
        chance = random.Random(seed)
        delay = chance.randint(1, 5)
        relay = Relay(delay=delay)
        links = [Link(relay, chance) for _ in range(chance.randint(2, 5))]
        while not all(link.session.id for link in links):
            chance.choice(links).step()
        links.sort(key=lambda link: link.session.id)
        links[0].peer.say("start")
        alive, speeds = links.copy(), {link: chance.choice((1, 2, 8)) for link in links}
        for _ in range(100_000):
            link = chance.choices(alive, [speeds[each] for each in alive])[0]
            link.step()
            relay.clock.advance(0)
            done = min(len(each.applied) for each in alive)
            if len(alive) > 1 and done < 10 and chance.random() < 0.002:
                link.peer.hang_up()
                alive.remove(link)
            self.assertLessEqual(len(relay.server.lobby.game.pending), delay + 1)
            if done >= 30:
                break
        else:
            self.fail(f"seed {seed} stalled")
        longest = max((link.applied for link in links), key=len)
        gone = [link.session.id for link in links if link not in alive]
        self.assertEqual(sorted(player for each in longest for player in each.left), gone, seed)
        for link in links:
            self.assertEqual(link.applied, longest[: len(link.applied)], seed)
            self.assertIn(link.session.positions, (None, alive[0].session.positions), seed)
            own = [e.event for each in longest for e in each.events if e.id == link.session.id]
            self.assertEqual(own, list(range(len(own))), seed)
            if link in alive:
                # Only the events of its last ticks, two at most in each, may be on their way.
                self.assertLessEqual(link.sent - len(own), 2 * (2 * delay + 2), seed)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=4,
)
MESSAGES = st.fixed_dictionaries(
    {
        "type": st.sampled_from(["join", "start", "position", "tick", "tick", "frame", "error"]),
        "id": st.sampled_from([2, 2, 1, None]),
        "frame": st.sampled_from([1, 1, 2, -1, 10**30, "1"]),
        "events": st.lists(VALUES, max_size=2) | VALUES,
    },
    optional={"name": VALUES, "position": VALUES, "reason": VALUES},
)
LINES = st.binary(max_size=20) | MESSAGES.map(lambda message: json.dumps(message).encode())


class JunkTests(SynchronousTestCase):
    def test_awkward_events(self):
        ann, bob = Relay().play(2)
        deep = [b"[" * depth + b"]" * depth for depth in (33, 900, 30_000)]
        for event in (*deep, b"NaN", b"1e999", b"9" * 9000, b'"\\ud800"', b'"\xff"', b"]"):
            line = b'{"type":"tick","id":2,"frame":1,"events":[%b]}' % event
            bob.send(line)
            self.assertEqual(bob.heard(), error("bad_message"), event[:20])
        self.assertEqual(ann.heard(), [])

    def test_an_oversized_line_drops_its_sender_alone(self):
        ann, bob = Relay().play(2)
        bob.protocol.dataReceived(b"x" * (wire.MAX_LINE + 1))
        self.assertEqual((ann.dropped, bob.dropped), (False, True))

    @settings(max_examples=60)
    @given(st.lists(LINES, max_size=4), st.integers(1, 200))
    def test_fuzz_the_server(self, lines, cut):
        relay = Relay()
        ann, bob = relay.play(2)
        data = b"\n".join([*lines, b""])
        for client in (bob, relay.connect()):
            for start in range(0, len(data), cut):
                client.protocol.dataReceived(data[start : start + cut])
        self.assertEqual(relay.server.pool.drops, {})
        bob.hang_up()
        ann.tick(1)
        self.assertIsInstance(
            wire.parse(wire.FROM_SERVER, ann.lines()[-1].encode()), wire.RelayFrame
        )

    @settings(max_examples=40)
    @given(LINES)
    def test_fuzz_the_client(self, line):
        try:
            RelayClientState().feed(line + b"\n")
        except RelayError as failure:
            self.assertTrue(str(failure).isprintable())


class SessionTests(SynchronousTestCase):
    def setUp(self):
        self.session = RelayClientState()
        self.session.feed(wire.encode(wire.GameTerms(50, 3, 0, tick_bytes=50)))

    def test_what_does_not_fit_waits_for_the_next_tick(self):
        for event in "abc":
            self.session.send(event)
        self.assertEqual([self.session.tick().events for _ in range(3)], [["a", "b"], ["c"], []])

    def test_what_cannot_be_carried(self):
        for event in ("x" * 50, object(), "\ud800"):
            self.assertRaises(ValueError, self.session.send, event)
        for _ in range(MAX_QUEUED_EVENTS):
            self.session.send(0)
        self.assertRaises(ValueError, self.session.send, 0)

    def test_a_server_that_breaks_the_protocol(self):
        for data in (b"WELCOME\n", b"x" * 70_000, wire.encode(wire.RelayFrame(2, [], []))):
            self.assertRaises(RelayError, RelayClientState().feed, data)


class PaceTests(SynchronousTestCase):
    def test_a_client_in_step_keeps_the_period(self):
        pace = Pace(1, 3, now=0)
        self.assertEqual([pace.pause(now) for now in (0, 0.25, 1.5)], [0, 0.75, 0.5])

    def test_a_late_client_catches_up_only_as_far_as_the_others_can_be(self):
        pace = Pace(1, 3, now=0)
        self.assertEqual([pace.pause(100) for _ in range(6)], [0, 0, 0, 0, 0, 1])

    def test_a_client_that_was_kept_waiting_does_not_rush(self):
        pace = Pace(1, 3, now=0)
        pace.waited(0, 100)
        self.assertEqual([pace.pause(100) for _ in range(2)], [0, 1])
