"""Every check, by group, in the order of the report."""

from collections.abc import Sequence

from zappy.base.errors import UserError
from zappy.base.text import suggestion
from zappy.checker.catalogue import Check
from zappy.checker.checks.deep.game import DEEP
from zappy.checker.checks.play import commands, eggs, eject, hunger, look, resources, rituals, sound
from zappy.checker.checks.protocol import (
    flags,
    framing,
    gui_events,
    handshake,
    queue,
    robustness,
    timing,
)

GROUPS = (
    flags.FLAGS,
    handshake.HANDSHAKE,
    framing.FRAMING,
    queue.QUEUE,
    timing.TIMING,
    commands.COMMANDS,
    look.LOOK,
    sound.SOUND,
    eject.EJECT,
    eggs.EGGS,
    hunger.HUNGER,
    rituals.RITUALS,
    resources.RESOURCES,
    gui_events.GUI,
    robustness.ROBUSTNESS,
)
USUAL_CHECKS = [check for group in GROUPS for check in group.checks]
ALL_CHECKS = [*USUAL_CHECKS, *DEEP.checks]


def select(names: Sequence[str], deep: bool = False) -> list[Check]:
    """Return the checks with these ids or groups; without any, all. Raises `UserError`."""
    known = [name for check in ALL_CHECKS for name in (check.id, check.group)]
    for name in names:
        if name not in known:
            hint = suggestion(name, known) or " (see --list)"
            raise UserError(f"there is no check or group {name!r}{hint}")
    chosen = [check for check in ALL_CHECKS if check.id in names or check.group in names]
    wanted = {check.id for check in (chosen or USUAL_CHECKS) + (DEEP.checks if deep else [])}
    return [check for check in ALL_CHECKS if check.id in wanted]
