"""Bring a team onto one tile."""

from zappy.bots import Message, Player


def says(player: Player, event: object, word: str) -> bool:
    """Everybody hears everybody, so a word begins with the name of its team."""
    return isinstance(event, Message) and event.string == f"{player.team}:{word}"


async def call(player: Player, count: int) -> None:
    """Stand still and call, until so many teammates have said that they are here."""
    while count > 0:
        await player.broadcast(f"{player.team}:come")
        count -= sum(says(player, event, "here") for event in player.take_events())


async def come(player: Player) -> None:
    """Follow the calls to the caller's tile, and say so."""
    while True:
        player.take_events()  # these were heard from where the player no longer is
        event = await player.next_event()
        if says(player, event, "come"):
            if event.direction == 0:
                await player.broadcast(f"{player.team}:here")
                return
            await player.step_towards(event.direction)
