"""`zappy demo`."""

import sys
from typing import Annotated

from msgspec import Struct

from zappy.base.settings import Setting
from zappy.bots.hosted import HostedTeam
from zappy.bots.strategies.champion import champion
from zappy.cli.shared.browser import NoOpen, WebPort, announce
from zappy.cli.shared.command import command
from zappy.game.actions import SetFrequency
from zappy.game.rules.elevation import TOP_LEVEL
from zappy.game.settings import Seed
from zappy.game.units import MAX_FREQUENCY
from zappy.net.ports.endpoints import LOOPBACK, Endpoint
from zappy.net.process import own_reactor, run_service
from zappy.net.stdio.logs import log_to
from zappy.net.timer import Timer
from zappy.replay.result import Result
from zappy.server.clocks.lockstep import LockstepClock
from zappy.server.clocks.settings import LOCKSTEP, SpeedFrom
from zappy.server.host import GameHost
from zappy.server.service import ZappyService
from zappy.server.settings import ServerSettings
from zappy.session.session import Observer, Session
from zappy.viewer.site import Viewer, add_viewer
from zappy.wire.dialects import EPITECH

TEAMS = ("red", "blue")
SECONDS_BETWEEN_GAMES = 30
#: An undisturbed champion needs 2,400 units, and one that is fought may need 10,000.
USUAL_FREQUENCY = 50

#: After so long a game's speed begins to double, every so many seconds.
_CALM_SECONDS, _DOUBLING_SECONDS = 35, 8
_HIGHEST_FREQUENCY = 800
_SECONDS_BETWEEN_SPEEDS = 2

_CLOSING_NOTE = (
    f"A new game begins once nobody rewinds or inspects this one for {SECONDS_BETWEEN_GAMES} s."
)


class DemoSettings(Struct, frozen=True, kw_only=True):
    freq: Annotated[
        int | None,
        Setting(
            "play this many time units a second (default: so that a game takes about a minute)",
            "-f",
            within=(1, MAX_FREQUENCY),
        ),
    ] = None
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


class Hurry(Observer):
    """Speeds a game up once it has lasted a while, until a person chooses a speed."""

    def __init__(self, server: GameHost) -> None:
        self._server = server
        self._next_look = Timer(server.reactor)

    def began(self, session: Session) -> None:
        self._calm_until = self._server.reactor.seconds() + _CALM_SECONDS
        self._frequency = session.view.frequency
        self._next_look.start(_SECONDS_BETWEEN_SPEEDS, self._choose_speed)

    def ended(self, result: Result) -> None:
        self._next_look.cancel()

    def _choose_speed(self) -> None:
        game = self._server.view
        if game.frequency != self._frequency:
            return
        doublings = max(0, self._server.reactor.seconds() - self._calm_until) / _DOUBLING_SECONDS
        # The last ritual is worth seeing.
        is_deciding = any(ritual.level == TOP_LEVEL - 1 for ritual in game.rituals)
        most = 2 * USUAL_FREQUENCY if is_deciding else _HIGHEST_FREQUENCY
        frequency = min(most, round(USUAL_FREQUENCY * 2 ** min(doublings, 10)))
        if frequency != self._frequency:
            self._frequency = frequency
            self._server.clock.operate(SetFrequency(frequency), scripted=True)
        self._next_look.start(_SECONDS_BETWEEN_SPEEDS, self._choose_speed)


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
        freq=demo.freq or USUAL_FREQUENCY,
        # Time waits for every answer, so a busy computer changes nothing in the game.
        clock=LOCKSTEP,
        think_ms=0,
        seed=demo.seed,
        web_port=web,
        gui_speed_from=demo.gui_speed_from,
    )
    service = ZappyService(settings, reactor)
    viewer = add_viewer(service, closing_note=_CLOSING_NOTE)

    class StartBots(Observer):
        def began(self, session: Session) -> None:
            clock = service.server.clock
            assert isinstance(clock, LockstepClock)
            clock.is_paced = True
            for name in TEAMS:
                HostedTeam(service.server, name, champion, EPITECH).add_player()

    service.server.subscribe(StartBots())
    service.server.subscribe(NextGame(service.server, viewer))
    if demo.freq is None:
        service.server.subscribe(Hurry(service.server))
    log_to(sys.stdout)
    reactor.callWhenRunning(announce, service.web_listener, web, not demo.no_open)
    return run_service(service)
