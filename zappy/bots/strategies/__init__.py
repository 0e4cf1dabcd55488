"""The bundled AIs."""

from zappy.bots.kit.player import Strategy
from zappy.bots.strategies.champion import champion
from zappy.bots.strategies.classicist import classicist
from zappy.bots.strategies.forager import forager
from zappy.bots.strategies.hunter import hunter
from zappy.bots.strategies.idle import idle
from zappy.bots.strategies.raider import raider
from zappy.bots.strategies.sweeper import sweeper

STRATEGIES: dict[str, Strategy] = {
    "champion": champion,
    "classicist": classicist,
    "forager": forager,
    "raider": raider,
    "sweeper": sweeper,
    "hunter": hunter,
    "idle": idle,
}
DEFAULT_STRATEGY = "champion"
