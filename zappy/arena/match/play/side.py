"""One team's processes in a match: starts them, and connects them to the server and its clock."""

import random
import socket
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from twisted.internet.defer import gatherResults

from zappy.arena.match.entrant import OWN, GameAddress
from zappy.arena.match.job import Job
from zappy.arena.match.play.referee import TeamFacts
from zappy.arena.match.play.server import MatchServer
from zappy.arena.match.play.timing import doubts_about
from zappy.base.errors import UserError
from zappy.net.ports.endpoints import LOOPBACK
from zappy.net.ports.listeners import BACKLOG
from zappy.programs.game_clock.page import ClockPage
from zappy.programs.game_clock.preload import Preload
from zappy.programs.game_clock.team import ClockedTeam
from zappy.programs.supervision.descendants import kill_descendants
from zappy.programs.supervision.supervised import ProgramCrash, RunSpec, SandboxPort, Supervised
from zappy.server.clocks.settings import REAL_TIME
from zappy.server.clocks.virtual import VirtualClock
from zappy.wire.dialects import MARK_VARIABLE, REST_VARIABLE

#: Below those that Linux hands out by itself.
_SEEDED_PORTS = range(20_000, 32_000)


class Side:
    def __init__(
        self,
        job: Job,
        service: MatchServer,
        team: str,
        on_change: Callable[[], None],
        on_crash: Callable[[ProgramCrash], None],
    ) -> None:
        """Launch the team's supervisor, which starts no bot until `processes.start` is called."""
        self.entrant = entrant = service.entrants[team]
        self.log = f"{team}.log"
        self.processes = Supervised(on_change, on_crash)
        #: None unless the team lives on the game's clock.
        self.clocked: ClockedTeam | None = None
        self._team = team
        self._reactor = service.reactor
        self._server = server = service.server
        self._listener = service.team_listeners[team]
        self._sandbox_port: Any = None
        self._preload: Preload | None = None
        self._has_usual_port = True
        if isinstance(server.clock, VirtualClock):
            self._launch_on_the_games_clock(job)
        else:
            self._launch(job, self._listener.port.getHost().port)  # type: ignore[attr-defined]
        if entrant.is_kit and entrant.teammates == OWN:
            server.clock.expect_only_calls(team)

    def facts(self) -> TeamFacts:
        game, processes = self._server.view, self.processes
        return TeamFacts(
            players=game.teams[self._team].connected,
            free_slots=game.free_slots(self._team),
            eggs=len(game.teams[self._team].eggs),
            running=processes.running,
            starting=processes.starting,
            exits=list(processes.exits),
            fault=processes.fault,
            dropped_because=self._server.pool.first_drops.get(self._team),
            last_try=self._listener.factory.last_try,
        )

    def may_differ_because(self) -> list[str]:
        """Return why it may play differently in another game from the same seed."""
        seen = self.clocked.doubts if self.clocked else None
        if seen is not None and not self._has_usual_port:
            seen.append("got another port than usual, which was in use")
        return doubts_about(self.entrant, seen)

    def dismiss(self) -> None:
        """End its processes, and the clock's waiting for them."""
        self.processes.dismiss()
        self._server.clock.stop_waiting_for(self._team)

    def close(self) -> None:
        """Let go of what it held, once its processes have ended."""
        for held in (self.clocked, self._preload):
            if held is not None:
                held.close()
        if self._sandbox_port is not None:
            self._sandbox_port.stopListening()

    def _launch_on_the_games_clock(self, job: Job) -> None:
        """The seed decides the port too, since a bot may draw its chance from that."""
        self._listener.port.stopListening()
        chance, is_sandboxed = f"{job.seed} {self._team}", self.entrant.sandbox is not None
        lineup = [entrant.name for entrant in job.entrants]
        port = random.Random(f"{chance} {lineup}").choice(_SEEDED_PORTS)
        if is_sandboxed:
            self._preload = Preload(chance, port, is_sandboxed)
            self._launch(job, port)
            return
        try:
            listener = socket.create_server((LOOPBACK, port), backlog=BACKLOG)
        except OSError:
            listener = socket.create_server((LOOPBACK, 0), backlog=BACKLOG)
            port, self._has_usual_port = listener.getsockname()[1], False
        self._preload = Preload(chance, port, is_sandboxed)
        self._launch(job, port)
        self._serve(listener, self._preload.take_page())

    def _launch(self, job: Job, port: int) -> None:
        reactor, timers = self._reactor, self._server.clock.timers
        self.processes.launch(
            reactor, self._spec(job, port), SandboxPort(port, self._serve), timers
        )

    def _spec(self, job: Job, port: int) -> RunSpec:
        entrant, rules, settings = self.entrant, job.rules, self._server.settings
        dialect = entrant.dialect or settings.dialect_name
        env = dict(entrant.env)
        if settings.clock != REAL_TIME:
            env[REST_VARIABLE] = "1"
        if job.record_output:
            env[MARK_VARIABLE] = "1"
        return RunSpec(
            entrant.command(
                GameAddress(LOOPBACK, port, self._team, job.seed, rules.rules, dialect)
            ),
            entrant.folder,
            env,
            str(Path(job.folder, self.log)),
            rules.max_processes,
            rules.max_memory,
            entrant.sandbox,
            entrant.files,
            self._preload.spec if self._preload else None,
        )

    def _serve(self, listener: socket.socket, page_file: int | None) -> None:
        """Take over the socket to which the team connects, and the page of its clock."""
        clock, factory = self._server.clock, self._listener.factory
        if isinstance(clock, VirtualClock):
            assert page_file is not None
            self.clocked = ClockedTeam(ClockPage(page_file), self.processes)
            clock.attach(self._team, self.clocked, listener, factory, self.entrant.is_kit)
            return
        with listener:
            listener.setblocking(False)
            self._sandbox_port = self._reactor.adoptStreamPort(
                listener.fileno(), socket.AF_INET, factory
            )


async def clear_away(sides: Collection[Side]) -> None:
    """End every process. Raises `UserError` if this computer could not run one of the teams."""
    for side in sides:
        side.processes.dismiss()
    await gatherResults([side.processes.ended for side in sides])
    if any(side.processes.was_killed for side in sides):
        # What it left behind has become ours.
        kill_descendants()
    for side in sides:
        side.dismiss()
        side.close()
    for side in sides:
        if why := side.processes.host_trouble:
            raise UserError(f"cannot run {side.entrant.name} here: {why}")
