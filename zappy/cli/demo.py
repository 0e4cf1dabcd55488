"""`zappy demo`."""

import os
import sys
from collections.abc import Sequence
from typing import Annotated, Any

from msgspec import Struct
from twisted.internet.protocol import ProcessProtocol

from zappy.base.settings import Setting, parse_flags
from zappy.cli.shared.browser import announce
from zappy.game.settings import Frequency, Seed
from zappy.net.hosting import endpoint_setting
from zappy.net.ports.endpoints import LOOPBACK, Endpoint
from zappy.net.process import own_reactor, run_service
from zappy.net.stdio.logs import log_to
from zappy.replay.result import Result
from zappy.server.clocks.settings import SpeedFrom
from zappy.server.host import GameHost
from zappy.server.service import ZappyService
from zappy.server.settings import ServerSettings
from zappy.session.session import Observer, Session
from zappy.viewer.site import Viewer, add_viewer

TEAMS = {"red": "champion", "blue": "champion"}
SECONDS_BETWEEN_GAMES = 30

_CLOSING_NOTE = (
    f"A new game begins once nobody rewinds or inspects this one for {SECONDS_BETWEEN_GAMES} s."
)


class DemoSettings(Struct, frozen=True, kw_only=True):
    freq: Frequency = 40
    seed: Seed = None
    web_port: Annotated[
        Endpoint | None, endpoint_setting("where to serve the page (default: a free local port)")
    ] = None
    gui_speed_from: SpeedFrom = ()
    no_open: Annotated[bool, Setting("print the page's address, and open no browser")] = False


class NextGame(Observer):
    """Begins another game once the last is over, and no tab has been studying it for a while."""

    def __init__(self, server: GameHost, viewer: Viewer) -> None:
        self._server = server
        self._viewer = viewer

    def ended(self, result: Result) -> None:
        self._count_down(SECONDS_BETWEEN_GAMES)

    def _count_down(self, seconds: int) -> None:
        if self._viewer.studying:
            seconds = SECONDS_BETWEEN_GAMES
        if seconds:
            self._server.reactor.callLater(1, self._count_down, seconds - 1)
        else:
            self._server.restart()


def main(program: str, arguments: Sequence[str]) -> int:
    reactor = own_reactor()
    demo = parse_flags(DemoSettings(), arguments, program, "Watch two bundled teams play.")
    web = demo.web_port or Endpoint()
    settings = ServerSettings(
        port=0,
        interface=LOOPBACK,
        width=18,
        height=12,
        teams=tuple(TEAMS),
        freq=demo.freq,
        seed=demo.seed,
        web_port=web,
        gui_speed_from=demo.gui_speed_from,
    )
    service = ZappyService(settings, reactor)
    server = service.server
    viewer = add_viewer(service, closing_note=_CLOSING_NOTE)
    address: Any = service.game_listeners[0].port.getHost()

    class Teams(Observer):
        def began(self, session: Session) -> None:
            for name, strategy in TEAMS.items():
                seed = str(session.view.settings.seed)
                flags = ["-p", str(address.port), "-h", LOOPBACK, "-n", name, "--seed", seed]
                command = [sys.executable, "-P", "-m", "zappy", "bot", "--strategy", strategy]
                # It ends by itself when the server closes its connections.
                reactor.spawnProcess(ProcessProtocol(), command[0], command + flags, os.environ)

    server.subscribe(Teams())
    server.subscribe(NextGame(server, viewer))
    log_to(sys.stdout)
    reactor.callWhenRunning(announce, service.web_listener, web, not demo.no_open)
    return run_service(service)
