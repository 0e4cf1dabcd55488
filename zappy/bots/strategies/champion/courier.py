"""A courier lays its successor's egg, makes one trip, leaves all that it has, and quits.

Newcomers carry food, so this is also how the climbers are fed.
"""

from zappy.bots.sight import Items, Tile
from zappy.bots.strategies.champion.body import HOME, Body
from zappy.bots.strategies.champion.nest import (
    CLIMBERS,
    STOCK,
    STONES,
    breed,
    has_stones_for,
    is_stocked,
)
from zappy.bots.strategies.champion.trip import Trip
from zappy.game.resources import Resource

#: Past this many players on the nest, couriers lay fewer eggs.
CROWD = CLIMBERS + 3
#: (units, reach): quick while the next ritual may be waiting, else far, for the rarer stones.
QUICK_TRIP = (180, 5)
LONG_TRIP = (300, 9)
#: A nest that is this many stones short gets two successors.
BADLY_SHORT = 16
#: With less food on the nest, a courier leaves some of its own before it sets out.
LOW_FOOD = 12
FOOD_FOR_A_TRIP = 5

# In units.
#: Longer than a ritual, so that stones which nobody has used by then mean a nest with no climbers.
KEEPS_WATCH_FOR = 380
LINGERS_FOR = 28


async def run_errand(body: Body, nest: Tile) -> bool:
    """Ends early if a ritual draws the courier in, or with False if the nest has no climbers."""
    player = body.player
    stones_were_used = False
    while player.level == 1 and _should_stay(nest, player.age):
        await body.go_to(HOME)
        before, nest = nest, (await body.look())[0]
        stones_were_used |= any(nest.items[stone] < before.items[stone] for stone in STONES)
    if player.age >= KEEPS_WATCH_FOR and not stones_were_used:
        return False
    wanted = Items(0, *(max(0, STOCK[stone] - nest.items[stone]) for stone in STONES))
    hungry = nest.items.food < LOW_FOOD
    for _ in range(_successors(nest, wanted, player.random.random())):
        if player.level == 1:
            await breed(body)
    if player.level == 1 and any(wanted):
        quick = not has_stones_for(nest, 2)
        # Before the second ritual the climbers still have their own food, and time is short.
        if hungry and (not quick or has_stones_for(nest, 3)):
            spare = (await player.inventory()).food - FOOD_FOR_A_TRIP
            await _put_down(body, [Resource.FOOD] * spare)
        await Trip(body, wanted, *(QUICK_TRIP if quick else LONG_TRIP)).finish()
    if player.level == 1:
        await retire(body)
    return True


def _successors(nest: Tile, wanted: Items, chance: float) -> int:
    # A crowd may be all climbers, so it must not stop the food.
    if nest.items.food < LOW_FOOD and is_stocked(nest):
        return 2 if nest.items.food < LOW_FOOD / 2 and not any(wanted) else 1
    if chance * (nest.players - CLIMBERS) > CROWD - CLIMBERS:
        return 0
    return any(wanted) + (sum(wanted) >= BADLY_SHORT)


def _should_stay(nest: Tile, age: int) -> bool:
    if not is_stocked(nest):
        # The first ritual may be about to begin, and then it needs whoever has just hatched.
        return age < LINGERS_FOR
    lacks_nothing = all(have >= want for have, want in zip(nest.items, STOCK, strict=True))
    return lacks_nothing and age < KEEPS_WATCH_FOR


async def retire(body: Body) -> None:
    """Put down every stone, the scarcest on the nest first, then the food, and leave an egg."""
    player = body.player
    seen, carried = player.look(), player.inventory()
    nest, bag = (await seen)[0].items, await carried
    stones = sorted((nest[stone] + nth, stone) for stone in STONES for nth in range(bag[stone]))
    food = [Resource.FOOD] * min(bag.food - 2, STOCK.food - nest.food)
    await _put_down(body, [stone for _, stone in stones] + food)
    here = (await body.look())[0]
    if here.players <= CROWD or (
        here.items.food < 2 * LOW_FOOD and has_stones_for(here, 3) and not stones
    ):
        await breed(body)


async def _put_down(body: Body, resources: list[Resource]) -> None:
    for resource in resources:
        await body.go_to(HOME)
        await body.player.set(resource)
