"""How checks are declared.

A check is an async function under `@GROUP.check`. Its name makes its id, and its docstring is the
rule that the report shows. It returns to pass, calls `scene.note` for a harmless variation, and
raises `Fault` to fail.

The types of its parameters say what it is handed, in their order: the `CheckScene`, an `AIClient`
that has joined the first team, or a `Watcher`, which is a new GUI.
"""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import Enum, auto

from zappy.checker.stage.player import AIClient, join
from zappy.checker.stage.scene import CheckScene, Run
from zappy.checker.stage.watcher import Watcher, watch
from zappy.checker.target import Setup

Body = Callable[..., Awaitable[None]]

_USUAL_SETUP = Setup()
_CLIENTS: dict[type, Callable[[CheckScene], Awaitable[object]]] = {AIClient: join, Watcher: watch}


class Phase(Enum):
    """When a check runs."""

    #: Alone, before all others. If it fails, no client gets anywhere, so it blocks them all.
    GATE = auto()
    #: Alone, before the usual ones.
    EARLY = auto()
    USUAL = auto()
    #: After the usual ones, since it takes long. It is repeated with its whole lane.
    LONG = auto()
    #: At the end, to judge those crashes in `Run.crashes` that no other failure shows.
    LAST = auto()


@dataclass(frozen=True)
class Check:
    """One rule, the function that tests it, and what the runner must know to run that."""

    id: str
    group: str
    rule: str
    body: Body
    #: Checks whose failure would explain this one's.
    needs: tuple[str, ...]
    #: Checks of one group, setup and lane share a server and run in turn. Others run meanwhile.
    setup: Setup
    lane: str
    #: Whether it needs a server that the checker has started.
    needs_start: bool
    #: About how long it takes, in units of game time.
    units: int
    phase: Phase
    #: For an early check: has the others keep clear of the fault that it has found. Its own faults
    #: then name the cause of a crash, and explain none of the others'.
    work_round: Callable[[Run], None] | None

    async def run(self, scene: CheckScene) -> None:
        kinds = [each.annotation for each in inspect.signature(self.body).parameters.values()]
        await self.body(*[scene if k is CheckScene else await _CLIENTS[k](scene) for k in kinds])


class Group:
    """The checks of one topic. `check` is the decorator that declares one."""

    def __init__(
        self,
        name: str,
        setup: Setup = _USUAL_SETUP,
        needs: str = "",
        needs_start: bool = False,
        phase: Phase = Phase.USUAL,
    ) -> None:
        """The arguments after `name` hold for each of its checks."""
        self.name = name
        self.checks: list[Check] = []
        self._setup, self._needs, self._needs_start = setup, needs, needs_start
        self._phase = phase

    def check(
        self,
        needs: str = "",
        *,
        setup: Setup | None = None,
        lane: str = "",
        needs_start: bool = False,
        units: int = 50,
        phase: Phase | None = None,
        work_round: Callable[[Run], None] | None = None,
    ) -> Callable[[Body], Body]:
        """`needs` has ids between spaces; those of this group may go without its name."""

        def declare(body: Body) -> Body:
            own_id = f"{self.name}.{body.__name__.strip('_').replace('_', '-')}"
            names = f"{needs} {self._needs}".split()
            ids = [name if "." in name else f"{self.name}.{name}" for name in names]
            self.checks.append(
                Check(
                    id=own_id,
                    group=self.name,
                    rule=" ".join((inspect.getdoc(body) or "").split()),
                    body=body,
                    needs=tuple(each for each in ids if each != own_id),
                    setup=setup or self._setup,
                    lane=lane,
                    needs_start=needs_start or self._needs_start,
                    units=units,
                    phase=phase or self._phase,
                    work_round=work_round,
                )
            )
            return body

        return declare
