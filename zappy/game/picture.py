"""A world as an onlooker knows it: a snapshot, kept current by folding events into it."""

from typing import Self

from msgspec import Struct, field, structs

from zappy.game import events as ev
from zappy.game.actions import SetHunger
from zappy.game.resources import Stock
from zappy.game.view import Egg, Figure, WorldView

#: The kinds of event that `Picture.apply` does anything with.
CHANGES = frozenset(
    {ev.Moved, ev.Pushed, ev.TileChanged, ev.InventoryChanged, ev.Ate, ev.LevelChanged}
    | {ev.Joined, ev.Adopted, ev.Hatched, ev.Gone, ev.EggLaid, ev.EggBroken}
    | {ev.RitualStarted, ev.RitualEnded, ev.Operate, ev.FrequencyChanged, ev.GameOver}
)


class Picture(Struct, omit_defaults=True):
    """A `WorldView` that needs no engine: replays, viewers and other people's servers give one.

    `of` copies a world, and `apply` then keeps the copy equal to it, event by event.
    """

    width: int
    height: int
    frequency: int
    lists_reversed: bool
    team_names: list[str]
    #: Column by column.
    stocks: list[Stock]
    players: dict[int, Figure]
    eggs: dict[int, Egg]
    winner: str | None = None
    hunger: bool = True
    meals: dict[int, int] = field(default_factory=dict)
    rituals: list[ev.RitualStarted] = field(default_factory=list)

    @classmethod
    def of(cls, world: WorldView) -> Self:
        return cls(
            world.width,
            world.height,
            world.frequency,
            world.lists_reversed,
            list(world.team_names),
            list(world.stocks),
            {number: figure_of(player) for number, player in world.players.items()},
            dict(world.eggs),
            world.winner,
            world.hunger,
            dict(world.meals),
            list(world.rituals),
        )

    def stock(self, x: int, y: int) -> Stock:
        return self.stocks[x * self.height + y]

    def apply(self, event: ev.Event) -> None:
        match event:
            case ev.Moved():
                figure = self.players[event.player]
                figure.x, figure.y, figure.facing = event.x, event.y, event.facing
            case ev.TileChanged():
                self.stocks[event.x * self.height + event.y] = event.stock
            case ev.InventoryChanged():
                self.players[event.player].inventory = event.inventory
                if type(event) is ev.Ate:
                    self.meals[event.player] = event.time
            case ev.LevelChanged():
                self.players[event.player].level = event.level
            case ev.Joined(_, number, team, x, y, facing, level, inventory, egg):
                self.players[number] = Figure(number, team, x, y, facing, level, inventory)
                self.eggs.pop(egg, None)
                self._note_birth(event)
            case ev.Gone():
                del self.players[event.player]
                self.meals.pop(event.player, None)
                if event.unclaimed:
                    self.eggs.pop(event.player, None)
            case ev.Hatched(_, number, team, x, y, facing, inventory):
                self.players[number] = Figure(number, team, x, y, facing, 1, inventory)
                self.eggs[number] = structs.replace(self.eggs[number], hatched=True)
                self._note_birth(event)
            case ev.EggLaid(_, number, team, parent, x, y):
                self.eggs[number] = Egg(number, team, parent, x, y)
            case ev.EggBroken():
                del self.eggs[event.egg]
            case ev.RitualStarted():
                self.rituals.append(event)
            case ev.RitualEnded() if ritual := self._ritual_ending(event):
                self.rituals.remove(ritual)
            case ev.Operate(time, SetHunger(enabled)) if enabled != self.hunger:
                self.hunger = enabled
                self.meals = dict.fromkeys(self.players if enabled else (), time)
            case ev.FrequencyChanged():
                self.frequency = event.frequency
            case ev.GameOver():
                self.winner = event.winner

    def _ritual_ending(self, end: ev.RitualEnded) -> ev.RitualStarted | None:
        """Return the oldest that fits, since one caller can have several on a tile."""
        key = (end.x, end.y, end.caller)
        return next((each for each in self.rituals if (each.x, each.y, each.caller) == key), None)

    def _note_birth(self, event: ev.Joined | ev.Hatched) -> None:
        if self.hunger:
            # An adopted player keeps the hunger that it had.
            self.meals.setdefault(event.player, event.time)


def figure_of(player: Figure) -> Figure:
    """Return a copy of what can be seen of a player, which later moves leave alone."""
    return Figure(*structs.astuple(player)[: len(Figure.__struct_fields__)])
