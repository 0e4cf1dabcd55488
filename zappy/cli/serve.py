"""`zappy serve` and the drop-ins for the school's two servers."""

import re
import sys
from collections.abc import Sequence
from typing import Any

from zappy.net.logs import log_to
from zappy.net.settings import parse_settings
from zappy.net.stdin import LineReader
from zappy.server.console.terminal import Terminal
from zappy.server.settings import ServerSettings
from zappy.tap import DESCRIPTION, build_service

_CLASSIC = "Host a classic game. Here -t is the frequency, like -f, and -p may be repeated."


def main(program: str, arguments: Sequence[str]) -> int:
    return _serve(parse_settings(ServerSettings(), arguments, program, DESCRIPTION))


def main_as_reference(program: str, arguments: Sequence[str]) -> int:
    defaults = ServerSettings(rules="reference")
    return _serve(parse_settings(defaults, arguments, program, DESCRIPTION))


def main_as_classic(program: str, arguments: Sequence[str]) -> int:
    defaults = ServerSettings(rules="classic", clients=1)
    return _serve(parse_settings(defaults, _in_modern_flags(arguments), program, _CLASSIC))


def _in_modern_flags(arguments: Sequence[str]) -> list[str]:
    """There `-t` is the frequency, and each `-p` opens a port."""
    words = [re.sub(r"^-t(?=[0-9]*$)", "-f", word) for word in arguments]
    interface = words[words.index("--interface") + 1] if "--interface" in words[:-1] else "0.0.0.0"
    for at in [at for at, word in enumerate(words[:-1]) if word == "-p"][1:]:
        words[at : at + 2] = "--listen", f"tcp:{words[at + 1]}:interface=[{interface}]"
    return words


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
