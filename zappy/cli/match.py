"""`zappy match`."""

import json
import secrets
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Annotated, ClassVar

import msgspec

from zappy.arena.match.entrant import TEAMMATES_CHOICES, UNKNOWN, Entrant
from zappy.arena.match.job import AUTO, CLOCK, Job, MatchRules
from zappy.arena.match.manifest import from_argument, told_apart
from zappy.arena.match.runner import GameProcess, LocalRunner
from zappy.arena.match.teammates import TRIED_ALONE, settle_teammates
from zappy.arena.report.match_text import describe_game, describe_games
from zappy.arena.report.statistics import summarise
from zappy.arena.series import Fixture, Series, take_turns
from zappy.base.errors import UserError
from zappy.base.files import new_files_for_games
from zappy.base.settings import MAX_SEED, Argument, Jobs, Setting, narrowed
from zappy.base.text import printable
from zappy.bots.strategies import STRATEGIES
from zappy.cli.shared.browser import send_to
from zappy.cli.shared.command import command
from zappy.cli.shared.progress import ProgressDisplay
from zappy.game.settings import Seed
from zappy.server.clocks.settings import REAL_TIME, SpeedFrom

MAX_BOTS = 32
_CLOCK = replace(CLOCK, help=f"{CLOCK.help} (default: {AUTO})")


class MatchSettings(MatchRules, frozen=True, kw_only=True):
    """The bots and the flags of `zappy match`."""

    HELP_GROUPS: ClassVar = {
        "The game": "width height clients freq rules dialect seed display_eggs max_units",
        "Several games": "games jobs",
        "Watching and keeping it": "watch gui_listen gui_speed_from record max_record out json",
        "How time passes": "clock think_ms start_ms join_ms",
        "Each team": "teammates max_processes max_memory max_seconds",
    }

    bots: Annotated[
        tuple[str, ...],
        Argument(
            f"a command in quotes, FILE.py, FILE.toml, or one of {', '.join(STRATEGIES)}",
            metavar="BOT",
            files_or=STRATEGIES,
        ),
    ]
    seed: Seed = None
    clock: Annotated[str | None, _CLOCK] = None  # type: ignore[assignment]
    games: Annotated[
        int | None,
        Setting("play this many games, swapping sides (default: one)", within=(1, 10_000)),
    ] = None
    jobs: Jobs = None
    teammates: Annotated[
        str,
        Setting(
            "who starts a team's further players: the bot on its own, or Zappy, per free slot; "
            "auto tries the bot alone to find out",
            metavar="HOW",
            choices=TEAMMATES_CHOICES,
        ),
    ] = UNKNOWN
    record: Annotated[
        Path | None,
        Setting("write a replay to this file; with --games, one for each", metavar="FILE"),
    ] = None
    out: Annotated[
        Path | None,
        Setting(
            "write the result and the bots' output to this new folder (default: in zappy-results)",
            metavar="DIR",
        ),
    ] = None
    watch: Annotated[bool, Setting("show the game in the browser")] = False
    gui_listen: Annotated[
        str | None,
        Setting(
            "wait for your own GUI on this port, then play in real time unless --clock is given",
            metavar="PORT",
        ),
    ] = None
    gui_speed_from: SpeedFrom = ()
    json: Annotated[bool, Setting("print the result in JSON")] = False


@command(MatchSettings)
def main(settings: MatchSettings) -> int:
    """Play bots in any language against each other. One bot alone plays a time trial.

    Examples:
      zappy match ./zappy_ai
      zappy match 'python3 main.py' champion --watch
      zappy match champion forager --games 10
    """
    if len(settings.bots) > MAX_BOTS:
        raise UserError(f"a match takes up to {MAX_BOTS} bots, not {len(settings.bots)}")
    if settings.games and (settings.watch or settings.gui_listen):
        flag = "--watch" if settings.watch else "--gui-listen"
        raise UserError(f"{flag} shows one game, so it cannot go with --games")
    usual_clock = REAL_TIME if settings.gui_listen else AUTO
    settings = msgspec.structs.replace(settings, clock=settings.clock or usual_clock)
    entrants = told_apart(
        [from_argument(text, Path.cwd(), settings.teammates) for text in settings.bots]
    )
    # The replay may lie in the chosen folder, and a refusal should leave no default one behind.
    folder = settings.out and _new_folder(settings.out)
    games, record = settings.games, settings.record
    replays = new_files_for_games("--record", record, games) if record else [None] * (games or 1)
    folder = folder or _new_folder(None)
    shared = Job(
        rules=narrowed(settings, MatchRules),
        folder=str(folder.absolute()),
        record_output=record is not None,
        watch=settings.watch,
        gui_listen=settings.gui_listen,
        gui_speed_from=tuple(map(str, settings.gui_speed_from)),
    )
    series = Series(_with_teammates(entrants, shared.rules, settings), shared)
    fixtures = list(_fixtures(settings, list(series.entrants), replays))
    if games:
        with (
            closing(LocalRunner(settings.jobs)) as runner,
            ProgressDisplay(runner.activity, logs=not settings.json) as shown,
        ):
            played = dict(shown.counted("Games played", series.play(runner, fixtures), games))
        results = [played[each] for each in fixtures]
        summary = summarise(list(series.entrants), results)
        facts = msgspec.to_builtins(summary) | {"folder": str(folder), "results": results}
        _report(settings, facts, describe_games(summary, results, folder))
        return 0
    if sys.stderr.isatty():
        print(f"Playing with seed {fixtures[0].seed}; Ctrl-C gives up.", file=sys.stderr)
    with GameProcess(series.job(fixtures[0])) as game:
        with ProgressDisplay(logs=not settings.json) as shown:
            result = game.result(lambda url: send_to(url, True, sys.stderr), shown.show)
        facts = msgspec.to_builtins(result) | {"folder": str(folder)}
        _report(settings, facts, describe_game(result, folder))
        game.child.wait()
    return 0


def _with_teammates(
    entrants: Sequence[Entrant], rules: MatchRules, settings: MatchSettings
) -> dict[str, Entrant]:
    by_name = {each.name: each for each in entrants}
    if all(each.teammates != UNKNOWN for each in entrants):
        return by_name
    with (
        closing(LocalRunner(settings.jobs)) as runner,
        ProgressDisplay(runner.activity, logs=not settings.json) as shown,
    ):
        return settle_teammates(by_name, rules, runner, shown.counter(TRIED_ALONE))


def _report(settings: MatchSettings, facts: object, lines: Iterable[str]) -> None:
    if settings.json:
        print(json.dumps(msgspec.to_builtins(facts), indent=2), flush=True)
    else:
        print(*map(printable, lines), sep="\n", flush=True)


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


def _fixtures(
    settings: MatchSettings, names: list[str], replays: Sequence[Path | None]
) -> Iterator[Fixture]:
    first_seed = secrets.randbelow(10**9) if settings.seed is None else settings.seed
    for number, replay in enumerate(replays):
        map_number, bots = take_turns(names, number)
        seed = (first_seed + map_number) % (MAX_SEED + 1)
        yield Fixture(str(number + 1) if settings.games else "", bots, seed, replay=replay)
