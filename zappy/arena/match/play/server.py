"""The server of one try at a game, with a port for each team and nothing else open to bots."""

import re
import sys
from pathlib import Path
from typing import Annotated

from twisted.internet.task import deferLater

from zappy.arena.match.entrant import Entrant
from zappy.arena.match.job import Job
from zappy.arena.match.play.printing import OutputRecorder
from zappy.arena.match.play.timing import Timing
from zappy.base.errors import UserError
from zappy.base.settings import Setting, narrowed
from zappy.net.ports.endpoints import Endpoint, how_to_open
from zappy.net.reactor import IReactor
from zappy.server.clocks.settings import LOCKSTEP, REAL_TIME, VIRTUAL
from zappy.server.console.script import NOT_IN_MATCHES, Script
from zappy.server.gui import GUIFactory
from zappy.server.service import ZappyService
from zappy.server.settings import ServerSettings

_PLAIN_NAME = re.compile(r"(?!GRAPHIC$|team\d+$)[A-Za-z][A-Za-z0-9_-]{0,31}")
_BETWEEN_LOOKS_FOR_A_GUI = 0.1


class _MatchSettings(ServerSettings, frozen=True, kw_only=True):
    clock: Annotated[str, Setting("", choices=(REAL_TIME, LOCKSTEP, VIRTUAL))] = REAL_TIME

    @property
    def game_endpoints(self) -> list[Endpoint]:
        """Only the teams' own, so that no bot can be a GUI or another team."""
        return list(self.listen)

    @property
    def finds_mistakes(self) -> bool:
        return True


class MatchServer(ZappyService):
    """A Zappy server whose settings come from a job."""

    def __init__(self, job: Job, timing: Timing, reactor: IReactor, web_port: int) -> None:
        """Open the ports. `web_port` is for the viewer, if the job has one. Raises `UserError`."""
        #: By their teams' names. Bots choke on odd ones, so those stay off the wire.
        self.entrants: dict[str, Entrant] = {
            entrant.name if _PLAIN_NAME.fullmatch(entrant.name) else f"team{number}": entrant
            for number, entrant in enumerate(job.entrants, 1)
        }
        options = [
            {"team": team} | ({"dialect": entrant.dialect} if entrant.dialect else {})
            for team, entrant in self.entrants.items()
        ]
        settings = narrowed(
            job.rules,
            _MatchSettings,
            clock=timing.clock,
            think_ms=0 if timing.never_times_out else job.rules.think_ms,
            teams=tuple(self.entrants),
            eggs_are_shared=True,
            listen=tuple(Endpoint(options=each) for each in options),
            seed=job.seed,
            gui_speed_from=job.gui_speed_from,
            record=Path(job.record) if job.record else None,
            web_port=Endpoint(web_port) if job.watch else None,
        )
        # The console lists and kicks connections, so with one the bots must have real ones.
        self.hosts_the_bots = timing.hosts_the_bots and job.script is None and job.stop_at is None
        #: The bots' own names, by their teams'.
        self.bot_names = {team: entrant.name for team, entrant in self.entrants.items()}
        super().__init__(settings, reactor, self.bot_names, job.again)
        self.output = OutputRecorder(self.server, self.recorder)
        self.server.subscribe(self.output)
        self.script = None
        if job.script is not None:
            self.server.subscribe(script := Script(Path(job.script), self.server, NOT_IN_MATCHES))
            self.script = script
        self.team_listeners = dict(zip(self.entrants, self.game_listeners, strict=True))

    async def admit_guis(self, address: str, waits: bool) -> None:
        """Open a port for GUIs. With `waits`, return only once one has said that it is one."""
        try:
            endpoint = Endpoint.parse(address, Path.cwd())
        except ValueError as error:
            raise UserError(f"--gui-listen: {error}") from None
        listener = self.listen(endpoint, GUIFactory(self.server))
        if not waits:
            return
        print(f"The game begins when a GUI connects to {listener.address}", file=sys.stderr)
        if hint := how_to_open("--gui-listen", endpoint):
            print(f"It is for this computer only; {hint}", file=sys.stderr)
        self.server.greet_clients()
        while not self.server.gui_feed.channels:
            await deferLater(self.reactor, _BETWEEN_LOOKS_FOR_A_GUI)
