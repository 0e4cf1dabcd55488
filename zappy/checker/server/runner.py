"""Runs a server's checks: gives each lane a server, and looks after each check whether it lives.

Once a failure has shown a `Habit`, the checks that it had stopped are played again, and keep clear
of it.
"""

import inspect
from collections.abc import Awaitable, Callable, Hashable, Iterable, Sequence
from dataclasses import replace

from zappy.base.settings import cores
from zappy.checker.catalogue import Check, Phase
from zappy.checker.records import CheckRecord
from zappy.checker.runner import CheckRunner
from zappy.checker.server import health
from zappy.checker.server.monitor.findings import BLOCKING, Invariant
from zappy.checker.server.stage.player import AIClient, join
from zappy.checker.server.stage.replies import OWNERS
from zappy.checker.server.stage.run import ServerRun
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.server.stage.watcher import Watcher, watch
from zappy.checker.server.target import Setup, spell_flags
from zappy.checker.verdicts import Area, Blocked, Fault, Habit, NotApplicable, Silence
from zappy.game.commands import Verb

_CLIENTS: dict[type, Callable[[ServerScene], Awaitable[object]]] = {AIClient: join, Watcher: watch}
#: The checks of the commands with which any scene is set.
_STEP_OWNERS = {OWNERS[each] for each in (Verb.FORWARD, Verb.LOOK, Verb.INVENTORY)}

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


class ServerRunner(CheckRunner[ServerScene]):
    """Runs checks against a server's program, or against a server that is already up."""

    _run: ServerRun

    def __init__(
        self,
        run: ServerRun,
        checks: Sequence[Check],
        implied: Iterable[Check] = (),
        on_progress: Callable[[str], None] = lambda text: None,
    ) -> None:
        super().__init__(run, checks, implied, on_progress)
        self._is_shared = run.target.fixed_setup is not None
        #: When each check that has shown a habit failed.
        self._understood: dict[CheckRecord, float] = {}

    # Lanes

    def _lane_of(self, check: Check) -> Hashable:
        is_in_turn = self._is_shared and check.phase is not Phase.LATE
        return None if is_in_turn else (check.group, _setup_of(check), check.lane)

    def _length(self, check: Check) -> float:
        return check.units / _setup_of(check).freq

    def _open(self, lane: list[CheckRecord]) -> ServerScene:
        first = lane[0]
        setup, is_short = _setup_of(first.check), first.check.phase is Phase.USUAL
        if is_short and any(each.has_starved for each in lane) and setup.freq == Setup().freq:
            setup = replace(setup, freq=setup.freq // 2)
        return ServerScene(self._run, setup, first.attempts + 1)

    async def _close(self, scene: ServerScene) -> None:
        await scene.stop_server()

    def _room(self, lane: list[CheckRecord]) -> int:
        if self._is_shared:
            return 1
        # Half of each core is left for the checker, and for starting servers.
        fitting = int(cores() / 2 / max(self._run.idle_share, 0.005))
        if any(each.waits_for_quiet for each in lane):
            return min(max(fitting, _QUIET_SPINNERS_A_CORE * cores()), _QUIET_A_CORE * cores())
        return max(fitting, _SPINNERS_A_CORE * cores())

    # One attempt

    async def _attempt(self, record: CheckRecord, scene: ServerScene) -> None:
        check, began = record.check, scene.now
        record.attempts += 1
        scene.begin(check.id, _TIME_LIMIT_SECONDS + 3 * scene.seconds(check.units))
        fault = await self._outcome(record, scene, self._play_check)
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

    async def _play_check(self, check: Check, scene: ServerScene) -> None:
        if self._is_shared and check.needs_start:
            raise NotApplicable("it needs to start the server: give the program in place of -p")
        if self._is_shared and scene.seconds(check.units) > _LONGEST_SECONDS:
            raise NotApplicable(f"it would take too long at a frequency of {scene.setup.freq}")
        kinds = [each.annotation for each in inspect.signature(check.body).parameters.values()]
        await check.body(*[scene if k is ServerScene else await _CLIENTS[k](scene) for k in kinds])

    def _habits_behind(self, record: CheckRecord) -> tuple[str, ...]:
        """Return the checks that have to fail first, for this one to get as far as it has."""
        setup = _setup_of(record.check)
        return tuple(
            each.check.id
            for each in self._understood
            if self._records.depends_on(record, each)
            or (each.faults[-1].habit is Habit.NEEDS_SQUARE_MAPS and setup.width != setup.height)
        )

    def _record_stop(
        self, check: Check, scene: ServerScene, stop: Fault, met: Fault | None
    ) -> None:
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

    async def _tidy(self, record: CheckRecord, scene: ServerScene) -> None:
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

    def _finish(self, record: CheckRecord) -> None:
        record.is_done = True
        if record.has_failed and not self._records.is_blocked(record):
            self._hand_over_lost_reply(record)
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
        super()._finish(record)

    def _hand_over_lost_reply(self, record: CheckRecord) -> None:
        """A step that only sets the scene and gets no reply says nothing of this check's rule."""
        check, fault = record.check, record.faults[-1]
        is_plain = check.phase is Phase.USUAL and not (check.provokes or check.area is Area.FLAGS)
        if is_plain and isinstance(fault, Silence) and fault.blame in _STEP_OWNERS - {check.id}:
            fault.seen_in, fault.like = check.id, (*fault.like, *record.suspects)
            self._run.findings.add(Invariant.ONE_REPLY, BLOCKING, fault)
            record.faults.append(Blocked("a command got no reply", "always.one-reply"))


def _setup_of(check: Check) -> Setup:
    return check.setup if isinstance(check.setup, Setup) else Setup()
