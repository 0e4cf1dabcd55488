"""The parts of a group's feedback that a tournament and a class's check have in common."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec import Struct

from zappy.arena.folder import FEEDBACK
from zappy.arena.intake.admitted import Admitted
from zappy.arena.intake.entries import fingerprint
from zappy.arena.match.job import BotResult
from zappy.replay.explain.advice import advice_lines
from zappy.replay.explain.reading import GameReading
from zappy.replay.reader import Replay
from zappy.replay.result import describe_mistake


class BuildFeedback(Struct, frozen=True, kw_only=True):
    """What became of a group's AI before any game, without the teacher's own paths and keys."""

    problem: str | None = None
    needs: str | None = None
    remarks: list[str] = []
    #: The command that failed, and its errors.
    failure: str | None = None
    errors: list[str] = []

    @classmethod
    def of(cls, bot: Admitted) -> "BuildFeedback":
        failed = bot.failed_build
        return cls(
            problem=bot.problem,
            needs=bot.needs,
            remarks=bot.remarks,
            failure=failed.what if failed else None,
            errors=failed.output if failed else [],
        )


def file_stems(names: Iterable[str]) -> Mapping[str, str]:
    """Return, for each name, one that any disk takes for a file and tells from the others."""
    plain = {name: re.sub(r"[^A-Za-z0-9_-]+", "-", name).strip("-") or "bot" for name in names}
    uses = Counter(each.lower() for each in plain.values())
    return {
        name: stem
        if stem == name and uses[stem.lower()] == 1
        else f"{stem}-{fingerprint(name)[:6]}"
        for name, stem in plain.items()
    }


def page_of(stem: str) -> str:
    return f"{FEEDBACK}/{stem}.html"


def advice_for(team: BotResult, replay_file: Path) -> list[str]:
    """Return the lines in which `zappy replay explain` says what the team should change first."""
    # The commands that go to a moment would name the teacher's files.
    lines = advice_lines(GameReading(Replay(replay_file)), team.team, way_there=lambda unit: None)
    # A group's page lists the mistakes of all its games by themselves.
    mistakes = tuple(map(describe_mistake, team.mistakes))
    return [line.removeprefix("  ") for line in lines if not line.endswith(mistakes)]
