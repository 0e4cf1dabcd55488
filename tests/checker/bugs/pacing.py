"""Bugs in how lines are read, queued and timed."""

from unittest import mock

from tests.checker.bench import Wire
from tests.checker.bugs.planting import bug, lasting, playing, reading, taking_flags, writing
from zappy.game.commands import Verb

# Framing and the queue


@bug("framing.split-command", "two halves")
def each_read_is_a_line(bench):
    class Hasty(Wire):
        def from_client(self, data):
            self.to_server(data.removesuffix(b"\n") + b"\n")

    bench.wire = Hasty


reading("one_line_a_read", "framing.lines-together", "first line", rb"(?s)(?<=\n).+", b"")
writing("nul_is_sent", "framing.line-endings", "sizeof", rb"^ok$", b"ok\0")


@bug("framing.own-buffers", "blocking read")
def half_a_line_blocks_everybody(bench):
    class Blocking(Wire):
        is_mid_line = False

        def from_client(self, data):
            if not any(each.is_mid_line for each in self.host.wires if each is not self):
                self.is_mid_line = not data.endswith(b"\n")
                self.to_server(data)

    bench.wire = Blocking


@bug("queue.ko-in-turn", "when it is read")
def ko_overtakes(bench):
    class Eager(Wire):
        def from_client(self, data):
            self.to_client(b"ko\n") if data == b"Dance\n" else self.to_server(data)

    bench.wire = Eager


@bug("queue.limit", "no limit")
def queue_has_no_limit(bench):
    bench.patch(mock.patch("zappy.game.engine.queues.QUEUE_LIMIT", 1000))


@bug("queue.holds-ten", "too short")
def queue_is_short(bench):
    bench.patch(mock.patch("zappy.game.engine.queues.QUEUE_LIMIT", 5))


# Time


@bug("timing.moves", "when the command starts")
def answers_first_and_waits_afterwards(bench):
    class Early(Wire):
        owed = 0
        free_at = 0

        def from_client(self, data):
            if data in (b"Forward\n", b"Right\n", b"Left\n"):
                self.owed += 1
                start = max(self.free_at, self.clock.now)
                self.free_at = start + 7 / self.host.world.frequency
                self.clock.callLater(start - self.clock.now, self.to_client, b"ok\n")
            self.to_server(data)

        def from_server(self, data):
            hidden = min(self.owed, data.count(b"ok\n"))
            self.owed -= hidden
            self.to_client(data.replace(b"ok\n", b"", hidden) if hidden else data)

    bench.wire = Early


playing(
    "connect_nbr_is_slow", "timing.connect-nbr", "7.0 units", durations=lasting(Verb.CONNECT_NBR, 7)
)
playing("fork_is_quick", "timing.fork", "42/25", durations=lasting(Verb.FORK, 7))
playing(
    "ritual_is_quick", "rituals.duration", "after 100", durations=lasting(Verb.INCANTATION, 100)
)
taking_flags(
    "clock_falls_behind",
    "timing.frequency",
    "one of 70",
    lambda flags: {"freq": ["60"]} if flags.get("freq") == ["100"] else {},
)


@bug("timing.after-a-pause", "while it is idle")
def idle_time_pays_for_commands(bench):
    class Saving(Wire):
        idle_since = 0

        def from_client(self, data):
            is_paid = data == b"Left\n" and self.clock.now > self.idle_since + 0.5
            self.to_client(b"ok\n") if is_paid else self.to_server(data)

        def from_server(self, data):
            self.idle_since = self.clock.now
            self.to_client(data)

    bench.wire = Saving
