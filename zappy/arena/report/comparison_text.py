"""A comparison of two versions in words. The lines hold bots' text as it came."""

import shlex
from collections.abc import Iterator, Mapping

from zappy.arena.compare.pairs import PairedGames
from zappy.arena.compare.tally import NEW, VERSIONS, Comparison, Measure, Tally
from zappy.arena.compare.verdict import MARGIN, Verdict
from zappy.arena.match.entrant import FOUND_PER_SLOT
from zappy.arena.match.job import MatchResult
from zappy.arena.report.match_text import ENDINGS, advice, on_shared_rituals
from zappy.programs.supervision.last_words import error_line

_VERDICTS = {
    Verdict.BETTER: "The new version is better",
    Verdict.WORSE: "The new version is worse",
    Verdict.NO_DIFFERENCE: "No difference",
    Verdict.UNDECIDED: "Undecided",
}
#: For each measure: its title, the pairs that it counts, and how a value is written.
_ROWS = {
    "win_rate": ("games won", "all", ".0%"),
    "units_to_win": ("units to win", "both won", ".0f"),
    "level": ("highest level", "neither won", ".1f"),
    "players_at_level": ("players alive at it", "same level", ".1f"),
    "level_at": ("units to reach it", "same level", ".0f"),
}


def describe_progress(tally: Tally) -> str:
    wins = [sum(getattr(p, v).winner == tally.bot for p in tally.pairs) for v in VERSIONS]
    return (
        f"Pairs played: {len(tally.pairs)}. New did better in {tally.count(1)} and worse in "
        f"{tally.count(-1)}; it won {wins[1]}, and old {wins[0]}"
    )


def describe_comparison(
    answer: Comparison, games: PairedGames, labels: Mapping[str, str]
) -> Iterator[str]:
    company = f"against {', '.join(games.opponents)}" if games.opponents else "alone"
    pairs = f"{answer.pairs} pair{'s' * (answer.pairs != 1)} of games {company}"
    stopped = ", when it was stopped" * answer.interrupted
    yield f"{_VERDICTS[answer.verdict]}, after {pairs}{stopped}."
    yield from (f"  {version}: {label}" for version, label in labels.items())
    if answer.pairs:
        yield from ("", *_table(answer.measures), "", *_reading(answer))
        yield from _troubles(games)
        yield from _worst_seeds(games)
    results = [game for pair in games.tally.pairs for game in (pair.old, pair.new)]
    yield from ("", *on_shared_rituals(results), *advice(results))
    yield f"The comparison, and the games that it names, are in {games.folder}"


def _table(measures: Mapping[str, Measure]) -> Iterator[str]:
    rows = [("", "old", "new", "difference", "95% interval", "pairs")]
    for name, each in measures.items():
        title, which, form = _ROWS[name]
        ends = [format(end, f"+z{form}") for end in each.interval or ()]
        figures = (format(each.old, form), format(each.new, form))
        difference, ends_text = format(each.difference, f"+z{form}"), " to ".join(ends)
        rows.append((title, *figures, difference, ends_text or "too few", f"{each.pairs}, {which}"))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for title, *figures_of_row, which in rows:
        cells = map(str.rjust, figures_of_row, widths[1:])
        yield f"  {title.ljust(widths[0])}   {'   '.join(cells)}   {which}"


def _reading(answer: Comparison) -> Iterator[str]:
    tied = answer.pairs - answer.new_did_better - answer.old_did_better
    yield (
        f"Seeds on which new did better: {answer.new_did_better}; worse: {answer.old_did_better}; "
        f"the same: {tied}."
    )
    if answer.same_games == answer.pairs:
        yield "Both played the very same games, event for event. Is the change in what was run?"
    elif answer.verdict is Verdict.NO_DIFFERENCE:
        yield (
            f"Their win rates are within {MARGIN:.0%} of each other, and neither does better on "
            f"more than {0.5 + MARGIN:.0%} of seeds. A slighter difference is not ruled out."
        )
    elif answer.verdict is Verdict.UNDECIDED:
        more = "" if answer.interrupted else " A higher --max-pairs may tell."
        yield f"Luck could explain that, and so could a real difference.{more}"


def _troubles(games: PairedGames) -> Iterator[str]:
    tally = games.tally
    for version in VERSIONS:
        if tally.team(getattr(tally.pairs[0], version)).teammates == FOUND_PER_SLOT:
            yield f"{version} started no teammate by itself, so it was started for each slot."
        if troubled := tally.troubled(version):
            seed, team = troubled[0].seed, tally.team(getattr(troubled[0], version))
            error = error_line(team.last_output)
            why = f"{team.forfeit or team.trouble}{f' ({error})' if error else ''}"
            count = f"{len(troubled)} of {len(tally.pairs)}"
            yield f"{version} crashed or went out in {count} games. On seed {seed}, {why}:"
            yield f"  {_explain(games, seed, version)}"


def _worst_seeds(games: PairedGames) -> Iterator[str]:
    if worst := games.tally.worst():
        how = "did worst" if worst[0].gain < 0 else "gained least"
        yield from ("", f"Where the new version {how}, beside the old")
    for pair in worst:
        against = f", against {pair.opponent}" if pair.opponent else ""
        old, new = (_showing(games.tally, game) for game in (pair.old, pair.new))
        yield f"  seed {pair.seed}{against}: new {new}; old {old}"
        yield f"    {_explain(games, pair.seed, NEW)}"


def _explain(games: PairedGames, seed: int, version: str) -> str:
    team = ["--team", games.tally.bot] if games.opponents else []
    return shlex.join(["zappy", "replay", "explain", str(games.replay_of(seed, version)), *team])


def _showing(tally: Tally, game: MatchResult) -> str:
    if game.winner == tally.bot:
        how = "" if game.reason == "elevation" else f" {ENDINGS[game.reason]}"
        return f"won{how} in {game.units} units"
    if not (team := tally.team(game)).joined:
        return "never joined"
    return f"had {team.players_at_level} at level {team.level}, reached at unit {team.level_at}"
