"""`zappy match`."""

import json
import secrets
import sys
import tempfile
from collections.abc import Sequence
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Annotated

import msgspec

from zappy.arena.entrant import OWN, PER_SLOT, Entrant, from_argument, told_apart
from zappy.arena.job import Job, MatchResult, MatchRules
from zappy.arena.runner import GameProcess, LocalRunner
from zappy.arena.statistics import summarise
from zappy.cli.browser import send_to
from zappy.cli.progress import progress_bar
from zappy.net.errors import UserError
from zappy.net.files import check_new_file
from zappy.net.flags import Parser
from zappy.net.settings import MAX_SEED, Jobs, Setting, parse_flags_and_words
from zappy.net.text import printable
from zappy.server import game_flags as flags

MAX_BOTS = 32

_ENDINGS = {
    "elevation": "by elevation",
    "forfeit": "by forfeit",
    "unit_limit": "at the limit of units",
    "all_out": "with every team out",
}


class MatchSettings(MatchRules, frozen=True, kw_only=True):
    seed: flags.Seed = None
    games: Annotated[int | None, Setting("play this many, swapping sides", within=(1, 10_000))] = (
        None
    )
    jobs: Jobs = None
    teammates: Annotated[
        str,
        Setting(
            "per-slot: start a command once for each free slot", None, "HOW", None, (OWN, PER_SLOT)
        ),
    ] = OWN
    record: Annotated[
        Path | None, Setting("write a replay; numbered with --games", metavar="FILE")
    ] = None
    out: Annotated[
        Path | None,
        Setting(
            "new folder for the result and the bots' output (default: in zappy-results)",
            metavar="DIR",
        ),
    ] = None
    watch: Annotated[bool, Setting("show the game in the browser")] = False
    json: Annotated[bool, Setting("answer in JSON")] = False


def main(program: str, arguments: Sequence[str]) -> int:
    parser = Parser(program, "Play bots against each other; one alone plays a time trial.")
    parser.add_argument(
        "bots",
        metavar="BOT",
        nargs="+",
        help="a bundled strategy, FILE.py, FILE.toml, or a command",
    )
    settings, words = parse_flags_and_words(MatchSettings(), arguments, parser)
    if len(words.bots) > MAX_BOTS:
        raise UserError(f"a match takes up to {MAX_BOTS} bots, not {len(words.bots)}")
    if settings.watch and settings.games:
        raise UserError("--watch shows one game, so it cannot go with --games")
    entrants = told_apart(
        [from_argument(text, Path.cwd(), settings.teammates) for text in words.bots]
    )
    records = _record_paths(settings)
    folder = _new_folder(settings.out)
    jobs = _jobs(settings, entrants, records, folder)
    if settings.games:
        _report_many(settings, entrants, _play_many(settings, jobs), folder)
        return 0
    with GameProcess(jobs[0]) as game:
        result = game.result(lambda url: send_to(url, True, sys.stderr))
        if settings.json:
            print(json.dumps(msgspec.to_builtins(result) | {"folder": str(folder)}, indent=2))
        else:
            print(
                *map(printable, _describe(result)),
                f"The result and the bots' output are in {folder}",
                sep="\n",
            )
        sys.stdout.flush()
        game.wait()
    return 0


def _record_paths(settings: MatchSettings) -> Sequence[Path | None]:
    if (path := settings.record) is None:
        return [None] * (settings.games or 1)
    numbered = [
        path.with_name(f"{path.stem}-{n + 1}{path.suffix}") for n in range(settings.games or 0)
    ]
    for each in numbered or [path]:
        check_new_file("--record", each)
    return numbered or [path]


def _new_folder(chosen: Path | None) -> Path:
    try:
        if chosen is None:
            Path("zappy-results").mkdir(exist_ok=True)
            return Path(
                tempfile.mkdtemp(prefix=f"{datetime.now():%Y%m%d-%H%M%S}-", dir="zappy-results")
            )
        chosen.mkdir(parents=True, exist_ok=True)
        if any(chosen.iterdir()):
            raise UserError(f"--out: {chosen} is not empty, and nothing is ever overwritten")
        return chosen
    except OSError as error:
        raise UserError(
            f"cannot make {error.filename}: {error.strerror}; choose another --out"
        ) from None


def _jobs(
    settings: MatchSettings, entrants: list[Entrant], records: Sequence[Path | None], folder: Path
) -> list[Job]:
    rules = MatchRules(**{name: getattr(settings, name) for name in MatchRules.__struct_fields__})
    first_seed = secrets.randbelow(10**9) if settings.seed is None else settings.seed
    jobs = []
    for number, record in enumerate(records):
        # Each map is played once from every side.
        maps, turn = divmod(number, len(entrants))
        jobs.append(
            Job(
                entrants=entrants[turn:] + entrants[:turn],
                rules=rules,
                seed=(first_seed + maps) % (MAX_SEED + 1),
                folder=str(folder.absolute() / (str(number + 1) if settings.games else "")),
                record=str(record) if record else None,
                watch=settings.watch,
            )
        )
    return jobs


def _play_many(settings: MatchSettings, jobs: list[Job]) -> list[MatchResult]:
    results = {}
    with closing(LocalRunner(settings.jobs)) as runner, progress_bar() as bar:
        task = bar.add_task("Playing", total=len(jobs))
        for job, result in runner.play(jobs):
            results[job.folder] = result
            bar.update(task, advance=1, refresh=True)
    return [results[job.folder] for job in jobs]


def _describe(result: MatchResult) -> list[str]:
    verdict = "Nobody wins" if result.winner is None else f"{result.winner} wins"
    lines = [
        f"{verdict} {_ENDINGS[result.reason]}, "
        f"after {result.units} units and {result.seconds} s (seed {result.seed})"
    ]
    for team in result.teams:
        line = f"  {team.name}: level {team.level} at unit {team.level_at}"
        line += f", {team.players} of {team.joined} players alive"
        if result.clock == "lockstep":
            line += f", thought for {team.thinking_ms} ms, {team.timeouts} time-outs"
        else:
            line += f", idle for {team.idle_units} units"
        line += "".join(
            f"; {count} exited with status {status}"
            for status, count in team.exits.items()
            if status
        )
        lines.append(line + (f"; out: {team.forfeit}" if team.forfeit else ""))
    if result.clock == "lockstep" and not result.reproducible:
        lines.append(f"Not reproducible: {'; '.join(result.not_reproducible_because)}")
    return lines


def _report_many(
    settings: MatchSettings, entrants: list[Entrant], results: list[MatchResult], folder: Path
) -> None:
    summary = summarise([entrant.name for entrant in entrants], results)
    if settings.json:
        print(
            json.dumps(
                msgspec.to_builtins(summary)
                | {"folder": str(folder), "results": msgspec.to_builtins(results)},
                indent=2,
            )
        )
        return
    for bot in summary.bots:
        low, high = bot.interval
        units = f", in a median of {bot.median_units:g} units" if bot.median_units else ""
        print(
            f"{bot.name} won {bot.wins} of {summary.games}: {bot.win_rate:.0%} "
            f"(95% interval {low:.0%} to {high:.0%}){units}"
        )
    if summary.p_value is not None:
        first, second = (bot.name for bot in summary.bots[:2])
        verdict = "significant" if summary.significant else "not significant; more games may tell"
        print(
            f"Draws: {summary.draws}. The difference between {first} and {second} "
            f"is {verdict} (p = {summary.p_value:.2g})."
        )
    print(f"The results and the bots' output are in {folder}")
