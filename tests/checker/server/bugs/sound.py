"""Bugs in Broadcast and Eject."""

from unittest import mock

from tests.checker.server.bugs.planting import (
    answering,
    bug,
    instead_of,
    playing,
    reading,
    writing,
)
from zappy.game import events as ev
from zappy.game.commands import Verb
from zappy.game.engine.effects import EFFECTS
from zappy.game.engine.world import World
from zappy.game.rules import geometry

# Broadcast

reading("long_text_is_cut", "sound.long-text", "245 bytes", rb"^(Broadcast .{245}).+", rb"\1")
reading("text_is_one_word", "sound.spaces", ", meet`", rb"^(Broadcast \S+) .*", rb"\1")
playing(
    "sound_is_reversed",
    "sound.straight",
    "for a speaker 1 ",
    hearing=lambda dx, dy, facing: geometry.sound_direction(-dx, -dy, facing),
)
playing(
    "sound_is_clockwise",
    "sound.straight",
    "for a speaker 1 to the",
    hearing=lambda *where: (k := geometry.sound_direction(*where)) and (9 - k) % 8 + 1,
)
playing(
    "own_tile_has_an_angle",
    "sound.same-tile",
    "direction 0",
    hearing=lambda *where: geometry.sound_direction(*where) or 1,
)
playing(
    "sound_has_four_directions",
    "sound.diagonal",
    "and 1 to the",
    hearing=lambda *where: (k := geometry.sound_direction(*where)) and (k - 1) | 1,
)
playing(
    "sound_goes_by_signs",
    "sound.far",
    "for a speaker",
    hearing=lambda dx, dy, facing: geometry.sound_direction(_sign(dx), _sign(dy), facing),
)


def _sign(number):
    return (number > 0) - (number < 0)


def _tell(listeners, world, player, command):
    heard = world.acoustics.directions(player.x, player.y, listeners)
    world.emit(ev.Spoke(world.now, player.id, player.x, player.y, command.text, heard))
    world.emit(ev.Done(world.now, player.id, command))


@instead_of(EFFECTS, Verb.BROADCAST, "sound.heard", "the other team's player")
def only_teammates_hear(usual, world, player, command):
    team = world.teams[player.team].players.values()
    _tell([each for each in team if each is not player], world, player, command)


@instead_of(EFFECTS, Verb.BROADCAST, "sound.no-echo", "hears itself", verdict="note")
def speaker_hears_itself(usual, world, player, command):
    _tell(world.players.values(), world, player, command)


@bug("sound.wraps", "which is also")
def sound_stops_at_the_edge(bench):
    bench.patch(mock.patch.object(geometry, "shortest", lambda offset, size: offset))


# Eject

playing(
    "push_is_reversed",
    "eject.direction",
    "from ahead / `eject: 5`",
    push_side=geometry.side_pushed_to,
)
writing("push_has_two_numbers", "eject.told", "`eject: 1 4`", rb"^(eject: \d)$", rb"\1 4")
answering("push_gets_no_ok", "eject.reply", "a reply to `Eject`", b"Eject", rb"^ok\n", b"")


@instead_of(EFFECTS, Verb.EJECT, "eject.alone", "no push")
def pusher_is_pushed_too(usual, world, player, command):
    usual(world, player, command)
    dx, dy = geometry.STEP[player.facing]
    world.place(player, player.x + dx, player.y + dy)
    world.emit(ev.Pushed(world.now, player.id, player.x, player.y, player.facing, 5, player.id))


@instead_of(EFFECTS, Verb.EJECT, "eject.moves-victim", "the victim on tile 2")
def victim_goes_the_way_that_it_faces(usual, world, player, command):
    victims = [each for each in world.players_at(player.x, player.y) if each is not player]
    usual(world, player, command)
    for victim in victims:
        dx, dy = geometry.STEP[victim.facing]
        world.place(victim, player.x + dx, player.y + dy)


@instead_of(World, "players_at", "eject.everybody", "nobody else")
def only_one_victim_is_pushed(usual, world, x, y):
    return usual(world, x, y)[:2]
