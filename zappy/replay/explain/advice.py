"""Ranks what a team should change: first what broke, then what kept it from winning."""

from collections.abc import Callable, Iterable, Iterator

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
#: A team that idles for this share of the game, and so long, goes hungry and stalls for that.
_CRIPPLING_SHARE, _CRIPPLING_UNITS = 0.5, 500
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
    trouble = trouble_of(result, ledger, game.replay.duration) if result else None
    if ledger is None:
        return [trouble] if trouble else []
    setbacks = Setbacks(ledger, game.replay)
    if result and trouble and result.trouble_player is not None:
        last_lines = setbacks.last_lines_of(result.trouble_player)
        trouble = trouble._replace(more=[*trouble.more, *last_lines])
    risen = sum(life.figure.level == TOP_LEVEL for life in ledger.living.values())
    if risen >= WINNERS_NEEDED:
        return _with_delays(ledger, [trouble], [], [setbacks.ejections()], has_won=True)
    silence, unused = setbacks.silence(), setbacks.unused_commands()
    shortage = setbacks.dying_out() or setbacks.too_few()
    if trouble and 2 * sum(x.has_hung_up for x in ledger.lives) > sum(
        x.has_starved for x in ledger.lives
    ):
        shortage = None
    if len(setbacks.working) >= WINNERS_NEEDED:
        return _with_delays(ledger, [trouble], [unused], [setbacks.ejections(), silence])
    if trouble or silence:
        # A team that a fault has left short of players would spend its time otherwise without it.
        return _present([trouble, silence, shortage, unused, setbacks.ejections()])
    shortage = shortage and shortage._replace(rules_out_a_win=True)
    return _with_delays(ledger, [], [shortage, unused], [setbacks.ejections()])


def _present(changes: Iterable[Change | None]) -> list[Change]:
    return [each for each in changes if each]


def _with_delays(
    ledger: Ledger,
    first: Iterable[Change | None],
    blocks: Iterable[Change | None],
    last: Iterable[Change | None],
    has_won: bool = False,
) -> list[Change]:
    """Fill up with the greatest losses of time, ranked among the `blocks`, which prevent a win.

    What the `last` cost cannot be measured.
    """
    head, certain, tail = _present(first), _present(blocks), _present(last)
    told = {each.cause for each in certain}
    slow = [each for each in delays(ledger, has_won) if each.cause not in told]

    def weight(change: Change) -> tuple[int, int]:
        share = change.cost / max(1, ledger.units)
        is_crippling = share >= _CRIPPLING_SHARE and change.cost >= _CRIPPLING_UNITS
        if change.cause is DelayCause.NO_COMMAND and is_crippling:
            return 2, change.cost
        return change.rules_out_a_win and share >= _DECISIVE_SHARE, change.cost

    room = max(1, _CHANGES - len([*head, *certain, *tail]))
    chosen = certain + sorted(slow, key=weight, reverse=True)[:room]
    return [*head, *sorted(chosen, key=weight, reverse=True), *tail]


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
            *going_to(change.unit if change.stop_at is None else change.stop_at),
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
