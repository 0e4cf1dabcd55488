"""Bugs in the replies to commands, and in what a player sees."""

from unittest import mock

from tests.checker.server.bench import Wire
from tests.checker.server.bugs.planting import (
    answering,
    bug,
    crashing,
    instead_of,
    playing,
    reading,
    writing,
)
from zappy.game.commands import Verb
from zappy.game.engine import effects
from zappy.game.engine.effects import EFFECTS
from zappy.game.engine.world import World
from zappy.game.rules import geometry

# Commands

answering("turn_is_answered_twice", "commands.moves", "one reply", b"Left", rb"^ok\n", b"ok\nok\n")
answering("fork_gets_no_ok", "commands.fork", "a reply to `Fork`", b"Fork", rb"^ok\n", b"")
answering(
    "broadcast_gets_no_ok",
    "commands.broadcast",
    "a reply to `Broadcast",
    b"Broadcast",
    rb"^ok\n",
    b"",
)
answering("number_has_no_newline", "commands.connect-nbr", "no newline", b"Connect", rb"\n", b"")
answering("take_always_succeeds", "commands.take-absent", "`ko` / `ok`", b"Take", rb"^ko$", b"ok")
answering("set_always_succeeds", "commands.set-absent", "`ko` / `ok`", b"Set", rb"^ko$", b"ok")
answering(
    "position_has_no_comma",
    "commands.extras",
    "`X,Y`",
    b"Player_pos",
    rb",",
    b" ",
    rules="standard",
)
reading("unknown_object_is_food", "commands.unknown-object", "`ko` / `ok`", rb"banana", b"food")
crashing("missing_object_is_null", "commands.missing-argument", "SIGSEGV", rb"^Take\n")
playing("players_start_hungry", "commands.starting-inventory", "food 1,", starting_food=1)
reading("command_is_a_prefix", "commands.whole-word", "`ko` / `ok`", rb"^Forward.+", b"Forward")
writing("inventory_lacks_thystame", "commands.inventory", "all seven", rb", thystame \d+", b"")
writing("inventory_ends_in_junk", "commands.inventory", "all seven", rb"(?<=thystame 0)", b", \xff")


@instead_of(World, "change_tile", "commands.take", "left on the tile")
def taken_item_stays_on_the_tile(usual, world, x, y, resource, amount):
    usual(world, x, y, resource, max(amount, 0))


@instead_of(World, "change_tile", "commands.set", "one more")
def dropped_item_vanishes(usual, world, x, y, resource, amount):
    usual(world, x, y, resource, min(amount, 0))


@bug("commands.unknown", "one `ko`")
def ko_without_end(bench):
    class Stuck(Wire):
        def from_client(self, data):
            self.refuse() if data == b"Dance\n" else self.to_server(data)

        def refuse(self):
            if self.is_open:
                self.to_client(b"ko\n" * 20)
                self.clock.callLater(0.01, self.refuse)

    bench.wire = Stuck


# Sight

writing("looker_is_left_out", "look.itself", "`player` on the first tile", rb"^\[ player", b"[")
writing("players_ahead_are_unseen", "look.others", "`player` on tile 2", rb"(?<=,)( player)+", b"")
writing("each_kind_is_named_once", "look.piles", "at least twice", rb"( [a-z]+)\1+", rb"\1")
writing("words_fuse", "look.format", "the word `player", rb"(?<=player) (?=[a-z])", b"")
writing("comma_ends_the_view", "look.size", "4 tiles / 5", rb"^(\[ player.*) \]$", rb"\1, ]")
writing(
    "view_is_mirrored",
    "look.sides",
    "which was tile 1",
    rb"^(\[ player[a-z ]*),([a-z ]*),([a-z ]*),([a-z ]*) \]$",
    rb"\1,\4,\3,\2 ]",
)


@bug("look.nobody-else", "no other player")
def eggs_look_like_players(bench):
    class Confused(Wire):
        def from_server(self, data):
            self.to_client(data.replace(b" egg", b" player"))

    bench.settings["display_eggs"] = True
    bench.wire = Confused


@instead_of(EFFECTS, Verb.RIGHT, "look.turns", "which was tile 3")
def right_turns_left(usual, *arguments):
    EFFECTS[Verb.LEFT](*arguments)


@bug("look.ahead", "on the first tile")
def steps_and_views_disagree_on_north(bench):
    steps = {facing: (dx, -dy) for facing, (dx, dy) in geometry.STEP.items()}
    bench.patch(mock.patch.object(effects, "STEP", steps))


@instead_of(World, "place", "look.wraps", "")
def players_stop_at_the_edge(usual, world, player, x, y):
    usual(world, player, min(max(x, 0), world.width - 1), min(max(y, 0), world.height - 1))
