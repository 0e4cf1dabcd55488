"""The AI under test, which is started for a staged game as it is for a match."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from msgspec import structs

from zappy.arena.match.entrant import Entrant, Program
from zappy.arena.match.job import Job
from zappy.arena.match.play.server import MatchServer
from zappy.arena.match.play.side import Side
from zappy.checker.clients.processes import (
    ClientCommand,
    ClientProcesses,
    ClientProgram,
    SupervisedProcesses,
)
from zappy.checker.variant import Variant
from zappy.net.reactor import IReactor
from zappy.programs.command import USUAL_FLAGS
from zappy.programs.game_clock.preload import CRASH_VARIABLE, why_unavailable

TEAM, RIVALS = "red", "blue"


class AIProgram(ClientProgram, Protocol):
    #: Why it cannot be given the game's clock on this computer, if it cannot.
    needs_real_time_because: str | None

    def as_entrant(self) -> Entrant: ...

    def field(self, job: Job, service: MatchServer) -> ClientProcesses:
        """Make it ready to play for `TEAM` on that server and its clock. Start no process yet."""


class _SideProcesses(SupervisedProcesses):
    def __init__(self, job: Job, service: MatchServer) -> None:
        super().__init__(service.server.clock.timers.seconds)
        self._side = Side(job, service, TEAM, self.changed, lambda crash: None)
        self.follow(self._side.processes)

    async def stop(self) -> None:
        await super().stop()
        self._side.dismiss()
        self._side.held.close()


class AICommand(ClientCommand):
    """Implements `AIProgram` for any bot that a match takes."""

    def __init__(
        self, reactor: IReactor, entrant: Entrant, folders: list[str], game: Variant, logs: Path
    ) -> None:
        env = entrant.env | {CRASH_VARIABLE: "1"}
        self._entrant = structs.replace(entrant, name=TEAM, dialect=None, env=env)
        self._game = game
        launch, count = entrant.launch, len(USUAL_FLAGS)
        has_school_flags = isinstance(launch, Program) and launch.words[-count:] == USUAL_FLAGS
        super().__init__(reactor, (), folders, entrant.env, logs, has_school_flags)
        self.needs_real_time_because = why_unavailable()

    def as_entrant(self) -> Entrant:
        return structs.replace(self._entrant, folder=self.folders[0])

    def field(self, job: Job, service: MatchServer) -> ClientProcesses:
        return _SideProcesses(structs.replace(job, folder=self.new_log_folder()), service)

    def command_with(self, flags: Sequence[str]) -> list[str]:
        given: Mapping[str, str] = dict(zip(flags[::2], flags[1::2], strict=False))
        port = 0 if self.has_school_flags else int(given["-p"])
        words = self._entrant.command(port, TEAM, 0, self._game.rules.name, self._game.dialect.name)
        return [*words[: -len(USUAL_FLAGS)], *flags] if self.has_school_flags else words
