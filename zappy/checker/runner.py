"""Runs checks, repeats those that go wrong, and traces each failure to its first cause.

Checks that share a server form a lane, and all lanes run at once, since they mostly wait. A check
that goes wrong is repeated on a fresh server while its lane goes on. It fails only if it never
passes, and if no check that it depends on has failed too. A check that reached no verdict while
its server lacked a core is tried again at the end, when few servers run.
"""

import signal
from collections.abc import Callable, Coroutine, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec import structs
from twisted.internet.defer import Deferred, DeferredSemaphore

from zappy.base.settings import cores
from zappy.checker.catalogue import Check, Phase
from zappy.checker.stage.scene import CheckScene, Run
from zappy.checker.target import Target, Variant, spell_flags
from zappy.checker.verdicts import (
    CheckResult,
    Fault,
    Flood,
    Inconclusive,
    NotApplicable,
    Verdict,
)
from zappy.net.reactor import IReactor

_MAX_ATTEMPTS = 4
_REPEATS_AT_ONCE = 12
#: More servers that never sleep would keep each other waiting for longer than a unit.
_SPINNERS_A_CORE = 5
#: A server that waits for a core this share of the time is better tried with fewer others.
_STALLED_SHARE = 0.1
#: A computer that keeps the checker waiting this long is busy, and a fault then counts for less.
_BUSY_SECONDS = 0.1
#: On a server that is already up, a check that would take longer than this is left out.
_LONGEST_SECONDS = 40
_TIME_LIMIT_SECONDS = 40


@dataclass
class _Record:
    """What the attempts at one check have shown."""

    check: Check
    attempts: int = 0
    seconds: float = 0
    faults: list[Fault] = field(default_factory=list)
    was_busy: bool = False
    was_stalled: bool = False
    why_no_verdict: str = ""
    #: Set once it has passed, or has turned out not to apply.
    verdict: Verdict | None = None
    message: str = ""
    is_done: bool = False

    @property
    def has_failed(self) -> bool:
        return (
            self.is_done and self.verdict is None and not self.why_no_verdict and bool(self.faults)
        )

    @property
    def waits_for_quiet(self) -> bool:
        """Whether its next attempt comes after the other checks are done."""
        was_starved = bool(self.why_no_verdict) and self.was_stalled and self.attempts == 1
        return was_starved or self.check.phase is Phase.LONG

    @property
    def suspects(self) -> list[str]:
        """The checks whose failure would explain this one's."""
        blamed = [fault.blame for fault in self.faults if fault.blame]
        needs = () if self.faults and self.faults[-1].is_sure else self.check.needs
        return [each for each in (*blamed, *needs) if each != self.check.id]


