"""Bounds what each team broadcasts, since every listener must read all of it or be dropped."""

from collections.abc import Sequence

from zappy.game.commands import Command, Reason, Verb
from zappy.game.units import TICKS_PER_UNIT
from zappy.game.view import GameView

_QUOTED_BYTES = 100


class BroadcastLimit:
    """A team may send `burst` bytes of text at once, and earns `rate` more in each unit.

    In a crowd it may send less at once: all its listeners together get at most `heard` bytes.
    """

    def __init__(self, game: GameView, rate: int, burst: int, heard: int) -> None:
        self._heard = heard
        self._game = game
        self._rate = rate
        self._burst = burst
        #: By team: the bytes that it had left, and at which tick.
        self._left: dict[str, tuple[int, int]] = {}

    def admit(self, player: int, commands: Sequence[Command]) -> Sequence[Command]:
        """Return the commands, with each broadcast past the limit marked to get ko."""
        for command in commands:
            if command.text:
                return self._all_charged(player, commands)
        return commands

    def _all_charged(self, player: int, commands: Sequence[Command]) -> list[Command]:
        return [self._charged(player, each) if each.text else each for each in commands]

    def _charged(self, number: int, command: Command) -> Command:
        player, now = self._game.players.get(number), self._game.now
        if player is None or command.flaw is not None:
            return command
        left, then = self._left.get(player.team, (self._burst, now))
        most = min(self._burst, self._heard // len(self._game.players))
        left = min(most, left + (now - then) * self._rate // TICKS_PER_UNIT)
        if left < len(command.text):
            text = b"Broadcast " + command.text[:_QUOTED_BYTES]
            return Command(Verb.BROADCAST, text=text, flaw=Reason.TOO_LOUD)
        self._left[player.team] = (left - len(command.text), now)
        return command
