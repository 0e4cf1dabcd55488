"""A test on paired differences that stays valid however often it is looked at.

It is a bet. A gambler stakes a share of their wealth, before each pair, on its difference lying to
one side of some centre. If differences are as likely to lie so far above the centre as below, the
game is fair, and by Ville's inequality the wealth *ever* reaches 40 times its start in at most one
run in 40. With a gambler for each side, that is an error of at most 5%.
"""

from collections.abc import Sequence
from statistics import fmean

#: The wealth at which a bet is won. With both sides it gives a confidence of 95%.
_WINNING_WEALTH = 40
#: The wealth starts out split between these stakes: bold ones for a plain gap, small for a slight.
_STAKES = (0.1, 0.2, 0.4, 0.7, 0.95)
_HALVINGS = 20
_FARTHEST_IN_SPREADS = 10


class Bet:
    """Gathers evidence that differences lie above a centre, or for a `side` of -1 below it."""

    def __init__(self, side: int, centre: float = 0, limit: float | None = None) -> None:
        """With a `limit` on the size of a difference, the bet is valid for the mean of any kind of
        difference. Without one it goes by the largest so far, so that many slight gains do not
        outweigh one great loss."""
        self._side, self._centre = side, centre
        self._is_limited = limit is not None
        self._greatest_loss = 0.0 if limit is None else limit + side * centre
        self._wealths = [1 / len(_STAKES)] * len(_STAKES)

    def add(self, difference: float) -> None:
        lead = self._side * (difference - self._centre)
        if not self._is_limited:
            self._greatest_loss = max(self._greatest_loss, abs(lead))
        if lead:
            gain = lead / self._greatest_loss
            self._wealths = [
                w * (1 + s * gain) for w, s in zip(self._wealths, _STAKES, strict=True)
            ]

    @property
    def is_won(self) -> bool:
        return sum(self._wealths) >= _WINNING_WEALTH


def interval(
    differences: Sequence[float], limit: float | None = None
) -> tuple[float, float] | None:
    """Return the centres that no bet rules out: a 95% interval, wherever the run was stopped.

    Without a `limit`, None says that there are too few differences to rule any out.
    """
    if not differences:
        return None
    mean = fmean(differences)
    reach = _FARTHEST_IN_SPREADS * max(1, max(differences) - min(differences))
    ends = []
    for side in (1, -1):
        inside, outside = mean, mean - side * reach if limit is None else -side * limit
        if limit is None and not _rules_out(differences, side, outside, limit):
            return None
        for _ in range(_HALVINGS if inside != outside else 0):
            middle = (inside + outside) / 2
            if _rules_out(differences, side, middle, limit):
                outside = middle
            else:
                inside = middle
        ends.append(outside)
    return ends[0], ends[1]


def _rules_out(differences: Sequence[float], side: int, centre: float, limit: float | None) -> bool:
    bet = Bet(side, centre, limit)
    for difference in differences:
        bet.add(difference)
    return bet.is_won
