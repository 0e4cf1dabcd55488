"""Bugs in how the server copes with clients that misbehave."""

from tests.checker.bench import Host, Wire
from tests.checker.bugs.planting import bug, crashing
from zappy.checker.target import Usage

crashing("tile_off_the_map_crashes", "gui.bad-parameter", "SIGSEGV", rb"bct 999")
crashing("long_line_crashes", "robustness.long-line", "SIGSEGV", rb"[^\n]{5000}")
crashing("text_is_a_format", "robustness.format-string", "SIGSEGV", rb"Broadcast .*%n")


@bug("robustness.disconnect-busy", "ignore SIGPIPE")
def writes_to_a_client_that_left(bench):
    class Unaware(Wire):
        def client_left(self):
            player = self.host.world.players.get(self.protocol.player)
            self.host.crash("SIGPIPE") if player and len(player.queue) > 8 else self.close()

    bench.wire = Unaware


@bug("robustness.idle-cpu", "timeout of 0")
def loop_never_sleeps(bench):
    class Spinning(Host):
        def usage(self):
            return Usage(self.clock.now, 0, True)

    bench.host = Spinning
