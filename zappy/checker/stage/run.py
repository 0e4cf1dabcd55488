"""What all the scenes of one run share: the server's program, and what is known of it so far."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from zappy.checker.monitor.findings import Findings
from zappy.checker.target import Target, Variant
from zappy.checker.verdicts import Fault, Habit
from zappy.net.reactor import IReactor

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
class Run:
    """What all the scenes of one run share."""

    reactor: IReactor
    target: Target
    game: Variant
    #: The most slots a team that the server starts with, if it refuses the usual number.
    most_clients: int | None = None
    #: The share of a core that it would use when idle, which limits how many may run at once.
    idle_share: float = 0
    #: The number of the first episode of random play, and how many to play if the user has said.
    seed: int = 1
    episodes: int | None = None
    #: Whether the long checks may take minutes.
    is_deep: bool = False
    #: Is told what a long check is doing, and given an empty text when that is over.
    on_activity: Callable[[str], None] = lambda text: None
    #: Findings that chance can cause once, but hardly twice.
    suspicions: set[object] = field(default_factory=set)
    #: Cleared once a player has failed to find another by ear, which then nobody tries again.
    sound_leads: bool = True
    #: Cleared once a player has seen nobody on its own tile.
    lists_looker: bool = True
    #: Set once a player has found the rows of its view mirrored whichever way it faces.
    mirrors_always: bool = False
    #: The faults that the checks keep clear of.
    habits: set[Habit] = field(default_factory=set)
    #: For late checks, by id: the faults of those that have failed, the blocker of each that is
    #: blocked, and those that have passed or have got a note.
    failures: dict[str, Fault] = field(default_factory=dict)
    blockers: dict[str, str] = field(default_factory=dict)
    passes: set[str] = field(default_factory=set)
    notes: set[str] = field(default_factory=set)
    #: What the monitors have seen under the checks that found no fault of their own.
    findings: Findings = field(default_factory=Findings)
    #: By the id of a check of random play: its first fault, which the next attempt cuts down.
    first_faults: dict[str, Fault] = field(default_factory=dict)
    has_greeted: bool = False
    #: Set if a server fell silent while it was too short of a core to be judged.
    may_have_hung: bool = False
    #: Every time that a server crashed or hung, with the ids of the checks that it had served.
    crashes: list[tuple[tuple[str, ...], Fault]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.load = LoadMeter(self.reactor)
