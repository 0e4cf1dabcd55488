"""The founder chooses the nest and lays the first climbers' eggs, then becomes the guard."""

from zappy.bots import Resource, Tile
from zappy.bots.strategies.champion.calls import CallKind
from zappy.bots.strategies.champion.guard import Guard
from zappy.bots.strategies.champion.member import Member
from zappy.bots.strategies.champion.nest import FOOD_FOR_THE_LEADER
from zappy.bots.strategies.moves import gather, is_deserted, others_on, steps_to, wander
from zappy.bots.strategies.navigator import HOME

EGGS = 3
#: A founder keeps this much, to live on until the first couriers bring more.
FOOD_TO_FOUND = 5

# In units.
LISTENS_FOR_THE_DECOY = 50
#: The least and most that a player listens before it founds another nest.
LISTENS_FOR_A_FOUNDER = (10, 200)
WAITS_FOR_THE_HATCHING = 300


async def is_the_first(member: Member) -> bool:
    """Return whether this is the team's first player.

    That one calls in all the others at once, so only it sees the free slots stay.
    Some servers count the newcomer among the free slots of their welcome, so one may go missing.
    The last to come has no slots to go by, and listens instead.
    """
    player = member.player
    if player.free_slots:
        free = await player.connect_nbr()
        first = free >= player.free_slots or free == player.free_slots - 1 >= 2
        return first and not member.heard_at
    while player.age < LISTENS_FOR_THE_DECOY:
        await member.look()
    return not (member.heard_chatter or member.heard_at)


async def wins_the_election(member: Member) -> bool:
    """Return whether this player founds the next nest: the first to speak up does."""
    player = member.player
    member.knows_the_way = False
    since = player.age
    until = since + player.random.randint(*LISTENS_FOR_A_FOUNDER)
    while member.nest_is_lost:
        if player.age >= until and (await player.inventory()).food >= FOOD_TO_FOUND:
            await member.say(CallKind.FOUNDING)
            return not member.has_heard(CallKind.FOUNDING, since=since)
        await gather(player, [Resource.FOOD])
        member.notice()
    return False


async def found_a_nest(member: Member, view: list[Tile], free_slots: int) -> None:
    """Return when the founder's time as the guard is over, or the team has another nest."""
    player = member.player
    is_a_second_nest = bool(member.heard_at)
    # Eggs hatch oldest first, so those that lie elsewhere must go before any laid on the nest.
    for _ in range(free_slots):
        player.call_teammate()
    await _find_a_site(member, view)
    for egg in range(EGGS):
        if member.level is not None:
            member.knows_the_way = False
            return
        await member.go_to(HOME)
        await member.breed()
        if is_a_second_nest:
            # Whoever has hatched on the old nest meanwhile must not start again there.
            await member.say(CallKind.FOUNDING)
        if egg == 0 and free_slots == 1:
            # With two slots there is no decoy to tell the second player that it is not the first.
            await player.broadcast(member.chatter)
    spare_food = (await player.inventory()).food + 1 - FOOD_TO_FOUND
    for _ in range(min(FOOD_FOR_THE_LEADER, spare_food)):
        await player.set(Resource.FOOD)
    # Newcomers take their ranks from who is on the nest, so the founder may not leave too soon.
    until = player.age + WAITS_FOR_THE_HATCHING
    while others_on((await member.look())[0]) < EGGS and player.age < until:
        pass
    guard = Guard(member)
    if member.place == HOME:
        await guard.stand_aside()
    await guard.keep_watch()


async def _find_a_site(member: Member, view: list[Tile]) -> None:
    """Go to a tile that has the first ritual's linemate, and make it home."""
    while not (sites := [tile for tile in view if tile.items.linemate and is_deserted(tile)]):
        await wander(member.player)
        view = await member.look()
    await member.player.walk_to(min(sites, key=steps_to))
    member.notice()
    member.place, member.knows_the_way = HOME, True
