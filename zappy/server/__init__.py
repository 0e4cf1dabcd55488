"""The game server: protocols, clocks, the console and the service that holds them."""

from zappy.server.admin.protocol import AdminFactory, AdminProtocol
from zappy.server.ai import AIFactory, AIProtocol
from zappy.server.gui import GUIFactory, GUIProtocol
from zappy.server.host import GameServer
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
