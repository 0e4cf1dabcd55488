"""The weakest opponent: one player that turns on the spot until it starves."""

from zappy.bots import Player


async def idle(player: Player) -> None:
    # Saying nothing at all would make a lockstep game wait for it.
    while True:
        for _ in range(9):
            player.left()
        await player.left()
