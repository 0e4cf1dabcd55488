"""The ways to walk, gather and rob that several strategies share."""

from collections.abc import Collection, Iterable

from zappy.bots import Items, Player, Tile
from zappy.game.resources import STONES, Resource


def steps_to(tile: Tile) -> int:
    return tile.ahead + abs(tile.right) + (tile.right != 0)


def others_on(tile: Tile) -> int:
    """Return the number of players on a tile, without the viewer."""
    return tile.players - (tile.ahead == 0)


def is_deserted(tile: Tile) -> bool:
    """Return whether nobody else is on a tile, who might need its stones or take its food first."""
    return others_on(tile) <= 0


def one_by_one(items: Items, resources: Iterable[Resource]) -> list[Resource]:
    """List each of these resources as many times as the items hold it."""
    return [resource for resource in resources for _ in range(items[resource])]


def rarest_stones(tile: Tile, most: int) -> list[Resource]:
    return one_by_one(tile.items, reversed(STONES))[:most]


async def step_towards(player: Player, direction: int) -> None:
    """Step towards a sound, or straight ahead if a faulty server gave no proper direction."""
    await player.step_towards(direction if 1 <= direction <= 8 else 1)


async def wander(player: Player) -> None:
    if player.random.random() < 0.2:
        (player.right if player.random.random() < 0.5 else player.left)()
    await player.forward()


async def gather(player: Player, wanted: Collection[Resource]) -> None:
    """Take what is wanted from the nearest tile that has some, or wander."""
    tiles = [tile for tile in await player.look() if any(tile.items[r] for r in wanted)]
    if not (tiles := list(filter(is_deserted, tiles))):
        await wander(player)
        return
    tile = min(tiles, key=steps_to)
    player.walk_to(tile)
    for resource in sorted(wanted):
        if tile.items[resource]:
            await player.take(resource)
