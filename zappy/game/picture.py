"""A world as an onlooker knows it: a snapshot, kept current by folding events into it."""

from typing import Self

from msgspec import Struct, structs

from zappy.game import events as ev
from zappy.game.resources import Stock
from zappy.game.view import Egg, Figure, WorldView


class Picture(Struct):
    """A `WorldView` that needs no engine."""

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

    @classmethod
    def of(cls, world: WorldView) -> Self:
        return cls(
            world.width,
            world.height,
            world.frequency,
            world.lists_reversed,
            list(world.team_names),
            list(world.stocks),
            {number: portrait(player) for number, player in world.players.items()},
            dict(world.eggs),
            world.winner,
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
            case ev.LevelChanged():
                self.players[event.player].level = event.level
            case ev.Joined(_, number, team, x, y, facing, level, inventory, egg):
                self.players[number] = Figure(number, team, x, y, facing, level, inventory)
                self.eggs.pop(egg, None)
            case ev.Gone():
                del self.players[event.player]
                if event.unclaimed:
                    self.eggs.pop(event.player, None)
            case ev.Hatched(_, number, team, x, y, facing, inventory):
                self.players[number] = Figure(number, team, x, y, facing, 1, inventory)
                self.eggs[number] = structs.replace(self.eggs[number], hatched=True)
            case ev.EggLaid(_, number, team, parent, x, y):
                self.eggs[number] = Egg(number, team, parent, x, y)
            case ev.EggBroken():
                del self.eggs[event.egg]
            case ev.FrequencyChanged():
                self.frequency = event.frequency
            case ev.GameOver():
                self.winner = event.winner


def portrait(player: Figure) -> Figure:
    """A copy that later moves leave alone."""
    return Figure(
        player.id, player.team, player.x, player.y, player.facing, player.level, player.inventory
    )
