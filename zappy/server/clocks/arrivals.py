"""The newcomers for whom a standstill waits. Times are in wall seconds.

A bot starts a teammate on a cue: its egg is laid, or it is told that a slot is free. The
standstill of a cue waits for one newcomer. If none comes, that kind of cue stops costing the
team a wait, until a player of the team turns up unexpected.

A bot can also say that it will: a batch that ends in two Connect_nbr is a *call*. A team that
calls is waited for then, and on no other cue.
"""

from collections import Counter, deque
from collections.abc import Callable, Sequence

from zappy.game import events as ev
from zappy.game.commands import Command, Verb
from zappy.game.view import GameView
from zappy.session.session import Client

_START, _EGG, _SLOT, _CALL = "start", "egg", "slot", "call"
_CUES = frozenset({ev.EggLaid, ev.Hatched, ev.Joined, ev.Adopted, ev.Counted})
_CALLING = [Command(Verb.CONNECT_NBR)] * 2


class Arrivals:
    def __init__(
        self,
        game: GameView,
        join_seconds: float,
        call_seconds: float,
        irreproducible: Callable[[str, str], None],
    ) -> None:
        self._game = game
        self._seconds = {_EGG: join_seconds, _SLOT: join_seconds, _CALL: call_seconds}
        self._irreproducible = irreproducible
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

    def start(self, until: float) -> None:
        self._waits = dict.fromkeys(self._game.teams, (_START, until))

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
        if not self._game.free_slots(team) or (team, kind) in self._wasted:
            if kind == _CALL:
                del self._called[team]
        # Only a newcomer renews a wait. A flood of calls would otherwise stop time for good.
        elif team not in self._waits or kind == _CALL != self._waits[team][0]:
            self._waits[team] = (kind, now + self._seconds[kind])

    def ask(self, client: Client, team: str) -> None:
        self.asking.setdefault(team, deque()).append(client)

    def awaited(self) -> set[str]:
        """The teams whose newcomer holds the game up, once it has started."""
        if not self._waits:
            return set()
        cued = {team for team, (kind, _) in self._waits.items() if kind != _START}
        return cued - self.asking.keys()

    def _give_up_on(self, team: str) -> None:
        """Nobody is coming, so this kind of cue costs the team no further wait."""
        self._wasted.add((team, self._waits.pop(team)[0]))
        del self._called[team]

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
        """Whether another team's newcomer may come too, so that arrival would decide the order."""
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
            self._irreproducible(
                "late join", f"a player joined {team} when the game was not waiting for it"
            )
        return client

    def hold_until(self, now: float) -> float:
        """When to ask again; `now` if no newcomer holds the clock."""
        if not self._waits:
            return now
        deadlines = []
        for team, (_, due) in list(self._waits.items()):
            if team in self.asking:
                continue
            if due > now:
                deadlines.append(due)
            else:
                self._give_up_on(team)
        return min(deadlines, default=now)
