"""`zappy tour`."""

import sys
from collections.abc import Sequence

from twisted.internet.protocol import Factory
from twisted.logger import LogLevel

from zappy.base.settings import parse_flags
from zappy.net.ports.endpoints import Endpoint, how_to_open
from zappy.net.ports.listeners import Listener
from zappy.net.process import own_reactor, run_service
from zappy.net.stdio.logs import log_to
from zappy.net.stdio.stdin import LineReader
from zappy.tour.connection import TourProtocol
from zappy.tour.guide import COMMANDS, Guide
from zappy.tour.scenes import SCENES
from zappy.tour.settings import TourSettings

_DESCRIPTION = "\n\n".join(
    (
        "Test a GUI that you are writing. Each GUI that connects is shown a short staged game "
        "with every message of the protocol. The terminal says what it should be showing, and "
        "what is wrong with its requests.",
        f"The scenes are {', '.join(scene.name for scene in SCENES)}.",
        "While it runs, you can type:\n"
        + "\n".join(f"  {name:6} {purpose}" for name, purpose in COMMANDS.items()),
    )
)
_LONGEST_COMMAND = 200


def main(program: str, arguments: Sequence[str]) -> int:
    settings = parse_flags(TourSettings(), arguments, program, _DESCRIPTION)
    reactor = own_reactor()
    guide = Guide(settings, reactor, log_to(sys.stdout, least=LogLevel.error).write, reactor.stop)
    endpoint = Endpoint(settings.port, settings.interface)
    listener = Listener(
        reactor, endpoint, Factory.forProtocol(lambda: TourProtocol(guide)), "Tour on"
    )
    guide.say(f"Listening on {listener.address}. Start your GUI with that address and port.")
    if hint := how_to_open("--interface", endpoint):
        guide.say(f"It is for this computer only; {hint}.")
    guide.say("Enter plays one step at a time, and help lists the other commands.")
    if sys.stdin is not None:
        LineReader(sys.stdin.fileno(), guide.command, _LONGEST_COMMAND).start(reactor)
    return run_service(guide)
