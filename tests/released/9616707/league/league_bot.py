async def play(player):
    while True:
        await player.left()
