"""Ways of getting about that several strategies share."""

from collections.abc import Collection

from zappy.bots.kit.player import Player
from zappy.bots.kit.sight import Tile
from zappy.game.resources import Resource

#: The turns that face a sound, by its direction.
_TURNS = {
    3: [Player.left],
    4: [Player.left],
    5: [Player.right, Player.right],
    6: [Player.right],
    7: [Player.right],
}


def steps_to(tile: Tile) -> int:
    return tile.ahead + abs(tile.right) + (tile.right != 0)


def is_deserted(tile: Tile) -> bool:
    """Stones under another player may be meant for its ritual, and food may soon be gone."""
    return tile.players <= (tile.ahead == 0)


async def step_towards(player: Player, direction: int) -> None:
    for turn in _TURNS.get(direction, []):
        turn(player)
    await player.forward()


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
