"""Puts the parts of `zappy replay explain` in order: what decided the game comes first."""

from collections.abc import Iterator
from functools import partial

from msgspec import structs

from zappy.base.errors import UserError
from zappy.game.rules.elevation import TOP_LEVEL, WINNERS_NEEDED
from zappy.game.units import TICKS_PER_UNIT
from zappy.replay.explain.accounts import table_lines, table_of
from zappy.replay.explain.advice import advice_lines, result_of
from zappy.replay.explain.moments import can_be_played_again, command_for, view_command
from zappy.replay.explain.reading import GameReading
from zappy.replay.explain.transcript import transcript
from zappy.replay.reader import Replay
from zappy.replay.result import Mistake, Result, describe_mistake, describe_result

_HOW_IT_WAS_WON = {
    "elevation": f"with {WINNERS_NEEDED} players at level {TOP_LEVEL}",
    "forfeit": "as the last team left in the game",
    "unit_limit": "by being ahead at the limit of units",
    "all_out": "by being ahead when every team was out",
    "time_limit": "by being ahead when time ran out",
}
_HOW_IT_ENDED = {"unit_limit": "at the limit of units", "all_out": "with no team left in it"}


def summary(replay: Replay, with_faults: bool = True) -> list[str]:
    header, settings = replay.header, replay.header.settings
    lines = [
        f"Recorded {header.recorded} by release {header.release}, clock {header.clock}",
        f"Rules {settings.rules} (version {header.rules_version}), seed {settings.seed}, "
        f"map {settings.width}x{settings.height}, freq {settings.freq}, "
        f"slots {settings.clients}, teams {', '.join(settings.teams)}",
    ]
    lines += [f"At unit {time // TICKS_PER_UNIT}, {text}" for time, text in replay.remarks()]
    if replay.result is None:
        units = replay.duration // TICKS_PER_UNIT
        return [*lines, f"The recording stops at unit {units}, with no result: it was cut short"]
    return lines + describe_result(replay.result if with_faults else _faultless(replay.result))


def explain_game(replay: Replay, team: str | None = None) -> Iterator[str]:
    game = GameReading(replay)
    yield from (_outcome(game), "")
    for name in _in_order_of_need(game):
        if team in (None, name):
            yield from (*_on_team(game, name), "")
    yield from _on_moments(replay)
    for mistake in _mistakes_of_outsiders(replay):
        yield from (f"Mistake: {describe_mistake(mistake)}", "")
    yield from summary(replay, with_faults=False)
    lives = [x for each in game.ledgers.values() for x in each.lives if team in (None, each.team)]
    yield from game.story.lines(lives, replay.duration, is_everybody=team is None)


def explain_player(replay: Replay, player: int) -> Iterator[str]:
    game = GameReading(replay)
    lives = [x for each in game.ledgers.values() for x in each.lives if x.number == player]
    if not lives:
        raise UserError(f"no player {player} joined this game")
    yield from (*summary(replay), *game.story.lines(lives, replay.duration, is_everybody=False))
    yield from ("", "Commands (>), replies (<) and printed lines (|), by unit")
    yield from transcript(replay, player)


def _outcome(game: GameReading) -> str:
    result, unit = game.replay.result, game.replay.duration // TICKS_PER_UNIT
    winner = result and result.winner
    if result is None:
        text = f"The recording stops at unit {unit}, before the game's end."
    elif winner:
        text = f"{winner} won at unit {unit}, {_HOW_IT_WAS_WON.get(result.reason, 'by a ruling')}."
    else:
        how = _HOW_IT_ENDED.get(result.reason, "unfinished")
        text = f"Nobody won: the game ended at unit {unit}, {how}."
    for ledger in game.ledgers.values():
        if not (ledger.team == winner and result and result.reason == "elevation"):
            since = f"got to level {ledger.level} at unit {ledger.level_since // TICKS_PER_UNIT}"
            there = sum(life.figure.level == ledger.level for life in ledger.living.values())
            since = since if ledger.level > 1 else "never left level 1"
            text += f" {ledger.team} {since}, and ended with {there} there."
    return text


def _in_order_of_need(game: GameReading) -> list[str]:
    """Return the teams that played or tried to: first those that crashed, and last the winner."""
    results = {team: result_of(game, team) for team in game.replay.header.settings.teams}
    troubled = {team for team, each in results.items() if each and (each.trouble or each.forfeit)}
    teams = [team for team in results if team in game.ledgers or team in troubled]
    return sorted(teams, key=lambda team: (team not in troubled, team == game.winner))


def _on_team(game: GameReading, team: str) -> Iterator[str]:
    replay = game.replay
    yield f"What {team} should change first"
    yield from advice_lines(game, team, partial(command_for, replay))
    if (ledger := game.ledgers.get(team)) is not None:
        yield from ("", f"The units that {team} spent at each level")
        yield from table_lines(table_of(ledger))


def _on_moments(replay: Replay) -> Iterator[str]:
    if can_be_played_again(replay):
        yield "Each $ plays the game again, and holds it for a debugger. Any other unit works too."
        if not (replay.result and replay.result.reproducible):
            yield "It is not known whether these bots repeat their game; --same-as will say."
        yield f"To watch a moment instead: {view_command(replay, 'UNIT')}"
    elif replay.header.again and replay.result and replay.result.reproducible is False:
        yield "Each $ shows the moment. This game would not repeat, so it cannot be held there."
    else:
        yield "Each $ shows the moment. Any other unit works too."
    yield ""


def _mistakes_of_outsiders(replay: Replay) -> list[Mistake]:
    """Return the mistakes of all who never had a player."""
    if (result := replay.result) is None:
        return []
    return [m for team in result.teams if not team.joined for m in team.mistakes] + result.mistakes


def _faultless(result: Result) -> Result:
    teams = [structs.replace(team, mistakes=[], last_output=[]) for team in result.teams]
    return structs.replace(result, teams=teams, mistakes=[])
