"""Every check, by group, in the order of the report."""

from collections.abc import Sequence

from zappy.checker.catalogue import Check, Phase, choose
from zappy.checker.server.checks.always import ALWAYS
from zappy.checker.server.checks.deep.game import DEEP
from zappy.checker.server.checks.play import (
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
from zappy.checker.server.checks.protocol import (
    flags,
    framing,
    gui_rituals,
    handshake,
    queue,
    timing,
    upkeep,
)
from zappy.checker.server.checks.random_play.checks import RANDOM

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
    # A whole game is more than the bots' own: its rituals and its victory are in `levels`.
    names = [*names, *[levels.LEVELS.name] * (DEEP.name in names)]
    chosen = choose(ALL_CHECKS, names) if names else USUAL_CHECKS
    wanted = {check.id for check in chosen + (DEEP.checks if deep else [])}
    return [check for check in ALL_CHECKS if check.id in wanted]
