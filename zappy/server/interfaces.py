"""The seams of the server."""

from collections.abc import Sequence
from typing import Protocol

from zope.interface import Interface

from zappy.game.actions import Action
from zappy.game.commands import Command, Reason
from zappy.game.events import Event
from zappy.wire.ai_feed import Seat


class Client(Seat, Protocol):
    """An AI's connection, as the game sees it."""

    #: None until it has joined.
    player: int | None

    def admitted(self, player: int, team: str) -> None: ...

    def refused(self, team: str, reason: Reason) -> None: ...


class IGameObserver(Interface):
    def observe(events: Sequence[Event]) -> None:
        """Take the next events of the game, in order. They are shared: do not change them."""


class IClock(Interface):
    """Decides how game time passes, and at what game time each input takes effect."""

    def start() -> None:
        """Let time run."""

    def stop() -> None:
        """Cancel every timer, for good."""

    def join(client: Client, team: str) -> None:
        """Ask for a slot. The client hears `admitted` or `refused`, now or later."""

    def submit(client: Client, commands: list[Command]) -> None:
        """Take commands that arrived together."""

    def leave(client: Client, why: str) -> None:
        """The client is gone, whether or not it had joined."""

    def step(units: int) -> None:
        """Let a paused game run this long, at once."""

    def operate(action: Action) -> None:
        """Carry out an operator's action at once. Raises `ActionError`."""
