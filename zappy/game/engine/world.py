"""The state of a game, and the elementary changes to it. Each change reports its event."""

from collections import OrderedDict, deque
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

import msgspec

from zappy.game import events as ev
from zappy.game.commands import Command, Reason
from zappy.game.dice import Dice
from zappy.game.engine.agenda import Agenda, Deadline, cancel
from zappy.game.picture import figure_of
from zappy.game.resources import NOTHING, Resource, Stock, added
from zappy.game.rules.geometry import FACINGS, Acoustics
from zappy.game.rules.sets import MEAL_TICKS, MEAL_UNITS, Rules
from zappy.game.rules.supply import Board, Tiles
from zappy.game.settings import GameSettings
from zappy.game.units import TICKS_PER_UNIT
from zappy.game.view import Egg, PlayerView

T = TypeVar("T")

# A plain number is a much quicker index than an enum's member.
_FOOD = int(Resource.FOOD)


class WorldPlayer(PlayerView, eq=False):
    """A player as the engine keeps it: with its queue and its deadlines."""

    #: Commands that wait. A number stands for that many that found the queue full.
    queue: list[Command | int] = msgspec.field(default_factory=list)
    #: When `running` ends; None while a ritual suspends it, with `ticks_left` to go.
    deadline: Deadline | None = None
    ticks_left: int = 0
    meal: Deadline | None = None
    frees_a_slot: bool = False

    def __reduce__(self) -> tuple[object, ...]:
        # Its deadlines refer back to it, so a copy must exist before they are filled in.
        arguments = msgspec.structs.astuple(figure_of(self))
        return WorldPlayer, arguments, (None, msgspec.structs.asdict(self))

    def occupy(self, now: int, ticks: int) -> None:
        if now > self.busy_until:
            self.idle += now - self.busy_until
            self.busy_until = now
        self.busy_until += ticks

    def __repr__(self) -> str:
        return f"<Player #{self.id} of {self.team}, level {self.level}, at {self.x},{self.y}>"


@dataclass(repr=False)
class WorldTeam:
    """A team as the engine keeps it: its players, its eggs and its best level."""

    name: str
    #: Oldest first. A plain dict would get slow at finding its oldest entry.
    eggs: OrderedDict[int, Egg] = field(default_factory=OrderedDict)
    players: dict[int, WorldPlayer] = field(default_factory=dict)
    #: Players without a client, longest first, and starting slots that no player fills.
    ownerless: dict[int, WorldPlayer] = field(default_factory=dict)
    vacancies: int = 0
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


class Slots(Protocol):
    """How a team's free slots come about, and what a client is given for one."""

    def free(self, team: WorldTeam) -> int: ...

    def admit(self, team: WorldTeam) -> WorldPlayer:
        """Give a new client a player. The team must have a free slot."""

    def release(self, player: WorldPlayer, why: str) -> None:
        """Deal with a player whose client is gone."""

    def lay_egg(self, team: str, parent: int, x: int, y: int) -> None: ...


