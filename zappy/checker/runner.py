"""Runs checks, and repeats those that go wrong.

Checks that share a server form a lane, and all lanes run at once, since they mostly wait. A check
that goes wrong is repeated on a fresh server while its lane goes on. Once a failure has shown a
`Habit`, the checks that it had stopped are played again, and keep clear of it.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from twisted.internet.defer import Deferred
from twisted.python.failure import Failure

from zappy.base.settings import cores
from zappy.checker import health
from zappy.checker.catalogue import Check, Phase
from zappy.checker.records import CheckRecord, CheckRecords
from zappy.checker.stage.run import Run
from zappy.checker.stage.scene import CheckScene
from zappy.checker.target import Setup, spell_flags
from zappy.checker.verdicts import (
    CheckResult,
    Fault,
    Habit,
    Inconclusive,
    NotApplicable,
    NotAsked,
    Starved,
    Verdict,
)

#: More servers that never sleep would keep each other waiting for longer than a unit.
_SPINNERS_A_CORE = 5
#: With so few servers the computer counts as quiet.
_QUIET_A_CORE, _QUIET_SPINNERS_A_CORE = 4, 2
#: A server that waits for a core this share of the time is better tried with fewer others.
_STALLED_SHARE = 0.1
#: A computer that keeps the checker waiting this long is busy, and a fault then counts for less.
_BUSY_SECONDS = 0.1
#: On a server that is already up, a check that would take longer than this is left out.
_LONGEST_SECONDS = 40
_TIME_LIMIT_SECONDS = 40


class CheckRunner:
    """Runs checks against one server or program, and gives each its verdict."""

    def __init__(
        self,
        run: Run,
        checks: Sequence[Check],
        implied: Iterable[Check] = (),
        on_progress: Callable[[str], None] = lambda text: None,
    ) -> None:
        """`implied` checks are reported only if they fail. `on_progress` gets a line to show."""
        self._run, self._on_progress = run, on_progress
        run.on_activity = self._show_progress
        more = [CheckRecord(check, is_implied=True) for check in implied if check not in checks]
        self._records = CheckRecords([*map(CheckRecord, checks), *more])
        self._is_shared = run.target.fixed_setup is not None
        #: The lanes that have not ended, and those of them that have their turn.
        self._open_lanes = self._playing = 0
        #: Trouble of this computer's, or our own bugs, which end the run.
        self._errors: list[Failure] = []
        #: Coroutines that wait, each with what it waits for.
        self._waiting: list[tuple[Callable[[], bool], Deferred[None]]] = []
        #: When each check that has shown a habit failed.
        self._understood: dict[CheckRecord, float] = {}
        #: The check during which a server that was already up went away.
        self._fatal_check = ""
        self._failed_gate = ""

    async def run(self) -> list[CheckResult]:
        try:
            self._show_progress()
            for phases in ([Phase.GATE], [Phase.EARLY], [Phase.USUAL, Phase.LATE], [Phase.LAST]):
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

    # Lanes

    def _start(self, records: Iterable[CheckRecord]) -> None:
        lanes: dict[object, list[CheckRecord]] = {}
        for record in records:
            check = record.check
            is_in_turn = self._is_shared and check.phase is not Phase.LATE
            key = None if is_in_turn else (check.group, check.setup, check.lane)
            lanes.setdefault(key, []).append(record)
        for lane in sorted(lanes.values(), key=self._urgency, reverse=True):
            self._open_lanes += 1
            Deferred.fromCoroutine(self._play(lane)).addBoth(self._lane_ended)

    def _lane_ended(self, error: Failure | None) -> None:
        self._open_lanes -= 1
        self._errors += filter(None, [error])
        self._wake()

    def _urgency(self, lane: list[CheckRecord]) -> float:
        """Return about how many seconds the lane takes, and then the longest that waits for it."""
        checks = (each.check for each in self._records.values() if each.check.after)
        later = [check for check in checks if any(check.waits_for(each.check) for each in lane)]
        return sum(_seconds(each.check) for each in lane) + max(map(_seconds, later), default=0)

    async def _play(self, lane: list[CheckRecord]) -> None:
        first = lane[0]
        awaited = [each for each in self._records.values() if first.check.waits_for(each.check)]
        doubts = [e for r in lane if r.attempts for e in self._records.worth_awaiting(r)]
        room = self._room(any(each.waits_for_quiet for each in lane))

        def is_ready() -> bool:
            # Lanes may wait for each other, and then one has to go first.
            is_due = not self._playing or all(each.is_done or each in lane for each in doubts)
            return is_due and self._playing < room and all(each.is_done for each in awaited)

        await self._until(is_ready)
        self._playing += 1
        if first.check.phase in (Phase.LATE, Phase.LAST):
            self._publish()
        setup = first.check.setup
        is_short = first.check.phase is Phase.USUAL
        if is_short and any(each.has_starved for each in lane) and setup.freq == Setup().freq:
            setup = replace(setup, freq=setup.freq // 2)
        scene = CheckScene(self._run, setup, first.attempts + 1)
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
            await scene.stop_server()
            self._playing -= 1
        for records in by_story.values():
            self._start(records)

    def _room(self, is_quiet: bool) -> int:
        """Return how many lanes may play at once, for one more to start."""
        if self._is_shared:
            return 1
        # Half of each core is left for the checker, and for starting servers.
        fitting = int(cores() / 2 / max(self._run.idle_share, 0.005))
        if is_quiet:
            return min(max(fitting, _QUIET_SPINNERS_A_CORE * cores()), _QUIET_A_CORE * cores())
        return max(fitting, _SPINNERS_A_CORE * cores())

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
        """Let the checks that come late know the verdicts so far."""
        run, records = self._run, self._records
        run.blockers = records.blockers()
        run.failures = records.failures(run.blockers)
        run.passes = {name for name, each in records.items() if each.verdict is Verdict.PASS}
        run.notes = {name for name, each in records.items() if each.verdict is Verdict.NOTE}

    # One attempt

    async def _attempt(self, record: CheckRecord, scene: CheckScene) -> None:
        check, began = record.check, scene.now
        record.attempts += 1
        scene.begin(check.id, _TIME_LIMIT_SECONDS + 3 * scene.seconds(check.units))
        fault = await self._outcome(record, scene)
        findings = scene.monitor.collect()
        floods = [each.flood for each in scene.connections if each.flood]
        stop = None if self._fatal_check else await health.find_stop(scene, record.verdict is None)
        if stop is not None:
            self._record_stop(check, scene, stop, fault)
            if floods:
                fault, record.verdict = floods[0], None
                fault.transcript = fault.transcript or stop.transcript
            # The crash is then another bug, which the last check reports.
            if not (fault and fault.stands_beside_crash) or self._is_shared:
                scene.replace_faults_of_stories(fault, stop)
                fault, record.verdict = stop, None
        if fault is None:
            self._run.findings.absorb(findings, check.id)
        else:
            fault.flags = fault.flags or spell_flags(scene.flags, self._run.game)
            fault.repeat_with += self._habits_behind(record)
            record.faults.append(fault)
            record.why_no_verdict = ""
        is_busy = self._run.load.worst_delay(began) > _BUSY_SECONDS
        is_timed = fault is not None and not (fault.reply or fault.ending or fault.is_proven)
        record.is_in_doubt = (is_busy and is_timed) or self._is_shared
        record.seconds += scene.now - began
        scene.was_stalled |= scene.stall_since(began) > _STALLED_SHARE * (scene.now - began) > 0
        record.was_stalled = scene.was_stalled or is_busy
        if record.verdict is None and any(
            time > scene.began_at and self._records.depends_on(record, other)
            for other, time in self._understood.items()
        ):
            record.start_afresh()

    async def _outcome(self, record: CheckRecord, scene: CheckScene) -> Fault | None:
        """Play a check. Return its fault, or enter any other outcome in its record."""
        try:
            self._check_applies(record, scene)
            await record.check.run(scene)
        except Fault as fault:
            fault.transcript = fault.transcript or tuple(scene.transcript.recent)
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

    def _check_applies(self, record: CheckRecord, scene: CheckScene) -> None:
        check = record.check
        blocker = self._fatal_check or self._failed_gate
        if check.phase is Phase.LATE:
            blocker = blocker or self._run.blockers.get(check.id, "")
        if blocker and check.phase is not Phase.LAST:
            raise Fault("a server to talk to", "none", blame=blocker)
        if self._is_shared and check.needs_start:
            raise NotApplicable("it needs to start the server: give the program in place of -p")
        if self._is_shared and scene.seconds(check.units) > _LONGEST_SECONDS:
            raise NotApplicable(f"it would take too long at a frequency of {scene.setup.freq}")

    def _habits_behind(self, record: CheckRecord) -> tuple[str, ...]:
        """Return the checks that have to fail first, for this one to get as far as it has."""
        shown = [each for each in self._understood if self._records.depends_on(record, each)]
        return tuple(each.check.id for each in shown)

    def _record_stop(self, check: Check, scene: CheckScene, stop: Fault, met: Fault | None) -> None:
        """Give a crash or a hang its evidence. `met` is the fault as which the check met it."""
        stop.transcript = met.transcript if met else tuple(scene.transcript.recent)
        stop.last_input = scene.transcript.last_input
        if stop.last_input and stop.last_input not in stop.transcript:
            # The lines that were sent to a server already gone have pushed it out.
            stop.transcript = scene.transcript.until_last_input
        if met is not None:
            stop.blame, stop.episodes, stop.repeat_with = met.blame, met.episodes, met.repeat_with
            if check.phase is Phase.EARLY:
                stop.habit, stop.cause = met.habit, met.cause or stop.cause
        stop.flags = spell_flags(scene.flags, self._run.game)
        self._run.crashes.append((tuple(scene.checks_played), stop))
        scene.is_over = True
        if self._is_shared:
            self._fatal_check, stop.blame = check.id, ""

    async def _tidy(self, record: CheckRecord, scene: CheckScene) -> None:
        """Make the scene ready for its next check, on a fresh server if this one is in doubt."""
        if scene.connections:
            scene.hang_up()
            await scene.pause(0.03)
        if not self._is_shared:
            if crash := health.crash_of(scene):
                self._record_stop(record.check, scene, crash, None)
            is_crowded = scene.players_joined > scene.setup.clients * 2 // 3
            if record.verdict is None or record.faults or scene.is_over or is_crowded:
                await scene.stop_server()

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
        habit = record.faults[-1].habit if record.has_failed else None
        # The readers let a misspelling through from the start.
        if habit not in (None, Habit.MISSPELLING):
            self._run.habits.add(habit)
            self._understood[record] = self._run.reactor.seconds()
            stopped = [each for each in self._records.values() if each.is_done and not each.verdict]
            stopped = [each for each in stopped if self._records.depends_on(each, record)]
            for each in stopped:
                each.start_afresh()
            self._start(stopped)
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


def _seconds(check: Check) -> float:
    return check.units / check.setup.freq
