"""What lies on the map, as counted by a player who walks over all of it."""

from typing import NamedTuple

from zappy.checker.catalogue import Group
from zappy.checker.server.stage.errands import WALKING, fetch, sweep
from zappy.checker.server.stage.player import AIClient, join
from zappy.checker.server.stage.replies import SeenTile
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.verdicts import Fault, NotAsked
from zappy.game.commands import Verb
from zappy.game.resources import Resource, Stock, describe_stock
from zappy.game.rules.geometry import cone
from zappy.game.rules.supply import TopUp

RESOURCES = Group("resources")

_HARVEST = [Resource.LINEMATE] * 6


class _Census(NamedTuple):
    tiles: list[SeenTile]

    @property
    def totals(self) -> Stock:
        return tuple(map(sum, zip(*(tile.stock for tile in self.tiles), strict=True)))


async def _count(player: AIClient) -> _Census:
    width, height = player.scene.size
    seen: dict[tuple[int, int], SeenTile] = {}
    moves = sweep(player.scene)
    while True:
        view = await player.look()
        for (dx, dy), tile in zip(cone(player.facing, 1), view.tiles, strict=False):
            seen[(player.x + dx) % width, (player.y + dy) % height] = tile
        if len(seen) == width * height:
            return _Census(list(seen.values()))
        await player.walk(*next(moves))


async def _first_census(scene: ServerScene) -> _Census:
    return await _count(await join(scene))


def _quotas(scene: ServerScene) -> list[int]:
    if not isinstance(supply := scene.rules.supply, TopUp):
        raise NotAsked(f"the {scene.rules.name} rules leave the amounts to the server")
    return [share * scene.size[0] * scene.size[1] // 100 for share in supply.per_hundred_tiles]


async def _two_looks(scene: ServerScene) -> list[tuple[SeenTile, SeenTile]]:
    """Return the tiles round a player who takes nothing, before and after three refills."""
    player, rounds = await join(scene), []
    for _ in range(2):
        views = []
        for _ in range(4):
            views.append(await player.look())
            await player.do(Verb.LEFT)
        rounds.append([tile for view in views for tile in view.tiles[1:4]])
    return list(zip(*rounds, strict=True))


@RESOURCES.check("look.size commands.moves", lane="still", needs_start=True, units=120)
async def stay_put(scene: ServerScene) -> None:
    """A stone stays where it is until somebody takes it."""
    for before, after in await _two_looks(scene):
        if not after.has_stones_of(before):
            expected = f"still {describe_stock(before.stock)} on a tile"
            raise Fault(expected, describe_stock(after.stock))


@RESOURCES.check("stay-put look.size commands.moves", lane="still", needs_start=True, units=240)
async def no_growth(scene: ServerScene) -> None:
    """A refill puts back only what is missing, so a map that nobody takes from stays as it is."""
    _quotas(scene)
    tiles = await _two_looks(scene) + await _two_looks(scene)
    had, has = (sum(sum(pair[index].stock) for pair in tiles) for index in (0, 1))
    if has > had + 8:
        expected = f"still {had} items on {len(tiles)} tiles"
        raise Fault(expected, f"{has}, about 60 units later")


@RESOURCES.check(WALKING, needs_start=True, units=700)
async def kinds(scene: ServerScene) -> None:
    """Food and each of the six stones are somewhere on the map."""
    totals = (await scene.once(_first_census)).totals
    if absent := [each.label for each in Resource if not totals[each]]:
        raise Fault("some of each", "no " + " and no ".join(absent))


@RESOURCES.check(f"kinds no-growth {WALKING}", needs_start=True, units=1)
async def density(scene: ServerScene) -> None:
    """Per 100 tiles there are 50 food, 30 linemate, 15 deraumere, 10 sibur, 10 mendiane, 8 phiras
    and 5 thystame.
    """
    quotas, totals = _quotas(scene), (await scene.once(_first_census)).totals
    gaps = [abs(total - quota) for total, quota in zip(totals, quotas, strict=True)]
    if any(gap > quota / 2 + 2 for gap, quota in zip(gaps, quotas, strict=True)):
        raise Fault(describe_stock(tuple(quotas)), describe_stock(totals))
    if max(gaps) > 1:
        scene.note(
            f"The map has {describe_stock(totals)}, "
            "so AIs find things sooner or later than elsewhere."
        )


@RESOURCES.check(f"kinds {WALKING}", needs_start=True, units=1)
async def spread(scene: ServerScene) -> None:
    """The resources are spread over the map."""
    tiles = (await scene.once(_first_census)).tiles
    if (used := sum(any(tile.stock) for tile in tiles)) < len(tiles) / 4:
        raise Fault("something on most tiles", f"something on {used} of {len(tiles)}")


@RESOURCES.check(
    f"kinds density commands.take {WALKING}", lane="refill", needs_start=True, units=1000
)
async def refill(scene: ServerScene) -> None:
    """Every 20 units, what has been taken from the map is put back."""
    quota = _quotas(scene)[Resource.LINEMATE]
    await fetch(await join(scene), *_HARVEST)
    await scene.wait(40)
    left = (await _count(await join(scene))).totals[Resource.LINEMATE]
    if left <= quota - len(_HARVEST):
        got = f"{left}, after a player took {len(_HARVEST)}"
        raise Fault(f"{quota} linemate on the map again", got)
    if left < quota - 1:
        scene.note(
            f"After a player took {len(_HARVEST)} linemate, "
            f"the map came back to {left} of {quota}, so AIs find fewer."
        )
