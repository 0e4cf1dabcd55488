"""What a repository's checks are handed: the build, and the programs that were found in it."""

from dataclasses import dataclass, field

from zappy.checker.ai.program import AICommand
from zappy.checker.catalogue import Check
from zappy.checker.clients.processes import ClientCommand
from zappy.checker.clients.scene import ClientRun, ProcessScene
from zappy.checker.inspection import Inspection
from zappy.checker.repository.building import Built
from zappy.programs.roles import Role


@dataclass
class RepositoryRun(ClientRun):
    inspection: Inspection
    built: Built
    #: The checks that each program is to get.
    checks: dict[Role, list[Check]]
    #: The programs that the checks of the build have found.
    server: list[str] | None = None
    ai: AICommand | None = None
    gui: ClientCommand | None = None
    present: set[Role] = field(default_factory=set)
    cannot_start: set[Role] = field(default_factory=set)


class RepositoryScene(ProcessScene):
    run: RepositoryRun

    async def close(self) -> None:
        """Each check ends what it has started."""
