"""Chooses a repository's checks, and runs them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Event
from typing import NamedTuple

from twisted.internet.threads import deferToThread

from zappy.checker.catalogue import Check, require_known
from zappy.checker.clients.scene import ClientRunner
from zappy.checker.inspection import ROLE_SEPARATOR, Inspection
from zappy.checker.repository.building import Built, copy_and_build
from zappy.checker.repository.checks import BUILD, REPOSITORY_CHECKS, STARTS
from zappy.checker.repository.scene import RepositoryRun, RepositoryScene
from zappy.checker.roles import checks_of
from zappy.programs.roles import Role


class Selection(NamedTuple):
    own: list[Check]
    by_role: dict[Role, list[Check]]

    def listed(self) -> list[Check]:
        """Return them all, under the ids that the report gives them."""
        by_role = self.by_role.items()
        inner = (
            replace(c, id=f"{role}{ROLE_SEPARATOR}{c.id}") for role, own in by_role for c in own
        )
        return [*self.own, *inner]


def is_own(name: str) -> bool:
    """Return whether it is a check or a group of the repository itself, and not of a program."""
    return any(name in (each.id, each.group) for each in REPOSITORY_CHECKS)


def select(names: Sequence[str], deep: bool) -> Selection:
    """`names` are such as `build`, `ai`, `ai/tcp` and `ai/tcp.pieces`. Raises `UserError`."""
    known = [*(name for each in REPOSITORY_CHECKS for name in (each.id, each.group)), *Role]
    for role in Role:
        own = (name for each in checks_of(role, deep=True) for name in (each.id, each.group))
        known += [f"{role}{ROLE_SEPARATOR}{name}" for name in own]
    require_known(names, known)
    by_role = {}
    for role in Role:
        prefix = f"{role}{ROLE_SEPARATOR}"
        if not names or {role, STARTS.name, f"{STARTS.name}.{role}"} & set(names):
            by_role[role] = checks_of(role, deep=deep)
        elif inner := [name.removeprefix(prefix) for name in names if name.startswith(prefix)]:
            by_role[role] = checks_of(role, inner, deep)
    wanted = {*names, *(f"{group.name}.{role}" for group in (BUILD, STARTS) for role in by_role)}
    own_checks = [each for each in REPOSITORY_CHECKS if not names or wanted & {each.id, each.group}]
    return Selection(own_checks, by_role)


async def check_repository(
    inspection: Inspection,
    place: str,
    selection: Selection,
    left_out: list[Path],
) -> None:
    """Check a folder, an archive or a git URL."""
    reactor, stop = inspection.reactor, Event()
    reactor.addSystemEventTrigger("before", "shutdown", stop.set)

    def show_step(text: str) -> None:
        reactor.callFromThread(inspection.on_progress, f"The repository: {text}")

    built = await deferToThread(
        copy_and_build, place, inspection.scratch, left_out, stop, show_step
    )
    await check_built(inspection, built, selection)


async def check_built(inspection: Inspection, built: Built, selection: Selection) -> None:
    inspection.copy = built.folder
    run = RepositoryRun(inspection.reactor, inspection.game, inspection, built, selection.by_role)
    # Playing together needs all the programs, whichever checks of the build were chosen.
    implied = BUILD.checks if any(each.group == "together" for each in selection.own) else []
    scenes = partial(RepositoryScene, run)
    await inspection.add(
        None, ClientRunner(run, scenes, 1, selection.own, implied, inspection.on_progress), run
    )
