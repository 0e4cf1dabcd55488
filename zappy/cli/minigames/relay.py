"""`zappy relay`."""

import asyncio
import os
import socket
import sys
from typing import Annotated

from msgspec.structs import replace

from zappy.base.errors import UserError
from zappy.base.settings import Setting
from zappy.cli.minigames import require_textual
from zappy.cli.shared.client_flags import ServerAddress
from zappy.cli.shared.command import command
from zappy.minigames.relay import join
from zappy.minigames.relay.wire import MAX_NAME, PORT
from zappy.net.ports.endpoints import EVERY_IPV4_ADDRESS, LOOPBACK, Endpoint, how_to_open

_POLL_SECONDS = 0.2
_LOOPBACK_OF_WILDCARD = {EVERY_IPV4_ADDRESS: LOOPBACK, "::": "::1"}


class RoomSettings(ServerAddress, frozen=True, kw_only=True):
    port: Annotated[
        int, Setting("connect to this port, or serve on it", "-p", "PORT", (0, 65535))
    ] = PORT
    name: Annotated[
        str | None, Setting("play under this name (default: your login)", "-n", "NAME")
    ] = None
    serve: Annotated[bool, Setting("start the server too, and be the game's host")] = False
    interface: Annotated[
        str, Setting("with --serve, listen on this address", metavar="ADDRESS")
    ] = LOOPBACK


@command(RoomSettings)
def main(settings: RoomSettings) -> int:
    """Walk about a room with other players, kept in step by a relay server. One player starts that
    server with --serve. For players on other computers, add --interface 0.0.0.0; they give that
    computer's name with -h.

    Examples:
      zappy relay --serve -n Ann
      zappy relay -n Bob     # in another terminal
    """
    if settings.serve and (settings.uses_tls or settings.host != RoomSettings().host):
        raise UserError("-h, --tls and --ca are for another computer's server, not for --serve")
    if not settings.serve and (settings.interface != LOOPBACK or not settings.port):
        raise UserError("--interface and -p 0 need --serve")
    require_textual()
    return asyncio.run(_host(settings) if settings.serve else _visit(settings))


async def _host(settings: RoomSettings) -> int:
    from zappy.minigames.relay.embedded import serving
    from zappy.minigames.relay.settings import RelaySettings

    hosting = RelaySettings(port=settings.port, interface=settings.interface)
    async with serving(hosting) as (server, port):
        host = _LOOPBACK_OF_WILDCARD.get(hosting.interface, hosting.interface)
        own_server = replace(settings, host=host, port=port)
        status = await _visit(own_server, " " + how_to_join(Endpoint(port, hosting.interface)))
        await asyncio.sleep(_POLL_SECONDS)
        if server.clients:
            print("The server runs on until the others have left. Ctrl-C stops it now.")
        while server.clients:
            await asyncio.sleep(_POLL_SECONDS)
    return status


def how_to_join(endpoint: Endpoint) -> str:
    """Return what the host's lobby says about the other players."""
    is_wildcard = endpoint.interface in _LOOPBACK_OF_WILDCARD
    host = socket.gethostname() if is_wildcard else endpoint.interface
    command = f"Others run: zappy relay -h {host} -p {endpoint.port}"
    hint = how_to_open("--interface", endpoint)
    return f"{command} (on this computer only; {hint})" if hint else command


async def _visit(settings: RoomSettings, invitation: str = "") -> int:
    from zappy.minigames.relay.room import Room

    login = os.environ.get("USER", "")[:MAX_NAME] or "player"
    name = login if settings.name is None else settings.name
    async with await join(name, settings.host, settings.port, settings.tls_context()) as player:
        if not sys.stdin.isatty():
            raise UserError("this client needs a terminal")
        room = Room(player, invitation)
        if error := await room.run_async():
            raise error
    return room.return_code or 0
