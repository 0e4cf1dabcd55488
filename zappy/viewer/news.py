"""The events that a page tells of in its feed, each with what is needed to tell it alone."""

from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from msgspec import Struct, structs

from zappy.game import events as ev
from zappy.game.actions import SetPaused
from zappy.game.commands import Reason
from zappy.game.picture import Picture
from zappy.game.resources import Resource
from zappy.replay.explain.disturbances import Disturbance, Disturbances, harmful

SHOWN_TEXT_BYTES = 300
ARRIVALS = (ev.Joined, ev.Adopted, ev.Hatched)
_DISTURBANCES_A_RITUAL = 30
#: Stand for players, eggs and then the resources in a `Looked`. shared/sight.js has them too.
_SIGHT_LETTERS = "@ofldsmpt"


class PrintedLine(Struct, tag="Printed"):
    """A line of a bot's own output. `player` is None if only its team is known."""

    time: int
    team: str
    player: int | None
    text: str


class Looked(Struct, tag=True, gc=False):
    """The reply to a Look, in short: `@f2,,l` has a player with two food, nothing, a linemate."""

    time: int
    player: int
    tiles: str


@lru_cache(maxsize=8192)
def short_sight(sight: ev.Sight) -> str:
    players, eggs, stock = sight
    amounts = zip(_SIGHT_LETTERS, (players, eggs, *stock), strict=True)
    return "".join(f"{letter}{n}" if n > 1 else letter for letter, n in amounts if n)


class TeamsNamed(Struct, tag=True):
    """Another server has named more teams than its greeting did."""

    time: int
    names: list[str]


class Ended(Struct, tag=True):
    """The game is over, with or without a winner."""

    time: int
    winner: str | None
    #: What the banner says in place of a winner.
    headline: str
    #: Sentences on how it was decided.
    reasons: list[str]


class News(Struct, tag=True, omit_defaults=True, rename="camel", gc=False):
    """An event, and how its subject stood just before it."""

    time: int
    #: The feed's filter that shows it.
    topic: str
    event: ev.Event | PrintedLine | Ended
    #: None for a ritual of several teams.
    team: str | None = None
    #: For such a ritual: how many players each team had raised or, if it failed, in it.
    teams: dict[str, int] = {}
    #: x, y, facing and level of the event's player.
    figure: tuple[int, int, int, int] | None = None
    #: For a failed ritual: those that took away what it lacked.
    disturbances: list[Disturbance] = []
    #: For a death: when the player last took food.
    last_food: int | None = None


class Reporter:
    """Turns events into `News`. It must see each one before `world` does."""

    def __init__(self, world: Picture) -> None:
        self._world = world
        self._last_food: dict[int, int] = {}
        self._disturbances = Disturbances(world, _DISTURBANCES_A_RITUAL)
        #: For the kinds of event that matter here: what returns the event as a page takes it.
        self.readers: dict[type, Callable[[Any], object]] = {
            ev.Saw: lambda e: Looked(e.time, e.player, ",".join(map(short_sight, e.tiles))),
            ev.Operate: self._operated,
            ev.Took: self._took,
            ev.Ejected: self._ejected,
            ev.Spoke: self._spoke,
            ev.Proclaimed: self._spoke,
            ev.Refused: self._refused,
            ev.Ignored: self._refused,
            ev.Overflowed: lambda e: self._about_player("refusals", e),
            **dict.fromkeys(ARRIVALS, lambda e: News(e.time, "joins", e, e.team)),
            ev.Abandoned: lambda e: self._about_player("joins", e),
            ev.Gone: self._gone,
            ev.RitualStarted: self._ritual_started,
            ev.RitualEnded: self._ritual_ended,
            ev.ViewersTold: lambda e: News(
                e.time, "server", ev.ViewersTold(e.time, e.text[:SHOWN_TEXT_BYTES])
            ),
            PrintedLine: lambda e: News(e.time, "output", e, e.team),
            Ended: lambda e: News(e.time, "end", e, e.winner),
        }

    def _about_player(self, topic: str, event: Any) -> News:
        who = self._world.players[event.player]
        return News(
            event.time, topic, event, who.team, figure=(who.x, who.y, who.facing, who.level)
        )

    def _operated(self, event: ev.Operate) -> News | ev.Operate:
        # A match is paused at its start, until every team has a player.
        is_pause = event.action == SetPaused(True) and event.time > 0
        return News(event.time, "pauses", event) if is_pause else event

    def _took(self, event: ev.Took) -> ev.Took:
        if event.resource is Resource.FOOD:
            self._last_food[event.player] = event.time
        self._disturbances.take(event)
        return event

    def _ejected(self, event: ev.Ejected) -> News:
        self._disturbances.take(event)
        return self._about_player("ejects", event)

    def _spoke(self, event: ev.Spoke) -> News:
        text = event.text[:SHOWN_TEXT_BYTES]
        short = type(event)(event.time, event.player, event.x, event.y, text, {})
        speaker = self._world.players.get(event.player)
        return News(event.time, "broadcasts", short, speaker.team if speaker else None)

    def _refused(self, event: ev.Refused | ev.Ignored) -> News:
        if len(text := event.command.text) > SHOWN_TEXT_BYTES:
            short = structs.replace(event.command, text=text[:SHOWN_TEXT_BYTES])
            event = structs.replace(event, command=short)
        unmet = isinstance(event, ev.Refused) and event.reason is Reason.RITUAL_UNMET
        return self._about_player("false starts" if unmet else "refusals", event)

    def _gone(self, event: ev.Gone) -> News:
        left = event.cause is ev.Cause.DISCONNECTED
        news = self._about_player("joins" if left else "deaths", event)
        news.last_food = self._last_food.pop(event.player, None)
        return news

    def _ritual_started(self, event: ev.RitualStarted) -> ev.RitualStarted:
        self._disturbances.take(event)
        return event

    def _ritual_ended(self, event: ev.RitualEnded) -> News | ev.RitualEnded:
        done = self._disturbances.take(event)
        if not (event.raised or event.failed or event.shortfall):
            # Another server let its time pass, and has not said how it went.
            return event
        players = self._world.players
        teams = Counter(players[n].team for n in event.raised or event.failed if n in players)
        news = News(event.time, "rituals", event)
        if len(teams) > 1:
            news.teams = dict(teams)
        else:
            news.team = next(iter(teams), None)
        if event.shortfall or event.failed:
            news.disturbances = harmful(event, done, self._world)
        return news
