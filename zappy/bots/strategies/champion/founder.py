"""The founder chooses the nest and lays most of the climbers' eggs, then becomes a courier."""

from zappy.bots.sight import Items, Tile
from zappy.bots.strategies.champion.body import Body
from zappy.bots.strategies.champion.courier import retire
from zappy.bots.strategies.champion.nest import breed, is_stocked
from zappy.bots.strategies.champion.trip import Trip
from zappy.bots.strategies.moves import is_deserted, steps_to, wander

EGGS = 4
FIRST_TRIP = (260, 6)
#: What the second and third rituals need.
FIRST_STONES = Items(linemate=3, deraumere=1, sibur=2, phiras=2)
#: By this many units after the founder leaves, the first ritual has begun.
RITUAL_BEGUN_AFTER = 45


async def found_a_nest(body: Body, view: list[Tile]) -> None:
    player = body.player
    await _find_a_site(body, view)
    for _ in range(EGGS):
        await breed(body)
    # Straight off the nest, before the leader counts who is on it.
    await body.step_towards(body.ahead())
    if player.level == 1:
        trip = Trip(body, FIRST_STONES, *FIRST_TRIP)
        await trip.explore(RITUAL_BEGUN_AFTER)
        # For the egg that the leader left. Any sooner, and the ritual would draw the courier in.
        await player.call_teammate()
        await trip.finish()
    if player.level == 1:
        await retire(body)


async def _find_a_site(body: Body, view: list[Tile]) -> None:
    """A tile with the first ritual's linemate, unless this is an abandoned nest."""
    if not is_stocked(view[0]):
        while not (sites := [tile for tile in view if tile.items.linemate and is_deserted(tile)]):
            await wander(body.player)
            view = await body.look()
        await body.player.walk_to(min(sites, key=steps_to))
    body.settle()
