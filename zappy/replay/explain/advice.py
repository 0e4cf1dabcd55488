"""Turns a team's ledger into the changes that would save it most."""

from collections.abc import Iterator
from typing import NamedTuple

from zappy.game.rules.sets import MEAL_UNITS
from zappy.game.units import TICKS_PER_UNIT
from zappy.replay.explain.ledger import Ledger
from zappy.replay.explain.obstacles import DelayCause
from zappy.replay.reader import Replay

_CHANGES = 3
#: Less than so many units, or such a share of the game, is not worth a change.
_LEAST_UNITS, _LEAST_SHARE = 20, 0.01
#: A look, a step and the taking, for each meal.
_FAIR_FOOD_SHARE = 21 / MEAL_UNITS
#: Slowness that would lengthen the game by less than this share is left unsaid.
_LEAST_SLOWNESS = 0.1


class Change(NamedTuple):
    cause: DelayCause
    #: In units.
    cost: int
    unit: int
    evidence: str


def best_changes(ledger: Ledger) -> list[Change]:
    changes = {
        cause: Change(cause, _cost(ledger, cause), example.time // TICKS_PER_UNIT, example.detail)
        for cause, example in ledger.examples.items()
    }
    if ledger.died_out_at is not None and (death := ledger.worst_death) is not None:
        # All that the team had done was lost with its last player.
        unit = death.time // TICKS_PER_UNIT
        evidence = f"#{death.player} starved at level {death.level}"
        if death.time < ledger.died_out_at:
            evidence += f"; the last player did at unit {ledger.died_out_at // TICKS_PER_UNIT}"
        cause = DelayCause.PLAYERS_STARVED
        changes[cause] = Change(cause, ledger.units + 1, unit, evidence)
    ranked = sorted(changes.values(), key=lambda change: -change.cost)
    return [change for change in ranked[:_CHANGES] if change.cost >= _least_cost(ledger)]


def _least_cost(ledger: Ledger) -> int:
    return max(_LEAST_UNITS, round(ledger.units * _LEAST_SHARE))


def _cost(ledger: Ledger, cause: DelayCause) -> int:
    spent = ledger.total(cause)
    if cause is not DelayCause.FOOD:
        return spent
    on_spare_food = spent * min(1, ledger.spare_food / ledger.food_taken)
    return round(max(on_spare_food, spent - ledger.units * _FAIR_FOOD_SHARE))


def advice_lines(ledger: Ledger, replay: Replay) -> Iterator[str]:
    changes = best_changes(ledger)
    for rank, change in enumerate(changes, 1):
        cost = f"{change.cost} units"
        if change.cause is DelayCause.PLAYERS_STARVED and ledger.died_out_at is not None:
            cost = f"all {ledger.died_out_at // TICKS_PER_UNIT} units were lost"
        yield f"  {rank}. {change.cause.remedy}: {cost}."
        yield f"     Look at unit {change.unit}: {change.evidence}."
        yield f"     {change.cause.how}"
    if not changes:
        yield f"  No one change would save it as much as {_least_cost(ledger)} units."
    yield from _slowness_lines(ledger, replay)


def _slowness_lines(ledger: Ledger, replay: Replay) -> Iterator[str]:
    """Tell of the time for which the game stood still, which the school's server would not do."""
    teams = replay.result.teams if replay.result else []
    team = next((each for each in teams if each.name == ledger.team), None)
    if team is None or team.speed > 1 or not ledger.player_ticks:
        return
    freq = replay.header.settings.freq
    # While a paced team sleeps, time passes: the table has that already.
    hidden = team.thinking_ms * freq / 1000 - (team.idle_units if team.timing == "paced" else 0)
    if (share := hidden * TICKS_PER_UNIT / ledger.player_ticks) >= _LEAST_SLOWNESS:
        waited = f"{team.thinking_ms} ms in all, on this computer"
        cost = f"about {round(share * ledger.units)} more units ({share:.0%})"
        yield f"  This game stood still while its players thought or slept: {waited}."
        yield f"  The school's server does not. At freq {freq}, that would cost {cost}."
