"""A relay server inside an asyncio program, for the player who hosts the game."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import cast

from twisted.internet.asyncioreactor import AsyncioSelectorReactor

from zappy.minigames.relay.server import RelayServer
from zappy.minigames.relay.settings import RelaySettings
from zappy.net.ports.endpoints import Endpoint
from zappy.net.ports.listeners import Listener
from zappy.net.process import make_room_for, use_monotonic_time
from zappy.net.reactor import IReactor


@asynccontextmanager
async def serving(settings: RelaySettings) -> AsyncIterator[tuple[RelayServer, int]]:
    """Serve on the running loop, and give the server and its port. Raises `UserError`."""
    loop = asyncio.get_running_loop()
    # This reactor is never run: it hands its sockets and timers to a loop that runs already.
    reactor = cast(IReactor, AsyncioSelectorReactor(loop))
    use_monotonic_time(reactor)
    server = RelayServer(settings, reactor)
    server.pool.capacity = make_room_for(settings.max_connections)
    listener = Listener(reactor, Endpoint(settings.port, settings.interface), server, "Relay on")
    try:
        yield server, listener.number
    finally:
        if (port_closed := listener.port.stopListening()) is not None:
            await port_closed.asFuture(loop)
        await server.pool.close_all().asFuture(loop)
