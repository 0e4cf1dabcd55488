from gathering import stock_up

from zappy.bots import Scene


def test_it_finds_the_stones_of_the_first_two_rituals():
    pockets = []

    async def play(player):
        await stock_up(player, food=12, levels=range(1, 3))
        pockets.append(await player.inventory())

    scene = Scene(10, 10)
    scene.add(play)
    scene.run(2000)
    assert pockets[0].food >= 12
    assert pockets[0].lacks(1, 2) == []
