"""Reads the spells that a TOML file adds to the standard four."""

from pathlib import Path

import msgspec

from zappy.base.errors import UserError
from zappy.base.settings import read_toml
from zappy.base.text import suggestion
from zappy.minigames.jinn.spells import STANDARD_SPELLS, Spell
from zappy.minigames.jinn.wire import AFFINITIES, is_name

# The catalogue is one message, which must fit in a client's decoder.
MAX_ADDED_SPELLS = 60


def read_catalogue(path: Path) -> tuple[Spell, ...]:
    """Return the standard spells, then the file's. Raises `UserError` if the file is wrong."""
    table = read_toml(path)
    entries = table.pop("spell", None)
    if table or not isinstance(entries, list):
        found = f", but found {next(iter(table))!r}" if table else ""
        raise UserError(f"{path}: each spell must start with a [[spell]] line{found}")
    if len(entries) > MAX_ADDED_SPELLS:
        raise UserError(f"{path} has more than {MAX_ADDED_SPELLS} spells")
    catalogue = {spell.name: spell for spell in STANDARD_SPELLS}
    for number, entry in enumerate(entries, 1):
        try:
            spell = _spell(entry)
            if spell.name in catalogue:
                raise ValueError(f"there is already a spell named {spell.name!r}")
        except ValueError as error:
            raise UserError(f"{path}, spell {number}: {error}") from None
        catalogue[spell.name] = spell
    return tuple(catalogue.values())


def _spell(entry: object) -> Spell:
    known = Spell.__struct_fields__
    for key in entry if isinstance(entry, dict) else ():
        if key not in known:
            raise ValueError(f"unknown key {key!r}{suggestion(key.lower(), known)}")
    try:
        spell = msgspec.convert(entry, Spell)
    except msgspec.ValidationError as error:
        raise ValueError(str(error).replace("`$.", "`")) from None
    for key, text in (("name", spell.name), ("description", spell.description)):
        if not is_name(text):
            raise ValueError(f"{key} must be printable text without ; or #, not {text!r}")
    if spell.element not in (None, *AFFINITIES):
        raise ValueError(f"element must be one of {', '.join(AFFINITIES)}, not {spell.element!r}")
    lasting = bool(spell.protection or spell.damage_per_round)
    if lasting != bool(spell.duration):
        raise ValueError("a duration goes with protection or damage_per_round; give both or none")
    if not (lasting or spell.damage or spell.repair or spell.captures or spell.reveals):
        raise ValueError(
            "it does nothing; give damage, protection, damage_per_round, repair, captures "
            "or reveals"
        )
    return spell
