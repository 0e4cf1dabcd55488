from team_bot import play

from zappy.bots import Scene


def test_it_wins():
    scene = Scene(10, 10)
    scene.add(play)
    scene.add("idle", "blue")
    scene.run(15_000)
    scene.save_replay("team.zr")
    assert scene.winner == "red", scene.timeline
