"""`zappy match`."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated, ClassVar

import msgspec
from msgspec import structs

from zappy.arena.match.job import AUTO, CLOCK, Job, Question
from zappy.arena.match.manifest import from_argument, told_apart
from zappy.arena.match.runner import GameProcess, GivenUp, LocalRunner
from zappy.arena.report.match_text import describe_game, describe_games
from zappy.arena.report.statistics import summarise
from zappy.arena.series import Fixture, Series, take_turns
from zappy.base.errors import UserError
from zappy.base.files import new_files_for_games
from zappy.base.settings import Argument, Setting
from zappy.bots.strategies import STRATEGIES
from zappy.cli.ai.questions import ask
from zappy.cli.shared.browser import send_to
from zappy.cli.shared.command import command
from zappy.cli.shared.games import GamesSettings, new_folder
from zappy.cli.shared.progress import ProgressDisplay
from zappy.server.clocks.settings import REAL_TIME, SpeedFrom

MAX_BOTS = 32
_CLOCK = replace(CLOCK, help=f"{CLOCK.help} (default: {AUTO})")


class MatchSettings(GamesSettings, frozen=True, kw_only=True):
    """The bots and the flags of `zappy match`."""

    HELP_GROUPS: ClassVar = {
        "The game": "width height clients freq rules dialect seed display_eggs max_units",
        "Several games": "games jobs first",
        "Watching and keeping it": "watch gui_listen gui_speed_from record max_record out json",
        "Going to a moment": "stop_at same_as script",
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
    clock: Annotated[str | None, _CLOCK] = None  # type: ignore[assignment]
    games: Annotated[
        int | None,
        Setting("play this many games, swapping sides (default: one)", within=(1, 10_000)),
    ] = None
    first: Annotated[
        int,
        Setting("put the Nth bot on the first side, and the rest in turn", within=(1, MAX_BOTS)),
    ] = 1
    record: Annotated[
        Path | None,
        Setting("write a replay to this file; with --games, one for each", metavar="FILE"),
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
    stop_at: Annotated[
        int | None,
        Setting(
            "hold the game and the bots' clocks at this unit, for a debugger and a console",
            metavar="UNIT",
            within=(0, 10**8),
        ),
    ] = None
    same_as: Annotated[
        Path | None, Setting("say whether the game repeats this replay", metavar="FILE")
    ] = None


@command(MatchSettings)
def main(settings: MatchSettings) -> int:
    """Play bots in any language against each other. One bot alone plays a time trial.

    Examples:
      zappy match ./zappy_ai
      zappy match 'python3 main.py' champion --watch
      zappy match champion forager --games 10
      zappy match ./zappy_ai --seed 1 --stop-at 500
    """
    _check(settings)
    usual_clock = REAL_TIME if settings.gui_listen else AUTO
    settings = structs.replace(settings, clock=settings.clock or usual_clock)
    entrants = told_apart(
        [from_argument(text, Path.cwd(), settings.teammates) for text in settings.bots]
    )
    # The replay may lie in the chosen folder, and a refusal should leave no default one behind.
    folder = settings.out and new_folder(settings.out)
    games, record = settings.games, settings.record
    replays = new_files_for_games("--record", record, games) if record else [None] * (games or 1)
    folder = folder or new_folder(None)
    shared = structs.replace(
        settings.shared_job(folder),
        record_output=record is not None or settings.watch,
        watch=settings.watch,
        gui_listen=settings.gui_listen,
        gui_speed_from=tuple(map(str, settings.gui_speed_from)),
        is_attended=not games,
        stop_at=settings.stop_at,
        same_as=str(settings.same_as) if settings.same_as else None,
    )
    by_name = settings.with_teammates({bot.name: bot for bot in entrants}, logs=not settings.json)
    series = Series(by_name, shared, dict(zip(by_name, settings.bots, strict=True)))
    fixtures = list(_fixtures(settings, list(by_name), replays))
    if games:
        _play_several(settings, series, fixtures, folder)
    else:
        _play_one(settings, series.job(fixtures[0]), folder)
    return 0


def _check(settings: MatchSettings) -> None:
    if len(settings.bots) > MAX_BOTS:
        raise UserError(f"a match takes up to {MAX_BOTS} bots, not {len(settings.bots)}")
    if settings.first > len(settings.bots):
        raise UserError(f"--first must be at most {len(settings.bots)}, the number of bots")
    if settings.games and (settings.watch or settings.gui_listen):
        flag = "--watch" if settings.watch else "--gui-listen"
        raise UserError(f"{flag} shows one game, so it cannot go with --games")
    if settings.games and (settings.stop_at is not None or settings.same_as):
        flag = "--same-as" if settings.stop_at is None else "--stop-at"
        raise UserError(f"{flag} is for one game, so it cannot go with --games")
    if settings.stop_at is not None and settings.stop_at >= settings.max_units:
        raise UserError(f"--stop-at must be before --max-units, which is {settings.max_units}")
    settings.check_script()
    if settings.same_as:
        from zappy.replay.reader import Replay

        Replay(settings.same_as).check()


def _play_several(
    settings: MatchSettings, series: Series, fixtures: Sequence[Fixture], folder: Path
) -> None:
    with (
        closing(LocalRunner(settings.jobs)) as runner,
        ProgressDisplay(runner.activity, logs=not settings.json) as shown,
    ):
        played = dict(shown.counted("Games played", series.play(runner, fixtures), len(fixtures)))
    results = [played[each] for each in fixtures]
    summary = summarise(list(series.entrants), results)
    facts = msgspec.to_builtins(summary) | {"folder": str(folder), "results": results}
    settings.report(facts, describe_games(summary, results, folder))


def _play_one(settings: MatchSettings, job: Job, folder: Path) -> None:
    if sys.stderr.isatty():
        print(f"Playing with seed {job.seed}; Ctrl-C gives up.", file=sys.stderr)

    def put(question: Question) -> str | None:
        with shown.out_of_the_way():
            is_diverted = settings.json or (sys.stderr.isatty() and not sys.stdout.isatty())
            return ask(question, sys.stderr if is_diverted else sys.stdout)

    with GameProcess(job) as game:
        try:
            with ProgressDisplay(logs=not settings.json) as shown:
                result = game.result(lambda url: send_to(url, True, sys.stderr), shown.show, put)
        except GivenUp:
            print(f"Given up. The bots' output is in {folder}", file=sys.stderr)
            return
        facts = msgspec.to_builtins(result) | {"folder": str(folder)}
        settings.report(facts, describe_game(result, folder))
        game.child.wait()


def _fixtures(
    settings: MatchSettings, names: list[str], replays: Sequence[Path | None]
) -> Iterator[Fixture]:
    seeds, names = settings.seeds(len(replays)), list(take_turns(names, settings.first - 1)[1])
    for number, replay in enumerate(replays):
        map_number, bots = take_turns(names, number)
        key = str(number + 1) if settings.games else ""
        yield Fixture(key, bots, seeds[map_number], replay=replay)
