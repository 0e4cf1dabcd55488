"""Whether the values in an operator's action fit a game."""

from zappy.game import actions as act
from zappy.game.actions import Action, ActionError
from zappy.game.rules.elevation import TOP_LEVEL
from zappy.game.rules.geometry import FACINGS
from zappy.game.units import MAX_FREQUENCY
from zappy.game.view import WorldView

# Look spells out every item on a tile, so a tile holds less than a pocket.
MAX_ON_TILE = 10_000
MAX_CARRIED = 1_000_000


def _check_range(what: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        raise ActionError(f"{what} must be from {least} to {most}, not {value}")


def check_tile(world: WorldView, x: int, y: int) -> None:
    _check_range("x", x, 0, world.width - 1)
    _check_range("y", y, 0, world.height - 1)


def check_values(world: WorldView, action: Action) -> None:
    """Raise `ActionError` for what would be wrong at any time in the game."""
    if getattr(action, "player", 0) < 0:
        raise ActionError("players are numbered from 0")
    if hasattr(action, "x") and hasattr(action, "y"):
        check_tile(world, action.x, action.y)
    match action:
        case act.SetFrequency(frequency):
            _check_range("the frequency", frequency, 1, MAX_FREQUENCY)
        case act.Teleport(facing=int(facing)) | act.Push(heading=int(facing)):
            _check_range("facing", facing, 1, len(FACINGS))
        case act.SetTile(amount=amount):
            _check_range("the quantity", amount, 0, MAX_ON_TILE)
        case act.SetInventory(amount=amount):
            _check_range("the quantity", amount, 0, MAX_CARRIED)
        case act.SetLevel(level=level) | act.StartRitual(level):
            _check_range("the level", level, 1, TOP_LEVEL)
        case act.AddEgg(team) | act.DeclareWinner(team) if team not in world.team_names:
            raise ActionError(f"there is no team {team!r}")
