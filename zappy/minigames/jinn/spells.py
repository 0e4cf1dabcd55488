"""Spells, which are data: the rules know effects, and no spell by its name."""

from typing import Annotated

from msgspec import Meta, Struct

from zappy.minigames.jinn.wire import SpellInfo

_Amount = Annotated[int, Meta(ge=0, le=10_000)]


class Spell(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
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


# The original client knows these names by heart.
STANDARD_SPELLS = (
    Spell(
        name="Sceau de Controle",
        description="Take a cell whose defence is 0",
        cost=1,
        captures=True,
    ),
    Spell(name="Boule de Feu", description="Burn 50 of a cell's defence", cost=5, damage=50),
    Spell(
        name="Rune de Protection",
        description="Raise a cell's maximum defence by 40 for three rounds",
        cost=5,
        duration=3,
        protection=40,
    ),
    Spell(name="Sceau de Vision", description="See a cell's hidden values", cost=1, reveals=True),
)