class CheckRunner:
    """Runs checks against one server or program, and gives each its verdict."""

    def __init__(
        self,
        reactor: IReactor,
        target: Target,
        game: Variant,
        checks: Sequence[Check],
        on_progress: Callable[[str], None] = lambda text: None,
        never_sleeps: bool = False,
    ) -> None:
        """`on_progress` gets a line that says how far the run has come."""
        self._run = Run(reactor, target, game, self._show_progress)
        self._records = {check.id: _Record(check) for check in checks}
        self._on_progress = on_progress
        self._is_shared = target.fixed_setup is not None
        self._repeats: list[Deferred[None]] = []
        self._room = DeferredSemaphore(_REPEATS_AT_ONCE)
        self._room_for_lanes = DeferredSemaphore(len(checks))
        if never_sleeps:
            self._room = self._room_for_lanes = DeferredSemaphore(_SPINNERS_A_CORE * cores())
        #: The check during which a server that was already up went away.
        self._fatal_check = ""
        self._failed_gate = ""

    async def run(self) -> list[CheckResult]:
        try:
            self._show_progress()
            for first in self._unfinished(Phase.GATE) + self._unfinished(Phase.EARLY):
                while not first.is_done:
                    await self._run_lanes([first])
                if first.has_failed and first.check.phase is Phase.GATE:
                    self._failed_gate = self._failed_gate or first.check.id
                if first.has_failed and first.check.work_round:
                    first.check.work_round(self._run)
            await self._run_lanes(self._unfinished(Phase.USUAL))
            self._room = self._room_for_lanes = DeferredSemaphore(cores())
            while records := self._unfinished(Phase.USUAL, Phase.LONG):
                await self._run_lanes(records)
            for last in self._unfinished(Phase.LAST):
                await self._judge_crashes(last)
        finally:
            self._run.load.stop()
        blockers: dict[str, str] = {}
        return [self._result(record, blockers) for record in self._records.values()]

    def _unfinished(self, *phases: Phase) -> list[_Record]:
        records = self._records.values()
        return [each for each in records if not each.is_done and each.check.phase in phases]

    async def _run_lanes(self, records: list[_Record]) -> None:
        lanes: dict[object, list[_Record]] = {}
        for record in records:
            check = record.check
            if record.attempts and self._is_blocked(record):
                self._finish(record)
            else:
                key = None if self._is_shared else (check.group, check.setup, check.lane)
                lanes.setdefault(key, []).append(record)
        await _all(map(self._run_lane, sorted(lanes.values(), key=_duration, reverse=True)))
        while self._repeats:
            await self._repeats.pop()

    async def _run_lane(self, lane: list[_Record]) -> None:
        scene = CheckScene(self._run, lane[0].check.setup, lane[0].attempts + 1)
        await self._room_for_lanes.acquire()
        try:
            for record in lane:
                await self._attempt(record, scene)
                if self._is_settled(record):
                    self._finish(record)
                elif self._is_shared:
                    await self._repeat(record)
                elif not record.waits_for_quiet:
                    self._repeats.append(Deferred.fromCoroutine(self._repeat(record)))
                await self._tidy(record, scene)
        finally:
            await scene.stop_server()
            self._room_for_lanes.release()

    async def _repeat(self, record: _Record) -> None:
        async with self._room:
            while not self._is_settled(record):
                scene = CheckScene(self._run, record.check.setup, record.attempts + 1)
                try:
                    await self._attempt(record, scene)
                finally:
                    await scene.stop_server()
        self._finish(record)

    async def _attempt(self, record: _Record, scene: CheckScene) -> None:
        check, began = record.check, scene.now
        record.attempts += 1
        scene.notes = []
        scene.transcript.recent.clear()
        scene.give_up_at = began + _TIME_LIMIT_SECONDS + 3 * scene.seconds(check.units)
        fault = None
        try:
            self._check_applies(check, scene)
            await check.run(scene)
        except Fault as error:
            fault = error
        except Inconclusive as reason:
            record.why_no_verdict = str(reason)
        except NotApplicable as reason:
            record.verdict, record.message = Verdict.SKIP, str(reason)
        else:
            record.verdict = Verdict.NOTE if scene.notes else Verdict.PASS
            record.message = " ".join(scene.notes)
        if fault is not None:
            fault.transcript = fault.transcript or tuple(scene.transcript.recent)
            await self._await_news_of_crash(scene)
        if crash := self._crash(check, scene, fault):
            fault, record.verdict = crash, None
        if fault is not None:
            fault.flags = fault.flags or spell_flags(scene.flags, self._run.game)
            record.faults.append(fault)
            record.why_no_verdict = ""
            record.was_busy |= self._run.load.worst_delay(began) > _BUSY_SECONDS
        record.seconds += scene.now - began
        scene.was_stalled |= scene.stall_since(began) > _STALLED_SHARE * (scene.now - began) > 0
        record.was_stalled = scene.was_stalled

    def _check_applies(self, check: Check, scene: CheckScene) -> None:
        if blocker := self._fatal_check or self._failed_gate:
            raise Fault("a server to talk to", "none", blame=blocker)
        if self._is_shared and check.needs_start:
            raise NotApplicable("it needs to start the server: give the program in place of -p")
        if self._is_shared and scene.seconds(check.units) > _LONGEST_SECONDS:
            raise NotApplicable(f"it would take too long at a frequency of {scene.setup.freq}")

    async def _await_news_of_crash(self, scene: CheckScene) -> None:
        """A crash closes the connections a moment before anybody can tell how it ended."""
        if scene.server is not None and any(each.is_closed for each in scene.connections):
            await scene.ending(0.5 + scene.delay_since(scene.now - 5))
            if self._is_shared:
                await scene.server.connect(scene.new_connection("client"))

    def _crash(self, check: Check, scene: CheckScene, fault: Fault | None) -> Fault | None:
        """If the scene's server has stopped by itself, record that and return it as a fault."""
        ending = scene.server.ending if scene.server else None
        if ending is None or scene.is_over or self._fatal_check:
            return None
        cause = _CRASH_CAUSES.get(ending.signal, "")
        if check.work_round and fault:
            cause = fault.cause
        crash = Fault("the server to keep running", f"it {ending.what}", cause)
        crash.blame = fault.blame if fault else ""
        crash.transcript = fault.transcript if fault else tuple(scene.transcript.recent)
        crash.ending, crash.last_input = ending, scene.transcript.last_input
        if crash.last_input and crash.last_input not in crash.transcript:
            # The lines that were sent to a server already gone have pushed it out.
            crash.transcript = scene.transcript.until_last_input
        crash.flags = spell_flags(scene.flags, self._run.game)
        self._run.crashes.append((check.id, crash))
        scene.is_over = True
        if isinstance(fault, Flood) and not self._is_shared:
            # The flood came first. The crash is another bug, which the last check reports.
            return None
        scene.replace_faults_of_stories(fault, crash)
        if self._is_shared:
            self._fatal_check, crash.blame = check.id, ""
        return crash

    async def _tidy(self, record: _Record, scene: CheckScene) -> None:
        """Make the scene ready for its next check, on a fresh server if this one is in doubt."""
        if scene.connections:
            scene.hang_up()
            await scene.pause(0.03)
        if not self._is_shared:
            self._crash(record.check, scene, None)
            is_crowded = scene.players_joined > scene.setup.clients * 2 // 3
            if record.faults or record.why_no_verdict or scene.is_over or is_crowded:
                await scene.stop_server()

    def _is_settled(self, record: _Record) -> bool:
        if record.verdict is not None or self._fatal_check or record.attempts >= _MAX_ATTEMPTS:
            return True
        if self._is_blocked(record):
            return True
        if record.why_no_verdict:
            return record.attempts - len(record.faults) >= 2
        return len(record.faults) >= (3 if record.was_busy or self._is_shared else 2)

    def _is_blocked(self, record: _Record) -> bool:
        return any(map(self._has_failed, record.suspects))

    def _has_failed(self, check: str) -> bool:
        return check in self._records and self._records[check].has_failed

    def _finish(self, record: _Record) -> None:
        record.is_done = True
        self._show_progress()

    def _show_progress(self, activity: str = "") -> None:
        waiting = [each.check for each in self._records.values() if not each.is_done]
        names = dict.fromkeys(each.id if len(waiting) < 4 else each.group for each in waiting)
        done = f"{len(self._records) - len(waiting)} of {len(self._records)} checks done"
        self._on_progress(
            f"{done}; {activity or 'to come: ' + ', '.join(names)}" if waiting else done
        )

    async def _judge_crashes(self, record: _Record) -> None:
        """Have the last check fail for a kind of crash that no other failure shows."""
        met, blockers = self._run.crashes, dict[str, str]()
        shown = {
            crash.ending: name
            for name, crash in met
            if (other := self._records[name]).has_failed
            and other.faults[-1].ending
            and not self._blocker(other, blockers)
        }
        self._run.crashes = [
            (name, crash)
            for name, crash in met
            if (shower := shown.get(crash.ending)) is None
            or (shower != name and self._records[shower].check.work_round)
        ]
        await self._attempt(record, CheckScene(self._run, record.check.setup))
        if shown and not record.faults:
            record.verdict = None
            record.faults = [Fault("no crash", "a crash", blame=min(shown.values()))]
        self._finish(record)

    def _blocker(self, record: _Record, blockers: dict[str, str]) -> str:
        """Return the failed check at the root of this one's trouble, if it is another."""
        name = record.check.id
        if name not in blockers:
            # Entered first, so that of two checks that blame each other one is left to fail.
            blockers[name] = name
            found = ""
            for suspect in filter(None, map(self._records.get, record.suspects)):
                other = suspect.check.id
                if not found and suspect.verdict is None and blockers.get(other) != other:
                    found = self._blocker(suspect, blockers) or (
                        other if suspect.has_failed else ""
                    )
            blockers[name] = found
        return blockers[name]

    def _result(self, record: _Record, blockers: dict[str, str]) -> CheckResult:
        check = record.check
        result = CheckResult(
            id=check.id,
            group=check.group,
            verdict=record.verdict or Verdict.SKIP,
            rule=check.rule,
            message=record.message,
            attempts=record.attempts,
            seconds=round(record.seconds, 2),
        )
        if record.verdict is not None:
            return result
        if blocker := self._blocker(record, blockers):
            return structs.replace(result, message=f"blocked by {blocker}", blocked_by=blocker)
        if not record.has_failed:
            return structs.replace(result, message=f"no verdict, because {record.why_no_verdict}")
        return result.failed_with(record.faults[-1])


_CRASH_CAUSES: dict[int | None, str] = {
    signal.SIGPIPE: "it wrote to a client that had left; ignore SIGPIPE, or send with MSG_NOSIGNAL",
    signal.SIGSEGV: "a bad pointer or index; valgrind in the server's command will show where",
    signal.SIGABRT: "a failed assertion, a double free or an overrun buffer; see its output",
    signal.SIGFPE: "a division or a modulo by zero",
}


def _duration(lane: list[_Record]) -> float:
    return sum(record.check.units / record.check.setup.freq for record in lane)


async def _all(coroutines: Iterable[Coroutine[Any, Any, None]]) -> None:
    for running in [Deferred.fromCoroutine(each) for each in coroutines]:
        await running
