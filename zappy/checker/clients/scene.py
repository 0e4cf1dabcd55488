"""What the checks of an AI or of a GUI are handed, and the runner that hands it to them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from twisted.internet.defer import DeferredLock

from zappy.checker.catalogue import Check, Phase
from zappy.checker.clients.processes import ClientProcesses
from zappy.checker.clients.program_log import ProgramLog
from zappy.checker.records import CheckRecord
from zappy.checker.run import CheckRun, CheckScene
from zappy.checker.runner import CheckRunner
from zappy.checker.variant import Variant
from zappy.checker.verdicts import CannotStart, Fault, NotApplicable, NotAsked, Verdict
from zappy.programs.supervision.last_words import what_is_lacking
from zappy.programs.supervision.usage import OwnTime

T = TypeVar("T")

#: How long a program has to connect, and to exit, in seconds of its own time.
START_SECONDS, EXIT_SECONDS = 20, 10

_GOOD_REPEATS = 2
_LOOK_SECONDS, _MEASURE_SECONDS = 0.02, 0.25


class Waited(NamedTuple):
    """What came of waiting for a program. It is true if the awaited thing has happened."""

    has_happened: bool
    #: The program's own time, and how much of that it spent computing.
    seconds: float
    cpu_seconds: float

    def __bool__(self) -> bool:
        return self.has_happened

    @property
    def cpu_share(self) -> float:
        return self.cpu_seconds / self.seconds if self.seconds else 0


@dataclass
class ClientRun(CheckRun):
    """What all the scenes of an AI's or a GUI's run share."""

    game: Variant
    _outcomes: dict[Hashable, Any] = field(default_factory=dict, init=False)
    _locks: dict[Hashable, DeferredLock] = field(default_factory=dict, init=False)

    async def shared(self, key: Hashable, play: Callable[[], Awaitable[T]]) -> T:
        """Play something that checks of several lanes need, or return what came of it before."""
        async with self._locks.setdefault(key, DeferredLock()):
            if key not in self._outcomes:
                self._outcomes[key] = await play()
        return self._outcomes[key]  # type: ignore[no-any-return]


class ProcessScene(CheckScene, ABC):
    """Serves a series of checks that start programs and wait for what they do."""

    run: ClientRun

    def __init__(self, run: ClientRun, attempt: int) -> None:
        super().__init__(run, attempt)
        #: The id of the running check.
        self.check = ""

    @abstractmethod
    async def close(self) -> None:
        """End all that has been started. The scene may then be used again."""

    def begin(self, check: str) -> None:
        self.check, self.notes, self.story = check, [], None

    async def tidy(self, has_gone_wrong: bool) -> None:
        """Make ready for the lane's next check."""
        await self.close()

    def only_if(self, is_asked: bool) -> None:
        if not is_asked:
            raise NotAsked(f"the {self.run.game.rules.name} rules do not ask for it")

    async def wait_for(
        self,
        processes: ClientProcesses,
        has_happened: Callable[[], object],
        seconds: float,
        cpu_seconds: float = math.inf,
    ) -> Waited:
        """Wait in real time, until the program has had so many seconds or has computed for so many.

        The time in which a busy computer keeps it from running does not count.
        """
        own, measured_at, used = None, self.now, 0.0
        while not has_happened():
            processes.raise_if_stopped()
            if self.now - measured_at >= _MEASURE_SECONDS:
                measured_at, (cpu, wants_cpu) = self.now, processes.processor_use()
                if own is None:
                    own, at_first = OwnTime(measured_at, cpu), cpu
                own.note(measured_at, cpu, wants_cpu)
                used = max(used, cpu - at_first)
                if own.seconds >= seconds or used >= cpu_seconds:
                    return Waited(False, own.seconds, used)
            await self.pause(_LOOK_SECONDS)
        return Waited(True, own.seconds if own else 0, used)

    def keep_crash(self, fault: Fault) -> Fault:
        """Have a crash reported even if it never comes again, and return it."""
        self.run.crashes.append(((*fault.repeat_with, self.check), fault))
        return fault


class ClientScene(ProcessScene):
    """Serves the checks of one program that connects to a server."""

    @property
    @abstractmethod
    def has_school_flags(self) -> bool: ...

    @abstractmethod
    def usual_flags(self, port: int) -> dict[str, str]: ...

    @abstractmethod
    async def launch(self, flags: Sequence[str]) -> ClientProcesses:
        """Start the program in real time. It runs until `close`."""


def raise_if_lacking(log: ProgramLog) -> None:
    """Raise `CannotStart` if a program that has given up says that something is not installed."""
    crash, words = log.crash(), log.last_words()
    for line in (*(crash.output if crash else ()), *words):
        if lacking := what_is_lacking([line]):
            raise CannotStart(f"it needs {lacking}, and does not find that here: {line}", lacking)


S = TypeVar("S", bound=ProcessScene)


class ClientRunner(CheckRunner[S], Generic[S]):
    """Runs the checks of an AI, of a GUI or of a repository.

    A check is repeated while no other runs, since two runs of one program may get in each other's
    way.
    """

    def __init__(
        self,
        run: ClientRun,
        new_scene: Callable[[int], S],
        lanes_at_once: int,
        checks: Sequence[Check],
        implied: Iterable[Check] = (),
        on_progress: Callable[[str], None] = lambda text: None,
    ) -> None:
        """`new_scene` is given the number of the attempt."""
        super().__init__(run, checks, implied, on_progress)
        self._new_scene, self._lanes_at_once = new_scene, lanes_at_once

    def _room(self, lane: list[CheckRecord]) -> int:
        is_alone = any(each.attempts or each.check.needs_quiet for each in lane)
        return 1 if is_alone else self._lanes_at_once

    def _open(self, lane: list[CheckRecord]) -> S:
        return self._new_scene(lane[0].attempts + 1)

    async def _attempt(self, record: CheckRecord, scene: S) -> None:
        record.attempts += 1
        began = scene.now
        scene.begin(record.check.id)
        if fault := await self._outcome(record, scene, self._play_check):
            record.faults.append(fault)
            record.why_no_verdict = ""
        elif record.verdict is Verdict.PASS and (own := record.own_faults):
            # Whether a bug shows may depend on the map, so one good repeat does not clear it.
            record.verdict = Verdict.NOTE if record.attempts > _GOOD_REPEATS else None
            record.message = f"It went wrong once, and not in a repeat: {own[0].got}"
        record.seconds += scene.now - began

    async def _play_check(self, check: Check, scene: S) -> None:
        for gate in self._records.values():
            if gate.check.phase is Phase.GATE and gate.is_done and gate.is_undecided:
                raise NotApplicable(f"{gate.check.id} has no verdict")
        await check.body(scene)

    async def _tidy(self, record: CheckRecord, scene: S) -> None:
        await scene.tidy(has_gone_wrong=record.verdict is None)

    async def _close(self, scene: S) -> None:
        await scene.close()
