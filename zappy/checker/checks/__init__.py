"""Every check, by group, in the order of the report."""

from collections.abc import Sequence

from zappy.base.errors import UserError
from zappy.base.text import suggestion
from zappy.checker.catalogue import Check, Phase
from zappy.checker.checks.always import ALWAYS
from zappy.checker.checks.deep.game import DEEP
from zappy.checker.checks.play import (
    commands,
    eggs,
    eject,
    hunger,
    levels,
    look,
    resources,
    rituals,
    sound,
)
from zappy.checker.checks.protocol import (
    flags,
    framing,
    gui_rituals,
    handshake,
    queue,
    timing,
    upkeep,
)
from zappy.checker.checks.random_play.checks import RANDOM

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
    levels.LEVELS,
    resources.RESOURCES,
    gui_rituals.GUI,
    upkeep.ROBUSTNESS,
    RANDOM,
    ALWAYS,
)
USUAL_CHECKS = [check for group in GROUPS for check in group.checks]
ALL_CHECKS = [*USUAL_CHECKS, *DEEP.checks]
#: These judge the lines of the others, and so run with any of them.
WATCHFUL_CHECKS = [check for check in USUAL_CHECKS if check.phase is Phase.LAST]


def select(names: Sequence[str], deep: bool = False) -> list[Check]:
    """Return the checks with these ids or groups; without any, all. Raises `UserError`."""
    known = [name for check in ALL_CHECKS for name in (check.id, check.group)]
    for name in names:
        if name not in known:
            hint = suggestion(name, known) or " (see --list)"
            raise UserError(f"there is no check or group {name!r}{hint}")
    # A whole game is more than the bots' own: its rituals and its victory are in `levels`.
    names = [*names, *[levels.LEVELS.name] * (DEEP.name in names)]
    chosen = [check for check in ALL_CHECKS if check.id in names or check.group in names]
    wanted = {check.id for check in (chosen or USUAL_CHECKS) + (DEEP.checks if deep else [])}
    return [check for check in ALL_CHECKS if check.id in wanted]
