"""Shows a game's turning points as they happen."""

from collections.abc import Callable, Sequence

import msgspec
from zope.interface import implementer

from zappy.game import events as ev
from zappy.game.narration import narrate, quote
from zappy.game.units import TICKS_PER_UNIT
from zappy.server.console.report import Report
from zappy.server.host import GameServer
from zappy.server.interfaces import IGameObserver


@implementer(IGameObserver)
class Tail:
    def __init__(self, server: GameServer, show: Callable[[Report], None]) -> None:
        self._server = server
        self._show = show
        server.observers = [*server.observers, self]

    def stop(self) -> None:
        # A new list, since the server may be going through the old one.
        self._server.observers = [each for each in self._server.observers if each is not self]

    def observe(self, events: Sequence[ev.Event]) -> None:
        for event in events:
            if isinstance(event, ev.Spoke):
                story: str | None = f"#{event.player} said {quote(event.text)}"
            else:
                story = narrate(event)
            if story:
                unit = event.time // TICKS_PER_UNIT
                value = {"unit": unit, "story": story, "event": msgspec.to_builtins(event)}
                self._show(Report([f"[unit {unit}] {story}"], value))
