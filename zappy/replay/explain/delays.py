"""The changes that would save a team time, each with what the game shows of its cause.

A remedy is named only where the replay shows that the bot does not do it already.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from zappy.game.commands import Command, Reason, Verb
from zappy.game.narration import EXPLANATIONS, describe_command
from zappy.game.rules.sets import MEAL_UNITS
from zappy.game.units import TICKS_PER_UNIT
from zappy.replay.explain.ledger import RESERVE, Example, Ledger
from zappy.replay.explain.lives import Life, count_between
from zappy.replay.explain.obstacles import DelayCause
from zappy.replay.explain.story import describe_last_food

#: Less than so many units, or such a share of the game, is not worth a change.
_LEAST_UNITS, _LEAST_SHARE = 20, 0.01
#: A look, a step and the taking, for each meal.
_FAIR_FOOD_SHARE = 21 / MEAL_UNITS
#: A team has stalled if it spent so many units at one level, and such a share of its game.
_STALL_UNITS, _STALL_SHARE = 1000, 0.3
#: One player is *the* caller if it made this share of the calls.
_MAIN_CALLERS_SHARE = 0.8
_FEWEST_STEPS = 10
#: Food that is left over is worth telling of from this share of all that was taken.
_SPARE_SHARE = 0.2


class Change(NamedTuple):
    """One entry of "What a team should change first"."""

    #: What to do, and then what is at stake.
    title: str
    #: The moment to look at, and what is seen there, as the end of a sentence.
    unit: int
    evidence: str
    #: Further lines: more facts, a remedy, a traceback.
    more: Sequence[str] = ()
    #: The units that it accounts for.
    cost: int = 0
    cause: DelayCause | None = None
    #: Where a debugger should stop, if that is before the moment itself.
    stop_at: int | None = None
    rules_out_a_win: bool = False


class Stall(NamedTuple):
    units: int
    level: int


def least_cost(ledger: Ledger) -> int:
    return max(_LEAST_UNITS, round(ledger.units * _LEAST_SHARE))


def stall_of(ledger: Ledger) -> Stall | None:
    """Return the level at which the team stayed longest, if that was much of its game."""
    stays = (Stall(round(sum(t.values()) / TICKS_PER_UNIT), n) for n, t in ledger.ticks.items())
    stall = max(stays, default=Stall(0, 1))
    return stall if stall.units >= max(_STALL_UNITS, ledger.units * _STALL_SHARE) else None


def delays(ledger: Ledger, has_won: bool) -> Iterator[Change]:
    """Yield a change for each cause that cost enough.

    What stood in the way of a team that stalled, and did not win, is charged with all that time.
    Saving on food or on refusals would only have let it wait for longer.
    """
    stall = None if has_won else stall_of(ledger)
    for cause, example in ledger.examples.items():
        cost, stake = _cost(ledger, cause), "{} units"
        if stall and (blocked := ledger.obstacles[stall.level][cause] // TICKS_PER_UNIT) >= cost:
            cost, example = blocked, ledger.stretches[stall.level].get(cause, example)
            stake = f"{{}} of the {stall.units} units that it stayed at level {stall.level}"
        if cost >= least_cost(ledger):
            title, unit = f"{cause.remedy}: {stake.format(cost)}", example.time // TICKS_PER_UNIT
            yield Change(title, unit, example.detail, _facts(ledger, cause, example), cost, cause)


def _cost(ledger: Ledger, cause: DelayCause) -> int:
    spent = ledger.total(cause)
    if cause is not DelayCause.FOOD:
        return spent
    on_spare_food = spent * min(1, ledger.spare_food / ledger.food_taken)
    return round(max(on_spare_food, spent - ledger.units * _FAIR_FOOD_SHARE))


def _facts(ledger: Ledger, cause: DelayCause, example: Example) -> list[str]:
    since, until = example.time, example.time + example.weight
    lives = [x for x in ledger.lives if x.born <= until and (x.ended or until) >= since]
    lasted = f"That lasted until unit {until // TICKS_PER_UNIT}"
    match cause:
        case DelayCause.PLAYERS_APART:
            return [f"{lasted}{_on_latecomer(lives, example)}.", *_on_calls(lives, since, until)]
        case DelayCause.STONES_NOT_FOUND if example.is_a_stretch:
            searchers = sum(count_between(life.stone_times, since, until) > 0 for life in lives)
            return [f"{lasted}. Meanwhile {searchers} of its {len(lives)} players took any stone."]
        case DelayCause.STONES_NOT_LAID:
            return [f"{lasted}. {_on_laying(lives, since, until)}."]
        case DelayCause.TOO_FEW_PLAYERS:
            return [f"{lasted}. {describe_forks(ledger)}"]
        case DelayCause.PLAYERS_STARVED:
            return _on_hunger([life for life in ledger.lives if life.has_starved], since)
        case DelayCause.PLAYERS_BEHIND:
            return [f"{lasted}. One ritual raises every player of its level on the tile."]
        case DelayCause.RITUAL_NOT_CALLED | DelayCause.NOBODY_CALLS:
            return [f"{lasted}."]
        case DelayCause.FOOD:
            taken, spare = ledger.food_taken, ledger.spare_food
            share = ledger.total(cause) / ledger.units
            spent = f"It spent {share:.0%} of the game on taking {taken} food"
            if spare >= taken * _SPARE_SHARE:
                return [f"{spent}, and ended with {spare} beyond a reserve of {RESERVE} a player."]
            return [f"{spent}. A look, a step and a Take for each meal would be a sixth."]
        case DelayCause.NO_COMMAND:
            return [f"Such pauses took {ledger.total(cause) / ledger.units:.0%} of the game."]
        case DelayCause.REFUSED_COMMAND:
            return [_on_refusals(ledger.lives)]
    failures = ledger.failed_rituals[cause]
    return [f"{counted(failures, 'ritual')} failed in such a way."] if failures > 1 else []


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def describe_forks(ledger: Ledger) -> str:
    forks = sum(life.done[Verb.FORK] for life in ledger.lives)
    joined = f"{counted(len(ledger.lives), 'player')} joined in all"
    return f"{joined}, and it laid {counted(forks, 'egg') if forks else 'no egg'}."


def _on_refusals(lives: Sequence[Life]) -> str:
    counts: Counter[tuple[Command, Reason]] = Counter()
    for life in lives:
        counts.update({k: n for k, n in life.refused.items() if k[1] is not Reason.RITUAL_UNMET})
    (command, reason), count = counts.most_common(1)[0]
    what, times = describe_command(command), counted(count, "time")
    return f"The commonest was {what}, {times}: {EXPLANATIONS[reason]}."


def _on_laying(lives: Sequence[Life], since: int, until: int) -> str:
    laid = sum(count_between(life.set_times, since, until) for life in lives)
    text = f"Meanwhile its players set down {counted(laid, 'stone')}"
    back = Counter({x.number: count_between(x.took_back_times, since, until) for x in lives})
    for player, count in (+back).most_common(1):
        text += f", and #{player} took {count} of them up again"
    return text


def _on_latecomer(lives: Sequence[Life], example: Example) -> str:
    for life in (each for each in lives if each.number == example.latecomer):
        food = count_between(life.food_times, example.time, example.time + example.weight)
        meanwhile = f", and had taken {food} food meanwhile" * bool(food)
        return f", when only #{life.number} was still away{meanwhile}"
    return ""


def _on_calls(lives: Sequence[Life], since: int, until: int) -> Iterator[str]:
    calls = {life: count_between(life.call_times, since, until) for life in lives}
    caller, total = max(calls, key=calls.__getitem__), sum(calls.values())
    if not any(life.broadcast_times for life in lives):
        yield "Its players never broadcast. One that stands still and does so can be walked to."
    elif not total:
        yield "In that time no player stood still and broadcast again and again."
    elif calls[caller] < total * _MAIN_CALLERS_SHARE:
        callers = sum(map(bool, calls.values()))
        yield f"In that time {callers} of its players stood still and broadcast, {total} times."
    else:
        drew, missed = (
            count_between(t, since, until) for t in (caller.drew_times, caller.missed_times)
        )
        times = counted(calls[caller], "time")
        text = f"In that time #{caller.number} stood still and broadcast {times}"
        if drew + missed >= _FEWEST_STEPS:
            text += f"; teammates of its level then took {drew + missed} steps, {drew} toward it"
        yield f"{text}."


def _on_hunger(starved: Sequence[Life], before: int) -> list[str]:
    earlier = [life for life in starved if (life.ended or 0) <= before] or starved
    life = max(earlier, key=lambda each: (each.figure.level, each.ended))
    unit = (life.ended or 0) // TICKS_PER_UNIT
    death = f"#{life.number} starved at unit {unit}, at level {life.figure.level}"
    return [f"{death}; {describe_last_food(life)}. {len(starved)} starved in all."]
