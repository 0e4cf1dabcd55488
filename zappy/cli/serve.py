"""`zappy serve` and the drop-ins for the school's two servers."""

import re
import sys
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from dataclasses import replace

from msgspec import structs
from twisted.logger import Logger

from zappy.base.settings import parse_settings
from zappy.net.ports.endpoints import LOOPBACK, Endpoint, how_to_open
from zappy.net.process import own_reactor, run_service
from zappy.net.stdio.logs import log_to
from zappy.net.stdio.stdin import LineReader
from zappy.server.console.terminal import Terminal
from zappy.server.settings import ServerSettings
from zappy.tap import DESCRIPTION, build_service

_CLASSIC = "Host a classic game. Here -t is the frequency, like -f, and -p may be repeated."

_log = Logger("zappy.net")


def main(program: str, arguments: Sequence[str]) -> int:
    settings = parse_settings(ServerSettings(interface=LOOPBACK), arguments, program, DESCRIPTION)
    for hint in opening_hints(settings):
        own_reactor().callWhenRunning(_log.info, "{hint}", hint=hint)
    return _serve(settings)


def main_as_reference(program: str, arguments: Sequence[str]) -> int:
    defaults = ServerSettings(rules="reference")
    return _serve(parse_settings(defaults, arguments, program, DESCRIPTION))


def main_as_classic(program: str, arguments: Sequence[str]) -> int:
    return _serve(classic_settings(program, arguments))


def classic_settings(program: str, arguments: Sequence[str]) -> ServerSettings:
    """There `-t` is the frequency, and each `-p` opens a port."""
    words = [re.sub(r"^-t(?=[0-9]*$)", "-f", word) for word in arguments]
    defaults = ServerSettings(rules="classic", clients=1)
    finder = ArgumentParser(add_help=False, allow_abbrev=False)
    finder.add_argument("-p", action="append", nargs="?", const="", default=[])
    first, *others = [
        parse_settings(defaults, [*words, "-p", port], program, _CLASSIC)
        for port in finder.parse_known_args(words)[0].p
    ] or [parse_settings(defaults, words, program, _CLASSIC)]
    more = [Endpoint(each.port, each.interface) for each in others]
    return structs.replace(first, listen=(*more, *first.listen))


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
        LineReader(sys.stdin.fileno(), terminal.line_received, settings.max_line).start(reactor)
    return run_service(service)
