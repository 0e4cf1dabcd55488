"""Spells, which are data: the rules know effects, and no spell by its name.

There are four standard spells, and a TOML file can add more.
"""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct, ValidationError, convert

from zappy.base.errors import UserError
from zappy.base.settings import read_toml
from zappy.base.text import suggestion
from zappy.minigames.jinn.wire import AFFINITIES, SpellInfo, is_name

# The original client knows these names by heart.
SEAL = "Sceau de Controle"
FIREBALL = "Boule de Feu"
VISION = "Sceau de Vision"
#: No message tells it, so our clients take it from here.
FIREBALL_DAMAGE = 50
# The catalogue is one message, which must fit in a client's decoder.
MAX_ADDED_SPELLS = 60

_Amount = Annotated[int, Meta(ge=0, le=10_000)]


class Spell(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One spell: its price, its reach and its effects. The fields are a spell file's keys."""

    name: Annotated[str, Meta(max_length=64)]
    description: Annotated[str, Meta(max_length=160)] = "No description"
    elite: bool = False
    #: Mana per cell of distance.
    cost: _Amount
    #: In round ends.
    duration: Annotated[int, Meta(ge=0, le=100)] = 0
    range: _Amount = 5
    max_targets: Annotated[int, Meta(ge=1, le=100)] = 1
    success: Annotated[int, Meta(ge=0, le=100)] = 100
    #: One of `AFFINITIES`. A caster who has it adds their level to `success`.
    element: str | None = None

    # The effects, in the order in which they apply.
    damage: _Amount = 0
    #: Added to the maximum defence while the spell lasts.
    protection: _Amount = 0
    damage_per_round: _Amount = 0
    repair: _Amount = 0
    captures: bool = False
    reveals: bool = False

    @property
    def info(self) -> SpellInfo:
        numbers = (self.cost, self.duration, self.range, self.max_targets, self.success)
        return SpellInfo(self.name, self.description, self.elite, *numbers)


STANDARD_SPELLS = (
    Spell(name=SEAL, description="Take a cell whose defence is 0", cost=1, captures=True),
    Spell(name=FIREBALL, description="Burn 50 of a cell's defence", cost=5, damage=FIREBALL_DAMAGE),
    Spell(
        name="Rune de Protection",
        description="Raise a cell's maximum defence by 40 for three rounds",
        cost=5,
        duration=3,
        protection=40,
    ),
    Spell(name=VISION, description="See a cell's hidden values", cost=1, reveals=True),
)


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
        spell = convert(entry, Spell)
    except ValidationError as error:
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
        effects = "damage, protection, damage_per_round, repair, captures or reveals"
        raise ValueError(f"it does nothing; give {effects}")
    return spell
