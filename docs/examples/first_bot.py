"""A bot that feeds itself and reaches level 2."""

from zappy.bots import Message, Player, Resource


async def fetch(player: Player, resource: Resource) -> None:
    """Wander until one is in the player's pocket."""
    while True:
        tiles = await player.look()
        found = [tile for tile in tiles if tile.items[resource]]
        if found:
            player.walk_to(found[0])  # not awaited: the steps and the Take travel together
            if await player.take(resource):
                return
        else:
            if player.random.random() < 0.3:
                player.right()
            await player.forward()


async def play(player: Player) -> None:
    while True:
        for event in player.take_events():
            if isinstance(event, Message):
                print(f"heard {event.string!r} from direction {event.direction}")

        items = await player.inventory()
        if items.food < 6 or player.level > 1:
            await fetch(player, Resource.FOOD)
        elif not items.linemate:
            await fetch(player, Resource.LINEMATE)
        else:
            player.set(Resource.LINEMATE)
            if await player.incantation():
                await player.broadcast(f"level_{player.level}")
