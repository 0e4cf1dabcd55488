"""Bounds what each team broadcasts, since every listener must read all of it or be dropped."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from zappy.game.commands import Command, Reason, Verb
from zappy.game.units import TICKS_PER_UNIT
from zappy.game.view import GameView

_QUOTED_BYTES = 100


@dataclass
class BroadcastLimit:
    """A team may send `burst` bytes of text at once, and earns `rate` more in each unit.

    In a crowd it may send less at once: all its listeners together get at most `heard` bytes.
    """

    rate: int
    burst: int
    heard: int
    #: By team: the bytes that it had left, and at which tick.
    _left: dict[str, tuple[int, int]] = field(default_factory=dict, init=False)

    def admit(self, game: GameView, player: int, commands: Sequence[Command]) -> Sequence[Command]:
        """Return the commands, with each broadcast past the limit marked to get ko."""
        for command in commands:
            if command.text:
                return list(map(partial(self._charged, game, player), commands))
        return commands

    def _charged(self, game: GameView, number: int, command: Command) -> Command:
        player, now = game.players.get(number), game.now
        if player is None or not command.text or command.flaw is not None:
            return command
        left, then = self._left.get(player.team, (self.burst, now))
        most = min(self.burst, self.heard // len(game.players))
        left = min(most, left + (now - then) * self.rate // TICKS_PER_UNIT)
        if left < len(command.text):
            text = b"Broadcast " + command.text[:_QUOTED_BYTES]
            return Command(Verb.BROADCAST, text=text, flaw=Reason.TOO_LOUD)
        self._left[player.team] = (left - len(command.text), now)
        return command
