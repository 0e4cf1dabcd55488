"""Shows a game's turning points as they happen."""

from collections.abc import Callable, Sequence

import msgspec

from zappy.base.text import quote
from zappy.game import events as ev
from zappy.game.narration import narrate
from zappy.game.units import TICKS_PER_UNIT
from zappy.server.console.report import Report
from zappy.session.session import Observer


class Tail(Observer):
    def __init__(self, show: Callable[[Report], None]) -> None:
        self._show = show

    def events(self, events: Sequence[ev.Event]) -> None:
        for event in events:
            if isinstance(event, ev.Spoke):
                story: str | None = f"#{event.player} said {quote(event.text)}"
            else:
                story = narrate(event)
            if story:
                unit = event.time // TICKS_PER_UNIT
                value = {"unit": unit, "story": story, "event": msgspec.to_builtins(event)}
                self._show(Report([f"[unit {unit}] {story}"], value))
