"""The lines that a GUI is sent: notifications, the greeting and the map."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from zappy.game import events as ev
from zappy.game.geometry import NORTH
from zappy.game.picture import portrait
from zappy.game.view import Egg, Figure, WorldView

MSZ = b"msz %d %d\n"
SGT = b"sgt %d\n"
BCT = b"bct %d %d %d %d %d %d %d %d %d\n"
PPO = b"ppo #%d %d %d %d\n"
PLV = b"plv #%d %d\n"
PIN = b"pin #%d %d %d %d %d %d %d %d %d %d\n"
_PNW = b"pnw #%d %d %d %d %d %b\n"
_ENW = b"enw #%d #%d %d %d\n"
_PBC = b"pbc #%d %b\n"
_PDI = b"pdi #%d\n"
_SEG = b"seg %b\n"


def _joined(e: ev.Joined) -> bytes:
    return (
        _PNW % (e.player, e.x, e.y, e.facing, e.level, e.team.encode())
        + PIN % (e.player, e.x, e.y, *e.inventory)
        + b"ebo #%d\n" % e.egg
    )


def _moved(e: ev.Moved) -> bytes:
    return PPO % (e.player, e.x, e.y, e.facing)


def _inventory_changed(e: ev.InventoryChanged) -> bytes:
    return PIN % (e.player, e.x, e.y, *e.inventory)


def _proclaimed(e: ev.Proclaimed) -> bytes:
    # The protocol has no sound without a speaker, so one comes and goes.
    arrival = _PNW % (e.player, e.x, e.y, NORTH, 1, b"server")
    return arrival + _PBC % (e.player, e.text) + _PDI % e.player


def _ritual_started(e: ev.RitualStarted) -> bytes:
    players = b" ".join(b"#%d" % player for player in e.players)
    return b"pic %d %d %d %b\n" % (e.x, e.y, e.level, players)


_NOTIFICATIONS: dict[type[ev.Event], Callable[[Any], bytes]] = {
    ev.Joined: _joined,
    ev.Moved: _moved,
    ev.Pushed: _moved,
    ev.Ejected: lambda e: b"pex #%d\n" % e.player,
    ev.Took: lambda e: b"pgt #%d %d\n" % (e.player, e.resource),
    ev.Dropped: lambda e: b"pdr #%d %d\n" % (e.player, e.resource),
    ev.InventoryChanged: _inventory_changed,
    ev.Ate: _inventory_changed,
    ev.TileChanged: lambda e: BCT % (e.x, e.y, *e.stock),
    ev.Spoke: lambda e: _PBC % (e.player, e.text),
    ev.Proclaimed: _proclaimed,
    ev.ForkStarted: lambda e: b"pfk #%d\n" % e.player,
    ev.EggLaid: lambda e: _ENW % (e.egg, e.parent, e.x, e.y),
    ev.EggBroken: lambda e: b"edi #%d\n" % e.egg,
    ev.RitualStarted: _ritual_started,
    ev.RitualEnded: lambda e: b"pie %d %d %d\n" % (e.x, e.y, bool(e.raised)),
    ev.LevelChanged: lambda e: PLV % (e.player, e.level),
    ev.Gone: lambda e: _PDI % e.player,
    ev.FrequencyChanged: lambda e: b"sst %d\n" % e.frequency,
    ev.ViewersTold: lambda e: b"smg %b\n" % e.text,
    ev.GameOver: lambda e: _SEG % e.winner.encode(),
}


def notifications(events: Iterable[ev.Event]) -> bytes:
    spellers = _NOTIFICATIONS
    return b"".join([spellers[type(e)](e) for e in events if type(e) in spellers])


def map_lines(world: WorldView) -> Iterator[bytes]:
    """A column at a time, each as it is when its turn comes.

    A large map takes a while to send, and no copy of it is kept meanwhile. A column may thus
    be newer than notifications that follow it, but the last word on each tile is right.
    """
    height = world.height
    for x in range(world.width):
        column = world.stocks[x * height : (x + 1) * height]
        yield b"".join([BCT % (x, y, *stock) for y, stock in enumerate(column)])


def _listed_teams(world: WorldView) -> list[str]:
    return list(world.team_names)[:: -1 if world.lists_reversed else 1]


def team_lines(world: WorldView) -> bytes:
    return b"".join(b"tna %b\n" % team.encode() for team in _listed_teams(world))


def _player_lines(p: Figure) -> bytes:
    return (
        _PNW % (p.id, p.x, p.y, p.facing, p.level, p.team.encode())
        + PIN % (p.id, p.x, p.y, *p.inventory)
        + PLV % (p.id, p.level)
    )


def _egg_line(egg: Egg) -> bytes:
    return _ENW % (egg.id, egg.parent, egg.x, egg.y)


def greeting(world: WorldView) -> Iterator[bytes]:
    """What a new GUI is told. Players and eggs are as they stand at this call."""
    players = [portrait(player) for player in world.players.values()]
    ranks = {team: rank for rank, team in enumerate(_listed_teams(world))}
    eggs = sorted(world.eggs.values(), key=lambda egg: ranks[egg.team])
    return chain(
        [MSZ % (world.width, world.height), SGT % world.frequency],
        map_lines(world),
        [team_lines(world)],
        map(_player_lines, players[:: -1 if world.lists_reversed else 1]),
        map(_egg_line, eggs),
        [] if world.winner is None else [_SEG % world.winner.encode()],
    )
