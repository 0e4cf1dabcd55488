"""`zappy view` and `zappy_gui`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from zappy.cli.browser import announce
from zappy.cli.client_flags import ServerAddress
from zappy.net.endpoints import Endpoint
from zappy.net.errors import UserError
from zappy.net.flags import Parser
from zappy.net.hosting import endpoint_setting
from zappy.net.listeners import Listener
from zappy.net.logs import log_to
from zappy.net.process import use_monotonic_time
from zappy.net.settings import Setting, parse_flags_and_words
from zappy.net.web import BoundedSite
from zappy.replay.reader import Replay, ReplayError
from zappy.viewer.remote import RemoteSource
from zappy.viewer.site import Viewer
from zappy.viewer.source import ISource, ReplaySource


class ViewSettings(ServerAddress, frozen=True, kw_only=True):
    web_port: Annotated[
        Endpoint | None, endpoint_setting("where to serve the page (default: a free local port)")
    ] = None
    web_host: Annotated[
        tuple[str, ...], Setting("more host names under which it answers", metavar="NAME")
    ] = ()
    no_open: Annotated[bool, Setting("only print the address")] = False


def main(program: str, arguments: Sequence[str]) -> int:
    from twisted.internet import reactor as installed

    reactor: Any = installed
    parser = Parser(program, "Watch any Zappy server, or a replay, in the browser.")
    parser.add_argument("file", metavar="FILE", type=Path, nargs="?", help="a replay")
    settings, words = parse_flags_and_words(ViewSettings(), arguments, parser)
    endpoint = settings.web_port or Endpoint()
    if endpoint.tls:
        raise UserError("--web-port cannot be a tls: endpoint here")
    use_monotonic_time(reactor)
    source = _open(words.file) if words.file else _watch(settings, reactor)
    site = BoundedSite(Viewer(source, reactor, settings.web_host), reactor)
    listener = Listener(reactor, endpoint, site, "Web on")
    log_to(sys.stderr)
    announce(listener, endpoint, not settings.no_open)
    reactor.run()
    return 0


def _open(path: Path) -> ISource:
    try:
        return ReplaySource(Replay(path))
    except ReplayError as error:
        raise UserError(str(error)) from None


def _watch(settings: ViewSettings, reactor: Any) -> ISource:
    source = RemoteSource(settings.endpoint(reactor), f"{settings.host}:{settings.port}", reactor)
    reactor.callWhenRunning(source.service.startService)
    return source
