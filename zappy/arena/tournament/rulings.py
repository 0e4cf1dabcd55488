"""Settles a dispute: a game is played again, or given another result."""

from collections.abc import Mapping

from msgspec import structs

from zappy.arena.competition import now
from zappy.arena.match.job import MatchResult
from zappy.arena.tournament.stages import Progress, identity_of
from zappy.arena.tournament.store import Ruling
from zappy.base.errors import UserError
from zappy.base.text import suggestion

MAX_REASON = 500


def play_again(progress: Progress, key: str, reason: str) -> Ruling | None:
    """Return the ruling to store, or None if a run with it broke off. Raises `UserError`.

    A game that has been played again stands for the one that took its place.
    """
    key, games = _key(key), progress.record.games
    if any(each.game == key and each.kind == "again" for each in progress.record.rulings):
        if not progress.is_over:
            return None
        same = (each for each in progress.results if _is_same_game(each, key, games))
        key = next(same, key)
    return _checked(progress, Ruling(key, "again", None, reason, ""))


def _is_same_game(one: str, other: str, games: Mapping[str, MatchResult]) -> bool:
    return identity_of(one, games[one]) == identity_of(other, games[other])


def overrule(progress: Progress, key: str, winner: str | None, reason: str) -> Ruling | None:
    """Return the ruling to store, or None if it stands already. With no `winner`, it is a draw."""
    ruling = _checked(progress, Ruling(_key(key), "overrule", winner, reason, ""))
    names = [team.name for team in progress.results[ruling.game].teams]
    if winner is not None and winner not in names:
        raise UserError(
            f"game {ruling.game} was between {' and '.join(names)}, "
            f"so {winner!r} cannot win it{suggestion(winner, names)}"
        )
    earlier = [each for each in progress.record.rulings if each.game == ruling.game]
    is_repeated = earlier and (earlier[-1].winner, earlier[-1].reason) == (winner, reason)
    return None if is_repeated else ruling


def _key(text: str) -> str:
    """games.csv writes `game 1-2-1`, so that a spreadsheet sees no date."""
    return text.strip().removeprefix("game ")


def _checked(progress: Progress, ruling: Ruling) -> Ruling:
    if ruling.game not in progress.record.games:
        raise UserError(f"no game {ruling.game!r} has been played; the report has their numbers")
    if ruling.game not in progress.results:
        raise UserError(f"game {ruling.game} no longer counts, because of an earlier ruling")
    if len(ruling.reason) > MAX_REASON or not ruling.reason.replace("\xa0", " ").isprintable():
        raise UserError(f"--reason takes one line of up to {MAX_REASON} characters")
    return structs.replace(ruling, date=now())
