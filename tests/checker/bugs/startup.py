"""Bugs in the command line and the handshake."""

from tests.checker.bench import Host
from tests.checker.bugs.planting import bug, reading, taking_flags, writing

taking_flags(
    "zero_frequency_is_taken",
    "flags.zero-frequency",
    "starts a game",
    lambda flags: {"freq": ["100"]} if flags.get("freq") == ["0"] else {},
)
taking_flags(
    "twin_teams_are_taken",
    "flags.duplicate-teams",
    "starts a game",
    lambda flags: {"teams": list(dict.fromkeys(flags["teams"]))},
)
taking_flags(
    "frequency_is_fixed",
    "timing.moves",
    "",
    lambda flags: {"freq": ["100"]} if flags.get("freq") == ["25"] else {},
)
writing("size_is_swapped", "handshake.map-size", "swapped", rb"^13 11$", b"11 13")
writing(
    "newcomer_counts_as_free",
    "handshake.slot-count",
    "own slot",
    rb"^(\d+)(?=\n\d+ \d+$)",
    lambda match: b"%d" % (int(match[1]) + 1),
)
reading("name_is_a_prefix", "handshake.whole-name", "first letters", rb"^blue.$", b"blue")


@bug("handshake.oblong-map", "mixed up")
def oblong_map_crashes(bench):
    class Square(Host):
        async def connect(self, client):
            accepted = await super().connect(client)
            if accepted and self.world.width != self.world.height:
                self.crash()
            return accepted

    bench.host = Square
