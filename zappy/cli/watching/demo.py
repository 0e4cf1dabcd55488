"""`zappy demo`."""

import os
import sys
from typing import Any

from msgspec import Struct
from twisted.internet.protocol import ProcessProtocol

from zappy.cli.shared.browser import NoOpen, WebPort, announce
from zappy.cli.shared.command import command
from zappy.game.settings import Frequency, Seed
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

TEAMS = ("red", "blue")
SECONDS_BETWEEN_GAMES = 30

_CLOSING_NOTE = (
    f"A new game begins once nobody rewinds or inspects this one for {SECONDS_BETWEEN_GAMES} s."
)


class DemoSettings(Struct, frozen=True, kw_only=True):
    freq: Frequency = 40
    seed: Seed = None
    web_port: WebPort = None
    gui_speed_from: SpeedFrom = ()
    no_open: NoOpen = False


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


@command(DemoSettings)
def main(demo: DemoSettings) -> int:
    """Watch two bundled teams play in the browser, one game after another.

    Example:
      zappy demo -f 100 --seed 7
    """
    reactor = own_reactor()
    web = demo.web_port or Endpoint()
    settings = ServerSettings(
        port=0,
        interface=LOOPBACK,
        width=18,
        height=12,
        teams=TEAMS,
        freq=demo.freq,
        seed=demo.seed,
        web_port=web,
        gui_speed_from=demo.gui_speed_from,
    )
    service = ZappyService(settings, reactor)
    viewer = add_viewer(service, closing_note=_CLOSING_NOTE)
    address: Any = service.game_listeners[0].port.getHost()

    class StartBots(Observer):
        def began(self, session: Session) -> None:
            for name in TEAMS:
                seed = str(session.view.settings.seed)
                flags = ["-p", str(address.port), "-h", LOOPBACK, "-n", name, "--seed", seed]
                bot = [sys.executable, "-P", "-m", "zappy", "bot", "--strategy", "champion"]
                # It ends by itself when the server closes its connections.
                reactor.spawnProcess(ProcessProtocol(), bot[0], bot + flags, os.environ)

    service.server.subscribe(StartBots())
    service.server.subscribe(NextGame(service.server, viewer))
    log_to(sys.stdout)
    reactor.callWhenRunning(announce, service.web_listener, web, not demo.no_open)
    return run_service(service)
