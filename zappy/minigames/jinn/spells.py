"""Spells, which are data: the rules know effects, and no spell by its name."""

from typing import Annotated

from msgspec import Meta, Struct

from zappy.minigames.jinn.wire import SpellInfo

# The original client knows these names by heart.
SEAL = "Sceau de Controle"
FIREBALL = "Boule de Feu"
VISION = "Sceau de Vision"
#: No message tells it, so our clients take it from here.
FIREBALL_DAMAGE = 50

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
