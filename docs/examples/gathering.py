"""Fill a player's pockets."""

from zappy.bots import Player, Resource


async def gather(player: Player, wanted: set[Resource]) -> None:
    """Take what is wanted from the first tile in view that has some, or else wander."""
    for tile in await player.look():
        if found := [each for each in sorted(wanted) if tile.items[each]]:
            player.walk_to(tile)
            for resource in found:
                await player.take(resource)
            return
    if player.random.random() < 0.3:
        player.right()
    await player.forward()


async def stock_up(player: Player, food: int, levels: range = range(0)) -> None:
    """Gather until the player has this much food, and the stones for these levels' rituals."""
    while True:
        items = await player.inventory()
        wanted = set(items.lacks(*levels))
        if items.food < food:
            wanted.add(Resource.FOOD)
        if not wanted:
            return
        await gather(player, wanted)
