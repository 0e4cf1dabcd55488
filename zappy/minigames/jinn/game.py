"""The rules of one game. They do no I/O: what players must be told gathers in `take_events`."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from random import Random

from zappy.minigames.jinn import wire
from zappy.minigames.jinn.board import Effect, JinnBoard, JinnCell, Wizard, distance
from zappy.minigames.jinn.spells import STANDARD_SPELLS, Spell

MAX_NAME = 64
# A cast at one's own origin is free, so mana alone does not bound a player's lasting spells.
MAX_EFFECTS = 200

_CONTROLS = dict.fromkeys((*range(0x20), *range(0x7F, 0xA0)), " ")


class RequestRefused(Exception):
    """A request had no effect. The text is for an `erreur`, so it is in the protocol's French."""


@dataclass(frozen=True)
class JinnRules:
    seats: int = 2
    spells_per_player: int = 3
    width: int = 3
    height: int = 3
    catalogue: tuple[Spell, ...] = STANDARD_SPELLS


class JinnGame:
    """One game, from the first join to a team's win. A forbidden move raises `RequestRefused`."""

    def __init__(self, rules: JinnRules, random: Random) -> None:
        self.rules = rules
        self.board = JinnBoard(rules.width, rules.height)
        #: In joining order, the dead included.
        self.players: dict[str, Wizard] = {}
        #: In order of creation. Each has its living members, the next to play first.
        self.teams: dict[str, deque[Wizard]] = {}
        #: How many turns have begun.
        self.turn = 0
        self.current: Wizard | None = None
        self.winner: str | None = None
        self._random = random
        self._rotation: deque[deque[Wizard]] = deque()
        self._turns_this_round = 0
        self._effect_ids = count(1)
        self._outbox: defaultdict[Wizard, list[wire.Event]] = defaultdict(list)

    def take_events(self) -> dict[Wizard, list[wire.Event]]:
        events, self._outbox = self._outbox, defaultdict(list)
        return events

    # Coming and going

    def join(self, request: wire.JoinGame) -> Wizard:
        """Seat a new player, and start the game if that was the last seat."""
        spells = self._check_join(request)
        draw = self._random.randrange
        mana, gain, affinity = draw(100, 110), draw(10), draw(len(wire.AFFINITIES))
        player = Wizard(request.name, request.team, spells, mana, mana, gain, affinity, draw(1, 11))
        self.players[player.name] = player
        self.teams.setdefault(player.team, deque()).append(player)
        self._tell(player, wire.JoinAccepted(player.seen_by(player), tuple(s.name for s in spells)))
        self._snapshot([player])
        if len(self.players) == self.rules.seats:
            self._start()
        return player

    def _check_join(self, request: wire.JoinGame) -> tuple[Spell, ...]:
        if self.turn > 0:
            raise RequestRefused(wire.GAME_FULL)
        if not all(wire.is_name(n) and len(n) <= MAX_NAME for n in (request.name, request.team)):
            raise RequestRefused(wire.BAD_NAME)
        names = request.spells[: self.rules.spells_per_player]
        if len(names) < self.rules.spells_per_player:
            raise RequestRefused("nombre de sort non valide")
        if request.name in self.players:
            raise RequestRefused(wire.NAME_TAKEN)
        catalogue = {spell.name: spell for spell in self.rules.catalogue}
        if not all(name in catalogue for name in names):
            raise RequestRefused("Sort inconnu")
        spells = tuple(catalogue[name] for name in names)
        if sum(spell.elite for spell in spells) > 1:
            raise RequestRefused("Impossible d'avoir plus d'un sort elite")
        if len(self.players) == self.rules.seats - 1 and list(self.teams) == [request.team]:
            raise RequestRefused("la derniere place est pour une autre equipe")
        return spells

    def leave(self, player: Wizard) -> None:
        if player.alive:
            self._retire(player)
        del self.players[player.name]
        if all(other.team != player.team for other in self.players.values()):
            del self.teams[player.team]
        self._tell_all(wire.PlayerLeft(player.name))
        self.end_turn(player)
        self._check_victory()

    def _retire(self, player: Wizard) -> None:
        self.board.free(player)
        self.teams[player.team].remove(player)

    def say(self, player: Wizard, text: str) -> None:
        # An escape would act on a terminal, and a NUL cuts the original client's read short.
        if text := text.translate(_CONTROLS):
            self._tell_all(wire.Chat(player.name, text))

    # Turns

    def _start(self) -> None:
        self._rotation.extend(self.teams.values())
        # As in the original, the second team begins, and the first snapshot comes twice.
        self._rotation.rotate(-1)
        self._tell_all(wire.GameStarted())
        self._snapshot(self.players.values())
        self._begin_turn()

    def end_turn(self, player: Wizard) -> None:
        """Pass the turn on, and end the round if all have played. Out of turn, do nothing."""
        if player is not self.current:
            return
        self._turns_this_round += 1
        if self._turns_this_round >= sum(map(len, self.teams.values())):
            self._turns_this_round = 0
            self.board.end_round()
            for each in self.players.values():
                each.earn(each.gain)
            self._tell_all(wire.RoundEnded())
        self._begin_turn()

    def _begin_turn(self) -> None:
        self._rotation = deque(filter(None, self._rotation))
        team = self._rotation[0]
        self.current = team[0]
        self._rotation.rotate(-1)
        team.rotate(-1)
        self.turn += 1
        self._snapshot(self.players.values())
        self._tell_all(wire.Turn(self.current.name))

    def _check_victory(self) -> None:
        if self.current is None:
            return
        living = [name for name, members in self.teams.items() if members]
        self.winner = living[0] if len(living) == 1 else self.board.sole_owner()
        if self.winner is not None:
            self.current = None
            self._tell_all(wire.TeamWon(self.winner))

    # Casting

    def cast(self, player: Wizard, request: wire.Cast) -> None:
        """Pay for each target in turn and strike it. A player who runs out of mana dies."""
        if player is not self.current:
            raise RequestRefused("ce n'est pas votre tour")
        spell = next((each for each in player.spells if each.name == request.spell), None)
        if spell is None:
            raise RequestRefused("vous n'avez pas ce sort")
        targets = self._aim(player, spell, request.origin, request.targets[: spell.max_targets])
        if spell.duration and self.board.count_effects(player) + len(targets) > MAX_EFFECTS:
            raise RequestRefused("trop de sorts en cours")
        for cell, cells_away in targets.items():
            player.mana -= cells_away * spell.cost
            if not player.alive:
                player.mana = player.max_mana = 0
                break
            self._strike(player, spell, cell)
        self._tell(player, player.seen_by(player))
        if not player.alive:
            self._retire(player)
            self._tell_all(wire.PlayerDied(player.name))
        self._check_victory()
        if not player.alive:
            self.end_turn(player)

    def _aim(
        self, player: Wizard, spell: Spell, start: wire.Point | None, points: Sequence[wire.Point]
    ) -> dict[JinnCell, int]:
        """Each target, with the distance to pay for."""
        cells = self.board.cells
        if not points or len(cells.keys() & points) < len(points):
            raise RequestRefused("cible absente, repetee ou hors du plateau")
        targets = [cells[point] for point in points]
        origin = cells.get(start) if start else None
        if origin is None:
            if not all(map(self.board.on_border, targets)):
                raise RequestRefused("sans origine, la cible doit etre au bord")
            return dict.fromkeys(targets, 1)
        if origin.owner is not player:
            raise RequestRefused("l'origine ne vous appartient pas")
        distances = {cells[point]: distance(start, point) for point in points}
        if max(distances.values()) > spell.range:
            raise RequestRefused("cible hors de portee")
        return distances

    def _strike(self, player: Wizard, spell: Spell, cell: JinnCell) -> None:
        bonus = player.level if spell.element == wire.AFFINITIES[player.affinity] else 0
        success = self._random.randrange(100) <= spell.success + bonus
        self._tell(player, wire.CastResult(spell.name, cell.x, cell.y, success))
        if success:
            cell.change_defence(-spell.damage)
            if spell.duration:
                cell.effects.append(Effect(next(self._effect_ids), spell, player, spell.duration))
            cell.change_defence(spell.repair)
            if spell.captures and cell.defence == 0:
                cell.owner = player
            if spell.reveals:
                self._tell(player, cell.seen_by(player, revealed=True))
        self._tell(player, cell.seen_by(player))

    # Telling

    def _tell(self, player: Wizard, *events: wire.Event) -> None:
        self._outbox[player] += events

    def _tell_all(self, event: wire.Event) -> None:
        for player in self.players.values():
            self._tell(player, event)

    def _snapshot(self, viewers: Iterable[Wizard]) -> None:
        for viewer in viewers:
            self._tell(viewer, *(player.seen_by(viewer) for player in self.players.values()))
            self._tell(viewer, *self.board.seen_by(viewer))
