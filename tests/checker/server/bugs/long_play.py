"""Bugs that show only at the higher levels, in random play or in a whole game."""

import re
from unittest import mock

from msgspec.structs import replace

from tests.checker.server.bench import Wire
from tests.checker.server.bugs.planting import bug, instead_of, playing, writing
from zappy.game.commands import Verb
from zappy.game.engine import effects, endings, rituals
from zappy.game.resources import Resource, added
from zappy.game.rules import elevation

_FAR_ROWS = rb"^(\[ player(?:[a-z ]*,){9})([a-z ]*),(.*) \]$", rb"\1\3,\2 ]"

# The seven rituals

playing(
    "fourth_ritual_asks_too_much",
    "levels.rituals",
    "4 players of level 4",
    ritual_shortfall=lambda level, *tile: "no" if level == 4 else elevation.shortfall(level, *tile),
)
playing(
    "third_ritual_needs_one_phiras",
    "levels.needs",
    "level 3 with 2 linemate, 1 sibur, 1 phiras",
    ritual_shortfall=lambda level, players, stock, others: elevation.shortfall(
        level, players, added(stock, Resource.PHIRAS, level == 3)
    ),
)
playing(
    "three_will_do_for_the_fourth_ritual",
    "levels.needs",
    "3 players of level 4",
    ritual_shortfall=lambda level, players, *tile: elevation.shortfall(
        level, players + (level == 4), *tile
    ),
)
writing("far_rows_are_shifted", "levels.views", "view at level 3", *_FAR_ROWS)
writing("victory_goes_unreported", "levels.victory", "no `seg`", rb"^seg .*\n", b"")
writing("victory_is_repeated", "levels.victory", "one `seg`", rb"^seg .*\n", rb"\g<0>\g<0>")


@bug("levels.costs", "it left 2 mendiane")
def fifth_ritual_costs_too_little(bench):
    cheap = elevation.Requirement(4, (0, 1, 2, 1, 1, 0, 0))
    bench.patch(mock.patch.object(rituals, "REQUIREMENTS", {**elevation.REQUIREMENTS, 5: cheap}))


@bug("levels.victory", "from level 2 to the next")
def game_ends_at_level_3(bench):
    for module in (rituals, endings):
        bench.patch(mock.patch.object(module, "TOP_LEVEL", 3))


# Random play. The fixed checks find none of these.


@instead_of(effects.EFFECTS, Verb.EJECT, "random.play", "`ok` for its Fork")
def push_cancels_a_fork(usual, world, pusher, command):
    for victim in world.players_at(pusher.x, pusher.y):
        if victim.running and victim.running.verb is Verb.FORK:
            victim.running = replace(victim.running, verb=Verb.TAKE, resource=Resource.THYSTAME)
    usual(world, pusher, command)


@bug("random.play", "the text `")
def one_message_waits_for_each_player(bench):
    class Overwriting(Wire):
        def from_server(self, data):
            self.to_client(re.sub(rb"(?m)^(message .*\n)+", rb"\1", data))

    bench.wire = Overwriting


@instead_of(rituals.Rituals, "start", "random.rituals", " / `ko`")
def one_ritual_at_a_time(usual, self, x, y, level, caller):
    world = self.world
    if world.rituals:
        world.board.add(x, y, Resource.LINEMATE, -1)
    usual(self, x, y, level, caller)


# A whole game

writing("level_is_skipped", "deep.game", "after level 2", rb"level: 3", b"level: 4")
writing("plv_stops_at_2", "deep.levels", "a `plv` with level 3", rb"^(plv #\d+) 3", rb"\1 2")
writing("far_rows_are_shifted_for_bots", "deep.views", "on tile", *_FAR_ROWS)
writing("pin_hides_sibur", "deep.inventories", "as the GUI", rb"^(pin(?: \S+){6}) \d+", rb"\1 0")
writing("all_sounds_are_ahead", "deep.sounds", "by the places", rb"^message [2-8]", b"message 1")
