"""How checks are declared.

A check is an async function under `@GROUP.check`. Its name makes its id, and its docstring is the
rule that the report shows. It returns to pass, calls `scene.note` for a harmless variation, and
raises `Fault` to fail.

A check is handed its scene. For a server, the types of its parameters say what it is handed, in
their order: the `ServerScene`, an `AIClient` that has joined the first team, or a `Watcher`, which
is a new GUI.
"""

import inspect
from collections.abc import Awaitable, Callable, Hashable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from zappy.base.errors import UserError
from zappy.base.text import suggestion
from zappy.checker.verdicts import Area

Body = Callable[..., Awaitable[None]]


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
    #: Checks of one group, setup and lane share a scene and run in turn. Others run meanwhile.
    #: The setup is what a server is started with; None for the usual one.
    setup: Hashable
    lane: str
    #: Whether it needs a server that the checker has started.
    needs_start: bool
    #: About how long it takes, in units of game time.
    units: int
    phase: Phase
    #: Whether a fault counts only if it comes again while few other programs run.
    needs_quiet: bool
    #: Whether it tries to harm the server, so that trouble at its next plain command is its own.
    provokes: bool

    def waits_for(self, other: "Check") -> bool:
        is_in_group = f"{other.group}.*" in self.after and other.phase is Phase.USUAL
        return is_in_group or other.id in self.after


class Group:
    """The checks of one topic. `check` is the decorator that declares one."""

    def __init__(
        self,
        name: str,
        setup: Hashable = None,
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
        setup: Hashable = None,
        lane: str = "",
        needs_start: bool = False,
        units: int = 50,
        phase: Phase | None = None,
        area: Area | None = None,
        needs_quiet: bool = False,
        provokes: bool | None = None,
        name: str = "",
        rule: str = "",
    ) -> Callable[[Body], Body]:
        """Ids stand between spaces; those of this group may go without its name.

        `name` and `rule` replace the function's own, where one function makes several checks.
        """

        def declare(body: Body) -> Body:
            own_id = f"{self.name}.{name or body.__name__.strip('_').replace('_', '-')}"

            def ids(names: str) -> tuple[str, ...]:
                whole = (each if "." in each else f"{self.name}.{each}" for each in names.split())
                return tuple(each for each in dict.fromkeys(whole) if each != own_id)

            self.checks.append(
                Check(
                    id=own_id,
                    group=self.name,
                    rule=rule or " ".join((inspect.getdoc(body) or "").split()),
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
                    provokes=self._provokes if provokes is None else provokes,
                )
            )
            return body

        return declare


def choose(checks: Sequence[Check], names: Sequence[str]) -> list[Check]:
    """Return the checks with these ids or groups; without any, all. Raises `UserError`."""
    require_known(names, [name for check in checks for name in (check.id, check.group)])
    return [each for each in checks if not names or each.id in names or each.group in names]


def require_known(names: Sequence[str], known: Sequence[str]) -> None:
    """Raise `UserError` for a name that `--only` cannot take."""
    for name in names:
        if name not in known:
            hint = suggestion(name, known) or " (see --list)"
            raise UserError(f"there is no check or group {name!r}{hint}")
