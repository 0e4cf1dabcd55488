"""`zappy demo`."""

import sys
from collections.abc import Sequence
from typing import Annotated, Any

from msgspec import Struct
from twisted.internet.endpoints import TCP4ClientEndpoint

from zappy.bots.strategies import STRATEGIES
from zappy.bots.tcp import TeamFactory
from zappy.cli.browser import announce
from zappy.net.endpoints import LOOPBACK, Endpoint
from zappy.net.hosting import endpoint_setting
from zappy.net.logs import log_to
from zappy.net.settings import Setting, parse_flags
from zappy.server import game_flags as flags
from zappy.server.settings import ServerSettings
from zappy.tap import build_service

TEAMS = {"red": "champion", "blue": "champion"}
SECONDS_BETWEEN_GAMES = 30


class DemoSettings(Struct, frozen=True, kw_only=True):
    freq: flags.Frequency = 40
    seed: flags.Seed = None
    web_port: Annotated[
        Endpoint | None, endpoint_setting("where to serve the page (default: a free local port)")
    ] = None
    no_open: Annotated[bool, Setting("only print the address")] = False


def main(program: str, arguments: Sequence[str]) -> int:
    from twisted.internet import reactor as installed

    reactor: Any = installed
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
    )
    service = build_service(settings, reactor)
    server = service.server
    address: Any = service.game_listeners[0].port.getHost()
    endpoint = TCP4ClientEndpoint(reactor, LOOPBACK, address.port)

    def play() -> None:
        for name, strategy in TEAMS.items():
            team = TeamFactory(endpoint, STRATEGIES[strategy], name, server.game.settings.seed)
            team.play()

    server.on_new_game.append(play)
    server.on_result.append(lambda _: reactor.callLater(SECONDS_BETWEEN_GAMES, server.restart))
    log_to(sys.stdout)
    service.startService()
    reactor.addSystemEventTrigger("before", "shutdown", service.stopService)
    announce(service.web_listener, web, not demo.no_open)
    play()
    reactor.run()
    return 0
