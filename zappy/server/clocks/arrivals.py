"""The newcomers for whom a standstill waits. Times are in wall seconds.

A bot starts a teammate on a cue: its egg is laid, or it is told that a slot is free. The
standstill of a cue waits for one newcomer. If none comes, that kind of cue stops costing the
team a wait, until a player of the team turns up unexpected.

A bot can also say that it will: a batch that ends in two Connect_nbr is a *call*. A team that
calls is waited for then, and on no other cue.
"""

from collections import Counter, deque
from collections.abc import Sequence

from zappy.game import events as ev
from zappy.game.commands import Command, Verb
from zappy.server.clocks.settings import ClockSettings
from zappy.session.session import Client, Session

_START, _EGG, _SLOT, _CALL = "start", "egg", "slot", "call"
_CUES = frozenset({ev.EggLaid, ev.Hatched, ev.Joined, ev.Adopted, ev.Counted})
_CALLING = [Command(Verb.CONNECT_NBR)] * 2
_LONGEST_CALL_MS = 10_000


class Arrivals:
    """Keeps the clients that have asked for a slot, and the teams whose newcomer is awaited."""

    def __init__(self, session: Session, settings: ClockSettings) -> None:
        self._game, self._results = session.view, session.results
        # A call is a promise, so it gets as long as a thought.
        call_ms = max(settings.think_ms or _LONGEST_CALL_MS, settings.join_ms)
        join_ms = settings.join_ms
        self._wait_ms = {_START: settings.start_ms, _EGG: join_ms, _SLOT: join_ms, _CALL: call_ms}
        #: By team, the clients that have asked for a slot.
        self.asking: dict[str, deque[Client]] = {}
        #: By team, the kind of cue and the end of its wait.
        self._waits: dict[str, tuple[str, float]] = {}
        self._wasted: set[tuple[str, str]] = set()
        #: For each player in mid-call, the Connect_nbr that are still to be answered.
        self._callers: Counter[int] = Counter()
        self._called: Counter[str] = Counter()
        #: The tick at which each player last got a client.
        self._seated_at: dict[int, int] = {}

    def start(self, now: float) -> None:
        self._waits = dict.fromkeys(self._game.teams, (_START, now + self._wait_ms[_START] / 1000))

    def notice_batch(self, player: int, team: str, commands: list[Command]) -> None:
        if commands[-2:] == _CALLING:
            self._callers[player] = commands.count(_CALLING[0])
            self.heed_only_calls(team)

    def heed_only_calls(self, team: str) -> None:
        self._wasted |= {(team, _EGG), (team, _SLOT)}

    def notice_cues(self, events: Sequence[ev.Event], now: float) -> None:
        for event in events:
            if type(event) not in _CUES:
                continue
            if isinstance(event, ev.EggLaid | ev.Hatched):
                self._cue(event.team, _EGG, now)
            # A client that leaves and joins again and again must not renew the wait each time.
            elif isinstance(event, ev.Joined) and self._seated_at.get(event.player) != event.time:
                self._seated_at[event.player] = event.time
                self._cue(event.team, _CALL if self._called[event.team] else _SLOT, now)
            elif isinstance(event, ev.Counted) and event.command.verb is Verb.CONNECT_NBR:
                self._told_of_slots(event, now)

    def _told_of_slots(self, event: ev.Counted, now: float) -> None:
        calls = self._callers[event.player] == 1
        self._callers -= Counter([event.player])
        if event.count and (player := self._game.players.get(event.player)):
            self._called[player.team] += calls
            self._cue(player.team, _CALL if calls else _SLOT, now)

    def _cue(self, team: str, kind: str, now: float) -> None:
        # Only a newcomer renews a wait. A flood of calls would otherwise stop time for good.
        is_new = team not in self._waits or (kind == _CALL and self._waits[team][0] != _CALL)
        if not self._game.free_slots(team) or (team, kind) in self._wasted:
            if kind == _CALL:
                del self._called[team]
        elif is_new:
            self._waits[team] = (kind, now + self._wait_ms[kind] / 1000)

    def ask(self, client: Client, team: str) -> None:
        self.asking.setdefault(team, deque()).append(client)

    def awaited(self) -> set[str]:
        """Return the teams whose newcomer holds the game up, once it has started."""
        cued = {team for team, (kind, _) in self._waits.items() if kind != _START}
        return cued - self.asking.keys()

    def release(self, team: str) -> None:
        self._waits.pop(team, None)

    def gone(self, player: int) -> None:
        del self._callers[player]
        if player not in self._game.players:
            self._seated_at.pop(player, None)

    def forget(self, client: Client) -> None:
        for team, clients in list(self.asking.items()):
            if client in clients:
                clients.remove(client)
                if not clients:
                    del self.asking[team]

    def has_rival(self, team: str) -> bool:
        """Return whether another team's newcomer may come too, so that their order matters."""
        return any(other != team for other in (*self._waits, *self.asking))

    def take(self, team: str) -> Client:
        """Return the team's oldest waiting client. Only one joins in each round, so the order of
        arrival cannot change the game."""
        client = self.asking[team].popleft()
        if not self.asking[team]:
            del self.asking[team]
        self._called -= Counter([team])
        if self._waits.pop(team, None) is None and self._game.free_slots(team):
            self._wasted -= {(team, _EGG), (team, _SLOT), (team, _CALL)}
            why = f"a player joined {team} when the game was not waiting for it"
            self._results.irreproducible("late join", why)
        return client

    def hold_until(self, now: float) -> float:
        """Return when to ask again; `now` if no newcomer holds the clock."""
        if not self._waits:
            return now
        waits = {team: wait for team, wait in self._waits.items() if team not in self.asking}
        for team, (kind, due) in waits.items():
            if due <= now:
                # Nobody is coming, so this kind of cue costs the team no further wait.
                self._wasted.add((team, kind))
                del self._waits[team], self._called[team]
        return min((due for _, due in waits.values() if due > now), default=now)
