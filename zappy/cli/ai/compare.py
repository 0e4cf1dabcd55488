"""`zappy compare`."""

import signal
import sys
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated, ClassVar

import msgspec
from msgspec import structs

from zappy.arena.compare.pairs import PairedGames
from zappy.arena.compare.tally import NEW, OLD, VERSIONS, Tally
from zappy.arena.compare.verdict import Verdict
from zappy.arena.compare.versions import (
    Recipe,
    Version,
    build_versions,
    describe_start,
    read_version,
    write_manifest,
)
from zappy.arena.match.entrant import Entrant
from zappy.arena.match.job import RESULT_FILE
from zappy.arena.match.manifest import from_argument, name_of_launch, told_apart
from zappy.arena.match.runner import LocalRunner
from zappy.arena.report.comparison_text import describe_comparison, describe_progress
from zappy.arena.series import Series
from zappy.base.errors import UserError
from zappy.base.files import writing
from zappy.base.settings import Argument, Setting
from zappy.base.text import printable
from zappy.bots.strategies import STRATEGIES
from zappy.cli.shared.command import command
from zappy.cli.shared.games import USUAL_FOLDER, GamesSettings, new_folder
from zappy.cli.shared.progress import ProgressDisplay
from zappy.programs.command import split_command

WORSE, INTERRUPTED = 1, 130

_VERSION = Argument("", files_or=STRATEGIES)


class CompareSettings(GamesSettings, frozen=True, kw_only=True):
    """The two versions and the flags of `zappy compare`."""

    HELP_GROUPS: ClassVar = {
        "The comparison": "against max_pairs seed jobs out json",
        "For a folder or a git ref": "build command",
        "The game": "width height clients freq rules dialect display_eggs max_units script",
        "How time passes": "clock think_ms start_ms join_ms",
        "Each team": "teammates max_processes max_memory max_seconds max_record",
    }

    old: Annotated[
        str,
        replace(
            _VERSION, help="a git ref, a folder to build, or a bot as in zappy match", metavar="OLD"
        ),
    ]
    new: Annotated[str, replace(_VERSION, help="the same, for the version to judge", metavar="NEW")]
    against: Annotated[
        tuple[str, ...],
        Setting(
            "play against this bot, not alone; several take turns",
            metavar="BOT",
            files_or=STRATEGIES,
        ),
    ] = ()
    max_pairs: Annotated[
        int, Setting("stop undecided after this many pairs of games", within=(1, 10_000))
    ] = 300
    build: Annotated[
        str | None,
        Setting("the shell command that builds it (default: as a hand-in)", metavar="COMMAND"),
    ] = None
    command: Annotated[
        str | None,
        Setting("the command that starts it (default: its zappy_ai)", metavar="COMMAND"),
    ] = None


@command(CompareSettings)
def main(settings: CompareSettings) -> int:
    """Find out whether a new version of your bot is better than the old one. Both play the same
    seeds until the answer is known. The status is 1 if the new one is worse.

    Examples:
      zappy compare HEAD~1 .
      zappy compare ./old_ai ./zappy_ai --against champion
    """
    # A CI job that runs out of time should get the answer so far too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    texts = {OLD: settings.old, NEW: settings.new}
    versions = {key: read_version(text, settings.teammates) for key, text in texts.items()}
    if (settings.build or settings.command) and all(each.entrant for each in versions.values()):
        raise UserError("--build and --command are for a folder or a git ref, and there is none")
    if settings.command:
        split_command(settings.command)
    opponents = [from_argument(text, Path.cwd(), settings.teammates) for text in settings.against]
    settings.check_script()
    games = _prepare(settings, versions, opponents, new_folder(settings.out))
    is_interrupted = _play(games, settings)
    answer = games.tally.sum_up(lambda seed: str(games.folder_of(seed)), is_interrupted)
    labels = {key: _label(version, games, key) for key, version in versions.items()}
    facts = msgspec.to_builtins(answer) | texts | {"folder": str(games.folder)}
    with writing(path := games.folder / RESULT_FILE):
        path.write_bytes(msgspec.json.format(msgspec.json.encode(facts)) + b"\n")
    settings.report(facts, describe_comparison(answer, games, labels))
    return WORSE if answer.verdict is Verdict.WORSE else INTERRUPTED * is_interrupted


def _label(version: Version, games: PairedGames, key: str) -> str:
    start = describe_start(games.series[key].entrants[games.tally.bot])
    return version.label if version.entrant else f"{version.label}, run as {start}"


def _prepare(
    settings: CompareSettings,
    versions: Mapping[str, Version],
    opponents: list[Entrant],
    folder: Path,
) -> PairedGames:
    shared = structs.replace(settings.shared_job(folder), record_output=True)
    recipe = Recipe(settings.build, settings.command, settings.teammates)
    with ProgressDisplay(list) as shown:
        counter, results = shown.counter("Versions built"), USUAL_FOLDER.absolute()
        built, remarks = build_versions(versions, recipe, shared.rules, folder, results, counter)
    print(*(f"{printable(each)}\n" for each in remarks), sep="", end="", file=sys.stderr)
    # A team's name seeds its chance, so both versions play under the one that a match would give.
    name = built[NEW].name if versions[NEW].entrant else name_of_launch(built[NEW])
    manifests = {key: folder / f"{key}.toml" for key in VERSIONS}
    ours = {key: write_manifest(built[key], name, manifests[key]) for key in VERSIONS}
    rivals = {each.name: each for each in told_apart([ours[NEW], *opponents])[1:]}
    places = {f"opponent {key}": bot for key, bot in rivals.items()}
    settled = settings.with_teammates(ours | places, logs=True)
    rivals = {key: settled[f"opponent {key}"] for key in rivals}
    spelt = dict(zip(rivals, settings.against, strict=True))
    series = {
        key: Series({name: settled[key]} | rivals, shared, {name: str(manifests[key])} | spelt)
        for key in VERSIONS
    }
    tally = Tally(name, settings.max_units)
    return PairedGames(series, list(rivals), settings.seeds(settings.max_pairs), folder, tally)


def _play(games: PairedGames, settings: CompareSettings) -> bool:
    """Return whether it was interrupted."""
    try:
        with (
            closing(LocalRunner(settings.jobs)) as runner,
            ProgressDisplay(runner.activity) as shown,
        ):
            shown.announce(f"Playing from seed {games.seeds[0]}; Ctrl-C gives the answer so far")
            for _ in games.play(runner):
                shown.announce(describe_progress(games.tally))
    except KeyboardInterrupt:
        return games.tally.verdict is Verdict.UNDECIDED
    finally:
        games.tidy_up()
    return False
