"""Wires a game server to its ports."""

import gc
from functools import partial
from typing import Any

from twisted.application.service import MultiService
from twisted.logger import Logger

from zappy.net import process
from zappy.net.listeners import listen_tcp
from zappy.server.ai import AIFactory
from zappy.server.gui import GUIFactory
from zappy.server.host import GameServer
from zappy.server.settings import ServerSettings

_log = Logger("zappy.server")


class ZappyService(MultiService):
    """Opens its ports as it is made, and raises `UserError` if it cannot."""

    def __init__(self, settings: ServerSettings, reactor: Any) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        process.use_monotonic_time(reactor)
        self.server = server = GameServer(settings, reactor, partial(process.stop, reactor))
        server.pool.capacity = process.make_room_for(settings.max_connections)
        server.setServiceParent(self)
        factory = AIFactory(server, GUIFactory(server))
        self.listener = listen_tcp(reactor, factory, settings.interface, settings.port)
        self.listener.setServiceParent(self)

    def startService(self) -> None:
        _log.info("Listening on {address}", address=self.listener.address)
        if (room := self.server.pool.capacity) < self.server.settings.max_connections:
            _log.warn("The limit on open files (ulimit -n) allows {room} connections", room=room)
        super().startService()  # type: ignore[no-untyped-call]
        # What start-up made lives for ever; a full collection would stall the game to learn it.
        gc.freeze()
