"""One team's processes in a match: starts them, and connects them to the server and its clock."""

import os
import random
import socket
from collections.abc import Callable, Collection
from contextlib import ExitStack
from pathlib import Path

from twisted.internet.defer import gatherResults

from zappy.arena.match.entrant import OWN, Bundled
from zappy.arena.match.job import Job
from zappy.arena.match.play.bundled import Unsupervised
from zappy.arena.match.play.players import PlayerProcesses
from zappy.arena.match.play.referee import TeamFacts
from zappy.arena.match.play.server import MatchServer
from zappy.base.errors import UserError
from zappy.net.ports.endpoints import LOOPBACK
from zappy.net.ports.listeners import BACKLOG
from zappy.programs.game_clock.page import KNOWS_ITS_PORT, ClockPage
from zappy.programs.game_clock.preload import CRASH_VARIABLE, clock_spec
from zappy.programs.game_clock.team import ClockedTeam
from zappy.programs.supervision.descendants import kill_descendants
from zappy.programs.supervision.supervised import ClockSpec, ProgramCrash, RunSpec, Supervised
from zappy.server.clocks.settings import REAL_TIME
from zappy.server.clocks.virtual import VirtualClock
from zappy.server.clocks.virtual_team import VirtualTeam
from zappy.wire.dialects import MARK_VARIABLE, REST_VARIABLE

#: Below those that Linux hands out by itself.
_SEEDED_PORTS = range(20_000, 32_000)
#: In a sandbox every port is free. Some programs refuse one of five digits.
_SANDBOX_PORTS = range(4000, 10_000)


class Side:
    """One team in a match: its supervisor, its port, and its share of the game's clock."""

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
        kind = Unsupervised if service.hosts_the_bots else Supervised
        self.processes = kind(on_change, on_crash)
        #: None unless the team lives on the game's clock.
        self.clocked: ClockedTeam | None = None
        #: What it lets go of once its processes have ended.
        self.held = ExitStack()
        self._team = team
        self._reactor = service.reactor
        self._server = server = service.server
        self._listener = service.team_listeners[team]
        self._has_usual_port = True
        self.players = PlayerProcesses(server, team, self.processes)
        #: Without the game's clock, Python's debugger needs that to hear from a person.
        self.reads_its_terminal = job.is_attended and not isinstance(server.clock, VirtualClock)
        if isinstance(self.processes, Unsupervised):
            assert isinstance(entrant.launch, Bundled)
            log = str(Path(job.folder, self.log))
            self.processes.host(self._reactor, entrant.launch.strategy, self._listener.factory, log)
        elif isinstance(server.clock, VirtualClock):
            self._launch_on_the_games_clock(job)
        else:
            self._launch(job, self._seeded_port(job) if entrant.sandbox else self._listener.number)
        if entrant.is_kit and entrant.teammates == OWN:
            server.clock.expect_only_calls(team)
        if isinstance(entrant.launch, Bundled):
            server.mistakes.allow_free_slots(team)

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

    def note_newcomers(self) -> None:
        """Find out which terminal each new player's process prints to."""
        # The kit has all its players in one process, and marks their lines itself.
        if self._has_own_terminals and not self.entrant.is_kit:
            self.players.current()

    @property
    def _has_own_terminals(self) -> bool:
        return self.entrant.sandbox is None and not isinstance(self.entrant.launch, Bundled)

    def may_differ_because(self) -> list[str]:
        """Return why it may play differently in another game from the same seed."""
        entrant = self.entrant
        if isinstance(entrant.launch, Bundled):
            return []
        if self.clocked is None:
            return [f"{entrant.name} may draw chance that the seed does not decide"]
        seen = self.clocked.variations
        # The kit reads its port, but does not tell its bot.
        if entrant.is_kit and KNOWS_ITS_PORT in seen:
            seen.remove(KNOWS_ITS_PORT)
        if not self._has_usual_port:
            seen.append("got another port than usual, which was in use")
        return [f"{entrant.name} {', and '.join(seen)}"] if seen else []

    def dismiss(self) -> None:
        """End its processes, and the clock's waiting for them."""
        self.processes.dismiss()
        self._server.clock.stop_waiting_for(self._team)

    def _seeded_port(self, job: Job) -> int:
        """The seed decides the port too, since a bot may draw its chance from that."""
        lineup = [entrant.name for entrant in job.entrants]
        ports = _SANDBOX_PORTS if self.entrant.sandbox else _SEEDED_PORTS
        return random.Random(f"{job.seed} {self._team} {lineup}").choice(ports)

    def _launch_on_the_games_clock(self, job: Job) -> None:
        self._listener.port.stopListening()
        chance, port = f"{job.seed} {self._team}", self._seeded_port(job)
        if self.entrant.sandbox is not None:
            self._launch(job, port, clock_spec(chance, port, self.held, is_sandboxed=True))
            return
        try:
            listener = socket.create_server((LOOPBACK, port), backlog=BACKLOG)
        except OSError:
            listener = socket.create_server((LOOPBACK, 0), backlog=BACKLOG)
            port, self._has_usual_port = listener.getsockname()[1], False
        clock = clock_spec(chance, port, self.held, is_sandboxed=False)
        self._launch(job, port, clock)
        self._serve(listener, os.open(clock.page, os.O_RDWR))

    def _launch(self, job: Job, port: int, clock: ClockSpec | None = None) -> None:
        entrant, rules, settings = self.entrant, job.rules, self._server.settings
        dialect = entrant.dialect or settings.dialect_name
        env = dict(entrant.env)
        if settings.clock != REAL_TIME:
            env[REST_VARIABLE] = "1"
        # A game that is played again to be held must give the bot the recorded one's variables.
        if job.record_output or job.stop_at is not None or job.same_as:
            env[MARK_VARIABLE] = "1"
        if clock is not None and self._has_own_terminals:
            env[CRASH_VARIABLE] = "1"
        if self.reads_its_terminal:
            # Python 3.15's debugger would otherwise draw a prompt of its own, for a screen.
            env["PYTHON_BASIC_REPL"] = "1"
        elif clock is None:
            env["PYTHONBREAKPOINT"] = "0"
        spec = RunSpec(
            entrant.command(port, self._team, job.seed, rules.rules, dialect),
            entrant.folder,
            env,
            str(Path(job.folder, self.log)),
            rules.max_processes,
            rules.max_memory,
            entrant.sandbox,
            entrant.files,
            clock,
            port,
            has_own_terminals=self._has_own_terminals,
            reads_its_terminal=self.reads_its_terminal,
        )
        self.processes.launch(self._reactor, spec, self._serve, self._server.clock.timers)

    def _serve(self, listener: socket.socket, page_file: int | None) -> None:
        """Take over the socket to which the team connects, and the page of its clock."""
        clock, factory = self._server.clock, self._listener.factory
        if isinstance(clock, VirtualClock):
            assert page_file is not None
            self.clocked = ClockedTeam(ClockPage(page_file), self.processes)
            self.held.callback(self.clocked.close)
            team = VirtualTeam(self.clocked, listener, factory, clock.free_in, self.entrant.is_kit)
            clock.attach(self._team, team)
            return
        with listener:
            listener.setblocking(False)
            port = self._reactor.adoptStreamPort(listener.fileno(), socket.AF_INET, factory)
        self.held.callback(port.stopListening)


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
        side.held.close()
    for side in sides:
        if why := side.processes.host_trouble:
            raise UserError(f"cannot run {side.entrant.name} here: {why}")
