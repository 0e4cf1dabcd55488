"""Arranges a position, for a test's `Scene`, an episode of learning and the tour.

All of it is done by operator actions, so a replay of the game holds the staging too.
"""

from dataclasses import dataclass
from numbers import Integral

from zappy.game import actions as act
from zappy.game.action_checks import MAX_CARRIED, MAX_ON_TILE
from zappy.game.items import Items
from zappy.game.resources import Resource
from zappy.game.rules.elevation import TOP_LEVEL
from zappy.game.rules.geometry import FACINGS
from zappy.game.settings import MAX_SIDE, GameSettings
from zappy.session.session import Session


def whole_number(name: str, value: object, least: int, most: int) -> int:
    """Return a plain `int`, also for one of NumPy's. Raises `ValueError` for anything else."""
    if isinstance(value, Integral) and not isinstance(value, bool) and least <= int(value) <= most:
        return int(value)
    raise ValueError(f"{name} must be a whole number from {least} to {most}, not {value!r}")


def _check_items(name: str, items: Items, most: int) -> None:
    if not isinstance(items, Items):
        raise ValueError(f"{name} must be a zappy.bots.Items, such as Items(food=5), not {items!r}")
    for resource, amount in zip(Resource, items.amounts, strict=True):
        whole_number(f"{resource.label} in {name}", amount, 0, most)


@dataclass(frozen=True, kw_only=True)
class Start:
    """How a player begins. What is left out is as in an ordinary game.

    A value that makes no sense raises `ValueError`.
    """

    level: int = 1
    #: All that it carries, food included.
    items: Items | None = None
    at: tuple[int, int] | None = None
    #: 1 north, 2 east, 3 south, 4 west.
    facing: int | None = None
    #: All that lies on its tile.
    ground: Items | None = None

    def __post_init__(self) -> None:
        whole_number("level", self.level, 1, TOP_LEVEL)
        if self.facing is not None:
            whole_number("facing", self.facing, 1, len(FACINGS))
        if self.at is not None:
            if not isinstance(self.at, tuple | list) or len(self.at) != 2:
                raise ValueError(f"at must be a pair (x, y), not {self.at!r}")
            for name, value in zip("xy", self.at, strict=True):
                whole_number(f"at's {name}", value, 0, MAX_SIDE - 1)
        if self.items is not None:
            _check_items("items", self.items, MAX_CARRIED)
        if self.ground is not None:
            _check_items("ground", self.ground, MAX_ON_TILE)

    def check_fits(self, game: GameSettings) -> None:
        """Raise `ValueError` if the place is not on the game's map."""
        if self.at and (self.at[0] >= game.width or self.at[1] >= game.height):
            raise ValueError(f"{self.at} is off the map of {game.width}×{game.height}")


def stage_player(session: Session, number: int, start: Start) -> None:
    """Give a player its start. Its level comes last, since that can end the game."""
    player = session.view.players[number]
    x, y = map(int, start.at or (player.x, player.y))
    if start.at or start.facing:
        session.operate(act.Teleport(number, x, y, int(start.facing or player.facing)))
    if start.items is not None:
        for resource in Resource:
            session.operate(act.SetInventory(number, resource, int(start.items[resource])))
    if start.ground is not None:
        stage_tile(session, x, y, start.ground)
    if start.level != player.level:
        session.operate(act.SetLevel(number, int(start.level)))


def stage_tile(session: Session, x: int, y: int, items: Items) -> None:
    """Replace what lies on a tile. A bad value raises `ValueError`, and changes nothing."""
    _check_items("items", items, MAX_ON_TILE)
    for resource in Resource:
        session.operate(act.SetTile(resource, int(items[resource]), x, y))


def make_bare(session: Session) -> None:
    """Take every resource off the map, and let none grow or be scattered any more."""
    session.operate(act.SetRefills(False, scatters=False))
    for index, stock in enumerate(list(session.view.stocks)):
        for resource in filter(stock.__getitem__, Resource):
            session.operate(act.SetTile(resource, 0, *divmod(index, session.view.height)))
