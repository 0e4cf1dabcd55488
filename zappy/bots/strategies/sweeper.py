"""The sweeper wins with a crowd: some 35 players comb the whole map while six do the rituals.

A sweeping player takes every stone that it sees, also from under another team's ritual, and
ejects whoever shares a tile with it. It brings what its own team lacks to the *camp*, the tile
where the team hatches and rises. It does not look for other teams; it is only in their way.

Results are quoted against this strategy, so it is not to be changed.
"""

from zappy.bots import RITUALS, Event, Items, Message, Player, Tile
from zappy.bots.strategies.moves import is_deserted, one_by_one, steps_to, wander
from zappy.bots.strategies.navigator import HOME, Navigator, distance
from zappy.game.resources import STONES, Resource
from zappy.game.rules.elevation import TOP_LEVEL, WINNERS_NEEDED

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
    member = _Member(player)
    here = (await member.look())[0]
    if sum(here.items.amounts) >= PILE or here.players > WINNERS_NEEDED:
        await _sweep_and_deliver(member)
    elif here.players > 1:
        await _climb(member, rank=here.players - 2)
    elif await _is_the_first(member):
        await _found_the_camp(member)


class _Member(Navigator):
    """A navigator that knows when it last heard its team, which speaks once for each ritual."""

    def __init__(self, player: Player) -> None:
        super().__init__(player)
        self.signal = b"sweep:" + player.team.encode().hex().encode()
        self.heard_at: int | None = None
        self.may_eject_at = 0

    def happened(self, event: Event) -> None:
        super().happened(event)
        if isinstance(event, Message) and event.raw_bytes == self.signal:
            self.heard_at = self.player.age

    async def breed(self) -> None:
        await self.go_to(HOME)
        self.player.fork()
        await self.player.call_teammate()


async def _is_the_first(member: _Member) -> bool:
    player = member.player
    if player.free_slots and await player.connect_nbr() >= player.free_slots:
        return True
    while player.age < LISTENS_FOR and member.heard_at is None:
        await member.look()
    return member.heard_at is None


async def _found_the_camp(member: _Member) -> None:
    player = member.player
    # Eggs hatch oldest first, so the scattered ones must go. Their players hear this, and quit.
    for _ in range(player.free_slots):
        player.call_teammate()
    while not (sites := [tile for tile in await player.look() if tile.items.linemate]):
        await wander(player)
    await player.walk_to(min(sites, key=steps_to))
    player.take_events()
    member.place = HOME
    for _ in range(WINNERS_NEEDED // 2):
        await member.breed()
    await player.broadcast(member.signal)
    # It is away while the first ritual begins, which would draw it in.
    member.heard_at = None
    await member.step_towards(member.ahead())
    while member.heard_at is None and player.age < GIVE_UP_AFTER:
        await member.look()
    for _ in range(LINES):
        player.call_teammate()
    await _sweep(member, SHORT_SWEEP)
    await _deliver(member, keep_food=1)


async def _sweep_and_deliver(member: _Member) -> None:
    player = member.player
    await member.breed()
    await _sweep(member, SHORT_SWEEP)
    await _deliver(member, keep_food=FOOD_FOR_A_SWEEP)
    if player.level == 1:
        await _sweep(member, player.random.randint(*LONG_SWEEP))
        await _deliver(member, keep_food=2)
    # In a long silence the climbers are gone, and those who come home take their place.
    deserted = (await member.look())[0].players <= WINNERS_NEEDED
    if player.level > 1 or (deserted and player.age - (member.heard_at or 0) > GIVE_UP_AFTER):
        await _climb(member, rank=player.random.randint(1, WINNERS_NEEDED))


async def _sweep(member: _Member, units: int) -> None:
    """Walk to random places for that long, then home, clearing the ground on the way."""
    player = member.player
    turn_back_at = player.age + units
    goal = HOME
    while player.age < turn_back_at or distance(member.place, HOME) > 1:
        if player.age >= turn_back_at:
            goal = HOME
        elif distance(member.place, goal) <= 1:
            reach = max(player.width, player.height) // 2
            goal = (player.random.randint(-reach, reach), player.random.randint(-reach, reach))
            continue
        if await member.step_towards(goal):
            await _clear_what_is_in_sight(member)


async def _clear_what_is_in_sight(member: _Member) -> None:
    player = member.player
    # One push could have moved the team to a tile beside home, or a player from there home.
    tiles = [t for t in await member.look() if not member.is_near_home(member.place_of(t), 1)]
    finds = [tile for tile in tiles if tile.items.stone_count or _is_underfoot_and_of_use(tile)]
    if not finds:
        return
    tile = min(finds, key=steps_to)
    place = member.place_of(tile)
    await member.go_to(place)
    for resource in one_by_one(tile.items, STONES) + [Resource.FOOD] * bool(tile.items.food):
        await player.take(resource)
    member.notice()
    if not is_deserted(tile) and member.place == place and player.age >= member.may_eject_at:
        await player.eject()
        member.may_eject_at = player.age + TRUCE


def _is_underfoot_and_of_use(tile: Tile) -> bool:
    """Return whether this is the sweeper's own tile, with food to take or company to eject."""
    return tile.ahead == 0 and (tile.items.food > 0 or tile.players > 1)


async def _deliver(member: _Member, keep_food: int) -> None:
    await member.go_to(HOME)
    camp, bag = (await member.look())[0].items, await member.player.inventory()
    spare = bag.with_food(bag.food - keep_food)
    for resource in (*STONES, Resource.FOOD):
        for _ in range(min(spare[resource], STORE[resource] - camp[resource])):
            await member.go_to(HOME)
            await member.player.set(resource)


async def _climb(member: _Member, rank: int) -> None:
    """Rise with the others. Rank 0 calls each ritual, and the others only if it fails to."""
    player = member.player
    if rank == 0:
        for _ in range(WINNERS_NEEDED // 2):
            await member.breed()
    elif rank <= LINES and player.age < PATIENCE_A_RANK:
        await player.fork()
    level, since, bred_at = player.level, player.age, player.age
    call_at = since + rank * PATIENCE_A_RANK
    while player.level == TOP_LEVEL or player.age - since < GIVE_UP_AFTER:
        await member.go_to(HOME)
        camp = (await member.look())[0]
        food = (await player.inventory()).food
        if member.disturbed or player.level != level:
            call_at = player.age + rank * PATIENCE_A_RANK + REGROUPING * member.disturbed
            level, since, member.disturbed = player.level, player.age, False
        # The leader eats least, so when it has had enough, all have.
        enough = WELL_FED if rank and camp.items.food > WELL_FED else FOOD_FOR_A_RITUAL + (rank > 0)
        for _ in range(min(enough - food, camp.items.food)):
            await player.take(Resource.FOOD)
        if food < FOOD_FOR_A_RITUAL or not _is_ready(camp, level):
            call_at = max(call_at, player.age + rank * PATIENCE_A_RANK)
            is_overdue = player.age > max(since, bred_at) + NEW_LINE_AFTER
            if rank == 0 and level < TOP_LEVEL and is_overdue:
                await member.breed()
                bred_at = player.age
        elif player.age >= call_at and player.level == level:
            await player.broadcast(member.signal)
            if player.level == level:
                await player.incantation()


def _is_ready(camp: Tile, level: int) -> bool:
    has_the_players = level < TOP_LEVEL and camp.players >= WINNERS_NEEDED
    return has_the_players and camp.items >= RITUALS[level].stones
