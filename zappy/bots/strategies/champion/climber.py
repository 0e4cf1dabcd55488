"""A climber stays on the nest and goes through one ritual after another, eating in between.

One climber, the leader, calls the rituals. The others take over only if it falls silent: a second
call would wait out the ritual and begin the next before anyone could eat.
"""

from zappy.bots import Resource
from zappy.bots.strategies.champion.calls import CallKind
from zappy.bots.strategies.champion.leader import FOOD_FOR_A_RITUAL, Leader
from zappy.bots.strategies.champion.member import JUST_NOW, RITUAL_UNITS, Member
from zappy.bots.strategies.champion.nest import FOOD_FOR_THE_LEADER
from zappy.bots.strategies.navigator import HOME
from zappy.game.rules.elevation import TOP_LEVEL

#: A newcomer's rank is the number of players on the nest as it hatches; the founder's would be 1.
LEADERS_RANK = 2
#: By rank. With the founder's three, that makes six climbers.
EGGS = {LEADERS_RANK: 2, 3: 1}
#: These have time for an egg too. The guard calls couriers to them once the ritual has begun.
RANKS_WITH_A_SPARE_EGG = (4, 5)
FULL = 9

#: The least and most units of silence after which another climber takes the lead.
PATIENCE = (150, 280)
#: The least and most units between the eggs of a hungry climber. Each newcomer brings food.
BREEDS_EVERY = (60, 200)


async def climb(member: Member, rank: int = 0) -> None:
    """Return when the nest is lost, or its rituals turn out to go on without this player."""
    player = member.player
    for _ in range(EGGS.get(rank, 0)):
        if member.has_a_place():
            await member.breed()
    if rank in RANKS_WITH_A_SPARE_EGG:
        await player.fork()
    if rank == LEADERS_RANK:
        # Eating what the founder has put down saves time between the rituals.
        for _ in range(FOOD_FOR_THE_LEADER):
            if not (member.has_a_place() and await player.take(Resource.FOOD)):
                break
        await Leader(member).lead()
    while member.has_a_place():
        await _follow(member)
        await Leader(member).lead()


async def _follow(member: Member) -> None:
    """Eat and answer roll calls, until the leader has been silent for too long."""
    player = member.player
    patience = player.random.randint(*PATIENCE)
    thawed_at = player.age
    breeds_at = 0
    while member.has_a_place():
        before = player.age
        await member.walk_home_if_stranded()
        if member.owes_an_answer and member.place == HOME:
            member.owes_an_answer = False
            await member.say(CallKind.PRESENT)
        elif await _goes_hungry(member) and player.age >= breeds_at and member.place == HOME:
            await member.breed()
            breeds_at = player.age + player.random.randint(*BREEDS_EVERY)
        member.notice()
        if player.age - before >= RITUAL_UNITS:
            thawed_at = player.age
        silence = min(player.age - thawed_at, member.units_since(CallKind.WAITING))
        # One that has missed a ritual must not take that ritual's silence for the leader's death.
        a_ritual_ago = player.age - RITUAL_UNITS - 2 * JUST_NOW
        may_be_frozen = member.has_heard(CallKind.BEGUN, since=a_ritual_ago)
        if silence > patience and not may_be_frozen and player.level < TOP_LEVEL:
            return


async def _goes_hungry(member: Member) -> bool:
    """Eat, or else pass a moment. Return whether the climbers wait, and this one finds no food."""
    player = member.player
    # When food is short, it is left to the leader and the guard, who have least.
    enough = FOOD_FOR_A_RITUAL if member.lacking.food else FULL
    if member.level is None or (food := (await player.inventory()).food) >= enough:
        await player.look()
        return False
    has_eaten = await player.take(Resource.FOOD)
    member.notice()
    return not has_eaten and food < FOOD_FOR_A_RITUAL and member.due is None
