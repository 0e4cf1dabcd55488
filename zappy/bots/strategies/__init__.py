"""The bundled AIs."""

from zappy.bots.player import Strategy
from zappy.bots.strategies.champion import champion
from zappy.bots.strategies.classicist import classicist
from zappy.bots.strategies.forager import forager
from zappy.bots.strategies.idle import idle
from zappy.bots.strategies.raider import raider

STRATEGIES: dict[str, Strategy] = {
    "champion": champion,
    "classicist": classicist,
    "forager": forager,
    "raider": raider,
    "idle": idle,
}
DEFAULT_STRATEGY = "champion"
