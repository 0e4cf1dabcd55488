"""A staged game for a bot's unit tests."""

from typing import NamedTuple

from zappy.bots.player import Strategy
from zappy.bots.sight import Items
from zappy.bots.simulation import Simulation
from zappy.game import actions as act
from zappy.game.commands import Reason
from zappy.game.geometry import FACINGS
from zappy.game.narration import EXPLANATIONS, narrate
from zappy.game.operator import check_tile
from zappy.game.resources import Resource
from zappy.game.rules import RULES
from zappy.game.settings import GameSettings
from zappy.wire.dialects import DIALECTS


class PlayerState(NamedTuple):
    team: str
    x: int
    y: int
    #: 1 north, 2 east, 3 south, 4 west.
    facing: int
    level: int
    items: Items


class Scene:
    """A seeded game with no sockets and no waiting. A mistake in staging raises `ValueError`."""

    def __init__(
        self,
        width: int = 10,
        height: int = 10,
        *,
        teams: tuple[str, ...] = ("red", "blue"),
        slots: int = 6,
        rules: str = "reference",
        dialect: str | None = None,
        seed: int = 0,
        bare: bool = False,
    ) -> None:
        """On a `bare` map nothing lies, and nothing grows."""
        for name, known in ((rules, RULES), (dialect, DIALECTS)):
            if name is not None and name not in known:
                raise ValueError(f"{name!r} is none of {', '.join(known)}")
        settings = GameSettings(
            width=width, height=height, teams=teams, slots=slots, rules=rules, seed=seed
        )
        self._simulation = Simulation(settings, DIALECTS[dialect] if dialect else None)
        self._game = self._simulation.game
        #: Joins, refusals, rituals and deaths, in words.
        self.log: list[str] = []
        self._simulation.observers.append(
            lambda events: self.log.extend(filter(None, map(narrate, events)))
        )
        if bare:
            self._game.operate(act.SetRefills(False))
            self._game.world.board.fill([[0] * (width * height)] * len(Resource))

    def add(
        self,
        bot: Strategy,
        team: str = "red",
        *,
        at: tuple[int, int] | None = None,
        facing: int | None = None,
        level: int = 1,
        items: Items | None = None,
    ) -> int:
        """Return the new player's number. Its bot starts with the next `run`."""
        if facing not in (None, *FACINGS):
            raise ValueError(f"facing must be from 1 to 4, not {facing}")
        # A refusal must leave no half-made player behind.
        check = self._game.operator.check_values
        check(act.Teleport(0, *(at or (0, 0))))
        check(act.SetLevel(0, level))
        for resource, amount in enumerate(items or ()):
            check(act.SetInventory(0, Resource(resource), amount))
        number = self._simulation.join(team, bot, level)
        if isinstance(number, Reason):
            raise ValueError(f"{team!r} cannot be joined: {EXPLANATIONS[number]}")
        player = self._game.players[number]
        player.facing = facing or player.facing
        self._game.operate(act.Teleport(number, *(at or (player.x, player.y))))
        self._game.operate(act.SetLevel(number, level))
        for resource, amount in enumerate(items or ()):
            self._game.operate(act.SetInventory(number, Resource(resource), amount))
        return number

    def put(self, x: int, y: int, items: Items) -> None:
        """Replace what lies on a tile."""
        for resource, amount in enumerate(items):
            self._game.operate(act.SetTile(Resource(resource), amount, x, y))

    def kill(self, player: int) -> None:
        self._game.operate(act.Kill(player))

    def run(self, units: int) -> None:
        """Play this long, or until a team wins or nobody is left. A bot's exception comes out."""
        self._simulation.run(units)

    def tile(self, x: int, y: int) -> Items:
        check_tile(self._game.world, x, y)
        return Items(*self._game.world.stock(x, y))

    @property
    def players(self) -> dict[int, PlayerState]:
        """The living, by number."""
        return {
            number: PlayerState(p.team, p.x, p.y, p.facing, p.level, Items(*p.inventory))
            for number, p in self._game.players.items()
        }

    @property
    def units(self) -> int:
        return self._game.units

    @property
    def winner(self) -> str | None:
        return self._game.world.winner
