"""The bundled AIs."""

from zappy.bots.player import Strategy
from zappy.bots.strategies.forager import forager

STRATEGIES: dict[str, Strategy] = {"forager": forager}
DEFAULT_STRATEGY = "forager"
