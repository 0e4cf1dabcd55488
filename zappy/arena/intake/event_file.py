"""What the files of a tournament and of a ladder have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from msgspec import Struct

from zappy.arena.intake.entries import Entry, HandIn, read_entries
from zappy.arena.match.job import MatchRules
from zappy.base.errors import UserError
from zappy.base.settings import MAX_SEED, Setting, read_toml, values_from_table
from zappy.base.text import suggestion


class Heading(Struct, frozen=True, kw_only=True):
    """The keys at the top of the file."""

    name: Annotated[str, Setting("")] = "Zappy tournament"
    seed: Annotated[int, Setting("", within=(0, MAX_SEED))] = 0
    #: Whether pages may show what the bots print.
    publish_output: Annotated[bool, Setting("")] = False


@dataclass(frozen=True)
class EventPlan:
    """What a tournament's or a ladder's file asks for."""

    file: Path
    heading: Heading
    rules: MatchRules
    entries: dict[str, Entry]
    #: The keys of [game] that can change a result. They are the file's own values, so that a
    #: default added by a later release is no change.
    game_table: dict[str, Any]


def read_event(
    path: Path, heading: type[Heading], own_sections: tuple[str, ...] = ()
) -> tuple[EventPlan, dict[str, list[dict[str, Any]]]]:
    """Return the plan, and the tables of each `[[section]]`. A mistake raises `UserError`."""
    top = read_toml(path)
    game = top.pop("game", {})
    sections = {key: top.pop(key, []) for key in ("bot", "bots", *own_sections)}
    for key, tables in sections.items():
        if not (isinstance(tables, list) and all(isinstance(each, dict) for each in tables)):
            raise UserError(f"{path}: begin each {key} with [[{key}]], in double brackets")
    if not isinstance(game, dict):
        raise UserError(f"{path}: write the game's settings under [game]")
    for key, value in top.items():
        if key in (*HandIn.__struct_fields__, "sources"):
            raise UserError(f"{path}: {key} belongs under [[bot]] or [[bots]]")
        if isinstance(value, dict | list):
            known = ", ".join(f"[[{name}]]" for name in sections)
            raise UserError(f"{path}: unknown section {key!r}; there are [game], {known}")
        if key in MatchRules.__struct_fields__:
            raise UserError(f"{path}: {key} belongs under [game]")
    for key in game.keys() & set(heading.__struct_fields__):
        raise UserError(f"{path}: {key} belongs at the top, before [game]")
    plan = EventPlan(
        path,
        heading(**values_from_table(heading, top, path)),
        MatchRules(**values_from_table(MatchRules, game, path, "[game]")),
        read_entries(sections["bot"], sections["bots"], path),
        {key: value for key, value in game.items() if key.replace("-", "_") != "max_record"},
    )
    return plan, sections


def entries_named(plan: EventPlan, names: Sequence[str]) -> list[Entry]:
    """Return the entries of these names, or all. A part of a name will do if only one has it."""
    chosen = {}
    for name in names:
        fitting = [name] if name in plan.entries else [e for e in plan.entries if name in e]
        if not fitting:
            raise UserError(f"{plan.file} has no bot {name!r}{suggestion(name, plan.entries)}")
        if fitting[1:]:
            raise UserError(f"{name!r} fits several bots, such as {' and '.join(fitting[:2])}")
        chosen[fitting[0]] = plan.entries[fitting[0]]
    return list((chosen or plan.entries).values())
