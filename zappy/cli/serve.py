"""`zappy serve` and `zappy_server`."""

import sys
from collections.abc import Sequence
from typing import Any

from zappy.net.logs import log_to
from zappy.net.settings import parse_settings
from zappy.net.stdin import LineReader
from zappy.server.console.terminal import Terminal
from zappy.server.settings import ServerSettings
from zappy.tap import DESCRIPTION, build_service


def main(program: str, arguments: Sequence[str]) -> int:
    return _serve(parse_settings(ServerSettings(), arguments, program, DESCRIPTION))


def main_as_reference(program: str, arguments: Sequence[str]) -> int:
    defaults = ServerSettings(rules="reference")
    return _serve(parse_settings(defaults, arguments, program, DESCRIPTION))


def _serve(settings: ServerSettings) -> int:
    from twisted.internet import reactor as installed

    reactor: Any = installed
    service = build_service(settings, reactor)
    log_to(sys.stdout, settings.log_format)
    if sys.stdin is not None:
        terminal = Terminal(service.server, sys.stdout)
        LineReader(sys.stdin.fileno(), terminal.line_received, settings.max_line).start(reactor)
    service.startService()
    reactor.addSystemEventTrigger("before", "shutdown", service.stopService)
    reactor.run()
    return 0
