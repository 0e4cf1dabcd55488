"""`zappy tour`."""

import sys

from twisted.internet.protocol import Factory
from twisted.logger import LogLevel

from zappy.cli.shared.command import command
from zappy.net.ports.endpoints import Endpoint, how_to_open
from zappy.net.ports.listeners import Listener
from zappy.net.process import own_reactor, run_service
from zappy.net.stdio.logs import log_to
from zappy.net.stdio.stdin import LineReader
from zappy.tour.connection import TourProtocol
from zappy.tour.guide import COMMANDS, Guide
from zappy.tour.scenes import SCENES
from zappy.tour.settings import TourSettings

_EPILOG = (
    f"The scenes are {', '.join(scene.name for scene in SCENES)}.\n\nWhile it runs, you can type:"
    + "".join(f"\n  {name:6} {purpose}" for name, purpose in COMMANDS.items())
)
_LONGEST_COMMAND = 200


@command(TourSettings, epilog=_EPILOG)
def main(settings: TourSettings) -> int:
    """Test a GUI that you are writing. Each GUI that connects is shown a short staged game with
    every message of the protocol. The terminal says what it should be showing, and what is wrong
    with its requests.

    Examples:
      zappy tour -p 4242
      zappy tour --paused --split
    """
    reactor = own_reactor()
    guide = Guide(settings, reactor, log_to(sys.stdout, least=LogLevel.error).write, reactor.stop)
    endpoint = Endpoint(settings.port, settings.interface)
    factory = Factory.forProtocol(lambda: TourProtocol(guide))
    listener = Listener(reactor, endpoint, factory, "Tour on")
    guide.say(f"Listening on {listener.address}. Start your GUI with that address and port.")
    if hint := how_to_open("--interface", endpoint):
        guide.say(f"It is for this computer only; {hint}.")
    guide.say("Enter plays one step at a time, and help lists the other commands.")
    if sys.stdin is not None:
        LineReader(reactor, guide.command, _LONGEST_COMMAND)
    return run_service(guide)
