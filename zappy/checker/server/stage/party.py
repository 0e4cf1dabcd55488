"""Several players who know where each other is, and what lies on the map between them.

No player is told where it stands. So each walks round the map, which must be square, and is placed
by the stones that it has seen in common with the others.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import product

from zappy.checker.server.stage import errands
from zappy.checker.server.stage.player import AIClient, View, at_once
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.verdicts import Fault, Inconclusive, Starved
from zappy.game.commands import Verb
from zappy.game.resources import NOTHING, STONES, Resource, Stock, added, describe_stock, missing
from zappy.game.rules.elevation import REQUIREMENTS
from zappy.game.rules.geometry import NORTH, cone, shortest, turned
from zappy.game.rules.sets import MEAL_UNITS

Spot = tuple[int, int]
Chart = dict[Spot, Stock]

#: The checks that must pass for a party to form and to feed itself.
FORMING = f"{errands.FETCHING} commands.inventory hunger.death resources.no-growth"
_MOST_LAPS, _MOST_ERRANDS = 4, 120
#: By so many tiles must the best place for a player fit better than the next.
_MARGIN = 4
#: Some servers eat faster than they should, so a food is counted for less than its worth.
_SURE_MEAL_UNITS = 0.75 * MEAL_UNITS


class NotPlaced(Inconclusive):
    """What a player has seen fits nowhere among what the others have, or in several places."""


class Party:
    """Steers its players at once. Their own `x`, `y` and `facing` are on axes that they share."""

    def __init__(self, scene: ServerScene) -> None:
        self.scene, self.side = scene, scene.size[0]
        self.players: list[AIClient] = []
        #: The stones that lie on each tile at the least. Refills may have added more.
        self.stones: Chart = {}
        self.carried: dict[AIClient, Stock] = {}
        self.levels: dict[AIClient, int] = {}
        #: The tile and the facing with which each player was born.
        self.births: dict[AIClient, tuple[Spot, int]] = {}
        scene.has_rivals = True

    def spot(self, player: AIClient, dx: int = 0, dy: int = 0) -> Spot:
        return (player.x + dx) % self.side, (player.y + dy) % self.side

    def at(self, spot: Spot) -> list[AIClient]:
        return [each for each in self.players if self.spot(each) == spot]

    def offset(self, player: AIClient, spot: Spot) -> Spot:
        """Return the shortest way from a player to a tile."""
        x, y = self.spot(player)
        return shortest(spot[0] - x, self.side), shortest(spot[1] - y, self.side)

    def in_view(self, player: AIClient, level: int) -> list[Spot]:
        return [self.spot(player, dx, dy) for dx, dy in cone(player.facing, level)]

    # Finding each other

    async def take_in(self, newcomers: Sequence[AIClient]) -> None:
        """Have new players walk until it is known where they are."""
        seen: dict[AIClient, Chart] = {each: {} for each in newcomers}
        for lap in range(_MOST_LAPS):
            await at_once(seen, lambda player: self._walk_a_lap(player, seen[player]))
            # Two laps that cross leave no two players without tiles in common.
            for player in list(seen) if lap or self.players else ():
                if self._place(player, seen[player]):
                    del seen[player]
            if not seen:
                return
        raise NotPlaced("the stones on the map did not show where the players are")

    async def _walk_a_lap(self, player: AIClient, seen: Chart) -> None:
        for _ in range(self.side):
            view = await player.look()
            for spot, tile in zip(self.in_view(player, 1), view.tiles, strict=False):
                seen[spot] = (0, *tile.stock[1:])
            if view.here.stock[Resource.FOOD]:
                await errands.take_if_there(player, Resource.FOOD)
            await player.do(Verb.FORWARD)
        await player.do(Verb.LEFT)

    def _place(self, player: AIClient, seen: Chart) -> bool:
        """Put a player on the party's axes, if what it has seen fits in only one way."""
        side, (quarters, dx, dy) = self.side, (0, 0, 0)
        if self.players:
            fits = [
                (self._fit(chart, dx, dy), quarters, dx, dy)
                for quarters, chart in enumerate(_rotations(seen, side))
                for dx, dy in product(range(side), repeat=2)
            ]
            (next_best, *_), (best, quarters, dx, dy) = sorted(fits)[-2:]
            if best < max(0, next_best) + _MARGIN:
                return False
        for (x, y), stones in _rotations(seen, side)[quarters].items():
            self.stones[(x + dx) % side, (y + dy) % side] = stones
        player.change_axes(quarters, dx, dy)
        self.players.append(player)
        self.carried[player], self.levels[player] = NOTHING, 1
        self.births[player] = (dx, dy), turned(NORTH, quarters)
        return True

    def _fit(self, chart: Chart, dx: int, dy: int) -> int:
        """Return the tiles with the same stones in both charts, less those that differ."""
        score, side = 0, self.side
        for (x, y), stones in chart.items():
            if (known := self.stones.get(((x + dx) % side, (y + dy) % side))) is not None:
                score += (stones != NOTHING) if known == stones else -1
                if score < -_MARGIN:
                    break
        return score

    # Things

    def count(self, player: AIClient, verb: Verb, item: Resource) -> None:
        """Keep track of a Take or a Set that has succeeded."""
        if item is not Resource.FOOD:
            spot, gain = self.spot(player), 1 if verb is Verb.TAKE else -1
            self.carried[player] = added(self.carried[player], item, gain)
            left = added(self.stones.get(spot, NOTHING), item, -gain)
            self.stones[spot] = tuple(max(0, each) for each in left)

    async def put(self, player: AIClient, stone: Resource) -> None:
        await player.do(Verb.SET, stone)
        self.count(player, Verb.SET, stone)

    async def take(self, player: AIClient, item: Resource) -> bool:
        if is_taken := await errands.take_if_there(player, item):
            self.count(player, Verb.TAKE, item)
        return is_taken

    async def forage(self, player: AIClient, food: int, due: Stock) -> None:
        """Walk about until the player has so much food, and these stones."""
        moves, has_food = errands.sweep(self.scene), await self.count_food(player)
        for _ in range(_MOST_ERRANDS):
            lacks = missing(
                added(due, Resource.FOOD, food), added(self.carried[player], 0, has_food)
            )
            if not any(lacks):
                return
            view = await player.look()
            wanted = added(lacks, Resource.FOOD, 1)
            taken = [e for e in Resource for _ in range(min(wanted[e], view.here.stock[e]))]
            for item in taken:
                await self.take(player, item)
            if not taken:
                await self._approach(player, view, lacks, next(moves))
            elif Resource.FOOD in taken or player.life_left < (food - 2) * _SURE_MEAL_UNITS:
                has_food = await self.count_food(player)
        if has_food < food:
            raise Starved("the players found too little food")
        raise Inconclusive(
            f"a player found no {describe_stock(missing(due, self.carried[player]))}"
        )

    async def provide(self, food: int, due: Mapping[AIClient, Stock]) -> None:
        """Have everybody forage. Those who are done keep fed until the last one is."""
        searching = set(self.players)

        async def forage(player: AIClient) -> None:
            try:
                await self.forage(player, food, due.get(player, NOTHING))
            finally:
                searching.remove(player)
            while searching:
                await self.scene.wait(10)
                if searching and player.life_left < (food - 2) * _SURE_MEAL_UNITS:
                    await self.forage(player, food, NOTHING)

        await at_once(self.players, forage)

    async def count_food(self, player: AIClient) -> int:
        food = (await player.inventory()).stock[Resource.FOOD]
        player.assume_life((food - 1) * _SURE_MEAL_UNITS)
        return food

    async def _approach(
        self, player: AIClient, view: View, lacks: Stock, moves: list[Verb]
    ) -> None:
        """Go to the nearest free tile that has something it lacks, or else make these moves."""
        spots = self.in_view(player, self.levels[player])
        good = [
            spot
            for spot, tile in list(zip(spots, view.tiles, strict=False))[1:]
            if not tile.players and any(map(min, lacks, tile.stock))
        ]
        if good:
            await errands.go_to(player, *min(good, key=lambda spot: self._distance(player, spot)))
        else:
            await player.walk(*moves)

    def _distance(self, player: AIClient, spot: Spot) -> int:
        return sum(map(abs, self.offset(player, spot)))

    # Rituals

    async def set_stages(self, groups: Sequence[Sequence[AIClient]], level: int, food: int) -> None:
        """Put each group on a tile of its own with just its stones, and the others aside, all fed.

        No two of these tiles touch, so a player can step off its own.
        """
        due: dict[AIClient, Stock] = {}
        for group in groups:
            due |= _shares(group, level)
        await self.provide(food, due)
        free = [(x, y) for x, y in product(range(self.side - 1), repeat=2) if (x + y) % 2 == 0]
        sites: dict[AIClient, Spot] = {}
        for group in (*groups, *([each] for each in self.players if each not in due)):
            site = min(free, key=lambda spot: max(self._distance(each, spot) for each in group))
            free.remove(site)
            sites |= dict.fromkeys(group, site)

        async def go(player: AIClient) -> None:
            await errands.go_to(player, *sites[player])

        await at_once(self.players, go)
        by_caller = {group[0]: group for group in groups}
        await at_once(by_caller, lambda caller: self._lay_out(by_caller[caller], level))

    async def _lay_out(self, group: Sequence[AIClient], level: int) -> None:
        needed = REQUIREMENTS[level].stones
        for _ in range(4):
            here = (await group[0].look()).here.stock
            self.stones[self.spot(group[0])] = (0, *here[1:])
            if here[1:] == needed[1:]:
                return
            chores: dict[AIClient, list[tuple[Verb, Resource]]] = {each: [] for each in group}
            for stone in STONES:
                holders = [each for each in group for _ in range(self.carried[each][stone])]
                for holder in holders[: max(0, needed[stone] - here[stone])]:
                    chores[holder].append((Verb.SET, stone))
                for _ in range(here[stone] - needed[stone]):
                    min(chores.values(), key=len).append((Verb.TAKE, stone))
            await at_once(group, partial(self._do, chores))
        raise Inconclusive(f"a tile could not be given {describe_stock(needed)}")

    async def _do(
        self, chores: dict[AIClient, list[tuple[Verb, Resource]]], player: AIClient
    ) -> None:
        for verb, stone in chores[player]:
            await (self.put if verb is Verb.SET else self.take)(player, stone)

    # Views

    def judge_view(self, player: AIClient, view: View) -> None:
        """Hold a view to the party's own picture, at a time when nobody moves. Raises `Fault`."""
        level, line = self.levels[player], view.line
        spots = self.in_view(player, level)
        if len(view.tiles) != len(spots):
            expected = f"{len(spots)} tiles at level {level}"
            raise Fault(
                expected, str(len(view.tiles)), at=line, like="rituals.wider-view look.size"
            )
        for index, (spot, tile) in enumerate(zip(spots, view.tiles, strict=True)):
            known, others = self.stones.get(spot, NOTHING), len(self.at(spot))
            where = f"on tile {index} of the view at level {level}"
            if any(missing(known, tile.stock)):
                got = describe_stock((0, *tile.stock[1:])) if any(tile.stock[1:]) else "no stone"
                like = "rituals.second-row " * (level > 1) + "resources.stay-put commands.take"
                raise Fault(f"{describe_stock(known)} {where}", got, at=line, like=like)
            # Some servers leave the looker out, and some list it only once in a view that wraps.
            if not others - (spot == spots[0]) <= tile.players <= others:
                like = "rituals.second-row " * (level > 1) + "look.others look.nobody-else"
                raise Fault(f"{others} players {where}", str(tile.players), at=line, like=like)
        for spot, tile in zip(spots, view.tiles, strict=True):
            self.stones[spot] = (0, *tile.stock[1:])


def _rotations(chart: Chart, side: int) -> list[Chart]:
    """Return the chart as it is, and turned right by one, two and three quarters."""
    charts = [chart]
    for _ in range(3):
        charts.append({(-y % side, x): stones for (x, y), stones in charts[-1].items()})
    return charts


def _shares(group: Sequence[AIClient], level: int) -> dict[AIClient, Stock]:
    """Deal out the stones that a group has to bring."""
    shares = dict.fromkeys(group, NOTHING)
    for index, stone in enumerate(errands.stones_for(level)):
        carrier = group[index % len(group)]
        shares[carrier] = added(shares[carrier], stone, 1)
    return shares
