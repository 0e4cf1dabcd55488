"""The events that a page tells of in its feed, each with what is needed to tell it alone."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct, structs

from zappy.game import events as ev
from zappy.game.commands import Reason
from zappy.game.picture import Picture
from zappy.game.resources import Resource
from zappy.replay.explain.disturbances import Disturbance, Disturbances

SHOWN_TEXT_BYTES = 300
ARRIVALS = (ev.Joined, ev.Adopted, ev.Hatched)
_DISTURBANCES_A_RITUAL = 30


class PrintedLine(Struct, tag="Printed"):
    """A line of a bot's own output. `player` is None if only its team is known."""

    time: int
    team: str
    player: int | None
    text: str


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
    team: str | None = None
    #: x, y, facing and level of the event's player.
    figure: tuple[int, int, int, int] | None = None
    #: For a failed ritual.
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
            ev.Saw: lambda e: ev.Done(e.time, e.player, e.command),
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
        return News(event.time, topic, event, who.team, (who.x, who.y, who.facing, who.level))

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
        team = next((players[n].team for n in event.raised + event.failed if n in players), None)
        went_wrong = event.shortfall or event.failed
        return News(event.time, "rituals", event, team, disturbances=done if went_wrong else [])
