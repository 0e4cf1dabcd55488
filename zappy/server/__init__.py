"""The game server: protocols, clocks, the console and the service that holds them."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from zappy.server.admin.protocol import AdminFactory, AdminProtocol
    from zappy.server.ai import AIFactory, AIProtocol
    from zappy.server.gui import GUIFactory, GUIProtocol
    from zappy.server.service import GameServer
    from zappy.server.settings import ServerSettings

__all__ = [
    "AIFactory",
    "AIProtocol",
    "AdminFactory",
    "AdminProtocol",
    "GUIFactory",
    "GUIProtocol",
    "GameServer",
    "ServerSettings",
]


def __getattr__(name: str) -> object:
    """Imports on first use, so that a client which needs one small module starts quickly."""
    if name in __all__:
        for part in ("settings", "gui", "ai", "service", "admin.protocol"):
            if found := getattr(import_module(f"{__name__}.{part}"), name, None):
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
