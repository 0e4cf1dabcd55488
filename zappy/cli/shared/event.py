"""What `zappy tournament` and `zappy ladder` have in common."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Struct

from zappy.arena.folder import CHECK, FolderLayout, ResultsFolder
from zappy.arena.intake.admitted import stop_on_host_trouble, with_teammates
from zappy.arena.intake.event_file import EventPlan, entries_named
from zappy.arena.intake.trial import try_entries
from zappy.arena.intake.workshop import Workshop
from zappy.arena.match.cluster import ClusterRunner
from zappy.arena.match.runner import LocalRunner, Runner
from zappy.arena.match.teammates import TRIED_ALONE
from zappy.arena.report.terminal import show_trials, warn
from zappy.base.errors import UserError
from zappy.base.settings import Argument, Jobs, Setting
from zappy.cli.shared.progress import ProgressDisplay

_SOME_DO_NOT_PLAY = 1


class EventSettings(Struct, frozen=True, kw_only=True):
    """The flags that both commands have."""

    file: Annotated[
        Path, Argument("the file that lists the bots and the rules", metavar="FILE.toml")
    ]
    out: Annotated[
        Path | None,
        Setting("keep the results in this folder (default: zappy-results/FILE)", metavar="DIR"),
    ] = None
    check: Annotated[bool, Setting("only build each bot, play it briefly, and say what fails")] = (
        False
    )
    bot: Annotated[
        tuple[str, ...], Setting("with --check: try only the bot of this name", metavar="NAME")
    ] = ()
    json: Annotated[bool, Setting("with --check: print the results in JSON")] = False
    jobs: Jobs = None
    scheduler: Annotated[
        str | None,
        Setting(
            "play on the Dask cluster at this address (default: on this computer)",
            metavar="ADDRESS",
        ),
    ] = None

    def require_check_for_its_flags(self) -> None:
        if not self.check and (self.bot or self.json):
            raise UserError("--bot and --json go with --check")

    @property
    def folder(self) -> Path:
        return self.out or Path("zappy-results", self.file.stem)

    def runner(self) -> "closing[Runner]":
        runner = ClusterRunner(self.scheduler, warn) if self.scheduler else LocalRunner(self.jobs)
        return closing(runner)


class Venue(NamedTuple):
    """Where one run builds its bots, plays its games, keeps its results and shows its progress."""

    results: ResultsFolder
    workshop: Workshop
    runner: Runner
    progress: ProgressDisplay


@contextmanager
def open_venue(
    settings: EventSettings, plan: EventPlan, layout: FolderLayout, quiet: bool = False
) -> Iterator[Venue]:
    with (
        settings.runner() as runner,
        closing(ResultsFolder(settings.folder, layout)) as results,
    ):
        workshop = Workshop(results, plan.rules, settings.jobs)
        with ProgressDisplay(
            lambda: workshop.activity() + runner.activity(), quiet, logs=not settings.json
        ) as progress:
            yield Venue(results, workshop, runner, progress)


def check(settings: EventSettings, plan: EventPlan) -> int:
    """Build each bot and play it briefly, show what fails, and return the exit status."""
    entries = entries_named(plan, settings.bot)
    with open_venue(settings, plan, CHECK) as (results, workshop, runner, progress):
        admitted = workshop.admit_all(entries, {}, progress.counter("Bots built"))
        admitted = with_teammates(admitted, plan.rules, runner, progress.counter(TRIED_ALONE))
        trials = try_entries(admitted, plan.rules, results, runner, progress.counter("Bots tried"))
    if settings.json:
        print(json.dumps(msgspec.to_builtins({"bots": trials}), indent=2), flush=True)
    else:
        show_trials(trials)
    stop_on_host_trouble(admitted.values())
    return 0 if all(trial.plays for trial in trials) else _SOME_DO_NOT_PLAY
