"""A game in which a script arranges what happens to the AI. Lengths of time are in units."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from twisted.internet.defer import Deferred
from twisted.internet.task import LoopingCall, deferLater
from twisted.python.failure import Failure

from zappy.arena.match.entrant import Bundled, Entrant
from zappy.arena.match.job import Job, MatchRules
from zappy.arena.match.play.server import MatchServer
from zappy.arena.match.play.timing import Timing
from zappy.checker.ai.connection import ConnectionLog, Handshake, Packing, StagedConnection
from zappy.checker.ai.program import RIVALS, TEAM, AIProgram
from zappy.checker.clients.program_log import ProgramLog
from zappy.checker.variant import Variant
from zappy.game import actions as act
from zappy.game import events as ev
from zappy.game.commands import Command, Reason, Verb
from zappy.game.resources import Resource
from zappy.game.units import TICKS_PER_UNIT
from zappy.game.view import PlayerView
from zappy.net.reactor import IReactor
from zappy.net.timer import Timer
from zappy.replay.result import Mistake
from zappy.server.ai import AIFactory
from zappy.server.clocks.settings import REAL_TIME, VIRTUAL
from zappy.server.clocks.virtual import VirtualClock
from zappy.session.session import Observer
from zappy.wire.ai_feed import EmptySeat

#: The school's usual frequency.
UNITS_A_SECOND = 100

#: A game on the game's clock that has not moved for so many seconds never will.
_STANDSTILL_SECONDS = 30
_MOST_RITUALS = 2


class GamePlan(NamedTuple):
    variant: Variant
    slots: int
    seed: int
    handshake: Handshake
    is_real_time: bool = False
    #: In a rehearsal, the script takes its course but does nothing that the AI could notice.
    is_rehearsal: bool = False


class NeedsRealTime(Exception):
    """The AI cannot live on the game's clock. The text says what it does."""


@dataclass
class GameLog:
    """What happened in one game. Times are seconds on the AI's clock."""

    program: ProgramLog
    connections: list[ConnectionLog] = field(default_factory=list)
    #: When unit 0 was, when the script began to disturb the AI, and when the game was left.
    began_at: float = 0
    staged_at: float = 0
    ended_at: float = 0
    #: What the AI's players have broadcast.
    said: list[bytes] = field(default_factory=list)
    #: The different lines that they sent, and that were no commands.
    bad_commands: set[Command] = field(default_factory=set)
    mistakes: list[Mistake] = field(default_factory=list)
    most_players: int = 0
    best_level: int = 1
    is_won: bool = False
    #: Whether the AI was started once for each slot.
    is_per_slot: bool = False
    is_rehearsal: bool = False
    #: Whether time went on without the AI, because this computer was too slow for it.
    was_overloaded: bool = False

    @property
    def players(self) -> list[ConnectionLog]:
        """Those that have sent a command. Some AIs join only to learn the number of slots."""
        return [each for each in self.connections if each.has_played]

    def unit_at(self, time: float) -> int:
        return max(0, round((time - self.began_at) * UNITS_A_SECOND))


class _Rival(EmptySeat):
    """The client of a player that the script moves."""

    player: int | None = None

    def admitted(self, player: int, team: str) -> None:
        self.player = player

    def refused(self, team: str, reason: Reason) -> None:
        pass


