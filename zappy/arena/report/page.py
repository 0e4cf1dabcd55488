"""A tournament's report, finished or not: one static page, two CSV files and one of JSON."""

from collections import Counter
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any

from msgspec import structs

from zappy.arena.folder import GAMES, ResultsFolder
from zappy.arena.match.job import VIEWER_FILE, BotResult, MatchResult
from zappy.arena.report.files import as_csv, as_json, render
from zappy.arena.report.standings import Standing, cut_note, standings, verdict
from zappy.arena.report.tables import stage_table
from zappy.arena.tournament.formats import KNOCKOUT, Meeting
from zappy.arena.tournament.stages import PlayedStage, Progress, identity_of

REPORT_FILES = ("index.html", "standings.csv", "games.csv", "results.json")

_ROUND = attrgetter("round", "is_in_lower_bracket")
_GAME_COLUMNS = ("game", "stage", "round", "first", "second", "winner", "reason", "units", "seed")


def write_report(progress: Progress, results: ResultsFolder, is_running: bool) -> None:
    """While the tournament `is_running`, the page reloads itself. Raises `UserError`."""
    table = standings(progress)
    contents = (
        report_html(progress, table, results.path, is_running),
        as_csv(Standing._fields, table),
        _games_csv(progress),
        _results_json(progress, table),
    )
    results.write(dict(zip(REPORT_FILES, contents, strict=True)))


def report_html(
    progress: Progress,
    table: list[Standing],
    folder: Path,
    is_running: bool = False,
    is_served: bool = False,
) -> bytes:
    ahead: Counter[tuple[str, str]] = Counter()
    for game in progress.results.values():
        for first, second, share in game.shares():
            ahead.update({(first, second): int(share == 1), (second, first): int(share == 0)})
    games = progress.record.games
    # What took the place of a game that was played again.
    newest = {identity_of(key, game): key for key, game in games.items()}
    return render(
        "report.html",
        **_common(progress),
        standings=table,
        scale=max(row.rating + row.uncertainty for row in table),
        ahead=dict(ahead),
        replays={
            key: f"{GAMES}/{key}/{VIEWER_FILE}"
            for key in games
            if (folder / GAMES / key / VIEWER_FILE).exists()
        },
        successors={key: newest[identity_of(key, game)] for key, game in games.items()},
        games_folder=GAMES,
        is_running=is_running,
        is_served=is_served,
    )


def board_html(progress: Progress, coming: MatchResult | None, title: str) -> bytes:
    """Return the projector's page between two games: the stage in hand, and the game to come."""
    return render("board.html", **_common(progress), coming=coming, title=title, replays={})


def _common(progress: Progress) -> dict[str, Any]:
    return {
        "plan": progress.plan,
        "progress": progress,
        "verdict": verdict(progress),
        "knockout": KNOCKOUT,
        "stages": [
            (played, _rows_of_rounds(played), stage_table(played), cut_note(progress, played))
            for played in progress.stages
        ],
    }


def _rows_of_rounds(played: PlayedStage) -> list[list[tuple[str, list[Meeting]]]]:
    """A bracket has an upper row, which leads to the finals, and a lower one."""
    rows: dict[bool, list[tuple[str, list[Meeting]]]] = {False: [], True: []}
    for (name, is_lower), meetings in groupby(played.meetings, _ROUND):
        rows[is_lower].append((name, list(meetings)))
    return list(filter(None, rows.values()))


def _games_csv(progress: Progress) -> bytes:
    most = max((len(game.teams) for game in progress.results.values()), default=2)
    rows = []
    for played in progress.stages:
        for meeting in played.meetings:
            for key, game in meeting.games.items():
                names = [team.name for team in game.teams] + [""] * (most - len(game.teams))
                place = (f"game {key}", played.number, meeting.round)
                ending = (game.winner, game.reason, game.units, game.seed)
                rows.append((*place, *names[:2], *ending, *names[2:]))
    return as_csv([*_GAME_COLUMNS, *(f"team {n}" for n in range(3, most + 1))], rows)


def _results_json(progress: Progress, table: list[Standing]) -> bytes:
    def public_team(team: BotResult) -> BotResult:
        if team.forfeit and not team.log:
            # What is stored may be the teacher's wording.
            entered = progress.record.entered.get(team.name)
            problem = entered.public_problem if entered else None
            team = structs.replace(team, forfeit=problem or "it could not be started")
        return (
            team if progress.plan.heading.publish_output else structs.replace(team, last_output=[])
        )

    def public(game: MatchResult) -> MatchResult:
        return structs.replace(game, teams=list(map(public_team, game.teams)))

    stages = [
        {
            "format": played.stage.format,
            "ranking": played.ranking,
            "series": [
                {
                    "round": meeting.round,
                    "bots": meeting.bots,
                    "games": {key: public(game) for key, game in meeting.games.items()},
                    "is_over": meeting.is_over,
                }
                for meeting in played.meetings
            ],
        }
        for played in progress.stages
    ]
    return as_json(
        {
            "name": progress.plan.heading.name,
            "finished": progress.is_over,
            "verdict": verdict(progress),
            "standings": [row._asdict() for row in table],
            "stages": stages,
            "entries": [
                {"bot": each.name, "version": each.version, "problem": each.public_problem}
                for each in progress.record.entered.values()
            ],
            "rulings": list(map(structs.asdict, progress.record.rulings)),
        }
    )
