"""Each stage's rounds and its table, in which bots that the games left level share a place."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from zappy.arena.tournament.formats import (
    KNOCKOUT,
    SWISS,
    Meeting,
    round_robin_scores,
    seeded,
    swiss_scores,
)
from zappy.arena.tournament.free_for_all import FREE_FOR_ALL, free_for_all_scores
from zappy.arena.tournament.stages import PlayedStage


class Row(NamedTuple):
    place: int
    bot: str
    figures: Sequence[str]


class Table(NamedTuple):
    headings: Sequence[str]
    rows: list[Row]
    explanation: str


class Round(NamedTuple):
    name: str
    is_in_lower_bracket: bool
    #: In a bracket's first round, a bot with a bye stands where its meeting would.
    boxes: list[Meeting | str]


def rounds_of(played: PlayedStage) -> list[Round]:
    """Return the rounds that have begun, in the order of play."""
    grouped = groupby(played.meetings, lambda each: (each.round, each.is_in_lower_bracket))
    rounds = [Round(name, is_lower, list(meetings)) for (name, is_lower), meetings in grouped]
    if byes := first_byes(played):
        meetings = iter(played.meetings)
        best_seeds = filter(None, seeded(played.bots)[::2])
        rounds[0].boxes[:] = [bot if bot in byes else next(meetings) for bot in best_seeds]
    return rounds


def first_byes(played: PlayedStage) -> list[str]:
    """Return the seeds that sit out a bracket's first round. Other stages have none."""
    if played.stage.format != KNOCKOUT:
        return []
    return played.bots[: seeded(played.bots).count(None)]


def defeats(played: PlayedStage) -> dict[str, int]:
    """Return how often each bot has failed to go on in a bracket. Twice is out."""
    over = (meeting for meeting in played.meetings if meeting.is_over)
    counts = Counter(bot for meeting in over for bot in meeting.bots if bot != meeting.advancing)
    return {bot: counts[bot] for bot in played.bots}


def stage_table(played: PlayedStage) -> Table:
    """It counts the meetings that are over."""
    bots, meetings = played.bots, played.meetings
    if played.stage.format == KNOCKOUT:
        return _knockout_table(played)
    if played.stage.format == FREE_FOR_ALL:
        points = free_for_all_scores(bots, meetings)
        return Table(
            ("Points", "Games won"),
            _rows(played, points, {bot: (f"{float(a):.2f}", b) for bot, (a, b) in points.items()}),
            "A meeting gives up to one point: the share of rivals that a bot finished ahead of.",
        )
    if played.stage.format == SWISS:
        scores = swiss_scores(bots, meetings, played.without_byes)
        figures = {
            bot: (f"{each.points / 2:g}", f"{each.opponents_points / 2:g}", *each[2:])
            for bot, each in scores.items()
        }
        return Table(
            ("Points", "Rivals' points", "Games won", "Byes"),
            _rows(played, {bot: each[:3] for bot, each in scores.items()}, figures),
            "A meeting won or a round sat out (a bye) gives a point, and a drawn one half."
            + (" A bot that cannot play gets nothing for a bye." if played.without_byes else ""),
        )
    halves = round_robin_scores(bots, meetings)
    return Table(
        ("Points", "Games won"),
        _rows(played, halves, {bot: (f"{a / 2:g}", b) for bot, (a, b) in halves.items()}),
        "A meeting won gives a point, and a meeting drawn gives half.",
    )


def _knockout_table(played: PlayedStage) -> Table:
    rounds = list(dict.fromkeys(meeting.round for meeting in played.meetings))
    over = [meeting for meeting in played.meetings if meeting.is_over]
    won = Counter(meeting.winner for meeting in over)
    losses: Counter[str] = Counter()
    lasted, figures = dict.fromkeys(played.bots, len(rounds)), {}
    for meeting in over:
        for bot in set(meeting.bots) - {meeting.advancing}:
            losses[bot] += 1
            if losses[bot] == 2:
                lasted[bot] = rounds.index(meeting.round)
    for bot, last in lasted.items():
        figures[bot] = (won[bot], rounds[last] if last < len(rounds) else "–")
    return Table(
        ("Meetings won", "Out in"),
        _rows(played, lasted, figures),
        "A bot is out when it has failed to go on twice. The better seed goes on from a draw.",
    )


def _rows(
    played: PlayedStage, scores: Mapping[str, Any], figures: Mapping[str, Sequence[object]]
) -> list[Row]:
    """`scores` comes in the order of seeding, and a greater one is better."""
    rows: list[Row] = []
    scores = {bot: (bot not in played.absent, score) for bot, score in scores.items()}
    for number, bot in enumerate(sorted(scores, key=scores.__getitem__, reverse=True), 1):
        is_level = rows and scores[rows[-1].bot] == scores[bot]
        rows.append(Row(rows[-1].place if is_level else number, bot, list(map(str, figures[bot]))))
    return rows
