"""Bugs in how the server copes with clients that misbehave."""

from tests.checker.server.bench import Host, Wire
from tests.checker.server.bugs.planting import (
    bug,
    crashing,
    crashing_on_leaving,
    wiring,
)
from zappy.checker.server.target import Usage
from zappy.game.units import TICKS_PER_UNIT

crashing("long_line_crashes", "robustness.long-line", "SIGSEGV", rb"[^\n]{5000}")
crashing("text_is_a_format", "robustness.format-string", "SIGSEGV", rb"Broadcast .*%n")
crashing("signed_char_is_an_index", "robustness.junk", "SIGSEGV", rb"[\x80-\xff]")
crashing("strlen_of_0_is_decremented", "robustness.nul-bytes", "SIGSEGV", rb"^\0")
crashing("missing_parameter_is_null", "robustness.gui-junk", "SIGSEGV", rb"^bct\n")
crashing("lines_of_a_read_overrun_an_array", "robustness.flood", "SIGSEGV", rb"^(.*\n){256}")
crashing_on_leaving(
    "player_is_freed_twice",
    "robustness.disconnect",
    "SIGSEGV",
    lambda wire: wire.protocol.player is not None,
)
crashing_on_leaving(
    "client_without_a_team_has_no_player",
    "robustness.disconnect-early",
    "SIGSEGV",
    lambda wire: not wire.last_sent.endswith(b"\n"),
)
crashing_on_leaving(
    "gui_is_removed_like_a_player",
    "robustness.disconnect-gui",
    "SIGSEGV",
    lambda wire: wire.last_sent == b"GRAPHIC\n",
)
crashing_on_leaving(
    "last_client_leaves_an_empty_list",
    "robustness.disconnect",
    "SIGSEGV",
    lambda wire: sum(each.is_open for each in wire.host.wires) == 1,
)
# The other check has passed by the time that its client leaves.
crashing_on_leaving(
    "last_command_is_freed_twice",
    "robustness.no-crash",
    "just after commands.moves",
    lambda wire: wire.last_sent == b"Left\n",
    alongside=("commands.moves",),
)


@bug("robustness.disconnect-busy", "SIGPIPE")
def writes_to_a_client_that_left(bench):
    class Unaware(Wire):
        def client_left(self):
            player = self.host.world.players.get(self.protocol.player)
            self.host.crash("SIGPIPE") if player and len(player.queue) > 8 else self.close()

    bench.wire = Unaware


@bug("robustness.idle-cpu", "slept 0 times")
def loop_never_sleeps(bench):
    class Spinning(Host):
        def usage(self):
            return Usage(self.clock.now, 0, True)

    bench.host = Spinning


@bug("robustness.disconnect-in-ritual", "SIGSEGV")
def ritual_ends_for_a_freed_player(bench):
    class Dangling(Wire):
        def client_left(self):
            world = self.host.world
            if (player := world.players.get(self.protocol.player)) and player.frozen:
                units = (player.busy_until - world.now) / TICKS_PER_UNIT
                self.clock.callLater(units / world.frequency, self.host.crash)
            self.close()

    bench.wire = Dangling


@bug("robustness.many-clients", "SIGSEGV")
def clients_overrun_an_array(bench):
    class Small(Host):
        async def connect(self, client):
            if sum(each.is_open for each in self.wires) == 64:
                self.crash()
            return await super().connect(client)

    bench.host = Small


@bug("robustness.deaf-client", "a reply to `Left`")
def write_blocks_when_the_buffer_is_full(bench):
    class Blocking(Wire):
        unread = 0

        def from_client(self, data):
            if all(each.unread < 2**19 for each in self.host.wires):
                self.to_server(data)

        def from_server(self, data):
            if self.client.transport.producerState == "paused":
                self.unread += len(data)
            else:
                self.to_client(data)

    bench.wire = Blocking


@bug("robustness.idle-waking", "it woke 1,000 times a second")
def poll_times_out_each_millisecond(bench):
    bench.host = type("Restless", (Host,), {"threads": lambda h: [{1: round(1000 * h.clock.now)}]})


@bug("robustness.one-thread", "2, of which 2 ran")
def game_has_a_thread_of_its_own(bench):
    def threads(host):
        return [dict.fromkeys((1, 2), round(100 * host.clock.now))]

    bench.host = type("Threaded", (Host,), {"threads": threads})


class FillingUp(Wire):
    """Has a buffer for its output that is never emptied."""

    written = 0

    def from_server(self, data):
        self.written += len(data)
        self.to_client(data * (self.written < 2**16))


wiring("players_buffer_fills_up", "robustness.long-stream", "stops or slips after 6", FillingUp)
wiring("guis_buffer_fills_up", "gui.long-stream", "stops or slips after 6", FillingUp)


@bug("hunger.death", "the whole server hangs")
def death_ends_in_an_endless_loop(bench):
    class Looping(Wire):
        def from_server(self, data):
            if not getattr(self.host, "hangs", False):
                self.to_client(data)
            self.host.hangs = getattr(self.host, "hangs", False) or b"dead" in data

        def server_left(self):
            pass

    bench.wire = Looping
