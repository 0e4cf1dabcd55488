"""One game, its players' connections, and everybody who follows it."""

import math
import sys
from collections import deque
from collections.abc import Callable, Collection, Container, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from zappy.game.actions import Action, SetPaused
from zappy.game.commands import Command, Reason
from zappy.game.engine.game import Game
from zappy.game.events import Event, Input
from zappy.game.settings import GameSettings
from zappy.game.units import TICKS_PER_UNIT
from zappy.replay.result import Result
from zappy.session.broadcasts import BroadcastLimit
from zappy.session.result import ResultKeeper
from zappy.wire.ai_feed import AIFeed, EmptySeat, Seat


class Client(Seat, Protocol):
    """An AI's connection, as a session sees it."""

    #: None until it has joined.
    player: int | None

    def admitted(self, player: int, team: str) -> None: ...
    def refused(self, team: str, reason: Reason) -> None: ...


class Kick(NamedTuple):
    """The input that takes a player's client away."""

    player: int
    why: str


class Observer:
    """Follows games. A subclass overrides what it needs, and may give inputs from any method."""

    #: The game stops at exactly this tick, and `woken` is called.
    wake_at: float = math.inf
    #: Whether the game cannot go on without it, as without its clock. A host outlives the failure
    #: of any other observer.
    steers = False

    def began(self, session: "Session") -> None:
        """A game has begun, or was under way when this observer was subscribed."""

    def events(self, events: Sequence[Event]) -> None:
        """Take the next events, and leave them unchanged. The world is as they left it."""

    def woken(self) -> None:
        """The game stands at `wake_at`, which is infinite again."""

    def ended(self, result: Result) -> None:
        """The game was won or cut short. It comes once a game."""


