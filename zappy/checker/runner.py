"""Runs the checks of a server, an AI or a GUI, and repeats those that go wrong.

Checks that share a scene form a lane, and lanes run side by side, since they mostly wait. A check
that goes wrong is repeated in a fresh scene while its lane goes on.
"""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Hashable, Iterable, Sequence
from typing import Generic, TypeVar

from twisted.internet.defer import Deferred
from twisted.python.failure import Failure

from zappy.checker.catalogue import Check, Phase
from zappy.checker.records import CheckRecord, CheckRecords
from zappy.checker.run import CheckRun, CheckScene
from zappy.checker.verdicts import (
    CheckResult,
    Fault,
    Inconclusive,
    NotApplicable,
    NotAsked,
    Starved,
    Verdict,
)

S = TypeVar("S", bound=CheckScene)

_IN_ORDER = ([Phase.GATE], [Phase.EARLY], [Phase.USUAL, Phase.LATE], [Phase.LAST])


class CheckRunner(ABC, Generic[S]):
    """Runs checks against one program, and gives each its verdict. A subclass makes the scenes."""

    def __init__(
        self,
        run: CheckRun,
        checks: Sequence[Check],
        implied: Iterable[Check] = (),
        on_progress: Callable[[str], None] = lambda text: None,
    ) -> None:
        """`implied` checks are reported only if they fail. `on_progress` gets a line to show."""
        self._run, self._on_progress = run, on_progress
        run.on_activity = self._show_progress
        more = [CheckRecord(check, is_implied=True) for check in implied if check not in checks]
        self._records = CheckRecords([*map(CheckRecord, checks), *more])
        #: The lanes that have not ended, and those of them that have their turn.
        self._open_lanes = self._playing = 0
        #: Trouble of this computer's, or our own bugs, which end the run.
        self._errors: list[Failure] = []
        #: Coroutines that wait, each with what it waits for.
        self._waiting: list[tuple[Callable[[], bool], Deferred[None]]] = []
        #: The check during which a server that was already up went away.
        self._fatal_check = ""
        self._failed_gate = ""

    async def run(self) -> list[CheckResult]:
        try:
            self._show_progress()
            for phases in _IN_ORDER:
                self._start(each for each in self._records.values() if each.check.phase in phases)
                await self._until(lambda: not self._open_lanes or bool(self._errors))
                if self._errors:
                    self._errors[0].raiseException()
        finally:
            self._run.load.stop()
        return self.results()

    def results(self) -> list[CheckResult]:
        """Return the verdicts so far. A check that is not done is skipped."""
        return self._records.results()

    # What depends on the kind of program

    @abstractmethod
    def _room(self, lane: list[CheckRecord]) -> int:
        """Return how many lanes may play at once, for this one to start."""

    @abstractmethod
    def _open(self, lane: list[CheckRecord]) -> S:
        """Return the scene for these checks."""

    @abstractmethod
    async def _attempt(self, record: CheckRecord, scene: S) -> None:
        """Play a check once, through `_outcome`, and enter in its record what came of it."""

    @abstractmethod
    async def _tidy(self, record: CheckRecord, scene: S) -> None:
        """Make the scene ready for its next check."""

    @abstractmethod
    async def _close(self, scene: S) -> None: ...

    def _lane_of(self, check: Check) -> Hashable:
        return check.group, check.setup, check.lane

    def _length(self, check: Check) -> float:
        """Return about how long the check takes, in any one measure."""
        return check.units

    # Lanes

    def _start(self, records: Iterable[CheckRecord]) -> None:
        lanes: dict[Hashable, list[CheckRecord]] = {}
        for record in records:
            lanes.setdefault(self._lane_of(record.check), []).append(record)
        for lane in sorted(lanes.values(), key=self._urgency, reverse=True):
            self._open_lanes += 1
            Deferred.fromCoroutine(self._play(lane)).addBoth(self._lane_ended)

    def _lane_ended(self, error: Failure | None) -> None:
        self._open_lanes -= 1
        self._errors += filter(None, [error])
        self._wake()

    def _urgency(self, lane: list[CheckRecord]) -> float:
        """Return about how long the lane takes, and then the longest that waits for it."""
        checks = (each.check for each in self._records.values() if each.check.after)
        later = [check for check in checks if any(check.waits_for(each.check) for each in lane)]
        own = sum(self._length(each.check) for each in lane)
        return own + max(map(self._length, later), default=0)

    async def _play(self, lane: list[CheckRecord]) -> None:
        first = lane[0]
        awaited = [each for each in self._records.values() if first.check.waits_for(each.check)]
        doubts = [e for r in lane if r.attempts for e in self._records.worth_awaiting(r)]
        room = self._room(lane)

        def is_ready() -> bool:
            # Lanes may wait for each other, and then one has to go first.
            is_due = not self._playing or all(each.is_done or each in lane for each in doubts)
            return is_due and self._playing < room and all(each.is_done for each in awaited)

        await self._until(is_ready)
        self._playing += 1
        self._publish()
        scene = self._open(lane)
        # Checks that judge one story are repeated together, so that it is played only once.
        by_story: dict[object, list[CheckRecord]] = {}
        try:
            for record in lane:
                if not (record.attempts and self._is_settled(record)):
                    await self._attempt(record, scene)
                if self._is_settled(record):
                    self._finish(record)
                elif scene.story is None:
                    self._start([record])
                else:
                    by_story.setdefault(scene.story, []).append(record)
                await self._tidy(record, scene)
        finally:
            await self._close(scene)
            self._playing -= 1
        for records in by_story.values():
            self._start(records)

    async def _until(self, is_ready: Callable[[], bool]) -> None:
        if not is_ready():
            ready: Deferred[None] = Deferred()
            self._waiting.append((is_ready, ready))
            await ready

    def _wake(self) -> None:
        while entry := next((each for each in self._waiting if each[0]()), None):
            self._waiting.remove(entry)
            entry[1].callback(None)

    def _publish(self) -> None:
        """Let the checks know the verdicts so far."""
        run, records = self._run, self._records
        run.blockers = records.blockers()
        run.failures = records.failures(run.blockers)
        run.passes = {name for name, each in records.items() if each.verdict is Verdict.PASS}
        run.notes = {name for name, each in records.items() if each.verdict is Verdict.NOTE}

    # One attempt

    async def _outcome(
        self, record: CheckRecord, scene: S, play: Callable[[Check, S], Awaitable[None]]
    ) -> Fault | None:
        """Play a check. Return its fault, or enter any other outcome in its record."""
        try:
            self._raise_if_blocked(record.check)
            await play(record.check, scene)
        except Fault as fault:
            fault.transcript = fault.transcript or scene.latest_lines()
            return fault
        except Inconclusive as reason:
            record.why_no_verdict = str(reason)
            record.has_starved |= isinstance(reason, Starved)
        except NotApplicable as reason:
            record.verdict, record.message = Verdict.SKIP, str(reason)
            record.is_asked = not isinstance(reason, NotAsked)
        else:
            record.verdict = Verdict.NOTE if scene.notes else Verdict.PASS
            record.message = " ".join(scene.notes)
        return None

    def _raise_if_blocked(self, check: Check) -> None:
        blocker = self._fatal_check or self._failed_gate
        if check.phase is Phase.LATE:
            blocker = blocker or self._run.blockers.get(check.id, "")
        if blocker and check.phase is not Phase.LAST:
            raise Fault("a program to talk to", "none", blame=blocker)

    # Verdicts

    def _is_settled(self, record: CheckRecord) -> bool:
        if not record.attempts:
            return False
        is_stopped = bool(self._fatal_check) or self._records.is_blocked(record)
        return is_stopped or record.has_had_its_attempts or self._records.is_confirmed(record)

    def _finish(self, record: CheckRecord) -> None:
        record.is_done = True
        if record.has_failed and record.check.phase is Phase.GATE:
            self._failed_gate = record.check.id
        self._show_progress()
        self._wake()

    def _show_progress(self, activity: str = "") -> None:
        chosen = [each for each in self._records.values() if not each.is_implied]
        waiting = [each.check for each in chosen if not each.is_done]
        names = dict.fromkeys(each.id if len(waiting) < 4 else each.group for each in waiting)
        done = f"{len(chosen) - len(waiting)} of {len(chosen)} checks done"
        self._on_progress(
            f"{done}; {activity or 'to come: ' + ', '.join(names)}" if waiting else done
        )
