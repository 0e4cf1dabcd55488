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

#: What to do about each cause, and how.
_REMEDIES = {
    DelayCause.SPOILED_BY_TEAMMATE: (
        "Leave your own rituals alone",
        "No teammate should take a stone or eject on a ritual's tile.",
    ),
    DelayCause.SPOILED_BY_OPPONENT: (
        "Protect your rituals from opponents",
        "Lay spare stones, eject strangers first, or meet where they do not pass.",
    ),
    DelayCause.FAILED_OTHERWISE: (
        "Keep a ritual's conditions true until it ends",
        "They are checked again at its end, so everybody must stay, with food to last.",
    ),
    DelayCause.STONES_NOT_FOUND: (
        "Find the stones sooner",
        "Take every stone that a later level needs, and have more players search.",
    ),
    DelayCause.STONES_NOT_LAID: (
        "Get the stones onto the ritual's tile sooner",
        "Have the carriers come to the meeting, and share the setting down among the players.",
    ),
    DelayCause.TOO_FEW_PLAYERS: (
        "Bring in more players",
        "Connect a client for each free slot, and Fork early until you have six.",
    ),
    DelayCause.PLAYERS_STARVED: (
        "Keep your players fed",
        "Check Inventory, and look for food before anything else when little is left.",
    ),
    DelayCause.PLAYERS_BEHIND: (
        "Raise your players together",
        "One ritual raises everybody of its level on the tile: wait for six before calling it.",
    ),
    DelayCause.PLAYERS_APART: (
        "Bring your players together sooner",
        "Have one stand still and Broadcast once the stones are found, and the rest come at once.",
    ),
    DelayCause.FOOD: (
        "Spend less time on food",
        "Take it in passing, from the start of the game, and stop at a reserve.",
    ),
    DelayCause.NO_COMMAND: (
        "Keep your players busy",
        "Send the next command as soon as a reply comes, or before, and do not sleep.",
    ),
    DelayCause.REFUSED_COMMAND: (
        "Send fewer commands that get ko",
        "A refused command takes its full time. Look first, and forget what is old.",
    ),
    DelayCause.RITUAL_NOT_CALLED: (
        "Call the ritual as soon as the tile is ready",
        "Look at your own tile, and send Incantation when it has the players and the stones.",
    ),
}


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
        lost = ledger.units + 1
        changes[DelayCause.PLAYERS_STARVED] = Change(
            DelayCause.PLAYERS_STARVED, lost, unit, evidence
        )
    ranked = sorted(changes.values(), key=lambda change: -change.cost)
    return [change for change in ranked[:_CHANGES] if change.cost >= _least_cost(ledger)]


def _least_cost(ledger: Ledger) -> int:
    return max(_LEAST_UNITS, round(ledger.units * _LEAST_SHARE))


def _cost(ledger: Ledger, cause: DelayCause) -> int:
    if cause is DelayCause.FOOD:
        spent = ledger.total(cause)
        on_spare_food = spent * min(1, ledger.spare_food / ledger.food_taken)
        return round(max(on_spare_food, spent - ledger.units * _FAIR_FOOD_SHARE))
    return ledger.total(cause)


def advice_lines(ledger: Ledger, replay: Replay) -> Iterator[str]:
    changes = best_changes(ledger)
    for rank, change in enumerate(changes, 1):
        what, how = _REMEDIES[change.cause]
        cost = f"{change.cost} units"
        if change.cause is DelayCause.PLAYERS_STARVED and ledger.died_out_at is not None:
            cost = f"all {ledger.died_out_at // TICKS_PER_UNIT} units were lost"
        yield f"  {rank}. {what}: {cost}."
        yield f"     Look at unit {change.unit}: {change.evidence}."
        yield f"     {how}"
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
        units = round(share * ledger.units)
        yield (
            f"  This game stood still while its players thought or slept: {team.thinking_ms} ms in "
            "all, on this computer."
        )
        yield (
            f"  The school's server does not. At freq {freq}, that would cost about {units} more "
            f"units ({share:.0%})."
        )
