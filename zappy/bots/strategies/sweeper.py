"""The sweeper wins with a crowd: some 35 players comb the whole map while six do the rituals.

A sweeping player takes every stone that it sees, also from under another team's ritual, and
ejects whoever shares a tile with it. It brings what its own team lacks to the *camp*, the tile
where the team hatches and rises. It does not look for other teams; it is only in their way.

Results are quoted against this strategy, so it is not to be changed.
"""

from zappy.bots.kit.player import Player
from zappy.bots.kit.sight import RITUALS, Items, Tile
from zappy.bots.strategies.body import HOME, Body, Place, distance
from zappy.bots.strategies.moves import steps_to, wander
from zappy.game.resources import Resource
from zappy.game.rules.elevation import TOP_LEVEL, WINNERS_NEEDED
from zappy.wire.ai_replies import Event, Message

STONES = [resource for resource in Resource if resource is not Resource.FOOD]
#: What is kept on the camp.
STORE = Items(food=36, linemate=4, deraumere=4, sibur=5, mendiane=4, phiras=4, thystame=2)
#: A tile with this many items is the camp, even with nobody on it.
PILE = 8
#: So many climbers lay a spare egg. Each starts a line of sweepers, who lay one egg each.
LINES = 3
FOOD_FOR_A_RITUAL = 5
FOOD_FOR_A_SWEEP = 5
WELL_FED = 12

# In units.
#: How long a sweeper walks before it turns for home: a short round, then one across the map.
SHORT_SWEEP = 80
LONG_SWEEP = (200, 500)
LISTENS_FOR = 200
#: Between one sweeper's ejections. Two that meet would otherwise push each other for ever.
TRUCE = 60
REGROUPING = 40
PATIENCE_A_RANK = 15
NEW_LINE_AFTER = 300
GIVE_UP_AFTER = 700


async def sweeper(player: Player) -> None:
    body = _Member(player)
    here = (await body.look())[0]
    if sum(here.items.amounts) >= PILE or here.players > WINNERS_NEEDED:
        await _sweep_and_deliver(body)
    elif here.players > 1:
        await _climb(body, rank=here.players - 2)
    elif await _is_the_first(body):
        await _found_the_camp(body)


class _Member(Body):
    """A body that knows when it last heard its team, which speaks once for each ritual."""

    def __init__(self, player: Player) -> None:
        super().__init__(player)
        self.signal = b"sweep:" + player.team.encode().hex().encode()
        self.heard_at: int | None = None
        self.may_eject_at = 0

    def happened(self, event: Event) -> None:
        super().happened(event)
        if isinstance(event, Message) and event.raw_bytes == self.signal:
            self.heard_at = self.player.age

    def is_near_home(self, place: Place) -> bool:
        """Return whether a push could have moved the team there, or a player from there home."""
        x, y = place
        return any(map(self.is_home, (place, (x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1))))

    async def breed(self) -> None:
        await self.go_to(HOME)
        self.player.fork()
        await self.player.call_teammate()


async def _is_the_first(body: _Member) -> bool:
    player = body.player
    if player.free_slots and await player.connect_nbr() >= player.free_slots:
        return True
    while player.age < LISTENS_FOR and body.heard_at is None:
        await body.look()
    return body.heard_at is None


