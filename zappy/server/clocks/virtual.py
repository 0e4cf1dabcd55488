"""The clock for bots that live on game time, which makes a game as fast as they can compute.

It plays one *instant* at a time. In an instant it sends the lines that are due and ends the waits
that are due, a few at a time, and lets the teams come to rest after each. Then their commands take
effect, in a seeded order. When nothing more happens, time jumps to the next deadline: the game's,
or a bot's own. A busy computer only makes this slower; lag.py has the one exception.

Times are nanoseconds, unless they are called ticks or seconds.
"""

import math
import os
import time
from collections import deque
from collections.abc import Callable, Iterator

from twisted.internet.interfaces import IReactorTime
from twisted.internet.task import Clock
from twisted.python.failure import Failure

from zappy.game.actions import Action, SetFrequency, SetPaused
from zappy.game.commands import Command
from zappy.game.units import TICKS_PER_UNIT
from zappy.net.timer import Timer
from zappy.server.clocks.base import GameClock, OnCrash
from zappy.server.clocks.lag import Lag
from zappy.server.clocks.order import Order
from zappy.server.clocks.virtual_team import VirtualTeam
from zappy.session.session import Client, Kick, Session

_SECOND = 10**9
#: Every team is inspected this often, and whenever its threads have changed.
_BETWEEN_INSPECTIONS = _SECOND // 2
#: With no deadline in sight before the game has begun, time passes as on the wall, in such steps.
_IDLE_STEP = _SECOND // 50
#: A team that was not waited for may write at any moment, and there is no time to stop at each
#: deadline either. So time then goes on in such steps, as a busy server's does.
_OVERLOADED_STEP = _SECOND // 250

# These are seconds of wall time. They decide only how the wait for a team's rest is spent.
_LONGEST_REACTOR_TURN = 0.02
_LOOKS_WITHOUT_SLEEP = 8
_SHORTEST_SLEEP, _LONGEST_SLEEP = 0.00002, 0.0002
_BETWEEN_LOOKS_FOR_A_REPORT = 0.001
_SLOW_REST = 0.25
_BETWEEN_LOOKS_WHILE_HELD = 0.02

#: The steps of the clock's work. Each yields for how many seconds the reactor may have its turn.
_Steps = Iterator[float]


