"""`zappy serve` and the drop-ins for the school's two servers."""

import re
import sys
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from dataclasses import replace

from msgspec import structs
from twisted.logger import Logger

from zappy.base.settings import ServerParser
from zappy.cli.shared.command import command
from zappy.net.ports.endpoints import LOOPBACK, Endpoint, how_to_open
from zappy.net.process import own_reactor, run_service
from zappy.net.stdio.logs import log_to
from zappy.net.stdio.stdin import LineReader
from zappy.server.console.terminal import Terminal
from zappy.server.settings import ServerSettings
from zappy.tap import build_service

_log = Logger("zappy.net")


@command(ServerSettings, ServerParser, defaults={"interface": LOOPBACK})
def main(settings: ServerSettings) -> int:
    """Host a game of Zappy in the foreground. While it runs, type /help for the console's commands.

    Examples:
      zappy serve -x 30 -y 30 -n red blue green -c 3 -v
      zappy serve --rules reference --web-port 8080
    """
    for hint in opening_hints(settings):
        own_reactor().callWhenRunning(_log.info, "{hint}", hint=hint)
    return _serve(settings)


@command(ServerSettings, ServerParser, defaults={"rules": "reference"})
def as_reference(settings: ServerSettings) -> int:
    """Host a game of Zappy in the place of Epitech's server, with its flags and its rules.

    Example:
      zappy_server -p 4242 -x 20 -y 20 -n red blue -c 6 -f 100
    """
    return _serve(settings)


class _ClassicParser(ServerParser[ServerSettings]):
    """Reads `-t` as the frequency, and opens a port for each `-p`, as the classic server does."""

    def parse(self, arguments: Sequence[str]) -> ServerSettings:
        words = [re.sub(r"^-t(?=[0-9]*$)", "-f", word) for word in arguments]
        finder = ArgumentParser(add_help=False, allow_abbrev=False)
        finder.add_argument("-p", action="append", nargs="?", const="", default=[])
        lines = [[*words, "-p", port] for port in finder.parse_known_args(words)[0].p]
        first, *others = map(super().parse, lines or [words])
        more = [Endpoint(each.port, each.interface) for each in others]
        return structs.replace(first, listen=(*more, *first.listen))


@command(ServerSettings, _ClassicParser, defaults={"rules": "classic", "clients": 1})
def as_classic(settings: ServerSettings) -> int:
    """Host a game in the place of the classic French server. Here -t is the frequency, like -f,
    and -p may be repeated to open more ports.

    Example:
      zappy_server_classic -p 4242 -x 20 -y 20 -n red blue -c 6 -t 100
    """
    return _serve(settings)


def opening_hints(settings: ServerSettings) -> Iterator[str]:
    """Say, for each port that only this computer can reach, how to let others in."""
    game, *more = settings.game_endpoints
    for name, flag, endpoint in (
        ("The game's port", "--interface", game),
        *((f"Port {each.port}" if each.port else "A port", "--listen", each) for each in more),
        ("The GUIs' port", "--gui-listen", settings.gui_listen),
        # Beyond loopback it must be TLS.
        ("The admin port", "--admin", settings.admin and replace(settings.admin, tls=True)),
        ("The manhole", "--manhole", settings.manhole),
        ("The web port", "--web-port", settings.web_port),
    ):
        if endpoint is not None and (hint := how_to_open(flag, endpoint)):
            yield f"{name} is for this computer only; {hint}"


def _serve(settings: ServerSettings) -> int:
    reactor = own_reactor()
    service = build_service(settings, reactor)
    output = log_to(sys.stdout, settings.log_format)
    if sys.stdin is not None:
        terminal = Terminal(service.server, output)
        LineReader(reactor, terminal.line_received, settings.max_line)
    return run_service(service)