class World:
    """The whole state of a running game: the ground, the teams, their players and the agenda.

    Only the engine changes it. Other packages see it as a `GameView`.
    """

    #: Set by the game, once it has all its parts.
    slots: Slots

    def __init__(self, settings: GameSettings, rules: Rules) -> None:
        self.settings = settings
        self.rules = rules
        self.width = settings.width
        self.height = settings.height
        self.frequency = settings.freq
        self.lists_reversed = self.rules.lists_reversed
        self.team_names = settings.teams
        self.paused = False
        self.winner: str | None = None
        self.agenda = Agenda()
        self.dice = Dice(settings.seed)
        self.events: list[ev.Event] = []
        self.emit = self.events.append
        self.acoustics = Acoustics(self.width, self.height, self.rules.hearing)
        self.board = Board(self.width, self.height, self.dice)
        self.teams = {name: WorldTeam(name) for name in settings.teams}
        self.players: dict[int, WorldPlayer] = {}
        self.eggs: dict[int, Egg] = {}
        self.egg_refused = False
        self.hunger = self.refills = True
        self._numbers_given = 0
        # By tile index; a tile with nobody or no egg has no entry.
        self.occupants: dict[int, dict[int, WorldPlayer]] = {}
        self.eggs_by_tile: dict[int, dict[int, Egg]] = {}
        self.rituals: deque[ev.RitualStarted] = deque()
        #: The rules' own, unless a staged game has stopped it.
        self.supply = self.rules.supply
        self.board.fill(self.supply.starting_amounts(self.width * self.height, len(self.teams)))
        self.stocks = self.board.stocks
        if (units := self.supply.period) is not None:
            ticks = units * TICKS_PER_UNIT
            self.agenda.plan(ticks, self._refill, ticks, for_world=True)

    def __setstate__(self, state: dict[str, object]) -> None:
        for name, value in state.items():
            setattr(self, name, value)
        # A deep copy of a list's method would still belong to the old list.
        self.emit = self.events.append

    @property
    def now(self) -> int:
        return self.agenda.now

    @property
    def units(self) -> int:
        return self.agenda.now // TICKS_PER_UNIT

    @property
    def meals(self) -> dict[int, int]:
        return {p.id: p.meal[0] - MEAL_TICKS for p in self.players.values() if p.meal}

    def life_left(self, number: int) -> int:
        """Return the whole units until the player starves, if it finds no more food."""
        player = self.players[number]
        until_meal = MEAL_TICKS if player.meal is None else player.meal[0] - self.agenda.now
        food = player.inventory[_FOOD]
        meals_survived = food and food - self.rules.last_meal_kills
        return until_meal // TICKS_PER_UNIT + meals_survived * MEAL_UNITS

    def is_busy_at(self, number: int, tick: float) -> bool:
        """Return whether the player's running command lasts past that tick."""
        player = self.players.get(number)
        return player is not None and player.deadline is not None and player.deadline[0] > tick

    def next_command_deadline(self) -> int | None:
        return self.agenda.next_command()

    def free_slots(self, team: str) -> int:
        return self.slots.free(self.teams[team])

    def new_player_number(self) -> int:
        self._numbers_given += 1
        return self._numbers_given - 1

    def stock(self, x: int, y: int) -> Stock:
        return self.stocks[x * self.height + y]

    def players_at(self, x: int, y: int) -> list[WorldPlayer]:
        """Return the players on a tile, in order of number."""
        here = self.occupants.get(x * self.height + y, {})
        return [here[number] for number in sorted(here)]

    def eggs_at(self, x: int, y: int) -> list[Egg]:
        return list(self.eggs_by_tile.get(x * self.height + y, {}).values())

    def has_client(self, number: int) -> bool:
        player = self.players.get(number)
        return player is not None and number not in self.teams[player.team].ownerless

    def has_room_for_egg(self, team: str) -> bool:
        most = self.settings.max_eggs
        if self.settings.eggs_are_shared:
            return len(self.teams[team].eggs) < most // len(self.teams)
        return len(self.eggs) < most

    def refuse(
        self, player: WorldPlayer, command: Command, reason: Reason, detail: str = ""
    ) -> None:
        self.emit(ev.Refused(self.agenda.now, player.id, command, reason, detail))

    def admits_egg(self, player: WorldPlayer, command: Command) -> bool:
        """Return whether a Fork's egg has room. If not, refuse the command."""
        if not (has_room := self.has_room_for_egg(player.team)):
            self.egg_refused = True
            self.refuse(player, command, Reason.TOO_MANY_EGGS)
        return has_room

    def change_tile(self, x: int, y: int, resource: int, amount: int) -> None:
        self.emit(ev.TileChanged(self.agenda.now, x, y, self.board.add(x, y, resource, amount)))

    def change_inventory(self, player: WorldPlayer, resource: int, amount: int) -> None:
        inventory = player.inventory = added(player.inventory, resource, amount)
        self.emit(ev.InventoryChanged(self.agenda.now, player.id, player.x, player.y, inventory))

    def change_level(self, player: WorldPlayer, level: int) -> None:
        player.level = level
        self.teams[player.team].note_level(level, self.agenda.now)
        self.emit(ev.LevelChanged(self.agenda.now, player.id, level))

    def place(self, player: WorldPlayer, x: int, y: int) -> None:
        """Move a player, wrapping round the edges. The caller reports how it came there."""
        # For speed, this spells out `_take_off_tile`.
        occupants, height, number = self.occupants, self.height, player.id
        index = player.x * height + player.y
        here = occupants[index]
        del here[number]
        if not here:
            del occupants[index]
        x = player.x = x % self.width
        y = player.y = y % height
        if (index := x * height + y) in occupants:
            occupants[index][number] = player
        else:
            occupants[index] = {number: player}

    def report_tiles(self, tiles: Tiles) -> None:
        for x, y in tiles:
            self.emit(ev.TileChanged(self.agenda.now, x, y, self.stock(x, y)))

    def add_egg(self, egg: Egg) -> None:
        self.eggs[egg.id] = self.teams[egg.team].eggs[egg.id] = egg
        self.eggs_by_tile.setdefault(egg.x * self.height + egg.y, {})[egg.id] = egg
        self.emit(ev.EggLaid(self.agenda.now, egg.id, egg.team, egg.parent, egg.x, egg.y))

    def break_egg(self, egg: Egg) -> None:
        self.lift_egg(egg)
        del self.eggs[egg.id]
        self.emit(ev.EggBroken(self.agenda.now, egg.id))

    def add_player(self, number: int, team: WorldTeam, x: int, y: int) -> WorldPlayer:
        """Put a new player on a tile. The caller reports how it came."""
        facing = FACINGS[self.dice.below(len(FACINGS))]
        inventory = added(NOTHING, Resource.FOOD, self.rules.starting_food)
        player = WorldPlayer(number, team.name, x, y, facing, 1, inventory, busy_until=self.now)
        team.note_level(player.level, self.now)
        self.players[number] = team.players[number] = player
        self.occupants.setdefault(x * self.height + y, {})[number] = player
        self.report_tiles(self.supply.after_births(self.board, 1))
        self._plan_meal(player)
        return player

    def remove(self, player: WorldPlayer, cause: ev.Cause, detail: str = "") -> None:
        team, now = self.teams[player.team], self.agenda.now
        del self.players[player.id], team.players[player.id]
        _take_off_tile(self.occupants, player.x * self.height + player.y, player.id)
        for deadline in (player.deadline, player.meal):
            if deadline is not None:
                cancel(deadline)
        was_ownerless = team.ownerless.pop(player.id, None) is not None
        unclaimed = was_ownerless and self.eggs.pop(player.id, None) is not None
        team.vacancies += player.frees_a_slot
        self.report_tiles(self.supply.after_births(self.board, -1))
        self.emit(ev.Gone(now, player.id, cause, detail, player.idle_ticks(now), unclaimed))

    def lift_egg(self, egg: Egg) -> None:
        """Take it off its tile and its team."""
        del self.teams[egg.team].eggs[egg.id]
        _take_off_tile(self.eggs_by_tile, egg.x * self.height + egg.y, egg.id)

    # What happens without a command: players eat, and resources grow back

    def set_hunger(self, enabled: bool) -> None:
        """Switch meals on or off. When they come back, everyone waits a whole interval first."""
        if enabled == self.hunger:
            return
        self.hunger = enabled
        for player in self.players.values():
            if player.meal is not None:
                cancel(player.meal)
                player.meal = None
            self._plan_meal(player)

    def _plan_meal(self, player: WorldPlayer) -> None:
        if self.hunger:
            player.meal = self.agenda.plan(MEAL_TICKS, self._eat, player, for_world=True)

    def _eat(self, player: WorldPlayer) -> None:
        if food := player.inventory[_FOOD]:
            player.inventory = added(player.inventory, _FOOD, -1)
            self.emit(ev.Ate(self.agenda.now, player.id, player.x, player.y, player.inventory))
        if food > self.rules.last_meal_kills:
            self._plan_meal(player)
        else:
            self.remove(player, ev.Cause.STARVED, "during a ritual" if player.frozen else "")

    def _refill(self, period_ticks: int) -> int:
        """Refill the map, and have the agenda do so again after the period."""
        if self.refills:
            self.report_tiles(self.rules.supply.refill(self.board))
        return period_ticks


def _take_off_tile(by_tile: dict[int, dict[int, T]], index: int, number: int) -> None:
    del by_tile[index][number]
    if not by_tile[index]:
        del by_tile[index]
