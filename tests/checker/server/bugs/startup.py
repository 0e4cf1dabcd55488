"""Bugs in the command line and the handshake."""

from dataclasses import replace

from tests.checker.server.bench import Host, Wire
from tests.checker.server.bugs.planting import (
    bug,
    instead_of,
    mistaking_flag,
    reading,
    taking_flags,
    writing,
)
from zappy.game import events as ev
from zappy.game.engine.game import Game
from zappy.game.engine.world import World
from zappy.game.rules.sets import MEAL_UNITS
from zappy.game.units import TICKS_PER_UNIT

# The command line

mistaking_flag(
    "zero_frequency_is_taken", "flags.zero-frequency", "starts a game", "freq", "0", "100"
)
mistaking_flag("word_is_a_height", "flags.not-a-number", "starts a game", "height", "ten", "10")
mistaking_flag("sign_is_lost", "flags.negative-clients", "starts a game", "clients", "-1", "1")

taking_flags(
    "twin_teams_are_taken",
    "flags.duplicate-teams",
    "starts a game",
    lambda flags: {"teams": list(dict.fromkeys(flags["teams"]))},
)
taking_flags(
    "map_is_made_as_its_height_is_read",
    "flags.any-order",
    "flags reversed",
    lambda flags: (
        {"width": ["0"]} if list(flags).index("height") < list(flags).index("width") else {}
    ),
)
taking_flags(
    "default_frequency_is_low",
    "flags.default-frequency",
    "a Fork of 0.42 s",
    lambda flags: {"freq": flags.get("freq", ["50"])},
)
taking_flags(
    "only_two_teams_are_kept",
    "flags.many-teams",
    "Green3",
    lambda flags: {"teams": flags["teams"][:2]},
)
taking_flags(
    "long_team_names_are_cut",
    "flags.team-names",
    "no AI can join",
    lambda flags: {"teams": [name[:15] for name in flags["teams"]]},
    verdict="note",
)
# Our server would refuse the name, and no AI could join that team in any case.
taking_flags(
    "graphic_is_taken_as_a_team",
    "flags.graphic-team",
    "accepts a team named GRAPHIC",
    lambda flags: {"teams": [name for name in flags["teams"] if name != "GRAPHIC"]},
    verdict="note",
)


@instead_of(World, "_plan_meal", "flags.high-frequency", "a living player")
def meal_is_rounded_to_no_time(usual, world, player):
    ticks = MEAL_UNITS // world.frequency * world.frequency * TICKS_PER_UNIT
    player.meal = world.agenda.plan(ticks or 1, world._eat, player, for_world=True)


@bug("flags.empty-map", "SIGFPE")
def width_is_used_before_it_is_checked(bench):
    class Dividing(Host):
        def read_flags(self, flags):
            if flags["width"] == ["0"]:
                self.crash("SIGFPE")
            return super().read_flags({**flags, "width": ["10"]})

    bench.host = Dividing


@bug("flags.port-taken", "still runs", verdict="note")
def failure_to_bind_is_ignored(bench):
    bench.host = lambda bench, flags, port_is_taken: Host(bench, flags, False)


@bug("flags.exit-status", "status 1")
def errors_exit_with_1(bench):
    class Conventional(Host):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            if self.ending:
                self.ending = replace(self.ending, what="exited with status 1", status=1)

    bench.host = Conventional


@bug("flags.usage", "only `Error`")
def usage_is_one_word(bench):
    bench.host = type("Terse", (Host,), {"usage_text": "Error"})


mistaking_flag("slots_are_capped", "flags.many-slots", "20 slots", "clients", "20", "0")

# The handshake

writing(
    "greeting_has_no_newline", "handshake.greeting", "with no newline", rb"^WELCOME\n", b"WELCOME"
)
writing("welcome_lacks_the_size", "handshake.welcome", "width and height", rb"^\d+ \d+\n", b"")
reading("unknown_team_is_the_first", "handshake.unknown-team", "a welcome", rb"^nobody$", b"red")
writing("size_is_swapped", "handshake.map-size", "`11 13`", rb"^13 11$", b"11 13")
writing(
    "newcomer_counts_as_free",
    "handshake.slot-count",
    "own slot",
    rb"^(\d+)(?=\n\d+ \d+$)",
    lambda match: b"%d" % (int(match[1]) + 1),
    verdict="note",
)
writing("slots_never_run_out", "handshake.slot-count", "[3, 3, 3]", rb"^\d+(?=\n\d+ \d+$)", b"3")
reading("name_is_a_prefix", "handshake.whole-name", "no team `bluex`", rb"^blue.$", b"blue")


@bug("handshake.oblong-map", "SIGSEGV")
def oblong_map_crashes(bench):
    class Square(Host):
        async def connect(self, client):
            accepted = await super().connect(client)
            if accepted and self.world.width != self.world.height:
                self.crash()
            return accepted

    bench.host = Square


@instead_of(Game, "join", "handshake.full-team", "the team is full")
def full_team_gets_another_egg(usual, game, team):
    if not game.world.free_slots(team):
        game.world.slots.lay_egg(team, ev.NOBODY, 0, 0)
    return usual(game, team)


@bug("handshake.slow-client", "a reply to `Left`")
def name_is_awaited_in_a_blocking_read(bench):
    class Blocking(Wire):
        def from_client(self, data):
            others = [each for each in self.host.wires if each.is_open and each is not self]
            if all(each.protocol.player is not None for each in others):
                self.to_server(data)

    bench.wire = Blocking
