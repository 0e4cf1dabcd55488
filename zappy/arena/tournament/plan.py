"""A tournament file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from msgspec import Struct, structs

from zappy.arena.intake.entries import MAX_BOTS, fingerprint
from zappy.arena.intake.event_file import EventPlan, Heading, read_event
from zappy.arena.tournament.formats import FORMATS, KNOCKOUT, ROUND_ROBIN, SWISS
from zappy.arena.tournament.free_for_all import FEWEST_TEAMS, FREE_FOR_ALL, USUAL_TEAMS
from zappy.base.errors import UserError
from zappy.base.settings import Setting, values_from_table


class Stage(Struct, frozen=True, kw_only=True):
    format: Annotated[str, Setting("", choices=(*FORMATS, FREE_FOR_ALL))] = ROUND_ROBIN
    #: All the games are played, or only until one bot has most of them. With neither, a meeting
    #: has a game for each of its bots, so that each has every side once.
    games: Annotated[int | None, Setting("", within=(1, 1000))] = None
    best_of: Annotated[int | None, Setting("", within=(1, 99))] = None
    rounds: Annotated[int | None, Setting("", within=(1, 100))] = None
    top: Annotated[int | None, Setting("", within=(2, MAX_BOTS))] = None
    teams: Annotated[int, Setting("", within=(FEWEST_TEAMS, 32))] = USUAL_TEAMS


@dataclass(frozen=True)
class Plan(EventPlan):
    """What a tournament's file asks for."""

    stages: list[Stage]
    #: The file's own values, like `game_table`.
    stage_tables: list[dict[str, Any]]

    @property
    def fingerprints(self) -> dict[str, str]:
        """A hash for each part that decides the games. Comments, layout and title are left out."""
        # A hand-in is held to its version and its recipe by the store instead.
        bots = [
            entry.name if entry.source else [entry.table, entry.entrant and entry.entrant.kit_text]
            for entry in self.entries.values()
        ]
        parts = (self.heading.seed, self.game_table, bots, self.stage_tables)
        return dict(zip(("seed", "[game]", "bots", "stages"), map(fingerprint, parts), strict=True))


def read_plan(path: Path) -> Plan:
    """Read a tournament's file. A mistake in it raises `UserError`."""
    plan, sections = read_event(path, Heading, ("stage",))
    if len(plan.entries) < 2:
        raise UserError(f"{path}: a tournament needs at least 2 bots, not {len(plan.entries)}")
    tables = sections["stage"] or [{}]
    stages = [_read_stage(each, path, f"stage {number}") for number, each in enumerate(tables, 1)]
    return Plan(**vars(plan), stages=stages, stage_tables=tables)


def _read_stage(table: dict[str, Any], path: Path, section: str) -> Stage:
    stage = Stage(**values_from_table(Stage, table, path, section))
    if stage.games and stage.best_of:
        raise UserError(f"{path}, {section}: give games or best_of, not both")
    if stage.best_of and stage.best_of % 2 == 0:
        raise UserError(f"{path}, {section}: best_of must be odd, not {stage.best_of}")
    if stage.rounds and stage.format not in (SWISS, FREE_FOR_ALL):
        raise UserError(f"{path}, {section}: only a swiss or {FREE_FOR_ALL} stage has rounds")
    if "teams" in table and stage.format != FREE_FOR_ALL:
        raise UserError(f'{path}, {section}: teams needs format = "{FREE_FOR_ALL}"')
    if stage.best_of and stage.format == FREE_FOR_ALL:
        raise UserError(f"{path}, {section}: a {FREE_FOR_ALL} stage takes games, not best_of")
    if stage.format == KNOCKOUT and not (stage.games or stage.best_of):
        return structs.replace(stage, best_of=3)
    return stage
