"""Elevation rituals.

A binding ritual draws in every free player of its level on the tile, and that list is then fixed.
Any other holds only its caller, and is for whoever is there at its end. Those held are frozen: a
running command keeps the time that it had left. Nothing ends a ritual early. At its end the
players and the stones are checked again, and only success spends the stones.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from zappy.game import events as ev
from zappy.game.commands import Verb
from zappy.game.engine.endings import EndConditions
from zappy.game.engine.world import World, WorldPlayer
from zappy.game.resources import Stock
from zappy.game.rules.elevation import REQUIREMENTS, TOP_LEVEL
from zappy.game.units import TICKS_PER_UNIT


@dataclass(eq=False)
class Rituals:
    """Starts rituals, freezes their players, and settles each when its time has run."""

    world: World
    endings: EndConditions
    freeze: Callable[[WorldPlayer], None]
    thaw: Callable[[list[WorldPlayer]], None]

    def shortfall(self, x: int, y: int, level: int) -> str:
        """What keeps a ritual from starting now; empty if nothing does."""
        here = self._here(x, y)
        binds = self.world.rules.ritual_binds
        peers = [player.frozen for player in here if player.level == level]
        free = len(peers) - binds * sum(peers)
        stock = self.world.stock(x, y)
        return self.world.rules.ritual_shortfall(level, free, stock, len(here) - len(peers))

    def _here(self, x: int, y: int) -> Collection[WorldPlayer]:
        """Return the players on a tile in any order, which spares a crowd the sorting."""
        here = self.world.occupants.get(x * self.world.height + y, {})
        self.world.agenda.count_work(len(here))
        return here.values()

    def start(self, x: int, y: int, level: int, caller: int) -> None:
        world = self.world
        players = held = self._candidates(x, y, level)
        told = None
        if not world.rules.ritual_binds:
            players = sorted(players, key=lambda player: player.id != caller)
            held = [player for player in players if player.id == caller]
            told = [player.id for player in held]
        for player in held:
            self.freeze(player)
        numbers = [player.id for player in players]
        ritual = ev.RitualStarted(world.agenda.now, x, y, level, caller, numbers, told)
        world.rituals.append(ritual)
        world.emit(ritual)
        ticks = world.rules.durations[Verb.INCANTATION] * TICKS_PER_UNIT
        world.agenda.plan(ticks, self._end, ritual)

    def _candidates(self, x: int, y: int, level: int) -> list[WorldPlayer]:
        here, binds = self.world.players_at(x, y), self.world.rules.ritual_binds
        return [each for each in here if each.level == level and not (binds and each.frozen)]

    def _check(self, x: int, y: int, level: int, players: int) -> str:
        world = self.world
        bystanders = sum(player.level != level for player in self._here(x, y))
        return world.rules.ritual_shortfall(level, players, world.stock(x, y), bystanders)

    def _end(self, ritual: ev.RitualStarted) -> None:
        world, rules = self.world, self.world.rules
        x, y, level, caller = ritual.x, ritual.y, ritual.level, ritual.caller
        # All last equally long, so they end in the order of their start.
        world.rituals.popleft()
        living = [world.players[number] for number in ritual.frozen if number in world.players]
        if rules.ritual_binds:
            present = [each for each in living if (each.x, each.y, each.level) == (x, y, level)]
        else:
            present = self._candidates(x, y, level)
        count = len(present)
        if rules.ritual_outlives_the_dead and count > 1:
            count += sum(number not in world.players for number in ritual.players)
        shortfall = self._check(x, y, level, count)
        raised = [] if shortfall else [player.id for player in present]
        failed = sorted({player.id for player in living}.difference(raised))
        outcome = ev.RitualEnded(world.agenda.now, x, y, level, caller, raised, failed, shortfall)
        if not rules.levels_announced_first:
            world.emit(outcome)
        for number in raised:
            world.change_level(world.players[number], level + 1)
        if rules.levels_announced_first:
            world.emit(outcome)
        if raised:
            self._spend(x, y, REQUIREMENTS[level].stones)
            if level + 1 == TOP_LEVEL:
                self.endings.check_victory()
        if world.winner is None:
            self.thaw(living)

    def _spend(self, x: int, y: int, stones: Stock) -> None:
        world = self.world
        for resource, amount in enumerate(stones):
            world.board.add(x, y, resource, -amount)
        world.report_tiles([(x, y), *world.supply.after_ritual(world.board, stones)])
