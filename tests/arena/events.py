"""Tournaments and ladders whose games are decided by a function, and take no time."""

import io
from contextlib import closing, redirect_stderr, redirect_stdout
from functools import cache
from pathlib import Path

import msgspec
from twisted.trial.unittest import SkipTest

from tests.helpers import scratch_folder
from zappy.arena.folder import TOURNAMENT, ResultsFolder
from zappy.arena.match.job import REPLAY_FILE, RESULT_FILE, VIEWER_FILE, BotResult, MatchResult
from zappy.arena.tournament.plan import read_plan
from zappy.arena.tournament.stages import Progress
from zappy.arena.tournament.store import Store
from zappy.base.errors import UserError
from zappy.cli import ladder, tournament
from zappy.cli.shared.event import EventSettings
from zappy.programs.supervision.sandbox import check_sandbox

BRACKET = '[[stage]]\nformat = "double-elimination"\nbest_of = 1\n'
PRINTED = "a line that a bot printed"


@cache
def _why_no_sandbox():
    try:
        return check_sandbox()
    except UserError as error:
        return str(error)


def require_sandbox():
    why = _why_no_sandbox()
    if why and "this Python" not in why:
        raise SkipTest(why)


def bots(*names):
    return "".join(f"[[bot]]\nname = '{name}'\nstrategy = 'idle'\n" for name in names)


def game(names, winner, seed=0):
    """The others finish in the order of the alphabet, unless nobody wins."""
    order = sorted(names, key=lambda name: (name != winner, name))
    teams = [
        BotResult(
            name=name,
            team=f"team{side}",
            log=f"team{side}.log",
            level=max(1, 8 - order.index(name)) if winner else 1,
            last_output=[PRINTED],
            exits={},
            **dict.fromkeys(("level_at", "players_at_level", "players", "joined"), 1),
        )
        for side, name in enumerate(names, 1)
    ]
    return MatchResult(
        winner=winner,
        reason="unit_limit",
        units=100,
        seed=seed,
        rules="reference",
        clock="auto",
        digest=None,
        reproducible=True,
        not_reproducible_because=[],
        teams=teams,
        seconds=1,
    )


class Event:
    """Runs the commands in this process. `choose` gets a game's bots and returns its winner."""

    def __init__(self, test, text=""):
        self.folder = scratch_folder(test)
        self.file, self.out = self.folder / "cup.toml", self.folder / "out"
        self.file.write_text(text, "utf-8")
        self.choose = min
        self.never_join = set()
        #: The last line of each bot that forfeits with one.
        self.last_words = {}
        #: Those of the latest run, which gets Ctrl-C when it has played `stop_after`.
        self.jobs = []
        self.stop_after = None
        test.patch(EventSettings, "runner", lambda settings: closing(self))

    def tournament(self, *flags):
        return self._run(tournament, flags)

    def ladder(self, *flags):
        return self._run(ladder, flags)

    def _run(self, command, flags):
        self.jobs = []
        with redirect_stdout(output := io.StringIO()), redirect_stderr(output):
            command.main("zappy", list(map(str, (self.file, "--out", self.out, *flags))))
        return output.getvalue()

    def progress(self):
        with (
            closing(ResultsFolder(self.out, TOURNAMENT)) as results,
            closing(Store(results, read_plan(self.file))) as store,
        ):
            return Progress(store.plan, store.record)

    def read(self, name):
        return (self.out / name).read_text("utf-8-sig")

    @property
    def played(self):
        """Each game of the latest run, by its key, with its bots in the order of their sides."""
        return {Path(job.folder).name: [each.name for each in job.entrants] for job in self.jobs}

    def play(self, jobs):
        for job in jobs:
            if job.ends_at_a_teammate:
                yield job, game([job.entrants[0].name], None)
                continue
            if len(self.jobs) == self.stop_after:
                raise KeyboardInterrupt
            self.jobs.append(job)
            names = [entrant.name for entrant in job.entrants]
            result = game(names, self.choose(names), job.seed)
            Path(job.folder).mkdir(parents=True, exist_ok=True)
            Path(job.folder, REPLAY_FILE).touch()
            Path(job.folder, VIEWER_FILE).write_text("a replay's page")
            for team in result.teams:
                team.joined = int(team.name not in self.never_join)
                if words := self.last_words.get(team.name):
                    team.forfeit, team.last_output = "it never connected", [words]
                Path(job.folder, team.log).write_text(PRINTED)
            Path(job.folder, RESULT_FILE).write_bytes(msgspec.json.encode(result))
            yield job, result

    def activity(self):
        return []

    def close(self):
        pass