@dataclass(eq=False)
class Session:
    """Drives one game. The server, `Scene` and `zappy bench` all play through this class.

    Inputs take effect at the game's present tick, which `advance` moves on. `publish` then sends
    each player its lines and gives the events to the observers. `view` shows the world.
    """

    settings: GameSettings
    #: Names, for the result, the way in which the caller lets time pass.
    clock: str = "lockstep"
    with_digest: bool = False
    max_client_output: int = sys.maxsize
    broadcast_limit: BroadcastLimit | None = None
    #: Called while an observer's exception is being handled. If None, the exception goes on.
    on_observer_failure: Callable[[Observer], None] | None = None
    #: If not, `told` stays empty too. Such a session is quicker, and can be pickled.
    sends_lines: bool = True

    def __post_init__(self) -> None:
        self.game = Game(self.settings)
        self.view = self.game.view
        self.results = ResultKeeper(self.view, self.clock, self.with_digest)
        #: The players who were sent a line for the latest batch of events.
        self.told: Iterable[int] = ()
        #: True once the game is being shut down.
        self.halted = False
        #: True while a crowd's tick is half done; see `advance`.
        self.mid_tick = False
        self._finished = False
        size = (self.settings.width, self.settings.height)
        self._feed = AIFeed(*size, self.max_client_output) if self.sends_lines else None
        self._observers: list[Observer] = []
        self._batch: Sequence[Event] = ()
        #: Those who have not had `_batch` yet. They get it before any input changes the world.
        self._unserved: deque[Observer] = deque()
        self._told_while_running: set[int] | None = None

    def subscribe(self, observer: Observer) -> None:
        self.publish()
        observer.wake_at = math.inf
        observer.began(self)
        self._observers = [*self._observers, observer]

    def unsubscribe(self, observer: Observer) -> None:
        self._observers = [each for each in self._observers if each is not observer]

    # Inputs

    def join(self, client: Client | None, team: str) -> int | Reason:
        """Seat the client and return its player, or refuse it and return why.

        With no client, nobody reads the player's lines. Observers hear of a player before its
        first command.
        """
        # A newcomer may inherit a player, and must not get what was meant for nobody.
        self._finish_tick()
        outcome = self.game.join(team)
        if not isinstance(outcome, Reason):
            if self._feed is not None:
                self._feed.seats[outcome] = client or EmptySeat()
            self.publish()
            if client is not None:
                client.admitted(outcome, team)
        elif client is not None:
            client.refused(team, outcome)
        return outcome

    def submit(self, player: int, commands: Sequence[Command]) -> None:
        if self._unserved or self.mid_tick:
            self._finish_tick()
        if self.broadcast_limit is not None:
            commands = self.broadcast_limit.admit(self.view, player, commands)
        self.game.submit_all(player, commands)

    def operate(self, action: Action | Kick) -> None:
        """Carry out an action. Raises `ActionError`, changing nothing, if it makes no sense."""
        if self._unserved or self.mid_tick:
            self._finish_tick()
        if isinstance(action, Kick):
            self.game.leave(*action)
        else:
            self.game.operate(action)

    def leave(self, player: int, why: str) -> None:
        self.operate(Kick(player, why))

    def repeat(self, inputs: Iterable[Input], until: int) -> None:
        """Give another game's inputs again, each at its tick, and run on to the tick `until`."""
        for entry in inputs:
            self.advance(entry.time, whatever_the_speed=True)
            self._finish_tick()
            self.game.apply(entry)
        self.advance(until, whatever_the_speed=True)

    # Time

    def next_wake(self) -> float:
        """Return the first tick at which an observer wants the game to stop, or infinity."""
        first = math.inf
        for observer in self._observers:
            if observer.wake_at < first:
                first = observer.wake_at
        return first

    def advance(self, time: int, whatever_the_speed: bool = False, one_slice: bool = False) -> None:
        """Run the game up to a tick. It stops sooner if an observer changes the frequency, since
        a clock works its ticks out from that, unless `whatever_the_speed` is true.

        A crowd's events are published slice by slice. With `one_slice` the call returns after the
        first, and sets `mid_tick`. An input would then finish that tick first, however long it
        takes, so a clock keeps its inputs back and advances again.
        """
        game, view = self.game, self.view
        while (wake := self.next_wake()) <= time:
            self._run_until(int(wake), one_slice)
            if game.now < wake or self.mid_tick:
                return
            self.publish()
            frequency = view.frequency
            for observer in self._observers:
                if observer.wake_at <= game.now:
                    observer.wake_at = math.inf
                    try:
                        observer.woken()
                    except Exception:
                        self._observer_failed(observer)
                    self.publish()
            if self.halted or (view.frequency != frequency and not whatever_the_speed):
                time = game.now
        self._run_until(time, one_slice)

    def _run_until(self, time: int, one_slice: bool) -> None:
        while not self.game.advance_a_slice(time):
            self.mid_tick = True
            self.publish()
            if one_slice or self.halted:
                return
        self.mid_tick = False

    def _finish_tick(self) -> None:
        """Play and publish the rest of this tick, since its deadlines come before its inputs."""
        self.publish()
        while self.mid_tick:
            self.mid_tick = not self.game.advance_a_slice(self.game.now)
            self.publish()

    def step(self, units: int) -> None:
        """Run a paused game for a while, and pause it again."""
        self.operate(SetPaused(False))
        self.advance(self.game.now + units * TICKS_PER_UNIT, whatever_the_speed=True)
        if self.view.winner is None:
            self.operate(SetPaused(True))

    def run_until_asked(self, players: Container[int], limit: int) -> Collection[int]:
        """Run the game until some of these players must act, and return those.

        A player must act when it is sent a line and has no command pending, or is gone. None is
        returned at the tick `limit`, or from a game that is paused or over.
        """
        view, told = self.view, set[int]()
        self._told_while_running = told
        try:
            while True:
                self.publish()
                asked = [n for n in told if n in players and not self._has_commands(n)]
                told.clear()
                if asked or view.now >= limit or view.paused or view.winner or self.halted:
                    return sorted(asked)
                self.advance(min(limit, self.game.next_deadline() or limit))
        finally:
            self._told_while_running = None

    def _has_commands(self, number: int) -> bool:
        player = self.view.players.get(number)
        return player is not None and player.held > 0

    # Output

    def publish(self) -> None:
        """Tell the players, and then the observers, all that has happened."""
        unserved = self._unserved
        while True:
            while unserved:
                observer = unserved.popleft()
                try:
                    observer.events(self._batch)
                except Exception:
                    self._observer_failed(observer)
            if not (events := self.game.take_events()):
                break
            self._batch = events
            if self._feed is not None:
                self.told = self._feed.observe(events)
            if self._told_while_running is not None:
                self._told_while_running.update(self.told)
            self.results.observe(events)
            unserved.extend(self._observers)
        if self.view.winner is not None:
            self._tell_result()

    def finish(self) -> None:
        """End the game as it stands. Observers get its result, unless they have had it."""
        self.halted = True
        self._finish_tick()
        self._tell_result()

    def _tell_result(self) -> None:
        if not self._finished:
            self._finished = True
            result = self.results.result()
            for observer in self._observers:
                try:
                    observer.ended(result)
                except Exception:
                    self._observer_failed(observer)

    def _observer_failed(self, observer: Observer) -> None:
        if observer.steers or self.on_observer_failure is None:
            raise
        self.on_observer_failure(observer)