async def _found_the_camp(body: _Member) -> None:
    player = body.player
    # Eggs hatch oldest first, so the scattered ones must go. Their players hear this, and quit.
    for _ in range(player.free_slots):
        player.call_teammate()
    while not (sites := [tile for tile in await player.look() if tile.items.linemate]):
        await wander(player)
    await player.walk_to(min(sites, key=steps_to))
    body.settle()
    for _ in range(WINNERS_NEEDED // 2):
        await body.breed()
    await player.broadcast(body.signal)
    # It is away while the first ritual begins, which would draw it in.
    body.heard_at = None
    await body.step_towards(body.ahead())
    while body.heard_at is None and player.age < GIVE_UP_AFTER:
        await body.look()
    for _ in range(LINES):
        player.call_teammate()
    await _sweep(body, SHORT_SWEEP)
    await _deliver(body, keep_food=1)


async def _sweep_and_deliver(body: _Member) -> None:
    player = body.player
    await body.breed()
    await _sweep(body, SHORT_SWEEP)
    await _deliver(body, keep_food=FOOD_FOR_A_SWEEP)
    if player.level == 1:
        await _sweep(body, player.random.randint(*LONG_SWEEP))
        await _deliver(body, keep_food=2)
    # In a long silence the climbers are gone, and those who come home take their place.
    deserted = (await body.look())[0].players <= WINNERS_NEEDED
    if player.level > 1 or (deserted and player.age - (body.heard_at or 0) > GIVE_UP_AFTER):
        await _climb(body, rank=player.random.randint(1, WINNERS_NEEDED))


async def _sweep(body: _Member, units: int) -> None:
    """Walk to random places for that long, then home, clearing the ground on the way."""
    player = body.player
    turn_back_at = player.age + units
    goal = HOME
    while player.age < turn_back_at or distance(body.place, HOME) > 1:
        if player.age >= turn_back_at:
            goal = HOME
        elif distance(body.place, goal) <= 1:
            reach = max(player.width, player.height) // 2
            goal = (player.random.randint(-reach, reach), player.random.randint(-reach, reach))
            continue
        if await body.step_towards(goal):
            await _clear_what_is_in_sight(body)


async def _clear_what_is_in_sight(body: _Member) -> None:
    player = body.player
    tiles = [tile for tile in await body.look() if not body.is_near_home(body.place_of(tile))]
    finds = [tile for tile in tiles if tile.items.stone_count or _is_underfoot_and_of_use(tile)]
    if not finds:
        return
    tile = min(finds, key=steps_to)
    place = body.place_of(tile)
    await body.go_to(place)
    loot = [stone for stone in STONES for _ in range(tile.items[stone])]
    for resource in loot + [Resource.FOOD] * bool(tile.items.food):
        await player.take(resource)
    body.notice()
    has_company = tile.players > (tile.ahead == 0)
    if has_company and body.place == place and player.age >= body.may_eject_at:
        await player.eject()
        body.may_eject_at = player.age + TRUCE


def _is_underfoot_and_of_use(tile: Tile) -> bool:
    """Return whether this is the sweeper's own tile, with food to take or company to eject."""
    return tile.ahead == 0 and (tile.items.food > 0 or tile.players > 1)


async def _deliver(body: _Member, keep_food: int) -> None:
    await body.go_to(HOME)
    camp, bag = (await body.look())[0].items, await body.player.inventory()
    spare = bag.with_food(bag.food - keep_food)
    for resource in (*STONES, Resource.FOOD):
        for _ in range(min(spare[resource], STORE[resource] - camp[resource])):
            await body.go_to(HOME)
            await body.player.set(resource)


async def _climb(body: _Member, rank: int) -> None:
    """Rise with the others. Rank 0 calls each ritual, and the others only if it fails to."""
    player = body.player
    if rank == 0:
        for _ in range(WINNERS_NEEDED // 2):
            await body.breed()
    elif rank <= LINES and player.age < PATIENCE_A_RANK:
        await player.fork()
    level, since, bred_at = player.level, player.age, player.age
    call_at = since + rank * PATIENCE_A_RANK
    while player.level == TOP_LEVEL or player.age - since < GIVE_UP_AFTER:
        await body.go_to(HOME)
        camp = (await body.look())[0]
        food = (await player.inventory()).food
        if body.disturbed or player.level != level:
            call_at = player.age + rank * PATIENCE_A_RANK + REGROUPING * body.disturbed
            level, since, body.disturbed = player.level, player.age, False
        # The leader eats least, so when it has had enough, all have.
        enough = WELL_FED if rank and camp.items.food > WELL_FED else FOOD_FOR_A_RITUAL + (rank > 0)
        for _ in range(min(enough - food, camp.items.food)):
            await player.take(Resource.FOOD)
        if food < FOOD_FOR_A_RITUAL or not _is_ready(camp, level):
            call_at = max(call_at, player.age + rank * PATIENCE_A_RANK)
            if (
                rank == 0
                and level < TOP_LEVEL
                and player.age > max(since, bred_at) + NEW_LINE_AFTER
            ):
                await body.breed()
                bred_at = player.age
        elif player.age >= call_at and player.level == level:
            await player.broadcast(body.signal)
            if player.level == level:
                await player.incantation()


def _is_ready(camp: Tile, level: int) -> bool:
    if level == TOP_LEVEL or camp.players < WINNERS_NEEDED:
        return False
    return camp.items >= RITUALS[level].stones
