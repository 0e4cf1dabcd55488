"""A finished tournament as tables, and as CSV and JSON."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from zappy.arena.statistics import ratings
from zappy.arena.tournament import Tournament

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")  # noqa: RUF001


class Standing(NamedTuple):
    place: int
    bot: str
    rating: float
    uncertainty: float
    won: int
    drawn: int
    lost: int
    forfeited: int


def standings(tournament: Tournament) -> list[Standing]:
    results = list(tournament.results().values())
    rated = ratings(tournament.ranking, results)
    rows = []
    for place, bot in enumerate(tournament.ranking, 1):
        own = [(game.winner, team) for game in results for team in game.teams if team.name == bot]
        won, drawn = (sum(winner == each for winner, _ in own) for each in (bot, None))
        forfeited = sum(team.forfeit is not None for _, team in own)
        mean, uncertainty = (round(figure, 2) for figure in rated[bot])
        rows.append(
            Standing(place, bot, mean, uncertainty, won, drawn, len(own) - won - drawn, forfeited)
        )
    return rows


def write_tables(tournament: Tournament, folder: Path) -> None:
    table = standings(tournament)
    _write_csv(folder / "standings.csv", Standing._fields, table)
    _write_csv(
        folder / "games.csv",
        ("game", "stage", "round", "first", "second", "winner", "reason", "units", "seed"),
        (
            (
                f"game {key}",
                played.number,
                series.round,
                *(team.name for team in game.teams),
                game.winner,
                game.reason,
                game.units,
                game.seed,
            )
            for played in tournament.stages
            for series in played.series
            for key, game in series.games.items()
        ),
    )
    stages = [
        {"format": played.stage.format, "ranking": played.ranking, "series": played.series}
        for played in tournament.stages
    ]
    whole = {
        "name": tournament.plan.name,
        "standings": [row._asdict() for row in table],
        "stages": stages,
    }
    (folder / "results.json").write_bytes(msgspec.json.format(msgspec.json.encode(whole)) + b"\n")


def _write_csv(path: Path, heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    # With the byte-order mark, Excel reads UTF-8; with the apostrophe, a name is no formula.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(heading)
        for row in rows:
            writer.writerow(
                f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
                for cell in row
            )
