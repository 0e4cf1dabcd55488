"""A finished tournament as one static page."""

from collections import Counter
from importlib.resources import files
from itertools import groupby

import jinja2

from zappy.arena.formats import KNOCKOUT, Series, swiss_scores
from zappy.arena.job import VIEWER_FILE
from zappy.arena.standings import standings
from zappy.arena.tournament import GAMES, PlayedStage, Tournament


def _rows_of_rounds(played: PlayedStage) -> list[list[tuple[str, list[Series]]]]:
    """A bracket has an upper row, which leads to the finals, and a lower one."""
    rounds = [
        (name, list(series)) for name, series in groupby(played.series, lambda each: each.round)
    ]
    rows = [
        [each for each in rounds if each[0].startswith("Lower") == lower] for lower in (False, True)
    ]
    return list(filter(None, rows))


def report_html(tournament: Tournament) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    template = environment.from_string((files("zappy.arena") / "report.html").read_text("utf-8"))
    results = tournament.results()
    pairs = [
        (game.winner, first.name, second.name)
        for game in results.values()
        for first, second in [game.teams]
    ]
    table = standings(tournament)
    return template.render(
        plan=tournament.plan,
        standings=table,
        scale=max(row.rating + row.uncertainty for row in table),
        stages=[(played, _rows_of_rounds(played)) for played in tournament.stages],
        knockout=KNOCKOUT,
        swiss_scores=swiss_scores,
        results=results,
        met={pair for _, first, second in pairs for pair in ((first, second), (second, first))},
        beat=Counter(
            (winner, second if winner == first else first) for winner, first, second in pairs
        ),
        folder=GAMES,
        viewer=VIEWER_FILE,
    )
