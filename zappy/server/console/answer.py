"""What a command answers, and the stream of answers that /tail asks for."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import msgspec

from zappy.base.text import quote
from zappy.game import events as ev
from zappy.game.narration import narrate
from zappy.game.units import TICKS_PER_UNIT
from zappy.server.host import GameHost
from zappy.session.session import Observer


@dataclass(frozen=True)
class Answer:
    """A command's output: lines for a person, and a value for a program."""

    #: A long answer makes them as they are read, so they can be read only once.
    lines: Iterable[str] = ()
    #: None when the lines are all that there is to say.
    value: object = None

    def as_value(self) -> object:
        return {"message": "\n".join(self.lines)} if self.value is None else self.value


class FollowEvents(Answer):
    """Asks whoever shows answers to show the game's events, until its next command."""


class ClearScreen(Answer):
    """Asks a terminal to clear itself."""


class Tail(Observer):
    """Shows the turning points of a server's games as they happen, from `start` until `stop`."""

    def __init__(self, server: GameHost) -> None:
        self._server = server
        self.is_running = False

    def start(self, show: Callable[[Answer], None]) -> None:
        self._show, self.is_running = show, True
        self._server.subscribe(self)

    def stop(self) -> None:
        if self.is_running:
            self.is_running = False
            self._server.unsubscribe(self)

    def events(self, events: Sequence[ev.Event]) -> None:
        for event in events:
            if isinstance(event, ev.Spoke):
                story: str | None = f"#{event.player} said {quote(event.text)}"
            else:
                story = narrate(event)
            if story:
                unit = event.time // TICKS_PER_UNIT
                value = {"unit": unit, "story": story, "event": msgspec.to_builtins(event)}
                self._show(Answer([f"[unit {unit}] {story}"], value))