class StagedGame(Observer):
    """A server, the AI's processes on it, and the means of a script. It starts paused."""

    def __init__(self, reactor: IReactor, program: AIProgram, plan: GamePlan) -> None:
        rules, dialect, _ = plan.variant
        job = Job(
            entrants=[program.as_entrant(), Entrant(name=RIVALS, launch=Bundled("idle"))],
            rules=MatchRules(rules=rules.name, dialect=dialect.name, clients=plan.slots),
            seed=plan.seed,
            folder="",
        )
        self.packing = Packing.AS_THEY_COME
        self.is_rehearsal = plan.is_rehearsal
        self._reactor, self._plan = reactor, plan
        self._service = MatchServer(
            job, Timing(REAL_TIME if plan.is_real_time else VIRTUAL), reactor, 0
        )
        self._server = server = self._service.server
        self.ritual_units = rules.durations[Verb.INCANTATION]
        self.view, self._clock = server.view, server.clock
        self._listener = self._service.team_listeners[TEAM]
        self._listener.factory.new_protocol = self._new_connection
        self._connections: list[StagedConnection] = []
        self._by_player: dict[int, ConnectionLog] = {}
        self._rivals: dict[int, _Rival] = {}
        self._waiter: Deferred[bool] | None = None
        self._next_look = Timer(self._clock.timers)
        self._trouble: Failure | None = None
        self._opened_at = reactor.seconds()
        self._moved = (self.now, self._opened_at)
        self._service.startService()
        self.operate(act.SetPaused(True))
        self._clock.stop_waiting_for(RIVALS)
        if isinstance(self._clock, VirtualClock):
            self._clock.report_obstacles_to(lambda _, why: self._fail(Failure(NeedsRealTime(why))))
        self.processes = program.field(job, self._service)
        self.log = GameLog(self.processes.log, is_rehearsal=plan.is_rehearsal)
        server.subscribe(self)
        self._watchdog = LoopingCall(self._check_progress)
        self._watchdog.clock = reactor
        self._watchdog.start(0.25, now=False).addErrback(self._fail)

    def _new_connection(self, factory: AIFactory) -> StagedConnection:
        def packing() -> Packing:
            is_left_out = self.is_rehearsal and self.packing is not Packing.WITHHELD
            return Packing.AS_THEY_COME if is_left_out else self.packing

        connection = StagedConnection(factory, packing, self._plan.handshake)
        self._connections.append(connection)
        self.log.connections.append(connection.log)
        return connection

    def begin(self) -> None:
        self.log.began_at = self.now
        self.operate(act.SetPaused(False))

    async def close(self) -> None:
        """End the game and the AI's processes, and complete the log."""
        self._next_look.cancel()
        if self._watchdog.running:
            self._watchdog.stop()
        self._update_idle_times()
        self.log.ended_at = self.now
        for connection in self._connections:
            connection.is_sent_away = True
        self._server.finish(repeatable=True)
        [team] = (each for each in self._server.result().teams if each.name == TEAM)
        self.log.mistakes, self.log.best_level = team.mistakes, team.level
        self.log.is_won = self.view.winner is not None
        # Not in the middle of whatever the clock was doing.
        await deferLater(self._reactor, 0)
        await self.processes.stop()
        await self._service.stopService()

    # Time

    @property
    def now(self) -> float:
        return float(self._clock.timers.seconds())

    @property
    def wall_seconds(self) -> float:
        return float(self._reactor.seconds() - self._opened_at)

    async def until(self, has_happened: Callable[[], object], units: float) -> bool:
        """Let the game run, for at most so many units. Return whether the thing has happened."""
        self.raise_trouble()
        waiter: Deferred[bool] = Deferred()
        self._waiter = waiter
        self._look(has_happened, self.now + units / UNITS_A_SECOND)
        return await waiter

    async def wait(self, units: float) -> None:
        await self.until(lambda: False, units)

    async def play_until(self, has_happened: Callable[[], object], units: float) -> None:
        """Like `until`, but the time of a ritual that holds all the AI's players does not count."""
        last_unit = self.view.units + units + _MOST_RITUALS * self.ritual_units
        while units > 0 and self.view.units < last_unit and not await self.until(has_happened, 1):
            living = self.living
            units -= not (living and all(each.frozen for each in living))

    def raise_trouble(self) -> None:
        if self._trouble is not None:
            self._trouble.raiseException()

    def _look(self, has_happened: Callable[[], object], deadline: float) -> None:
        self._update_idle_times()
        if (outcome := bool(has_happened())) or self.now >= deadline:
            waiter, self._waiter = self._waiter, None
            assert waiter is not None
            waiter.callback(outcome)
        else:
            self._next_look.start(1 / UNITS_A_SECOND, self._look, has_happened, deadline)

    def _check_progress(self) -> None:
        self.processes.raise_if_stopped()
        if self.now != self._moved[0]:
            self._moved = (self.now, self._reactor.seconds())
        elif self._reactor.seconds() - self._moved[1] > _STANDSTILL_SECONDS:
            raise NeedsRealTime("never comes to rest on the game's clock")

    def _fail(self, trouble: Failure) -> None:
        self._trouble = self._trouble or trouble
        self._next_look.cancel()
        waiter, self._waiter = self._waiter, None
        if waiter is not None:
            waiter.errback(trouble)

    # What the AI does

    @property
    def living(self) -> list[PlayerView]:
        """The AI's players that live, and have sent a command."""
        return [each.player for each in self.log.players if each.is_alive and each.player]

    def log_of(self, player: PlayerView) -> ConnectionLog:
        return self._by_player[player.id]

    def events(self, events: Sequence[ev.Event]) -> None:
        now, known = self.now, self._by_player
        if len(known) < len(self.log.connections):
            known |= {each.player.id: each for each in self.log.connections if each.player}
        for event in events:
            told, cause = _told_of(event)
            for log in filter(None, map(known.get, told)):
                (log.addressed_at if cause in known else log.disturbed_at).append(now)
                if isinstance(event, ev.RitualStarted) and cause in known:
                    log.own_rituals.append((now, now + self.ritual_units / UNITS_A_SECOND))
            if own := known.get(getattr(event, "player", ev.NOBODY)):
                self._note_own(event, own)

    def _note_own(self, event: ev.Event, own: ConnectionLog) -> None:
        match event:
            case ev.Submit():
                own.commands += 1
                if event.command.flaw is not None:
                    self.log.bad_commands.add(event.command)
            case ev.Spoke():
                self.log.said.append(event.text)
            case ev.Dropped(resource=Resource.FOOD):
                own.has_set_food_down = True
            case ev.Ignored() | ev.Overflowed():
                own.overflowed_at = own.overflowed_at or self.now
            case ev.Gone() if event.cause is not ev.Cause.DISCONNECTED:
                own.died_at = self.now

    def _update_idle_times(self) -> None:
        now, alive = self.now, [each for each in self.log.connections if each.is_alive]
        for each in alive:
            assert each.player is not None
            ticks = 0 if each.player.waiting else self.view.now - each.player.busy_until
            idle = ticks / TICKS_PER_UNIT / UNITS_A_SECOND
            each.idle_seconds = max(0, min(idle, now - each.wrote_at))
        self.log.most_players = max(self.log.most_players, sum(each.has_played for each in alive))
        if isinstance(self._clock, VirtualClock):
            self.log.was_overloaded = self._clock.has_been_overloaded

    # What a script does

    def operate(self, action: act.Action) -> None:
        self._clock.operate(action, scripted=True)

    async def say(self, text: bytes) -> None:
        """Have a rival broadcast, if possible while a player's reply is still some way off."""

        def is_mid_command(player: PlayerView) -> bool:
            ticks = player.busy_until - self.view.now
            return player.held > 0 and not player.frozen and ticks > 2 * TICKS_PER_UNIT

        await self.play_until(lambda: any(map(is_mid_command, self.living)), 30)
        self.disturb(act.BroadcastFrom(text, 0, 0))

    def disturb(self, action: act.Action) -> None:
        """Carry out an action that a rehearsal leaves out."""
        if not self.is_rehearsal:
            self.operate(action)

    async def withhold_replies(self, logs: Sequence[ConnectionLog], units: int) -> None:
        """Send nothing for so long, and note how many commands these players have under way."""
        players = {each: each.player for each in logs if each.player and not each.player.frozen}
        answered = {each: each.commands - player.held for each, player in players.items()}
        self.packing = Packing.WITHHELD
        await self.wait(units)
        self.packing = Packing.AS_THEY_COME
        for each in players:
            each.depths.append(each.commands - answered[each])
        for connection in self._connections:
            connection.release()

    async def bring_rival(self, beside: PlayerView) -> int:
        """Put a rival's player of the same level on that player's tile, and return its number."""
        rival = _Rival(self._plan.variant.dialect)
        if not self.view.free_slots(RIVALS):
            self.operate(act.AddEgg(RIVALS, 0, 0))
        await self.until(lambda: self.view.free_slots(RIVALS), math.inf)
        self._clock.join(rival, RIVALS)
        await self.until(lambda: rival.player is not None, math.inf)
        assert rival.player is not None
        self._rivals[rival.player] = rival
        self.operate(act.SetLevel(rival.player, beside.level))
        self.operate(act.Teleport(rival.player, beside.x, beside.y))
        return rival.player

    def order(self, rival: int, verb: Verb) -> None:
        if not self.is_rehearsal:
            self._clock.submit(self._rivals[rival], [Command(verb)])

    def remove_rivals(self) -> None:
        for number in self._rivals.keys() & self.view.players.keys():
            self.operate(act.Kill(number))

    def clear_map_of(self, resource: Resource) -> None:
        """Take it from every tile, and stop the refills."""
        self.operate(act.SetRefills(False))
        for x, y in product(range(self.view.width), range(self.view.height)):
            if self.view.stock(x, y)[resource]:
                self.operate(act.SetTile(resource, 0, x, y))

    def take_slots_away(self) -> None:
        for egg in list(self.view.teams[TEAM].eggs):
            self.operate(act.BreakEgg(egg))

    def vanish(self) -> None:
        """Close the port and every connection, as a server does when its process ends."""
        self._listener.port.stopListening()
        for connection in self._connections:
            if connection.log.left_at is None:
                connection.vanish()


def _told_of(event: ev.Event) -> tuple[Iterable[int], int]:
    """Return the players who get a line for the event that is no reply, and who has caused it."""
    match event:
        case ev.Spoke():
            return event.heard, event.player
        case ev.Pushed():
            return [event.player], event.pusher
        case ev.RitualStarted():
            return event.frozen, event.caller
        case ev.RitualEnded():
            return [*event.raised, *event.failed], event.caller
    return (), ev.NOBODY
