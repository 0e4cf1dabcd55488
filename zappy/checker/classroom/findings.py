"""What is found out about one hand-in. It is stored, and crosses into and out of a sandbox."""

from msgspec import Struct

from zappy.arena.feedback.contents import BuildFeedback
from zappy.arena.intake.trial import Trial
from zappy.arena.match.job import BotResult
from zappy.checker.verdicts import CheckResult, Screenshot


class Findings(Struct, kw_only=True):
    """What the checks of a repository and of its programs have found."""

    results: list[CheckResult] = []
    seconds: float = 0
    remarks: list[str] = []
    screenshots: dict[str, list[Screenshot]] = {}
    #: Why the checks could not be run, or not to their end. That is no verdict on the hand-in.
    trouble: str | None = None


class Solo(Struct, frozen=True, kw_only=True):
    """How far an AI got with the map to itself."""

    team: BotResult
    units: int
    has_won: bool
    advice: list[str]


class Assessment(Struct, frozen=True, kw_only=True):
    """All that is known of one hand-in."""

    name: str
    version: str | None
    #: A hash of all that the verdicts depend on, and the state of this computer's software.
    basis: str
    software: str
    build: BuildFeedback
    trial: Trial
    solo: Solo | None = None
    #: Whether its files could be had at all.
    has_files: bool = True
    #: None until its checks have run.
    findings: Findings | None = None
