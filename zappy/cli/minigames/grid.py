"""`zappy grid`."""

import sys
from collections.abc import Sequence
from typing import Annotated

from zappy.base.errors import EXIT_FAILURE, UserError
from zappy.base.settings import Setting, parse_flags
from zappy.cli.minigames import require_textual
from zappy.cli.shared.client_flags import ServerAddress
from zappy.minigames.grid.client import GridClient, GridConnection
from zappy.minigames.grid.packets import PORT
from zappy.minigames.grid.rules import name_fault
from zappy.net.ports import dialing


class GridClientSettings(ServerAddress, frozen=True, kw_only=True):
    port: Annotated[int, Setting("the server's port", "-p", "PORT", (1, 65535))] = PORT
    name: Annotated[str | None, Setting("your name (default: ask)", "-n", "NAME")] = None


def main(program: str, arguments: Sequence[str]) -> int:
    settings = parse_flags(GridClientSettings(), arguments, program, "Play on the two-player grid.")
    if settings.name is not None and (fault := name_fault(settings.name)):
        raise UserError(f"-n/--name: {fault}")
    require_textual()
    tls = settings.tls_context()
    with dialing.connect_tcp(settings.host, settings.port, tls) as connection:
        if not sys.stdin.isatty():
            raise UserError("this client needs a terminal")
        from zappy.minigames.grid.app import GridApp

        session = GridClient(GridConnection(connection))
        if settings.name is not None:
            session.log_in(settings.name)
        app = GridApp(session)
        if error := app.run():
            raise error
        session.leave()
    return EXIT_FAILURE if app.return_code else 0
