"""What the auto clock knows of one team, and how long it waits for it. Times are wall seconds.

A team starts in *lockstep*: time stands still until its players have answered. A team that
sleeps, stays silent or writes out of turn becomes *paced*. Then time stands still only while the
team is working out an answer, and passes while it sleeps, as it would at school.
"""

import math
from collections import deque
from enum import Enum, auto
from typing import Protocol

#: The length of most commands. No jump is longer while a paced team may be about to act.
STEP_UNITS = 7
#: A team that has not been seen asleep for this long polls without rest.
_SPINS_AFTER = 1.0
#: A team can have timers that do not show. So it is taken to wait for a line for only so many
#: units, until it has once sat still for so many seconds.
_TRUSTED_UNITS, _PROOF_SECONDS = 50, 2
#: A timer comes up to this late, which the next one makes up for.
_TIMER_LATENESS = 0.002
_NEXT_TURN = 1e-6
#: Time moves on this far before it waits for a team that spins. Its players answer late, since
#: they wait for a core, and waiting for them together instead of one by one is much quicker.
_SLACK_UNITS = 2
#: A shortened sleep still ends a little late, so the game counts on less than the full speed.
_USABLE_SPEED = 0.6
_KEPT_ANSWERS = 200
_FIRST_PATIENCE = _READING_SECONDS = 0.02


class Activity(Enum):
    #: A thread is running, or would be if it had a core.
    WORKING = auto()
    #: None is, and one will wake by itself.
    NAPPING = auto()
    #: All wait for input.
    WAITING = auto()


class Processes(Protocol):
    """A team's processes, which a match can look at and a plain server cannot."""

    def activity(self) -> Activity: ...
    def cpu_seconds(self) -> float: ...
    def sleeps_long(self) -> bool: ...
    def has_grown(self) -> bool: ...


class _Patience:
    """Learns how long a team takes over an answer when it means to give one."""

    def __init__(self) -> None:
        self.seconds = _FIRST_PATIENCE
        self._answers: deque[float] = deque(maxlen=_KEPT_ANSWERS)
        self._count = 0

    def learn(self, seconds: float) -> None:
        self._answers.append(seconds)
        self._count += 1
        if self._count % 10 == 0:
            self.seconds = 0.001 + 2 * sorted(self._answers)[len(self._answers) * 9 // 10]


class TeamPace:
    def __init__(self) -> None:
        self.processes: Processes | None = None
        #: How many times faster than the wall's its own clock runs.
        self.speed = 1
        #: A kit bot says when it waits and when a teammate is coming, so nothing is guessed.
        self.is_kit = False
        #: How long it waits for a reply before it gives up, as far as that is known.
        self.gives_up_after = math.inf
        #: None while it is in lockstep.
        self.paced_because: str | None = None
        #: For how long it has held the clock, and how many looks at it found it napping or not.
        self.held_seconds = 0.0
        self.naps = self.looks = 0
        #: For each player who may answer: the time and unit at which it was last sent a line.
        self.asked: dict[int, tuple[float, int]] = {}
        #: When a player that still waits for replies was last sent a line, until it has read it.
        self.told_at: float | None = None
        self._patience = _Patience()
        self._asked_at_unit = 0
        self._asleep_at = self._looked_at = -math.inf
        #: How it was last seen asleep, unless something has happened since.
        self._seen: Activity | None = None
        self._has_hidden_timers = self._sat_still = False
        self._flowed_until = 0.0
        self._seconds_a_unit = 0.0

    def ask(self, player: int, now: float, unit: int) -> None:
        self.asked[player] = (now, unit)
        self._asked_at_unit = unit
        self._seen = None

    def heard(self, player: int, now: float) -> float:
        """The player has written. Return the time that it took."""
        seconds = now - self.asked.pop(player, (now,))[0]
        if seconds:
            self._patience.learn(seconds)
        # Its last lines may only just have reached us.
        self._has_hidden_timers |= self._seen is Activity.WAITING and now - self._looked_at > 0.02
        self._seen = None
        return seconds

    def look(self, now: float, owes_answer: bool = True) -> Activity:
        activity = Activity.WORKING if self.processes is None else self.processes.activity()
        if activity is Activity.WAITING and self._has_hidden_timers:
            activity = Activity.NAPPING
        if activity is not Activity.WORKING:
            self._asleep_at = now
        self._looked_at = now
        if owes_answer:
            self.looks += 1
            self.naps += activity is Activity.NAPPING
        return activity

    def spins(self, now: float) -> bool:
        """Return whether it always looks busy, so that only its answers tell anything."""
        return now - self._asleep_at > _SPINS_AFTER

    def is_reading(self, now: float) -> bool:
        """Return whether it may not have read its last lines yet.

        At school, replies come well apart, and many bots take each read for one reply.
        """
        is_recent = self.told_at is not None and now - self.told_at < _READING_SECONDS
        if not (is_recent and self.look(now, owes_answer=False) is Activity.WORKING):
            self.told_at = None
        # Even if it is done, what it wrote on reading them must be taken in first.
        return is_recent

    def allows_jump_at(self, now: float, unit: int, units: float, freq: int) -> float | None:
        """Return when game time may move on by `units`, or None to be asked again in a moment."""
        at_own_speed = 1 / (freq * max(1, self.speed * _USABLE_SPEED))
        if self._seen is not None:
            activity, self._asleep_at = self._seen, now
        elif self.spins(now) and now - self._looked_at < _FIRST_PATIENCE:
            activity = Activity.WORKING
        elif (activity := self.look(now)) is not Activity.WORKING:
            # What it wrote before it fell asleep must be read first.
            self._seen = activity
            return now + _NEXT_TURN
        if activity is Activity.WAITING:
            self._sat_still |= now - self._looked_at > _PROOF_SECONDS
            if self._sat_still or unit - self._asked_at_unit < _TRUSTED_UNITS:
                return self.flow(units, 0)
        if activity is not Activity.WORKING:
            return self.flow(units, at_own_speed)
        if not self.spins(now):
            return None
        patience = self._patience.seconds
        # Past the patience, time flows so that waiting as long again costs two commands' time.
        flowed = self.flow(units, max(at_own_speed, patience / (2 * STEP_UNITS)))
        overdue = (
            since for since, then in self.asked.values() if unit + units - then > _SLACK_UNITS
        )
        return max(flowed, max(overdue, default=0) + patience)

    def flow(self, units: float, seconds_a_unit: float) -> float:
        """Return when `units` will have passed since the last jump, at that rate."""
        self._seconds_a_unit = seconds_a_unit
        return self._flowed_until + units * seconds_a_unit

    def jumped(self, now: float, units: float) -> None:
        due = self._flowed_until + units * self._seconds_a_unit
        self._flowed_until = min(now, max(due, now - _TIMER_LATENESS))
        self._seconds_a_unit = 0
        if self._seen is Activity.NAPPING:
            self._seen = None
