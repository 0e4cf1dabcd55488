"""The rival in a hand-in's trial: one player that stays where it is, and says a few plain words."""

from zappy.bots import Player

_SAYINGS = ("hello", "come_here_3")
#: A team that only a message can wake must first have had the time to show that.
_SILENT_TURNS = 85


async def play(player: Player) -> None:
    for _ in range(_SILENT_TURNS):
        await player.left()
    for text in _SAYINGS:
        await player.broadcast(text)
    while True:
        await player.left()
