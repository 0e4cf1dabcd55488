"""Bugs in eggs, hunger and resources."""

from dataclasses import replace
from unittest import mock

from tests.checker.bench import Wire
from tests.checker.bugs.planting import bug, playing
from zappy.game.engine import slots
from zappy.game.rules.sets import REFERENCE
from zappy.game.rules.supply import TopUp


@bug("eggs.slot-after-leaving", "given back")
def leaving_gives_the_slot_back(bench):
    release = slots.EggsAreSlots.release

    def refund(self, player, why):
        self.lay_egg(player.team, -1, 0, 0)
        release(self, player, why)

    bench.patch(mock.patch.object(slots.EggsAreSlots, "release", refund))


@bug("eggs.birthplace", "random tile")
def egg_is_laid_elsewhere(bench):
    lay = slots.EggsAreSlots.lay_egg

    def astray(self, team, parent, x, y):
        lay(self, team, parent, (x + 3) % 10, y)

    bench.patch(mock.patch.object(slots.EggsAreSlots, "lay_egg", astray))


@bug("hunger.lifetime", "whole seconds")
def meals_come_too_soon(bench):
    bench.patch(mock.patch("zappy.game.engine.world.MEAL_TICKS", 100_000))


@bug("hunger.closed-after-death", "stays open")
def dead_player_stays_connected(bench):
    class Lingering(Wire):
        def server_left(self):
            pass

    bench.wire = Lingering


playing(
    "nothing_grows_back",
    "resources.refill",
    "no refill",
    supply=replace(REFERENCE.supply, period=10**6),
)
playing(
    "thystame_is_missing",
    "resources.kinds",
    "no thystame",
    supply=TopUp((50, 30, 15, 10, 10, 8, 0)),
)
