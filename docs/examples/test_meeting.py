from meeting import call, come

from zappy.bots import Scene


def test_two_players_meet_and_are_not_misled_by_an_opponent():
    met = []

    async def caller(player):
        await call(player, 1)
        met.append((await player.look())[0].players)

    async def comer(player):
        await come(player)
        while True:
            await player.look()  # a bot that returns leaves the game

    scene = Scene(10, 10)
    scene.add(caller, at=(2, 2))
    scene.add(comer, at=(6, 8))
    scene.add(caller, "blue", at=(7, 7))
    scene.run(300)
    assert met == [2], scene.timeline
