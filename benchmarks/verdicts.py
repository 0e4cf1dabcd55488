"""How often `zappy compare` is wrong, and how many pairs it needs, on simulated bots."""

import random
import statistics
import sys
from collections import Counter
from collections.abc import Callable
from typing import Annotated

from zappy.arena.compare.sequential import interval
from zappy.arena.compare.verdict import Judge, Showing, Verdict
from zappy.base.errors import exiting_on_user_error
from zappy.base.flags import Parser
from zappy.base.settings import Setting, Settings

MAX_UNITS = 30_000

Bot = Callable[[random.Random], Showing]


class Flags(Settings, frozen=True):
    runs: Annotated[int, Setting("comparisons for each row", within=(1, 10**6))] = 2000
    max_pairs: Annotated[int, Setting("as in zappy compare", within=(1, 10_000))] = 300


def bot(wins: float = 1, units: float = 7000, level: float = 3.5) -> Bot:
    """Return a bot that wins so often, in about so many units, and else stalls near that level."""

    def play(dice: random.Random) -> Showing:
        if dice.random() < wins:
            length = min(MAX_UNITS, round(units * dice.lognormvariate(0, 0.2)))
            return Showing(True, length, 8, 6, length)
        reached = max(1, min(7, round(dice.gauss(level, 0.7))))
        return Showing(False, MAX_UNITS, reached, dice.randint(0, 6), dice.randint(300, 9000))

    return play


CASES = {
    "equal, and always win": (bot(), bot()),
    "equal, and win half": (bot(0.5), bot(0.5)),
    "equal, and never win": (bot(0), bot(0)),
    "a level further": (bot(0), bot(0, level=4.5)),
    "30% sooner": (bot(), bot(units=4900)),
    "10% sooner": (bot(), bot(units=6300)),
    "3% sooner": (bot(), bot(units=6790)),
    "wins 80%, not 50%": (bot(0.5), bot(0.8)),
    "10% sooner, but stalls in 1 of 10": (bot(), bot(0.9, 6300)),
}


def compare(old: Bot, new: Bot, dice: random.Random, most: int) -> tuple[Verdict, list[int]]:
    """Return the verdict, and for each pair by how many units the new bot's game was longer."""
    judge, differences = Judge(MAX_UNITS), list[int]()
    while judge.verdict is Verdict.UNDECIDED and len(differences) < most:
        before, after = old(dice), new(dice)
        judge.add(before, after)
        differences.append(after.units - before.units)
    return judge.verdict, differences


def coverage(flags: Flags) -> float:
    """Return how often the interval of units holds the truth, where the run was stopped."""
    dice, held, runs = random.Random(0), 0, max(1, flags.runs // 4)
    truth = -700 * statistics.fmean(dice.lognormvariate(0, 0.2) for _ in range(10**5))
    for _ in range(runs):
        ends = interval(compare(*CASES["10% sooner"], dice, flags.max_pairs)[1])
        held += ends is None or ends[0] <= truth <= ends[1]
    return held / runs


def main(flags: Flags) -> None:
    print(f"| The new bot | {' | '.join(Verdict)} | Pairs |\n|---|{'--:|' * (len(Verdict) + 1)}")
    for name, (old, new) in CASES.items():
        dice = random.Random(name)
        runs = [compare(old, new, dice, flags.max_pairs) for _ in range(flags.runs)]
        counts = Counter(verdict for verdict, _ in runs)
        shares = " | ".join(f"{counts[each] / flags.runs:.1%}" for each in Verdict)
        pairs = statistics.median(len(differences) for _, differences in runs)
        print(f"| {name} | {shares} | {pairs:.0f} |", flush=True)
    print(f"The interval of units held the true difference in {coverage(flags):.1%} of runs.")


if __name__ == "__main__":
    with exiting_on_user_error("verdicts.py"):
        main(Parser("verdicts.py", __doc__, Flags).parse(sys.argv[1:]))
