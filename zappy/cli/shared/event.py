"""What `zappy tournament` and `zappy ladder` have in common."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Annotated

from msgspec import Struct

from zappy.arena.folder import CHECK, ResultsFolder
from zappy.arena.intake.entries import Entry
from zappy.arena.intake.trial import try_entries
from zappy.arena.intake.workshop import Workshop, stop_on_host_trouble
from zappy.arena.match.cluster import ClusterRunner
from zappy.arena.match.job import MatchRules
from zappy.arena.match.runner import LocalRunner, Runner
from zappy.arena.report.terminal import Status, show_trials, warn
from zappy.base.settings import Jobs, Setting

_SOME_DO_NOT_PLAY = 1


class EventSettings(Struct, frozen=True, kw_only=True):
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

    def folder(self, file: Path) -> Path:
        return self.out or Path("zappy-results", file.stem)

    def runner(self) -> "closing[Runner]":
        runner = ClusterRunner(self.scheduler, warn) if self.scheduler else LocalRunner(self.jobs)
        return closing(runner)


def check(
    settings: EventSettings, entries: Sequence[Entry], rules: MatchRules, folder: Path
) -> int:
    with closing(ResultsFolder(folder, CHECK)) as results, settings.runner() as runner:
        status = Status(runner.activity)
        with status.shown():
            workshop = Workshop(results, rules, settings.jobs)
            admitted = workshop.admit_all(entries, {}, status.counter("Bots built"))
            trials = try_entries(admitted, rules, results, runner, status.counter("Bots tried"))
    show_trials(trials)
    stop_on_host_trouble(admitted.values())
    return 0 if all(trial.plays for trial in trials) else _SOME_DO_NOT_PLAY