class VirtualClock(GameClock):
    """Plays a match's game instant by instant, and serves the teams' connections itself."""

    def __init__(self, session: Session, reactor: IReactorTime, on_crash: OnCrash) -> None:
        super().__init__(session, reactor, on_crash)
        self.timers: Clock = Clock()
        #: Whether time has ever gone on without a team that this computer was too slow for.
        self.has_been_overloaded = False
        self._on_obstacle: Callable[[str, str], None] = lambda team, why: None
        self._order = Order(session.settings.seed, session.settings.teams)
        self._unattached = set(self._game.teams)
        #: In the game's order. It is replaced and never changed, since loops over it pause.
        self._teams: dict[str, VirtualTeam] = {}
        self._lag = Lag()
        self._generations: dict[str, int] = {}
        self._awaited_team: str | None = None
        self._joining: dict[str, deque[Client]] = {}
        self._commands: dict[int, list[Command]] = {}
        self._leaving: dict[int, str] = {}
        self._now = self._inspect_at = 0
        #: The time and the tick at which the game last began to run, or changed its speed.
        self._origin = (0, 0)
        self._steps = self._play()
        self._next_step = Timer(reactor)
        self._turn_ends = 0.0
        self._is_running = self._is_held = self._has_been_held = False

    def attach(self, team: str, served: VirtualTeam) -> None:
        """Begin to serve a team. No time passes until every team is attached."""
        if team not in self._unattached:
            served.close()
            return
        self._unattached.remove(team)
        teams = self._teams | {team: served}
        self._teams = {name: teams[name] for name in self._game.teams if name in teams}

    def report_obstacles_to(self, listener: Callable[[str, str], None]) -> None:
        """If a team cannot live on this clock, it stops, and tells which team and what it does."""
        self._on_obstacle = listener

    def start(self) -> None:
        self._is_running = True
        self._session.advance(self._game.now)
        self._next_step.start(0, self._step)

    def stop(self) -> None:
        self._is_running = False
        self._next_step.cancel()

    def inspect(self) -> None:
        """Look for an obstacle in every team, and stop if there is one."""
        for name, team in self._teams.items():
            team.processes.inspect()
            self._stop_at_obstacle(name, team)

    def thinking_teams(self) -> set[str]:
        return set() if self._awaited_team is None else {self._awaited_team}

    def stop_waiting_for(self, team: str) -> None:
        """Its connections end now, since its processes will end at no certain moment."""
        self._unattached.discard(team)
        if (served := self._teams.get(team)) is not None:
            self._teams = {name: each for name, each in self._teams.items() if name != team}
            served.close()

    # Inputs

    def join(self, client: Client, team: str) -> None:
        self._joining.setdefault(team, deque()).append(client)

    def submit(self, client: Client, commands: list[Command]) -> None:
        assert client.player is not None
        self._commands.setdefault(client.player, []).extend(commands)

    def leave(self, client: Client, why: str) -> None:
        if client.player is not None:
            self._leaving[client.player] = why
        for clients in self._joining.values():
            if client in clients:
                clients.remove(client)

    def operate(self, action: Action | Kick, scripted: bool = False) -> None:
        self._session.operate(action)
        if isinstance(action, SetPaused | SetFrequency):
            self._origin = (self._now, self._game.now)
        if not scripted:
            self._note_operator(action)
        self._session.publish()

    def step(self, units: int) -> None:
        raise NotImplementedError("only a match has this clock, and a match steps by holding it")

    def hold(self, is_held: bool) -> None:
        """The bots' time stands still too, and the game is the same as if nothing had happened."""
        self._is_held = is_held
        self._has_been_held = True

    # The work

    def _step(self) -> None:
        self._turn_ends = time.monotonic() + _LONGEST_REACTOR_TURN
        try:
            seconds = next(self._steps)
        except Exception:
            self._crash(Failure())
            return
        if self._is_running:
            self._next_step.start(seconds, self._step)

    def _play(self) -> _Steps:
        while self._unattached:
            yield _BETWEEN_LOOKS_FOR_A_REPORT
        while True:
            yield from self._settle()
            while self._is_held:
                yield _BETWEEN_LOOKS_WHILE_HELD
            if not self._is_running or time.monotonic() > self._turn_ends:
                yield 0
            if not self._do_what_is_due():
                yield from self._jump()

    def _settle(self) -> _Steps:
        """Wait until every team is at rest, and take in what they have sent."""
        for name, team in self._teams.items():
            if team.is_stirred or team.processes.is_starting:
                yield from self._wait_for_rest(name, team)
            if name in self._teams:
                team.receive()

    def _wait_for_rest(self, name: str, team: VirtualTeam) -> _Steps:
        processes, looks = team.processes, 0
        began = inspected_at = time.monotonic()
        self._awaited_team, team.is_overloaded = name, False
        while name in self._teams and (processes.is_starting or not processes.is_at_rest()):
            looks, now = looks + 1, time.monotonic()
            if processes.is_starting:
                yield _BETWEEN_LOOKS_FOR_A_REPORT
            elif self._is_held:
                yield _BETWEEN_LOOKS_WHILE_HELD
            elif not self._has_been_held and self._lag.is_too_much_for(team.processor_time_in_play):
                self._go_on_without(name, team)
                break
            elif now > self._turn_ends:
                if now - inspected_at > _SLOW_REST:
                    inspected_at = now
                    self.inspect()
                yield 0
            elif looks <= _LOOKS_WITHOUT_SLEEP:
                os.sched_yield()
            else:
                time.sleep(min(_SHORTEST_SLEEP + (now - began) / 8, _LONGEST_SLEEP))
        self._awaited_team, team.is_stirred = None, False
        if name in self._teams and self._generations.get(name) != processes.generation:
            self._generations[name] = processes.generation
            processes.inspect()
            # A process may have ended, and the report of that must come in at this very point.
            yield 0
        self._stop_at_obstacle(name, team)

    def _go_on_without(self, name: str, team: VirtualTeam) -> None:
        why = f"{name} needed more of this computer than real time allows, and time did not wait"
        self._session.results.irreproducible(f"overload {name}", why)
        team.processes.note_waiting_threads()
        team.is_overloaded = self.has_been_overloaded = True

    def _stop_at_obstacle(self, name: str, team: VirtualTeam) -> None:
        if team.processes.obstacle and name in self._teams:
            self.stop()
            self._on_obstacle(name, team.processes.obstacle)

    def _do_what_is_due(self) -> bool:
        """Take the instant one step further. Return False if it is over."""
        teams = self._teams.values()
        if any(team.is_stirred for team in teams):
            return True
        if self._time_to_next_timer() == 0:
            self.timers.advance(0)
            return True
        # No team can tell what another does before the commands take effect, so they run together.
        return sum(team.deliver() or team.wake() for team in teams) > 0 or self._apply_inputs()

    def _apply_inputs(self) -> bool:
        """Return whether there were any."""
        session, players = self._session, self._game.players
        joining = [team for team, clients in self._joining.items() if clients]
        if not (joining or self._commands or self._leaving):
            return False
        commands, leaving = self._commands, self._leaving
        self._commands, self._leaving = {}, {}
        writers = [number for number in commands | leaving if number in players]
        for number in self._order.of_players(writers, players):
            session.submit(number, commands.get(number, ()))
            if number in leaving:
                session.leave(number, leaving[number])
        for team in self._order.of_teams(joining):
            session.join(self._joining[team].popleft(), team)
        session.publish()
        return True

    def _jump(self) -> _Steps:
        game = self._game
        # Until the game begins, a team that has joined waits outside of time for the others.
        moving = [t for t in self._teams.values() if not (game.paused and t.has_a_player)]
        lengths = [team.time_to_next_deadline() for team in moving]
        if not game.paused and game.winner is None:
            tick = min(self._session.next_wake(), self._session.game.next_deadline() or math.inf)
            lengths.append(None if tick == math.inf else self._time_of(int(tick)) - self._now)
        if is_idle := all(length is None for length in lengths):
            lengths.append(_IDLE_STEP)
        lengths.append(self._time_to_next_timer())
        length = max(0, min(each for each in lengths if each is not None))
        if any(team.is_overloaded for team in moving):
            length = _OVERLOADED_STEP
        self._now += length
        was_in_beginning = self._lag.is_in_beginning
        self._lag.game_moved(length, is_counted=not game.paused)
        if was_in_beginning and not self._lag.is_in_beginning:
            for team in self._teams.values():
                team.processor_time_at_first = team.processes.processor_time()
        for team in moving:
            team.now += length
        self.timers.rightNow = self._now / _SECOND
        if not game.paused:
            self._session.advance(self._tick_at(self._now))
            self._session.publish()
        if is_idle:
            yield length / _SECOND
        if inspects := is_idle or self._now >= self._inspect_at:
            self._inspect_at = self._now + _BETWEEN_INSPECTIONS
            self.inspect()
        for team in moving:
            team.is_stirred |= inspects or team.is_overloaded

    # Time

    def _time_to_next_timer(self) -> int | None:
        if not self.timers.calls:
            return None
        seconds = min(call.getTime() for call in self.timers.calls) - self.timers.seconds()
        return max(0, math.ceil(seconds * _SECOND))

    def _ticks_a_second(self) -> int:
        return self._game.frequency * TICKS_PER_UNIT

    def _tick_at(self, moment: int) -> int:
        origin, origin_tick = self._origin
        return origin_tick + (moment - origin) * self._ticks_a_second() // _SECOND

    def _time_of(self, tick: int) -> int:
        origin, origin_tick = self._origin
        return origin - (origin_tick - tick) * _SECOND // self._ticks_a_second()

    def free_in(self, number: int) -> int | None:
        """Return how long it is until a player's command ends, or minus how long it has idled."""
        player = self._game.players.get(number)
        if player is None or number in self._commands:
            return None
        length = self._time_of(player.busy_until) - self._now
        if player.waiting:
            return length if length > 0 else None
        return min(length, 0)
