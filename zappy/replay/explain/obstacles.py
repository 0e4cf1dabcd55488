"""What stands between a team and its next ritual, at one moment."""

from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from zappy.game.resources import NOTHING, Resource, describe_stock, missing
from zappy.game.rules.elevation import REQUIREMENTS, WINNERS_NEEDED, Requirement
from zappy.game.rules.sets import Rules
from zappy.game.view import Figure, WorldView

_TO_WIN = Requirement(WINNERS_NEEDED, NOTHING)


class DelayCause(Enum):
    """What a team spent a unit on."""

    RITUAL = auto()
    # A ritual that failed:
    SPOILED_BY_TEAMMATE = auto()
    SPOILED_BY_OPPONENT = auto()
    FAILED_OTHERWISE = auto()
    # Waiting for stones:
    STONES_NOT_FOUND = auto()
    STONES_NOT_LAID = auto()
    # Waiting for players:
    TOO_FEW_PLAYERS = auto()
    PLAYERS_STARVED = auto()
    PLAYERS_BEHIND = auto()
    PLAYERS_APART = auto()
    FOOD = auto()
    # Idling:
    NO_COMMAND = auto()
    REFUSED_COMMAND = auto()
    RITUAL_NOT_CALLED = auto()


class Obstacle(NamedTuple):
    cause: DelayCause
    #: The facts, as the end of a sentence.
    detail: str
    #: The one player whom all the others wait for, if there is one.
    latecomer: int | None = None


def find_obstacle(
    level: int,
    players: Sequence[Figure],
    starved: Counter[int],
    party: int,
    world: WorldView,
    rules: Rules,
) -> Obstacle:
    """Return what keeps a team from its next ritual.

    `level` is the team's highest so far, and `starved` counts its losses by level.
    `party` is the number who later rose together, or 0. A team that waits for more players than a
    ritual needs is right to, since it needs six in the end.
    """
    need = REQUIREMENTS.get(level, _TO_WIN)
    leaders = [player for player in players if player.level == level]
    party = max(need.players, min(party, WINNERS_NEEDED))
    if len(players) < party:
        fed_would_do = len(players) + starved.total() >= party
        cause = DelayCause.PLAYERS_STARVED if fed_would_do else DelayCause.TOO_FEW_PLAYERS
        return Obstacle(cause, f"it had {len(players)} of the {party} players that it needed")
    if len(leaders) < party or need is _TO_WIN:
        fed_would_do = len(leaders) + starved[level] >= party
        cause = DelayCause.PLAYERS_STARVED if fed_would_do else DelayCause.PLAYERS_BEHIND
        detail = f"it had {len(leaders)} of the {party} players of level {level} that it needed"
        return Obstacle(cause, detail)

    together = Counter((player.x, player.y) for player in leaders)
    x, y = max(
        together,
        key=lambda tile: (
            min(together[tile], party),
            -sum(missing(need.stones, world.stock(*tile))),
        ),
    )
    not_on_tile = missing(need.stones, world.stock(x, y))
    carried = tuple(map(sum, zip(*(player.inventory for player in players), strict=True)))
    if any(not_found := missing(not_on_tile, carried)):
        return Obstacle(DelayCause.STONES_NOT_FOUND, f"it lacked {describe_stock(not_found)}")
    if together[x, y] < party:
        detail = f"it had the stones, but no tile had {party} players of level {level}"
        if party > need.players:
            detail += f" (it later raised a group that large; the ritual needs only {need.players})"
        away = [player.id for player in leaders if (player.x, player.y) != (x, y)]
        is_awaited = len(away) == 1 and together[x, y] > 1
        return Obstacle(DelayCause.PLAYERS_APART, detail, away[0] if is_awaited else None)
    if any(not_on_tile):
        detail = f"the tile {x},{y} lacked {describe_stock(not_on_tile)}, which the team carried"
        return Obstacle(DelayCause.STONES_NOT_LAID, detail)
    others = sum((p.x, p.y) == (x, y) and p.level != level for p in world.players.values())
    if excess := rules.ritual_shortfall(level, together[x, y], world.stock(x, y), others):
        return Obstacle(DelayCause.STONES_NOT_LAID, f"the tile {x},{y} was not exact: {excess}")
    return Obstacle(DelayCause.RITUAL_NOT_CALLED, f"the tile {x},{y} had all that a ritual needs")


def is_needed_later(stone: Resource, level: int, players: Sequence[Figure]) -> bool:
    """Return whether the rituals from that level on need more of it than the players carry."""
    needed = sum(need.stones[stone] for at, need in REQUIREMENTS.items() if at >= level)
    return sum(player.inventory[stone] for player in players) < needed
