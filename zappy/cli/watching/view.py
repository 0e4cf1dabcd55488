"""`zappy view` and `zappy_gui`."""

import sys
from pathlib import Path
from typing import Annotated, ClassVar

from zappy.base.errors import UserError
from zappy.base.settings import Argument, Setting
from zappy.cli.shared.browser import NoOpen, WebPort, announce
from zappy.cli.shared.client_flags import ServerAddress
from zappy.cli.shared.command import command
from zappy.net.ports.endpoints import Endpoint
from zappy.net.ports.listeners import Listener
from zappy.net.process import own_reactor
from zappy.net.stdio.logs import log_to
from zappy.net.web import BoundedSite
from zappy.replay.reader import Replay
from zappy.server.clocks.settings import SpeedFrom
from zappy.viewer.remote import RemoteSource
from zappy.viewer.site import Viewer
from zappy.viewer.source import ISource, ReplaySource


class ViewSettings(ServerAddress, frozen=True, kw_only=True):
    HELP_GROUPS: ClassVar = {
        "The server to watch": "port host tls ca",
        "The page": "unit web_port web_host gui_speed_from no_open",
    }

    file: Annotated[Path | None, Argument("a replay to watch, not a server", metavar="FILE")] = None
    unit: Annotated[
        int | None, Setting("open the replay at this unit", metavar="UNIT", within=(0, 10**8))
    ] = None
    web_port: WebPort = None
    web_host: Annotated[
        tuple[str, ...], Setting("let the page be opened under this host name too", metavar="NAME")
    ] = ()
    gui_speed_from: SpeedFrom = ()
    no_open: NoOpen = False


@command(ViewSettings)
def main(settings: ViewSettings) -> None:
    """Watch any Zappy server, or a replay, in the browser.

    Examples:
      %(prog)s -p 4242 -h localhost
      %(prog)s game.zr
    """
    reactor = own_reactor()
    endpoint = settings.web_port or Endpoint()
    if endpoint.tls:
        raise UserError("--web-port cannot be a tls: endpoint here")
    if settings.unit is not None and not settings.file:
        raise UserError("--unit goes with a replay, and not with a server")
    source: ISource
    if settings.file:
        source = ReplaySource(Replay(settings.file), with_output=True)
    else:
        address = f"{settings.host}:{settings.port}"
        source = RemoteSource(settings.endpoint(reactor), address, reactor, settings.gui_speed_from)
        reactor.callWhenRunning(source.service.startService)
        reactor.addSystemEventTrigger("before", "shutdown", source.quit)
    site = BoundedSite(Viewer(source, reactor, settings.web_host), reactor)
    listener = Listener(reactor, endpoint, site, "Web on")
    log_to(sys.stderr)
    moment = "" if settings.unit is None else f"#unit={settings.unit}"
    announce(listener, endpoint, not settings.no_open, ending=moment)
    reactor.run()
