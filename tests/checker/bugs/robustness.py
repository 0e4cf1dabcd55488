"""Bugs in how the server copes with clients that misbehave."""

from tests.checker.bench import Host, Wire
from tests.checker.bugs.planting import (
    bug,
    crashing,
    crashing_on_leaving,
)
from zappy.checker.target import Usage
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
# The other check has passed by the time that its client leaves.
crashing_on_leaving(
    "last_client_leaves_an_empty_list",
    "robustness.no-crash",
    "just after commands.moves",
    lambda wire: sum(each.is_open for each in wire.host.wires) == 1,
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
