"""What stands between a team and its next ritual, at one moment."""

from collections import Counter
from enum import Enum
from typing import NamedTuple

from zappy.game.resources import NOTHING, Stock, describe_stock, missing
from zappy.game.rules.elevation import REQUIREMENTS, WINNERS_NEEDED, Requirement
from zappy.game.rules.sets import Rules

Tile = tuple[int, int]

_TO_WIN = Requirement(WINNERS_NEEDED, NOTHING)


class DelayCause(Enum):
    """What a team spent a unit on: its column in the table, and the change that would save it."""

    RITUAL = ("rituals", "")
    SPOILED_BY_TEAMMATE = ("failed rituals", "Leave your own rituals alone")
    SPOILED_BY_OPPONENT = ("failed rituals", "Protect your rituals from opponents")
    FAILED_OTHERWISE = ("failed rituals", "Keep a ritual's conditions true until it ends")
    STONES_NOT_FOUND = ("waiting for stones", "Find the stones sooner")
    STONES_NOT_LAID = ("waiting for stones", "Get the stones onto the ritual's tile sooner")
    TOO_FEW_PLAYERS = ("waiting for players", "Bring in more players")
    PLAYERS_STARVED = ("waiting for players", "Keep your players fed")
    PLAYERS_BEHIND = ("waiting for players", "Raise your players together")
    PLAYERS_APART = ("waiting for players", "Bring your players together sooner")
    NOBODY_CALLS = ("waiting for players", "Call your players together sooner")
    FOOD = ("gathering food", "Spend less time on food")
    NO_COMMAND = ("idling", "Keep your players busy")
    REFUSED_COMMAND = ("idling", "Send fewer commands that get ko")
    RITUAL_NOT_CALLED = ("idling", "Call the ritual as soon as the tile is ready")

    # An Enum's own is written in Python, and these are keys in the inner loop.
    __hash__ = object.__hash__

    def __init__(self, column: str, remedy: str) -> None:
        self.column, self.remedy = column, remedy


class Situation(NamedTuple):
    """How a team stands at one moment. Its *leaders* are those of its highest level so far."""

    level: int
    #: Of each of its players.
    inventories: list[Stock]
    leaders: dict[int, Tile]
    #: Of each tile that has a leader: what lies there, and how many of another level stand there.
    stocks: dict[Tile, Stock]
    bystanders: Counter[Tile] | None
    #: How many players it has lost to hunger: in all, and of that level.
    starved: int
    starved_leaders: int
    #: Whether a player stands still and calls, and its tile if it is a leader.
    is_calling: bool
    callers_tile: Tile | None


class Obstacle(NamedTuple):
    cause: DelayCause
    #: The facts, as the end of a sentence.
    detail: str
    #: The one player whom all the others wait for, if there is one.
    latecomer: int | None = None


def find_obstacle(situation: Situation, party: int, ever_calls: bool, rules: Rules) -> Obstacle:
    """Return what keeps a team from its next ritual.

    `party` is the number who later rose together, or 0. A team that waits for more players than a
    ritual needs is right to, since it needs six in the end. `ever_calls` says that the team is one
    that gathers by calling, so that it is not yet gathering while nobody does.
    """
    level, inventories, leaders, stocks, bystanders, starved, starved_leaders = situation[:7]
    need, players = REQUIREMENTS.get(level, _TO_WIN), len(inventories)
    has_risen, party = bool(party), max(need.players, min(party, WINNERS_NEEDED))
    why = " that it needed" if party == need.players else " that it later raised together"
    if players < party:
        fed_would_do = players + starved >= party
        cause = DelayCause.PLAYERS_STARVED if fed_would_do else DelayCause.TOO_FEW_PLAYERS
        return Obstacle(cause, f"it had {players} of the {party} players{why}")
    if len(leaders) < party or need is _TO_WIN:
        fed_would_do = len(leaders) < party <= len(leaders) + starved_leaders
        cause = DelayCause.PLAYERS_STARVED if fed_would_do else DelayCause.PLAYERS_BEHIND
        detail = f"it had {len(leaders)} of the {party} players of level {level}{why}"
        return Obstacle(cause, detail)

    tiles = list(leaders.values())
    together = {tile: min(party, tiles.count(tile)) for tile in stocks}
    most = max(together.values())
    short = {t: missing(need.stones, stocks[t]) for t, count in together.items() if count == most}
    x, y = min(short, key=lambda tile: sum(short[tile]))
    not_on_tile = short[x, y]
    carried = tuple(map(sum, zip(*inventories, strict=True)))
    if any(not_found := missing(not_on_tile, carried)):
        return Obstacle(DelayCause.STONES_NOT_FOUND, f"it lacked {describe_stock(not_found)}")
    if most < party:
        if ever_calls and not situation.is_calling:
            detail = f"the stones for a level {level} ritual were at hand, and nobody was calling"
            return Obstacle(DelayCause.NOBODY_CALLS, detail)
        detail = f"the stones were at hand, but no tile had {party} players of level {level}"
        if party > need.players:
            detail += f" (it later raised a group that large; the ritual needs only {need.players})"
        away = [player for player, tile in leaders.items() if tile != (x, y)]
        is_awaited = len(away) == 1 and most > 1
        return Obstacle(DelayCause.PLAYERS_APART, detail, away[0] if is_awaited else None)
    if not has_risen and (tile := situation.callers_tile):
        # It never showed how many it waits for, but it is still calling for more.
        present, wanted = tiles.count(tile), min(len(tiles), WINNERS_NEEDED)
        if present < wanted:
            detail = f"one player stood and called, with {present} of level {level} on its tile"
            return Obstacle(DelayCause.PLAYERS_APART, detail)
    if any(not_on_tile):
        detail = f"the tile {x},{y} lacked {describe_stock(not_on_tile)}, which the team carried"
        return Obstacle(DelayCause.STONES_NOT_LAID, detail)
    others = bystanders[x, y] if bystanders else 0
    if excess := rules.ritual_shortfall(level, tiles.count((x, y)), stocks[x, y], others):
        return Obstacle(DelayCause.STONES_NOT_LAID, f"the tile {x},{y} was not exact: {excess}")
    return Obstacle(DelayCause.RITUAL_NOT_CALLED, f"the tile {x},{y} had all that a ritual needs")


#: By level: the stones of all the rituals from there on.
STILL_NEEDED = {
    level: tuple(
        map(sum, zip(*(n.stones for at, n in REQUIREMENTS.items() if at >= level), strict=True))
    )
    for level in REQUIREMENTS
}
