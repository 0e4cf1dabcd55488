"""The players for whom a standstill waits, and their budgets. Times are in wall seconds."""

import math
from collections.abc import Callable

from zappy.game.view import Figure
from zappy.session.result import ResultKeeper


class Thinkers:
    """Keeps who owes an answer, charges each its thinking time, and gives up on the slow."""

    def __init__(self, budget: float, results: ResultKeeper) -> None:
        self._budget = budget or math.inf
        self._results = results
        #: Who owes an answer, and since when.
        self._asked: dict[int, tuple[str, float]] = {}
        #: Of this standstill's budget.
        self._used: dict[int, float] = {}
        self._timed_out: set[int] = set()
        #: Those of the timed-out who were sent a line in this standstill.
        self._told_again: set[int] = set()
        self._standstill_began = 0.0
        self._paused = False

    def new_standstill(self, now: float) -> None:
        self._used.clear()
        self._told_again.clear()
        self._standstill_began = now

    def set_paused(self, paused: bool, now: float) -> None:
        """Stop or restart every budget, since a pause costs nobody anything."""
        for number, (team, _) in list(self._asked.items()):
            self.answered(number, now)
            self._asked[number] = (team, now)
        self._paused = paused
        self._standstill_began = now

    def ask(self, player: Figure, now: float) -> None:
        """The player was sent a line, and has nothing to wait for."""
        if player.id in self._timed_out:
            self._told_again.add(player.id)
        elif player.id not in self._asked:
            self._asked[player.id] = (player.team, now)

    def answered(self, number: int, now: float) -> None:
        self._told_again.discard(number)
        if number in self._asked:
            team, since = self._asked.pop(number)
            spent = 0 if self._paused else now - since
            self._used[number] = self._used.get(number, 0) + spent
            self._results.thinking_seconds[team] += spent

    def forgive(self, number: int) -> None:
        """Forget a player's time-out: it has a command under way again, or is gone."""
        self._timed_out.discard(number)

    def hold_until(self, now: float, jump_seconds: Callable[[], float]) -> float:
        """Return when to ask again; `now` or earlier if nobody holds the clock."""
        deadlines = []
        for number, (team, since) in list(self._asked.items()):
            if (due := since + self._budget - self._used.get(number, 0)) > now:
                deadlines.append(due)
            else:
                self._time_out(number, team, now)
        if not deadlines and self._told_again:
            return self._standstill_began + jump_seconds()
        return min(deadlines, default=now)

    def _time_out(self, number: int, team: str, now: float) -> None:
        self.answered(number, now)
        self._timed_out.add(number)
        self._results.timeouts[team] += 1
        self._results.irreproducible("time-out", f"#{number} of {team} ran out of --think-ms")

    @property
    def anyone(self) -> bool:
        return bool(self._asked)

    def teams(self) -> set[str]:
        return {team for team, _ in self._asked.values()}
