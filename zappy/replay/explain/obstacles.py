"""What stands between a team and its next ritual, at one moment."""

from collections import Counter
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from zappy.game.resources import NOTHING, Resource, describe_stock, missing
from zappy.game.rules.elevation import REQUIREMENTS, WINNERS_NEEDED, Requirement
from zappy.game.rules.sets import Rules
from zappy.game.view import Figure, WorldView

_TO_WIN = Requirement(WINNERS_NEEDED, NOTHING)


class DelayCause(Enum):
    """What a team spent a unit on: its column in the table, what to do about it, and how."""

    RITUAL = ("rituals", "", "")
    SPOILED_BY_TEAMMATE = (
        "failed rituals",
        "Leave your own rituals alone",
        "No teammate should take a stone or eject on a ritual's tile.",
    )
    SPOILED_BY_OPPONENT = (
        "failed rituals",
        "Protect your rituals from opponents",
        "Lay spare stones, eject strangers first, or meet where they do not pass.",
    )
    FAILED_OTHERWISE = (
        "failed rituals",
        "Keep a ritual's conditions true until it ends",
        "They are checked again at its end, so everybody must stay, with food to last.",
    )
    STONES_NOT_FOUND = (
        "waiting for stones",
        "Find the stones sooner",
        "Take every stone that a later level needs, and have more players search.",
    )
    STONES_NOT_LAID = (
        "waiting for stones",
        "Get the stones onto the ritual's tile sooner",
        "Have the carriers come to the meeting, and share the setting down among the players.",
    )
    TOO_FEW_PLAYERS = (
        "waiting for players",
        "Bring in more players",
        "Connect a client for each free slot, and Fork early until you have six.",
    )
    PLAYERS_STARVED = (
        "waiting for players",
        "Keep your players fed",
        "Check Inventory, and look for food before anything else when little is left.",
    )
    PLAYERS_BEHIND = (
        "waiting for players",
        "Raise your players together",
        "One ritual raises everybody of its level on the tile: wait for six before calling it.",
    )
    PLAYERS_APART = (
        "waiting for players",
        "Bring your players together sooner",
        "Have one stand still and Broadcast once the stones are found, and the rest come at once.",
    )
    FOOD = (
        "gathering food",
        "Spend less time on food",
        "Take it in passing, from the start of the game, and stop at a reserve.",
    )
    NO_COMMAND = (
        "idling",
        "Keep your players busy",
        "Send the next command as soon as a reply comes, or before, and do not sleep.",
    )
    REFUSED_COMMAND = (
        "idling",
        "Send fewer commands that get ko",
        "A refused command takes its full time. Look first, and forget what is old.",
    )
    RITUAL_NOT_CALLED = (
        "idling",
        "Call the ritual as soon as the tile is ready",
        "Look at your own tile, and send Incantation when it has the players and the stones.",
    )

    def __init__(self, column: str, remedy: str, how: str) -> None:
        self.column, self.remedy, self.how = column, remedy, how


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
    short = {tile: missing(need.stones, world.stock(*tile)) for tile in together}
    x, y = max(together, key=lambda tile: (min(together[tile], party), -sum(short[tile])))
    not_on_tile = short[x, y]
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
