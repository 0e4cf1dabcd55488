"""The newcomers for whom a standstill waits. Times are in wall seconds.

A bot starts a teammate on a cue: its egg is laid, or it is told that a slot is free. The
standstill of a cue waits for one newcomer. If none comes, that kind of cue stops costing the
team a wait, until a player of the team turns up unexpected.
"""

from collections import deque
from collections.abc import Callable, Sequence

from zappy.game import events as ev
from zappy.game.commands import Verb
from zappy.game.engine import Game
from zappy.server.interfaces import Client

_START, _EGG, _SLOT = "start", "egg", "slot"
_CUES = frozenset({ev.EggLaid, ev.Joined, ev.Counted})


class Arrivals:
    def __init__(self, game: Game, join_seconds: float, doubt: Callable[[str, str], None]) -> None:
        self._game = game
        self._join_seconds = join_seconds
        self._doubt = doubt
        #: Clients that are about to say who they are, and until when they are waited for.
        self._greeted: dict[Client, float] = {}
        #: By team, the clients that have asked for a slot.
        self.asking: dict[str, deque[Client]] = {}
        #: By team, the kind of cue and the end of its wait.
        self._waits: dict[str, tuple[str, float]] = {}
        self._cued: set[str] = set()
        self._wasted: set[tuple[str, str]] = set()

    def start(self, until: float) -> None:
        self._waits = dict.fromkeys(self._game.teams, (_START, until))
        self._cued = set(self._game.teams)

    def new_standstill(self) -> None:
        self._cued.clear()

    def notice_cues(self, events: Sequence[ev.Event], now: float) -> None:
        players = self._game.players
        for event in events:
            if type(event) not in _CUES:
                continue
            if isinstance(event, ev.EggLaid):
                self._cue(event.team, _EGG, now)
            elif isinstance(event, ev.Joined):
                self._cue(event.team, _SLOT, now)
            elif (
                isinstance(event, ev.Counted)
                and event.command.verb is Verb.CONNECT_NBR
                and event.player in players
            ):
                self._cue(players[event.player].team, _SLOT, now)

    def _cue(self, team: str, kind: str, now: float) -> None:
        if self._game.free_slots(team):
            self._cued.add(team)
            if (team, kind) not in self._wasted:
                self._waits.setdefault(team, (kind, now + self._join_seconds))

    def greeted(self, client: Client, now: float) -> None:
        self._greeted[client] = now + self._join_seconds

    def ask(self, client: Client, team: str) -> None:
        self._greeted.pop(client, None)
        self.asking.setdefault(team, deque()).append(client)

    def forget(self, client: Client) -> None:
        self._greeted.pop(client, None)
        for team, clients in list(self.asking.items()):
            if client in clients:
                clients.remove(client)
                if not clients:
                    del self.asking[team]

    def has_rival(self, team: str) -> bool:
        """Whether another team's newcomer may come too, so that arrival would decide the order."""
        return bool(self._cued - {team})

    def take(self, team: str) -> Client:
        """One a team and round, so that rounds are the same however many have come yet."""
        client = self.asking[team].popleft()
        if not self.asking[team]:
            del self.asking[team]
        self._waits.pop(team, None)
        if team not in self._cued and self._game.free_slots(team):
            self._wasted -= {(team, _EGG), (team, _SLOT)}
            self._doubt("late join", f"a player joined {team} when the game was not waiting for it")
        return client

    def hold_until(self, now: float) -> float:
        """When to ask again; `now` if no newcomer holds the clock."""
        if not (self._waits or self._greeted):
            return now
        self._greeted = {client: due for client, due in self._greeted.items() if due > now}
        deadlines = list(self._greeted.values())
        for team, (kind, due) in list(self._waits.items()):
            if team in self.asking:
                continue
            if due > now:
                deadlines.append(due)
            else:
                del self._waits[team]
                self._wasted.add((team, kind))
        return min(deadlines, default=now)
