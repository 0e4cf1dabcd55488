"""A staged game for a bot's unit tests."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from zappy.base.errors import UserError
from zappy.bots.kit.player import Strategy
from zappy.bots.loading import load_strategy
from zappy.bots.simulation import Simulation
from zappy.game import actions as act
from zappy.game.action_checks import check_tile
from zappy.game.commands import Reason
from zappy.game.events import Event, Input, Joined
from zappy.game.items import Items, as_items
from zappy.game.narration import EXPLANATIONS, narrate
from zappy.game.resources import describe_stock
from zappy.game.rules.geometry import COMPASS
from zappy.game.settings import GameSettings
from zappy.game.units import TICKS_PER_UNIT
from zappy.game.values import Value
from zappy.replay.format import MAGIC
from zappy.session.recording import write_replay
from zappy.session.session import Observer
from zappy.session.staging import Start, make_bare, stage_player, stage_tile
from zappy.wire.dialects import DIALECTS


@dataclass(frozen=True, eq=False)
class ScenePlayer(Value):
    """A player of a scene, as it was when `Scene.players` was read."""

    team: str
    x: int
    y: int
    #: 1 north, 2 east, 3 south, 4 west.
    facing: int
    level: int
    items: Items


class _Line(NamedTuple):
    unit: int
    text: str
    #: Whether it tells what the test arranged, and not what happened.
    is_staging: bool = False


class _Story(Observer):
    """Keeps a scene's story in words, and the inputs from which it can be played again."""

    def __init__(self) -> None:
        self.lines: list[_Line] = []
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
            if text := narrate(event):
                self.lines.append(_Line(event.time // TICKS_PER_UNIT, text))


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
        self._session, self._world = self._simulation.session, self._simulation.view
        self._story = _Story()
        self._session.subscribe(self._story)
        if bare:
            make_bare(self._session)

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
        # A refusal must leave no half-made player behind.
        start = Start(at=at, facing=facing, level=level, items=items)
        start.check_fits(self._world.settings)
        self._story.staged_at = at
        number = self._simulation.join(team, strategy, level)
        self._story.staged_at = None
        if isinstance(number, Reason):
            raise ValueError(f"{team!r} cannot be joined: {EXPLANATIONS[number]}")
        stage_player(self._session, number, start)
        player = self._world.players[number]
        carried = describe_stock(player.inventory)
        self._note(f"#{number} faces {COMPASS[player.facing]}, at level {level}, with {carried}")
        return number

    def put(self, x: int, y: int, items: Items) -> None:
        """Replace what lies on a tile."""
        stage_tile(self._session, x, y, items)
        self._note(f"the tile {x},{y} holds {describe_stock(items.amounts)}")

    def kill(self, player: int) -> None:
        self._session.operate(act.Kill(player))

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
        self._session.publish()
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            draft = Path(folder, target.name)
            write_replay(draft, self._world, self._story.inputs, self._simulation.dialect.name)
            draft.replace(target)

    def _note(self, staging: str) -> None:
        self._lines().append(_Line(self.units, staging, is_staging=True))

    def _lines(self) -> list[_Line]:
        self._session.publish()
        return self._story.lines

    @property
    def log(self) -> list[str]:
        """Joins, refusals, rituals and deaths so far, in words."""
        return [line.text for line in self._lines() if not line.is_staging]

    @property
    def timeline(self) -> str:
        """What was staged and all of `log`, a line each with its unit. It suits an `assert`."""
        return "\n".join(f"unit {line.unit}: {line.text}" for line in self._lines())

    def tile(self, x: int, y: int) -> Items:
        check_tile(self._world, x, y)
        return as_items(self._world.stock(x, y))

    @property
    def players(self) -> dict[int, ScenePlayer]:
        """The living, by number."""
        return {
            number: ScenePlayer(p.team, p.x, p.y, p.facing, p.level, as_items(p.inventory))
            for number, p in self._world.players.items()
        }

    @property
    def units(self) -> int:
        return self._world.units

    @property
    def winner(self) -> str | None:
        return self._world.winner
