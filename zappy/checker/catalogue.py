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
from zappy.checker.stage.scene import CheckScene
from zappy.checker.stage.watcher import Watcher, watch
from zappy.checker.target import Setup
from zappy.checker.verdicts import Area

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
    #: Once the checks that it names have their verdicts, since it takes long and adapts to them.
    LATE = auto()
    #: At the end. It plays nothing, and judges what was seen under all the others.
    LAST = auto()


@dataclass(frozen=True)
class Check:
    """One rule, the function that tests it, and what the runner must know to run that."""

    id: str
    group: str
    rule: str
    body: Body
    area: Area
    #: Checks whose failure could make this one's untrue, and so blocks it.
    needs: tuple[str, ...]
    #: Checks whose failure may keep its scene from being set, and casts no doubt on a fault.
    staging: tuple[str, ...]
    #: Checks whose failure leaves this one's true, and most likely has the same cause.
    like: tuple[str, ...]
    #: For a late check: others that it waits for, to keep clear of what they find. `group.*`
    #: stands for all the usual ones of a group.
    after: tuple[str, ...]
    #: Checks of one group, setup and lane share a server and run in turn. Others run meanwhile.
    setup: Setup
    lane: str
    #: Whether it needs a server that the checker has started.
    needs_start: bool
    #: About how long it takes, in units of game time.
    units: int
    phase: Phase
    #: Whether a fault counts only if it comes again while few other servers run.
    needs_quiet: bool
    #: Whether it tries to harm the server, so that a crash at its next plain command is its own.
    provokes: bool

    def waits_for(self, other: "Check") -> bool:
        is_in_group = f"{other.group}.*" in self.after and other.phase is Phase.USUAL
        return is_in_group or other.id in self.after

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
        like: str = "",
        staging: str = "",
        area: Area = Area.RULES,
        provokes: bool = False,
    ) -> None:
        """The arguments after `name` hold for each of its checks."""
        self.name = name
        self.checks: list[Check] = []
        self._provokes = provokes
        self._setup, self._needs, self._needs_start = setup, needs, needs_start
        self._phase, self._like, self._staging, self._area = phase, like, staging, area

    def check(
        self,
        needs: str = "",
        *,
        staging: str = "",
        like: str = "",
        after: str = "",
        setup: Setup | None = None,
        lane: str = "",
        needs_start: bool = False,
        units: int = 50,
        phase: Phase | None = None,
        area: Area | None = None,
        needs_quiet: bool = False,
    ) -> Callable[[Body], Body]:
        """Ids stand between spaces; those of this group may go without its name."""

        def declare(body: Body) -> Body:
            own_id = f"{self.name}.{body.__name__.strip('_').replace('_', '-')}"

            def ids(names: str) -> tuple[str, ...]:
                whole = (name if "." in name else f"{self.name}.{name}" for name in names.split())
                return tuple(each for each in dict.fromkeys(whole) if each != own_id)

            self.checks.append(
                Check(
                    id=own_id,
                    group=self.name,
                    rule=" ".join((inspect.getdoc(body) or "").split()),
                    body=body,
                    area=area or self._area,
                    needs=ids(f"{needs} {self._needs}"),
                    staging=ids(f"{staging} {self._staging}"),
                    like=ids(f"{self._like} {like}"),
                    after=ids(after),
                    setup=setup or self._setup,
                    lane=lane,
                    needs_start=needs_start or self._needs_start,
                    units=units,
                    phase=phase or self._phase,
                    needs_quiet=needs_quiet,
                    provokes=self._provokes,
                )
            )
            return body

        return declare
