"""Elevation rituals.

A ritual draws in every free player of its level on the tile, and that list is then fixed.
Participants are frozen: a running command keeps the time that it had left. Nothing ends a
ritual early. At its end the participants still on the tile and the stones are checked again,
and only success spends the stones.
"""

from collections.abc import Callable
from typing import NamedTuple

from zappy.game import events as ev
from zappy.game.commands import Verb
from zappy.game.elevation import REQUIREMENTS, TOP_LEVEL
from zappy.game.referee import Referee
from zappy.game.units import TICKS_PER_UNIT
from zappy.game.world import Player, World


class _Ritual(NamedTuple):
    x: int
    y: int
    level: int
    caller: int
    players: list[Player]


class Rituals:
    def __init__(
        self,
        world: World,
        referee: Referee,
        freeze: Callable[[Player], None],
        thaw: Callable[[list[Player]], None],
    ) -> None:
        self._world = world
        self._referee = referee
        self._freeze = freeze
        self._thaw = thaw

    def shortfall(self, x: int, y: int, level: int) -> str:
        """What keeps a ritual from starting now; empty if nothing does."""
        players = len(self._candidates(x, y, level))
        return self._world.rules.ritual_shortfall(level, players, self._world.stock(x, y))

    def start(self, x: int, y: int, level: int, caller: int) -> None:
        world = self._world
        players = self._candidates(x, y, level)
        for player in players:
            self._freeze(player)
        numbers = [player.id for player in players]
        world.emit(ev.RitualStarted(world.agenda.now, x, y, level, caller, numbers))
        ticks = world.rules.durations[Verb.INCANTATION] * TICKS_PER_UNIT
        world.agenda.for_command(ticks, self._end, _Ritual(x, y, level, caller, players))

    def _candidates(self, x: int, y: int, level: int) -> list[Player]:
        here = self._world.players_at(x, y)
        return [player for player in here if player.level == level and not player.frozen]

    def _end(self, ritual: _Ritual) -> None:
        world = self._world
        now = world.agenda.now
        x, y, level, caller, players = ritual
        living = [player for player in players if player.id in world.players]
        present = [each for each in living if (each.x, each.y, each.level) == (x, y, level)]
        shortfall = world.rules.ritual_shortfall(level, len(present), world.stock(x, y))
        raised = [] if shortfall else [player.id for player in present]
        failed = sorted({player.id for player in living}.difference(raised))
        for number in raised:
            world.change_level(world.players[number], level + 1)
        world.emit(ev.RitualEnded(now, x, y, level, caller, raised, failed, shortfall))
        if raised:
            for resource, amount in enumerate(REQUIREMENTS[level].stones):
                world.board.add(x, y, resource, -amount)
            world.emit(ev.TileChanged(now, x, y, world.stock(x, y)))
            if level + 1 == TOP_LEVEL:
                self._referee.check_victory()
        if world.winner is None:
            self._thaw(living)
