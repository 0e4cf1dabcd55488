"""Puts the parts of `zappy replay explain` in order: what to change comes first."""

from collections.abc import Iterator

from msgspec import structs

from zappy.base.errors import UserError
from zappy.game.units import TICKS_PER_UNIT
from zappy.replay.explain.accounts import read_ledgers, table_lines, table_of
from zappy.replay.explain.advice import advice_lines
from zappy.replay.explain.story import Story
from zappy.replay.explain.transcript import transcript
from zappy.replay.reader import Replay
from zappy.replay.result import Mistake, Result, describe_mistake, describe_result


def summary(replay: Replay, with_mistakes: bool = True) -> list[str]:
    header, settings = replay.header, replay.header.settings
    lines = [
        f"Recorded {header.recorded} by release {header.release}, clock {header.clock}",
        f"Rules {settings.rules} (version {header.rules_version}), seed {settings.seed}, "
        f"map {settings.width}x{settings.height}, freq {settings.freq}, "
        f"slots {settings.clients}, teams {', '.join(settings.teams)}",
    ]
    notes = [(time // TICKS_PER_UNIT, note.text) for time, note in replay.notes() if note.text]
    lines += [f"At unit {unit}, {text}" for unit, text in notes]
    if replay.result is None:
        units = replay.duration // TICKS_PER_UNIT
        return [*lines, f"The recording stops at unit {units}, with no result: it was cut short"]
    return lines + describe_result(replay.result if with_mistakes else _faultless(replay.result))


def explain_game(replay: Replay, team: str | None = None) -> Iterator[str]:
    for ledger in read_ledgers(replay).values():
        if team in (None, ledger.team):
            yield f"What {ledger.team} should change first"
            yield from (f"  Mistake: {describe_mistake(m)}" for m in _mistakes(replay, ledger.team))
            yield from advice_lines(ledger, replay)
            yield from ("", f"The units that {ledger.team} spent at each level")
            yield from (*table_lines(table_of(ledger)), "")
    for mistake in _mistakes(replay, None):
        yield from (f"Mistake: {describe_mistake(mistake)}", "")
    yield from summary(replay, with_mistakes=False)
    yield from Story(replay, team).lines()


def explain_player(replay: Replay, player: int) -> Iterator[str]:
    story = Story(replay, player=player)
    if not story.players_met:
        raise UserError(f"no player {player} joined this game")
    yield from (*summary(replay), *story.lines())
    yield from ("", "Commands (>), replies (<) and printed lines (|), by unit")
    yield from transcript(replay, player)


def _mistakes(replay: Replay, name: str | None) -> list[Mistake]:
    """Return a team's mistakes, or for None those of all who never had a player."""
    if (result := replay.result) is None:
        return []
    owners = [team for team in result.teams if (team.name if team.joined else None) == name]
    return [m for team in owners for m in team.mistakes] + (result.mistakes if name is None else [])


def _faultless(result: Result) -> Result:
    teams = [structs.replace(team, mistakes=[]) for team in result.teams]
    return structs.replace(result, teams=teams, mistakes=[])
