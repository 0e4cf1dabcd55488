"""What the checks of any program share: the run as a whole, and the scene that each is handed."""

from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self, TypeVar

from twisted.internet.task import deferLater

from zappy.checker.verdicts import Exchange, Fault, Inconclusive, Screenshot
from zappy.net.reactor import IReactor

T = TypeVar("T")

_PERIOD_SECONDS, _NOTICEABLE_SECONDS = 0.05, 0.005


class LoadMeter:
    """Measures how busy the computer is, by how late the checker's own timer fires."""

    def __init__(self, reactor: IReactor) -> None:
        self._reactor = reactor
        #: When the timer fired, and how late.
        self._delays: deque[tuple[float, float]] = deque(maxlen=2000)
        self._timer = reactor.callLater(_PERIOD_SECONDS, self._fired)

    def worst_delay(self, since: float) -> float:
        """Return the longest that the checker has been kept waiting since then, in seconds."""
        worst = max(0.0, float(self._reactor.seconds() - self._timer.getTime()))
        for time, delay in reversed(self._delays):
            if time < since:
                break
            worst = max(worst, delay)
        return worst

    def stop(self) -> None:
        self._timer.cancel()

    def _fired(self) -> None:
        now = self._reactor.seconds()
        if (delay := now - self._timer.getTime()) > _NOTICEABLE_SECONDS:
            self._delays.append((now, delay))
        self._timer = self._reactor.callLater(_PERIOD_SECONDS, self._fired)


@dataclass
class CheckRun:
    """What all the scenes of one run share."""

    reactor: IReactor
    _: KW_ONLY
    #: Is told what a long check is doing, and given an empty text when that is over.
    on_activity: Callable[[str], None] = lambda text: None
    #: For late checks, by id: the faults of those that have failed, the blocker of each that is
    #: blocked, and those that have passed or have got a note.
    failures: dict[str, Fault] = field(default_factory=dict)
    blockers: dict[str, str] = field(default_factory=dict)
    passes: set[str] = field(default_factory=set)
    notes: set[str] = field(default_factory=set)
    #: Every time that the program crashed or hung, with the ids of the checks that it had served.
    crashes: list[tuple[tuple[str, ...], Fault]] = field(default_factory=list)
    #: By the id of a check: what a GUI showed in the latest attempt.
    screenshots: dict[str, list[Screenshot]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.load = LoadMeter(self.reactor)


class CheckScene:
    """What a series of checks is handed. A subclass has the means to play against a program."""

    def __init__(self, run: CheckRun, attempt: int) -> None:
        self.run = run
        self.attempt = attempt
        self.began_at = self.now
        self.notes: list[str] = []
        #: The story that the running check judges, if it judges one.
        self.story: object = None
        self._stories: dict[object, Any] = {}

    @property
    def now(self) -> float:
        return float(self.run.reactor.seconds())

    async def pause(self, seconds: float) -> None:
        await deferLater(self.run.reactor, seconds)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def latest_lines(self) -> tuple[Exchange, ...]:
        """Return the transcript of a fault that brings none."""
        return ()

    def has_failed(self, checks: str) -> bool:
        """Return whether any of these checks, given by ids between spaces, failed or is blocked."""
        run = self.run
        return any(each in run.failures or each in run.blockers for each in checks.split())

    async def once(self, story: Callable[[Self], Awaitable[T]]) -> T:
        """Play a scene that several checks judge, or return what came of it the first time."""
        self.story = story
        if story not in self._stories:
            try:
                self._stories[story] = await story(self)
            except Fault as fault:
                fault.transcript = fault.transcript or self.latest_lines()
                self._stories[story] = fault
            except Inconclusive as reason:
                self._stories[story] = reason
        if isinstance(outcome := self._stories[story], Exception):
            raise outcome
        return outcome  # type: ignore[no-any-return]
