"""A team that wins: a leader gathers every stone, then five followers rise with it."""

from gathering import stock_up
from meeting import call, come, says

from zappy.bots import Player

FOLLOWERS = 5


async def lead(player: Player) -> None:
    await stock_up(player, food=40, levels=range(1, 8))
    for _ in range(FOLLOWERS):
        while not await player.call_teammate():
            await player.fork()
    await call(player, FOLLOWERS)
    while player.level < 8:
        here = (await player.look())[0]
        for stone in here.lacks(player.level):
            player.set(stone)
        await player.incantation()


async def follow(player: Player) -> None:
    await stock_up(player, food=28)
    await come(player)
    while True:
        await player.next_event()  # a ritual raises everybody on its tile


async def play(player: Player) -> None:
    while player.age < 50:
        if says(player, await player.next_event(within=10), "come"):
            return await follow(player)
    return await lead(player)
