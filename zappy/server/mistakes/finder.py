"""Gathers a game's mistakes for its result and the log, each kind once for a team."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from twisted.internet.interfaces import IReactorTime
from twisted.logger import Logger

from zappy.game import events as ev
from zappy.game.commands import Command
from zappy.game.rules.elevation import WINNERS_NEEDED
from zappy.game.rules.sets import QUEUE_LIMIT
from zappy.game.units import TICKS_PER_UNIT
from zappy.net.connections.unread import unread_bytes
from zappy.net.timer import Timer
from zappy.replay.result import Mistake, Result
from zappy.server.mistakes.tracker import Case, ConnectionTracker, Moment
from zappy.session.session import Observer, Session
from zappy.wire.dialects import Dialect

#: A team's mistakes beyond these are left out: a bot that sends junk has no end of them.
_MOST_MISTAKES = 12
_CHECK_SECONDS = 1
_CALM_SECONDS, _CALM_UNITS = 8, 500
#: A slot that has been free for this many units is not about to be taken.
_SLOT_PATIENCE = 500
_NOTED = frozenset({ev.Ignored, ev.Overflowed, ev.Joined, ev.Adopted, ev.GameOver})

_log = Logger("zappy.game")


@dataclass(eq=False)
class MistakeFinder(Observer):
    """Follows AIs' connections, which ask for that with `follow`. It costs time for each command,
    so it does nothing unless it is `enabled`."""

    reactor: IReactorTime
    #: Returns the clock that the bots live on, which may outrun the reactor.
    timers: Callable[[], IReactorTime]
    verbose: bool
    enabled: bool

    def began(self, session: Session) -> None:
        self._game, self._results = session.view, session.results
        self._trackers: dict[ConnectionTracker, None] = {}
        self._found: dict[tuple[str | None, str, str], Mistake] = {}
        #: The mistakes whose commands have not been answered yet.
        self._unanswered: list[tuple[Command, Mistake]] = []
        self._latest_join: dict[str, int] = {}
        #: The teams that have had enough players to win.
        self._had_enough: set[str] = set()
        self._is_looking = self.enabled
        self._timer = Timer(self.timers())
        #: The next look at the sockets is due at either. Units are for a game that outruns time.
        self._next_look = Moment(0, 0)

    def ended(self, result: Result) -> None:
        self._is_looking = False
        self._trackers.clear()
        self._timer.cancel()

    def follow(
        self, dialect: Dialect, team: str | None, ports: tuple[int, int] | None
    ) -> ConnectionTracker | None:
        if not self._is_looking:
            return None
        verbs = self._game.rules.durations
        tracker = ConnectionTracker(dialect, verbs, team, ports, self._now, self._report)
        self._trackers[tracker] = None
        if not self._timer.pending:
            self._timer.start(_CHECK_SECONDS, self._on_timer)
        return tracker

    def forget(self, tracker: ConnectionTracker) -> None:
        if tracker in self._trackers:
            tracker.check_unfinished()
            del self._trackers[tracker]
        if not self._trackers:
            self._timer.cancel()

    def allow_free_slots(self, team: str) -> None:
        """That team is no user's bot, so nobody is to blame for the slots that it leaves."""
        self._had_enough.add(team)

    def player_at_port(self, port: int) -> int | None:
        """Return the player whose client, on this computer, has that local port."""
        for tracker in self._trackers:
            if tracker.ports and tracker.ports[0] == port and tracker.player is not None:
                return tracker.player.id
        return None

    def events(self, events: Sequence[ev.Event]) -> None:
        if self._unanswered:
            self._date_by_answers(events)
        if not self.enabled or _NOTED.isdisjoint(map(type, events)):
            return
        for event in events:
            if isinstance(event, ev.Ignored | ev.Overflowed):
                self._overflowed(event)
            elif isinstance(event, ev.Joined):
                self._latest_join[event.team] = self._game.units
                if self._game.teams[event.team].connected >= WINNERS_NEEDED:
                    self._had_enough.add(event.team)
            elif isinstance(event, ev.GameOver):
                self.conclude()

    def _date_by_answers(self, events: Sequence[ev.Event]) -> None:
        """A command may wait its turn for long, and a log shows it at the unit of its answer."""
        for event in events:
            for command, mistake in list(self._unanswered):
                if getattr(event, "player", None) != mistake.player:
                    continue
                if is_answer := isinstance(event, ev.Reply) and event.command is command:
                    mistake.unit = event.time // TICKS_PER_UNIT
                if is_answer or isinstance(event, ev.Gone):
                    self._unanswered.remove((command, mistake))

    def _check(self, looks_at_sockets: bool = True) -> None:
        """Look for the mistakes that show only as time passes."""
        if looks_at_sockets and (suspects := [t for t in self._trackers if t.may_not_read]):
            unread = unread_bytes(*(t.ports for t in suspects if t.ports))
            are_behind = [t.check_reading(unread[t.ports]) for t in suspects if t.ports in unread]
            self._plan_next_look(is_urgent=any(are_behind))
        for tracker in self._trackers:
            tracker.check_unfinished()

    def _plan_next_look(self, is_urgent: bool) -> None:
        """A look holds the game up for milliseconds, so they are rare while everybody reads."""
        wall, unit = self.reactor.seconds(), self._game.units
        if is_urgent:
            self._next_look = Moment(wall + _CHECK_SECONDS / 2, 2 * unit)
        else:
            self._next_look = Moment(wall + _CALM_SECONDS, 2 * unit + _CALM_UNITS)

    def conclude(self) -> None:
        """Add what only the end of a game tells, before its result is taken."""
        if not self._is_looking:
            return
        self._check()
        for team, unit in self._latest_join.items():
            slots = self._game.free_slots(team)
            if slots and team not in self._had_enough and self._game.units - unit >= _SLOT_PATIENCE:
                what = (
                    f"it left {slots} free slot{'s' * (slots > 1)} untaken, "
                    f"and never had the {WINNERS_NEEDED} players that a win needs"
                )
                mend = (
                    "Open one more connection for each free slot. If one run of your program "
                    "is one player, zappy match does so with --teammates per-slot."
                )
                self._add(team, None, Case("free_slots", what, mend, unit))
        self._latest_join.clear()

    def _overflowed(self, event: ev.Ignored | ev.Overflowed) -> None:
        if (player := self._game.players.get(event.player)) is not None:
            fate = "lost" if isinstance(event, ev.Ignored) else "refused"
            what = f"#{player.id} had a command {fate}, because {QUEUE_LIMIT} were unanswered"
            mend = f"Count the replies, and keep at most {QUEUE_LIMIT} commands under way."
            count = event.count if isinstance(event, ev.Overflowed) else 1
            case = Case("queue_overflow", what, mend, event.time // TICKS_PER_UNIT, count)
            self._add(player.team, player.id, case)

    def _report(self, tracker: ConnectionTracker, case: Case) -> None:
        if tracker in self._trackers:
            self._add(tracker.team, tracker.player.id if tracker.player else None, case)

    def _add(self, team: str | None, player: int | None, case: Case) -> None:
        if (known := self._found.get(key := (team, case.kind, case.mend))) is not None:
            known.count += case.times
            return
        mistakes = self._results.mistakes[team]
        if len(mistakes) == _MOST_MISTAKES:
            return
        unit = self._game.units if case.unit is None else case.unit
        self._found[key] = Mistake(
            kind=case.kind,
            count=case.times,
            unit=unit,
            player=player,
            first=case.what,
            mend=case.mend,
        )
        mistakes.append(self._found[key])
        if case.command is not None:
            self._unanswered.append((case.command, self._found[key]))
        if self.verbose:
            text = f"Mistake{f' of {team}' if team else ''}: {case.what}. {case.mend}"
            _log.warn("[unit {unit}] {text}", unit=unit, text=text)

    def _now(self) -> Moment:
        return Moment(self.timers().seconds(), self._game.units)

    def _on_timer(self) -> None:
        due = self._next_look
        self._check(self.reactor.seconds() >= due.seconds or self._game.units >= due.unit)
        self._timer.start(_CHECK_SECONDS, self._on_timer)
