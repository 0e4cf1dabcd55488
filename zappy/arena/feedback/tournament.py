"""Writes each group's own page on a tournament: its build, its crashes, and what to change."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from msgspec import structs

from zappy.arena.feedback.contents import BuildFeedback, advice_for, file_stems, page_of
from zappy.arena.folder import GAMES, ResultsFolder
from zappy.arena.intake.admitted import Admitted, lack_behind_a_forfeit
from zappy.arena.intake.workshop import Workshop
from zappy.arena.match.entrant import FOUND_PER_SLOT, Bundled
from zappy.arena.match.job import REPLAY_FILE, BotResult, MatchResult
from zappy.arena.report.files import render
from zappy.arena.report.standings import standings
from zappy.arena.tournament.stages import Progress
from zappy.base.errors import UserError
from zappy.base.text import printable
from zappy.programs.supervision.last_words import error_line
from zappy.replay.result import describe_mistake

_MOST_TROUBLES = 5


class OwnGame(NamedTuple):
    key: str
    game: MatchResult
    team: BotResult


def pages_of(progress: Progress) -> dict[str, str]:
    """Return the file of each bot that somebody has written, by its name."""
    entries = progress.plan.entries
    return {
        name: page_of(stem)
        for name, stem in file_stems(entries).items()
        if not isinstance(getattr(entries[name].entrant, "launch", None), Bundled)
    }


def write_feedback(
    progress: Progress,
    results: ResultsFolder,
    workshop: Workshop,
    on_progress: Callable[[int, int], None],
) -> None:
    """Raises `UserError`."""
    pages, table = pages_of(progress), standings(progress)
    for done, row in enumerate(each for each in table if each.bot in pages):
        on_progress(done, len(pages))
        games = [
            OwnGame(key, game, team)
            for key, game in progress.results.items()
            for team in game.teams
            if team.name == row.bot
        ]
        explained, advice = _advice(games, results)
        bot = _as_it_played(row.bot, progress, workshop)
        page = render(
            "group.html",
            "zappy.arena.feedback",
            progress=progress,
            standing=row,
            field=len(table),
            build=_build_of(row.bot, bot, progress),
            lack=bot and lack_behind_a_forfeit(bot, (each.team for each in games)),
            games=games,
            is_found_per_slot=any(each.team.teammates == FOUND_PER_SLOT for each in games),
            troubles=_troubles(games),
            mistakes={m.mend: describe_mistake(m) for e in games for m in e.team.mistakes}.values(),
            explained=explained,
            advice=advice,
            safe=printable,
        )
        results.write({pages[row.bot]: page})


def _as_it_played(name: str, progress: Progress, workshop: Workshop) -> Admitted | None:
    entry, entered = progress.plan.entries[name], progress.record.entered.get(name)
    with suppress(UserError):
        if entry.source and entered and entered.version:
            return workshop.recall(entry, entered.version)
    return None


def _build_of(name: str, bot: Admitted | None, progress: Progress) -> BuildFeedback:
    if (entered := progress.record.entered.get(name)) is None:
        return BuildFeedback()
    if bot:
        return structs.replace(BuildFeedback.of(bot), problem=entered.problem)
    # The teacher's wording may name their folders, or a repository's address.
    return BuildFeedback(problem=entered.public_problem)


def _troubles(games: Iterable[OwnGame]) -> list[list[OwnGame]]:
    """Return the games in which something went wrong, those with the same error together."""
    alike: dict[object, list[OwnGame]] = {}
    for each in games:
        if each.team.log and (each.team.trouble or each.team.forfeit):
            error = (error_line(each.team.last_output) or "").partition(":")[0]
            kind = error, each.team.crashed_after_broadcast, bool(each.team.trouble)
            alike.setdefault(kind, []).append(each)
    return sorted(alike.values(), key=len, reverse=True)[:_MOST_TROUBLES]


def _advice(games: Iterable[OwnGame], results: ResultsFolder) -> tuple[OwnGame | None, list[str]]:
    """The game in which it got furthest says most about its play, and least about its rivals'."""
    played = [each for each in games if each.team.joined and each.game.units]
    if not played:
        return None, []
    best = max(played, key=lambda each: (each.team.level, each.game.units))
    with suppress(UserError):  # The teacher may have removed the replays.
        return best, advice_for(best.team, results.path / GAMES / best.key / REPLAY_FILE)
    return None, []
