"""Bugs in how lines are read, queued and timed."""

from unittest import mock

from tests.checker.server.bench import Wire
from tests.checker.server.bugs.planting import (
    bug,
    crashing,
    lasting,
    mistaking_flag,
    playing,
    reading,
    replying_at_once,
    writing,
)
from zappy.game.commands import Verb

# Framing


@bug("framing.split-command", "`ok` / `ko`")
def each_read_is_a_line(bench):
    class Hasty(Wire):
        def from_client(self, data):
            self.to_server(data.removesuffix(b"\n") + b"\n")

    bench.wire = Hasty


reading("one_line_a_read", "framing.lines-together", "`ok` / nothing", rb"(?s)(?<=\n).+", b"")
writing("nul_is_sent", "framing.line-endings", "no NUL byte", rb"^ok$", b"ok\0")


@bug("framing.own-buffers", "`ok` / nothing")
def half_a_line_blocks_everybody(bench):
    class Blocking(Wire):
        is_mid_line = False

        def from_client(self, data):
            if not any(each.is_mid_line for each in self.host.wires if each is not self):
                self.is_mid_line = not data.endswith(b"\n")
                self.to_server(data)

    bench.wire = Blocking


@bug("framing.split-name", "a welcome / `ko`")
def first_read_is_the_name(bench):
    class Hasty(Wire):
        def from_client(self, data):
            is_name = self.protocol.player is None
            self.to_server(data.removesuffix(b"\n") + b"\n" if is_name else data)

    bench.wire = Hasty


reading("rest_of_a_read_is_lost", "framing.line-and-a-half", "`ok` / `ko`", rb"(?<=\n).+\Z", b"")
reading(
    "read_ends_with_the_name",
    "framing.name-and-command",
    "loses a command",
    rb"(?s)(?<=^red\n).+",
    b"",
    verdict="note",
)
# Our server would strip the \r, so another letter stands in for it.
reading(
    "carriage_return_is_a_letter",
    "framing.carriage-return",
    "trips telnet",
    rb"\r",
    b"r",
    verdict="note",
)
reading("empty_line_is_ignored", "framing.empty-line", "ignores", rb"^\n", b"", verdict="note")
crashing("empty_line_has_no_first_word", "framing.empty-line", "SIGSEGV", rb"^\n")

# The queue

replying_at_once("ko_overtakes", "queue.ko-in-turn", "ko, ok, ok, ok", rb"^Dance", b"ko\n")
replying_at_once(
    "connect_nbr_overtakes", "queue.order", "/ a number, ok", rb"^Connect_nbr", b"19\n"
)


@bug("queue.limit", "all were")
def queue_has_no_limit(bench):
    bench.patch(mock.patch("zappy.game.engine.queues.QUEUE_LIMIT", 1000))


@bug("queue.holds-ten", "5 of them")
def queue_is_short(bench):
    bench.patch(mock.patch("zappy.game.engine.queues.QUEUE_LIMIT", 5))


@bug("queue.players-apart", "it ended after")
def players_share_one_queue(bench):
    class Waiting(Wire):
        def from_client(self, data):
            if any(each.running for each in self.host.world.players.values()):
                self.clock.callLater(0.01, self.from_client, data)
            else:
                self.to_server(data)

    bench.wire = Waiting


# Time


@bug("timing.moves", "0.0 units")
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


mistaking_flag("frequency_is_fixed", "timing.moves", "`Forward` after 7/25", "freq", "25", "100")
mistaking_flag("clock_falls_behind", "timing.frequency", "one of 70", "freq", "100", "60")
playing(
    "connect_nbr_is_slow", "timing.connect-nbr", "7.0 units", durations=lasting(Verb.CONNECT_NBR, 7)
)
playing("fork_is_quick", "timing.fork", "42/25", durations=lasting(Verb.FORK, 7))
playing("look_is_quick", "timing.look", "1.0 units", durations=lasting(Verb.LOOK, 1))
playing("inventory_is_slow", "timing.inventory", "7.0 units", durations=lasting(Verb.INVENTORY, 7))
playing("sound_is_instant", "timing.broadcast", "0.0 units", durations=lasting(Verb.BROADCAST, 0))
playing("eject_is_slow", "timing.eject", "42.0 units", durations=lasting(Verb.EJECT, 42))
playing("take_is_quick", "timing.objects", "`Take ", durations=lasting(Verb.TAKE, 1))
replying_at_once("refused_set_is_instant", "timing.objects", "`Set ", rb"^Set thystame", b"ko\n")
replying_at_once(
    "unknown_object_is_instant",
    "timing.unknown-object",
    "0.0 units",
    rb"banana",
    b"ko\n",
    verdict="note",
)


@bug("timing.one-at-a-time", "21 units / 7.0 units")
def commands_are_timed_from_their_arrival(bench):
    class Parallel(Wire):
        def from_client(self, data):
            if turns := data.count(b"Left\n"):
                self.clock.callLater(7 / self.host.world.frequency, self.to_client, b"ok\n" * turns)
            else:
                self.to_server(data)

    bench.wire = Parallel


@bug("timing.after-a-pause", "one of 0.0")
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


@bug("timing.under-load", "34% of the pace")
def one_reply_in_each_turn_of_the_loop(bench):
    class Slow(Wire):
        def from_server(self, data):
            for line in data.splitlines(keepends=True):
                self.host.free_at = max(getattr(self.host, "free_at", 0) + 0.01, self.clock.now)
                self.clock.callLater(self.host.free_at - self.clock.now, self.to_client, line)

    bench.wire = Slow
