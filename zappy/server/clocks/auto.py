"""Lockstep for the teams that keep its rules, and the fastest fair pace for the others.

The rounds are the lockstep clock's. This one adds two things: it notices when a team must become
paced (see pacing.py), and before each jump it asks the paced teams whether time may move on.
Whatever they say, they never keep the game behind the real-time clock.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from twisted.internet.interfaces import IDelayedCall, IReactorTime
from twisted.python.failure import Failure

from zappy.game.units import TICKS_PER_UNIT
from zappy.game.view import PlayerView
from zappy.server.clocks.lockstep import LockstepClock
from zappy.server.clocks.pacing import STEP_UNITS, Activity, TeamPace
from zappy.server.clocks.settings import ClockSettings
from zappy.session.session import Client, Session

# All in seconds.
#: Of the time gained on the real-time clock, a slow moment may use up this much.
_MOST_CREDIT = 1.0
_MOST_DEBT = 0.05
#: A lockstep team that sleeps, or cannot be looked at, may put the game this far behind.
_MOST_LAG = 0.5
_LOOK_AT_PACED, _LOOK_AT_LOCKSTEP, _LOOK_RARELY = 0.001, 0.003, 0.05
_NO_SLEEP = 0.00001

#: The slowest pace, a little above real time's, so that late timers cannot make it slower.
_SLOWEST = 1.05
#: One look can fall between two threads, or before an answer that is on its way.
_LOOKS_TO_BE_SURE = 4
#: A team that works but gets no core has this many times --think-ms.
_STARVED_BUDGETS = 30


@dataclass
class _Hold:
    """What has been seen of a lockstep team since it last wrote."""

    looks_asleep: int = 0
    cpu_at_start: float | None = None


class AutoClock(LockstepClock):
    def __init__(
        self,
        session: Session,
        settings: ClockSettings,
        reactor: IReactorTime,
        on_crash: Callable[[Failure], None],
    ) -> None:
        super().__init__(session, settings, reactor, on_crash)
        self.teams = {team: TeamPace() for team in self._game.teams}
        self._budget, self._thinkers.budget = self._thinkers.budget, math.inf
        self._holds: dict[str, _Hold] = {}
        self._lag = dict.fromkeys(self.teams, 0.0)
        #: For each player of a team that may give up: when it last wrote, or was sent a line.
        self._waits_since: dict[int, float] = {}
        self._watch: IDelayedCall | None = None
        #: The paced teams that the next jump waits for.
        self._holders: set[str] = set()
        #: True in a timer's call. In an input's, other players' inputs may still be unread.
        self._has_read_all = False
        self._held_at = self._jumped_at = reactor.seconds()
        self._credit = _MOST_CREDIT / 2
        #: The teams that sleep while they have a free slot, and when to look for those again.
        self._launchers: list[TeamPace] = []
        self._next_survey = 0.0

    def pace(self, team: str, why: str) -> None:
        """Stop holding the game in lockstep for this team. `why` goes into the result."""
        pace, now = self.teams[team], self._reactor.seconds()
        if pace.paced_because is not None:
            return
        pace.paced_because = f"{why}, at unit {self._game.units}"
        results = self._session.results
        results.team_facts[team] |= {"timing": "paced", "paced_because": pace.paced_because}
        results.irreproducible(f"paced {team}", why)
        self._arrivals.paced.add(team)
        for number in self._thinkers.of_team(team):
            self._thinkers.answered(number, now)
            pace.ask(number, now, self._game.units)

    def holding_teams(self) -> set[str]:
        return self._holders | self.thinking_teams()

    def stop(self) -> None:
        super().stop()
        if self._watch is not None:
            self._watch.cancel()
            self._watch = None

    def _broke_the_rules(self, team: str, kind: str, why: str) -> None:
        self.pace(team, why)

    def _ask(self, player: PlayerView, now: float) -> None:
        if (pace := self.teams[player.team]).paced_because is None:
            self._thinkers.ask(player, now)
        else:
            pace.ask(player.id, now, self._game.units)

    def _answered(self, number: int, team: str, now: float, wrote: bool) -> None:
        self._thinkers.answered(number, now)
        self._holds.pop(team, None)
        pace = self.teams[team]
        if not wrote:
            pace.asked.pop(number, None)
            return
        self._session.results.thinking_seconds[team] += pace.heard(number, now)
        if not pace.is_kit:
            self._waits_since[number] = now

    def _sent(self, numbers: Iterable[int]) -> None:
        super()._sent(numbers)
        now = self._reactor.seconds()
        for player in filter(None, map(self._game.players.get, numbers)):
            pace = self.teams[player.team]
            is_seen = pace.processes and not (
                pace.is_kit or (pace.paced_because and pace.spins(now))
            )
            if is_seen and (player.waiting or player.id in self._commands):
                pace.told_at = now

    def _gone(self, number: int, now: float) -> None:
        super()._gone(number, now)
        self._waits_since.pop(number, None)
        for pace in self.teams.values():
            pace.asked.pop(number, None)

    # Teams in lockstep

    def _is_held(self) -> bool:
        now = self._reactor.seconds()
        if not self._thinkers.anyone and self._arrivals.hold_until(now) <= now:
            return False
        # One timer runs on through many standstills, most of which end long before it fires.
        if self._watch is None and self._running:
            all_kit = all(pace.is_kit for pace in self.teams.values())
            seconds = _LOOK_RARELY if all_kit else _LOOK_AT_LOCKSTEP
            self._watch = self._reactor.callLater(seconds, self._look_at_holders, now)
        return True

    def _look_at_holders(self, since: float) -> None:
        self._watch, now = None, self._reactor.seconds()
        self._arrivals.hold_until(now)
        for team in self.thinking_teams():
            if self._thinkers.of_team(team):
                self.teams[team].held_seconds += now - since
                self._lag[team] += now - since
            self._look_at_holder(team, now)
        self._proceed()

    def _look_at_holder(self, team: str, now: float) -> None:
        pace, hold = self.teams[team], self._holds.setdefault(team, _Hold())
        number, seconds = self._thinkers.slowest(team, now)
        activity = pace.look(now, owes_answer=number is not None)
        hold.looks_asleep = 0 if activity is Activity.WORKING else hold.looks_asleep + 1
        is_asleep = hold.looks_asleep >= _LOOKS_TO_BE_SURE
        if number is None:
            if is_asleep and activity is Activity.WAITING:
                self._arrivals.give_up_on(team)
        elif is_asleep and not pace.is_kit:
            habit = "slept" if activity is Activity.NAPPING else "stayed silent"
            self.pace(team, f"#{number} of {team} {habit} when it could act")
        elif self._is_out_of_time(pace, hold, seconds, is_asleep):
            self._session.results.timeouts[team] += 1
            self.pace(team, f"#{number} of {team} ran out of --think-ms")
        elif self._lag[team] > _MOST_LAG and not pace.is_kit and self._may_be_napping(pace):
            self.pace(team, f"{team} answered more slowly than real time allows")
        elif victim := self._about_to_give_up(team, now):
            self.pace(team, f"{team} thought for longer than {victim} waits for a reply")

    def _is_out_of_time(self, pace: TeamPace, hold: _Hold, seconds: float, asleep: bool) -> bool:
        """On a busy computer a team gets the whole budget in processor time."""
        if pace.processes is None or asleep:
            return seconds >= self._budget
        cpu = pace.processes.cpu_seconds()
        if hold.cpu_at_start is None:
            hold.cpu_at_start = cpu
        used = min(seconds, cpu - hold.cpu_at_start)
        return used >= self._budget or seconds >= _STARVED_BUDGETS * self._budget

    @staticmethod
    def _may_be_napping(pace: TeamPace) -> bool:
        return pace.processes is None or 2 * pace.naps > pace.looks

    def _about_to_give_up(self, thinking: str, now: float) -> str | None:
        """Return another team that would take the server for dead if the game stood any longer."""
        game = self._game
        for number, since in self._waits_since.items():
            if (player := game.players.get(number)) and player.waiting and player.team != thinking:
                to_come = (player.busy_until - game.now) / TICKS_PER_UNIT / game.frequency
                if now - since + to_come > self.teams[player.team].gives_up_after - _MOST_CREDIT:
                    return player.team
        return None

    # Jumps

    def _wake(self) -> None:
        self._has_read_all = True
        super()._wake()
        self._has_read_all = False

    def _move_time_on(self) -> None:
        game, now = self._game, self._reactor.seconds()
        step = game.now + STEP_UNITS * TICKS_PER_UNIT
        deadline = game.next_command_deadline()
        if deadline is None and not any(team.connected for team in game.teams.values()):
            self._jumped_at = math.inf
            super()._move_time_on()
            return
        self._jumped_at = min(self._jumped_at, now)
        if now < self._jumped_at + _MOST_CREDIT and self._expect_new_processes(now):
            self._set_timer(0)
            return
        awaited = self._arrivals.awaited_paced(now)
        paced = {t: pace for t, pace in self.teams.items() if pace.asked or t in awaited}
        is_told = any(pace.told_at is not None for pace in self.teams.values())
        if (paced or is_told) and not self._has_read_all:
            self._set_timer(0)
            return
        launchers = self._find_launchers(now)
        if deadline is None or ((paced or launchers) and deadline > step):
            deadline = step
        units = (deadline - game.now) / TICKS_PER_UNIT
        real_seconds = units / game.frequency / _SLOWEST
        latest = self._jumped_at + self._credit + real_seconds
        if now < latest:
            waits = {t: self._wait_for(t, t in awaited, now, units) for t in paced}
            slept = (pace.flow(units, 1 / (game.frequency * pace.speed)) for pace in launchers)
            read = (self._next_look(now) for pace in self.teams.values() if pace.is_reading(now))
            if (until := max([now, *waits.values(), *slept, *read])) > now:
                self._note_holders({team for team, end in waits.items() if end > now}, now)
                self._set_timer(min(until, latest))
                return
        self._note_holders(set(), now)
        self._credit = min(max(latest - now, -_MOST_DEBT), _MOST_CREDIT)
        self._jumped_at = now
        self._holds.clear()
        for team, pace in self.teams.items():
            pace.jumped(now, units)
            self._lag[team] = max(0, self._lag[team] - real_seconds)
        self._jump(deadline)

    def _wait_for(self, team: str, expects_newcomer: bool, now: float, units: float) -> float:
        pace, game = self.teams[team], self._game
        if expects_newcomer and pace.look(now, owes_answer=False) is Activity.WORKING:
            return self._next_look(now)
        self._arrivals.release(team)
        until = pace.allows_jump_at(now, game.units, units, game.frequency) if pace.asked else now
        return self._next_look(now) if until is None else until

    def _next_look(self, now: float) -> float:
        # Most work is over sooner than the reactor's shortest sleep, so at first it does not sleep.
        return now + (_NO_SLEEP if now - self._jumped_at < _LOOK_AT_PACED else _LOOK_AT_PACED)

    def _expect_new_processes(self, now: float) -> bool:
        """Wait for a team that has just started a process, which will take a while to connect.

        Return whether a new wait has begun.
        """
        starters = [
            team
            for team, pace in self.teams.items()
            if pace.processes and not pace.is_kit and pace.processes.has_grown()
        ]
        return sum(self._arrivals.expect_process(team, now) for team in starters) > 0

    def join(self, client: Client, team: str) -> None:
        if team in self.teams and (processes := self.teams[team].processes):
            # Whatever it has started so far is accounted for.
            processes.has_grown()
        super().join(client, team)

    def _find_launchers(self, now: float) -> list[TeamPace]:
        """A script that starts a player every second must not find the game over at the second."""
        if now >= self._next_survey:
            self._next_survey = now + _LOOK_RARELY
            self._launchers = [
                pace
                for team, pace in self.teams.items()
                if pace.processes and not pace.is_kit and self._game.free_slots(team)
                if pace.processes.sleeps_long()
            ]
        return self._launchers

    def _note_holders(self, holders: set[str], now: float) -> None:
        for team in self._holders:
            self.teams[team].held_seconds += now - self._held_at
        self._holders, self._held_at = holders, now
