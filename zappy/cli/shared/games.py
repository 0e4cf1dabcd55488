"""What `zappy match` and `zappy compare` have in common: their flags, folder and report."""

import json
import secrets
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Annotated

import msgspec

from zappy.arena.match.entrant import TEAMMATES_CHOICES, UNKNOWN, Entrant
from zappy.arena.match.job import Job, MatchRules
from zappy.arena.match.runner import LocalRunner
from zappy.arena.match.teammates import TRIED_ALONE, settle_teammates
from zappy.base.errors import UserError
from zappy.base.settings import MAX_SEED, Jobs, Setting, as_flags, narrowed
from zappy.base.text import printable
from zappy.cli.shared.progress import ProgressDisplay
from zappy.game.settings import Seed
from zappy.replay.format import MatchCommand

USUAL_FOLDER = Path("zappy-results")

Teammates = Annotated[
    str,
    Setting(
        "who starts a team's further players: the bot on its own, or Zappy, per free slot; "
        "auto tries the bot alone to find out",
        metavar="HOW",
        choices=TEAMMATES_CHOICES,
    ),
]


class GamesSettings(MatchRules, frozen=True, kw_only=True):
    """The flags of any command that plays the user's own bots."""

    seed: Seed = None
    jobs: Jobs = None
    teammates: Teammates = UNKNOWN
    script: Annotated[
        Path | None,
        Setting(
            "stage a position: run this file's console commands at their units", metavar="FILE"
        ),
    ] = None
    out: Annotated[
        Path | None,
        Setting(
            "write the result and the bots' output to this new folder (default: in zappy-results)",
            metavar="DIR",
        ),
    ] = None
    json: Annotated[bool, Setting("print the result in JSON")] = False

    def seeds(self, count: int) -> list[int]:
        """Return so many seeds in a row, from the chosen one or from one that is drawn."""
        first = secrets.randbelow(10**9) if self.seed is None else self.seed
        return [(first + number) % (MAX_SEED + 1) for number in range(count)]

    def check_script(self) -> None:
        if self.script is not None:
            from zappy.server.console.script import NOT_IN_MATCHES, read_script

            read_script(self.script, NOT_IN_MATCHES)

    def shared_job(self, folder: Path) -> Job:
        """Return what all the games have in common."""
        rules = narrowed(self, MatchRules)
        flags = as_flags(rules, " ".join(MatchRules.__struct_fields__))
        flags += as_flags(self, "teammates script")
        return Job(
            rules=rules,
            folder=str(folder.absolute()),
            script=str(self.script) if self.script else None,
            again=MatchCommand(flags, str(Path.cwd())),
        )

    def with_teammates(self, entrants: Mapping[str, Entrant], logs: bool) -> dict[str, Entrant]:
        return with_teammates(entrants, narrowed(self, MatchRules), self.jobs, logs)

    def report(self, facts: object, lines: Iterable[str]) -> None:
        if self.json:
            print(json.dumps(msgspec.to_builtins(facts), indent=2), flush=True)
        else:
            print(*map(printable, lines), sep="\n", flush=True)


def with_teammates(
    entrants: Mapping[str, Entrant], rules: MatchRules, jobs: int | None = None, logs: bool = True
) -> dict[str, Entrant]:
    """Find out who starts each bot's teammates, and show the progress of that."""
    if all(each.teammates != UNKNOWN for each in entrants.values()):
        return dict(entrants)
    with (
        closing(LocalRunner(jobs)) as runner,
        ProgressDisplay(runner.activity, logs=logs) as shown,
    ):
        return settle_teammates(entrants, rules, runner, shown.counter(TRIED_ALONE))


def new_folder(chosen: Path | None) -> Path:
    try:
        if chosen is None:
            USUAL_FOLDER.mkdir(exist_ok=True)
            prefix = f"{datetime.now():%Y%m%d-%H%M%S}-"
            return USUAL_FOLDER / Path(tempfile.mkdtemp(prefix=prefix, dir=USUAL_FOLDER)).name
        chosen.mkdir(parents=True, exist_ok=True)
        if any(chosen.iterdir()):
            raise UserError(f"--out: {chosen} is not empty, and nothing is ever overwritten")
        return chosen
    except OSError as error:
        raise UserError(
            f"cannot make {error.filename}: {error.strerror}; choose another --out"
        ) from None
