"""A tournament file."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from msgspec import Struct, structs

from zappy.arena.entrant import Entrant, from_table
from zappy.arena.formats import FORMATS, KNOCKOUT
from zappy.arena.job import MatchRules
from zappy.net.errors import UserError
from zappy.net.files import read_toml
from zappy.net.settings import MAX_SEED, Setting, values_from_table

MAX_BOTS = 512


class _Heading(Struct, kw_only=True):
    name: Annotated[str, Setting("")] = "Zappy tournament"
    seed: Annotated[int, Setting("", within=(0, MAX_SEED))] = 0


class Stage(Struct, frozen=True, kw_only=True):
    format: Annotated[str, Setting("", choices=tuple(FORMATS))] = "round-robin"
    #: One of these two: all the games are played, or only until one bot has most of them.
    games: Annotated[int | None, Setting("", within=(1, 1000))] = None
    best_of: Annotated[int | None, Setting("", within=(1, 99))] = None
    rounds: Annotated[int | None, Setting("", within=(1, 100))] = None
    top: Annotated[int | None, Setting("", within=(2, MAX_BOTS))] = None


@dataclass(frozen=True)
class Plan:
    name: str
    seed: int
    rules: MatchRules
    entrants: dict[str, Entrant]
    stages: list[Stage]
    #: A hash for each part that decides the games. Comments, layout and the title are left out.
    fingerprints: dict[str, str]


def read_plan(path: Path) -> Plan:
    """Raises `UserError`."""
    table = read_toml(path)
    game = table.pop("game", {})
    bots, stages = _tables(table, "bot", path), _tables(table, "stage", path) or [{}]
    if not isinstance(game, dict):
        raise UserError(f"{path}: write the game's settings under [game]")
    for key, value in table.items():
        if isinstance(value, dict | list):
            raise UserError(
                f"{path}: unknown section {key!r}; there are [game], [[bot]] and [[stage]]"
            )
    for key in table.keys() & set(MatchRules.__struct_fields__):
        raise UserError(f"{path}: {key} belongs under [game]")
    for key in game.keys() & set(_Heading.__struct_fields__):
        raise UserError(f"{path}: {key} belongs at the top, before [game]")
    heading = _Heading(**values_from_table(_Heading, table, path))
    rules = MatchRules(**values_from_table(MatchRules, game, path, "[game]"))
    if not 2 <= len(bots) <= MAX_BOTS:
        raise UserError(
            f"{path}: a tournament needs from 2 to {MAX_BOTS} [[bot]] sections, not {len(bots)}"
        )
    entrants: dict[str, Entrant] = {}
    described = []
    for number, bot in enumerate(bots, 1):
        entrant, description = _read_bot(bot, path, f"bot {number}")
        if entrants.setdefault(entrant.name, entrant) is not entrant:
            raise UserError(
                f"{path}, bot {number}: the name {entrant.name!r} is taken; set another name"
            )
        described.append([description, entrant.source])
    read_stages = [
        _read_stage(each, path, f"stage {number}") for number, each in enumerate(stages, 1)
    ]
    # The file's own values, so that a default added by a later release is no change.
    parts = {"seed": heading.seed, "[game]": game, "bots": described, "stages": stages}
    fingerprints = {
        name: hashlib.sha256(json.dumps(part, sort_keys=True, default=str).encode()).hexdigest()
        for name, part in parts.items()
    }
    return Plan(heading.name, heading.seed, rules, entrants, read_stages, fingerprints)


def _tables(table: dict[str, Any], key: str, path: Path) -> list[dict[str, Any]]:
    tables = table.pop(key, [])
    if not (isinstance(tables, list) and all(isinstance(each, dict) for each in tables)):
        raise UserError(f"{path}: begin each {key} with [[{key}]], in double brackets")
    return tables


def _read_bot(table: dict[str, Any], path: Path, section: str) -> tuple[Entrant, object]:
    if "manifest" not in table:
        return from_table(table, path, section), table
    if table.keys() - {"manifest", "name"} or not isinstance(table["manifest"], str):
        raise UserError(
            f"{path}, {section}: manifest is a file's path, and only name can stand beside it"
        )
    manifest = path.parent / table["manifest"]
    merged = read_toml(manifest) | {key: table[key] for key in table.keys() & {"name"}}
    return from_table(merged, manifest), merged


def _read_stage(table: dict[str, Any], path: Path, section: str) -> Stage:
    stage = Stage(**values_from_table(Stage, table, path, section))
    if stage.games and stage.best_of:
        raise UserError(f"{path}, {section}: give games or best_of, not both")
    if stage.best_of and stage.best_of % 2 == 0:
        raise UserError(f"{path}, {section}: best_of must be odd, not {stage.best_of}")
    if stage.rounds and stage.format != "swiss":
        raise UserError(f"{path}, {section}: only a swiss stage has rounds")
    if stage.games or stage.best_of:
        return stage
    return (
        structs.replace(stage, best_of=3)
        if stage.format == KNOCKOUT
        else structs.replace(stage, games=2)
    )
