"""What `zappy tournament` and `zappy ladder` have in common."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated, NamedTuple

from msgspec import Struct

from zappy.arena.folder import CHECK, FolderLayout, ResultsFolder
from zappy.arena.intake.event_file import EventPlan
from zappy.arena.intake.trial import try_entries
from zappy.arena.intake.workshop import Workshop, stop_on_host_trouble
from zappy.arena.match.cluster import ClusterRunner
from zappy.arena.match.runner import LocalRunner, Runner
from zappy.arena.report.terminal import show_trials, warn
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
    jobs: Jobs = None
    scheduler: Annotated[
        str | None,
        Setting(
            "play on the Dask cluster at this address (default: on this computer)",
            metavar="ADDRESS",
        ),
    ] = None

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
        ProgressDisplay(runner.activity, quiet) as progress,
    ):
        yield Venue(results, Workshop(results, plan.rules, settings.jobs), runner, progress)


def check(settings: EventSettings, plan: EventPlan) -> int:
    """Build each bot and play it briefly, show what fails, and return the exit status."""
    with open_venue(settings, plan, CHECK) as (results, workshop, runner, progress):
        admitted = workshop.admit_all(
            list(plan.entries.values()), {}, progress.counter("Bots built")
        )
        trials = try_entries(admitted, plan.rules, results, runner, progress.counter("Bots tried"))
    show_trials(trials)
    stop_on_host_trouble(admitted.values())
    return 0 if all(trial.plays for trial in trials) else _SOME_DO_NOT_PLAY
