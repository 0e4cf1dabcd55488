"""The whole world as one array, for a critic. No client could know this much."""

from collections.abc import Sequence

from zappy.game.commands import Verb
from zappy.game.resources import Resource
from zappy.game.rules.elevation import TOP_LEVEL
from zappy.game.rules.geometry import FACINGS
from zappy.game.rules.sets import MEAL_UNITS
from zappy.game.settings import GameSettings
from zappy.game.units import TICKS_PER_UNIT
from zappy.rl.episode import Episode
from zappy.rl.layout import Floats, Layout, Part
from zappy.rl.memory import ITEM_HALVES


class StateLayout(Layout):
    """Maps sum up all players, scripted ones too. Each possible agent also has a row of its own."""

    def __init__(self, game: GameSettings, agents: Sequence[str], max_units: int) -> None:
        tiles, count = (game.width, game.height), len(agents)
        by_team = (*tiles, len(game.teams))
        super().__init__(
            ground=Part((*tiles, len(Resource)), half=1),
            ritual_left=Part(tiles, half=MEAL_UNITS),
            eggs=Part(by_team, half=1),
            levels=Part((*by_team, TOP_LEVEL), half=1),
            facings=Part((*by_team, len(FACINGS)), half=1),
            carried=Part((*by_team, len(Resource)), ITEM_HALVES),
            agent_position=Part((count, 2), tiles),
            agent_facing=Part((count, len(FACINGS))),
            agent_level=Part((count, TOP_LEVEL)),
            agent_items=Part((count, len(Resource)), ITEM_HALVES),
            agent_life=Part((count,), half=10 * MEAL_UNITS),
            agent_busy=Part((count,), half=7),
            units=Part((), half=max_units),
        )
        self._rows = {name: row for row, name in enumerate(agents)}
        self._teams = {name: column for column, name in enumerate(game.teams)}

    def state_of(self, episode: Episode) -> Floats:
        world, parts = episode.world, self.zeros()
        parts["ground"].reshape(-1, len(Resource))[:] = world.stocks
        parts["units"][...] = world.units
        for ritual in world.rituals:
            end = ritual.time // TICKS_PER_UNIT + world.rules.durations[Verb.INCANTATION]
            parts["ritual_left"][ritual.x, ritual.y] = end - world.units
        for egg in world.eggs.values():
            parts["eggs"][egg.x, egg.y, self._teams[egg.team]] += not egg.hatched
        for player in world.players.values():
            place = (player.x, player.y, self._teams[player.team])
            parts["levels"][*place, player.level - 1] += 1
            parts["facings"][*place, player.facing - 1] += 1
            parts["carried"][place] += player.inventory
        for number, learner in episode.learners.items():
            player, row = world.players[number], self._rows[learner.name]
            parts["agent_position"][row] = (player.x, player.y)
            parts["agent_facing"][row, player.facing - 1] = 1
            parts["agent_level"][row, player.level - 1] = 1
            parts["agent_items"][row] = player.inventory
            parts["agent_life"][row] = world.life_left(number)
            parts["agent_busy"][row] = max(0, player.busy_until - world.now) // TICKS_PER_UNIT
        return self.pack(parts)
