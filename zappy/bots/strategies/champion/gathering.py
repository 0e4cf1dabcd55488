"""A courier's search for the stones of the coming rituals."""

from zappy.bots.kit.sight import Items, Tile, as_items
from zappy.bots.strategies.champion.member import Member
from zappy.bots.strategies.champion.nest import CLIMBERS, shortfall, stones_for
from zappy.bots.strategies.moves import others_on
from zappy.bots.strategies.navigator import HOME, Place, distance
from zappy.game.resources import RESOURCES

#: The most of each that one player gathers.
POCKETS = Items(food=8, linemate=2, deraumere=3, sibur=3, mendiane=3, phiras=3, thystame=2)
#: How many steps out of its way a player goes for each: the rarer, the more.
WORTH = Items(food=0, linemate=1, deraumere=2, sibur=3, mendiane=3, phiras=3, thystame=3)
#: Steps added for what the nest is known to lack, and for food when the player is hungry.
URGENT = 2
HUNGRY_BELOW = 3
#: The least and most steps from the nest to where a player heads.
REACH = (7, 15)


class Gatherer:
    """Remembers what a player has seen lying about, and fetches the best of it."""

    def __init__(self, member: Member) -> None:
        self.member = member
        self._seen: dict[Place, Items] = {}
        self._goal: Place | None = None

    def start_a_new_trip(self) -> None:
        self._goal = None

    async def make_a_move(self, bag: Items) -> None:
        """Pick up one find, or go a step on and look. A move is short, so no call waits long."""
        member = self.member
        wanted = self._wanted(bag)
        urgent = member.lacking.with_food(member.lacking.food or int(bag.food < HUNGRY_BELOW))
        gain, place = max(
            ((self._gain(each, wanted, urgent), each) for each in self._seen), default=(-1, HOME)
        )
        if gain >= 0:
            await member.go_to(place)
            items = self._seen.pop(place)
            for resource in RESOURCES:
                for _ in range(min(items[resource], wanted[resource])):
                    await member.player.take(resource)
        elif await member.step_towards(self._heading_for()):
            self._remember(await member.look())

    def _wanted(self, bag: Items) -> Items:
        """Return what to gather: for the next three rituals, or only what holds the next one up."""
        member = self.member
        level = member.level or 1
        lacking = stones_for(2) if member.level is None else member.lacking.with_food(0)
        is_held_up = level == 1 or (member.due is None and not member.is_on_alert)
        if is_held_up and (missing := shortfall(lacking, bag)):
            return missing.with_food(max(0, HUNGRY_BELOW - bag.food))
        coming = stones_for(max(2, level), level + 1, level + 2).with_food(1)
        room, needs = shortfall(POCKETS, bag).amounts, coming.amounts
        return as_items(tuple([room[each] if needs[each] else 0 for each in RESOURCES]))

    def _gain(self, place: Place, wanted: Items, urgent: Items) -> int:
        """Return the steps by which going to a place is worth more than it costs."""
        there, wants = self._seen[place].amounts, wanted.amounts
        finds = [each for each in RESOURCES if there[each] and wants[each]]
        worth = sum(WORTH[each] + URGENT * bool(urgent[each]) for each in finds)
        return worth - distance(self.member.place, place) if finds else -1

    def _heading_for(self) -> Place:
        """Return this trip's goal. Each has a new one, since the nest's surroundings run bare."""
        member, random = self.member, self.member.player.random
        while self._goal is None or distance(member.place, self._goal) <= 1:
            reach = random.randint(*REACH)
            across = random.randint(-reach, reach)
            self._goal = across, random.choice((-1, 1)) * (reach - abs(across))
        return self._goal

    def _remember(self, tiles: list[Tile]) -> None:
        """Keep only what is near. A tile with a crowd, or the nest, is not to be robbed."""
        member = self.member
        self._seen = {
            at: items for at, items in self._seen.items() if distance(at, member.place) <= 2
        }
        for tile in tiles:
            place = member.place_of(tile)
            if tile.items and not member.is_home(place) and others_on(tile) < CLIMBERS:
                self._seen[place] = tile.items
            else:
                self._seen.pop(place, None)
