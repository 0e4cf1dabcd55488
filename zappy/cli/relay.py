"""`zappy relay`."""

import asyncio
import os
from collections.abc import Sequence
from typing import Annotated

from zappy.cli.client_flags import ServerAddress
from zappy.cli.terminal_games import require_textual
from zappy.minigames.relay import join
from zappy.minigames.relay.wire import MAX_NAME, PORT
from zappy.net.settings import Setting, parse_flags


class RoomSettings(ServerAddress, frozen=True, kw_only=True):
    port: Annotated[int, Setting("the server's port", "-p", "PORT", (1, 65535))] = PORT
    name: Annotated[
        str | None, Setting("what the others call you (default: your login)", "-n", "NAME")
    ] = None


def main(program: str, arguments: Sequence[str]) -> int:
    description = "Walk about a room that twistd zappy-relay keeps in step."
    settings = parse_flags(RoomSettings(), arguments, program, description)
    require_textual()
    return asyncio.run(_visit(settings))


async def _visit(settings: RoomSettings) -> int:
    from zappy.minigames.relay.room import Room

    login = os.environ.get("USER", "")[:MAX_NAME] or "player"
    name = login if settings.name is None else settings.name
    tls = settings.tls_context()
    async with await join(name, settings.host, settings.port, tls) as player:
        room = Room(player)
        error = await room.run_async()
    if error is not None:
        raise error
    return room.return_code or 0
