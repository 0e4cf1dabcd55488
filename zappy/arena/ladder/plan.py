"""A ladder's file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from zappy.arena.intake.event_file import EventPlan, Heading, read_event
from zappy.base.errors import UserError
from zappy.base.settings import Setting

MOST_GAMES_A_RUN = 100_000


class LadderHeading(Heading, frozen=True, kw_only=True):
    name: Annotated[str, Setting("")] = "Zappy ladder"
    #: For each run.
    games: Annotated[int, Setting("", within=(0, MOST_GAMES_A_RUN))] = 20
    #: Older games are forgotten, and no longer count.
    keep_games: Annotated[int, Setting("", within=(1, 100_000))] = 5000
    #: In MiB. The oldest games' replays and output are removed first.
    max_replays: Annotated[int, Setting("", within=(0, 10**7))] = 500


@dataclass(frozen=True)
class LadderPlan(EventPlan):
    heading: LadderHeading


def read_ladder(path: Path) -> LadderPlan:
    """Read a ladder's file. A mistake in it raises `UserError`."""
    plan, _ = read_event(path, LadderHeading)
    if not plan.entries:
        raise UserError(f"{path}: a ladder needs a [[bot]] or a [[bots]] section")
    return LadderPlan(**vars(plan))
