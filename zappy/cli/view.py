"""`zappy view` and `zappy_gui`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, ClassVar

from zappy.base.errors import UserError
from zappy.base.flags import Parser
from zappy.base.settings import Setting, parse_flags_and_words
from zappy.cli.shared.browser import announce
from zappy.cli.shared.client_flags import ServerAddress
from zappy.net.hosting import endpoint_setting
from zappy.net.ports.endpoints import Endpoint
from zappy.net.ports.listeners import Listener
from zappy.net.process import own_reactor
from zappy.net.reactor import IReactor
from zappy.net.stdio.logs import log_to
from zappy.net.web import BoundedSite
from zappy.replay.reader import Replay
from zappy.server.clocks.settings import SpeedFrom
from zappy.viewer.remote import RemoteSource
from zappy.viewer.site import Viewer
from zappy.viewer.source import ISource, ReplaySource

_DESCRIPTION = """Watch any Zappy server, or a replay, in the browser.

Examples:
  zappy view -p 4242 -h localhost
  zappy view game.zr"""


class ViewSettings(ServerAddress, frozen=True, kw_only=True):
    HELP_GROUPS: ClassVar = {
        "The server to watch": "port host tls ca",
        "The page": "web_port web_host gui_speed_from no_open",
    }

    web_port: Annotated[
        Endpoint | None, endpoint_setting("where to serve the page (default: a free local port)")
    ] = None
    web_host: Annotated[
        tuple[str, ...],
        Setting("more host names under which the page may be opened", metavar="NAME"),
    ] = ()
    gui_speed_from: SpeedFrom = ()
    no_open: Annotated[bool, Setting("print the page's address, and open no browser")] = False


def main(program: str, arguments: Sequence[str]) -> int:
    reactor = own_reactor()
    parser = Parser(program, _DESCRIPTION)
    parser.add_argument("file", metavar="FILE", type=Path, nargs="?", help="a replay")
    settings, words = parse_flags_and_words(ViewSettings(), arguments, parser)
    endpoint = settings.web_port or Endpoint()
    if endpoint.tls:
        raise UserError("--web-port cannot be a tls: endpoint here")
    source = (
        ReplaySource(Replay(words.file), with_output=True)
        if words.file
        else _watch(settings, reactor)
    )
    site = BoundedSite(Viewer(source, reactor, settings.web_host), reactor)
    listener = Listener(reactor, endpoint, site, "Web on")
    log_to(sys.stderr)
    announce(listener, endpoint, not settings.no_open)
    reactor.run()
    return 0


def _watch(settings: ViewSettings, reactor: IReactor) -> ISource:
    address = f"{settings.host}:{settings.port}"
    source = RemoteSource(settings.endpoint(reactor), address, reactor, settings.gui_speed_from)
    reactor.callWhenRunning(source.service.startService)
    reactor.addSystemEventTrigger("before", "shutdown", source.quit)
    return source
