from first_bot import play

from zappy.bots import Items, Scene


def test_it_rises_with_the_linemate_in_front_of_it():
    scene = Scene(10, 10, bare=True)
    scene.put(5, 4, Items(linemate=1))
    me = scene.add(play, at=(5, 5), facing=1)
    scene.run(350)
    assert scene.players[me].level == 2, scene.timeline
