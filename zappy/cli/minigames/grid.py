"""`zappy grid`."""

import sys
from typing import Annotated

from zappy.base.errors import EXIT_FAILURE, UserError
from zappy.base.settings import Setting
from zappy.cli.minigames import require_textual
from zappy.cli.shared.client_flags import ServerAddress
from zappy.cli.shared.command import command
from zappy.minigames.grid.client import GridClient, GridConnection
from zappy.minigames.grid.packets import PORT
from zappy.minigames.grid.rules import name_fault
from zappy.net.ports import dialing


class GridClientSettings(ServerAddress, frozen=True, kw_only=True):
    name: Annotated[str | None, Setting("play under this name (default: ask)", "-n", "NAME")] = None


@command(GridClientSettings, defaults={"port": PORT})
def main(settings: GridClientSettings) -> int:
    """Play on the two-player grid, on a server that twistd zappy-grid runs.

    Example:
      zappy grid -n Ann
    """
    if settings.name is not None and (fault := name_fault(settings.name)):
        raise UserError(f"-n/--name: {fault}")
    require_textual()
    with dialing.connect_tcp(settings.host, settings.port, settings.tls_context()) as connection:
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
