"""The state of a game, and the elementary changes to it. Each change reports its event."""

from __future__ import annotations

from collections import Counter, OrderedDict
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING

import msgspec

from zappy.game import events as ev
from zappy.game.acoustics import Acoustics
from zappy.game.agenda import Agenda, Deadline, cancel
from zappy.game.board import Board
from zappy.game.commands import Command, Reason
from zappy.game.dice import Dice
from zappy.game.geometry import FACINGS
from zappy.game.resources import NOTHING, Resource, Stock, added
from zappy.game.rules import RULES
from zappy.game.settings import GameSettings
from zappy.game.supply import Tiles
from zappy.game.view import Egg, Figure

if TYPE_CHECKING:
    from zappy.game.slots import Slots


class Player(Figure, eq=False):
    #: Commands that wait. A number stands for that many that found the queue full.
    queue: list[Command | int] = msgspec.field(default_factory=list)
    running: Command | None = None
    #: Commands that count against the queue's limit, the running one included.
    held: int = 0
    #: When `running` ends; None while a ritual suspends it, with `ticks_left` to go.
    deadline: Deadline | None = None
    ticks_left: int = 0
    frozen: bool = False
    meal: Deadline | None = None
    frees_a_slot: bool = False
    #: When all that it has begun will be over, and the ticks that it was idle before.
    busy_until: int = 0
    idle: int = 0

    @property
    def waiting(self) -> bool:
        """Whether the next word is the server's."""
        return self.held > 0 or self.frozen

    def idle_ticks(self, now: int) -> int:
        return self.idle + max(0, now - self.busy_until)

    def occupy(self, now: int, ticks: int) -> None:
        if now > self.busy_until:
            self.idle += now - self.busy_until
            self.busy_until = now
        self.busy_until += ticks

    def __repr__(self) -> str:
        return f"<Player #{self.id} of {self.team}, level {self.level}, at {self.x},{self.y}>"


@dataclass(repr=False)
class Team:
    name: str
    #: Oldest first. A plain dict would get slow at finding its oldest entry.
    eggs: OrderedDict[int, Egg] = field(default_factory=OrderedDict)
    players: dict[int, Player] = field(default_factory=dict)
    #: Players without a client, longest first, and starting slots that no player fills.
    ownerless: dict[int, Player] = field(default_factory=dict)
    vacancies: int = 0
    #: The highest level that any of its players has reached, and the tick at which one first did.
    best_level: int = 0
    best_since: int = 0

    @property
    def connected(self) -> int:
        return len(self.players) - len(self.ownerless)

    def note_level(self, level: int, now: int) -> None:
        if level > self.best_level:
            self.best_level, self.best_since = level, now

    def __repr__(self) -> str:
        return f"<Team {self.name}: {len(self.players)} players, {len(self.eggs)} eggs>"


