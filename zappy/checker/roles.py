"""Tells which kind of program a command starts, and which checks that gets."""

from collections.abc import Sequence
from pathlib import PurePath

from zappy.bots.strategies import STRATEGIES
from zappy.checker.catalogue import Check, Phase, choose
from zappy.programs.roles import Role, roles_named_in


def role_of(command: Sequence[str]) -> Role | None:
    """Return the role that a command's files are named after, or else their folders."""
    if any("{teams}" in word for word in command):
        return Role.SERVER
    is_one_bot = len(command) == 1 and (command[0] in STRATEGIES or command[0].endswith(".toml"))
    if is_one_bot or any("{team}" in word for word in command):
        return Role.AI
    paths = [PurePath(word) for word in command if not word.startswith("-")]
    # The folders above an absolute path are the user's, and say nothing about the program.
    folders = [name for path in paths if not path.is_absolute() for name in path.parts[-2::-1]]
    for name in (*(path.name for path in paths), *folders):
        if named := roles_named_in(name):
            return named[0]
    return None


def checks_of(role: Role, names: Sequence[str] = (), deep: bool = False) -> list[Check]:
    """Return the role's checks with these ids or groups; without any, all. Raises `UserError`."""
    # Each set takes a while to import, and most runs need only one.
    if role is Role.SERVER:
        from zappy.checker.server.checks import select

        return select(names, deep)
    if role is Role.AI:
        from zappy.checker.ai.checks import AI_CHECKS

        return _with_something_to_judge(AI_CHECKS, names)
    from zappy.checker.gui.checks import GUI_CHECKS

    return _with_something_to_judge(GUI_CHECKS, names)


def _with_something_to_judge(checks: Sequence[Check], names: Sequence[str]) -> list[Check]:
    """Checks that only judge what the others have seen cannot run without those."""
    chosen = choose(checks, names)
    return list(checks) if all(each.phase is Phase.LAST for each in chosen) else chosen


def implied_checks_of(role: Role) -> list[Check]:
    """Return those that run with any others, to prepare them or to judge what they have seen."""
    phases = (Phase.LAST,) if role is Role.SERVER else (Phase.GATE, Phase.LAST)
    return [each for each in checks_of(role) if each.phase in phases]
