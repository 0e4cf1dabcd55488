"""The lines that a GUI is sent: notifications, the greeting and the map."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Any

from zappy.game import events as ev
from zappy.game.picture import figure_of
from zappy.game.resources import Stock
from zappy.game.rules.geometry import NORTH
from zappy.game.view import Egg, Figure, WorldView
from zappy.wire.dialects import Dialect, GUIStyle

MSZ = b"msz %d %d\n"
SGT = b"sgt %d\n"
BCT = b"bct %d %d %d %d %d %d %d %d %d\n"
_SEG = b"seg %b\n"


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


class GUILines:
    """The lines that depend on a style. `gui_lines_for` gives the one instance for each."""

    def __init__(self, style: GUIStyle) -> None:
        self.style = style

        def line(pattern: bytes) -> bytes:
            return pattern.replace(b"#", style.id_prefix) + b"\n"

        self.ppo = ppo = line(b"ppo #%d %d %d %d")
        self.plv = plv = line(b"plv #%d %d")
        self._pin = line(b"pin #%d %d %d %d %d %d %d %d %d %d")
        self._pnw = line(b"pnw #%d %d %d %d %d %b")
        self._enw = enw = line(b"enw #%d #%d %d %d")
        self._pbc = pbc = line(b"pbc #%d %b")
        self._pdi, self._ebo, self._eht = line(b"pdi #%d"), line(b"ebo #%d"), line(b"eht #%d")
        pex, pfk, edi = line(b"pex #%d"), line(b"pfk #%d"), line(b"edi #%d")
        pgt, pdr = line(b"pgt #%d %d"), line(b"pdr #%d %d")
        self._spellers: dict[type[ev.Event], Callable[[Any], bytes]] = {
            ev.Joined: lambda e: (
                self._arrival(e) + (b"" if e.egg == ev.NOBODY else self._ebo % e.egg)
            ),
            ev.Adopted: lambda e: self._ebo % e.egg + self._arrival(e),
            ev.Hatched: lambda e: self._eht % e.player,
            ev.Moved: lambda e: ppo % (e.player, e.x, e.y, e.facing),
            ev.Pushed: lambda e: ppo % (e.player, e.x, e.y, e.facing),
            ev.Ejected: lambda e: pex % e.player,
            ev.Took: lambda e: pgt % (e.player, e.resource),
            ev.Dropped: lambda e: pdr % (e.player, e.resource),
            ev.InventoryChanged: lambda e: self.pin(e.player, e.x, e.y, e.inventory),
            ev.TileChanged: lambda e: BCT % (e.x, e.y, *e.stock),
            ev.Spoke: lambda e: pbc % (e.player, e.text),
            ev.Proclaimed: self._proclaimed,
            ev.ForkStarted: lambda e: pfk % e.player,
            ev.EggLaid: lambda e: enw % (e.egg, e.parent, e.x, e.y),
            ev.EggBroken: lambda e: edi % e.egg,
            ev.RitualStarted: self._ritual_started,
            ev.RitualEnded: lambda e: b"pie %d %d %d\n" % (e.x, e.y, bool(e.raised)),
            ev.LevelChanged: lambda e: plv % (e.player, e.level),
            ev.Gone: lambda e: (edi if e.unclaimed else self._pdi) % e.player,
            ev.FrequencyChanged: lambda e: b"%b %d\n" % (style.new_frequency, e.frequency),
            ev.ViewersTold: lambda e: b"smg %b\n" % e.text,
            ev.GameOver: lambda e: (
                _SEG % e.winner.encode() + b"".join(self._pdi % n for n in e.dismissed)
            ),
        }
        if style.counts_meals:
            self._spellers[ev.Ate] = self._spellers[ev.InventoryChanged]

    def notifications(self, events: Iterable[ev.Event]) -> bytes:
        spellers = self._spellers
        return b"".join([spellers[type(e)](e) for e in events if type(e) in spellers])

    def pin(self, player: int, x: int, y: int, inventory: Stock) -> bytes:
        if not self.style.counts_meals:
            inventory = (max(0, inventory[0] - 1), *inventory[1:])
        return self._pin % (player, x, y, *inventory)

    def greeting(self, world: WorldView) -> Iterator[bytes]:
        """What a new GUI is told. Players and eggs are as they stand at this call."""
        unclaimed = {egg.id for egg in world.eggs.values() if egg.hatched}
        players = [figure_of(each) for each in world.players.values() if each.id not in unclaimed]
        ranks = {team: rank for rank, team in enumerate(_listed_teams(world))}
        eggs = sorted(world.eggs.values(), key=lambda egg: ranks[egg.team])
        return chain(
            [MSZ % (world.width, world.height), SGT % world.frequency],
            map_lines(world),
            [team_lines(world)],
            map(self._player_lines, players[:: -1 if world.lists_reversed else 1]),
            map(self._egg_lines, eggs),
            [] if world.winner is None else [_SEG % world.winner.encode()],
        )

    def _arrival(self, e: ev.Joined) -> bytes:
        return self._pnw % (e.player, e.x, e.y, e.facing, e.level, e.team.encode()) + self.pin(
            e.player, e.x, e.y, e.inventory
        )

    def _proclaimed(self, e: ev.Proclaimed) -> bytes:
        # The protocol has no sound without a speaker, so one comes and goes.
        arrival = self._pnw % (e.player, e.x, e.y, NORTH, 1, b"server")
        return arrival + self._pbc % (e.player, e.text) + self._pdi % e.player

    def _ritual_started(self, e: ev.RitualStarted) -> bytes:
        players = b" ".join(b"%b%d" % (self.style.id_prefix, player) for player in e.players)
        return b"pic %d %d %d %b\n" % (e.x, e.y, e.level, players)

    def _player_lines(self, p: Figure) -> bytes:
        lines = self._pnw % (p.id, p.x, p.y, p.facing, p.level, p.team.encode())
        lines += self.pin(p.id, p.x, p.y, p.inventory)
        return lines + self.plv % (p.id, p.level) if self.style.greets_with_levels else lines

    def _egg_lines(self, egg: Egg) -> bytes:
        laid = self._enw % (egg.id, egg.parent, egg.x, egg.y)
        return laid + self._eht % egg.id if egg.hatched else laid


_lines_in = cache(GUILines)


def gui_lines_for(dialect: Dialect, ids: str | None = None) -> GUILines:
    """Return a dialect's lines. `ids` is "hash" for #3 or "bare" for 3, in place of its own way."""
    prefix = {"hash": b"#", "bare": b"", None: dialect.gui.id_prefix}[ids]
    return _lines_in(replace(dialect.gui, id_prefix=prefix))
