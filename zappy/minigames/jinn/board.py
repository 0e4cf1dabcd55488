"""Players, cells and lasting spells, and what each player may see of them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from zappy.minigames.jinn.spells import Spell
from zappy.minigames.jinn.wire import CellInfo, EffectInfo, Event, PlayerInfo, Point

DEFENCE = 500
REGENERATION = 100
MANA_YIELD = 1
#: Sent to clients, but no rule uses it.
ATTACK_BONUS = 1


@dataclass(eq=False)
class Wizard:
    name: str
    team: str
    spells: tuple[Spell, ...]
    mana: int
    max_mana: int
    gain: int
    affinity: int
    level: int

    @property
    def alive(self) -> bool:
        return self.mana > 0

    def earn(self, mana: int) -> None:
        # The dead have a maximum of 0, so they stay dead.
        self.mana = min(self.max_mana, self.mana + mana)

    def seen_by(self, viewer: "Wizard") -> PlayerInfo:
        if viewer.team != self.team:
            return PlayerInfo(self.name, self.team)
        private = (self.mana, self.max_mana, self.gain, self.affinity, self.level)
        return PlayerInfo(self.name, self.team, *private)


@dataclass(eq=False)
class Effect:
    id: int
    spell: Spell
    caster: Wizard
    rounds_left: int


@dataclass(eq=False)
class JinnCell:
    x: int
    y: int
    owner: Wizard | None = None
    defence: int = DEFENCE
    #: Oldest first.
    effects: list[Effect] = field(default_factory=list)

    @property
    def max_defence(self) -> int:
        return DEFENCE + sum(effect.spell.protection for effect in self.effects)

    def change_defence(self, change: int) -> None:
        self.defence = max(0, min(self.max_defence, self.defence + change))

    def keep_effects(self, effects: list[Effect]) -> None:
        self.effects = effects
        self.defence = min(self.defence, self.max_defence)

    def seen_by(self, viewer: Wizard, revealed: bool = False) -> CellInfo:
        owner = self.owner.name if self.owner else None
        if viewer is not self.owner and not revealed:
            return CellInfo(self.x, self.y, owner, DEFENCE, base_attack=ATTACK_BONUS)
        defences = (DEFENCE, self.max_defence, self.defence, REGENERATION)
        return CellInfo(self.x, self.y, owner, *defences, MANA_YIELD, ATTACK_BONUS, ATTACK_BONUS)


def distance(origin: Point | None, target: Point) -> int:
    """Return the number of cells that a cast pays for. One without an origin pays for one."""
    return 1 if origin is None else math.ceil(math.dist(origin, target))


class JinnBoard:
    """The cells of one game, with their owners, defences and lasting spells."""

    def __init__(self, width: int, height: int) -> None:
        self.width = width
        self.height = height
        #: In the order of a snapshot.
        self.cells = {(x, y): JinnCell(x, y) for x in range(width) for y in range(height)}

    def on_border(self, cell: JinnCell) -> bool:
        return cell.x in (0, self.width - 1) or cell.y in (0, self.height - 1)

    def count_effects(self, caster: Wizard) -> int:
        return sum(each.caster is caster for cell in self.cells.values() for each in cell.effects)

    def sole_owner(self) -> str | None:
        """The team that owns every cell, if one does."""
        teams = {cell.owner.team if cell.owner else None for cell in self.cells.values()}
        return teams.pop() if len(teams) == 1 else None

    def free(self, player: Wizard) -> None:
        for cell in self.cells.values():
            if cell.owner is player:
                cell.owner = None
            cell.keep_effects([each for each in cell.effects if each.caster is not player])

    def end_round(self) -> None:
        for cell in self.cells.values():
            cell.change_defence(-sum(each.spell.damage_per_round for each in cell.effects))
            cell.change_defence(REGENERATION)
            if cell.owner:
                cell.owner.earn(MANA_YIELD)
            for effect in cell.effects:
                effect.rounds_left -= 1
            cell.keep_effects([each for each in cell.effects if each.rounds_left])

    def seen_by(self, viewer: Wizard) -> Iterator[Event]:
        for (x, y), cell in self.cells.items():
            yield cell.seen_by(viewer)
            for each in reversed(cell.effects):
                if each.caster is viewer:
                    yield EffectInfo(each.spell.name, each.id, viewer.name, each.rounds_left, x, y)