class World:
    #: Set by the game, once it has all its parts.
    slots: Slots

    def __init__(self, settings: GameSettings) -> None:
        self.settings = settings
        self.rules = RULES[settings.rules]
        self.width = settings.width
        self.height = settings.height
        self.frequency = settings.frequency
        self.lists_reversed = self.rules.lists_reversed
        self.team_names = settings.teams
        self.paused = False
        self.winner: str | None = None
        self.agenda = Agenda()
        self.dice = Dice(settings.seed)
        self.events: list[ev.Event] = []
        self.emit = self.events.append
        self.acoustics = Acoustics(self.width, self.height, self.rules.hearing)
        self.board = Board(self.width, self.height)
        self.teams = {name: Team(name) for name in settings.teams}
        self.players: dict[int, Player] = {}
        self.eggs: dict[int, Egg] = {}
        #: Whether a Fork has ever met the limit on eggs.
        self.egg_refused = False
        self.player_ids = count()
        # By tile index; a tile with nobody or no egg has no entry.
        self.occupants: dict[int, dict[int, Player]] = {}
        self.nests: dict[int, dict[int, Egg]] = {}
        #: Where rituals are in progress.
        self.ritual_tiles: Counter[tuple[int, int]] = Counter()
        self.rules.supply.sow(self.board, self.dice, len(self.teams))

    @property
    def stocks(self) -> list[Stock]:
        return self.board.stocks

    def stock(self, x: int, y: int) -> Stock:
        return self.board.stock(x, y)

    def players_at(self, x: int, y: int) -> list[Player]:
        """In order of number."""
        here = self.occupants.get(x * self.height + y, {})
        return [here[number] for number in sorted(here)]

    def eggs_at(self, x: int, y: int) -> list[Egg]:
        return list(self.nests.get(x * self.height + y, {}).values())

    def has_client(self, number: int) -> bool:
        player = self.players.get(number)
        return player is not None and number not in self.teams[player.team].ownerless

    def has_room_for_egg(self) -> bool:
        return len(self.eggs) < self.settings.max_eggs

    def refuse(self, player: Player, command: Command, reason: Reason, detail: str = "") -> None:
        self.emit(ev.Refused(self.agenda.now, player.id, command, reason, detail))

    def refuse_egg(self, player: Player, command: Command) -> None:
        self.egg_refused = True
        self.refuse(player, command, Reason.TOO_MANY_EGGS)

    def change_tile(self, x: int, y: int, resource: int, amount: int) -> None:
        self.emit(ev.TileChanged(self.agenda.now, x, y, self.board.add(x, y, resource, amount)))

    def change_inventory(self, player: Player, resource: int, amount: int) -> None:
        inventory = player.inventory = added(player.inventory, resource, amount)
        self.emit(ev.InventoryChanged(self.agenda.now, player.id, player.x, player.y, inventory))

    def change_level(self, player: Player, level: int) -> None:
        player.level = level
        self.teams[player.team].note_level(level, self.agenda.now)
        self.emit(ev.LevelChanged(self.agenda.now, player.id, level))

    def place(self, player: Player, x: int, y: int) -> None:
        """Move a player, wrapping round the edges. The caller reports how it came there."""
        self._vacate(player)
        player.x = x % self.width
        player.y = y % self.height
        self._occupy(player)

    def report_tiles(self, tiles: Tiles) -> None:
        for x, y in tiles:
            self.emit(ev.TileChanged(self.agenda.now, x, y, self.board.stock(x, y)))

    def random_tile(self) -> tuple[int, int]:
        return divmod(self.dice.below(self.width * self.height), self.height)

    def add_egg(self, egg: Egg) -> None:
        self.eggs[egg.id] = self.teams[egg.team].eggs[egg.id] = egg
        self.nests.setdefault(egg.x * self.height + egg.y, {})[egg.id] = egg
        self.emit(ev.EggLaid(self.agenda.now, egg.id, egg.team, egg.parent, egg.x, egg.y))

    def break_egg(self, egg: Egg) -> None:
        self.lift_egg(egg)
        del self.eggs[egg.id]
        self.emit(ev.EggBroken(self.agenda.now, egg.id))

    def add_player(self, number: int, team: Team, x: int, y: int) -> Player:
        """The caller reports how it came."""
        facing = FACINGS[self.dice.below(len(FACINGS))]
        inventory = added(NOTHING, Resource.FOOD, self.rules.starting_food)
        player = Player(number, team.name, x, y, facing, 1, inventory, busy_until=self.agenda.now)
        team.note_level(player.level, self.agenda.now)
        self.players[number] = team.players[number] = player
        self._occupy(player)
        self.report_tiles(self.rules.supply.after_births(self.board, self.dice, 1))
        return player

    def remove(self, player: Player, cause: ev.Cause, detail: str = "") -> None:
        team, now = self.teams[player.team], self.agenda.now
        del self.players[player.id], team.players[player.id]
        self._vacate(player)
        for deadline in (player.deadline, player.meal):
            if deadline is not None:
                cancel(deadline)
        unclaimed = (
            team.ownerless.pop(player.id, None) is not None
            and self.eggs.pop(player.id, None) is not None
        )
        team.vacancies += player.frees_a_slot
        self.report_tiles(self.rules.supply.after_births(self.board, self.dice, -1))
        self.emit(ev.Gone(now, player.id, cause, detail, player.idle_ticks(now), unclaimed))

    def _occupy(self, player: Player) -> None:
        self.occupants.setdefault(player.x * self.height + player.y, {})[player.id] = player

    def _vacate(self, player: Player) -> None:
        index = player.x * self.height + player.y
        here = self.occupants[index]
        del here[player.id]
        if not here:
            del self.occupants[index]

    def lift_egg(self, egg: Egg) -> None:
        """Take it off its tile and its team."""
        index = egg.x * self.height + egg.y
        nest = self.nests[index]
        del self.teams[egg.team].eggs[egg.id], nest[egg.id]
        if not nest:
            del self.nests[index]
