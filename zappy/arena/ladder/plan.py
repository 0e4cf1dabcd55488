"""A ladder's file."""

from pathlib import Path
from typing import Annotated, NamedTuple

from zappy.arena.intake.entries import Entry
from zappy.arena.intake.event_file import EventFile, Heading
from zappy.arena.match.job import MatchRules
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


class LadderPlan(NamedTuple):
    heading: LadderHeading
    rules: MatchRules
    entries: dict[str, Entry]
    #: The keys of [game] that decide a game, as the file has them.
    game_table: dict[str, object]
    file: Path


def read_ladder(path: Path) -> LadderPlan:
    """Raises `UserError`."""
    file = EventFile(path)
    plan = LadderPlan(
        file.heading(LadderHeading), file.rules(), file.entries(), file.deciding_keys, path
    )
    if not plan.entries:
        raise UserError(f"{path}: a ladder needs a [[bot]] or a [[bots]] section")
    return plan
