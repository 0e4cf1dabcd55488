"""How checks are declared.

A check is an async function of a `Scene` under `@GROUP.check`. Its name makes its id, and its
docstring is the rule that the report shows. It returns to pass, calls `scene.note` for a harmless
variation, and raises `Fault` to fail.
"""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from zappy.checker.stage.scene import Scene
from zappy.checker.target import Setup

Body = Callable[[Scene], Awaitable[None]]

_USUAL_SETUP = Setup()


@dataclass(frozen=True)
class Check:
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
    #: Whether it takes so long that it waits for the others, and is repeated with its whole lane.
    is_long: bool


class Group:
    def __init__(
        self,
        name: str,
        setup: Setup = _USUAL_SETUP,
        needs: str = "",
        needs_start: bool = False,
        is_long: bool = False,
    ) -> None:
        """The arguments after `name` hold for each of its checks."""
        self.name = name
        self.checks: list[Check] = []
        self._setup, self._needs, self._needs_start = setup, needs, needs_start
        self._is_long = is_long

    def check(
        self,
        needs: str = "",
        *,
        setup: Setup | None = None,
        lane: str = "",
        needs_start: bool = False,
        units: int = 50,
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
                    is_long=self._is_long,
                )
            )
            return body

        return declare
