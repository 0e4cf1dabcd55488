"""A staged game for a bot's unit tests."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from msgspec import structs

from zappy.base.errors import UserError
from zappy.bots.kit.player import Strategy
from zappy.bots.kit.sight import Items, as_items
from zappy.bots.loading import load_strategy
from zappy.bots.recording import Recording
from zappy.bots.simulation import Simulation
from zappy.game import actions as act
from zappy.game.action_checks import check_tile, check_values
from zappy.game.commands import Reason
from zappy.game.events import Event, Input, Joined
from zappy.game.narration import EXPLANATIONS, narrate
from zappy.game.resources import Resource, describe_stock
from zappy.game.settings import GameSettings
from zappy.game.units import TICKS_PER_UNIT
from zappy.game.values import Value
from zappy.replay.format import MAGIC
from zappy.session.session import Observer, Session
from zappy.wire.dialects import DIALECTS

_COMPASS = {1: "north", 2: "east", 3: "south", 4: "west"}


@dataclass(frozen=True, eq=False)
class PlayerState(Value):
    """A player of a scene, as it was when `Scene.players` was read."""

    team: str
    x: int
    y: int
    #: 1 north, 2 east, 3 south, 4 west.
    facing: int
    level: int
    items: Items


def _amounts(items: Items) -> list[tuple[Resource, int]]:
    if not isinstance(items, Items):
        raise ValueError(f"give Items, such as Items(food=5), not {items!r}")
    return list(zip(Resource, items.amounts, strict=True))


class _Chronicle(Observer):
    """Keeps a scene's story in words, and the inputs from which it can be played again."""

    def __init__(self) -> None:
        self.log: list[str] = []
        self.timeline: list[tuple[int, str]] = []
        self.inputs: list[Input] = []
        #: Where the player who is being added will stand. The game first seats it on an egg.
        self.staged_at: tuple[int, int] | None = None

    def events(self, events: Sequence[Event]) -> None:
        for event in events:
            if isinstance(event, Input):
                self.inputs.append(event)
                continue
            if self.staged_at and isinstance(event, Joined):
                event = structs.replace(event, x=self.staged_at[0], y=self.staged_at[1])
            if line := narrate(event):
                self.log.append(line)
                self.timeline.append((event.time // TICKS_PER_UNIT, line))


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
        if dialect is not None and dialect not in DIALECTS:
            raise ValueError(f"{dialect!r} is none of {', '.join(DIALECTS)}")
        settings = GameSettings(
            width=width, height=height, teams=teams, clients=slots, rules=rules, seed=seed
        )
        self._simulation = Simulation(settings, DIALECTS[dialect] if dialect else None)
        self._world, self._operate = self._simulation.view, self._simulation.session.operate
        self._chronicle = _Chronicle()
        #: Joins, refusals, rituals and deaths, in words. `timeline` adds their units.
        self.log = self._chronicle.log
        self._simulation.session.subscribe(self._chronicle)
        if bare:
            self._operate(act.SetRefills(False, scatters=False))
            for index, stock in enumerate(list(self._world.stocks)):
                for resource in filter(stock.__getitem__, Resource):
                    self._operate(act.SetTile(resource, 0, *divmod(index, height)))

    def add(
        self,
        bot: Strategy | str,
        team: str = "red",
        *,
        at: tuple[int, int] | None = None,
        facing: int | None = None,
        level: int = 1,
        items: Items | None = None,
    ) -> int:
        """Add a player and return its number. Its bot starts with the next `run`.

        `bot` is a `play` function, the name of a bundled strategy, or a bot's file.
        """
        try:
            strategy = load_strategy(bot) if isinstance(bot, str) else bot
        except UserError as error:
            raise ValueError(str(error)) from None
        pocket = [] if items is None else _amounts(items)
        # A refusal must leave no half-made player behind.
        check = partial(check_values, self._world)
        check(act.Teleport(0, *(at or (0, 0)), facing))
        check(act.SetLevel(0, level))
        for resource, amount in pocket:
            check(act.SetInventory(0, resource, amount))
        self._chronicle.staged_at = at
        number = self._simulation.join(team, strategy, level)
        self._chronicle.staged_at = None
        if isinstance(number, Reason):
            raise ValueError(f"{team!r} cannot be joined: {EXPLANATIONS[number]}")
        player = self._world.players[number]
        self._operate(act.Teleport(number, *(at or (player.x, player.y)), facing))
        self._operate(act.SetLevel(number, level))
        for resource, amount in pocket:
            self._operate(act.SetInventory(number, resource, amount))
        carried = describe_stock(player.inventory)
        self._note(f"#{number} faces {_COMPASS[player.facing]}, at level {level}, with {carried}")
        return number

    def put(self, x: int, y: int, items: Items) -> None:
        """Replace what lies on a tile."""
        for resource, amount in _amounts(items):
            self._operate(act.SetTile(resource, amount, x, y))
        self._note(f"the tile {x},{y} holds {describe_stock(items.amounts)}")

    def kill(self, player: int) -> None:
        self._operate(act.Kill(player))

    def run(self, units: int) -> None:
        """Play this long, or until a team wins or nobody is left. A bot's exception comes out."""
        self._simulation.run(units)

    def save_replay(self, path: str | os.PathLike[str]) -> None:
        """Write the game so far as a replay, for `zappy view` and `zappy replay explain`.

        A test runs again and again, so an earlier replay is replaced. Any other file raises
        `FileExistsError`.
        """
        target = Path(path)
        if target.exists():
            with target.open("rb") as file:
                if file.read(len(MAGIC)) != MAGIC:
                    raise FileExistsError(f"{target} is not a replay, so it is not overwritten")
        self._simulation.session.publish()
        # Playing the inputs again spares every other scene the cost of recording.
        session = Session(self._world.settings, with_digest=True, sends_lines=False)
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            draft = Path(folder, target.name)
            session.subscribe(Recording(draft, self._simulation.dialect.name))
            for entry in self._chronicle.inputs:
                session.advance(entry.time)
                session.game.apply(entry)
                session.publish()
            session.advance(self._world.now)
            session.finish()
            draft.replace(target)

    def _note(self, staging: str) -> None:
        self._simulation.session.publish()
        self._chronicle.timeline.append((self.units, staging))

    @property
    def timeline(self) -> str:
        """What was staged and all of `log`, a line each with its unit. It suits an `assert`."""
        self._simulation.session.publish()
        return "\n".join(f"unit {unit}: {line}" for unit, line in self._chronicle.timeline)

    def tile(self, x: int, y: int) -> Items:
        check_tile(self._world, x, y)
        return as_items(self._world.stock(x, y))

    @property
    def players(self) -> dict[int, PlayerState]:
        """The living, by number."""
        return {
            number: PlayerState(p.team, p.x, p.y, p.facing, p.level, as_items(p.inventory))
            for number, p in self._world.players.items()
        }

    @property
    def units(self) -> int:
        return self._world.units

    @property
    def winner(self) -> str | None:
        return self._world.winner
