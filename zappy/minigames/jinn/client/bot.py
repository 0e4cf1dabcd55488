"""A player that answers messages with requests. No I/O.

Defence grows back faster than mana, so it attacks only a cell that it can take in one turn.
"""

import math
from itertools import chain, count, cycle, islice

from zappy.base.errors import UserError
from zappy.minigames.jinn import wire
from zappy.minigames.jinn.client.model import KnownGame
from zappy.minigames.jinn.spells import FIREBALL, FIREBALL_DAMAGE, SEAL, VISION
from zappy.minigames.jinn.wire import Point


class JinnBot:
    """Plays one game of Jinn unattended.

    Without a `name` it finds a free one, and without a `team` it founds its own.
    """

    def __init__(self, name: str = "", team: str = "") -> None:
        self.game = KnownGame()
        self._name, self._team = name, team
        self._names = chain(["Bot"], (f"Bot{number}" for number in count(2)))
        self._tried: set[tuple[str, Point]] = set()

    def receive(self, event: wire.Event) -> wire.Request | None:
        """Return the answer to an event, if any. Raises `UserError` if the join is refused."""
        game = self.game
        was_waiting = bool(game.unanswered)
        game.apply(event)
        if game.name is None:
            return self._join(event)
        if not game.my_turn or game.name in game.dead:
            return None
        if isinstance(event, wire.Turn):
            self._tried.clear()
            return self._move()
        if was_waiting and not game.unanswered:
            return wire.EndTurn() if isinstance(event, wire.ErrorMessage) else self._move()
        return None

    def _join(self, event: wire.Event) -> wire.JoinGame | None:
        game = self.game
        if isinstance(event, wire.ErrorMessage) and (self._name or event.text != wire.NAME_TAKEN):
            raise UserError(f"the server refuses: {event.text or 'no reason given'}")
        if game.settings is None or not isinstance(event, wire.ErrorMessage | wire.GameInfo):
            return None
        wanted = [spell for spell in (SEAL, FIREBALL, VISION) if spell in game.catalogue]
        spells = islice(cycle(wanted), max(0, min(game.settings.spells_per_player, 64)))
        name = self._name or next(free for free in self._names if free not in game.teams)
        return wire.JoinGame(name, self._team or name, tuple(spells))

    def _move(self) -> wire.Request:
        cast = self._next_cast()
        if cast is None or self.game.objection(cast):
            return wire.EndTurn()
        self._tried.add((cast.spell, cast.targets[0]))
        self.game.note_sent(cast)
        return cast

    def _next_cast(self) -> wire.Cast | None:
        game = self.game
        plans = [plan for at in game.cells if (plan := self._plan(at))]
        if not plans:
            return None
        price, first = min(plans, key=lambda plan: plan[0])
        # A cell just taken has no defence, so keep enough to take ours back for a seal each.
        others = sum(game.team_at(at) != game.team for at in game.cells)
        reserve = 0 if first.spell == SEAL or others == 1 else min(3, len(game.cells) - others + 1)
        affordable = price + reserve < game.mana
        # Mana at its maximum is lost anyway, and a look may show that the reckoning was too high.
        full = game.me is not None and game.mana == game.me.max_mana
        unseen = VISION in game.spells and (VISION, first.targets[0]) not in self._tried
        if first.spell == FIREBALL and unseen and (affordable or full):
            return wire.Cast(VISION, first.origin, first.targets)
        return first if affordable else None

    def _plan(self, at: Point) -> tuple[int, wire.Cast] | None:
        """The price of taking a cell, and the cast to begin with."""
        game = self.game
        if game.team_at(at) == game.team or SEAL not in game.spells:
            return None
        x, y = at
        beside = filter(game.is_mine, ((x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)))
        origin = next(beside, None)
        if origin is None and not game.on_border(at):
            return None
        seal, fireball = (wire.Cast(spell, origin, (at,)) for spell in (SEAL, FIREBALL))
        blows = math.ceil(game.defence[at] / FIREBALL_DAMAGE)
        if blows <= 0:
            return game.price(seal), seal
        if FIREBALL not in game.spells:
            return None
        return blows * game.price(fireball) + game.price(seal), fireball
