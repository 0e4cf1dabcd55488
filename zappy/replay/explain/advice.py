"""Ranks what a team should change: first what broke, then what kept it from winning."""

from collections.abc import Callable, Iterator

from zappy.game.rules.elevation import TOP_LEVEL, WINNERS_NEEDED
from zappy.game.units import TICKS_PER_UNIT
from zappy.replay.explain.delays import Change, delays, least_cost
from zappy.replay.explain.ledger import Ledger
from zappy.replay.explain.obstacles import DelayCause
from zappy.replay.explain.reading import GameReading
from zappy.replay.explain.setbacks import Setbacks, trouble_of
from zappy.replay.result import TeamResult, describe_mistake

_CHANGES = 3
#: What made a win impossible for this share of the game comes before any loss of time.
_DECISIVE_SHARE = 0.25
#: These garble all that a player does afterwards, so only a crash comes before them.
_GRAVE_MISTAKES = ("no_newline", "one_behind", "unread_replies", "misspelt")
#: Slowness that would lengthen the game by less than this share is left unsaid.
_LEAST_SLOWNESS = 0.1

#: Given a unit, returns the command that takes the reader there, or None.
WayThere = Callable[[int], str | None]


def result_of(game: GameReading, team: str) -> TeamResult | None:
    teams = game.replay.result.teams if game.replay.result else []
    return next((each for each in teams if each.name == team), None)


def best_changes(game: GameReading, team: str) -> list[Change]:
    """Return the first three, or more if there are more faults that decide a game outright."""
    result, ledger = result_of(game, team), game.ledgers.get(team)
    trouble = result and trouble_of(result, ledger, game.replay.duration)
    if ledger is None:
        return [trouble] if trouble else []
    setbacks = Setbacks(ledger, game.replay)
    risen = sum(life.figure.level == TOP_LEVEL for life in ledger.living.values())
    has_won, is_short = risen >= WINNERS_NEEDED, len(setbacks.working) < WINNERS_NEEDED
    silence = setbacks.silence() if is_short and not has_won else None
    faults = [each for each in (trouble, silence) if each]
    blocks = [] if has_won else _blocks(setbacks, is_explained=bool(trouble))
    # What these cost cannot be measured, so they get the last places.
    unpriced = [setbacks.ejections(), None if silence or has_won else setbacks.silence()]
    last = [each for each in unpriced if each]
    told = {each.cause for each in blocks} | {silence and DelayCause.PLAYERS_STARVED}
    slow = [each for each in delays(ledger, has_won) if each.cause not in told]
    # A team that a fault has left short of players would spend its time otherwise without it.
    room = 0 if faults and is_short else max(0, _CHANGES - len([*faults, *blocks, *last]))
    slow = sorted(slow, key=lambda change: -change.cost)[:room]

    def weight(change: Change) -> tuple[bool, int]:
        return change in blocks and change.cost >= ledger.units * _DECISIVE_SHARE, change.cost

    return [*faults, *sorted(blocks + slow, key=weight, reverse=True), *last]


def _blocks(setbacks: Setbacks, is_explained: bool) -> list[Change]:
    """Return what made a win impossible. `is_explained` says that a crash has been named."""
    shortage = setbacks.dying_out() or setbacks.too_few()
    has_lost_players = any(life.has_hung_up for life in setbacks.ledger.lives)
    if is_explained and has_lost_players:
        shortage = None
    return [each for each in (shortage, setbacks.unused_commands()) if each]


def advice_lines(game: GameReading, team: str, way_there: WayThere) -> Iterator[str]:
    changes, ledger = best_changes(game, team), game.ledgers.get(team)
    result = result_of(game, team)

    def going_to(unit: int) -> list[str]:
        return [f"     $ {command}"] if (command := way_there(unit)) else []

    entries = [
        [
            f"  {rank}. {change.title}.",
            f"     Look at unit {change.unit}: {change.evidence}.",
            *(f"     {line}" for line in change.more),
            *going_to(change.unit),
        ]
        for rank, change in enumerate(changes, 1)
    ]
    place = int(bool(result and result.trouble))
    for mistake in result.mistakes if result and ledger else ():
        is_grave = mistake.kind in _GRAVE_MISTAKES
        entry = [f"  Mistake: {describe_mistake(mistake)}", *going_to(mistake.unit)]
        entries.insert(place if is_grave else len(entries), entry)
        place += is_grave
    yield from (line for entry in entries for line in entry)
    if ledger is not None:
        if not changes:
            yield f"  No one change would save it as much as {least_cost(ledger)} units."
        yield from _slowness_lines(game, ledger)


def _slowness_lines(game: GameReading, ledger: Ledger) -> Iterator[str]:
    """Tell of the time for which the game stood still, which the school's server would not do."""
    team, ended = result_of(game, ledger.team), game.replay.duration
    lived = sum((ended if x.ended is None else x.ended) - x.born for x in ledger.lives)
    if team is None or team.speed > 1 or not lived:
        return
    freq = game.replay.header.settings.freq
    # While a paced team sleeps, time passes: the table has that already.
    hidden = team.thinking_ms * freq / 1000 - (team.idle_units if team.timing == "paced" else 0)
    if (share := hidden * TICKS_PER_UNIT / lived) >= _LEAST_SLOWNESS:
        waited = f"{team.thinking_ms} ms in all, on this computer"
        cost = f"about {round(share * ledger.units)} more units ({share:.0%})"
        yield f"  This game stood still while its players thought or slept: {waited}."
        yield f"  The school's server does not. At freq {freq}, that would cost {cost}."
