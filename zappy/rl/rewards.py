"""Reward functions. Each takes a step's events and the world that they left, and returns the
reward of each player, by its number. A player that it leaves out gets 0."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from zappy.game import events as ev
from zappy.game.resources import NOTHING, Resource
from zappy.game.rules.elevation import REQUIREMENTS
from zappy.game.view import GameView

Reward = Callable[[Sequence[ev.Event], GameView], Mapping[int, float]]

LEVEL, VICTORY, DEATH, USEFUL_ITEM = 1.0, 10.0, -1.0, 0.1
#: Food is useful up to this stock, which lasts 2,520 units.
ENOUGH_FOOD = 20

_SPARSE_EVENTS = frozenset({ev.LevelChanged, ev.GameOver})
_SHAPED_EVENTS = _SPARSE_EVENTS | {ev.Gone, ev.Took, ev.Dropped}


def sparse_reward(events: Sequence[ev.Event], world: GameView) -> dict[int, float]:
    """+1 for each level gained. When a team wins, +10 for its players and -10 for the others."""
    rewards: defaultdict[int, float] = defaultdict(float)
    if _SPARSE_EVENTS.isdisjoint(map(type, events)):
        return rewards
    for event in events:
        if type(event) is ev.LevelChanged:
            rewards[event.player] += LEVEL
        elif type(event) is ev.GameOver:
            for player in world.players.values():
                rewards[player.id] += VICTORY if player.team == event.winner else -VICTORY
    return rewards


def shaped_reward(events: Sequence[ev.Event], world: GameView) -> dict[int, float]:
    """The sparse reward, -1 for dying, and +0.1 for taking a useful item.

    Useful are food up to a stock of 20, and the stones of the player's next ritual. Setting such
    an item down costs as much, so that taking it again earns nothing.
    """
    if _SHAPED_EVENTS.isdisjoint(map(type, events)):
        return {}
    rewards = sparse_reward(events, world)
    moved: ev.Took | ev.Dropped | None = None
    for event in events:
        if type(event) is ev.Took or type(event) is ev.Dropped:
            moved = event
        elif type(event) is ev.InventoryChanged and moved is not None:
            # This event follows each Take and Set, with the stock that it left.
            took = type(moved) is ev.Took
            stock_with_it = event.inventory[moved.resource] + (not took)
            if stock_with_it <= _useful(moved.resource, world, event.player):
                rewards[event.player] += USEFUL_ITEM if took else -USEFUL_ITEM
            moved = None
        elif type(event) is ev.Gone:
            rewards[event.player] += DEATH
    return rewards


def _useful(resource: Resource, world: GameView, number: int) -> int:
    """Return how many of a resource the player has a use for."""
    if resource is Resource.FOOD:
        return ENOUGH_FOOD
    player = world.players.get(number)
    need = REQUIREMENTS.get(player.level) if player else None
    return (need.stones if need else NOTHING)[resource]
