"""A tournament's report, finished or not: one static page, two CSV files and one of JSON."""

import base64
import hashlib
from collections import Counter
from pathlib import Path

from msgspec import structs

from zappy.arena.folder import GAMES, ResultsFolder
from zappy.arena.match.job import VIEWER_FILE, BotResult, MatchResult
from zappy.arena.report.files import as_csv, as_json, render, template_file
from zappy.arena.report.names import short_names
from zappy.arena.report.standings import Standing, cut_note, standings, verdict
from zappy.arena.report.tables import rounds_of, stage_table
from zappy.arena.tournament.formats import KNOCKOUT
from zappy.arena.tournament.stages import Progress, identity_of

REPORT_FILES = ("index.html", "standings.csv", "games.csv", "results.json")
#: Names the report and all that it links to, one a line, for `tar -T`.
PUBLIC_LIST = "public-files.txt"

_GAME_COLUMNS = ("game", "stage", "round", "first", "second", "winner", "reason", "units", "seed")


def write_report(progress: Progress, results: ResultsFolder, is_running: bool) -> None:
    """While the tournament `is_running`, the page reloads itself. Raises `UserError`."""
    if progress.record.rulings:
        # It brings in the viewer, which most runs can do without.
        from zappy.arena.report.ruled_replays import mark_rulings

        mark_rulings(progress, results)
    table, folder = standings(progress), results.path
    linked = [*replay_pages(progress, folder).values(), *_outputs(progress, folder).values()]
    contents = (
        report_html(progress, table, folder, is_running),
        as_csv(Standing._fields, table),
        _games_csv(progress),
        _results_json(progress, table),
    )
    public = "".join(f"{name}\n" for name in (*REPORT_FILES, *linked)).encode()
    results.write(dict(zip(REPORT_FILES, contents, strict=True)) | {PUBLIC_LIST: public})


def replay_pages(progress: Progress, folder: Path) -> dict[str, str]:
    """Return the address of each game's page that is there, by the game's key."""
    pages = {key: f"{GAMES}/{key}/{VIEWER_FILE}" for key in progress.record.games}
    return {key: page for key, page in pages.items() if (folder / page).exists()}


def _outputs(progress: Progress, folder: Path) -> dict[tuple[str, str], str]:
    """Return the address of each log that is there and is to be published, by game and bot."""
    games = progress.record.games if progress.plan.heading.publish_output else {}
    return {
        (key, team.name): f"{GAMES}/{key}/{team.log}"
        for key, game in games.items()
        for team in game.teams
        if (folder / GAMES / key / team.log).is_file()
    }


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
    games, labels = progress.record.games, short_names(progress.plan.entries)
    # What took the place of a game that was played again.
    newest = {identity_of(key, game): key for key, game in games.items()}
    script = template_file("live.js").decode() if is_running and not progress.is_over else ""
    return render(
        "report.html",
        plan=progress.plan,
        progress=progress,
        verdict=verdict(progress),
        labels=labels,
        knockout=KNOCKOUT,
        stages=[
            (played, rounds_of(played), stage_table(played), cut_note(progress, played, labels))
            for played in progress.stages
        ],
        standings=table,
        scale=max(row.rating + row.uncertainty for row in table),
        ahead=dict(ahead),
        replays=replay_pages(progress, folder),
        outputs=_outputs(progress, folder),
        successors={key: newest[identity_of(key, game)] for key, game in games.items()},
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        is_served=is_served,
    )


def _games_csv(progress: Progress) -> bytes:
    most = max((len(game.teams) for game in progress.results.values()), default=2)
    rows = []
    for played in progress.stages:
        for meeting in played.meetings:
            for key, game in meeting.games.items():
                names = [team.name for team in game.teams] + [""] * (most - len(game.teams))
                place = (f"game {key}", played.number, meeting.round)
                ending = (game.winner, game.reason, game.units, game.seed)
                rows.append((*place, *names[:2], *ending, *names[2:], game.fluke))
    return as_csv([*_GAME_COLUMNS, *(f"team {n}" for n in range(3, most + 1)), "fluke"], rows)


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

    def public(game: MatchResult) -> dict[str, object]:
        teams = list(map(public_team, game.teams))
        return structs.asdict(game) | {"teams": teams, "fluke": game.fluke}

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
