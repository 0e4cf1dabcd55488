"""What one player knows of a game, folded from the server's messages. No I/O."""

from collections import deque
from typing import TypeVar

from msgspec.structs import asdict, replace

from zappy.minigames.jinn import wire
from zappy.minigames.jinn.board import REGENERATION, distance
from zappy.minigames.jinn.spells import FIREBALL, FIREBALL_DAMAGE, SEAL
from zappy.minigames.jinn.wire import Point

Info = TypeVar("Info", wire.PlayerInfo, wire.CellInfo)


def _merged(old: Info | None, new: Info) -> Info:
    """Update what is known of a player or a cell. A hidden value leaves the old in place."""
    if old is None:
        return new
    fields, hidden = asdict(new).items(), (None, wire.NO_TEXT)
    told = {key: value for key, value in fields if value not in hidden or key == "owner"}
    return replace(old, **told)


class KnownGame:
    """A game as one client knows it. `apply` takes in each event from the server."""

    def __init__(self) -> None:
        self.catalogue: dict[str, wire.SpellInfo] = {}
        self.teams: tuple[str, ...] = ()
        self.settings: wire.GameInfo | None = None
        #: Ours, once the server has confirmed the join.
        self.name: str | None = None
        self.team: str | None = None
        self.spells: tuple[str, ...] = ()
        self.players: dict[str, wire.PlayerInfo] = {}
        self.dead: set[str] = set()
        self.cells: dict[Point, wire.CellInfo] = {}
        #: Each cell's defence: exact for ours, and reckoned from what we saw for the others.
        self.defence: dict[Point, int] = {}
        self.effects: dict[int, wire.EffectInfo] = {}
        self.width = self.height = 0
        self.round = 0
        self.turn: str | None = None
        self.winner: str | None = None
        #: The prices of our casts that the server has yet to answer.
        self.unanswered: deque[int] = deque()
        self._round_just_ended = False

    @property
    def my_turn(self) -> bool:
        return self.name is not None and self.turn == self.name

    @property
    def me(self) -> wire.PlayerInfo | None:
        return self.players.get(self.name or "")

    @property
    def mana(self) -> int:
        """What will be left once the casts under way are paid for."""
        return ((self.me.mana or 0) if self.me else 0) - sum(self.unanswered)

    def is_mine(self, at: Point) -> bool:
        return at in self.cells and self.name is not None and self.cells[at].owner == self.name

    def shown_defence(self, at: Point) -> str:
        """Return a cell's defence as the screen gives it: with `~` if it is our estimate."""
        return f"{'' if self.is_mine(at) else '~'}{self.defence[at]}"

    def team_at(self, at: Point) -> str | None:
        owner = self.players.get(self.cells[at].owner or "")
        return owner.team if owner else None

    def on_border(self, at: Point) -> bool:
        return at[0] in (0, self.width - 1) or at[1] in (0, self.height - 1)

    def price(self, cast: wire.Cast) -> int:
        spell = self.catalogue[cast.spell]
        return sum(spell.cost * distance(cast.origin, target) for target in cast.targets)

    def objection(self, cast: wire.Cast) -> str | None:
        """Why the cast should not be sent. The original server would drop it in silence."""
        spell = self.catalogue.get(cast.spell)
        if not self.my_turn:
            return "It is not your turn."
        if spell is None:
            return "The server does not describe that spell."
        if len(cast.targets) > spell.max_targets:
            return f"Too many targets: {spell.name} takes {spell.max_targets}."
        if cast.origin is None:
            if not all(map(self.on_border, cast.targets)):
                return "Without an origin, a spell reaches only the border."
        elif not self.is_mine(cast.origin):
            return "The origin must be a cell of yours."
        elif any(distance(cast.origin, target) > spell.range for target in cast.targets):
            return f"Out of range: {spell.name} reaches {spell.range}."
        if self.price(cast) >= self.mana:
            return f"That would kill you: it costs {self.price(cast)} mana of your {self.mana}."
        return None

    def note_sent(self, cast: wire.Cast) -> None:
        self.unanswered.append(self.price(cast))

    def apply(self, event: wire.Event) -> None:
        match event:
            case wire.SpellList(spells):
                self.catalogue = {spell.name: spell for spell in spells}
            case wire.TeamList(names):
                self.teams = names
            case wire.GameInfo():
                self.settings = event
            case wire.JoinAccepted(player, spells):
                self.name, self.team, self.spells = player.name, player.team, spells
            case wire.GameStarted():
                self.round = 1
                # The snapshot that follows lists them in joining order.
                self.players.clear()
            case wire.Turn(name):
                self.turn = name
                self.unanswered.clear()
                self._round_just_ended = False
            case wire.RoundEnded():
                self._end_round()
            case wire.PlayerInfo(name):
                self.players[name] = _merged(self.players.get(name), event)
                if name == self.name and self.unanswered:
                    self.unanswered.popleft()
            case wire.ErrorMessage() if self.unanswered:
                self.unanswered.popleft()
            case wire.CellInfo():
                self._see_cell(event)
            case wire.EffectInfo():
                self.effects[event.id] = event
            case wire.CastResult(spell, x, y, True) if spell == FIREBALL and (x, y) in self.cells:
                self.defence[x, y] = max(0, self.defence[x, y] - FIREBALL_DAMAGE)
            case wire.CastResult(spell, x, y, True) if spell == SEAL and (x, y) in self.cells:
                # If the seal took the cell, its true defence comes next. If not, some was left.
                self.defence[x, y] = max(FIREBALL_DAMAGE, self.defence[x, y])
            case wire.PlayerDied(name):
                self.dead.add(name)
                self._free_cells_of(name)
            case wire.PlayerLeft(name):
                self.players.pop(name, None)
                self._free_cells_of(name)
            case wire.TeamWon(team):
                self.winner, self.turn = team, None

    def _end_round(self) -> None:
        self.round += 1
        self._round_just_ended = True
        # Nothing announces an effect's end; the next snapshot repeats those that last.
        self.effects.clear()
        for at, cell in self.cells.items():
            most = cell.max_defence or cell.base_defence or 0
            self.defence[at] = min(most, self.defence[at] + _regeneration(cell))

    def _see_cell(self, told: wire.CellInfo) -> None:
        at = told.x, told.y
        if min(at) < 0:
            return
        old = self.cells.get(at)
        cell = self.cells[at] = _merged(old, told)
        self.width, self.height = max(self.width, told.x + 1), max(self.height, told.y + 1)
        if told.defence is not None:
            self.defence[at] = told.defence
        elif old is None:
            self.defence[at] = told.base_defence or 0
        elif told.owner not in (None, old.owner):
            # A cell changes hands only when it has no defence.
            self.defence[at] = _regeneration(cell) if self._round_just_ended else 0

    def _free_cells_of(self, name: str) -> None:
        for at, cell in self.cells.items():
            if cell.owner == name:
                self.cells[at] = replace(cell, owner=None)
        if name == self.name:
            self.effects.clear()


def _regeneration(cell: wire.CellInfo) -> int:
    """Return what a cell regains in a round. No message tells it until the cell is revealed."""
    return REGENERATION if cell.regeneration is None else cell.regeneration
