"""Gathers a game's mistakes for its result and the log, each kind once for a team."""

from collections.abc import Callable, Sequence

from twisted.internet.interfaces import IDelayedCall, IReactorTime
from twisted.logger import Logger

from zappy.base.text import quote
from zappy.game import events as ev
from zappy.game.rules.elevation import WINNERS_NEEDED
from zappy.game.rules.sets import QUEUE_LIMIT
from zappy.replay.result import Mistake, Result
from zappy.server.mistakes.conduct import Case, Conduct, Moment
from zappy.server.mistakes.unread import unread_bytes
from zappy.session.session import Observer, Session
from zappy.wire.dialects import Dialect

#: A team's mistakes beyond these are left out: a bot that sends junk has no end of them.
_MOST_MISTAKES = 12
_CHECK_SECONDS = 1
#: A slot that has been free for this many units is not about to be taken.
_SLOT_PATIENCE = 500
_NOTED = frozenset({ev.Ignored, ev.Overflowed, ev.Joined, ev.Adopted, ev.GameOver})

_log = Logger("zappy.game")


class MistakeFinder(Observer):
    """Follows AIs' connections, which ask for that with `follow`. It costs time for each command,
    so it does nothing unless it is `enabled`."""

    def __init__(
        self,
        reactor: IReactorTime,
        timers: Callable[[], IReactorTime],
        verbose: bool,
        enabled: bool,
    ) -> None:
        """`timers` returns the clock that the bots live on, which may outrun the reactor."""
        self._timers = timers
        self.enabled = enabled
        self._reactor = reactor
        self._verbose = verbose
        self._timer: IDelayedCall | None = None

    def began(self, session: Session) -> None:
        self._game, self._results = session.view, session.results
        self._conducts: dict[Conduct, None] = {}
        self._found: dict[tuple[str | None, str, str], Mistake] = {}
        #: For each team that has joined but never had enough players to win: its latest join.
        self._too_few: dict[str, int] = {}
        self._had_enough: set[str] = set()
        self._is_over = False
        self._looked_at = Moment(self._reactor.seconds(), 0)

    def ended(self, result: Result) -> None:
        self._is_over = True
        self._conducts.clear()
        self._stop_timer()

    def follow(
        self, dialect: Dialect, team: str | None, ports: tuple[int, int] | None
    ) -> Conduct | None:
        if not self.enabled or self._is_over:
            return None
        conduct = Conduct(dialect, team, ports, self._now, self._report)
        self._conducts[conduct] = None
        self._start_timer()
        return conduct

    def forget(self, conduct: Conduct) -> None:
        if conduct in self._conducts:
            conduct.check_unfinished()
            del self._conducts[conduct]
        if not self._conducts:
            self._stop_timer()

    def player_at_port(self, port: int) -> int | None:
        """Return the player whose client, on this computer, has that local port."""
        for conduct in self._conducts:
            if conduct.ports and conduct.ports[0] == port and conduct.player is not None:
                return conduct.player.id
        return None

    def name_refused(self, conduct: Conduct, name: bytes, teams: Sequence[str]) -> None:
        what = f"a client asked for the team {quote(name)}"
        mend = f"Send the name that follows -n, letter for letter: here {' or '.join(teams)}."
        self._report(conduct, Case("wrong_team", what, mend))

    def events(self, events: Sequence[ev.Event]) -> None:
        if not self.enabled or _NOTED.isdisjoint(map(type, events)):
            return
        for event in events:
            if isinstance(event, ev.Ignored | ev.Overflowed):
                self._overflowed(event)
            elif isinstance(event, ev.Joined):
                self._joined(event.team)
            elif isinstance(event, ev.GameOver):
                self.conclude()

    def _check(self) -> None:
        """Look for the mistakes that show only as time passes."""
        suspects = [conduct for conduct in self._conducts if conduct.may_not_read]
        unread = unread_bytes() if suspects else {}
        for conduct in suspects:
            if conduct.ports is not None and conduct.ports in unread:
                conduct.check_reading(unread[conduct.ports])
        for conduct in self._conducts:
            conduct.check_unfinished()

    def conclude(self) -> None:
        """Add what only the end of a game tells, before its result is taken."""
        if not self.enabled or self._is_over:
            return
        self._check()
        for team, unit in self._too_few.items():
            slots = self._game.free_slots(team)
            if slots and self._game.units - unit >= _SLOT_PATIENCE:
                what = (
                    f"it left {slots} free slot{'s' * (slots > 1)} untaken, "
                    f"and never had the {WINNERS_NEEDED} players that a win needs"
                )
                mend = (
                    "Open one more connection for each free slot; "
                    "zappy match does so with --teammates per-slot."
                )
                self._add(team, None, Case("free_slots", what, mend, unit))
        self._too_few.clear()

    def _joined(self, team: str) -> None:
        self._too_few[team] = self._game.units
        if self._game.teams[team].connected >= WINNERS_NEEDED or team in self._had_enough:
            self._had_enough.add(team)
            del self._too_few[team]

    def _overflowed(self, event: ev.Ignored | ev.Overflowed) -> None:
        if (player := self._game.players.get(event.player)) is not None:
            fate = "lost" if isinstance(event, ev.Ignored) else "refused"
            what = f"#{player.id} had a command {fate}, because {QUEUE_LIMIT} were unanswered"
            mend = f"Count the replies, and keep at most {QUEUE_LIMIT} commands under way."
            count = event.count if isinstance(event, ev.Overflowed) else 1
            self._add(player.team, player.id, Case("queue_overflow", what, mend), count)

    def _report(self, conduct: Conduct, case: Case) -> None:
        if conduct in self._conducts:
            self._add(conduct.team, conduct.player.id if conduct.player else None, case)

    def _add(self, team: str | None, player: int | None, case: Case, count: int = 1) -> None:
        if (known := self._found.get(key := (team, case.kind, case.mend))) is not None:
            known.count += count
            return
        mistakes = self._results.mistakes[team]
        if len(mistakes) == _MOST_MISTAKES:
            return
        unit = self._game.units if case.unit is None else case.unit
        self._found[key] = Mistake(
            kind=case.kind, count=count, unit=unit, player=player, first=case.what, mend=case.mend
        )
        mistakes.append(self._found[key])
        if self._verbose:
            text = f"Mistake{f' of {team}' if team else ''}: {case.what}. {case.mend}"
            _log.warn("[unit {unit}] {text}", unit=unit, text=text)

    def _now(self) -> Moment:
        return Moment(self._timers().seconds(), self._game.units)

    def _start_timer(self) -> None:
        if self._timer is None:
            self._timer = self._timers().callLater(_CHECK_SECONDS, self._on_timer)

    def _on_timer(self) -> None:
        self._timer = None
        # A look takes milliseconds, so a game that outruns the wall clock gets ever fewer.
        wall, unit = self._reactor.seconds(), self._game.units
        if wall - self._looked_at.seconds >= _CHECK_SECONDS / 2 or unit >= 2 * self._looked_at.unit:
            self._looked_at = Moment(wall, unit)
            self._check()
        self._start_timer()

    def _stop_timer(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None
